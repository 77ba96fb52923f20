"""Many recordings at once: where each result goes, and running them on every core."""

import itertools
import multiprocessing
import os
import signal
import threading
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import NamedTuple, TypeVar

from chordwire.errors import ChordwireError
from chordwire.files.audio import find_recordings

_Result = TypeVar("_Result")
_MOST_PROCESSES = 61  # on Windows a pool refuses more


class Job(NamedTuple):
    """A recording and the file to make of it. `renamed` says that its stem was taken."""

    source: Path
    target: Path
    renamed: bool = False


def plan(paths: Sequence[Path], folder: Path | None, suffix: str) -> list[Job]:
    """Give each recording a file of its own, in `folder` or else beside it.

    A folder among `paths` stands for the recordings below it, whose layout is kept.
    """
    wanted: dict[str, Job] = {}
    for path in paths:
        sources = find_recordings(path) if os.path.isdir(path) else []
        for source in sources or [path]:
            below = source.parent.relative_to(path) if sources else Path()
            target = (folder / below if folder else source.parent) / f"{source.stem}{suffix}"
            wanted.setdefault(os.path.realpath(source), Job(source, target))

    reserved = {_identity(job.target) for job in wanted.values()}
    given: set[str] = set()
    jobs = []
    for job in wanted.values():
        if _identity(job.target) in given:
            numbered = (job.target.with_stem(f"{job.target.stem}-{n}") for n in itertools.count(2))
            free = next(target for target in numbered if _identity(target) not in reserved)
            job = Job(job.source, free, renamed=True)
            reserved.add(_identity(free))
        given.add(_identity(job.target))
        jobs.append(job)
    return jobs


def _identity(path: Path) -> str:
    """On macOS and Windows, names that differ only in case or in how accents are coded are one."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it, even if it is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def in_parallel(
    work: Callable[[Path], _Result], jobs: Sequence[Job], *, processes: int
) -> Iterator[tuple[Job, _Result | ChordwireError]]:
    """Yield each job's result or refusal as it ends. Closing the iterator stops the workers.

    The workers only compute and the caller writes, so stopping them leaves nothing half written.
    """
    processes = min(processes, _MOST_PROCESSES)
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        # Workers inherit this, so that Ctrl-C cannot catch one while it is still importing.
        interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            running = {pool.submit(work, job.source): job for job in jobs[:processes]}
        finally:
            signal.signal(signal.SIGINT, interrupt)
        running |= {pool.submit(work, job.source): job for job in jobs[processes:]}
        for future in as_completed(running):
            job = running.pop(future)
            try:
                yield job, future.result()
            except ChordwireError as error:
                yield job, error
            except BrokenProcessPool:
                yield job, ChordwireError(f"{job.source}: a worker was killed: try fewer --jobs")
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        pool.shutdown()
