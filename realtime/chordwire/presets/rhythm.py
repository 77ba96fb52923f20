"""The rhythm tables: how long melodies wait for their next note, by place in the bar."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pydantic
from numpy.typing import NDArray

from chordwire.kernel import Floats
from chordwire.presets import store

# Twelve ticks hold both sixteenths and triplets.
TICKS_PER_BEAT = 12
LONGEST_BAR_TICKS = 4 * TICKS_PER_BEAT
# Over a longer gap a singer's beat has drifted out of reach.
LONGEST_GAP_TICKS = 8 * TICKS_PER_BEAT
# Gaps as context for the next: the class of each gap in ticks, with a pause in the last.
GAP_CLASSES = np.searchsorted([2, 3, 5, 6, 9, 12, 18, 24, 36], np.arange(256)).astype(np.int32)
GAP_CLASS_COUNT = int(GAP_CLASSES[-1]) + 1

# How many counts each more general table is worth, when it stands in for a sparse one.
BEAT_BACKOFF = 20.0
BAR_BACKOFF = 20.0
CONTEXT_BACKOFF = 15.0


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

    Places are ticks from the downbeat. `starts` is where a phrase begins.
    """

    feels: list[Feel]
    gaps: Floats
    starts: Floats


@functools.cache
def load_rhythm(beats_per_bar: int | None = None, name: str | Path = "rhythm") -> Rhythm:
    """Return the tables of every feel, or of those in one metre."""
    stored = store.load("rhythm", name)
    feels = stored.document(RhythmSettings).feels
    shape = (len(feels), LONGEST_BAR_TICKS)
    counts = stored.table("gaps", (*shape, GAP_CLASS_COUNT, LONGEST_GAP_TICKS + 1))
    gaps = np.stack([_smooth(*pair) for pair in zip(counts, feels, strict=True)])
    starts = stored.table("starts", shape)
    if beats_per_bar is None:
        return Rhythm(feels, gaps, _normalised(starts))
    counted = beats_per_bar if any(f.beats_per_bar == beats_per_bar for f in feels) else 4
    chosen = [index for index, feel in enumerate(feels) if feel.beats_per_bar == counted]
    # A metre with no songs of its own borrows from 4/4: first beat, second beats and last beat.
    beats = [0, *[1] * (beats_per_bar - 2), counted - 1][:beats_per_bar]
    beats = list(range(counted)) if counted == beats_per_bar else beats
    places = np.add.outer(np.array(beats) * TICKS_PER_BEAT, np.arange(TICKS_PER_BEAT)).ravel()
    return Rhythm(
        [feels[index].model_copy(update={"beats_per_bar": beats_per_bar}) for index in chosen],
        np.ascontiguousarray(gaps[chosen][:, places]),
        _normalised(starts[chosen][:, places]),
    )


def _smooth(counts: Floats, feel: Feel) -> Floats:
    """Back off from bar and context to bar, to beat, and to plain musical sense."""
    gaps = np.arange(LONGEST_GAP_TICKS + 1)
    landings = (np.arange(TICKS_PER_BEAT)[:, None] + gaps) % TICKS_PER_BEAT
    accents = np.full(TICKS_PER_BEAT, 0.01)
    accents[[0, 3, 6, 9, 4, 8]] = (1, 0.02, 0.1, 0.03, 0.3, 0.5) if feel.swung else _STRAIGHT
    sensible = _normalised(accents[landings] * (gaps > 0) / (1 + (gaps / TICKS_PER_BEAT) ** 2))
    in_bar = counts.sum(axis=1)
    in_beat = in_bar.reshape(-1, TICKS_PER_BEAT, len(gaps)).sum(axis=0)
    by_beat = _normalised(in_beat + BEAT_BACKOFF * sensible)
    by_bar = _normalised(in_bar + BAR_BACKOFF * np.tile(by_beat, (len(in_bar) // len(by_beat), 1)))
    return _normalised(counts + CONTEXT_BACKOFF * by_bar[:, None])


_STRAIGHT = (1, 0.1, 0.6, 0.2, 0.04, 0.05)


def _normalised(weights: NDArray[np.floating]) -> Floats:
    return np.ascontiguousarray(weights / weights.sum(axis=-1, keepdims=True), np.float32)
