"""Work that may wait on a disk or a terminal, kept off the worker thread."""

import queue
import threading
from collections.abc import Callable
from typing import Self

# Minutes of lines or sound. Past this the disk or terminal is not coming back, and memory matters.
_MOST_WAITING = 20_000


class Writer:
    """Runs jobs in order on a thread of its own."""

    def __init__(self, *, patience_s: float) -> None:
        self._patience_s = patience_s
        self._jobs: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)

    def ask(self, job: Callable[[], object]) -> None:
        """Queue `job`. Never waits."""
        if self._jobs.qsize() < _MOST_WAITING:
            self._jobs.put(job)

    def _work(self) -> None:
        for job in iter(self._jobs.get, None):
            job()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Finish the jobs, unless that takes longer than the patience allows."""
        self._jobs.put(None)
        self._thread.join(self._patience_s)
