"""Plays notes on the piano of a General MIDI sound font, through FluidSynth."""

from pathlib import Path

import mido
import numpy as np
from numpy.typing import NDArray

from chordwire.files.audio import mix_weights
from chordwire.files.midi import write_midi
from chordwire.kernel import Floats
from chordwire.output.events import Event
from chordwire_training.fluidsynth import render
from chordwire_training.synthesis.timbres import SAMPLE_RATE_HZ

_TAIL_S = 0.5


def play_piano(font: Path, notes: NDArray[np.float64]) -> Floats:
    """Render rows of onset, offset, pitch and velocity at `SAMPLE_RATE_HZ`, without effects."""
    events = [
        Event(time_s, mido.Message(kind, note=round(pitch), velocity=round(velocity)))
        for onset_s, offset_s, pitch, velocity in notes.tolist()
        for time_s, kind in ((onset_s, "note_on"), (offset_s, "note_off"))
    ]
    stereo = render(font, lambda path: write_midi(path, events), SAMPLE_RATE_HZ)
    stereo = stereo[: round((notes[:, 1].max() + _TAIL_S) * SAMPLE_RATE_HZ)]
    return stereo @ mix_weights(np.cov(stereo.T))
