"""Work in a process of its own, which can hang in a driver or crash and leave the studio standing.

Orders go down and reports come up as lines of JSON. The end of the orders asks it to stop, so no
child outlives the studio.
"""

import _thread
import asyncio
import contextlib
import json
import os
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import AsyncIterator, Callable
from typing import Any, NoReturn, Self

from chordwire.errors import ChordwireError

Report = Callable[..., None]

# Room for an engraved sheet of a few hundred pages.
_MAX_REPORT_BYTES = 1 << 28
_STDIN, _STDOUT, _STDERR = 0, 1, 2
_BACKGROUND_NICENESS = 10
# Shorter than anyone notices. Unlike an endless wait, it lets an interrupt through.
_ORDER_WAIT_S = 0.2


class Child:
    """The studio's end. `patience_s` is how long it may take to stop before it is killed."""

    def __init__(self, process: asyncio.subprocess.Process, patience_s: float) -> None:
        self._process, self._patience_s = process, patience_s
        self._stopping = False

    @classmethod
    async def start(cls, module: str, *, patience_s: float = 3.0) -> Self:
        """Run `module`, which calls `serve`. Ctrl-C does not reach it, so it stops in its turn."""
        apart: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NO_WINDOW}
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", module),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            limit=_MAX_REPORT_BYTES,
            **apart,
        )
        return cls(process, patience_s)

    @property
    def has_crashed(self) -> bool:
        """Whether it has gone without clearing up: it was killed, or a library aborted."""
        return bool(self._process.returncode)

    def order(self, **arguments: Any) -> None:
        """Have it call its work with these."""
        assert self._process.stdin
        self._process.stdin.write(json.dumps(arguments).encode() + b"\n")

    async def reports(self) -> AsyncIterator[dict[str, Any]]:
        """Yield what it reports until the order is done or it is stopped. Raise if it failed."""
        assert self._process.stdout
        while (line := await self._process.stdout.readline()).endswith(b"\n"):
            report = json.loads(line)
            if "error" in report:
                raise ChordwireError(report["error"])
            if not report:
                return
            yield report
        if not self._stopping:
            status = await self._process.wait()
            raise ChordwireError(f"it stopped unexpectedly, with status {status}")

    async def all_reports(self, patience_s: float) -> list[dict[str, Any]]:
        """Return them once the order is done, or raise TimeoutError."""
        async with asyncio.timeout(patience_s):
            return [report async for report in self.reports()]

    async def stop(self) -> None:
        """Return once it has gone. Safe to call twice."""
        assert self._process.stdin
        self._stopping = True
        self._process.stdin.close()
        try:
            await asyncio.wait_for(self._process.wait(), self._patience_s)
        except TimeoutError:
            with contextlib.suppress(ProcessLookupError):
                self._process.kill()
            await self._process.wait()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()


def serve(work: Callable[..., object], *, background: bool = False) -> NoReturn:
    """Be a child: call `work(report, **order)` for each order, until one fails or they end."""
    if background and sys.platform != "win32":
        os.nice(_BACKGROUND_NICENESS)
    # Libraries print to standard output, and on Windows none loads while standard input is read.
    orders, reports = os.fdopen(os.dup(_STDIN), "rb"), os.fdopen(os.dup(_STDOUT), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)
    os.dup2(_STDERR, _STDOUT)
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        for line in orders:
            waiting.put(line)
        _thread.interrupt_main()
        waiting.put(b"")  # in case the work takes the interrupt as a request, and returns

    def report(**news: object) -> None:
        with contextlib.suppress(OSError):
            reports.write(json.dumps(news).encode() + b"\n")
            reports.flush()

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may have it ignored.
    try:
        threading.Thread(target=listen, daemon=True).start()
        while True:
            try:
                order = waiting.get(timeout=_ORDER_WAIT_S)
            except queue.Empty:
                continue
            if not order:
                break
            work(report, **json.loads(order))
            report()
    except KeyboardInterrupt:
        pass
    except (ChordwireError, OSError) as error:
        report(error=str(error))
    except MemoryError:
        report(error="this computer ran out of memory")
    except Exception as error:
        traceback.print_exc()
        report(error=own_fault(error))
    finally:
        # Python's own exit aborts in PortAudio once a JACK server has died.
        os._exit(0)


def own_fault(error: Exception) -> str:
    """Return what to tell the player about an error that we did not foresee."""
    return f"Chordwire has a fault of its own ({type(error).__name__}). The terminal says more"
