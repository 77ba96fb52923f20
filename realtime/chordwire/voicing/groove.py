"""Grooves: tables of what a drummer, a bassist and a comping player strike, how hard and when."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pydantic

from chordwire.kernel import Floats
from chordwire.presets import store

# General MIDI's percussion map. A ghost note is a stroke too soft to be an accent.
DRUM_NOTES = {
    "kick": 36,
    "snare": 38,
    "ghost": 38,
    "side-stick": 37,
    "hat": 42,
    "open-hat": 46,
    "pedal-hat": 44,
    "ride": 51,
    "crash": 49,
    "high-tom": 50,
    "mid-tom": 47,
    "floor-tom": 43,
}
# What a stroke can be in each table. `bass.py` and `comping.py` turn these into notes.
VOICES = {
    "drums": tuple(DRUM_NOTES),
    "fills": tuple(DRUM_NOTES),
    "bass": ("root", "fifth", "octave", "alternate", "boogie", "walk", "pickup"),
    "chords": ("chord", "top", "low", "middle", "high"),
}
FILL_BEATS = 2
# The length of a stroke that lasts until the next.
LEGATO_BEATS = 4.0


class Cell(NamedTuple):
    """One voice at one step of a figure. The spreads are standard deviations."""

    chance: float
    velocity: float
    velocity_spread: float
    late_s: float
    late_spread_s: float
    length_beats: float


class GrooveSettings(pydantic.BaseModel):
    """A groove's figures last `bars` of `beats_per_bar`, with `steps_per_beat` in each beat."""

    model_config = store.Document.model_config

    beats_per_bar: int
    steps_per_beat: int
    bars: int = 1
    strum_s: float = 0.0  # from one string to the next
    improvised: bool = False  # the comping takes another figure in each bar
    bars_heard: dict[str, int] = {}  # by table: how many it was counted from


class _GroovesSettings(store.Document):
    grooves: dict[str, GrooveSettings]


# For each of its beats: the fraction of that beat, the voice and the cell of each possible stroke.
Figure = Sequence[Sequence[tuple[float, str, Cell]]]


class Groove(NamedTuple):
    """Each table's figures run from sparse to busy. A bass figure goes with the drums' own."""

    settings: GrooveSettings
    drums: Sequence[Figure]
    fills: Sequence[Figure]
    bass: Sequence[Figure]
    chords: Sequence[Figure]


@functools.cache
def load_grooves() -> dict[str, Groove]:
    """Read the factory's grooves. A table is [figure, step, voice, field of `Cell`]."""
    stored, grooves = store.load("grooves", "grooves"), {}
    for name, settings in stored.document(_GroovesSettings).grooves.items():
        figures = {}
        for part, voices in VOICES.items():
            table = stored.table(f"{name}.{part}", (None, None, len(voices), len(Cell._fields)))
            figures[part] = [_figure(rows, voices, settings.steps_per_beat) for rows in table]
        grooves[name] = Groove(settings, **figures)
    return grooves


def _figure(rows: Floats, voices: Sequence[str], steps_per_beat: int) -> Figure:
    beats: list[list[tuple[float, str, Cell]]] = [[] for _ in range(len(rows) // steps_per_beat)]
    for step, voice in np.argwhere(rows[..., 0]).tolist():
        beat, rest = divmod(step, steps_per_beat)
        beats[beat].append(
            (rest / steps_per_beat, voices[voice], Cell(*rows[step, voice].tolist()))
        )
    return beats
