"""`chordwire doctor`: what is wrong with the set-up, and the cure."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table
from rich.text import Text

from chordwire.cli import options
from chordwire.cli.console import printable, say, stdout
from chordwire.devices.config import Config

if TYPE_CHECKING:
    from chordwire.doctor.diagnoses import Finding

FAULT_EXIT = 1

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "bold red"}


def doctor(
    preset: options.Preset = "voice",
    input: Annotated[
        str | None, typer.Option(metavar="DEVICE", help="Part of its name, or its number.")
    ] = None,
    channel: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The input's channel. By default 1.")
    ] = None,
    output: Annotated[
        str | None, typer.Option(metavar="DEVICE", help="Where the built-in sound plays.")
    ] = None,
    midi_out: Annotated[
        str | None, typer.Option(metavar="PORT", help="Where the test note goes.")
    ] = None,
    backend: Annotated[str | None, typer.Option(metavar="NAME", help="portaudio or jack.")] = None,
) -> None:
    """Check the audio and MIDI set-up, listen to you play, and send a test note."""
    from chordwire.doctor.checkup import check_up

    given = Config(backend=backend, input=input, channel=channel, output=output, midi_out=midi_out)
    verdicts: Counter[str] = Counter()
    for finding in check_up(given, preset, lambda prompt: say(prompt, style="bold cyan")):
        verdicts[finding.verdict] += 1
        _show(finding)
    say()
    if verdicts["fault"]:
        say("Mend each fault above, and run `chordwire doctor` again.")
        raise typer.Exit(FAULT_EXIT)
    say(f"Ready for `chordwire live`{', with warnings' if verdicts['warning'] else ''}.")


def _show(finding: "Finding") -> None:
    row = Table.grid()
    row.add_column(width=len("warning  "), style=_COLOURS[finding.verdict])
    row.add_column(width=len("Test note  "), style="bold")
    row.add_column(overflow="fold")
    text = "\n".join(map(printable, filter(None, (finding.detail, finding.cure))))
    row.add_row(finding.verdict, finding.topic, Text(text))
    stdout.print(row, soft_wrap=False)
