"""The notes that a recording is said to hold: finding them, and checking them against its sound."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chordwire.errors import ChordwireError
from chordwire.files.audio import find_recordings
from chordwire.files.labels import read_labels
from chordwire.files.midi import read_midi
from chordwire.kernel import Floats
from chordwire.music.rates import HOP_S
from chordwire.spectrum.axis import BINS_PER_SEMITONE, LOWEST_SEMITONE, SEMITONE_COUNT
from chordwire_training.instrument.clip import Notes

# In order of preference.
_ENDINGS = (".notes.csv", ".mid", ".midi")
# The name of the first track in each MIDI file that the engine writes.
_OWN_TRACK = "Chordwire"

# A DAW's export can start a bar or two apart from its audio, and written pitch can lie two octaves
# from the sound. Whole takes are not needed to tell.
_FARTHEST_LAG_FRAMES = 500
_TRANSPOSITIONS = np.arange(-24, 25)
_MOST_NOTES = 300
_PARTIAL_SEMITONES = {1: 0, 2: 12, 3: 19, 4: 24, 5: 28}
_RISE_FRAMES = 8
# Labels within the tolerance of scoring are the player's own idea of when a note starts.
_LEAST_LAG_FRAMES = 6
# Partials make an octave fit nearly as well, and repeated music a whole bar.
_CLEARLY_BETTER = 1.25
# How much more the sound rises at the right notes than at the same pitches at other times.
# On real takes, right labels give 5 or more, and those of another tempo or piece under 4.
_LEAST_CONTRAST = 4.0


class OwnTranscriptionError(ChordwireError):
    """The labels are what `chordwire transcribe` left beside the recording, mistakes and all."""


class Fit(NamedTuple):
    """What to add to the labels to make them agree with the sound."""

    lag_s: float
    semitones: int


def labelled_recordings(paths: Sequence[Path]) -> dict[Path, Path | None]:
    """Return each recording among these files and folders once, with its label file if any."""
    recordings: dict[str, Path] = {}
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises on a name too long)
            raise ChordwireError(f"{path}: no such file or folder")
        found = find_recordings(path) if path.is_dir() else [path]
        if not found:
            raise ChordwireError(f"{path}: the folder holds no recordings")
        # A shell's * also brings in the label files.
        for each in found:
            if not each.name.lower().endswith(_ENDINGS):
                recordings.setdefault(os.path.realpath(each), each)
    if not recordings:
        raise ChordwireError("these are label files: give the recordings that they lie beside")
    folders = {path.parent for path in recordings.values()}
    beside = {_spelling(path): path for folder in folders for path in folder.glob("*")}

    def labels(path: Path) -> Path | None:
        names = (_spelling(path.with_name(path.stem + ending)) for ending in _ENDINGS)
        return next((beside[name] for name in names if name in beside), None)

    return {path: labels(path) for path in recordings.values()}


def _spelling(path: Path) -> tuple[Path, str]:
    """A recorder writes TAKE.WAV where a DAW writes take.mid."""
    return path.parent, unicodedata.normalize("NFC", path.name).casefold()


def read_notes_file(path: Path) -> Notes:
    """Return rows of onset, offset, pitch and velocity from a CSV or MIDI file."""
    if path.suffix.lower() == ".csv":
        return read_labels(path)
    score = read_midi(path)
    if score.track_names[:1] == [_OWN_TRACK]:
        raise OwnTranscriptionError(
            f"{path}: it is Chordwire's own transcription, and no labels (if you have corrected "
            f"it, rename its track {_OWN_TRACK!r})"
        )
    rows = [(n.onset_s, n.offset_s, n.pitch, n.velocity) for n in score.notes]
    return np.array(rows, np.float64).reshape(-1, 4)


def fit_labels(magnitudes: Floats, notes: Notes) -> Fit | None:
    """Find the shift in time and pitch at which the notes' partials rise most, if any fits."""
    rises = _rises(magnitudes)
    notes = notes[notes[:, 0] < len(magnitudes) * HOP_S + _FARTHEST_LAG_FRAMES * HOP_S]
    lags = np.arange(-_FARTHEST_LAG_FRAMES, _FARTHEST_LAG_FRAMES + 1)
    fits = np.zeros((len(lags), len(_TRANSPOSITIONS)))
    counts = np.zeros(len(lags))
    for onset_s, _, pitch, _ in notes[:: len(notes) // _MOST_NOTES + 1]:
        frames = round(onset_s / HOP_S) + _RISE_FRAMES + lags
        keys = round(pitch) - LOWEST_SEMITONE + _TRANSPOSITIONS
        heard, known = (frames >= 0) & (frames < len(rises)), (keys >= 0) & (keys < SEMITONE_COUNT)
        fits[np.ix_(heard, known)] += rises[np.ix_(frames[heard], keys[known])]
        counts += heard

    favoured = fits * np.where(_TRANSPOSITIONS == 0, _CLEARLY_BETTER, 1)
    favoured[np.abs(lags) < _LEAST_LAG_FRAMES] *= _CLEARLY_BETTER
    lag, shift = np.unravel_index(favoured.argmax(), fits.shape)
    if not counts[lag]:
        return None
    usual = fits[:, shift].sum() / counts.sum()
    if fits[lag, shift] / counts[lag] <= _LEAST_CONTRAST * usual:
        return None
    lag_frames = lags[lag] if abs(lags[lag]) >= _LEAST_LAG_FRAMES else 0
    return Fit(float(lag_frames * HOP_S), int(_TRANSPOSITIONS[shift]))


def _rises(magnitudes: Floats) -> Floats:
    """Return [frames, semitones]: how much each pitch's first partials have just grown."""
    levels = np.sqrt(magnitudes.reshape(-1, SEMITONE_COUNT, BINS_PER_SEMITONE).mean(axis=2))
    grown = np.maximum(levels - np.pad(levels, ((_RISE_FRAMES, 0), (0, 0)))[: len(levels)], 0)
    # A thump raises every pitch alike, and says nothing of which was played.
    grown = np.maximum(grown - grown.mean(axis=1, keepdims=True), 0)
    padded = np.pad(grown, ((0, 0), (0, max(_PARTIAL_SEMITONES.values()))))
    odd, even = np.zeros((2, *grown.shape), np.float32)
    for number, semitones in _PARTIAL_SEMITONES.items():
        total = odd if number % 2 else even
        total += padded[:, semitones : semitones + SEMITONE_COUNT] / number**0.25
    # Even partials alone are a note an octave higher.
    return np.asarray(odd + np.minimum(even, odd))
