"""A take as it is being edited, with its history, and the file that keeps both.

The file holds the notes, beats and chords themselves, and not a recipe for finding them, so it
opens at once and the same in every release. Nothing here needs the engine.
"""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import pydantic
from pydantic import Field

from chordwire.disk import MEGABYTE, read_bytes, written_whole
from chordwire.errors import ChordwireError

FORMAT_VERSION = 1
MOST_STEPS = 100

# Twice the longest tune's notes, beats and chords, with a change of chords in every step.
_LARGEST_FILE_BYTES = 200 * MEGABYTE

_Seconds = Annotated[float, Field(allow_inf_nan=False)]
_Count = pydantic.PositiveInt


class DraftNote(NamedTuple):
    """`pitch` is a fractional MIDI number in the player's tuning, which is `drift_semitones` up."""

    onset_s: _Seconds
    offset_s: _Seconds
    pitch: Annotated[float, Field(ge=-0.5, le=127.5)]
    velocity: Annotated[int, Field(ge=1, le=127)]
    drift_semitones: float = 0.0


class DraftChord(NamedTuple):
    """One that was `chosen` by hand stays when the others are found again."""

    start_s: _Seconds
    end_s: _Seconds
    harte: str
    key: str | None
    chosen: bool = False


class _Record(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)


class Bars(_Record):
    """A `Timeline` in plain values. Each tempo is its start, its BPM and its metre."""

    times_s: Annotated[list[_Seconds], Field(min_length=2)]
    places: list[int]
    beats_per_bar: _Count
    swung: bool
    meter: tuple[_Count, _Count]
    tempos: list[tuple[_Seconds, pydantic.PositiveFloat, tuple[_Count, _Count]]]
    origin: str


class Draft(_Record):
    """Everything is in the key that was played, whatever `settings` say to transpose it by."""

    title: str
    family: str  # of the instrument
    length_s: _Seconds
    notes: dict[int, DraftNote]  # by a number that a note keeps for life
    settings: dict[str, Any] = {}  # those that were chosen
    variation: int = 0
    downbeat_s: _Seconds | None = None  # where the player said that a bar starts
    bars: Bars | None = None
    chords: list[DraftChord] | None = None  # None, like `bars`, until they have been found

    def changed(self, **fields: Any) -> Self:
        """Return a copy, which shares all that is not in `fields`."""
        return self.model_copy(update=fields)


class Step(_Record):
    """The way back from an edit: the fields and the notes as they were. None was no note."""

    label: str
    fields: dict[str, Any]
    notes: dict[int, DraftNote | None]

    @classmethod
    def between(cls, label: str, old: Draft, new: Draft) -> Self:
        differing = {name for name, value in old if value != getattr(new, name)} - {"notes"}
        numbers = old.notes.keys() | new.notes.keys()
        notes = {n: old.notes.get(n) for n in numbers if old.notes.get(n) != new.notes.get(n)}
        return cls(label=label, fields=old.model_dump(mode="json", include=differing), notes=notes)

    def applied_to(self, draft: Draft) -> Draft:
        notes = {number: note for number, note in (draft.notes | self.notes).items() if note}
        return Draft.model_validate(dict(draft) | self.fields | {"notes": notes})


class History(_Record):
    """`source_bytes` is the size of the take's own file, which tells it from a namesake."""

    format: Literal[1] = 1
    source_bytes: int
    draft: Draft
    undo: list[Step] = []
    redo: list[Step] = []

    def after(self, label: str, draft: Draft) -> Self:
        """Return the history with an edit, such as "the chord", unless it changed nothing."""
        step = Step.between(label, self.draft, draft)
        if not (step.fields or step.notes):
            return self
        undo = [*self.undo, step][-MOST_STEPS:]
        return self.model_copy(update={"draft": draft, "undo": undo, "redo": []})

    def stepped(self, way: Literal["undo", "redo"]) -> Self:
        """Return the history a step back or forth, if there is one."""
        if not (steps := getattr(self, way)):
            return self
        other = "redo" if way == "undo" else "undo"
        draft = steps[-1].applied_to(self.draft)
        back = [*getattr(self, other), Step.between(steps[-1].label, self.draft, draft)]
        return self.model_copy(update={"draft": draft, way: steps[:-1], other: back})


def load_history(path: Path) -> History:
    """Read what `save_history` wrote."""
    try:
        stored = json.loads(read_bytes(path, limit=_LARGEST_FILE_BYTES))
        if stored["format"] > FORMAT_VERSION:
            raise ChordwireError(f"{path} is from a newer Chordwire: update to open this take")
        return History.model_validate(stored)
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ChordwireError(f"{path} is damaged: delete it to start this take afresh") from None


def save_history(history: History, path: Path) -> None:
    """Replace the file, whole or not at all."""
    with written_whole(path, overwrite=True) as temporary:
        temporary.write_text(history.model_dump_json(), "utf-8")
