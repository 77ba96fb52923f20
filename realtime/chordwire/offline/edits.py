"""What a musician can do to a draft. Keys, chords and pitches are given as they are shown."""

from typing import Annotated, Any, ClassVar, Literal

import pydantic
from pydantic import Field

from chordwire.errors import ChordwireError
from chordwire.music.keys import parse_key
from chordwire.music.names import HIGHEST_NOTE
from chordwire.offline import drafting
from chordwire.offline.draft import Draft, DraftChord, DraftNote
from chordwire.offline.tune import LONGEST_TUNE_S, MOST_NOTES
from chordwire.settings import Settings
from chordwire.song.sheets.symbols import parse_slash_symbol

# No instrument's note is shorter, and a shorter one could not be seen to be mended.
_SHORTEST_NOTE_S = 0.03
# Settings that move the bars, that change the chords, and that change only how they are played.
_OF_BARS = {"bpm", "meter"}
_OF_CHORDS = {"key", "style", "richness", "brightness", "change_rate"}
_OF_PLAYING = {"pattern", "transpose"}

_Seconds = Annotated[float, Field(ge=-LONGEST_TUNE_S, le=LONGEST_TUNE_S)]


class Edit(pydantic.BaseModel):
    """`label` follows the word Undo."""

    label: ClassVar[str]

    def applied_to(self, draft: Draft, take: drafting.Source) -> Draft:
        raise NotImplementedError


class Retitle(Edit):
    label = "the title"
    kind: Literal["title"]
    title: Annotated[str, Field(max_length=200)]

    def applied_to(self, draft: Draft, take: drafting.Source) -> Draft:
        return draft.changed(title=" ".join(self.title.split()) or draft.title)


class Move(Edit):
    """By steps, so that quick key presses add up."""

    label = "moving the note"
    kind: Literal["move"]
    note: int
    semitones: Annotated[int, Field(ge=-HIGHEST_NOTE, le=HIGHEST_NOTE)] = 0
    start_by_s: _Seconds = 0.0
    end_by_s: _Seconds = 0.0

    def applied_to(self, draft: Draft, take: drafting.Source) -> Draft:
        if not (note := draft.notes.get(self.note)):
            return draft
        pitch = round(note.pitch) + self.semitones if self.semitones else note.pitch
        onset_s, offset_s = note.onset_s + self.start_by_s, note.offset_s + self.end_by_s
        moved = note._replace(onset_s=onset_s, offset_s=offset_s, pitch=pitch)
        return _with_note(draft, self.note, moved)


class Add(Edit):
    """A beat long, and otherwise like the nearest note."""

    label = "adding the note"
    kind: Literal["add"]
    start_s: _Seconds
    key: Annotated[int, Field(ge=0, le=HIGHEST_NOTE)] | None = None

    def applied_to(self, draft: Draft, take: drafting.Source) -> Draft:
        if len(draft.notes) >= MOST_NOTES:
            raise ChordwireError(f"a take holds at most {MOST_NOTES:,} notes")
        near = min(draft.notes.values(), key=lambda note: abs(note.onset_s - self.start_s))
        pitch = round(near.pitch) if self.key is None else self.key - drafting.semitones_up(draft)
        end_s = self.start_s + 60 / drafting.timeline_of(draft).grid.bpm
        note = near._replace(onset_s=self.start_s, offset_s=end_s, pitch=pitch)
        return _with_note(draft, max(draft.notes) + 1, note)


class Delete(Edit):
    label = "deleting the note"
    kind: Literal["delete"]
    note: int

    def applied_to(self, draft: Draft, take: drafting.Source) -> Draft:
        notes = {number: note for number, note in draft.notes.items() if number != self.note}
        if not notes:
            raise ChordwireError("a take needs at least one note")
        return draft.changed(notes=notes)


class SetChord(Edit):
    """With no `symbol`, the choice is the harmonizer's again."""

    label = "the chord"
    kind: Literal["chord"]
    start_s: _Seconds
    end_s: _Seconds
    symbol: Annotated[str, Field(max_length=40)] | None

    def applied_to(self, draft: Draft, take: drafting.Source) -> Draft:
        start_s, end_s, chords = max(self.start_s, 0.0), self.end_s, draft.chords or []
        if end_s <= start_s:
            return draft
        before = [c._replace(end_s=min(c.end_s, start_s)) for c in chords if c.start_s < start_s]
        after = [c._replace(start_s=max(c.start_s, end_s)) for c in chords if c.end_s > end_s]
        if self.symbol is None:
            return drafting.harmonized(draft.changed(chords=before + after))
        if not (written := parse_slash_symbol(self.symbol.strip())):
            raise ChordwireError(
                f"{self.symbol!r} is not a chord: write it like G, F#m7, Bb/D or N.C."
            )
        chord = written.transposed(-drafting.semitones_up(draft))
        key = min(chords, key=lambda c: max(c.start_s - start_s, start_s - c.end_s), default=None)
        chosen = DraftChord(start_s, end_s, chord.harte, key.key if key else None, chosen=True)
        return draft.changed(chords=[*before, chosen, *after])


class MoveDownbeat(Edit):
    label = "moving the bar lines"
    kind: Literal["downbeat"]
    time_s: _Seconds

    def applied_to(self, draft: Draft, take: drafting.Source) -> Draft:
        return drafting.harmonized(drafting.with_downbeat(draft, self.time_s))


class Vary(Edit):
    label = "the other chords"
    kind: Literal["vary"]

    def applied_to(self, draft: Draft, take: drafting.Source) -> Draft:
        return drafting.harmonized(draft.changed(variation=draft.variation + 1))


class Restyle(Edit):
    label = "the setting"
    kind: Literal["settings"]
    settings: dict[str, Any]

    def applied_to(self, draft: Draft, take: drafting.Source) -> Draft:
        names = self.settings.keys()
        known = sorted(_OF_BARS | _OF_CHORDS | _OF_PLAYING)
        new = Settings().changed(draft.settings).changed(self.settings, among=known)
        values = new.model_dump(mode="json", include=set(names))
        if values.get("key"):
            values["key"] = parse_key(values["key"]).transposed(-new.transpose).name
        draft = draft.changed(settings=draft.settings | values)
        drafting.check_playable(draft)
        if names & _OF_BARS:
            draft = drafting.with_bars(draft, take)
        return drafting.harmonized(draft) if names - _OF_PLAYING else draft


AnyEdit = Annotated[
    Retitle | Move | Add | Delete | SetChord | MoveDownbeat | Vary | Restyle,
    Field(discriminator="kind"),
]


def _with_note(draft: Draft, number: int, note: DraftNote) -> Draft:
    onset_s = min(max(note.onset_s, 0.0), draft.length_s)
    offset_s = min(max(note.offset_s, onset_s + _SHORTEST_NOTE_S), LONGEST_TUNE_S)
    note = note._replace(
        onset_s=onset_s, offset_s=offset_s, pitch=float(min(max(note.pitch, 0), HIGHEST_NOTE))
    )
    return draft.changed(notes=draft.notes | {number: note}, length_s=max(draft.length_s, offset_s))
