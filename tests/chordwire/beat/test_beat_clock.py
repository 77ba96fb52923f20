import math

import numpy as np
import pytest

from chordwire.beat.clock import BeatClock
from chordwire.music.grid import BeatGrid, steady_grid


def test_a_given_tempo_starts_on_a_downbeat_whatever_is_sung():
    clock = BeatClock(90, 3)
    for onset_s in np.arange(20) * 0.41:
        clock.hear(onset_s, 60)
    assert clock.position(600)[:5] == (pytest.approx(900), 3, 90, 1, True)


def test_a_host_moves_the_beat_and_holds_it_when_stopped():
    clock = BeatClock()
    clock.sync(10, 32, 120, True)
    assert clock.position(11).beat == 34
    for nonsense in ((11, math.nan, 120), (11, 0, 0), (math.inf, 0, 120)):
        clock.sync(*nonsense, True)
    assert clock.position(12).beat == 36
    clock.sync(12, 36, 120, False)
    assert (clock.position(20).beat, clock.position(20).playing) == (36, False)


def test_shaky_taps_set_tempo_and_downbeat_and_a_bounce_is_ignored():
    clock = BeatClock()
    clock.tap(5.0)
    assert clock.tracking
    for time in (5.62, 5.65, 6.19, 6.81, 7.38, 8.01):
        clock.tap(time)
    position = clock.position(5.0 + 8 * 0.6)
    assert (position.bpm, position.beat) == (pytest.approx(100, abs=1), pytest.approx(8, abs=0.05))


def test_taps_after_a_pause_start_a_new_bar_at_their_own_tempo():
    clock = BeatClock()
    for time in (1.0, 1.5, 2.0, 10.0, 10.75):
        clock.tap(time)
    assert clock.position(11.5)[:3] == (pytest.approx(2), 4, pytest.approx(80))


def test_a_change_of_tempo_does_not_jump():
    clock = BeatClock(120)
    clock.update(3.25, bpm=60, beats_per_bar=None)
    assert clock.position(4.25).beat == 7.5


@pytest.mark.parametrize(("offbeat", "swung"), [(1 / 2, False), (2 / 3, True), (3 / 4, False)])
def test_a_shuffle_is_noticed_under_a_given_tempo(offbeat, swung):
    clock = BeatClock(60)
    for beat in range(8):
        clock.hear(beat, 60)
        clock.hear(beat + offbeat, 62)
    assert clock.position(8).swung == swung


def test_a_steady_grid_has_a_bar_line_where_it_is_told():
    grid = steady_grid(120, 3, 10, downbeat_s=4.0)
    assert grid.times_s[grid.downbeats][:4] == pytest.approx([-0.5, 1, 2.5, 4])
    assert grid.times_s[-1] > 10


def test_a_short_bar_skips_its_missing_beats():
    grid = BeatGrid(np.arange(8.0), np.array([0, 1, 0, 1, 2, 3, 0, 1]), 4)
    assert [grid.position(time_s).beat for time_s in (1.5, 2, 6.5)] == [1.5, 4, 8.5]
