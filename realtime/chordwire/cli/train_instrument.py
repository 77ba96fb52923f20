"""`chordwire train instrument`: a preset from recordings of the user's own instrument."""

import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chordwire.cli import options
from chordwire.cli.console import progress_bar, say, show_table, stderr, warn
from chordwire.disk import check_writable
from chordwire.errors import ChordwireError
from chordwire.music.names import note_name

if TYPE_CHECKING:
    from chordwire.notes.instrument import Instrument
    from chordwire_training.instrument.clip import Clip
    from chordwire_training.instrument.training import Trained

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
    from chordwire.notes.instrument import load_instrument
    from chordwire.presets.store import check_destination
    from chordwire_training.instrument import training

    if not paths and not listen:
        raise ChordwireError("give recordings or a folder of them, or add --listen to record now")
    if not listen and (device or channel):
        raise ChordwireError("--input and --channel choose what --listen records: add --listen")
    check_destination(output)
    check_writable(output, overwrite=overwrite)
    check_writable(output.with_suffix(".npz"), overwrite=overwrite)
    instrument, base_name = load_instrument(base), Path(base).stem
    if listen:
        paths = [*(paths or ()), _record(base, output, device, channel)]

    takes, trained = _train(paths or [], instrument, seed)
    _report(trained, base_name)
    if trained.is_worse:
        warn(f"The new tables are worse than those of {base_name}, so {output} keeps the base's.")
        tables, description = instrument.tables, f"A copy of {base_name}"
    else:
        tables, description = trained.tables, f"{base_name}, trained on {_inventory(takes)}"
    training.save_instrument(output, instrument, tables, description)
    say(f"Wrote {output}. Play through it: chordwire live --preset {output}")


def _record(base: str, output: Path, device: str | None, channel: int | None) -> Path:
    """Record into a new folder beside the preset, so that earlier takes are never replaced."""
    from chordwire.cli.listen import record_player

    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    folders = (output.with_name(f"{output.stem}-takes{ending}") for ending in endings)
    folder = next(folder for folder in folders if not os.path.lexists(folder))
    record_player(base, folder, device=device, channel=channel)
    return folder


def _train(paths: Sequence[Path], base: "Instrument", seed: int) -> tuple[list["Clip"], "Trained"]:
    from threadpoolctl import threadpool_limits

    from chordwire_training.instrument import material, training

    # The matrices are small, so more threads would only wait for each other.
    with progress_bar() as bar, threadpool_limits(1):
        task, stages = bar.add_task("Reading", total=None), {"Reading"}

        def show(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages.add(stage)
                bar.reset(task)
                if not stderr.is_terminal:
                    stderr.print(stage)
            bar.update(task, description=stage, completed=done, total=total)

        span = base.settings.low_pitch, base.settings.high_pitch
        takes = material.gather(
            paths, span, tell=warn, progress=lambda done, total: show("Reading", done, total)
        )
        say(f"Read {_inventory(takes)}.")
        return takes, training.train_instrument(takes, base, seed=seed, progress=show)


def _inventory(takes: Sequence["Clip"]) -> str:
    recordings = [take for take in takes if not take.single]
    amounts = {
        "single notes": len(takes) - len(recordings),
        "s of labelled playing": sum(take.duration_s for take in recordings if len(take.notes)),
        "s of plain playing": sum(take.duration_s for take in recordings if not len(take.notes)),
    }
    return " and ".join(f"{amount:.0f} {what}" for what, amount in amounts.items() if amount)


def _report(trained: "Trained", base: str) -> None:
    low, high = note_name(trained.played[0]), note_name(trained.played[-1])
    say(f"Pitches heard: {len(trained.played)}, from {low} to {high}.")
    say(f"The others are filled from their neighbours and from {base}.")
    if trained.guessed:
        say(f"It also learned from the notes that {base} heard. Labels teach it more, and test it.")
    elif not trained.adapted:
        say("Only the dictionary has learned. Labels or single notes teach it more.")
    if not trained.scores:
        warn("There was too little to hold any back, so the preset is untested.")
        return
    show_table(
        ["On what was held back", "new preset", base],
        [(name, f"{new:.3f}", f"{old:.3f}") for name, (new, old) in trained.scores.items()],
    )
