"""`chordwire evaluate`: scores presets, styles or pitch models, side by side."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chordwire.cli import options
from chordwire.cli.console import complain, printable, progress_bar, say, show_table, warn
from chordwire.disk import check_writable
from chordwire.errors import ChordwireError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from chordwire.presets.store import Kind
    from chordwire_training.evaluation.report import Report

_PATHS = (
    "Files or folders: recordings beside a .mid or .notes.csv for a preset, lead sheets for a "
    "style, scores for a pitch model."
)
_TRACK = "Name or number of the {} track in MIDI lead sheets."
_UNITS = {"instrument": "Recordings", "style": "Songs", "pitch-model": "Pieces"}


def _names(flag: str, what: str) -> Any:
    return typer.Option(flag, metavar="NAME", help=f"{what} to score. Repeat it to compare.")


@dataclass(frozen=True)
class _Plots:
    """Where pictures go. All are claimed before the scoring, so that none is refused after it."""

    folder: Path | None
    overwrite: bool

    def claim(self, stems: Iterable[str]) -> list[Path]:
        """Return a file for each stem, numbering those that repeat. None without a folder."""
        if self.folder is None:
            return []
        paths, seen = [], Counter[str]()
        for stem in stems:
            name = stem
            while seen[name.casefold()]:
                seen[stem.casefold()] += 1
                name = f"{stem}-{seen[stem.casefold()]}"
            seen[name.casefold()] += 1
            paths.append(self.folder / f"{name}.png")
            check_writable(paths[-1], overwrite=self.overwrite)
        return paths

    def save(self, paths: Sequence[Path], figures: Iterable["Figure"]) -> None:
        """Draw as many of the lazy `figures` as there are claimed `paths`."""
        from chordwire_training.evaluation.plots import save

        for path, figure in zip(paths, figures, strict=False):
            save(figure, path, overwrite=self.overwrite)


def evaluate(
    paths: Annotated[list[Path], typer.Argument(help=_PATHS)],
    presets: Annotated[list[str] | None, _names("--preset", "An instrument preset")] = None,
    styles: Annotated[list[str] | None, _names("--style", "A style")] = None,
    pitch_models: Annotated[list[str] | None, _names("--pitch-model", "A pitch model")] = None,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the scores here.")
    ] = None,
    plots: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also draw pictures here.")
    ] = None,
    tuning: options.Tuning = None,
    sensitivity: options.Sensitivity = 0.5,
    response: options.Response = "balanced",
    melody_track: Annotated[str | None, typer.Option(help=_TRACK.format("melody"))] = None,
    chord_track: Annotated[str | None, typer.Option(help=_TRACK.format("chord"))] = None,
    jobs: options.Jobs = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Score presets, styles or pitch models on material whose notes or chords are known."""
    kinds: dict[Kind, list[str] | None] = {
        "instrument": presets,
        "style": styles,
        "pitch-model": pitch_models,
    }
    asked = [(kind, list(dict.fromkeys(names))) for kind, names in kinds.items() if names]
    if len(asked) != 1:
        raise ChordwireError("say what to score: one of --preset, --style and --pitch-model")
    (kind, names), pictures, failures = asked[0], _Plots(plots, overwrite), 0
    if json:
        check_writable(json, overwrite=overwrite)
    if kind == "instrument":
        settings = {
            "tuning": tuning,
            "sensitivity": sensitivity,
            "response": response or "balanced",
        }
        report, failures = _score_presets(names, paths, settings, pictures, jobs)
    else:
        tracks = {"melody_track": melody_track, "chord_track": chord_track}
        report = _score_models(kind, names, paths, tracks, pictures, jobs)
    show_table([f"{_UNITS[kind]}: {report.count}", *map(printable, names)], report.rows())
    if json:
        report.write_json(json, overwrite=overwrite)
    if written := [str(place) for place in (json, plots) if place]:
        say(f"Wrote {' and '.join(written)}.")
    if failures:
        raise ChordwireError(f"the scores leave out recordings that could not be read: {failures}")


