"""The studio's own folders. A page names a file only by a name that is listed here."""

import contextlib
import itertools
import os
import re
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path

from chordwire.disk import written_whole
from chordwire.song.sheets import reading

SONG_SUFFIXES = reading.SUFFIXES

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


def free_path(folder: Path, title: str, suffix: str, *, besides: Iterable[str] = ()) -> Path:
    """Return a path in `folder` whose stem nothing there has, so that no two files pair up."""
    forms = (form for path in folder.glob("*") for form in (path.name, path.stem))
    taken = {form.casefold() for form in (*forms, *besides)}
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
        self.training = self.takes / "Training"
        self.sound_fonts = self.takes / "SoundFonts"

    def own(self, setting: str) -> list[Path] | None:
        """Return the player's files that `setting` can name, or None if it names no file."""
        folder, suffixes = {
            "preset": (self.instruments, (".yaml",)),
            "chord_preset": (self.instruments, (".yaml",)),
            "style": (self.styles, (".yaml",)),
            "song": (self.songs, SONG_SUFFIXES),
            "soundfont": (self.sound_fonts, (".sf2", ".sf3")),
        }.get(setting, (None, ()))
        return files_in(folder, suffixes) if folder else None

    def keep_song(self, title: str, suffix: str, content: bytes) -> Path:
        """Return a song's file: a new one, unless the very same is there already."""
        for path in files_in(self.songs, (suffix,)):
            if path.stat().st_size == len(content) and path.read_bytes() == content:
                return path
        with written_whole(path := free_path(self.songs, title, suffix)) as temporary:
            temporary.write_bytes(content)
        return path

    def put_aside(self, paths: Iterable[Path], title: str) -> Path:
        """Move files to a new folder under Removed, and return it. The studio deletes no take."""
        folder = free_path(self.takes / "Removed", title, "")
        folder.mkdir(parents=True)
        for path in paths:
            path.rename(folder / path.name)
        return folder
