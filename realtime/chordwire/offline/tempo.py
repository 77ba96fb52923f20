"""The tempo, metre and bar lines of any take, with how sure they are.

Beats are the best path through `accents` over periods, after Krebs, Böck and Widmer, "An efficient
state-space model for joint tempo and meter tracking" (2015). They are weighed against other
`readings` of the rhythm, and bars are counted on the best.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Doubles, Floats
from chordwire.music.grid import BeatGrid
from chordwire.music.meter import Meter
from chordwire.offline.accents import FRAME_S, accents
from chordwire.offline.readings import (
    BEAT_RANGE_S,
    FEWEST_BEATS,
    ON_THE_BEAT_S,
    best_reading,
    divisions,
)
from chordwire.output.settle import PlayedNote

Indices = NDArray[np.intp]

FEWEST_NOTES = 8
_PERIODS = np.arange(round(BEAT_RANGE_S[0] / FRAME_S), round(BEAT_RANGE_S[1] / FRAME_S) + 1)
# Added to each beat's logit. Without it the path with the fewest beats would win.
_BEAT_REWARD = 1.5
# Listeners tap near 100 BPM (Parncutt, 1994). A beat an octave from that costs this much.
_PREFERRED_PERIOD = 30
_PREFERENCE = 0.8
# From one beat to the next the period moves by this share, and by a frame through rounding.
_TEMPO_SPREAD = 0.01
_TEMPO_TAILS = 6.0
# What an odd bar costs, and what each beat of a metre gains: most music is in four.
_ODD_BAR_COST = 7.0
_METRE_GAINS = {4: 0.0, 3: -0.1, 2: -0.2}
# Beats that keep this close to a straight line were played to a click, or as well as to one.
_STEADY_S = 0.05
_SAME_BEAT_S = 0.03
# The best of many readings flatters free playing, so its odds count for less than the accents'.
_READING_WEIGHT = 0.3
# Free playing and talk stay under this.
_SURE_LOGIT = 0.3


class FoundTempo(NamedTuple):
    """`evidence` sums the mean logits of the tracked beats and of the chosen reading."""

    grid: BeatGrid
    meter: Meter
    evidence: float

    @property
    def is_sure(self) -> bool:
        return self.evidence >= _SURE_LOGIT


def as_rows(notes: Sequence[PlayedNote]) -> Doubles:
    """Return rows of onset, offset, note number and velocity."""
    values = (value for n in notes for value in (n.onset_s, n.offset_s, n.note, n.velocity))
    return np.fromiter(values, np.float64).reshape(-1, 4)


def find_tempo(notes: Doubles, meter: Meter | None = None) -> FoundTempo | None:
    """Return None if there is too little. `notes` are `as_rows`, in order of onset."""
    if len(notes) < FEWEST_NOTES:
        return None
    logits = accents(notes, round(notes[:, 0].max() / FRAME_S) + _PERIODS[-1])
    frames = _beats(logits[:, 0] + _BEAT_REWARD)
    onsets_s = notes[:, 0]
    frames = frames[
        (frames * FRAME_S > onsets_s[0] - 0.1) & (frames * FRAME_S < onsets_s[-1] + 0.1)
    ]
    if len(frames) < FEWEST_BEATS:
        return None
    played = np.unique(np.rint(np.interp(onsets_s, frames * FRAME_S, np.arange(len(frames)))))
    evidence = float(logits[frames[played.astype(np.intp)], 0].mean())
    tracked_s = _timed(frames * FRAME_S, onsets_s)
    beats_s, judged = best_reading(notes, tracked_s, compound=bool(meter and meter.compound))
    times_s = tracked_s if beats_s is tracked_s else _timed(beats_s, onsets_s)
    evidence += _READING_WEIGHT * float(judged[:, 0].mean())
    is_rare = meter and meter.beats_per_bar not in _METRE_GAINS
    odds = _downbeat_odds(logits, times_s) if is_rare else judged[:, 1].astype(np.float64)
    divided = divisions(onsets_s, times_s)
    swung = meter.compound if meter else divided.swung
    counts = [meter.beats_per_bar] if meter else list(_METRE_GAINS)
    _, count, places = max((_bars(odds, count) for count in counts), key=lambda x: x[0])
    if not meter:
        is_compound = swung and (count == 2 or divided.in_three)
        meter = Meter(3 * count, 8) if is_compound else Meter(count, 4)
    return FoundTempo(_grid(times_s, places, count, swung, notes[:, 1].max()), meter, evidence)


def _downbeat_odds(logits: Floats, beats_s: Doubles) -> Doubles:
    """Return the log odds that each beat is a downbeat, by the accents.

    A reading is judged by the common metres, but the accents also mark bars of five or seven.
    """
    frames = np.rint(beats_s / FRAME_S).astype(np.intp).clip(0, len(logits) - 1)
    chances = 1 / (1 + np.exp(-logits[frames].astype(np.float64)))
    share = np.clip(chances[:, 1] / chances[:, 0], 0.02, 0.98)
    return np.asarray(np.log(share / (1 - share)))


def _beats(gains: Floats) -> Indices:
    """Return the frames of the beats that gain most, less the cost of their changes of tempo."""
    ratios = np.log(_PERIODS[:, None] / _PERIODS) / (_TEMPO_SPREAD + 0.7 / _PERIODS)
    changes = (_TEMPO_TAILS * np.log1p(ratios**2 / _TEMPO_TAILS)).astype(np.float32)
    preference = -_PREFERENCE * np.log2(_PERIODS / _PREFERRED_PERIOD, dtype=np.float32) ** 2
    shortest, longest, columns = _PERIODS[0], _PERIODS[-1], np.arange(len(_PERIODS))
    # leaving[frame, period]: the best score of a beat at the frame that the period will follow.
    leaving = np.zeros((longest, len(_PERIODS)), np.float32)
    before = np.zeros((len(gains), len(_PERIODS)), np.int8)
    # No beat depends on another that is nearer than the shortest period.
    for first in range(0, len(gains), shortest):
        gain = gains[first : first + shortest, None]
        arriving = (
            preference + leaving[np.arange(len(gain))[:, None] + longest - _PERIODS, columns] + gain
        )
        ways = arriving[:, None] - changes
        best = before[first : first + shortest] = ways.argmax(axis=2)
        leaving = np.vstack(
            [leaving[len(gain) :], np.take_along_axis(ways, best[..., None], 2)[..., 0]]
        )
        leaving -= leaving.max()
    # The last beat is the one whose next would fall beyond the end.
    is_last = np.arange(longest)[:, None] + _PERIODS >= longest
    row, period = np.unravel_index(np.where(is_last, leaving, -np.inf).argmax(), leaving.shape)
    frames, frame = [], len(gains) - longest + row
    while frame >= 0:
        frames.append(frame)
        period = before[frame, period]
        frame -= _PERIODS[period]
    return np.array(frames[::-1], np.intp)


def _timed(beats_s: Doubles, onsets_s: Doubles) -> Doubles:
    """Move beats onto the notes that mark them, and make one tempo of them if they are steady."""
    low, high = (onsets_s.searchsorted(beats_s + side * ON_THE_BEAT_S) for side in (-1, 1))
    marked, summed, counted = high > low, np.r_[0, onsets_s.cumsum()], np.arange(len(beats_s))
    times_s = np.where(marked, (summed[high] - summed[low]) / np.maximum(high - low, 1), beats_s)
    weights = marked + 0.1
    period_s, first_s = np.polyfit(counted, times_s, 1, w=weights)
    line_s = first_s + period_s * counted
    # A player scatters about a steady beat, but does not stay away from it.
    if np.abs(_smoothed(times_s - line_s, 12)).max() > _STEADY_S:
        return np.asarray(line_s + _smoothed(times_s - line_s, 2))
    # A click is set to a whole number, and a DAW's export starts on a beat.
    whole_s = 60 / round(60 / period_s)
    clicked_s = line_s.mean() + whole_s * (counted - counted.mean())
    exported_s = clicked_s - math.remainder(clicked_s[0], whole_s)
    fits = (s for s in (exported_s, clicked_s) if np.abs(s - line_s).max() < _SAME_BEAT_S)
    return np.asarray(next(fits, line_s))


def _smoothed(values: Doubles, passes: int) -> Doubles:
    for _ in range(passes):
        values = np.convolve(
            np.pad(values, 1, "reflect", reflect_type="odd"), (1 / 8, 3 / 4, 1 / 8), "valid"
        )
    return values


def _bars(odds: Doubles, count: int) -> tuple[float, int, Indices]:
    """Return a metre's score, `count` and each beat's place, from the log odds of downbeats."""
    totals, came_from = np.zeros(count), np.zeros((len(odds), count), np.intp)
    for beat, odd in enumerate(odds.tolist()):
        came_from[beat] = np.roll(np.arange(count), 1)
        # A bar may end early.
        early = int(totals.argmax())
        if totals[early] - _ODD_BAR_COST > totals[-1]:
            came_from[beat, 0] = early
        totals = totals[came_from[beat]]
        totals[0] += odd - _ODD_BAR_COST * (came_from[beat, 0] != count - 1)
    places = [int(totals.argmax())]
    for row in came_from[:0:-1]:
        places.append(row[places[-1]])
    return totals.max() + _METRE_GAINS.get(count, 0) * len(odds), count, np.array(places[::-1])


def _grid(times_s: Doubles, places: Indices, count: int, swung: bool, end_s: float) -> BeatGrid:
    """Carry the beat back to the downbeat before the first note, and on past the end."""
    opening_s, closing_s = np.median(np.diff(times_s[:5])), np.median(np.diff(times_s[-5:]))
    before = np.arange(-(places[0] or count), 0)
    after = np.arange(1, max(end_s - times_s[-1], 0) / closing_s + 2).astype(np.intp)
    return BeatGrid(
        np.r_[times_s[0] + before * opening_s, times_s, times_s[-1] + after * closing_s],
        np.r_[places[0] + before, places, places[-1] + after] % count,
        count,
        swung,
    )
