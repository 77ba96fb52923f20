"""The life of an engine process, from the plugin that starts it to the plugin's end."""

import contextlib
import itertools
import mmap
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator

from threadpoolctl import threadpool_limits

from chordwire.bridge.protocol import Block, Link, State
from chordwire.errors import ChordwireError
from chordwire.live.process import undisturbed

_LIFELINE_DESCRIPTOR = 3
# The audio thread may not make the system call that would wake us, so we poll.
_POLL_S = 0.001
# A bounce waits for us, so a shorter sleep makes it faster.
_OFFLINE_POLL_S = 0.0001
# A bypassed or suspended plugin sends nothing. This still wakes before its first note is due.
_IDLE_POLL_S = 0.02
_IDLE_AFTER_S = 1.0


def serve(complain: Callable[[object], None]) -> None:
    """Serve the plugin whose memory is the standard input, for as long as it exists."""
    link = Link(_standard_input_memory())
    if sys.platform != "win32":  # There a job object ends us.
        threading.Thread(target=_exit_with_plugin, daemon=True).start()

    # Only now, so that a mismatch or a host's end does not wait for Numba.
    from chordwire.bridge.engine import Engine
    from chordwire.session import Session

    engine = Engine(link, complain)
    Session()  # Compiles every kernel.
    threadpool_limits(1)
    link.report(State.LISTENING)
    for offline, blocks in itertools.groupby(_blocks(link), lambda block: block.offline):
        # A bounce keeps us busy throughout, which at a raised priority would freeze a core.
        with contextlib.nullcontext() if offline else undisturbed():
            for block in blocks:
                engine.hear(block)


def _blocks(link: Link) -> Iterator[Block]:
    poll_s, heard_at = _POLL_S, time.monotonic()
    while True:
        if block := link.next_block():
            yield block
            poll_s, heard_at = _OFFLINE_POLL_S if block.offline else _POLL_S, time.monotonic()
        else:
            time.sleep(poll_s if time.monotonic() - heard_at < _IDLE_AFTER_S else _IDLE_POLL_S)


def _standard_input_memory() -> mmap.mmap:
    try:
        # On Windows mmap takes descriptor 0 for a request for new memory.
        return mmap.mmap(os.dup(0), 0)
    except (OSError, ValueError):
        raise ChordwireError("only the plugin runs this: insert Chordwire on a track") from None


def _exit_with_plugin() -> None:
    """Nothing is ever written to the lifeline: the read returns when the host closes or dies."""
    try:
        os.read(_LIFELINE_DESCRIPTOR, 1)
    finally:
        os._exit(0)
