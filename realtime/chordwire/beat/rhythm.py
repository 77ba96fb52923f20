"""The rhythm tables: how long melodies wait for their next note, by place in the bar."""

import functools
from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pydantic
from numpy.typing import NDArray

from chordwire.kernel import Floats, Ints
from chordwire.presets import store

# Twelve ticks hold both sixteenths and triplets.
TICKS_PER_BEAT = 12
LONGEST_BAR_TICKS = 4 * TICKS_PER_BEAT
# Over a longer gap a singer's beat has drifted out of reach.
LONGEST_GAP_TICKS = 8 * TICKS_PER_BEAT
# Gaps as context for the next: the class of each gap in ticks, with a pause in the last.
GAP_CLASSES = np.searchsorted([2, 3, 5, 6, 9, 12, 18, 24, 36], np.arange(256)).astype(np.int32)
GAP_CLASS_COUNT = int(GAP_CLASSES[-1]) + 1
# Each of the last three intervals is a leap or a step, down or up, or a repeat.
_INTERVAL_EDGES_SEMITONES = (-2.5, -0.5, 0.5, 2.5)
_INTERVAL_CLASSES = len(_INTERVAL_EDGES_SEMITONES) + 1
CONTOUR_NOTES = 4
CONTOUR_COUNT = _INTERVAL_CLASSES ** (CONTOUR_NOTES - 1)
# Strengths of a place: downbeat, middle of the bar, other beat, division of a beat, or finer.
STRENGTH_COUNT = 5

# How many counts each more general table is worth, when it stands in for a sparse one.
BEAT_BACKOFF = 20.0
BAR_BACKOFF = 20.0
CONTEXT_BACKOFF = 15.0
CONTOUR_BACKOFF = 1000.0
# Contours overlap from one note to the next, so each counts for less than a whole observation.
CONTOUR_EXPONENT = 0.6
# Where there are no counts at all: how readily a note falls on each tick of the beat.
_USUAL_TICKS = [0, 3, 6, 9, 4, 8]
_STRAIGHT_APPEAL = (1, 0.1, 0.6, 0.2, 0.04, 0.05)
_SWUNG_APPEAL = (1, 0.02, 0.1, 0.03, 0.3, 0.5)


class Feel(pydantic.BaseModel):
    """A family of songs with like rhythms. `share` is its prior probability."""

    model_config = store.Document.model_config

    beats_per_bar: int = pydantic.Field(ge=2, le=4)
    swung: bool
    bpm: float = pydantic.Field(gt=0)
    share: float = pydantic.Field(gt=0)


class RhythmSettings(store.Document):
    feels: list[Feel]


class Rhythm(NamedTuple):
    """`gaps[feel, place, class of the last gap, gap]` and `starts[feel, place]`, as probabilities.

    Places are ticks from the downbeat. `starts` is where a phrase begins, and `openings` where a
    song does. `accents[contour, strength of the last note, of this one]` is a likelihood ratio, and
    `strengths[feel, place]` indexes it.
    """

    feels: list[Feel]
    gaps: Floats
    starts: Floats
    openings: Floats
    accents: Floats
    strengths: Ints


def contour_of(pitches: Sequence[float]) -> int:
    """Return the index of the shape that `CONTOUR_NOTES` pitches make."""
    contour = 0
    for before, pitch in pairwise(pitches):
        contour = contour * _INTERVAL_CLASSES + bisect(_INTERVAL_EDGES_SEMITONES, pitch - before)
    return contour


def strengths_in(beats_per_bar: int) -> Ints:
    """Return the strength of each place in a bar, from 0 for the downbeat."""
    places = np.arange(max(beats_per_bar * TICKS_PER_BEAT, LONGEST_BAR_TICKS))
    middle = beats_per_bar * TICKS_PER_BEAT / 2 if beats_per_bar > 2 else 0
    ticks = places % TICKS_PER_BEAT
    strongest_first = [
        places == 0,
        (places == middle) & (ticks == 0),
        ticks == 0,
        np.isin(ticks, (4, 6, 8)),
    ]
    return np.select(strongest_first, range(STRENGTH_COUNT - 1), STRENGTH_COUNT - 1).astype(
        np.int32
    )


