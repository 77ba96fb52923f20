"""Human performances, read from MIDI files, for the players to play again on other instruments."""

from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np
from numpy.random import Generator

from chordwire.files.midi import read_midi
from chordwire.kernel import Doubles

Pedal = Doubles  # rows of the times at which the sustain pedal goes down and comes up

_SUSTAIN = 64
_PRESSED = 64


class Performance(NamedTuple):
    """`notes` has rows of onset, offset, pitch, velocity and track. Ends follow the pedal."""

    notes: Doubles
    pedal: Pedal

    def excerpt(self, rng: Generator, length_s: float, pace: float) -> "Performance":
        """Return the notes that start within some `length_s`, played `pace` times as fast."""
        onsets_s = self.notes[:, 0]
        start_s = rng.uniform(onsets_s[0], max(onsets_s[-1] - length_s * pace, onsets_s[0]))
        notes = self.notes[(onsets_s >= start_s) & (onsets_s < start_s + length_s * pace)]
        notes[:, :2] = (notes[:, :2] - start_s) / pace
        return Performance(notes, (self.pedal - start_s) / pace)


def read_performance(path: Path) -> Performance:
    """Read a MIDI file, which for a guitar has a track for each string."""
    notes = [(n.onset_s, n.offset_s, n.pitch, n.velocity, n.track) for n in read_midi(path).notes]
    changes_s: list[float] = []
    now_s = 0.0
    for message in mido.MidiFile(path):
        now_s += message.time
        if message.is_cc(_SUSTAIN) and (message.value >= _PRESSED) != len(changes_s) % 2:
            changes_s.append(now_s)
    pedal = np.reshape(changes_s + [now_s] * (len(changes_s) % 2), (-1, 2))
    return Performance(np.array(notes, float), pedal)
