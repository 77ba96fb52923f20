"""The other ways to hear a take's beat than the tracker's, and the choice among them."""

from typing import NamedTuple

import numpy as np

from chordwire.kernel import Doubles, Floats
from chordwire.music.instruments import STRUM_S
from chordwire.offline.accents import FRAME_S
from chordwire.offline.downbeats import judge_beats

FEWEST_BEATS = 6
BEAT_RANGE_S = (0.28, 1.2)  # 214 to 50 BPM
# A note this close to a beat is on it.
ON_THE_BEAT_S = 0.05
# Even the most syncopated playing marks this share of its beats.
_LEAST_MARKED_SHARE = 0.15
# Rows of a step and a start, in the tracked beats: the off-beats, twice and half the tempo, and
# the beats of 6/8 among those of 3/4 or the other way round.
READINGS = (
    *((1, 1 / 2), (1 / 2, 0), (2, 0), (2, 1)),
    *((3 / 2, 0), (3 / 2, 1 / 2), (3 / 2, 1), (2 / 3, 0), (2 / 3, 1 / 3)),
)
# From slow eighths to quick sixteenths. Notes at random times have a power of 1 at each rate.
_PULSE_HZ = (2.0, 10.0)
_LEAST_PULSE_POWER = 8.0
_MOST_PULSES_A_BEAT = 4
_PADDING = 8  # of the spectrum, which places the pulse to a thirtieth of its period at either end
_ON_A_PLACE_BEATS = 0.05


class Divisions(NamedTuple):
    """Whether off-beats come two thirds into the beat, and whether the first third is played."""

    swung: bool
    in_three: bool


def divisions(onsets_s: Doubles, beats_s: Doubles) -> Divisions:
    """Return how the notes divide these beats."""
    within = np.interp(onsets_s, beats_s, np.arange(len(beats_s)))[:, None] % 1
    first, second, straight = (
        int(np.sum(np.abs(within - places) < _ON_A_PLACE_BEATS))
        for places in ((1 / 3,), (2 / 3,), (1 / 4, 1 / 2, 3 / 4))
    )
    return Divisions(second > max(straight, len(beats_s) / 8), first > second / 2)


def best_reading(notes: Doubles, tracked_s: Doubles, *, compound: bool) -> tuple[Doubles, Floats]:
    """Return the likeliest beats, with what `judge_beats` says of them.

    With `compound`, beats that are divided in three come first.
    """
    pulse_s, steps = _steady_pulse(notes[:, 0]), range(1, _MOST_PULSES_A_BEAT + 1)
    others = [reread(tracked_s, *reading) for reading in READINGS]
    others += [pulse_s[first::step] for step in steps for first in range(step)]
    possible = [tracked_s, *(each for each in others if _can_be_beats(notes[:, 0], each))]
    if compound:
        possible = [each for each in possible if divisions(notes[:, 0], each).swung] or possible
    judged = ((beats_s, judge_beats(notes, beats_s)) for beats_s in possible)
    return max(judged, key=lambda each: each[1][:, 0].mean())


def reread(beats_s: Doubles, step: float, first: float) -> Doubles:
    """Return the times of every `step` beats from beat `first`."""
    counted = np.arange(len(beats_s))
    return np.asarray(np.interp(np.arange(first, counted[-1] + step / 4, step), counted, beats_s))


def _can_be_beats(onsets_s: Doubles, beats_s: Doubles) -> bool:
    shortest_s, longest_s = BEAT_RANGE_S
    if len(beats_s) < FEWEST_BEATS or not shortest_s <= np.diff(beats_s).mean() <= longest_s:
        return False
    first, last = (onsets_s.searchsorted(beats_s + side * ON_THE_BEAT_S) for side in (-1, 1))
    return bool(np.sum(last > first) >= _LEAST_MARKED_SHARE * min(len(beats_s), len(onsets_s)))


def _steady_pulse(onsets_s: Doubles) -> Doubles:
    """Return the times of the quick, even pulse that the notes keep to, or none.

    Syncopation leads the tracker astray, but leaves this peak in the onsets' spectrum.
    """
    strikes_s = onsets_s[np.diff(onsets_s, prepend=-np.inf) > STRUM_S]
    train = np.bincount(np.rint(np.maximum(strikes_s, 0) / FRAME_S).astype(np.intp))
    size = 1 << (_PADDING * len(train)).bit_length()
    spectrum, hz = np.fft.rfft(train.astype(np.float32), size), np.fft.rfftfreq(size, FRAME_S)
    low, high = hz.searchsorted(_PULSE_HZ)
    peak = low + np.abs(spectrum[low:high]).argmax()
    if abs(spectrum[peak]) ** 2 < _LEAST_PULSE_POWER * len(strikes_s):
        return np.zeros(0)
    phase = -np.angle(spectrum[peak]) / (2 * np.pi)
    first, last = np.rint(strikes_s[[0, -1]] * hz[peak] - phase)
    return np.asarray((np.arange(first, last + 1) + phase) / hz[peak])