def borrowed_beats(beats_per_bar: int, counted: int) -> list[int]:
    """Return the beats of a `counted` metre that stand for those of one with no songs."""
    if beats_per_bar % counted == 0:
        return [beat % counted for beat in range(beats_per_bar)]
    return [0, *[1] * (beats_per_bar - 2), counted - 1][:beats_per_bar]


@functools.cache
def load_rhythm(beats_per_bar: int | None = None, name: str | Path = "rhythm") -> Rhythm:
    """Return the tables of every feel, or of those in one metre."""
    stored = store.load("rhythm", name)
    feels = stored.document(RhythmSettings).feels
    shape = (len(feels), LONGEST_BAR_TICKS)
    counts = stored.table("gaps", (*shape, GAP_CLASS_COUNT, LONGEST_GAP_TICKS + 1))
    gaps = np.stack([_smooth(*pair) for pair in zip(counts, feels, strict=True)])
    starts, openings = stored.table("starts", shape), stored.table("openings", shape)
    contours = stored.table("contours", (STRENGTH_COUNT, STRENGTH_COUNT, CONTOUR_COUNT))
    anywhere = _normalised(contours.sum(axis=(0, 1)) + 1)
    ratios = _normalised(contours + CONTOUR_BACKOFF * anywhere) / anywhere
    accents = np.ascontiguousarray(np.moveaxis(ratios, -1, 0) ** CONTOUR_EXPONENT)
    if beats_per_bar is None:
        strengths = np.stack([strengths_in(feel.beats_per_bar) for feel in feels])
        return Rhythm(feels, gaps, _normalised(starts), _normalised(openings), accents, strengths)
    counted = beats_per_bar if any(f.beats_per_bar == beats_per_bar for f in feels) else 4
    chosen = [index for index, feel in enumerate(feels) if feel.beats_per_bar == counted]
    beats = borrowed_beats(beats_per_bar, counted)
    places = np.add.outer(np.array(beats) * TICKS_PER_BEAT, np.arange(TICKS_PER_BEAT)).ravel()
    return Rhythm(
        [feels[index].model_copy(update={"beats_per_bar": beats_per_bar}) for index in chosen],
        np.ascontiguousarray(gaps[chosen][:, places]),
        _normalised(starts[chosen][:, places]),
        _normalised(openings[chosen][:, places]),
        accents,
        np.tile(strengths_in(beats_per_bar), (len(chosen), 1)),
    )


def _smooth(counts: Floats, feel: Feel) -> Floats:
    """Back off from bar and context to bar, to beat, and to plain musical sense."""
    gaps = np.arange(LONGEST_GAP_TICKS + 1)
    landings = (np.arange(TICKS_PER_BEAT)[:, None] + gaps) % TICKS_PER_BEAT
    appeal = np.full(TICKS_PER_BEAT, 0.01)
    appeal[_USUAL_TICKS] = _SWUNG_APPEAL if feel.swung else _STRAIGHT_APPEAL
    sensible = _normalised(appeal[landings] * (gaps > 0) / (1 + (gaps / TICKS_PER_BEAT) ** 2))
    in_bar = counts.sum(axis=1)
    in_beat = in_bar.reshape(-1, TICKS_PER_BEAT, len(gaps)).sum(axis=0)
    by_beat = _normalised(in_beat + BEAT_BACKOFF * sensible)
    by_bar = _normalised(in_bar + BAR_BACKOFF * np.tile(by_beat, (len(in_bar) // len(by_beat), 1)))
    return _normalised(counts + CONTEXT_BACKOFF * by_bar[:, None])


def _normalised(weights: NDArray[np.floating]) -> Floats:
    return np.ascontiguousarray(weights / weights.sum(axis=-1, keepdims=True), np.float32)
