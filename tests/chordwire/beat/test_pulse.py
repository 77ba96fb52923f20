"""The beat under a loose singer."""

import numpy as np
import pytest

from chordwire.beat.clock import BeatClock
from chordwire.beat.offline import track_take
from chordwire.beat.pulse import LEAD_S, PulseFilter
from support.rhythms import GRACE, LANG_SYNE, WEASEL
from support.voices import sung


def positions(notes):
    """Return the clock, and its position just before and just after each note is heard."""
    clock, pairs = BeatClock(), []
    for onset_s, _, pitch in notes.tolist():
        before = clock.position(onset_s + 0.05)
        clock.hear(onset_s, pitch, onset_s + 0.05)
        pairs.append((before, clock.position(onset_s + 0.05)))
    return clock, pairs


@pytest.mark.parametrize(("seed", "bpm"), [(0, 84), (1, 96)])
def test_the_pulse_is_found_and_then_never_jumps(seed, bpm):
    later = positions(sung(LANG_SYNE[0], seed, bpm=bpm))[1][-45:]
    assert [after.bpm for _, after in later] == pytest.approx([bpm] * 45, rel=0.015)
    assert np.mean([abs(after.beat - before.beat) < 1e-6 for before, after in later]) > 0.95


def test_the_pulse_bends_with_a_singer_who_hurries():
    notes = sung(LANG_SYNE[0], 0, bpm=90, looseness=1.2)
    notes[:, :2] -= 0.02 * notes[:, :2] ** 2 / notes[-1, 0]
    pulse = PulseFilter()
    for onset_s, _, pitch in notes.tolist():
        pulse.hear(onset_s, pitch)
    assert pulse.read()[0].bpm == pytest.approx(90 / 0.96, rel=0.02)


def test_onsets_that_keep_no_beat_are_free_time_and_never_sure():
    rng = np.random.default_rng(0)
    onsets_s = np.cumsum(rng.lognormal(-0.7, 0.5, 120))
    clock, pairs = positions(np.column_stack([onsets_s, onsets_s, rng.normal(60, 3, 120)]))
    assert clock.free_time > 0.5
    assert max(after.confidence for _, after in pairs) < 0.85


@pytest.mark.parametrize(
    ("melody", "beats_per_bar"), [LANG_SYNE, GRACE, WEASEL], ids=["4/4", "3/4", "6/8"]
)
def test_a_whole_loose_take_gets_steady_beats_in_its_metre(melody, beats_per_bar):
    notes = sung(melody, 2, bpm=88, start_s=3)
    grid = track_take(notes[:, 0], notes[:, 2])
    assert (grid.beats_per_bar, grid.swung) == (beats_per_bar, melody is WEASEL[0])
    beats = (grid.times_s - 3 - LEAD_S) * 88 / 60
    assert np.mean(np.abs(beats - beats.round()) < 0.07) > 0.9
    assert np.diff(grid.times_s).std() < 0.015


@pytest.mark.parametrize("lead_s", [0.08, -0.06])
def test_a_singers_lead_on_a_given_beat_is_learnt(lead_s):
    clock = BeatClock(100)
    for onset_s, _, pitch in sung(LANG_SYNE[0], 0, bpm=100, start_s=-lead_s).tolist():
        clock.hear(onset_s, pitch)
    assert clock.lead_s == pytest.approx(lead_s, abs=0.02)
