"""Beat and bar of a whole take: the live trackers, read backwards from their best endings."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from chordwire.beat.beam import Beam
from chordwire.beat.pulse_path import steady_path
from chordwire.beat.rhythm import TICKS_PER_BEAT
from chordwire.beat.search import Records
from chordwire.beat.tempo import PERIOD
from chordwire.beat.tracker import FEWEST_NOTES, MODERATE_BPM, SHORTEST_GAP_S, FreeTime, rubato_odds
from chordwire.kernel import Doubles
from chordwire.music.grid import BeatGrid, steady_grid

BEAM_WIDTH = 1000
# Guesses agree on all but their latest notes, so older ones are settled to keep memory flat.
UNSETTLED_NOTES = 256
# A change of tempo from one beat to the next costs this much more than an onset off its beat.
STIFFNESS = 2.0
# After a pause, whole bars are assumed if they stretch the beat by no more than this.
PAUSE_STRETCH = 0.15

_STEP = np.dtype([(name, "i2") for name in ("parent", "gap", "place", "feel")] + [("period", "f4")])


def track_take(
    onsets_s: Iterable[float],
    pitches: Iterable[float],
    *,
    beats_per_bar: int | None = None,
) -> BeatGrid:
    """Return the beats from before the first note to after the last, in one metre."""
    return weigh_take(onsets_s, pitches, beats_per_bar)[0]


def weigh_take(
    onsets_s: Iterable[float], pitches: Iterable[float], beats_per_bar: int | None
) -> tuple[BeatGrid, float]:
    """Return the beats of `track_take`, and the log-odds of the onsets against free time."""
    kept: dict[float, float] = {}
    for onset_s, pitch in sorted(zip(onsets_s, pitches, strict=True)):
        if not kept or onset_s - next(reversed(kept)) >= SHORTEST_GAP_S:
            kept[onset_s] = pitch
    if len(kept) < FEWEST_NOTES:
        return steady_grid(MODERATE_BPM, beats_per_bar or 4, max(kept, default=0.0)), 0.0
    beam = Beam(beats_per_bar, BEAM_WIDTH)
    path, rubato_nats = _best_path(beam, kept)
    steady = steady_path(kept, beats_per_bar)
    if steady.nats > rubato_nats:
        places = _places(steady.ticks, steady.places, steady.beats_per_bar)
        beat_times_s = _smooth(
            steady.ticks / TICKS_PER_BEAT, steady.times_s, len(places), steady.period_s
        )
        return BeatGrid(beat_times_s, places, steady.beats_per_bar, steady.swung), steady.nats
    metres = np.array([feel.beats_per_bar for feel in beam.rhythm.feels])[path["feel"]]
    metre = int(np.bincount(metres).argmax())
    if (metres != metre).any():
        return weigh_take(kept, kept.values(), metre)
    swung = beam.rhythm.feels[np.bincount(path["feel"]).argmax()].swung
    is_note = path["gap"] != 0
    path, times_s = path[is_note], np.array([*kept])[is_note]
    ticks = _running_ticks(path, times_s, metre)
    places = _places(ticks, path["place"], metre)
    beat_times_s = _smooth(ticks / TICKS_PER_BEAT, times_s, len(places), float(path["period"][0]))
    return BeatGrid(beat_times_s, places, metre, swung), rubato_nats


def _best_path(beam: Beam, notes: dict[float, float]) -> tuple[Records, float]:
    """Return the likeliest rhythm, and the log-odds of the onsets against free time."""
    free, nats, last_s = FreeTime(), 0.0, None
    settled: list[np.void] = []
    trail: list[Records] = []
    for onset_s, pitch in notes.items():
        density = beam.hear(onset_s, pitch)
        if last_s is not None:
            nats += math.log(rubato_odds(density / free.hear(onset_s - last_s), beam))
        last_s = onset_s
        steps = np.zeros(len(beam.guesses), _STEP)
        for name in ("parent", "gap", "place", "feel"):
            steps[name] = beam.guesses[name]
        steps["period"] = beam.guesses["state"][:, PERIOD]
        trail.append(steps)
        if len(trail) == 2 * UNSETTLED_NOTES:
            settled += _trace(trail)[:UNSETTLED_NOTES]
            del trail[:UNSETTLED_NOTES]
    return np.array(settled + _trace(trail)), nats


def _trace(trail: list[Records]) -> list[np.void]:
    path, index = [], 0
    for steps in reversed(trail):
        path.append(steps[index].copy())
        index = steps[index]["parent"]
    return path[::-1]


def _running_ticks(path: Records, times_s: Doubles, metre: int) -> NDArray[np.intp]:
    """Return each note's ticks from the first downbeat, choosing a length for each pause."""
    gaps, bar = path["gap"].astype(np.intp), metre * TICKS_PER_BEAT
    for note in np.flatnonzero(gaps[1:] < 0) + 1:
        elapsed = (times_s[note] - times_s[note - 1]) / path["period"][note] * TICKS_PER_BEAT
        step = int(path["place"][note] - path["place"][note - 1])
        for unit in (bar, TICKS_PER_BEAT):
            gaps[note] = max(step + unit * round((elapsed - step) / unit), step % unit or unit)
            if abs(gaps[note] / elapsed - 1) <= PAUSE_STRETCH:
                break
    gaps[0] = path["place"][0]
    return np.cumsum(gaps)


def _places(
    ticks: NDArray[np.intp], note_places: NDArray[np.int16], metre: int
) -> NDArray[np.intp]:
    """Give each beat the place that the next note implies, and count bars from those downbeats."""
    beats = np.arange(math.ceil(ticks[-1] / TICKS_PER_BEAT) + 2)
    following = np.searchsorted(ticks[:-1], beats * TICKS_PER_BEAT)
    implied = (beats + (note_places - ticks)[following] // TICKS_PER_BEAT) % metre
    last_downbeats = np.maximum.accumulate(np.where(implied == 0, beats, 0))
    return np.asarray((beats - last_downbeats) % metre)


def _smooth(beats: Doubles, times_s: Doubles, count: int, period_s: float) -> Doubles:
    """Return the times of `count` beats that pass near the notes with the least change of tempo."""
    import scipy.linalg  # slow to import, and only a sung take needs it

    before, share = np.divmod(beats, 1)
    index = before.astype(np.intp)
    # The normal equations, by diagonals from the main one down.
    bands, sums = np.zeros((3, count)), np.zeros(count)
    for offset, weights in enumerate((1 - share, share)):
        np.add.at(bands[0], index + offset, weights**2)
        np.add.at(sums, index + offset, weights * times_s)
    np.add.at(bands[1], index, share * (1 - share))
    for band, pattern in enumerate(([1, 4, 1], [-2, -2, 0], [1, 0, 0])):
        bands[band] += STIFFNESS * np.convolve(np.ones(count - 2), pattern)
    smooth = scipy.linalg.solveh_banded(bands, sums, lower=True)
    # A note far out of time must not fold the grid back on itself.
    lengths_s = np.maximum(np.diff(smooth), period_s / 8)
    return np.asarray(smooth[0] + np.concatenate([[0], np.cumsum(lengths_s)]))
