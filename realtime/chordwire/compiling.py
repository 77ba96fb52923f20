"""Telling the player why the first start is slow. This imports no Numba, so any command may ask."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

Watcher = Callable[[], AbstractContextManager[object]]

_watchers: list[Watcher] = []


@contextmanager
def around_compiling(watcher: Watcher) -> Iterator[None]:
    """Compile each kernel, within the block, inside `watcher()`. Cached ones do not count."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def when_compiling(announce: Callable[[], object]) -> AbstractContextManager[None]:
    """Call `announce` once if a kernel is compiled within the block."""
    pending = [announce]
    return around_compiling(lambda: nullcontext(pending and pending.pop()()))


@contextmanager
def compiling() -> Iterator[None]:
    """Let the watchers know that the block compiles a kernel."""
    with ExitStack() as stack:
        for watcher in tuple(_watchers):
            stack.enter_context(watcher())
        yield
