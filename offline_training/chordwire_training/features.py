"""Whole recordings through the engine's own streaming front end."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chordwire.evidence.frame import FRAME_SIZE, QUIETEST_DB, REFERENCE
from chordwire.evidence.front_end import FrontEnd, extract
from chordwire.kernel import Floats, Ints, kernel
from chordwire.music.pitch import PITCH_COUNT
from chordwire.music.rates import ANALYSIS_RATE_HZ, HOP_SAMPLES
from chordwire.nmf.factoriser import Factoriser
from chordwire.spectrum.analyser import LONG, Analyser
from chordwire.spectrum.axis import BIN_COUNT
from chordwire.spectrum.resampler import Resampler

# Frames are kept as bytes, so that hours of them fit in memory. A step is about half a decibel.
FRAME_STEPS = 127


class Frames(NamedTuple):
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


@kernel
def _extract_all(
    cut: Floats, state: tuple[Any, ...], values: NDArray[np.int8], reference_db: Floats
) -> None:
    followers, frame = state[-1][-2:]
    for hop in range(len(cut)):
        extract(cut[hop], 1.0, state)
        for place in range(len(frame)):
            values[hop, place] = np.rint(frame[place] * np.float32(FRAME_STEPS))
        reference_db[hop] = followers[REFERENCE]


def frames(
    audio: Floats, atoms: Floats, atom_pitches: Ints, earlier_db: float = float(QUIETEST_DB)
) -> Frames:
    """Return the feature frames of `audio` at the analysis rate, after playing at `earlier_db`."""
    front_end, cut = FrontEnd(atoms, atom_pitches), hops(audio, ANALYSIS_RATE_HZ)
    front_end.frame.recall_playing(earlier_db)
    found = Frames(np.empty((len(cut), FRAME_SIZE), np.int8), np.empty(len(cut), np.float32))
    _extract_all(cut, front_end.state, *found)
    return found
