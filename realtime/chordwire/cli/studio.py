"""`chordwire studio`: Chordwire in a window."""

from pathlib import Path
from typing import Annotated

import typer

from chordwire.cli.console import say, stderr
from chordwire.extras import install_command, is_installed


def studio(
    browser: Annotated[
        bool, typer.Option("--browser/--no-browser", help="Open the page in your browser.")
    ] = True,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65_535, help="0 takes any that is free.")
    ] = 0,
    takes: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="By default Chordwire in your music folder."),
    ] = None,
) -> None:
    """Play, edit takes and train presets in a window. Only this computer can open it."""
    from chordwire.live.take import takes_folder
    from chordwire.studio.server import run_studio
    from chordwire.studio.training import Trainer

    def announce(address: str) -> None:
        say(address)
        stderr.print("The studio is open at that address. Ctrl-C closes it.")

    folder = takes.expanduser() if takes else takes_folder()
    needed = "" if is_installed("train") else install_command("train")
    trainer = Trainer("chordwire.cli.studio_trainer", needed)
    run_studio(folder, port, trainer=trainer, browser=browser, on_ready=announce)
