"""Printing. Names and titles come from users' files, so they are always shown as plain text."""

import itertools
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from chordwire.compiling import around_compiling

if TYPE_CHECKING:
    from rich.progress import Progress

# Controls, line separators and halves of undecodable names.
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")
# These reorder the text around them.
_DIRECTION_MARKS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"

stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

_bars: list["Progress"] = []


def printable(text: object, *, keep: str = "") -> str:
    """Spell out the characters that a terminal would obey, other than those in `keep`."""
    return "".join(
        ascii(character)[1:-1]
        if (unicodedata.category(character) in _UNPRINTABLE or character in _DIRECTION_MARKS)
        and character not in keep
        else character
        for character in str(text)
    )


def say(text: object = "", *, style: str | None = None) -> None:
    """Print a result to standard output."""
    stdout.print(printable(text, keep="\n"), style=style)


def warn(text: object) -> None:
    """Print a notice to standard error."""
    stderr.print(printable(text, keep="\n"), style="yellow")


def complain(text: object) -> None:
    """Print a failure to standard error."""
    stderr.print(f"error: {printable(text, keep=chr(10))}", style="red")


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns to standard output."""
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    stdout.print(table, soft_wrap=False)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """Show a bar, but only on a terminal. Pass descriptions through `printable`."""
    from rich import progress

    if _bars:  # A terminal has room for one display.
        yield _bars[-1]
        return
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=stderr,
        transient=True,
        disable=not stderr.is_terminal,
        redirect_stdout=stdout.is_terminal,
    )
    _bars.append(bar)
    try:
        with bar:
            yield bar
    finally:
        _bars.pop()


def compiling_shown() -> AbstractContextManager[None]:
    """Count the kernels on a terminal as they are compiled. How many will be is not known."""
    steps = itertools.count(1)

    @contextmanager
    def show() -> Iterator[None]:
        with progress_bar() as bar:
            text = f"Compiling the engine, only this once: step {next(steps)}"
            task = bar.add_task(text, total=None)
            try:
                yield
            finally:
                bar.remove_task(task)

    return around_compiling(show if stderr.is_terminal else nullcontext)
