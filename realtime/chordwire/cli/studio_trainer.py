"""The process in which the studio records a lesson or trains."""

from pathlib import Path
from typing import Any

from chordwire.devices.config import Config
from chordwire.studio.child import Report, serve


def work(report: Report, *, task: str, **arguments: Any) -> None:
    """Record a "lesson", or train an "instrument" or a "style"."""
    if task == "lesson":
        _record(report, **arguments)
    else:
        _train(report, task, **arguments)


def _record(report: Report, base: str, folder: str, devices: dict[str, Any]) -> None:
    from chordwire.cli.listen import Teacher, record_lesson

    def tell(line: str) -> None:
        report(line=line)

    teacher = Teacher(lambda prompt, share: report(stage=prompt, share=share), tell, tell, tell)
    record_lesson(base, Path(folder), Config(**devices), teacher)


def _train(report: Report, subject: str, base: str, material: str, output: str) -> None:
    told: list[str] = []

    def progress(stage: str, done: int, total: int) -> None:
        report(stage=stage, share=round(done / total, 2) if total else None)

    def tell(line: str) -> None:
        told.append(line)
        report(line=line)

    # The name is free, but a training that was stopped may have left its sounds under it.
    job = [Path(material)], Path(output), base
    if subject == "instrument":
        from chordwire_training.instrument.job import learn_instrument

        result = learn_instrument(*job, overwrite=True, progress=progress, tell=tell)
    else:
        from chordwire_training.harmonization.job import learn_style

        # One process, which leaves a core for playing meanwhile, and stops when it is told to.
        result = learn_style(*job, jobs=1, overwrite=True, progress=progress, tell=tell)
    worse = " and ".join(score.name for score in result.scores if score.change == "worse")
    summary = (
        f"Worse than {result.base} in {worse}, so it is not kept." if worse else result.summary
    )
    rows = [[s.name.capitalize(), f"{s.base:.2f}", f"{s.new:.2f}"] for s in result.scores]
    report(
        verdict={
            "word": result.verdict.capitalize(),
            "sentences": [summary, *result.remarks],
            "notes": told,
            "table": [[result.tested_on, "Before", "After"], *rows] if rows else [],
            "sounds": {when.capitalize(): str(path) for when, path in result.sounds.items()},
            "kept": not worse,
        }
    )


if __name__ == "__main__":
    serve(work, background=True)
