"""The singer's own tuning, from where their notes lie between the semitones."""

import cmath
import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from chordwire.chords.frames import MelodyNote

# Unaccompanied singers drift by tens of cents a minute, and their single notes scatter by more.
MEMORY_S = 30.0
# A long note is no surer than one of this length.
SURE_NOTE_S = 0.5
# As if this much had been sung at A = 440 Hz. With less, a few stray notes at the start can turn
# the tuning the wrong way round, and every chord is then a semitone out.
CONCERT_PITCH_S = 2.5
# The circular variance of notes that stray by about 12 cents.
AMATEUR_SCATTER = 0.25
# Past half a semitone the chords move to the next key; the margin stops them going to and fro.
FURTHEST_SEMITONES = 0.55


class Tuning:
    """A circular mean of the notes' offsets from equal temperament at A = 440 Hz."""

    def __init__(self) -> None:
        self._sum = 0j
        self._sung_s = 0.0
        self._doubt_s = CONCERT_PITCH_S
        self.semitones = 0.0  # keeps count, however far the singer drifts
        self.whole_semitones = 0

    def hear(self, pitch: float, length_s: float) -> None:
        """Take a note that has settled."""
        weight = min(length_s, SURE_NOTE_S)
        fade = math.exp(-weight / MEMORY_S)
        self._sum = fade * self._sum + cmath.rect(weight, math.tau * pitch)
        self._sung_s = fade * self._sung_s + weight
        self._doubt_s *= fade
        self.semitones = self._nearest(self._sum + self._doubt_s)
        if abs(self.semitones - self.whole_semitones) > FURTHEST_SEMITONES:
            self.whole_semitones = round(self.semitones)

    @property
    def heard_semitones(self) -> float:
        """The tuning to play in. Notes that agree set it at once, with no pull to concert pitch."""
        if self._sung_s <= SURE_NOTE_S:
            return self.semitones
        scatter = 1 - abs(self._sum) / self._sung_s
        return self._nearest(self._sum + self._doubt_s * min(1, scatter / AMATEUR_SCATTER))

    def _nearest(self, votes: complex) -> float:
        return self.semitones + math.remainder(cmath.phase(votes) / math.tau - self.semitones, 1)


def retuned(notes: Sequence[MelodyNote]) -> list[MelodyNote]:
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
