"""The studio's own folders. A page names a file only by a name that is listed here."""

import contextlib
import itertools
import os
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

from chordwire.errors import ChordwireError

# What Windows forbids in a name, with the controls; and the names that it keeps for devices.
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]')
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
# File systems allow 255, and an edit's name is the take's with a little more.
_LONGEST_STEM_BYTES = 180


def file_stem(title: str) -> str:
    """Return `title` as a name that every system can store, and that stays in its folder."""
    stem = _FORBIDDEN.sub("_", unicodedata.normalize("NFC", title))
    stem = stem.encode(errors="replace")[:_LONGEST_STEM_BYTES].decode(errors="ignore").strip(". ")
    return f"_{stem}" if _RESERVED.match(stem) else stem or "untitled"


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Return the plain files, without hidden ones and links, which could lead anywhere."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        return sorted(
            Path(entry.path)
            for entry in entries
            if entry.is_file(follow_symlinks=False)
            and Path(entry.name).suffix.lower() in suffixes
            and not entry.name.startswith(".")
            and not any(unicodedata.category(letter) == "Cs" for letter in entry.name)
        )
    return []


def free_path(folder: Path, title: str, suffix: str) -> Path:
    """Return a path in `folder` whose stem nothing there has, so that no two files pair up."""
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (only names are wanted)
    taken = {form.casefold() for name in names for form in (name, Path(name).stem)}
    stem = file_stem(title)
    stems = itertools.chain([stem], (f"{stem} {number}" for number in itertools.count(2)))
    return folder / f"{next(each for each in stems if each.casefold() not in taken)}{suffix}"


class Library:
    """The takes' folder, and ours inside it."""

    def __init__(self, takes: Path) -> None:
        self.takes = takes.absolute()
        self.edits = self.takes / "Edits"
        self.songs = self.takes / "Songs"
        self.instruments = self.takes / "Instruments"
        self.styles = self.takes / "Styles"
        self.sound_fonts = self.takes / "SoundFonts"

    def own(self, setting: str) -> list[Path] | None:
        """Return the player's files that `setting` can name, or None if it names no file."""
        folder, suffixes = {
            "preset": (self.instruments, (".yaml",)),
            "style": (self.styles, (".yaml",)),
            "song": (self.songs, SONG_SUFFIXES),
            "soundfont": (self.sound_fonts, (".sf2", ".sf3")),
        }.get(setting, (None, ()))
        return files_in(folder, suffixes) if folder else None


SONG_SUFFIXES = (".txt", ".cho", ".musicxml", ".mxl", ".xml", ".abc", ".mid")


def named(name: str, among: Collection[Path], kind: str) -> Path:
    """Return the one of `among` that has this name."""
    for path in among:
        if path.name == name:
            return path
    raise ChordwireError(f"the {kind} {name[:200]!r} is no longer in its folder")
