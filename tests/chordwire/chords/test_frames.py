import math

import pytest

from chordwire.chords.frames import BarPlace, MelodyNote, Place, cut_frame, cut_take
from chordwire.chords.submodels import SUBMODELS, Heard
from support.rhythms import GRACE, LANG_SYNE

DOWNBEAT = BarPlace(((Place.DOWNBEAT, 1.0),), 4, 0.0)


def frames_of(melody, beats_per_bar):
    notes = [MelodyNote(beat, beat + length, pitch) for beat, length, pitch in melody]
    beats = range(int(notes[0].onset), int(notes[-1].offset) + 1)
    return notes, beats, cut_take(notes, beats, [b % beats_per_bar for b in beats], beats_per_bar)


@pytest.mark.parametrize("onset", [3.9, 4.0, 4.1])
def test_a_note_near_the_beat_is_on_it(onset):
    frame = cut_frame([MelodyNote(3, 3.8, 60), MelodyNote(onset, 5, 62)], 4, 5, DOWNBEAT)
    assert (frame.struck.pitch, frame.struck.step, frame.struck.share) == (62, 2, 1)
    assert frame.held is None


def test_a_syncopated_note_is_held_over_the_beat():
    frame = cut_frame([MelodyNote(3.5, 4.5, 60), MelodyNote(4.5, 5, 64)], 4, 5, DOWNBEAT)
    assert frame.struck is None
    assert [(tone.pitch, tone.share) for tone in frame.sounding] == [(60, 0.5), (64, 0.5)]


def test_bars_are_counted_from_the_downbeat_after_a_pickup():
    _, _, frames = frames_of(*GRACE)
    assert [round(3 * frame.metre.bar) for frame in frames[:5]] == [-1, 0, 1, 2, 3]
    assert [frame.metre.places[0][0] for frame in frames[:3]] == [
        Place.UPBEAT,
        Place.DOWNBEAT,
        Place.WEAK,
    ]


def test_a_take_shows_the_next_note_and_the_close_of_the_phrase():
    _, _, frames = frames_of([(0, 1, 60), (1, 1, 62), (2, 1, 64), (3, 3, 67), (6, 1, 65)], 4)
    assert (frames[0].after.pitch, frames[0].goal.pitch, frames[0].goal.onset) == (62, 67, 3)
    assert frames[4].goal.pitch == 65


def pitched(cues):
    return [(context, tone and tone.pitch, weight) for context, tone, weight in cues]


@pytest.mark.parametrize("name", SUBMODELS)
def test_no_submodel_learns_from_more_than_it_will_have_heard(name):
    submodel, (notes, beats, frames), found = SUBMODELS[name], frames_of(*LANG_SYNE), []
    until = {Heard.NOTHING: -0.16, Heard.ONSET: 0.16, Heard.WHOLE: 0.84}.get(submodel.needs)
    for beat, frame in zip(beats, frames, strict=False):
        cues = list(submodel.cues(frame))
        found += cues
        if until is not None:
            now = beat + until
            so_far = [n._replace(offset=math.inf) if n.offset > beat + 1 else n for n in notes]
            live = cut_frame([n for n in so_far if n.onset < now], beat, beat + 1, frame.metre)
            assert pitched(submodel.cues(live)) == pitched(cues)
    assert found
    assert all(0 <= cue.context < submodel.contexts for cue in found)
