"""Files from the page. Each is kept under a safe name of its own, whole or not at all."""

import secrets
from collections.abc import Callable, Collection
from pathlib import Path

from aiohttp import web

from chordwire.disk import MEGABYTE
from chordwire.errors import ChordwireError
from chordwire.studio.library import free_path

# Three hours, the longest take, as 16-bit stereo at 44.1 kHz.
LARGEST_UPLOAD_BYTES = 2000 * MEGABYTE

_CHUNK_BYTES = 1 << 20


async def receive(
    request: web.Request,
    folder: Path,
    suffixes: Collection[str],
    wanted: str,
    *,
    place: Callable[[Path, str, str], Path] = free_path,
) -> Path:
    """Keep the request's body in `folder`. `wanted` says in words what `suffixes` stand for."""
    stem, dot, ending = request.query.get("name", "").rpartition(".")
    name, suffix = (stem + dot + ending)[:200], dot + ending.lower()
    if suffix not in suffixes:
        raise ChordwireError(f"{name} is not {wanted}")
    too_large = ChordwireError(f"{name} is over the limit of {LARGEST_UPLOAD_BYTES / 1e9:g} GB")
    if (request.content_length or 0) > LARGEST_UPLOAD_BYTES:
        raise too_large
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f".chordwire-{secrets.token_hex(6)}"
    try:
        with partial.open("xb") as file:
            async for chunk in request.content.iter_chunked(_CHUNK_BYTES):
                if file.tell() + len(chunk) > LARGEST_UPLOAD_BYTES:
                    raise too_large
                file.write(chunk)
            if not file.tell():
                raise ChordwireError(f"{name} is empty")
        # The name is chosen last, so that two uploads at once cannot choose the same.
        return partial.rename(place(folder, stem, suffix))
    finally:
        partial.unlink(missing_ok=True)
