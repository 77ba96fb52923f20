"""Plays a MIDI file on a General MIDI sound font, through the FluidSynth program."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from chordwire.errors import ChordwireError
from chordwire.kernel import Floats


def render(font: Path, write_score: Callable[[Path], None], rate_hz: int) -> Floats:
    """Return [frame, channel], without effects, of the file that `write_score` writes."""
    if not font.is_file() or not shutil.which("fluidsynth"):
        raise ChordwireError(f"this needs FluidSynth and the sound font {font}: install them")
    with tempfile.TemporaryDirectory() as work:
        score, sound = Path(work, "score.mid"), Path(work, "sound.wav")
        write_score(score)
        options = ["-niq", "-R0", "-C0", "-Ofloat", f"-r{rate_hz}", f"-F{sound}"]
        options += ["-o", "synth.dynamic-sample-loading=1"]
        subprocess.run(["fluidsynth", *options, font, score], check=True, capture_output=True)
        return np.asarray(soundfile.read(sound, dtype="float32")[0])
