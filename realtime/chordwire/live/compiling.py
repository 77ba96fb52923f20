"""Telling the player why the first start is slow."""

import contextlib
from collections.abc import Callable
from typing import Any

from numba.core import event


class _FirstPass(event.Listener):  # type: ignore[misc]
    def __init__(self, announce: Callable[[], object]) -> None:
        self._announce: Callable[[], object] | None = announce

    def on_start(self, _: Any) -> None:
        announce, self._announce = self._announce, None
        if announce:
            announce()

    def on_end(self, _: Any) -> None:
        """Only the start is news."""


def when_compiling(announce: Callable[[], object]) -> contextlib.AbstractContextManager[object]:
    """Call `announce` once if Numba compiles inside the block. Loading from its cache does not."""
    return event.install_listener("numba:run_pass", _FirstPass(announce))  # type: ignore[no-any-return]
