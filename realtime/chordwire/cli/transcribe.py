"""`chordwire transcribe`: recordings in, MIDI files out."""

import os
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chordwire.cli import file_options, options
from chordwire.cli.console import complain, printable, progress_bar, say, warn
from chordwire.disk import check_writable, written_whole
from chordwire.errors import ChordwireError
from chordwire.music.instruments import ANY_PRESET

if TYPE_CHECKING:
    from rich.progress import Progress

    from chordwire.offline.batch import Job
    from chordwire.offline.transcription import Transcription

_MIDI_SUFFIXES = (".mid", ".midi")
_SHEET_SUFFIXES = (".musicxml", ".xml")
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
            help="A .mid, .musicxml or .csv file, or a folder. By default, beside each recording.",
        ),
    ] = None,
    preset: file_options.Preset = ANY_PRESET,
    tuning: options.Tuning = None,
    sensitivity: options.Sensitivity = 0.5,
    response: file_options.Response = None,
    pitch_range: options.PitchRange = None,
    bend: options.Bend = None,
    speech: options.Speech = False,
    bpm: options.Bpm = None,
    meter: options.Meter = None,
    downbeat: options.Downbeat = None,
    quantize: options.Quantize = None,
    strength: file_options.Strength = None,
    track: file_options.Track = None,
    channel: file_options.Channel = None,
    transpose: options.Transpose = 0,
    scale: options.Scale = None,
    mpe: options.Mpe = False,
    bend_range: options.BendRange = None,
    channels: options.Channels = None,
    csv: Annotated[bool, typer.Option("--csv", help="Also write the notes as CSV.")] = False,
    sheet: Annotated[
        bool, typer.Option("--sheet", help="Also write a lead sheet, as MusicXML.")
    ] = False,
    plot: Annotated[bool, typer.Option("--plot", help="Also draw a piano roll, as PNG.")] = False,
    jobs: options.Jobs = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write the notes of recordings as MIDI files or lead sheets."""
    settings = options.settings_from(context.params)
    quantizing = file_options.quantizing_from(quantize, strength)
    if downbeat is not None and not (settings.bpm and 0 <= downbeat <= _LATEST_DOWNBEAT_S):
        raise ChordwireError("--downbeat needs --bpm, and a time in seconds within the recording")
    if plot:
        import_module("chordwire.files.piano_roll")  # fail now if matplotlib is missing
    outputs = _Outputs(csv, sheet, plot, overwrite, preset.lower() == ANY_PRESET, bool(quantize))
    planned = _plan(recordings, output)

    from chordwire.files.audio import Recording

    problems = []
    ready = []
    for job in planned:
        try:
            # A mistyped name should not have to wait for the engine.
            Recording(job.source, track=track or "1", channel=channel if track else None)
            outputs.check(job)
            ready.append(job)
        except ChordwireError as error:
            problems.append(job)
            complain(error)

    work = partial(_transcribe, track=track, channel=channel, settings=settings)
    work = partial(work, as_live=bool(response), quantizing=quantizing, downbeat_s=downbeat or 0)
    with progress_bar() as bar, closing(_run(work, ready, jobs or _cores(), bar)) as results:
        if len(ready) > 1:
            from chordwire.transcriber import Transcriber

            # This refuses a bad preset once, and compiles before the workers each would.
            any_one = settings.changed({"preset": "piano"} if outputs.names_instrument else {})
            Transcriber(live=False, **any_one.for_notes)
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


@cache
def _thread_pools() -> Any:
    """Finding them takes a tenth as long as a short file does."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _transcribe(path: Path, track: str | None, channel: int | None, **how: Any) -> "Transcription":
    from chordwire.files.audio import Recording
    from chordwire.offline.transcription import transcribe_recording

    with _thread_pools().limit(limits=1):  # the cores are shared out by file
        return transcribe_recording(Recording(path, track=track, channel=channel), **how)


def _plan(recordings: list[Path], output: str | None) -> list["Job"]:
    from chordwire.offline.batch import Job, plan

    if output is None:
        return plan(recordings, None, ".mid")
    if output == "-":
        raise ChordwireError("the notes cannot go to standard output: give a file or a folder")
    path = Path(os.path.expanduser(output))
    if output.endswith(("/", os.sep)) or os.path.isdir(path) or not path.suffix[1:2].isalpha():
        return plan(recordings, path, ".mid")
    if path.suffix.lower() not in (*_MIDI_SUFFIXES, *_SHEET_SUFFIXES, ".csv"):
        raise ChordwireError(
            f"cannot write {path}: end its name in .mid, .musicxml, .csv, or / for a folder"
        )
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
    sheet: bool
    plot: bool
    overwrite: bool
    names_instrument: bool
    is_quantized: bool

    def paths(self, job: "Job") -> list[Path]:
        paths = [job.target]
        if self.csv and job.target.suffix.lower() != ".csv":
            paths.append(job.target.with_suffix(".csv"))
        if self.sheet and job.target.suffix.lower() not in _SHEET_SUFFIXES:
            paths.append(job.target.with_suffix(".musicxml"))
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
        from chordwire.offline.sheet import write_sheet

        paths = self.paths(job)
        for path in paths:
            if path.suffix.lower() in _MIDI_SUFFIXES:
                with written_whole(path, overwrite=self.overwrite) as temporary:
                    temporary.write_bytes(result.midi)
            elif path.suffix.lower() in _SHEET_SUFFIXES:
                write_sheet(
                    path, result.sheet(printable(job.source.stem)), overwrite=self.overwrite
                )
            elif path.suffix.lower() == ".csv":
                write_labels(path, result.notes, overwrite=self.overwrite)
            else:
                from chordwire.files.piano_roll import draw_piano_roll

                title = printable(job.source.name)
                draw_piano_roll(
                    path,
                    result.notes,
                    duration_s=result.heard.duration_s,
                    title=title,
                    overwrite=self.overwrite,
                )
        count = len(result.notes)
        line = f"{job.source}: {count} note{'s' * (count != 1)} in {', '.join(map(str, paths))}"
        found = self._findings(
            result, on_paper=any(p.suffix.lower() in _SHEET_SUFFIXES for p in paths)
        )
        say(printable(f"{line} ({', '.join(found)})" if found else line))
        for notice in result.notices:
            warn(notice)
        if job.renamed:
            warn(f"{job.source} has the same name as another recording, so it is {job.target.name}")
        if not count:
            cures = "try another --preset or more --sensitivity, or --speech if it is spoken"
            warn(f"{job.source}: no notes were found: {cures}")
        if damage := result.heard.damage:
            raise ChordwireError(f"{damage}; the notes that could be heard are written")

    def _findings(self, result: "Transcription", *, on_paper: bool) -> list[str]:
        """Return what was found and not given, such as "voice", "G major", "96 BPM in 3/4"."""
        found = [result.heard.preset] * (self.names_instrument and bool(result.played))
        found += [result.key.name] if result.key else []
        if (timeline := result.timeline) and timeline.origin != "as given":
            tempo = f"{timeline.grid.bpm:.0f} BPM in {timeline.meter}"
            if timeline.is_sure:
                found.append(tempo)
            elif on_paper or self.is_quantized:
                found.append(f"tempo unsure: {tempo} is a guess, which --bpm replaces")
            else:
                found.append(f"tempo unsure: kept at 120 BPM, though it may be {tempo}")
        return found
