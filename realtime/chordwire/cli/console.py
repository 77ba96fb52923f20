"""Printing. Names and titles come from users' files, so they are always shown as plain text."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

# Controls, line separators and halves of undecodable names.
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")
# These reorder the text around them.
_DIRECTION_MARKS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"

stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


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
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    stdout.print(table, soft_wrap=False)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show a bar, but only on a terminal. Pass descriptions through `printable`."""
    from chordwire.live.compiling import when_compiling

    def explain_the_wait() -> None:
        if stderr.is_terminal:
            warn("Compiling the engine, only this once...")

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=stderr,
        transient=True,
        disable=not stderr.is_terminal,
        redirect_stdout=stdout.is_terminal,
    )
    with bar, when_compiling(explain_the_wait):
        yield bar
