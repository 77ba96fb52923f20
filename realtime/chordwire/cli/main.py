"""The `chordwire` command."""

import io
import signal
import sys
from importlib import metadata
from typing import Annotated

import typer

from chordwire.cli import (
    demo,
    devices,
    doctor,
    evaluate,
    harmonize,
    live,
    plugin,
    presets,
    studio,
    train_instrument,
    train_pitch_model,
    train_style,
    transcribe,
)
from chordwire.cli.console import compiling_shown, complain, say
from chordwire.cli.options import BAD_INPUT_EXIT
from chordwire.errors import ChordwireError
from chordwire.extras import LIBRARIES, install_command

_SIGNAL_EXIT = 128

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
train = typer.Typer(no_args_is_help=True, help="Make presets from your own recordings or songs.")

app.command()(demo.demo)
app.command()(studio.studio)
app.command()(live.live)
app.command()(transcribe.transcribe)
app.command()(harmonize.harmonize)
app.command()(evaluate.evaluate)
app.command()(presets.presets)
app.command()(devices.devices)
app.command()(doctor.doctor)
train.command("instrument")(train_instrument.train_instrument)
train.command("style")(train_style.train_style)
train.command("pitch-model")(train_pitch_model.train_pitch_model)
app.add_typer(train, name="train")
app.add_typer(plugin.app, name="plugin")


def _show_version(asked: bool) -> None:
    if asked:
        say(f"chordwire {metadata.version('chordwire')}")
        raise typer.Exit


@app.callback()
def _chordwire(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Live audio to MIDI, and chords that follow a singer."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit. Bad input gives one message and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected Windows console cannot encode every file name.
        sys.stdout.reconfigure(errors="backslashreplace")
    # By default SIGTERM skips the `finally` blocks that remove half-written files.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_SIGNAL_EXIT + number))
    try:
        with compiling_shown():
            app(arguments, prog_name="chordwire")
    except ChordwireError as error:
        complain(error)
        sys.exit(BAD_INPUT_EXIT)
    except OSError as error:  # the disk or the system, where no command expected it to fail
        complain(
            f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error
        )
        sys.exit(BAD_INPUT_EXIT)
    except ModuleNotFoundError as error:
        if (library := str(error.name).partition(".")[0]) not in LIBRARIES["train"]:
            raise
        complain(f"this needs {library}: run `{install_command('train')}`")
        sys.exit(BAD_INPUT_EXIT)
    finally:
        signal.signal(signal.SIGTERM, before)
