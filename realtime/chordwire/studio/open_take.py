"""One take while it is open. Its methods are slow: call them from threads, one change at a time."""

import threading
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from chordwire.chords.offline import Review
from chordwire.files.audio import Recording
from chordwire.music.instruments import FAMILIES
from chordwire.offline import drafting, mixdown
from chordwire.offline.audition import RATE_HZ, Audition, Original, Stem
from chordwire.offline.draft import Draft, History, save_history
from chordwire.offline.edits import AnyEdit, Edit
from chordwire.offline.sheet import lead_sheet, write_sheet
from chordwire.studio import take_view
from chordwire.studio.shelf import Shelved
from chordwire.studio.spelling import chord_name

_LIKELY_CHORDS = 8
_EDITS: TypeAdapter[Edit] = TypeAdapter(AnyEdit)

Progress = Callable[[float], None]


class OpenTake:
    """Each change is on the disk before it shows. The take's own files are only ever read."""

    def __init__(self, shelved: Shelved, history: History) -> None:
        self._shelved, self._stamp = shelved, shelved.stamp()
        self.source = drafting.Source(shelved.midi, shelved.sound)
        self.history = history
        self._sounding = threading.Lock()
        self._original: Original | None = None
        self._audition: tuple[Draft, Audition] | None = None
        self._review: tuple[object, Review] | None = None

    @classmethod
    def heard(cls, shelved: Shelved, progress: Progress) -> Self:
        """Return a take that has notes, and needs `find_chords` next."""
        source = drafting.Source(shelved.midi, shelved.sound)
        draft = drafting.heard(source, shelved.first_title, None, progress)
        return cls(shelved, History(source_bytes=shelved.path.stat().st_size, draft=draft))

    @property
    def is_stale(self) -> bool:
        """Whether its files were changed from outside, as by a second studio."""
        return self._shelved.stamp() != self._stamp

    @property
    def file_has_changed(self) -> bool:
        """Whether the edits began from another file: a namesake, or this one with other tags."""
        return self.history.source_bytes != self._shelved.path.stat().st_size

    def accept_file(self) -> None:
        """Let the edits belong to the file as it is now."""
        size = self._shelved.path.stat().st_size
        self._keep(self.history.model_copy(update={"source_bytes": size}))

    def find_chords(self, given: Sequence[drafting.Change], progress: Progress) -> None:
        """Complete a new take, around any `given` chords. This is no edit, and cannot be undone."""
        draft = drafting.with_bars(self.history.draft, self.source)
        draft = drafting.harmonized(drafting.with_given_chords(draft, given))
        progress(1.0)
        self._keep(self.history.model_copy(update={"draft": draft}))

    def hear_again(self, preset: str | None, progress: Progress) -> None:
        """Take the notes from the sound afresh. Chords that were chosen stay."""
        old = self.history.draft
        new = drafting.heard(self.source, old.title, preset, progress)
        settings = old.settings | {"preset": new.settings.get("preset")}
        draft = old.changed(
            notes=new.notes,
            family=new.family,
            settings={name: value for name, value in settings.items() if value is not None},
        )
        draft = drafting.harmonized(drafting.with_bars(draft, self.source))
        progress(1.0)
        self._keep(self.history.after("hearing it again", draft))

    def edit(self, asked: dict[str, Any]) -> None:
        """Make one of `offline.edits`, or undo or redo."""
        if (kind := asked.get("kind")) in ("undo", "redo"):
            self._keep(self.history.stepped(kind))
        else:
            edit = _EDITS.validate_python(asked)
            draft = edit.applied_to(self.history.draft, self.source)
            self._keep(self.history.after(edit.label, draft))

    def view(self) -> dict[str, Any]:
        """Return what the page draws."""
        own = {"rate_hz": RATE_HZ, "has_sound": self.source.sound is not None}
        own["file_has_changed"] = self.file_has_changed
        names_family = bool(self.source.sound) or self.history.draft.family != "voice"
        return take_view.view_of(self.history, names_family=names_family) | own

    def likely_chords(self, start_s: float, end_s: float) -> list[str]:
        """Return the names of the chords that would suit a stretch best."""
        draft = self.history.draft
        basis = draft.notes, draft.bars, draft.settings
        if not self._review or self._review[0] != basis:
            self._review = basis, drafting.review(draft)
        chords = drafting.likely_chords(draft, self._review[1], start_s, end_s)
        key = take_view.key_at(draft, start_s)
        return [chord_name(chord, key) for chord in chords[:_LIKELY_CHORDS]]

    def wave(self) -> bytes:
        """Return the recording's outline."""
        with self._sounding:
            original = self._decoded()
            return original.peaks().tobytes() if original else b""

    def sound(self, start: int, frames: int) -> bytes:
        """Return a piece of the three stems."""
        with self._sounding:
            draft = self.history.draft
            if not self._audition or self._audition[0] is not draft:
                self._audition = draft, Audition(drafting.arranged(draft), self._decoded())
            return self._audition[1].piece(start, frames).astype("<f4").tobytes()

    def write(self, path: Path, stems: Collection[Stem], *, melody_only: bool) -> None:
        """Write the format that the name's extension stands for. A WAV file has the `stems`.

        A sheet has all the notes of an instrument that plays chords, unless `melody_only`.
        """
        draft = self.history.draft
        arrangement = drafting.arranged(draft)
        if path.suffix == ".musicxml" and not (melody_only or FAMILIES[draft.family].one_note):
            played = draft.title, arrangement.tune.notes, *arrangement.timeline[:2]
            sheet = lead_sheet(*played, arrangement.spans, family=draft.family, one_note=False)
            write_sheet(path, sheet)
            return
        if path.suffix != ".wav":
            arrangement.write(path, overwrite=True)
            return
        with self._sounding:
            audition = Audition(arrangement, self._decoded())
        blocks = audition.mix(stems, take_view.length_s(draft))
        mixdown.write_wav(path, blocks, RATE_HZ, overwrite=True)

    def _decoded(self) -> Original | None:
        if self.source.sound and not self._original:
            self._original = Original(Recording(self.source.sound))
        return self._original

    def _keep(self, history: History) -> None:
        if history is not self.history:
            save_history(history, self._shelved.edits)
            self.history, self._stamp = history, self._shelved.stamp()
