"""`chordwire presets`: what can be given to --preset and --style."""

from typing import Annotated

import typer

from chordwire.cli.console import say, show_table
from chordwire.errors import ChordwireError
from chordwire.music.names import note_name


def presets(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Check and show one preset or YAML file.")
    ] = None,
) -> None:
    """List the instruments and styles, or check and show one."""
    if name is None:
        _list()
    else:
        _show(name)


def _list() -> None:
    from chordwire.presets.store import factory_names, load

    rows = []
    for name in factory_names("instrument"):
        fields = load("instrument", name).fields
        compass = f"{note_name(fields['low_pitch'])}-{note_name(fields['high_pitch'])}"
        rows.append((name, compass, fields["description"]))
    show_table(("--preset", "Range", "For"), rows)
    say()
    styles = [(name, load("style", name).fields["description"]) for name in factory_names("style")]
    show_table(("--style", "For"), styles)
    say("\nEither option also takes a YAML file. `chordwire presets NAME` shows the settings.")


def _show(name: str) -> None:
    from chordwire.chords.style import load_style
    from chordwire.notes.instrument import load_instrument
    from chordwire.notes.pitch_model import load_pitch_model
    from chordwire.presets.store import as_yaml, kind_of, load, locate

    kind, checked = kind_of(name), {}
    if kind == "instrument":
        instrument = load_instrument(name)
        model = instrument.settings.pitch_model
        load_pitch_model(locate("pitch-model", model, instrument.path.parent))
        checked = instrument.settings.model_dump(mode="json")
    elif kind == "style":
        checked = load_style(name).settings.model_dump(mode="json")
    elif kind == "pitch-model":
        load_pitch_model(name)
    else:
        raise ChordwireError(f"{name} is neither an instrument, a style nor a pitch model")
    stored = load(kind, name)
    say(f"# {kind}: {', on top of '.join(map(str, stored.files))}")
    say(as_yaml(stored.fields | checked).rstrip())  # with the defaults that no file names
