"""Rebuilds the model of played chords: `python -m chordwire_training.recipes.played_chords DATA`.

DATA holds `training/midi/guitarset`, `scores/pop` and `songs/pop`.
"""

import argparse
import zlib
from pathlib import Path

import numpy as np

import chordwire_presets
from chordwire.presets import store
from chordwire_training.played import material
from chordwire_training.played.fit import Examples, examples_of, fit

SEED = 1
STEPS = 3000
# As many strums from each source as a model this small can use.
PIANO_PARTS, MELODIES, BOOK_TAKES = 120, 40, 300
# Of the crops: comping, piano parts, chords from the book, guitar solos and melodies.
SHARES = (0.4, 0.14, 0.24, 0.15, 0.07)
# The transcriber loses up to this share of a chord's notes, and a keyboard none.
MOST_LOST = 0.35
SOURCES = [
    "GuitarSet (Xi, Bittner, Pauwels, Ye and Bello), CC BY 4.0",
    "POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and "
    "Berg-Kirkpatrick), MIT licence",
]


def is_held_back(path: Path) -> bool:
    """One tune in five is kept for measuring, with every player's take of it."""
    tune = path.stem.split("_")[1] if "_" in path.stem else path.stem
    return zlib.crc32(tune.encode()) % 5 == 0


def _files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*.mid")) if not is_held_back(path)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    factory = Path(chordwire_presets.__file__).parent / "played-chords" / "played.yaml"
    parser.add_argument("-o", "--output", type=Path, default=factory)
    arguments, rng = parser.parse_args(), np.random.default_rng(SEED)

    def heard(playing: material.Playing, most_lost: float = MOST_LOST) -> Examples:
        lost = max(rng.uniform(-most_lost / 3, most_lost), 0)
        return examples_of(playing._replace(notes=material.misheard(playing.notes, rng, lost)))

    guitars = list(map(material.guitar_take, _files(arguments.data / "training/midi/guitarset")))
    pianos = map(material.piano_part, _files(arguments.data / "scores/pop")[:PIANO_PARTS])
    tunes = _files(arguments.data / "songs/pop")[:MELODIES]
    sources = [
        [heard(take) for take in 6 * guitars if not take.is_line],
        [heard(part) for part in pianos if part],
        [heard(material.from_the_book(rng), 0.75 * MOST_LOST) for _ in range(BOOK_TAKES)],
        [heard(material.left_ringing(take, rng)) for take in 3 * guitars if take.is_line],
        [heard(material.melody(path, rng)) for path in tunes],
    ]

    def report(step: int, loss: float) -> None:
        if step % 200 == 0:
            print(f"step {step}: loss {loss:.2f}", flush=True)

    weights = fit(sources, SHARES, STEPS, rng, report)
    fields = {"description": "Names the chords that are played", "sources": SOURCES}
    store.save("played-chords", arguments.output, fields, weights._asdict())


if __name__ == "__main__":
    main()
