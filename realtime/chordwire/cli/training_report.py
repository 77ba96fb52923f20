"""What the training commands show: their stages, and then the verdict."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from chordwire.cli.console import progress_bar, say, show_table, stderr

if TYPE_CHECKING:
    from chordwire_training.verdict import Report


@contextmanager
def stages_shown() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a trainer's `progress`: a bar on a terminal, and a line for each stage in a log."""
    with progress_bar() as bar:
        task, stages = bar.add_task("Reading", total=None), {"Reading"}

        def show(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages.add(stage)
                bar.reset(task)
                if not stderr.is_terminal:
                    stderr.print(stage)
            bar.update(task, description=stage, completed=done, total=total)

        yield show


def show_report(report: "Report", how_to_use: str) -> None:
    """Print the scores and the files, and last the verdict."""
    for remark in report.remarks:
        say(remark)
    if report.scores:
        show_table(
            [report.tested_on, "new", report.base, ""],
            [(name, f"{new:.3f}", f"{old:.3f}", word) for name, new, old, word in report.scores],
        )
    say(f"Wrote {report.path}. {how_to_use} {report.path}")
    say(f"Listen to {' and then '.join(map(str, report.sounds.values()))}")
    say(report.summary, style="bold")
