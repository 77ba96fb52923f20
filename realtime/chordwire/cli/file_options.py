"""Options of the commands that read whole recordings."""

from typing import TYPE_CHECKING, Annotated

import typer

from chordwire.errors import ChordwireError

if TYPE_CHECKING:
    from chordwire.offline.quantize import Quantizing

Preset = Annotated[
    str,
    typer.Option(
        "--preset",
        metavar="NAME",
        help="voice, solo, bass, guitar, piano, ensemble or a YAML file. auto finds it.",
        rich_help_panel="Notes",
    ),
]
Response = Annotated[
    str | None,
    typer.Option(
        "--response",
        metavar="SPEED",
        help="fast, balanced or careful: exactly the notes that `live` would send.",
        rich_help_panel="Notes",
    ),
]
Track = Annotated[
    str | None,
    typer.Option("--track", metavar="NAME", help="A video's audio track, by name or number."),
]
Channel = Annotated[
    int | None,
    typer.Option("--channel", min=1, metavar="N", help="Hear this channel alone: 1 is the left."),
]
Strength = Annotated[
    float | None,
    typer.Option(
        "--strength",
        metavar="0..1",
        help="How far --quantize moves notes. By default 1, all the way.",
        rich_help_panel="Time",
    ),
]


def quantizing_from(note_value: str | None, strength: float | None) -> "Quantizing | None":
    """Check `--quantize` and `--strength`."""
    if not note_value:
        if strength is not None:
            raise ChordwireError("--strength is that of quantizing: add --quantize 1/16")
        return None
    from chordwire.offline.quantize import Quantizing

    return Quantizing(note_value, 1.0 if strength is None else strength)
