"""Compiled kernels on disk.

Numba's own cache watches only the file that a function is in, so it keeps the old value of a
constant from any other. It also raises when no folder can be written or a file is damaged.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from chordwire.disk import written_whole
from chordwire.errors import ChordwireError

_ENGINE = Path(__file__).parents[1]
_SEAL_BYTES = hashlib.sha256().digest_size


@functools.cache
def _digest(source: Path) -> bytes:
    """Return a hash of a file, or of all the Python under a folder."""
    digest = hashlib.sha256()
    for path in sorted(source.rglob("[!.]*.py")) if source.is_dir() else [source]:
        digest.update(path.read_bytes())
    return digest.digest()


@functools.cache
def _versions() -> bytes:
    versions = sys.version, numba.__version__, np.__version__, metadata.version("rocket-fft")
    return repr(versions).encode()


class KernelCache(NullCache):  # type: ignore[misc]
    """One file for each of a kernel's signatures. Any file that cannot be trusted is a miss."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        # Read at import, so that an upgrade during a run cannot pass old code off as new.
        package = sys.modules.get(function.__module__.partition(".")[0])
        own = getattr(package, "__path__", [inspect.getfile(function)])[0]
        self._stamp = _versions() + _digest(_ENGINE) + _digest(Path(own))

    def load_overload(self, signature: Any, context: Any) -> Any:
        for path in self._paths(signature, context):
            try:
                content = path.read_bytes()
            except OSError:
                continue
            seal, compiled = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
            if seal == self._seal(compiled):
                # Numba would import all of its compiler here, and SciPy with it.
                rtsys.initialize(context)
                return CompileResult._rebuild(context, *pickle.loads(compiled))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # Addresses and captured values hold only for this process.
        if result.library.has_dynamic_globals or self._function.__closure__:
            return
        *parts, environments = result._reduce()
        # The environment of one of Numba's own functions is empty, yet loading it imports SciPy.
        compiled = dumps((*parts, [each for each in environments if each.consts]))
        for path in self._paths(signature, result.target_context):
            with contextlib.suppress(ChordwireError):
                with written_whole(path, overwrite=True) as temporary:
                    temporary.write_bytes(self._seal(compiled) + compiled)
                return

    def _seal(self, compiled: bytes) -> bytes:
        return hashlib.sha256(self._stamp + compiled).digest()

    def _paths(self, signature: Any, context: Any) -> Iterator[Path]:
        """Yield the places to try, in order. A newer release overwrites the same files."""
        source, name = Path(inspect.getfile(self._function)), self._function.__qualname__
        identity = str(source), name, signature, context.codegen().magic_tuple(), sys.version
        variant = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
        file_name = f"{source.stem}.{self._function.__name__}-{variant}.kernel"
        yield Path(os.environ.get("NUMBA_CACHE_DIR") or source.parent / "__pycache__", file_name)
        from platformdirs import user_cache_path

        yield user_cache_path("chordwire", appauthor=False) / file_name
