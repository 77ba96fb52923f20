"""Short pieces with their labels, at the trainer's own rate."""

import numpy as np
import soundfile

from chordwire.files.labels import write_labels
from support.sounds import mix, pluck

RATE = 16_000
TUNE = (64, 67, 71, 69, 66, 74, 71, 67, 64, 69, 66, 74)
BASS = (48, 53, 50, 53, 48, 50)


def melody(pitches=TUNE, *, seed=0):
    """Rows of onset, offset, pitch and velocity, in an uneven rhythm."""
    steps_s = np.random.default_rng(seed).uniform(0.35, 0.6, len(pitches))
    onsets_s = 0.3 + np.cumsum(steps_s) - steps_s
    return np.column_stack([onsets_s, onsets_s + steps_s - 0.06, pitches, [80] * len(pitches)])


def duet(*, seed=0):
    """The tune over a bass note for every two of its own."""
    tune = melody(seed=seed)
    bass = np.column_stack([tune[::2, 0], tune[1::2, 1], BASS, [80] * len(BASS)])
    notes = np.vstack([tune, bass])
    return notes[np.argsort(notes[:, 0], kind="stable")]


def play(notes, *, semitones=0.0, slope=1.0, level=0.25):
    sounds = [
        (onset_s, pluck(pitch + semitones, offset_s - onset_s, RATE, slope=slope, level=level))
        for onset_s, offset_s, pitch, _ in notes
    ]
    return mix(sounds, RATE)


def save(path, audio, notes=None):
    """Write a recording, and its labels beside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, audio, RATE)
    if notes is not None:
        write_labels(path.with_suffix(".notes.csv"), notes)
    return path


def save_note(path, pitch, **options):
    return save(path, mix([(0.2, pluck(pitch, 0.7, RATE, **options))], RATE))
