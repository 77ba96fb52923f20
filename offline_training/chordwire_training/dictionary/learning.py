"""Harmonic NN-K-SVD: detect pitches, learn an atom for each, refine, and repeat on what is left.

The non-negative K-SVD is that of Aharon, Elad and Bruckstein (2005). docs/methods/dictionaries.md
lists where this departs from the poster that made it harmonic, and why.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from chordwire.kernel import Floats
from chordwire.music.pitch import HIGHEST_PITCH, LOWEST_PITCH
from chordwire.spectrum.axis import BIN_COUNT, BINS_PER_SEMITONE
from chordwire_training.dictionary.coding import code_molecules
from chordwire_training.dictionary.harmonics import comb, dominant_pitches

# High notes are weak, and would be swamped. Half of the long-term spectrum's slope is taken out;
# all of it would raise the noise too far.
_WHITENING = 0.5
_WHITENING_BINS = 6 * BINS_PER_SEMITONE
_FAINTEST_BAND = 0.03
# Frames are scaled by the loudest within 0.15 s, so that soft passages count; pauses stay faint.
_LEVEL_FRAMES = 31
_FAINTEST_LEVEL = 0.05

# Strengths and coefficients below are shares of that level.
_DETECTED_STRENGTH = 0.2
# A pitch is significant when it has dominated for 0.1 s, in runs longer than a hammer's thump.
_SHORTEST_RUN_FRAMES = 6
_SIGNIFICANT_FRAMES = 10
# An atom that is never this strong only mends the edges of others.
_USEFUL_COEFFICIENT = 0.25
_MOLECULE_START = 0.15
_MOLECULE_END = 0.05
SMOOTHING_FRAMES = 5
_REFINEMENTS = 3
# Each round finds a pitch that no earlier one tried, so they end anyway; few need more than five.
_MOST_ROUNDS = 10


class Levelled(NamedTuple):
    """A spectrogram as the method sees it: magnitudes times `bin_gains`, over `levels`."""

    frames: Floats
    bin_gains: Floats
    levels: Floats


class Atoms(NamedTuple):
    """Spectra of unit length in the terms of `Levelled.frames`, and their fractional pitches."""

    spectra: Floats
    pitches: Floats


def level(magnitudes: Floats) -> Levelled:
    """Even out a spectrogram [frames, bins] over frequency and time."""
    tiny = np.finfo(np.float32).tiny
    powers = np.einsum("fb,fb->b", magnitudes, magnitudes)
    usual = gaussian_filter1d(np.sqrt(powers), _WHITENING_BINS)
    bin_gains = np.maximum(usual / (usual.max() + tiny), _FAINTEST_BAND) ** -_WHITENING
    frames = magnitudes * bin_gains
    lengths = np.sqrt(np.einsum("fb,fb->f", frames, frames))
    levels = uniform_filter1d(maximum_filter1d(lengths, _LEVEL_FRAMES), _LEVEL_FRAMES // 2)
    # Loudness is judged where there is sound, however much of the take is silent.
    loud = np.percentile(lengths[lengths >= _FAINTEST_LEVEL**2 * lengths.max()], 95)
    levels = np.maximum(levels, _FAINTEST_LEVEL * loud + tiny)
    frames /= levels[:, None]
    return Levelled(frames, bin_gains, levels)


def code(frames: Floats, spectra: Floats) -> Floats:
    """Return the sparse coefficients [frames, atoms] that the method learns from."""
    return code_molecules(
        frames,
        spectra,
        threshold=_MOLECULE_START,
        floor=_MOLECULE_END,
        smoothing_frames=SMOOTHING_FRAMES,
    )


def learn(
    frames: Floats,
    *,
    span: tuple[int, int] = (LOWEST_PITCH, HIGHEST_PITCH),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Atoms:
    """Return one atom for each pitch found in levelled `frames`, low to high."""
    atoms = Atoms(np.zeros((0, BIN_COUNT), np.float32), np.zeros(0, np.float32))
    residual, tried = frames, set[int]()
    for done in range(1, _MOST_ROUNDS + 1):
        new = _detect(residual, span, tried)
        if not len(new.pitches):
            break
        atoms = Atoms(np.vstack([atoms.spectra, new.spectra]), np.r_[atoms.pitches, new.pitches])
        for _ in range(_REFINEMENTS):
            coefficients = code(frames, atoms.spectra)
            _refine(frames, atoms, coefficients)
        useful = (coefficients > _USEFUL_COEFFICIENT).sum(axis=0) >= _SIGNIFICANT_FRAMES
        atoms = Atoms(atoms.spectra[useful], atoms.pitches[useful])
        residual = np.maximum(frames - code(frames, atoms.spectra) @ atoms.spectra, 0)
        progress(done, _MOST_ROUNDS)
    order = np.argsort(atoms.pitches)
    return Atoms(atoms.spectra[order], atoms.pitches[order])


def _detect(residual: Floats, span: tuple[int, int], tried: set[int]) -> Atoms:
    """Make an atom for each significant key that is not yet in `tried`, and add the key to it."""
    dominant = dominant_pitches(residual, span)
    keys = np.where(dominant.strengths > _DETECTED_STRENGTH, np.rint(dominant.pitches), 0)
    runs = np.r_[0, np.cumsum(np.diff(keys) != 0)]
    keys[np.bincount(runs)[runs] < _SHORTEST_RUN_FRAMES] = 0
    spectra, pitches = [], []
    for key in sorted(set(keys[keys > 0].astype(int).tolist()) - tried):
        own = keys == key
        if own.sum() >= _SIGNIFICANT_FRAMES:
            tried.add(key)
            pitches.append(float(np.median(dominant.pitches[own])))
            first_singular = np.linalg.svd(residual[own], full_matrices=False).Vh[0]
            spectra.append(_harmonic(np.abs(first_singular), pitches[-1]))
    return Atoms(
        np.array(spectra, np.float32).reshape(-1, BIN_COUNT), np.array(pitches, np.float32)
    )


def _refine(frames: Floats, atoms: Atoms, coefficients: Floats) -> None:
    """One K-SVD pass, in place: each atom in turn refits what the others leave in its frames."""
    residual = frames - coefficients @ atoms.spectra
    for spectrum, pitch, row in zip(atoms.spectra, atoms.pitches, coefficients.T, strict=True):
        if len(used := np.flatnonzero(row)):
            own = residual[used] + np.outer(row[used], spectrum)
            # From the last answer, one step of the non-negative power method is as good as an SVD.
            spectrum[:] = _harmonic(np.maximum(row[used] @ own, 0), pitch)
            row[used] = np.maximum(own @ spectrum, 0)
            residual[used] = own - np.outer(row[used], spectrum)


def _harmonic(spectrum: Floats, pitch: float) -> Floats:
    filtered = spectrum * comb(pitch)
    return np.asarray(filtered / (np.linalg.norm(filtered) or 1), np.float32)
