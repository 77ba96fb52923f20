"""From performances to figures: the commonest bars of a style, and how players vary them.

A bar is strokes on a grid, each with a velocity and an offset, as in Gillick et al., "Learning to
groove with inverse sequence transformations" (ICML 2019). Figures are modes of the bars' density.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chordwire.voicing.groove import FILL_BEATS, LEGATO_BEATS, VOICES, Cell
from chordwire_training.grooves.performances import Performance

Array = NDArray[np.float64]

# A stroke further than this from a step belongs to another grid, and so does a bar with many.
_ON_GRID_STEPS = 0.36
_MOST_OFF_GRID = 0.2
# Bars are compared with this many of them, drawn at random.
_MOST_CANDIDATES = 600
# Bars are variants of one figure when this share of their strokes differs, or less.
_VARIANT_DISTANCE = 0.45
# Its ornaments are counted over a wider family.
_RELATED_DISTANCE = 0.55
_KERNEL_DISTANCE = 0.12
# A figure's strokes that players keep this often are always played; rarer ornaments never are.
_ALWAYS, _NEVER = 0.6, 0.12
# How many bars the outline is worth, against those that were heard.
_OUTLINE_BARS = 1.0
# Studio players keep within about this of one another, and the data's amateurs do not.
_MOST_LATE_S, _SPREADS_S = 0.008, (0.002, 0.004)
_VELOCITY_SPREADS = (0.02, 0.05)
# The chance of a stroke that is always played, though the bars that were heard need not have it.
_UNHEARD = 0.999
# An outline's marks: the chance, and the velocity as a share of the part's accent.
_MARKS = {
    "X": (1.0, 1.0),
    "x": (1.0, 0.82),
    "+": (_UNHEARD, 0.9),
    "o": (0.6, 0.7),
    "-": (0.25, 0.7),
}
_SOFTEST = 0.6  # of a voice's loudest stroke: a softer one is lost behind a singer
_SNARE = VOICES["drums"].index("snare")
_FILL_VOICES = ("kick", "snare", "ghost", "high-tom", "mid-tom", "floor-tom")


class Bars(NamedTuple):
    """All but `weights` are [bar, step, voice]. A velocity of 0 is no stroke."""

    weights: Array
    velocities: Array
    late_s: Array
    lengths_beats: Array

    def where(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> "Bars":
        return Bars(*(field[chosen] for field in self))


def cut_bars(
    performances: Sequence[tuple[Performance, float]],
    part: str,
    beats: int,
    steps_per_beat: int,
    renamed: Mapping[str, str],
) -> Bars:
    """Cut performances, each with its quarter notes to a beat, into bars of `beats`."""
    voices, steps = VOICES[part], beats * steps_per_beat
    found = [Bars(np.zeros(0), *np.zeros((3, 0, steps, len(voices))))]
    for performance, quarters in performances:
        named = [s._replace(voice=renamed.get(s.voice, s.voice)) for s in performance.strokes]
        strokes = sorted((s for s in named if s.voice in voices), key=lambda s: s.velocity)
        if not strokes:
            continue
        places = np.array([stroke.quarters for stroke in strokes]) / quarters * steps_per_beat
        # A player's steady lead or lag on the click is no part of the groove.
        places -= np.angle(np.exp(2j * np.pi * places).sum()) / (2 * np.pi)
        nearest = np.rint(places).clip(0).astype(np.intp)
        bars, errors = nearest // steps, places - nearest
        on_grid, counts = np.abs(errors) < _ON_GRID_STEPS, np.bincount(bars)
        drift = np.bincount(bars, errors * on_grid) / np.bincount(bars, on_grid).clip(1)
        step_s = 60 / performance.bpm * quarters / steps_per_beat
        tables = np.zeros((3, len(counts) * steps, len(voices)))
        columns = np.array([voices.index(stroke.voice) for stroke in strokes])
        tables[:, nearest[on_grid], columns[on_grid]] = np.array(
            [
                [stroke.velocity for stroke in strokes],
                (errors - drift[bars]) * step_s,
                [min(stroke.length_quarters / quarters, LEGATO_BEATS) for stroke in strokes],
            ]
        )[:, on_grid]
        kept = np.bincount(bars, ~on_grid) < _MOST_OFF_GRID * counts
        # A long take repeats itself, so it counts by the root of its length.
        weights = np.full(len(counts), len(counts) ** -0.5)
        found.append(Bars(weights, *tables.reshape(3, len(counts), steps, -1)).where(kept))
    return Bars(*map(np.concatenate, zip(*found, strict=True)))


def written(outline: Mapping[str, str], part: str, length_beats: float) -> Array:
    """Return the figure for a tablature such as {"kick": "X... .... x... ...."}."""
    rows = {voice: row.replace(" ", "") for voice, row in outline.items()}
    figure = np.zeros((max(map(len, rows.values())), len(VOICES[part]), len(Cell._fields)))
    for voice, row in rows.items():
        for step, mark in enumerate(row):
            if mark != ".":
                chance, share = _MARKS[mark]
                spread, spread_s = sum(_VELOCITY_SPREADS) / 2, sum(_SPREADS_S) / 2
                cell = Cell(chance, share, spread, 0, spread_s, length_beats)
                figure[step, VOICES[part].index(voice)] = cell
    return figure


def having(bars: Bars, outline: Array, most_strokes: int) -> Bars:
    """Return the bars with the strokes that define a style, bar one in eight, and few others."""
    needed, struck = outline[..., 0] == 1, bars.velocities > 0
    missing = (needed & ~struck).sum(axis=(1, 2))
    is_plain = struck.sum(axis=(1, 2)) <= most_strokes
    if needed.shape[1] == len(VOICES["drums"]) and needed[:, _SNARE].any():
        # Accents beside the backbeat would fight a singer.
        is_plain &= (struck[..., _SNARE] == needed[:, _SNARE]).all(axis=1)
    return bars.where((missing <= needed.sum() // 8) & is_plain)


def commonest(bars: Bars, outline: Array, count: int, rng: np.random.Generator) -> list[Array]:
    """Return up to `count` figures, none a variant of another, or the outline if none is heard."""
    struck = (bars.velocities > 0).reshape(len(bars.weights), outline[..., 0].size).astype(float)
    candidates = struck[rng.permutation(len(struck))[:_MOST_CANDIDATES]]
    # What all the bars share says nothing of which figure one is.
    weights = 1 - 0.9 * (outline[..., 0] >= _UNHEARD).ravel()
    shared = (candidates * weights) @ struck.T
    distances = 1 - shared / ((candidates @ weights)[:, None] + struck @ weights - shared)
    unexplained = bars.weights.copy()
    figures: list[Array] = []
    while len(figures) < count and unexplained.any():
        best = (np.exp(-distances / _KERNEL_DISTANCE) @ unexplained).argmax()
        variants = distances[best] <= _VARIANT_DISTANCE
        unexplained[variants] = 0
        figures.append(summary(bars.where(distances[best] <= _RELATED_DISTANCE), outline))
        chances = figures[-1][..., 0]
        chances[chances >= _UNHEARD] = 1
        chances[(candidates[best].reshape(chances.shape) > 0) & (chances >= _ALWAYS)] = 1
    return sorted(figures, key=lambda figure: figure[..., 0].sum()) or [outline]


def summary(bars: Bars, outline: Array) -> Array:
    """Return the mean of `bars` as a figure, which keeps the strokes of `outline`."""
    if not len(bars.weights):
        return outline
    weights = (bars.weights / bars.weights.mean())[:, None, None] * (bars.velocities > 0)
    heard, prior = weights.sum(axis=0), _OUTLINE_BARS * (outline[..., 0] > 0)
    total = (heard + prior).clip(1e-9)

    def mean(values: Array, field: str) -> Array:
        assumed = outline[..., Cell._fields.index(field)]
        return np.asarray(((weights * values).sum(axis=0) + prior * assumed) / total)

    def spread(values: Array, centre: Array) -> Array:
        return np.asarray(np.sqrt((weights * (values - centre) ** 2).sum(axis=0) / total))

    chances = np.maximum(heard / (len(weights) + _OUTLINE_BARS), outline[..., 0])
    velocities, late_s = mean(bars.velocities, "velocity"), mean(bars.late_s, "late_s")
    # Accents are evened out: a figure with a limping backbeat would limp in each bar.
    is_accent = outline[..., 1] == 1
    alike = (velocities * is_accent).sum(axis=0) / is_accent.sum(axis=0).clip(1)
    is_legato = bars.lengths_beats == LEGATO_BEATS
    detached = (weights * ~is_legato).sum(axis=0)
    short = (weights * ~is_legato * bars.lengths_beats).sum(axis=0) / detached.clip(1e-9)
    lengths = np.where(detached > heard / 2, short, np.where(heard, LEGATO_BEATS, outline[..., -1]))
    fields = (
        chances,
        np.where(is_accent, alike, velocities),
        spread(bars.velocities, velocities).clip(*_VELOCITY_SPREADS),
        late_s.clip(-_MOST_LATE_S, _MOST_LATE_S),
        spread(bars.late_s, late_s).clip(*_SPREADS_S),
        np.minimum(lengths, outline[..., -1].max() or LEGATO_BEATS),
    )
    return np.where((chances >= _NEVER)[..., None], np.stack(fields, axis=-1), 0)


def balanced(figure: Array, accents: Array) -> Array:
    """Turn shares of an accent into velocities, with each voice's loudest stroke at its accent."""
    figure = figure.copy()
    is_steady = figure[..., 0] >= _ALWAYS
    loudest = np.where(is_steady.any(axis=0), (figure[..., 1] * is_steady).max(axis=0), 0)
    loudest = np.maximum(loudest, figure[..., 1].max(axis=0) * (loudest == 0)).clip(1e-9)
    figure[..., 1] = (figure[..., 1] / loudest).clip(_SOFTEST, 1) * accents
    figure[..., 2] *= accents
    return figure * (figure[..., :1] > 0)


