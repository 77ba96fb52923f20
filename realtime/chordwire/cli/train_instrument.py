"""`chordwire train instrument`: a preset from recordings of the user's own instrument."""

import itertools
import os
from pathlib import Path
from typing import Annotated

import typer

from chordwire.cli import options
from chordwire.cli.console import warn
from chordwire.cli.training_report import show_report, stages_shown
from chordwire.errors import ChordwireError

_PATHS = (
    "Recordings, with or without a .mid or .notes.csv beside them; single notes named as 60.wav "
    "or C4.wav; or folders of these."
)
_LISTEN = "Recording"


def train_instrument(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="NAME.yaml", help="The preset.")
    ],
    paths: Annotated[list[Path] | None, typer.Argument(help=_PATHS)] = None,
    base: Annotated[str, typer.Option(help="The preset nearest to the instrument.")] = "piano",
    listen: Annotated[
        bool,
        typer.Option("--listen", help="Ask for notes and record them.", rich_help_panel=_LISTEN),
    ] = False,
    device: Annotated[
        str | None,
        typer.Option("--input", metavar="DEVICE", help="The microphone.", rich_help_panel=_LISTEN),
    ] = None,
    channel: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Its channel.", rich_help_panel=_LISTEN)
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same preset.")] = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Teach a preset the sound of your own instrument."""
    from chordwire_training.instrument.job import learn_instrument
    from chordwire_training.verdict import check_outputs

    if not paths and not listen:
        raise ChordwireError("give recordings or a folder of them, or add --listen to record now")
    if not listen and (device or channel):
        raise ChordwireError("--input and --channel choose what --listen records: add --listen")
    check_outputs(output, overwrite=overwrite)
    paths = [*(paths or ()), *([_record(base, output, device, channel)] if listen else [])]
    with stages_shown() as progress:
        report = learn_instrument(
            paths, output, base, seed=seed, overwrite=overwrite, progress=progress, tell=warn
        )
    show_report(report, "Play through it: chordwire live --preset")


def _record(base: str, output: Path, device: str | None, channel: int | None) -> Path:
    """Record into a new folder beside the preset, so that earlier takes are never replaced."""
    from chordwire.cli.listen import record_player

    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    folders = (output.with_name(f"{output.stem}-takes{ending}") for ending in endings)
    folder = next(folder for folder in folders if not os.path.lexists(folder))
    record_player(base, folder, device=device, channel=channel)
    return folder
