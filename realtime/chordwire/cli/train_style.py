"""`chordwire train style`: a style from the user's own songbook."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chordwire.cli import options
from chordwire.cli.console import progress_bar, say, show_table, warn
from chordwire.disk import check_writable
from chordwire.errors import ChordwireError

if TYPE_CHECKING:
    from chordwire_training.harmonization.training import Trained

_MEASURES = {
    "cross_entropy": "bits a beat (lower is better)",
    "root": "root accuracy",
    "triad": "triad accuracy",
}
_TRACK = "Name or number of the {} track in MIDI files. By default it is found."


def train_style(
    paths: Annotated[
        list[Path], typer.Argument(help="Lead sheets (MusicXML, ABC or MIDI), or folders of them.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="NAME.yaml", help="The style.")],
    base: Annotated[
        str, typer.Option(help="The style that fills what the songs lack.")
    ] = "general",
    melody_track: Annotated[str | None, typer.Option(help=_TRACK.format("melody"))] = None,
    chord_track: Annotated[str | None, typer.Option(help=_TRACK.format("chord"))] = None,
    seed: Annotated[int, typer.Option(min=0, help="Picks the songs to hold back.")] = 0,
    jobs: options.Jobs = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Learn a chord style from lead sheets."""
    from chordwire.chords.style import load_style
    from chordwire.presets import store
    from chordwire_training.corpora.sheets import read_lead_sheets
    from chordwire_training.harmonization import training
    from chordwire_training.harmonization.songs import songs_of

    store.check_destination(output)
    for path in (output, output.with_suffix(".npz")):
        check_writable(path, overwrite=overwrite)
    base_style = load_style(base)
    with progress_bar() as bar:
        task = bar.add_task("Reading", total=None)
        sheets = read_lead_sheets(
            paths,
            melody_track=melody_track,
            chord_track=chord_track,
            jobs=jobs,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    for remark in sheets.warnings:
        warn(f"{remark.source}: {remark.reason}")
    for remark in sheets.skipped:
        warn(f"skipped {remark.source}: {remark.reason}")
    songs = songs_of(sheets.items)
    if not songs:
        raise ChordwireError("no song with both a melody and chords was found")
    say(f"Songs read: {len(songs)}. Skipped: {len(sheets.skipped)}.")

    trained = training.train_style(songs, base_style, seed=seed, progress=say)
    _report(trained, Path(base).stem)
    description = f"{len(songs)} songs, blended with {Path(base).stem}"
    if trained.is_worse:
        warn(f"The new tables are worse than those of {base}, so {output} keeps the base's.")
        training.save_style(output, base_style)
    else:
        training.save_style(output, trained.style, description=description)
    say(f"Wrote {output}. Sing with it: chordwire live --style {output}")


def _report(trained: "Trained", base: str) -> None:
    say(f"The songs make up {trained.share:.0%} of the tables, and {base} the rest.")
    if not (trained.scores and trained.base_scores):
        warn("With fewer than three songs none can be held back, so the style is untested.")
        return
    show_table(
        [f"Songs held back: {trained.tested_songs}", "new style", base],
        [
            (label, f"{trained.scores[name]:.3f}", f"{trained.base_scores[name]:.3f}")
            for name, label in _MEASURES.items()
        ],
    )
