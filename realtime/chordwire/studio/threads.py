"""Slow calls, kept off the event loop."""

import asyncio
import concurrent.futures
import contextlib
import os
import sys
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_NICENESS = 5


async def in_thread(
    work: Callable[_Arguments, _Result], *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> _Result:
    """Like `asyncio.to_thread`, but Ctrl-C does not wait for it, and it gives way to the engine."""
    future: concurrent.futures.Future[_Result] = concurrent.futures.Future()

    def run() -> None:
        if sys.platform == "linux":  # Elsewhere it would hold for the whole process.
            with contextlib.suppress(OSError):
                os.nice(_NICENESS)
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work(*args, **kwargs))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
