from itertools import pairwise

import numpy as np
import pytest

from chordwire.chords.frames import Place
from chordwire.chords.offline import harmonize_take
from chordwire.chords.states import SHAPE
from chordwire.chords.style import load_style
from chordwire.music.grid import steady_grid
from chordwire.music.keys import Key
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
