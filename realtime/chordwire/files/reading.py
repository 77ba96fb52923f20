"""Reading a small file that a stranger may have made."""

from pathlib import Path

from chordwire.errors import ChordwireError

KILOBYTE = 1000
MEGABYTE = 1000 * KILOBYTE


def read_bytes(path: Path, *, limit: int) -> bytes:
    """Return a file's bytes, or raise if it is missing, empty or longer than `limit`."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise ChordwireError(f"{path}: {error.strerror}") from None
    if not content:
        raise ChordwireError(f"{path}: the file is empty")
    if len(content) > limit:
        raise ChordwireError(f"{path}: the file is over the limit of {limit / MEGABYTE:g} MB")
    return content
