"""Recordings of any length, and how steadily their notes are placed."""

import numpy as np
import soundfile

from support.sounds import mix, pluck

PLUCK_AT_S = 0.25
PITCH = 64


def write_plucks(path, seconds, rate):
    """Write the same pluck once a second."""
    second = mix([(PLUCK_AT_S, pluck(PITCH, 0.4, rate))], rate, seconds=1)
    with soundfile.SoundFile(path, "w", rate, 1) as file:
        for _ in range(seconds):
            file.write(second)
    return path


def onset_errors_s(notes):
    """Return how late each of the plucks is, given all the notes that were found."""
    onsets_s = np.array([note.onset_s for note in notes if note.pitch == PITCH])
    return onsets_s - PLUCK_AT_S - np.arange(len(onsets_s))
