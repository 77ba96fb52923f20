"""`chordwire train pitch-model`: what notes to expect, from the user's own scores."""

from pathlib import Path
from typing import Annotated

import typer

from chordwire.cli import options
from chordwire.cli.console import progress_bar, say, show_table, warn
from chordwire.disk import check_writable


def train_pitch_model(
    paths: Annotated[
        list[Path], typer.Argument(help="Scores (MusicXML, ABC or MIDI), or folders of them.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="NAME.yaml", help="The model.")],
    base: Annotated[str, typer.Option(help="The model that fills what the scores lack.")] = "pitch",
    submodels: Annotated[
        str | None, typer.Option(metavar="NAMES", help="Use only these, such as duration,voice.")
    ] = None,
    linear: Annotated[
        bool, typer.Option("--linear", help="Interpolate linearly, not log-linearly.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Picks the pieces to hold back.")] = 0,
    jobs: options.Jobs = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Learn from scores which notes tend to sound together and in turn."""
    from chordwire.notes.pitch_model import load_pitch_model, save_pitch_model
    from chordwire.notes.submodels import parse_submodels
    from chordwire.presets.store import check_destination
    from chordwire_training.corpora.scores import read_scores
    from chordwire_training.pitch_model import training

    names = parse_submodels(submodels) if submodels else training.USUAL_SUBMODELS
    check_destination(output)
    for path in (output, output.with_suffix(".npz")):
        check_writable(path, overwrite=overwrite)
    base_model, base_name = load_pitch_model(base), Path(base).stem
    with progress_bar() as bar:
        task = bar.add_task("Reading", total=None)

        def show(stage: str, done: int, total: int) -> None:
            bar.update(task, description=stage, completed=done, total=total)

        scores = read_scores(paths, jobs=jobs, progress=lambda done, of: show("Reading", done, of))
        for remark in scores.warnings:
            warn(remark)
        for remark in scores.skipped:
            warn(f"skipped {remark}")
        say(f"Pieces read: {len(scores.items)}. Skipped: {len(scores.skipped)}.")
        trained = training.train_pitch_model(
            scores.items,
            base=base_model,
            submodels=names,
            interpolation="linear" if linear else "log-linear",
            seed=seed,
            progress=show,
        )
    show_table(
        [f"Millibits on {trained.tested_pieces} held back (lower is better)", "new", base_name],
        [
            (name.replace("_", " "), f"{1000 * trained.scores[name]:.2f}", f"{1000 * bits:.2f}")
            for name, bits in trained.base_scores.items()
        ],
    )
    if trained.is_worse:
        warn(f"The new tables are worse than those of {base_name}, so {output} keeps the base's.")
        save_pitch_model(output, base_model, description=f"A copy of {base_name}")
    else:
        description = f"{len(scores.items)} pieces, blended with {base_name}"
        save_pitch_model(output, trained.model, description=description)
    say(f"Wrote {output}. To use it, add this to a preset beside it: pitch_model: {output.name}")
