"""The steady pulse of a whole take: its filter's beliefs, traced back from the best ending."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chordwire.beat.pointer import PHASES_PER_BEAT
from chordwire.beat.pulse import BPMS, LEAD_S, PulseFilter, chances
from chordwire.beat.rhythm import TICKS_PER_BEAT
from chordwire.beat.tracker import bounded
from chordwire.kernel import Doubles, Floats, Ints

# Later notes than this hardly bear on a note's place, so it is settled to keep memory flat.
UNSETTLED_NOTES = 128
# The path keeps to the grid's steps, and the onsets of this many notes around place it finely.
REFINING_NOTES = 61
_ONSET_SPREAD_S = 0.05


class SteadyPath(NamedTuple):
    """The `ticks` from the first downbeat that fall at `times_s`, one for each note."""

    ticks: NDArray[np.intp]
    places: NDArray[np.int16]  # ticks from the note's own downbeat
    times_s: Doubles
    period_s: float
    beats_per_bar: int
    swung: bool
    nats: float  # of the onsets, against free time


class _Step(NamedTuple):
    """From one note to the next."""

    belief: Floats  # for the first
    remainders: Doubles
    turns: Ints
    chances: Floats


def _trace(pulse: PulseFilter, trail: list[_Step]) -> list[tuple[int, int, float]]:
    """Return the tempo, the metre and the beats into the bar of each note, the latest too."""
    metres, prior = pulse.tables.metres, pulse.tables.prior
    tempo, phase = map(int, np.unravel_index(pulse.belief.argmax(), prior.shape))
    path = []
    for step in [None, *reversed(trail)]:
        metre = int(np.searchsorted(metres[:, 1], phase, "right"))
        start, stop, _ = metres[metre].tolist()
        size = stop - start
        if step:
            slide, bend, slip, jump, renewal = step.chances
            place = (phase - start - int(step.turns[tempo])) % size
            moves = np.full(prior.shape, renewal * prior[tempo, phase], np.float32)
            moves[max(tempo - 1, 0) : tempo + 2, start + place] += bend
            row = moves[tempo, start:stop]
            row += jump / size
            row[place % PHASES_PER_BEAT :: PHASES_PER_BEAT] += slip * PHASES_PER_BEAT / size
            row[[place - 1, (place + 1) % size]] += slide
            row[place] += 1 - slip - jump - renewal
            tempo, phase = map(int, np.unravel_index((step.belief * moves).argmax(), prior.shape))
            metre = int(np.searchsorted(metres[:, 1], phase, "right"))
        remainder = (step or pulse).remainders[tempo]
        path.append((tempo, metre, (phase - metres[metre, 0] + remainder) / PHASES_PER_BEAT))
    return path[::-1]


def steady_path(notes: Mapping[float, float], beats_per_bar: int | None) -> SteadyPath:
    """Place two or more notes, given as pitches by onset, on a steady pulse in one metre."""
    pulse, nats, last_s = PulseFilter(beats_per_bar), 0.0, None
    settled: list[tuple[int, int, float]] = []
    trail: list[_Step] = []
    for onset_s, pitch in notes.items():
        remainders = pulse.remainders.copy()
        nats += math.log(bounded(pulse.hear(onset_s, pitch)))
        if last_s is not None:
            trail.append(
                _Step(pulse.before.copy(), remainders, pulse.turns, chances(onset_s - last_s))
            )
        last_s = onset_s
        if len(trail) == 2 * UNSETTLED_NOTES:
            settled += _trace(pulse, trail)[:UNSETTLED_NOTES]
            del trail[:UNSETTLED_NOTES]
    tempi, metres, beats = map(np.array, zip(*settled, *_trace(pulse, trail), strict=True))
    start, stop, swung = pulse.tables.metres[np.bincount(metres).argmax()].tolist()
    metre = (stop - start) // PHASES_PER_BEAT
    if (np.diff(pulse.tables.metres[metres, :2]) != stop - start).any():
        return steady_path(notes, metre)
    times_s, periods_s = np.array([*notes]), 60 / BPMS[tempi]
    beats = beats + _lateness_s(beats, periods_s, bool(swung)) / periods_s
    # Whole beats are added or dropped where the path jumps, so that the tempo holds across it.
    elapsed = np.diff(times_s) / periods_s[1:]
    running = beats + np.append(0, np.cumsum(np.rint(elapsed - np.diff(beats))))
    running += metre * (running[0] < 0)
    ticks = np.maximum.accumulate(np.ceil(running * TICKS_PER_BEAT)).astype(np.intp)
    places = ticks + np.rint(beats - running).astype(np.intp) * TICKS_PER_BEAT
    return SteadyPath(
        ticks,
        (places % (metre * TICKS_PER_BEAT)).astype(np.int16),
        times_s + LEAD_S + (ticks / TICKS_PER_BEAT - running) * periods_s,
        float(np.median(periods_s)),
        metre,
        bool(swung),
        nats,
    )


def _lateness_s(beats: Doubles, periods_s: Doubles, swung: bool) -> Doubles:
    """Return how late the pulse runs around each note, by the notes near a division of the beat."""
    division = 3 if swung else 2
    errors_s = (np.rint(beats * division) / division - beats) * periods_s
    weights = np.exp(-0.5 * (errors_s / _ONSET_SPREAD_S) ** 2)
    window, middle = np.hanning(REFINING_NOTES), slice(REFINING_NOTES // 2, -(REFINING_NOTES // 2))
    sums, totals = (np.convolve(values, window)[middle] for values in (weights * errors_s, weights))
    return np.asarray(sums / (totals + 1))
