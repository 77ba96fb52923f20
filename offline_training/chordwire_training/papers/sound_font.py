"""Plays notes on the piano of a General MIDI sound font, through FluidSynth."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import mido
import numpy as np
from numpy.typing import NDArray

from chordwire.errors import ChordwireError
from chordwire.files.audio import read_audio
from chordwire.files.midi import write_midi
from chordwire.kernel import Floats
from chordwire.output.events import Event
from chordwire_training.synthesis.timbres import SAMPLE_RATE_HZ

_TAIL_S = 0.5


def play_piano(font: Path, notes: NDArray[np.float64]) -> Floats:
    """Render rows of onset, offset, pitch and velocity at `SAMPLE_RATE_HZ`, without effects."""
    if not font.is_file() or not shutil.which("fluidsynth"):
        raise ChordwireError(f"this needs FluidSynth and {font}: see docs/dictionaries.md")
    events = [
        Event(time_s, mido.Message(kind, note=round(pitch), velocity=round(velocity)))
        for onset_s, offset_s, pitch, velocity in notes.tolist()
        for time_s, kind in ((onset_s, "note_on"), (offset_s, "note_off"))
    ]
    with tempfile.TemporaryDirectory() as work:
        score, sound = Path(work, "piece.mid"), Path(work, "piece.wav")
        write_midi(score, events)
        options = ["-niq", "-R0", "-C0", "-Ofloat", f"-r{SAMPLE_RATE_HZ}", f"-F{sound}"]
        options += ["-o", "synth.dynamic-sample-loading=1"]
        subprocess.run(["fluidsynth", *options, font, score], check=True, capture_output=True)
        return read_audio(sound)[0][: round((notes[:, 1].max() + _TAIL_S) * SAMPLE_RATE_HZ)]
