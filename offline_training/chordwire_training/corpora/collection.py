"""Reading many files: in parallel, through a cache, and with a reason for each one left out."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Generic, TypeVar

import joblib
import numpy as np
import platformdirs

from chordwire.disk import read_bytes
from chordwire.errors import ChordwireError
from chordwire.song.sheets.piece import Piece, Remark
from chordwire.song.sheets.reading import SUFFIXES, read_pieces
from chordwire.song.sheets.xml_file import MAX_XML_BYTES

# Raise this when a reader changes what it returns for some file.
_READERS_VERSION = 2
# Starting workers takes as long as reading this many files.
_FEW_FILES = 8

Item = TypeVar("Item")
Progress = Callable[[int, int], None]


@dataclass
class Collection(Generic[Item]):
    """What was read, what was left out and why, and doubts about what was kept."""

    items: list[Item] = field(default_factory=list)
    skipped: list[Remark] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)


def collect(
    paths: Iterable[str | Path],
    convert: Callable[[Piece, str, list[str]], Item],
    *,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Collection[Item]:
    """Read files and folders, and pass each piece to `convert(piece, source, warnings)`.

    `convert` may add to the warnings, and leaves a piece out by raising `ChordwireError`.
    """
    found: Collection[Item] = Collection()
    files = _find_files(paths, found.skipped)
    for done, (path, pieces) in enumerate(_read_files(files, jobs), 1):
        for piece in pieces:
            name = piece.source if isinstance(piece, Remark) else piece.title
            source = f"{path} ({name})" if name and len(pieces) > 1 else str(path)
            if isinstance(piece, Remark):
                found.skipped.append(Remark(source, piece.reason))
                continue
            warnings = list(piece.warnings)
            try:
                titled = replace(piece, title=piece.title or path.stem)
                found.items.append(convert(titled, source, warnings))
                found.warnings += [Remark(source, warning) for warning in warnings]
            except ChordwireError as error:
                found.skipped.append(Remark(source, "; ".join([str(error), *warnings[:3]])))
        if progress:
            progress(done, len(files))
    return found


def split(items: Sequence[Item], shares: Sequence[float], seed: int) -> list[list[Item]]:
    """Shuffle `items` into one list for each share, each with an item if there are enough."""
    order = np.random.default_rng(seed).permutation(len(items))
    sizes = np.round(np.array(shares) / sum(shares) * len(items)).astype(int)
    sizes = np.maximum(sizes, len(items) >= len(shares))
    sizes[np.argmax(shares)] += len(items) - sizes.sum()
    return [[items[i] for i in order[low:high]] for low, high in pairwise([0, *sizes.cumsum()])]


def _find_files(paths: Iterable[str | Path], skipped: list[Remark]) -> list[Path]:
    files: dict[Path, Path] = {}
    for given in map(Path, paths):
        try:
            given.stat()
        except OSError as error:
            raise ChordwireError(f"{given}: {error.strerror}") from None
        inside = [
            path
            for path in sorted(given.rglob("*"))
            if not path.is_dir() and not any(p[0] == "." for p in path.relative_to(given).parts)
        ]
        if given.is_dir() and not inside:
            skipped.append(Remark(str(given), "the folder is empty"))
        for path in inside if given.is_dir() else [given]:
            if path.suffix.lower() in SUFFIXES:
                files.setdefault(path.resolve(), path)
            else:
                skipped.append(
                    Remark(str(path), "it is not named as MusicXML, ABC, MIDI or a chart")
                )
    return list(files.values())


def _read_files(files: list[Path], jobs: int | None) -> Iterator[tuple[Path, list[Piece | Remark]]]:
    """Yield each file's pieces in order. Workers read only what the cache lacks."""
    cached = _cache().cache(_parse, ignore=["path"])
    readers = f"{_READERS_VERSION} {version('chordwire')}"
    keys: dict[Path, str] = {}
    for path in files:
        try:
            digest = hashlib.sha256(read_bytes(path, limit=MAX_XML_BYTES)).hexdigest()
        except ChordwireError as error:
            yield path, [_refusal(path, error)]
        else:
            keys[path] = f"{readers} {path.suffix.lower()} {digest}"
    new = {path: key for path, key in keys.items() if not cached.check_call_in_cache(path, key)}
    workers = joblib.Parallel(1 if len(new) < _FEW_FILES else jobs or -1, return_as="generator")
    parsed = workers(joblib.delayed(cached)(path, key) for path, key in new.items())
    for path, key in keys.items():
        yield path, next(parsed) if path in new else cached(path, key)
    next(parsed, None)  # joblib warns of a generator that is not run to its end


def _cache() -> joblib.Memory:
    """Return the user's cache, or one that keeps nothing where that cannot be written."""
    folder = platformdirs.user_cache_path("chordwire") / "songs"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return joblib.Memory(folder if os.access(folder, os.W_OK) else None, verbose=0)


def _parse(path: Path, key: str) -> list[Piece | Remark]:
    """Read one file. `key` stands for its content in the cache."""
    try:
        return read_pieces(path)
    except ChordwireError as error:
        return [_refusal(path, error)]


def _refusal(path: Path, error: ChordwireError) -> Remark:
    return Remark("", str(error).removeprefix(f"{path}: "))
