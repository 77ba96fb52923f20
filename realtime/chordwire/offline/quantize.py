"""Moves notes towards a grid, in which each beat has the division that was played."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from chordwire.errors import ChordwireError
from chordwire.music.grid import BeatGrid
from chordwire.music.meter import Meter
from chordwire.music.notation import BEAT_TICKS, THIRD_BEAT_TICKS
from chordwire.offline.rhythm import find_rhythm
from chordwire.output.settle import PlayedNote
from chordwire.settings import Settings

# Keeps a time that is on a line there, whatever the rounding.
_SLACK_BEATS = 1e-6

_Note = TypeVar("_Note", bound=PlayedNote)


@dataclass(frozen=True)
class Quantizing:
    """A note value such as "1/16" or "1/8t", and the share of the way to it that notes move."""

    note_value: str
    strength: float = 1.0

    def __post_init__(self) -> None:
        self.step_beats(Meter())
        if not 0 <= self.strength <= 1:
            raise ChordwireError(f"a strength of {self.strength} is not from 0 to 1")

    def step_beats(self, meter: Meter) -> float:
        """Return the note value in beats of `meter`."""
        return Settings(bpm=60, meter=meter).grid_s(self.note_value)


def quantized(
    notes: Sequence[_Note], grid: BeatGrid, meter: Meter, how: Quantizing, *, one_note: bool
) -> list[_Note]:
    """Return `notes`, which are in order of onset, moved. Each lasts a step at least.

    Strokes of one key that meet become one note. In a `one_note` line, the longest of the notes
    that meet stays.
    """
    if not notes:
        return []
    step = how.step_beats(meter)
    steps = _played_steps(notes, grid, step) if not meter.compound else {}
    bar_lines = grid.downbeats.tolist()

    def nearest_line(beat: float) -> tuple[float, float]:
        """Return the line, and the step there. Steps longer than a beat count from the bar line."""
        here = steps.get(math.floor(beat + _SLACK_BEATS), step)
        origin = bar_lines[max(int(grid.downbeats.searchsorted(beat, "right")) - 1, 0)]
        return origin + round((beat - origin) / here) * here, here

    played = grid.beats_at([(note.onset_s, note.offset_s) for note in notes])
    lines, earliest = np.empty_like(played), float(grid.beats_at(0)) - _SLACK_BEATS
    for index, (onset, offset) in enumerate(played.tolist()):
        start, here = nearest_line(onset)
        start += here * (start < earliest)
        lines[index] = start, max(nearest_line(offset)[0], start + nearest_line(start)[1])
    moved_s = np.maximum(grid.seconds_at(played + how.strength * (lines - played)), 0)

    kept: dict[tuple[float, int], tuple[_Note, _Note]] = {}
    for note, (onset_s, offset_s) in zip(notes, moved_s.tolist(), strict=True):
        place = round(onset_s, 4), 0 if one_note else note.note
        if place not in kept or _length_s(note) > _length_s(kept[place][0]):
            kept[place] = note, replace(note, onset_s=onset_s, offset_s=offset_s)
    return _cut_short(sorted((new for _, new in kept.values()), key=lambda n: n.onset_s), one_note)


def _played_steps(notes: Sequence[PlayedNote], grid: BeatGrid, step: float) -> dict[int, float]:
    """Return the step of each beat that was played in three, if `step` divides a beat in two."""
    if step >= 1 or not math.log2(step).is_integer():
        return {}
    steps: dict[int, float] = {}
    rhythm = find_rhythm([note.onset_s for note in notes], grid, compound=False)
    for tick in rhythm.ticks[rhythm.in_three].tolist():
        beat, place = divmod(tick, BEAT_TICKS)
        if place:
            is_fine = place % THIRD_BEAT_TICKS and step < 1 / 2
            steps[beat] = min(steps.get(beat, 1), 1 / 6 if is_fine else 1 / 3)
    return steps


def _length_s(note: PlayedNote) -> float:
    return note.offset_s - note.onset_s


def _cut_short(notes: list[_Note], one_note: bool) -> list[_Note]:
    """End each note by the next stroke of its key, or by the next note of a line."""
    last: dict[int, PlayedNote] = {}
    for note in notes:
        if before := last.get(key := 0 if one_note else note.note):
            before.offset_s = min(before.offset_s, note.onset_s)
        last[key] = note
    return notes
