"""`chordwire train style`: a style from the user's own songbook."""

from pathlib import Path
from typing import Annotated

import typer

from chordwire.cli import options
from chordwire.cli.console import warn
from chordwire.cli.training_report import show_report, stages_shown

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
    from chordwire_training.harmonization.job import learn_style

    with stages_shown() as progress:
        report = learn_style(
            paths,
            output,
            base,
            melody_track=melody_track,
            chord_track=chord_track,
            seed=seed,
            jobs=jobs,
            overwrite=overwrite,
            progress=progress,
            tell=warn,
        )
    show_report(report, "Sing with it: chordwire live --style")
