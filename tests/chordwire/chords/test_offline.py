from itertools import pairwise

import numpy as np
import pytest

from chordwire.chords.frames import Place
from chordwire.chords.offline import Review, harmonize_take, key_notice
from chordwire.chords.states import SHAPE
from chordwire.chords.style import load_style
from chordwire.music.chords import ChordSpan, parse_harte
from chordwire.music.grid import steady_grid
from chordwire.music.keys import Key
from support import voices
from support.rhythms import GRACE, events_of, tune
from support.singers import ARPEGGIOS, BEAT_S, BPM, TWINKLE, in_time
from support.synth import records

GRID = steady_grid(BPM, 4, 60)


def sung(notes):
    return records(events_of(notes))


def chart(notes, **options):
    spans = harmonize_take(sung(notes), grid=GRID, **options)
    return [(round(span.start_s / BEAT_S), span.chord.root) for span in spans]


def test_broken_chords_are_right_from_the_first_beat():
    assert chart(in_time(ARPEGGIOS)) == [(0, 0), (4, 5), (8, 7), (12, 0), (20, 5), (24, 7), (28, 0)]


def test_an_appoggiatura_takes_the_chord_that_it_resolves_to():
    melody = tune("C4 E4 G4 E4 D4 G4 B4 G4 F4:1/2 E4:1/2 G4 C5 G4 B4 G4 D4 G4 C4:4")
    assert (8, 0) in chart(in_time(melody))


def test_spans_join_up_and_name_their_key():
    spans = harmonize_take(sung(in_time(TWINKLE, up=3)), grid=GRID)
    assert {span.key for span in spans} == {Key(3)}
    assert spans[0].chord.root == spans[-1].chord.root == 3
    assert all(a.end_s == b.start_s and a.chord != b.chord for a, b in pairwise(spans))


def test_a_drifting_singer_gets_the_chords_of_one_in_tune():
    notes = in_time(TWINKLE)
    drifting = notes - np.outer(np.linspace(0.1, 0.6, len(notes)), (0, 0, 1))
    assert chart(drifting) == chart(notes)


def test_a_long_rest_has_no_chord():
    notes = np.vstack([in_time(ARPEGGIOS[:16]), in_time(ARPEGGIOS[:16], start_s=48 * BEAT_S)])
    spans = harmonize_take(sung(notes), grid=GRID)
    assert not any(span.start_s < 40 * BEAT_S < span.end_s for span in spans)
    assert spans[-1].end_s == 64 * BEAT_S


def test_no_notes_give_no_chords_and_one_note_gives_one():
    assert harmonize_take([]) == []
    (span,) = harmonize_take(sung([(0.1, 0.4, 62)]))
    assert 2 in span.chord.pitch_classes


def test_the_backward_pass_is_the_transpose_of_the_forward_pass():
    model, rng = load_style("general").model, np.random.default_rng(0)
    moves, future = model.bigram[Place.DOWNBEAT], rng.random(SHAPE, np.float32)
    beliefs = rng.random((2, *SHAPE), np.float32) ** 20
    forward = [(model.forward(belief, moves) * future).sum() for belief in beliefs]
    backward = [(belief * model.backward(future, moves)).sum() for belief in beliefs]
    assert forward[0] / forward[1] == pytest.approx(backward[0] / backward[1], rel=1e-4)
    assert model.forward(model.prior, moves).sum() == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize("style", ["general", "folk", "pop", "jazz"])
def test_a_pentatonic_tune_is_not_heard_in_a_far_key(style):
    spans = harmonize_take(sung(in_time(GRACE[0])), style, grid=steady_grid(BPM, 3, 60))
    assert {span.key.sharps for span in spans} == {1}


def beat_by_beat(spans, beats, beat_s=BEAT_S, start_s=0.0):
    times_s = start_s + (np.arange(beats) + 0.5) * beat_s
    return [next((s.chord for s in spans if s.start_s <= t < s.end_s), None) for t in times_s]


