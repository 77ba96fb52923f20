"""A stretch of the player's sound, with its notes if they are known."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.signal import resample_poly

from chordwire.kernel import Floats
from chordwire.music.rates import ANALYSIS_RATE_HZ

Notes = NDArray[np.float64]
NO_NOTES: Notes = np.zeros((0, 4))

# Speeds are whole numbers over this, which is exact to a cent.
_SPEED_STEPS = 1000


class Clip(NamedTuple):
    """Mono audio at the analysis rate. `notes` has rows of onset, offset, pitch and velocity."""

    name: str
    audio: Floats
    notes: Notes = NO_NOTES
    single: bool = False  # one note by itself, whose pitch the file's name gave

    @property
    def duration_s(self) -> float:
        """The length of the audio."""
        return len(self.audio) / ANALYSIS_RATE_HZ

    def part(self, start_s: float, end_s: float) -> "Clip":
        """Return the sound between two times, with the notes that start there."""
        start_s, end_s = max(start_s, 0), min(end_s, self.duration_s)
        notes = self.notes[(self.notes[:, 0] >= start_s) & (self.notes[:, 0] < end_s)]
        notes[:, :2] = np.minimum(notes[:, :2], end_s) - start_s
        audio = self.audio[round(start_s * ANALYSIS_RATE_HZ) : round(end_s * ANALYSIS_RATE_HZ)]
        return self._replace(audio=audio, notes=notes)

    def lowered(self, semitones: float) -> "Clip":
        """Return the take played slower by that interval. The notes keep their pitches."""
        steps = round(_SPEED_STEPS * 2 ** (semitones / 12))
        audio = resample_poly(self.audio, steps, _SPEED_STEPS).astype(np.float32)
        stretch = steps / _SPEED_STEPS
        return self._replace(audio=audio, notes=self.notes * [stretch, stretch, 1, 1])
