import numpy as np
import pytest

from chordwire.chords import network
from chordwire.chords.curve import read_curve
from chordwire.chords.frames import MelodyNote, cut_take
from chordwire.chords.singer import Intonation
from support.singers import ARPEGGIOS
from support.voices import sung, verses


def frames_of(melody, up):
    """At 60 BPM, seconds are beats."""
    notes = [MelodyNote(*note) for note in sung(melody, 0, bpm=60, up=up, start_s=0).tolist()]
    beats = range(round(notes[-1].offset) + 1)
    frames = cut_take(notes, beats, [beat % 4 for beat in beats], 4)
    return [f._replace(intonation=Intonation(0.3, 0.05, 0.1), length_s=0.6) for f in frames]


@pytest.mark.parametrize("up", [0, 5])
def test_it_finds_the_scale_and_the_chords_of_a_loose_singer(up):
    frames, live, as_sung = frames_of(verses(ARPEGGIOS, 32, 4), up), network.LiveNetwork(), []
    for frame in frames:
        as_sung.append(live.opinion(frame, "traditional", onset_heard=True))
        live.advance(frame)
    whole = network.take_opinions(frames, "traditional")
    assert len(whole) == len(frames)
    for opinions in (as_sung, whole):
        assert np.mean([opinion.scales.argmax() == up for opinion in opinions[16:]]) > 0.8
        roots = [(opinion.chords[up].argmax() - up) % 12 for opinion in opinions[2:128:4]]
        assert np.mean(np.equal(roots, 8 * [0, 5, 7, 0])) > 0.7


def test_a_scoop_is_not_the_pitch_and_a_glide_is_not_steady():
    note, times_s = MelodyNote(0, 0.4, 59.6), np.arange(40) / 100
    scoop = read_curve(note, [*zip(times_s, np.minimum(58 + 10 * times_s, 60), strict=True)])
    glide = read_curve(note, [*zip(times_s, 61 - 8 * times_s, strict=True)])
    assert note.pitch + scoop.late_semitones == pytest.approx(60, abs=0.2)
    assert glide.steady_share < 0.3 < 0.5 < scoop.steady_share
