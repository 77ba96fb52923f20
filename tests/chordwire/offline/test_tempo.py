import numpy as np
import pytest

from chordwire.music.meter import Meter
from chordwire.offline.tempo import find_tempo

CHORDS = [(0, 4, 7), (9, 12, 16), (5, 9, 12), (7, 11, 14)]


def backing(beats_per_bar, division, beat_times_s):
    """Return a bass note a bar under broken chords, a little loosely played."""
    rng, rows, steps = np.random.default_rng(0), [], beats_per_bar * division
    for step in range((len(beat_times_s) - 1) * division):
        chord, beat = CHORDS[step // steps % 4], step / division
        rows.append((beat, beat + 1 / division, 60 + chord[step % division % 3], 70))
        if not step % steps:
            rows.append((beat, beat + beats_per_bar, 36 + chord[0], 85))
    notes = np.array(rows)
    notes[:, :2] = np.interp(notes[:, :2], np.arange(len(beat_times_s)), beat_times_s)
    notes[:, 0] += rng.normal(0, 0.008, len(notes))
    return notes[notes[:, 0].argsort()]


def downbeats_s(found):
    return found.grid.times_s[found.grid.downbeats]


@pytest.mark.parametrize(
    ("bpm", "meter", "division"),
    [(84, (4, 4), 4), (131, (4, 4), 2), (112, (3, 4), 2), (70, (6, 8), 3), (96, (6, 8), 3)],
)
def test_steady_playing_gives_its_very_tempo_metre_and_bars(bpm, meter, division):
    count, beats_s = Meter(*meter).beats_per_bar, 1.3 + np.arange(49) * 60 / bpm
    found = find_tempo(backing(count, division, beats_s))
    assert (found.is_sure, found.meter) == (True, meter)
    assert np.diff(found.grid.times_s) == pytest.approx(60 / bpm)
    assert downbeats_s(found)[1:-1] == pytest.approx(beats_s[:-1:count], abs=0.03)


def test_the_bars_follow_a_long_take_that_speeds_up_and_slows_down():
    """Long enough to cross the windows in which a take is read."""
    beats_s = 2 + np.cumsum(0.6 + 0.08 * np.sin(np.arange(241) / 9))
    found = find_tempo(backing(4, 2, beats_s))
    assert found.is_sure
    assert downbeats_s(found)[1:61] == pytest.approx(beats_s[:-1:4], abs=0.03)


@pytest.mark.parametrize("bpm", [96, 128, 152])
def test_chords_that_come_early_and_between_the_beats_leave_the_bars_in_place(bpm):
    """A bossa nova: two bars of chords, of which only one is on a downbeat."""
    rng, rows = np.random.default_rng(bpm), []
    for bar in range(16):
        chord, strikes = CHORDS[bar % 4], ((0, 1.5, 3), (1, 2.5))[bar % 2]
        rows += [(4 * bar + 2 * half, 1.8, 36 + chord[2 * half]) for half in (0, 1)]
        rows += [(4 * bar + beat, 0.9, 52 + pitch) for beat in strikes for pitch in chord]
    starts, lengths, pitches = np.array(sorted(rows)).T
    onsets_s = 1 + starts * 60 / bpm + rng.normal(0, 0.008, len(rows))
    notes = np.c_[onsets_s, onsets_s + lengths * 60 / bpm, pitches, rng.normal(70, 5, len(rows))]
    found = find_tempo(notes[onsets_s.argsort()])
    assert found.is_sure
    # It is also written at half the tempo, with two bars as one.
    bars = (downbeats_s(found)[1:9] - 1) * bpm / 240
    assert bars == pytest.approx(bars.round(), abs=0.02)
    assert set(np.diff(bars.round())) in ({1}, {2})


def test_a_given_metre_is_kept():
    beats_s = 1 + np.arange(51) / 2
    found = find_tempo(backing(5, 2, beats_s), Meter(5, 4))
    assert downbeats_s(found)[1:11] == pytest.approx(beats_s[:-1:5], abs=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_notes_at_random_times_leave_it_unsure(seed):
    rng = np.random.default_rng(seed)
    onsets_s = np.cumsum(rng.lognormal(-1.1, 0.6, 70))
    notes = np.c_[onsets_s, onsets_s + 0.3, rng.integers(50, 70, 70), rng.integers(50, 90, 70)]
    assert not find_tempo(notes).is_sure
    assert find_tempo(notes[:7]) is None
