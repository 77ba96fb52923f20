"""The singer's own tuning, from where their notes lie between the semitones."""

import cmath
import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from chordwire.chords.frames import Note

# Unaccompanied singers drift by tens of cents a minute, and their single notes scatter by more.
MEMORY_S = 30.0
# A long note is no surer than one of this length.
SURE_NOTE_S = 0.5
# As if this much had been sung at A = 440 Hz. With less, a few stray notes at the start can turn
# the tuning the wrong way round, and every chord is then a semitone out.
CONCERT_PITCH_S = 2.5
# Past half a semitone the chords move to the next key; the margin stops them going to and fro.
FURTHEST_SEMITONES = 0.55


class Tuning:
    """A circular mean of the notes' offsets from equal temperament at A = 440 Hz."""

    def __init__(self) -> None:
        self._sum = complex(CONCERT_PITCH_S)
        self.semitones = 0.0  # keeps count, however far the singer drifts
        self.whole_semitones = 0

    def hear(self, pitch: float, length_s: float) -> None:
        """Take a note that has settled."""
        weight = min(length_s, SURE_NOTE_S)
        self._sum *= math.exp(-weight / MEMORY_S)
        self._sum += cmath.rect(weight, math.tau * pitch)
        self.semitones += math.remainder(cmath.phase(self._sum) / math.tau - self.semitones, 1)
        if abs(self.semitones - self.whole_semitones) > FURTHEST_SEMITONES:
            self.whole_semitones = round(self.semitones)


def retuned(notes: Sequence[Note]) -> list[Note]:
    """Take the drift out of a whole take, by the tuning on both sides of each note."""
    if not notes:
        return []
    onsets_s, offsets_s, pitches = np.array(notes).T
    votes = np.minimum(offsets_s - onsets_s, SURE_NOTE_S) * np.exp(1j * math.tau * pitches)
    fade = math.exp(-np.abs(votes).mean() / MEMORY_S)
    running = [
        [*accumulate(votes[::way], lambda sum_, vote: fade * sum_ + vote)] for way in (1, -1)
    ]
    around = np.add(running[0], running[1][::-1])
    drift = np.unwrap(np.angle(around)) / math.tau
    drift -= round(np.median(drift))
    return [note._replace(pitch=note.pitch - by) for note, by in zip(notes, drift, strict=True)]
