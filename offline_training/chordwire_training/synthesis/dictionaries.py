"""NMF dictionaries of the kinds that the evidence model meets: generic, and taken from a timbre."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chordwire.kernel import Floats, Ints
from chordwire.music.pitch import pitch_to_hz
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.spectrum.axis import BIN_COUNT, BIN_PITCHES
from chordwire_training.features import spectrogram
from chordwire_training.synthesis.timbres import SAMPLE_RATE_HZ, Timbre

# The long window is full after 13 hops; the next few average out how partials interfere.
_STEADY_HOPS = slice(13, 22)
_NOTE_S = 0.23
# Below a tone's main lobe there is only thump and rumble, which belong to the noise atoms.
_MAIN_LOBE_HZ = 25.0


class Dictionary(NamedTuple):
    """Magnitude spectra that each sum to 1, and the MIDI number of each."""

    atoms: Floats
    pitches: Ints


def _atom(spectrum: Floats, pitch: float) -> Floats:
    lowest = pitch + 12 * np.log2(max(1 - _MAIN_LOBE_HZ / pitch_to_hz(pitch), 0.5)) - 1
    atom = spectrum * (lowest <= BIN_PITCHES)
    return np.asarray(atom / atom.sum(), np.float32)


def harmonic_atom(pitch: float, slope: float = 1.0) -> Floats:
    """Return the spectrum of exact harmonics that fall as their number to the power `slope`."""
    order = np.arange(1, min(int(ANALYSIS_RATE_HZ / 2 / pitch_to_hz(pitch)), 40) + 1)
    turns = np.arange(round(_NOTE_S * ANALYSIS_RATE_HZ)) * pitch_to_hz(pitch) / ANALYSIS_RATE_HZ
    tone = np.sin(2 * np.pi * turns[:, None] * order + order**2) @ order ** -float(slope)
    return _atom(spectrogram(tone / 16, ANALYSIS_RATE_HZ)[_STEADY_HOPS].mean(axis=0), pitch)


def generic(span: tuple[int, int], slopes: Sequence[float]) -> Dictionary:
    """Return an atom for each pitch and slope."""
    pitches = np.repeat(np.arange(span[0], span[1] + 1, dtype=np.int32), len(slopes))
    atoms = [harmonic_atom(p, slope) for p in range(span[0], span[1] + 1) for slope in slopes]
    return Dictionary(np.array(atoms), pitches)


def of_timbre(timbre: Timbre, span: tuple[int, int]) -> Dictionary:
    """Return an atom a pitch: the spectrum of the nearest sample, moved along the axis."""
    pitches = np.arange(span[0], span[1] + 1, dtype=np.int32)
    recorded = np.array([sample.pitch for sample in timbre.samples])
    nearest = np.abs(recorded - pitches[:, None]).argmin(axis=1)
    spectra = {
        index: spectrogram(
            timbre.samples[index].audio[: round(_NOTE_S * SAMPLE_RATE_HZ)] / 8, SAMPLE_RATE_HZ
        )[_STEADY_HOPS].mean(axis=0)
        for index in set(nearest)
    }
    atoms = np.empty((len(pitches), BIN_COUNT), np.float32)
    for atom, pitch, index in zip(atoms, pitches, nearest, strict=True):
        moved = np.interp(BIN_PITCHES - (pitch - recorded[index]), BIN_PITCHES, spectra[index])
        atom[:] = _atom(moved.astype(np.float32), int(pitch))
    return Dictionary(atoms, pitches)


def average(dictionaries: Sequence[Dictionary]) -> Dictionary:
    """Return the mean of dictionaries that cover the same pitches."""
    return Dictionary(
        np.mean([each.atoms for each in dictionaries], axis=0), dictionaries[0].pitches
    )
