"""Our versions of the pitch tables in Raczyński and Vincent's slides.

    python -m chordwire_training.papers.pitch_tables entropy DATA
    python -m chordwire_training.papers.pitch_tables accuracy DATA

DATA holds the scores of the factory pitch model, piano `samples` and `audio/piano_close`.
"""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path

from chordwire.files.audio import find_recordings, read_audio
from chordwire.files.labels import read_labels
from chordwire.music.pitch import HIGHEST_PITCH, LOWEST_PITCH
from chordwire.notes.pitch_model import Interpolation, PitchModel
from chordwire.notes.submodels import HARMONY, SUBMODELS
from chordwire_training.features import saliences
from chordwire_training.papers.thresholding import accuracies, clip_of
from chordwire_training.pitch_model import tables
from chordwire_training.pitch_model.frames import frames_of
from chordwire_training.pitch_model.scoring import cross_entropies
from chordwire_training.pitch_model.training import hold_back
from chordwire_training.pitch_model.weights import fit_weights
from chordwire_training.recipes.pitch_model import SEED, factory_scores
from chordwire_training.synthesis.dictionaries import average, of_timbre
from chordwire_training.synthesis.timbres import folder_timbre

ENTROPY_MODELS = ("B", "PB", "D", "DN", "HCV", "HCDPN", "HCDVPN", "HCDVPNB")
ACCURACY_MODELS = ("B", "PB", "D", "N", "P", "V", "HC", "HCV", "HCDVPN", "HCDVPNB")
# One atom a pitch, averaged over sampled pianos other than the one in the recordings.
_PIANOS = ("piano", "piano_kawai", "piano_salamander")
_NAMES = {"HC": HARMONY} | {model.letter: name for name, model in SUBMODELS.items()}


class _Study:
    """The factory scores in sixths of a beat, counted once for all the models."""

    def __init__(self, data: Path) -> None:
        training, validation, self.test = hold_back(factory_scores(data), SEED)
        self._validation = [frames_of(score, "sixth") for score in validation]
        counts = tables.count(frames_of(score, "sixth") for score in training)
        self._tables = tables.smoothed(counts, tables.count(self._validation))

    def model(self, letters: str, interpolation: Interpolation = "log-linear") -> PitchModel:
        names = [_NAMES[letter] for letter in re.findall(r"HC|PB|.", letters)]
        return fit_weights(names, self._tables, self._validation, interpolation)


def entropy(data: Path) -> None:
    """Print cross-entropies in millibits, on pieces held back."""
    study = _Study(data)
    test = [frames_of(score, "sixth") for score in study.test]
    _row("Model", ("Linear", "Log-linear", "Contextual, linear", "Contextual, log-linear"))
    for letters in ENTROPY_MODELS:
        both = [
            cross_entropies(study.model(letters, way), test) for way in ("linear", "log-linear")
        ]
        measures = ("cross_entropy", "contextual_cross_entropy")
        _row(letters, (f"{1000 * bits[name]:,.1f}" for name in measures for bits in both))


def accuracy(data: Path) -> None:
    """Print precision, recall and F in per cent, on plain NMF saliences of real piano."""
    timbres = [folder_timbre(data / "samples" / name) for name in _PIANOS]
    dictionary = average([of_timbre(timbre, (LOWEST_PITCH, HIGHEST_PITCH)) for timbre in timbres])
    clips = [
        clip_of(
            saliences(*read_audio(path), *dictionary), read_labels(path.with_suffix(".notes.csv"))
        )
        for path in find_recordings(data / "audio" / "piano_close")
    ]
    study = _Study(data)
    _row("Model", (f"{unit} {measure}" for unit in ("Frame", "Note") for measure in "PRF"))
    for letters in ACCURACY_MODELS:
        matches = accuracies(study.model(letters), clips).values()
        _row(letters, (f"{100 * share:.1f}" for match in matches for share in match[:3]))


def _row(heading: str, cells: Iterable[str]) -> None:
    print(f"| {heading} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    commands = {"entropy": entropy, "accuracy": accuracy}
    parser = argparse.ArgumentParser(description="Print one of the pitch model's tables.")
    parser.add_argument("table", choices=commands)
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    commands[arguments.table](arguments.data)


if __name__ == "__main__":
    main()
