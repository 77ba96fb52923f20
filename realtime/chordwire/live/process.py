"""What a live run asks of the process: to be told before it ends, and to be left undisturbed."""

import contextlib
import ctypes
import faulthandler
import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from threadpoolctl import threadpool_limits

# Ctrl-C, `kill`, a closed terminal, Ctrl-\ and Windows' Ctrl-Break.
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
# Windows' CTRL_CLOSE_EVENT; logging off and shutting down have higher numbers.
_CONSOLE_CLOSING = 2
# Windows ends a process 5 s after its console closes.
_CLOSING_WAIT_S = 4.5
# The longest that the writer thread can keep the GIL from the worker; Python's default is 5 ms.
_SWITCH_INTERVAL_S = 0.0005
# Windows counts that wait in whole milliseconds, and with none the waiting thread spins.
_WINDOWS_SWITCH_INTERVAL_S = 0.001
# Few enough that a collection takes a fraction of a millisecond.
_OBJECTS_BETWEEN_COLLECTIONS = 700
# Above every ordinary program, and below the audio threads that feed us.
_REAL_TIME_RANK = 1


class StopRequest:
    """A plain flag, because a signal handler must not take the lock of a `threading.Event`."""

    made = False

    def make(self, *_: object) -> None:
        self.made = True


@contextlib.contextmanager
def stop_requests() -> Iterator[StopRequest]:
    """Turn each way of ending the program into a request, so that it ends its notes first."""
    request = StopRequest()
    handlers: dict[str, object] = dict.fromkeys(_STOP_SIGNALS, request.make)
    handlers["SIGTSTP"] = signal.SIG_IGN  # Ctrl-Z would freeze the chord that is sounding.
    with contextlib.ExitStack() as stack:
        for name, handler in handlers.items():
            number = getattr(signal, name, None)
            nohup = name == "SIGHUP" and number and signal.getsignal(number) == signal.SIG_IGN
            if number and not nohup:
                stack.callback(signal.signal, number, signal.signal(number, handler))  # type: ignore[arg-type]
        stack.enter_context(_console_held_open(request))
        yield request


@contextlib.contextmanager
def _console_held_open(request: StopRequest) -> Iterator[None]:
    """Windows ends the process when the handler of a closed console returns, so hold that up."""
    if sys.platform != "win32":
        yield
        return
    finished = threading.Event()

    @ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)
    def on_console_event(event: int) -> bool:
        if event < _CONSOLE_CLOSING:
            return False
        request.make()
        return finished.wait(_CLOSING_WAIT_S)

    ctypes.windll.kernel32.SetConsoleCtrlHandler(on_console_event, True)
    try:
        yield
    finally:
        finished.set()
        ctypes.windll.kernel32.SetConsoleCtrlHandler(on_console_event, False)


@contextlib.contextmanager
def exit_if_stuck(patience_s: float) -> Iterator[None]:
    """End the process, with status 1, if the block takes too long, even while it holds the GIL."""
    with Path(os.devnull).open("w") as nowhere:
        faulthandler.dump_traceback_later(patience_s, exit=True, file=nowhere)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()


def switch_interval_s(platform: str) -> float:
    """Return the shortest turn with the GIL that a system can keep to."""
    return _WINDOWS_SWITCH_INTERVAL_S if platform == "win32" else _SWITCH_INTERVAL_S


@contextlib.contextmanager
def undisturbed() -> Iterator[None]:
    """Keep collections, BLAS threads and other programs from delaying this thread.

    Threads started inside share its priority, so that none is put aside while it holds the GIL.
    """
    with contextlib.ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        gc.freeze()
        stack.callback(gc.unfreeze)
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(switch_interval_s(sys.platform))
        stack.enter_context(priority(real_time=True))
        yield


@contextlib.contextmanager
def priority(*, real_time: bool) -> Iterator[None]:
    """Schedule this thread, and any that it starts, as real-time or not. Only Linux needs this."""
    with contextlib.ExitStack() as stack:
        if sys.platform == "linux":
            before = os.sched_getscheduler(0), os.sched_getparam(0)
            policy, rank = (os.SCHED_FIFO, _REAL_TIME_RANK) if real_time else (os.SCHED_OTHER, 0)
            with contextlib.suppress(OSError):  # Most users have no real-time allowance.
                os.sched_setscheduler(0, policy, os.sched_param(rank))
                stack.callback(os.sched_setscheduler, 0, *before)
        yield
