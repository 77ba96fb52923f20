"""`chordwire transcribe`: recordings in, MIDI files out."""

import os
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chordwire.cli import options
from chordwire.cli.console import complain, printable, progress_bar, say, warn
from chordwire.disk import check_writable, written_whole
from chordwire.errors import ChordwireError

if TYPE_CHECKING:
    from rich.progress import Progress

    from chordwire.offline.batch import Job
    from chordwire.offline.transcription import Transcription

_MIDI_SUFFIXES = (".mid", ".midi")
_LATEST_DOWNBEAT_S = 24 * 3600


def transcribe(
    context: typer.Context,
    recordings: Annotated[
        list[Path],
        # Typer would refuse the whole batch for one file that cannot be read.
        typer.Argument(metavar="AUDIO", readable=False, help="Audio files, or folders of them."),
    ],
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE_OR_DIR",
            help="A .mid or .csv file, or a folder. By default, beside each recording.",
        ),
    ] = None,
    preset: options.Preset = "piano",
    tuning: options.Tuning = None,
    sensitivity: options.Sensitivity = 0.5,
    response: options.Response = "balanced",
    pitch_range: options.PitchRange = None,
    bend: options.Bend = None,
    speech: options.Speech = False,
    bpm: options.Bpm = None,
    meter: options.Meter = None,
    downbeat: options.Downbeat = None,
    quantize: options.Quantize = None,
    transpose: options.Transpose = 0,
    scale: options.Scale = None,
    mpe: options.Mpe = False,
    bend_range: options.BendRange = None,
    channels: options.Channels = None,
    csv: Annotated[bool, typer.Option("--csv", help="Also write the notes as CSV.")] = False,
    plot: Annotated[bool, typer.Option("--plot", help="Also draw a piano roll, as PNG.")] = False,
    jobs: options.Jobs = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write the notes of recordings as MIDI files."""
    settings = options.settings_from(context.params)
    step_s = settings.grid_s(quantize) if quantize else None
    if downbeat is not None and not (settings.bpm and 0 <= downbeat <= _LATEST_DOWNBEAT_S):
        raise ChordwireError("--downbeat needs --bpm, and a time in seconds within the recording")
    if plot:
        import_module("chordwire.files.piano_roll")  # fail now if matplotlib is missing
    outputs = _Outputs(csv, plot, overwrite)
    planned = _plan(recordings, output)

    from chordwire.files.audio import Recording

    problems = []
    ready = []
    for job in planned:
        try:
            Recording(job.source)  # a mistyped name should not have to wait for the engine
            outputs.check(job)
            ready.append(job)
        except ChordwireError as error:
            problems.append(job)
            complain(error)

    work = partial(_transcribe, settings=settings, step_s=step_s, downbeat_s=downbeat or 0)
    with progress_bar() as bar, closing(_run(work, ready, jobs or _cores(), bar)) as results:
        if len(ready) > 1:
            from chordwire.transcriber import Transcriber

            # This refuses a bad preset once, and compiles before the workers each would.
            Transcriber(live=False, **settings.for_notes)
        for job, result in results:
            try:
                if isinstance(result, ChordwireError):
                    raise result
                outputs.write(job, result)
            except ChordwireError as error:
                problems.append(job)
                complain(error)

    if len(planned) > 1:
        say(f"{len(planned) - len(problems)} of {len(planned)} recordings done")
        if problems:
            raise ChordwireError(f"not done: {', '.join(str(job.source) for job in problems)}")
    elif problems:
        raise typer.Exit(options.BAD_INPUT_EXIT)


def _transcribe(path: Path, **how: Any) -> "Transcription":
    from threadpoolctl import threadpool_limits

    from chordwire.offline.transcription import transcribe_recording

    with threadpool_limits(1):  # the cores are shared out by file
        return transcribe_recording(path, **how)


def _plan(recordings: list[Path], output: str | None) -> list["Job"]:
    from chordwire.offline.batch import Job, plan

    if output is None:
        return plan(recordings, None, ".mid")
    if output == "-":
        raise ChordwireError("the notes cannot go to standard output: give a file or a folder")
    path = Path(os.path.expanduser(output))
    if output.endswith(("/", os.sep)) or os.path.isdir(path) or not path.suffix[1:2].isalpha():
        return plan(recordings, path, ".mid")
    if path.suffix.lower() not in (*_MIDI_SUFFIXES, ".csv"):
        raise ChordwireError(f"cannot write {path}: end its name in .mid, .csv, or / for a folder")
    jobs = plan(recordings, None, ".mid")
    if len(jobs) > 1:
        raise ChordwireError(f"{len(jobs)} recordings cannot all go to {path}: give a folder")
    return [Job(jobs[0].source, path)]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _run(
    work: Callable[..., "Transcription"], jobs: list["Job"], processes: int, bar: "Progress"
) -> Generator[tuple["Job", "Transcription | ChordwireError"], None, None]:
    from chordwire.offline.batch import in_parallel

    task = bar.add_task(f"{len(jobs)} recordings", total=len(jobs))
    if min(processes, len(jobs)) > 1:
        for finished in in_parallel(work, jobs, processes=min(processes, len(jobs))):
            bar.advance(task)
            yield finished
        return
    for done, job in enumerate(jobs):
        bar.update(task, description=printable(job.source.name), completed=done)

        def show(share: float, done: int = done) -> None:
            bar.update(task, completed=done + share)

        try:
            yield job, work(job.source, progress=show)
        except ChordwireError as error:
            yield job, error


@dataclass(frozen=True)
class _Outputs:
    """The files to make of each recording."""

    csv: bool
    plot: bool
    overwrite: bool

    def paths(self, job: "Job") -> list[Path]:
        paths = [job.target]
        if self.csv and job.target.suffix.lower() != ".csv":
            paths.append(job.target.with_suffix(".csv"))
        if self.plot:
            paths.append(job.target.with_suffix(".png"))
        return paths

    def check(self, job: "Job") -> None:
        """Refuse before the work, and never let a result take its own recording's place."""
        for path in self.paths(job):
            if os.path.realpath(path) == os.path.realpath(job.source):
                raise ChordwireError(
                    f"{job.source}: transcribe takes audio, not {path.suffix} files"
                )
            check_writable(path, overwrite=self.overwrite)

    def write(self, job: "Job", result: "Transcription") -> None:
        from chordwire.files.labels import write_labels

        paths = self.paths(job)
        for path in paths:
            if path.suffix.lower() in _MIDI_SUFFIXES:
                with written_whole(path, overwrite=self.overwrite) as temporary:
                    temporary.write_bytes(result.midi)
            elif path.suffix.lower() == ".csv":
                write_labels(path, result.notes, overwrite=self.overwrite)
            else:
                from chordwire.files.piano_roll import draw_piano_roll

                title = printable(job.source.name)
                draw_piano_roll(
                    path,
                    result.notes,
                    duration_s=result.duration_s,
                    title=title,
                    overwrite=self.overwrite,
                )
        count = len(result.notes)
        line = f"{job.source}: {count} note{'s' * (count != 1)} in {', '.join(map(str, paths))}"
        say(printable(line))
        if job.renamed:
            warn(f"{job.source} has the same name as another recording, so it is {job.target.name}")
        if not count:
            warn(f"{job.source}: no notes were found: try another --preset or more --sensitivity")
        if result.damage:
            raise ChordwireError(f"{result.damage}; the notes that could be heard are written")
