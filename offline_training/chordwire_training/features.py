"""Whole recordings through the engine's own streaming front end."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chordwire.evidence.listener import Listener
from chordwire.evidence.scene import SCENE_SIZE
from chordwire.kernel import Floats, Ints
from chordwire.music.pitch import PITCH_COUNT
from chordwire.music.rates import HOP_SAMPLES
from chordwire.nmf.factoriser import Factoriser
from chordwire.spectrum.analyser import LONG, Analyser
from chordwire.spectrum.axis import BIN_COUNT
from chordwire.spectrum.resampler import Resampler

# Scenes are kept as bytes, so that hours of them fit in memory. A step is about half a decibel.
SCENE_STEPS = 127


class Scenes(NamedTuple):
    """What the evidence model would see of a recording. Frame `n` ends at `n + 1` hops."""

    values: NDArray[np.int8]
    reference_db: Floats


def hops(audio: Floats, sample_rate: float) -> Floats:
    """Return mono `audio` at the analysis rate, one row a hop."""
    return Resampler(sample_rate).process(audio).reshape(-1, HOP_SAMPLES)


def spectrogram(audio: Floats, sample_rate: float) -> Floats:
    """Return the magnitudes that the NMF sees, one row a hop. Row `n` ends at `n + 1` hops."""
    analyser = Analyser()
    cut = hops(audio, sample_rate)
    power = np.empty((len(cut), BIN_COUNT), np.float32)
    for hop, row in zip(cut, power, strict=True):
        analyser.step(hop)
        row[:] = analyser.power[LONG]
    return np.sqrt(power)


def saliences(audio: Floats, sample_rate: float, atoms: Floats, atom_pitches: Ints) -> Floats:
    """Return the NMF's salience for each of the piano's keys, one row a hop."""
    factoriser = Factoriser(atoms, atom_pitches)
    powers = spectrogram(audio, sample_rate) ** 2
    found = np.empty((len(powers), PITCH_COUNT), np.float32)
    for power, row in zip(powers, found, strict=True):
        factoriser.step(power)
        row[:] = factoriser.salience
    return found


def scenes(audio: Floats, sample_rate: float, atoms: Floats, atom_pitches: Ints) -> Scenes:
    """Return the scene at each hop."""
    listener = Listener(atoms, atom_pitches)
    cut = hops(audio, sample_rate)
    values = np.empty((len(cut), SCENE_SIZE), np.float32)
    reference_db = np.empty(len(cut), np.float32)
    for frame, hop in enumerate(cut):
        listener.step(hop)
        values[frame] = listener.scene.values
        reference_db[frame] = listener.scene.reference_db
    values *= SCENE_STEPS
    return Scenes(np.rint(values, out=values).astype(np.int8), reference_db)
