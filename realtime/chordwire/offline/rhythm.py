"""The written rhythm behind played notes: each start's place in its beat.

A hidden Markov model over places, after Cemgil, Desain and Kappen, "Rhythm quantization for
transcription" (2000). A simple place is likelier than a fine one, a beat is divided one way only,
and both a note's own error and that of its distance from the last note count.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Doubles
from chordwire.music.grid import BeatGrid
from chordwire.music.instruments import STRUM_S
from chordwire.music.notation import BEAT_TICKS

Ticks = NDArray[np.intp]

# Rows of a tick of the beat, whether the beat is then in three, and minus the log of how often
# written music starts a note there.
_SIMPLE = np.array(
    [
        *((0, 0, 0), (3, 0, 3.0), (6, 0, 0.7), (9, 0, 2.3)),
        *((0, 1, 0), (2, 1, 6.0), (4, 1, 1.5), (6, 1, 5.0), (8, 1, 1.3), (10, 1, 6.0)),
    ]
)
_COMPOUND = np.array([(0, 1, 0), (2, 1, 4), (4, 1, 1), (6, 1, 3), (8, 1, 0.7), (10, 1, 3)])
# Music keeps its division, and is more often in two than in three.
_SWITCH_COST = 1.6
_TRIPLET_COST = 0.35
# Two starts on one place are a spread chord, or a scoop and its note, if they are close.
_SAME_PLACE_COST_PER_S = 25.0
# From a pianist to a singer with words. The one that explains the take best is used.
_SPREADS_S = (0.012, 0.022, 0.04, 0.065)
# Errors have heavy tails: those of Student's t with this many degrees of freedom.
_DEGREES = 6
# A chord's notes all start within this long, however closely each follows the last.
_WIDEST_CHORD_S = 0.12
_WINDOW_NOTES = 512  # bounds the memory


class Rhythm(NamedTuple):
    """Each start's tick from the grid's first beat, and whether its beat is divided in three."""

    ticks: Ticks
    in_three: NDArray[np.bool_]


def find_rhythm(
    onsets_s: Sequence[float], grid: BeatGrid, *, compound: bool, spread_s: float = STRUM_S
) -> Rhythm:
    """Place one or more notes by their rising `onsets_s`. The ticks never fall.

    Notes that follow each other within `spread_s` were meant together.
    """
    strikes, first_s, widest_s = [0], onsets_s[0], max(_WIDEST_CHORD_S, 2 * spread_s)
    for last_s, onset_s in pairwise(onsets_s):
        is_new = onset_s - last_s > spread_s or onset_s - first_s > widest_s
        strikes.append(strikes[-1] + is_new)
        first_s = onset_s if is_new else first_s
    strikes_s = np.bincount(strikes, onsets_s) / np.bincount(strikes)
    ticks, in_three = _best_places(strikes_s, grid, _COMPOUND if compound else _SIMPLE)
    return Rhythm(ticks[strikes], in_three[strikes])


def _best_places(onsets_s: Doubles, grid: BeatGrid, places: Doubles) -> Rhythm:
    beats = grid.beats_at(onsets_s)
    beat_s = grid.seconds_at(beats + 0.5) - grid.seconds_at(beats - 0.5)
    # Each place's nearest occurrence to each note: [note, place].
    beat = np.rint(beats[:, None] - places[:, 0] / BEAT_TICKS)
    ticks = (beat * BEAT_TICKS + places[:, 0]).astype(np.intp)
    errors_s = (beats[:, None] - ticks / BEAT_TICKS) * beat_s[:, None]
    spreads_s = np.array(_SPREADS_S)[:, None, None]

    costs = _misfit(errors_s, spreads_s) + np.log(spreads_s) + places[:, 2]
    costs += _TRIPLET_COST * places[:, 1]
    total, steps = costs[:, 0], list[NDArray[np.int8]]()
    switches = places[:, 1] != places[:, 1, None]  # [place, last place]
    merging = _SAME_PLACE_COST_PER_S * np.diff(onsets_s)[:, None]
    for first in range(1, len(beats), _WINDOW_NOTES):
        stop = min(first + _WINDOW_NOTES, len(beats))
        now, last = np.s_[first:stop, :, None], np.s_[first - 1 : stop - 1, None, :]
        moves = _misfit(errors_s[now] - errors_s[last], 2 * spreads_s[..., None])
        moves += _SWITCH_COST * switches + merging[last] * (ticks[now] == ticks[last])
        moves[:, (ticks[now] < ticks[last]) | (switches & (beat[now] == beat[last]))] = np.inf
        for note in range(first, stop):
            ways = moves[:, note - first] + total[:, None]
            steps.append(ways.argmin(axis=2).astype(np.int8))
            total = ways.min(axis=2) + costs[:, note]
    spread, place = np.unravel_index(total.argmin(), total.shape)
    path = [place]
    for step in reversed(steps):
        path.append(step[spread, path[-1]])
    return Rhythm(ticks[np.arange(len(beats)), path[::-1]], places[path[::-1], 1] > 0)


def _misfit(errors_s: Doubles, spreads_s: Doubles) -> Doubles:
    return np.asarray((_DEGREES + 1) / 2 * np.log1p((errors_s / spreads_s) ** 2 / _DEGREES))
