"""Rebuilds the factory pitch model: `python -m chordwire_training.recipes.pitch_model DATA`.

DATA holds `scores/pop` and `scores/lieder`; docs/methods/pitch-model.md names their sources. Only
aggregate counts of them are kept.
"""

import argparse
from pathlib import Path

import chordwire_presets
from chordwire.notes.pitch_model import save_pitch_model
from chordwire_training.corpora.scores import Score, read_scores
from chordwire_training.pitch_model.training import train_pitch_model

SEED = 0
# The tables hold about a hundred numbers, which a quarter of the songs settles.
LIEDER_STEP = 4
SOURCES = (
    "POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and "
    "Berg-Kirkpatrick), MIT licence",
    "OpenScore Lieder, CC0",
)


def factory_scores(data: Path) -> list[Score]:
    """Read the pieces that the factory model learns from."""
    lieder = sorted((data / "scores" / "lieder").glob("*.mxl"))[::LIEDER_STEP]
    return read_scores([data / "scores" / "pop", *lieder]).items


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the factory pitch model.")
    parser.add_argument("data", type=Path)
    factory = Path(chordwire_presets.__file__).parent / "pitch.yaml"
    parser.add_argument("--output", type=Path, default=factory)
    arguments = parser.parse_args()
    scores = factory_scores(arguments.data)
    trained = train_pitch_model(scores, seed=SEED)
    description = f"Five submodels over 24 chords, from {len(scores)} pop piano parts and art songs"
    save_pitch_model(arguments.output, trained.model, description=description, sources=SOURCES)
    for name, bits in trained.scores.items():
        print(f"{name}: {1000 * bits:.2f} millibits on {trained.tested_pieces} pieces held back")


if __name__ == "__main__":
    main()
