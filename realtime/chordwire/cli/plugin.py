"""`chordwire plugin`: set up the DAW plugin, and be its engine."""

from pathlib import Path
from typing import Annotated

import typer

from chordwire.bridge.install import default_build_folder, install_plugins
from chordwire.cli.console import complain, say
from chordwire.errors import ChordwireError

app = typer.Typer(no_args_is_help=True, help="Put Chordwire on a track in your DAW.")


@app.command()
def install(
    folder: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="The built plugins. By default build/plugin."),
    ] = None,
) -> None:
    """Copy the built plugins to your plugin folders, and record where the engine is."""
    for path in install_plugins(folder or default_build_folder()):
        say(f"Wrote {path}")
    say("Rescan the plugins in your DAW, and insert Chordwire on an audio track.")


@app.command()
def use(
    preset: Annotated[
        str | None, typer.Option(metavar="FILE", help="An instrument's YAML file.")
    ] = None,
    style: Annotated[str | None, typer.Option(metavar="FILE", help="A style's YAML file.")] = None,
    song: Annotated[
        str | None, typer.Option(metavar="FILE", help="A lead sheet or a chord chart.")
    ] = None,
) -> None:
    """Make an instrument, a style or a song of yours the plugin's choice "Own"."""
    from chordwire.bridge.own import OwnKind, offer
    from chordwire.session import Session

    given: dict[OwnKind, str | None] = {"instrument": preset, "style": style, "song": song}
    presets = {kind: name for kind, name in given.items() if name}
    if not presets:
        raise ChordwireError("name a file with --preset, --style or --song")
    # A fault is better shown here than as a status in the DAW.
    Session(preset=preset or "voice", style=style, song=song)
    offer(presets)
    say('Choose "Own" in the plugin. Where it is chosen already, switch on "Take own presets".')


@app.command(hidden=True)
def serve() -> None:
    """Be the engine of the plugin that started this process."""
    from chordwire.bridge import serve

    serve.serve(complain)
