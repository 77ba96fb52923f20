"""Reading a small file within a limit, and writing one whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from chordwire.errors import ChordwireError

KILOBYTE = 1000
MEGABYTE = 1000 * KILOBYTE


def read_opening(path: Path, count: int) -> bytes:
    """Return a file's first bytes, or raise if it is missing or empty."""
    try:
        with path.open("rb") as file:
            content = file.read(count)
    except OSError as error:
        raise ChordwireError(f"{path}: {error.strerror}") from None
    if not content:
        raise ChordwireError(f"{path}: the file is empty")
    return content


def read_bytes(path: Path, *, limit: int) -> bytes:
    """Return a file's bytes, or raise if it is missing, empty or longer than `limit`."""
    if len(content := read_opening(path, limit + 1)) > limit:
        raise ChordwireError(f"{path}: the file is over the limit of {limit / MEGABYTE:g} MB")
    return content


def refuse_existing(path: Path) -> None:
    """Raise if `path` is taken. Call this before long work whose result would go there."""
    if os.path.lexists(path):
        raise ChordwireError(f"{path} exists: choose another name, or add --overwrite")


def check_writable(path: Path, *, overwrite: bool = False) -> None:
    """Raise now what `written_whole` is bound to raise after long work."""
    if not overwrite:
        refuse_existing(path)
    target = Path(os.path.realpath(path))
    nearest = next(place for place in (target, *target.parents) if os.path.lexists(place))
    if nearest == target:
        if not os.path.isfile(target):
            raise ChordwireError(f"cannot write {path}: it is not an ordinary file")
    elif not os.path.isdir(nearest):
        raise ChordwireError(f"cannot write {path}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise ChordwireError(f"cannot write {path}: {nearest} is read-only")


@contextmanager
def written_whole(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, and move it to `path` if the block succeeds.

    Missing folders are made. A failure of the disk becomes a ChordwireError and, like any other
    exception, leaves what was at `path` untouched.
    """
    check_writable(path, overwrite=overwrite)
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".chordwire-{secrets.token_hex(6)}{path.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if not overwrite:
            refuse_existing(path)
        elif target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise ChordwireError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            temporary.unlink()