@contextmanager
def _showing(stage: str) -> Iterator[Callable[[int, int], None]]:
    with progress_bar() as bar:
        task = bar.add_task(printable(stage), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _score_presets(
    names: list[str],
    paths: list[Path],
    settings: Mapping[str, Any],
    pictures: _Plots,
    jobs: int | None,
) -> tuple["Report", int]:
    """Also return how many labelled recordings could not be read."""
    from chordwire.notes.instrument import load_instrument
    from chordwire_training.evaluation import plots
    from chordwire_training.evaluation.presets import Trial, scores_of, try_presets
    from chordwire_training.evaluation.report import Report
    from chordwire_training.instrument.labels import labelled_recordings

    instruments, found = [load_instrument(name) for name in names], labelled_recordings(paths)
    recordings = {path: labels for path, labels in found.items() if labels}
    skipped = [f"{path}: no .mid or .notes.csv lies beside it" for path in found if not found[path]]
    for line in skipped:
        warn(f"skipped {line}")
    stems = [each.path.stem for each in instruments]
    subjects = ["dictionary", *(path.stem for path in recordings)]
    files = pictures.claim(f"{stem}-{subject}" for subject in subjects for stem in stems)
    rows = (
        files[start : start + len(names)]
        for start in range(0, len(subjects) * len(names), len(names))
    )
    pictures.save(next(rows), map(plots.dictionary, instruments, map(printable, names)))

    scored: list[list[Trial]] = []
    with _showing("Listening") as progress:
        outcomes = try_presets(names, recordings, settings, jobs=jobs, progress=progress)
        for outcome, row in zip(outcomes, rows, strict=True):
            if isinstance(outcome, ChordwireError):
                complain(outcome)
                skipped.append(str(outcome))
                continue
            scored.append(outcome)
            titles = (printable(f"{outcome[0].recording.name}, heard by {name}") for name in names)
            pictures.save(row, map(plots.notes_against_labels, outcome, titles))
    if not scored:
        raise ChordwireError("there is no recording with labels to score")
    scores = dict(zip(names, map(scores_of, zip(*scored, strict=True)), strict=True))
    each = {
        str(trials[0].recording): {n: scores_of([t]) for n, t in zip(names, trials, strict=True)}
        for trials in scored
    }
    return Report("instrument", len(scored), scores, skipped, each), len(recordings) - len(scored)


def _score_models(
    kind: "Kind",
    names: list[str],
    paths: list[Path],
    tracks: Mapping[str, Any],
    pictures: _Plots,
    jobs: int | None,
) -> "Report":
    from chordwire_training.corpora.collection import Collection
    from chordwire_training.corpora.scores import read_scores
    from chordwire_training.corpora.sheets import read_lead_sheets
    from chordwire_training.evaluation import plots
    from chordwire_training.evaluation.report import Report
    from chordwire_training.harmonization import scoring as styles
    from chordwire_training.pitch_model import scoring as pitch_models

    # Loading the tables also refuses a bad name before the long reading.
    tables_of = styles.submodel_pictures if kind == "style" else pitch_models.submodel_pictures
    tables = [tables_of(name) for name in names]
    files = pictures.claim(f"{Path(name).stem}-submodels" for name in names)
    read: Collection[Any]
    with _showing("Reading") as progress:
        if kind == "style":
            read = read_lead_sheets(paths, jobs=jobs, progress=progress, **tracks)
        else:
            read = read_scores(paths, jobs=jobs, progress=progress)
    for line in [*read.warnings, *(f"skipped {remark}" for remark in read.skipped)]:
        warn(line)
    items: list[Any] = read.items
    if not items:
        raise ChordwireError("there is nothing that could be read to score")
    scores = {}
    for name in names:
        with _showing(f"Scoring {name}") as progress:
            if kind == "style":
                scores[name] = styles.score_style(name, items, progress=progress)
            else:
                scores[name] = pitch_models.score_pitch_model(name, items)
    pictures.save(files, map(plots.submodels, tables, map(printable, names)))
    return Report(kind, len(items), scores, [str(remark) for remark in read.skipped])