@pytest.mark.parametrize(("style", "variation"), [("general", 0), ("jazz", 0), ("pop", 2)])
def test_a_repeated_verse_gets_the_same_chords(style, variation):
    events, grid = sung(in_time(voices.verses(TWINKLE, 48, 3))), steady_grid(BPM, 4, 80)
    chords = beat_by_beat(harmonize_take(events, style, grid=grid, variation=variation), 144)
    assert chords[:48] == chords[48:96] == chords[96:]


def test_verses_sung_with_other_errors_get_the_same_chords():
    notes = voices.sung(voices.verses(TWINKLE, 48, 3), 0, bpm=BPM, start_s=0, looseness=1)
    chords = beat_by_beat(harmonize_take(sung(notes), grid=steady_grid(BPM, 4, 80)), 144)
    assert chords[1:47] == chords[49:95] == chords[97:143]


def test_talk_before_the_song_changes_nothing():
    song = voices.sung(TWINKLE, 0, bpm=100, start_s=10)
    after_talk = harmonize_take(sung(np.vstack([voices.talk(0, 8), song])))
    assert after_talk == harmonize_take(sung(song))


def test_given_chords_are_kept_and_the_others_suit_them():
    melody = sung(in_time(tune(2 * "E4:4 D4:4 E4:4 D4:4 " + "E4:4")))
    minor = [
        ChordSpan(0.0, 2.0, parse_harte("E:min")),
        ChordSpan(2.0, 3.3, parse_harte("B:min/b3")),
    ]
    major = [ChordSpan(0.0, 2.0, parse_harte("A:maj")), ChordSpan(2.0, 4.0, parse_harte("E:7"))]
    for fixed, pitch_class in ((minor, 7), (major, 1)):
        spans = harmonize_take(melody, grid=GRID, fixed=fixed)
        assert [span[:3] for span in spans[:2]] == [span[:3] for span in fixed]
        assert all(a.end_s == b.start_s for a, b in pairwise(spans))
        assert pitch_class in spans[-1].chord.pitch_classes


def test_each_variation_is_another_good_answer():
    notes = in_time(TWINKLE)
    review = Review(sung(notes), grid=GRID)
    answers = [tuple(beat_by_beat(review.spans(variation=n), 48)) for n in (0, 1, 2, 3, 1)]
    assert len(set(answers)) == 4
    for chords in answers:
        assert np.mean([p % 12 in chords[int(beat)].pitch_classes for beat, _, p in TWINKLE]) > 0.7
        assert all(set(chord.pitch_classes[:3]) <= set(Key(0).scale) for chord in chords)
        assert chords[-1].root == 0


def test_the_chords_for_a_stretch_are_ranked():
    review = Review(sung(in_time(ARPEGGIOS)), grid=GRID)
    assert [review.ranked(bar * 2.0, bar * 2.0 + 2)[0].root for bar in range(3)] == [0, 5, 7]
    assert review.ranked(100, 102) == []


@pytest.mark.parametrize(
    ("key", "advice"), [("D", "--transpose 2"), ("Gm", "--transpose -2"), ("C", None), ("Am", None)]
)
def test_a_tune_outside_the_given_key_is_pointed_to_transpose(key, advice):
    for notes in (in_time(TWINKLE), voices.sung(TWINKLE, 0)):
        notice = key_notice(sung(notes), key)
        assert notice.endswith(advice) if advice else notice is None


def test_chords_that_are_played_are_kept_but_for_one_that_is_mended():
    shapes = [(43, 47, 50, 55, 59), (50, 57, 62, 66), (40, 47, 52, 55, 59), (48, 52, 55, 60, 64)]
    notes = [(s, s + 0.98, pitch) for s in range(8) for pitch in shapes[s // 2]]
    events = records(sorted(events_of(notes), key=lambda event: event.time))
    spans = harmonize_take(events, grid=GRID, fixed=[ChordSpan(4.0, 6.0, parse_harte("A:min"))])
    assert [span.chord.symbol for span in spans] == ["G", "D", "Am", "C"]
