"""Transcribes piano from no dictionary at all, by harmonic NN-K-SVD and by unconstrained NMF.

python -m chordwire_training.papers.dictionary_tables [LABELLED_FOLDER...]
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from chordwire.errors import ChordwireError
from chordwire.files.audio import read_audio
from chordwire.kernel import Floats
from chordwire.music.pitch import HIGHEST_PITCH, LOWEST_PITCH
from chordwire.spectrum.axis import BIN_COUNT
from chordwire_training.dictionary.factorising import factorise
from chordwire_training.dictionary.harmonics import dominant_pitches
from chordwire_training.dictionary.learning import Atoms, learn, level
from chordwire_training.evaluation.notes import Labels, frame_match, note_match
from chordwire_training.features import spectrogram
from chordwire_training.instrument.clip import Notes
from chordwire_training.instrument.labels import labelled_recordings, read_notes_file
from chordwire_training.papers.coefficients import read_notes
from chordwire_training.papers.pieces import FURTHER_CHORALES, chorales, pieces
from chordwire_training.papers.sound_font import play_piano
from chordwire_training.recipes.instruments import DEBIAN_FONTS
from chordwire_training.synthesis.timbres import FONTS, SAMPLE_RATE_HZ

_SEED = 0
_NMF_UPDATES = 100
# Neighbouring frames overlap by nine tenths, so NMF learns as much from every fourth.
_NMF_STRIDE = 4
_METHODS = ("Harmonic NN-K-SVD", "Unconstrained NMF")
_HEADINGS = [f"{unit} {score}" for unit in ("Note", "Frame") for score in ("P", "R", "accuracy")]

Clip = tuple[Floats, Labels]


def unconstrained_atoms(rng: Generator, frames: Floats, rank: int) -> Atoms:
    """Learn `rank` free atoms from a random start, and name each by its dominant pitch."""
    start = rng.random((rank, BIN_COUNT), np.float32)
    _, shapes = factorise(frames[::_NMF_STRIDE], start, updates=_NMF_UPDATES, learn=True)
    spectra = shapes / np.linalg.norm(shapes, axis=1, keepdims=True)
    return Atoms(spectra, dominant_pitches(spectra, (LOWEST_PITCH, HIGHEST_PITCH)).pitches)


def score_clip(magnitudes: Floats, labels: Labels) -> dict[str, list[float]]:
    """Return each method's scores, in the order of `_HEADINGS`.

    NMF is told how many pitches are played. Both dictionaries are read in the same way.
    """
    levelled, rank = level(magnitudes), len(np.unique(np.rint(labels[:, 2])))
    free = unconstrained_atoms(np.random.default_rng(_SEED), levelled.frames, max(rank, 1))
    scores = {}
    for method, atoms in zip(_METHODS, (learn(levelled.frames), free), strict=True):
        notes = read_notes(levelled, atoms)
        matches = note_match(labels, notes), frame_match(labels, notes)
        scores[method] = [score for m in matches for score in (m.precision, m.recall, m.accuracy)]
    return scores


def _rendered(played: Sequence[Notes], fonts: Path) -> Iterator[Clip]:
    for notes in played:
        for font in FONTS:
            yield spectrogram(play_piano(fonts / font, notes), SAMPLE_RATE_HZ), notes


def _recorded(folder: Path) -> Iterator[Clip]:
    for path, labels in labelled_recordings([folder]).items():
        if labels:
            yield spectrogram(*read_audio(path)), read_notes_file(labels)


def _print_rows(title: str, clips: Sequence[dict[str, list[float]]]) -> None:
    if not clips:
        raise ChordwireError(f"{title} holds no recording beside a .mid or .notes.csv file")
    for method in _METHODS:
        means = np.mean([clip[method] for clip in clips], axis=0)
        _print_row([f"{title} ({len(clips)})", method, *(f"{mean:.3f}" for mean in means)])


def _print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    """Print the table of docs/methods/dictionaries.md."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="recordings beside their labels")
    parser.add_argument("--fonts", type=Path, default=DEBIAN_FONTS)
    options = parser.parse_args()
    rng = np.random.default_rng(_SEED)
    tuned_on, further = pieces(rng), chorales(FURTHER_CHORALES, rng)
    _print_row(["Material (clips)", "Method", *_HEADINGS])
    _print_row(["---"] * (2 + len(_HEADINGS)))
    try:
        scores = [score_clip(*clip) for clip in _rendered(list(tuned_on.values()), options.fonts)]
        titles = [title for title in tuned_on for _ in FONTS]
        joy = [row for title, row in zip(titles, scores, strict=True) if "Joy" in title]
        _print_rows("Ode to Joy", joy)
        _print_rows("All eight pieces", scores)
        clips = _rendered(list(further.values()), options.fonts)
        _print_rows("Further chorales", [score_clip(*clip) for clip in clips])
        for folder in options.folders:
            _print_rows(folder.name, [score_clip(*clip) for clip in _recorded(folder)])
    except ChordwireError as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
