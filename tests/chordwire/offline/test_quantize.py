import numpy as np
import pytest

from chordwire import ChordwireError
from chordwire.music.grid import steady_grid
from chordwire.music.meter import Meter
from chordwire.offline.listening import PackedNote
from chordwire.offline.quantize import Quantizing, quantized
from support.played import played


def moved(notes, *how, bpm=60, downbeat_s=0, one_note=False):
    grid = steady_grid(bpm, 4, notes[-1].offset_s, downbeat_s)
    return quantized(notes, grid, Meter(), Quantizing(*how), one_note=one_note)


def spans(notes):
    return [(round(note.onset_s, 3), round(note.offset_s, 3), note.note) for note in notes]


@pytest.mark.parametrize("bpm", [70, 100, 130])
def test_each_beat_gets_the_division_that_was_played(bpm):
    divisions = np.random.default_rng(bpm).choice([2, 3, 4, 4], 24).tolist()
    rows = [(1 + b + n / d, 1 / d, 60 + n) for b, d in enumerate(divisions) for n in range(d)]
    notes = moved(played(rows, bpm, spread_s=0.01), "1/16", bpm=bpm)
    assert [note.onset_s * bpm / 60 for note in notes] == pytest.approx([row[0] for row in rows])


def test_a_looser_grid_keeps_triplets_but_makes_none_of_sixteenths():
    starts = [0, 1 / 3, 2 / 3, 1, 1.26, 1.5, 1.74, 2]
    notes = moved(played([(start, 0.2, 60 + n) for n, start in enumerate(starts)], 60), "1/8")
    assert [note.onset_s for note in notes] == pytest.approx([0, 1 / 3, 2 / 3, 1, 1.5, 1.5, 1.5, 2])


def test_a_triplet_value_is_kept_to():
    assert spans(moved(played([(1.27, 0.5, 60)], 60), "1/8t")) == [(1.333, 1.667, 60)]


def test_strength_moves_a_note_part_of_the_way_and_its_bends_with_it():
    [note] = played([(1.2, 1, 60)], 60, held=0.6)
    note.bends = [(1.5, 60.4)]
    [note] = moved([PackedNote.of(note)], "1/4", 0.5)
    assert spans([note]) == [(1.1, 1.9, 60)]
    assert note.unpacked().bends == [pytest.approx((1.5, 60.4))]


def test_a_note_lasts_a_step_and_none_moves_before_the_start():
    assert spans(moved(played([(0.02, 0.1, 60)], 60), "1/4", downbeat_s=1.8)) == [(0.8, 1.8, 60)]


def test_notes_that_meet_make_a_chord_or_leave_the_longest():
    notes = played([(0.8, 0.1, 59), (0.9, 0.1, 60), (1.1, 1.8, 60), (2, 1, 64)], 60, held=1)
    assert spans(moved(notes, "1/4")) == [(1, 2, 59), (1, 3, 60), (2, 3, 64)]
    assert spans(moved(notes, "1/4", one_note=True)) == [(1, 2, 60), (2, 3, 64)]


@pytest.mark.parametrize(("how", "words"), [(["1/5"], "not a note value"), (["1/8", 2], "0 to 1")])
def test_a_bad_value_is_refused(how, words):
    with pytest.raises(ChordwireError, match=words):
        Quantizing(*how)