def fills(bars: Bars, count: int, most_strokes: int, rng: np.random.Generator) -> list[Array]:
    """Return the ends of `count` bars in which a drummer leaves the cymbals and goes round the kit.

    Each has strokes of the hands all through its last beat, so that this beat is a fill by itself.
    """
    voices, steps = VOICES["fills"], bars.velocities.shape[1] * FILL_BEATS // 4
    ends = Bars(bars.weights, *(field[:, -steps:] for field in bars[1:]))
    struck = ends.velocities > 0
    drums = np.isin(voices, _FILL_VOICES)
    sticks = struck[..., drums & (np.array(voices) != "kick")].sum(axis=2)
    accents = struck[..., drums & ~np.isin(voices, ("kick", "ghost"))].sum(axis=2)
    cymbals = struck[..., np.isin(voices, ("hat", "open-hat", "ride", "crash"))].sum(axis=(1, 2))
    by_beat = (accents > 0).reshape(len(accents), FILL_BEATS, -1).sum(axis=2)
    is_fill = (cymbals == 0) & (by_beat.min(axis=1) >= 2) & (sticks.max(axis=1) <= 2)
    is_fill &= (accents[:, :: steps // FILL_BEATS] > 0).all(axis=1)
    is_fill &= struck[..., drums].sum(axis=(1, 2)) <= most_strokes
    distinct = {struck[bar].tobytes(): bar for bar in np.flatnonzero(is_fill)}
    figures = []
    for bar in rng.permutation([*distinct.values()])[:count]:
        figure = summary(ends.where(np.array([bar])), np.zeros((*struck.shape[1:], 6)))
        figure[..., 0] = struck[bar] & drums
        figures.append(figure * figure[..., :1])
    return sorted(figures, key=lambda figure: figure[..., 0].sum())
