"""The takes that are in the folder, and where the edits of each are kept."""

import contextlib
import functools
import re
from pathlib import Path
from typing import Any, NamedTuple

from chordwire.errors import ChordwireError
from chordwire.files.audio import AUDIO_SUFFIXES
from chordwire.files.midi import MIDI_SUFFIXES
from chordwire.offline.draft import History, load_history
from chordwire.studio.library import Library, files_in, free_path

TAKE_SUFFIXES = frozenset((*AUDIO_SUFFIXES, *MIDI_SUFFIXES))

_LIVE_STEM = re.compile(r"take-(\d{4}-\d\d-\d\d)-(\d\d)(\d\d)\d\d(-\d+)?")


class Shelved(NamedTuple):
    """A MIDI file, a recording, or a live run's pair of them."""

    midi: Path | None
    sound: Path | None
    edits: Path

    @property
    def path(self) -> Path:
        return self.edits.parents[1] / self.edits.stem

    @property
    def first_title(self) -> str:
        live = _LIVE_STEM.fullmatch(self.path.stem)
        return f"Take {live[1]} {live[2]}.{live[3]}" if live else self.path.stem

    def stamp(self) -> list[tuple[int, int, int]]:
        """Return a value that changes when any of its files is written, replaced or deleted."""
        stamps = []
        for path in filter(None, self):
            with contextlib.suppress(OSError):
                stat = path.stat()
                stamps.append((stat.st_ino, stat.st_size, stat.st_mtime_ns))
        return stamps


class Shelf:
    """It looks at the folder afresh each time, so files can be put there by any means."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def takes(self) -> dict[str, Shelved]:
        """Return them by name."""
        paths = set(files_in(self._library.takes, TAKE_SUFFIXES))
        takes = {}
        for path in paths:
            edits = self._library.edits / f"{path.name}.json"
            partner = path.with_suffix(".wav" if path.suffix == ".mid" else ".mid")
            is_live = path.suffix in (".mid", ".wav") and _LIVE_STEM.fullmatch(path.stem)
            is_pair = is_live and partner in paths
            if path.suffix.lower() in MIDI_SUFFIXES:
                takes[path.name] = Shelved(path, partner if is_pair else None, edits)
            elif not is_pair:
                takes[path.name] = Shelved(None, path, edits)
        return takes

    def find(self, name: str) -> Shelved:
        """Return the take with this name, or raise."""
        if not (take := self.takes().get(name)):
            raise ChordwireError(f"{name[:200]} is no longer in the takes' folder")
        return take

    def listing(self) -> list[dict[str, Any]]:
        """Return a row for each take, the newest first."""
        rows = []
        for name, take in self.takes().items():
            title = take.first_title
            with contextlib.suppress(OSError, ChordwireError):
                title = _title(take.edits, take.edits.stat().st_mtime_ns)
            if title == take.first_title and (live := _LIVE_STEM.fullmatch(take.path.stem)):
                title = f"Take {live[2]}.{live[3]}"  # The row has the date, and little room.
            with contextlib.suppress(OSError):
                made_s, has_sound = take.path.stat().st_mtime, take.sound is not None
                rows.append(
                    {"name": name, "title": title, "made_s": made_s, "has_sound": has_sound}
                )
        return sorted(rows, key=lambda row: (row["made_s"], row["name"]), reverse=True)

    def history(self, take: Shelved) -> History | None:
        """Return the take's edits. If its file has changed, only the player's work is kept."""
        if not take.edits.exists():
            return None
        history = load_history(take.edits)
        chosen = any(chord.chosen for chord in history.draft.chords or ())
        is_current = history.source_bytes == take.path.stat().st_size
        return history if is_current or history.undo or history.redo or chosen else None

    def put_edits_aside(self, take: Shelved) -> None:
        """Have the take start afresh."""
        self._library.put_aside([take.edits], take.path.stem)

    def place(self, folder: Path, title: str, suffix: str) -> Path:
        """Return where a new file can go without inheriting another's edits."""
        edited = (Path(path.stem).stem for path in files_in(self._library.edits, (".json",)))
        return free_path(folder, title, suffix, besides=edited)

    def remove(self, take: Shelved) -> Path:
        """Put a take aside with its edits, and return where."""
        chart = take.path.with_suffix(".txt") if _LIVE_STEM.fullmatch(take.path.stem) else None
        paths = [path for path in (*take, chart) if path and path.exists()]
        return self._library.put_aside(paths, take.path.stem)


@functools.lru_cache(maxsize=4096)
def _title(edits: Path, _changed_ns: int) -> str:
    return load_history(edits).draft.title
