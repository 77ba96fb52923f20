"""Sliding-window NMF against a fixed dictionary.

Multiplicative updates for the beta divergence at beta = 1 (Lee and Seung, "Algorithms for
non-negative matrix factorization", 2001), with a gamma prior that ties each frame of the window to
the others (Virtanen, Cemgil and Godsill, "Bayesian extensions to non-negative matrix factorisation
for audio signal modelling", 2008).
"""

import numpy as np

from chordwire.kernel import Floats, Ints, kernel
from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT
from chordwire.spectrum.axis import BIN_COUNT

# Only the newest frame is read, so the work goes into updates rather than into a longer window.
_WINDOW_FRAMES = 2
_UPDATES_PER_HOP = 3
_SMOOTHING = np.float32(0.05)
# An update can only scale, so each hop gives every atom a small share to grow from.
_SEED_SHARE = np.float32(0.05)
_FLOOR = np.float32(1e-12)

# Broad overlapping bumps take up thumps, breath and hiss.
_NOISE_ATOMS = 8
# Atoms are zero below their fundamental. Skipping whole vectors keeps the loops free of remainders.
_VECTOR_BINS = 32
_PADDED_BINS = -(-BIN_COUNT // _VECTOR_BINS) * _VECTOR_BINS


def _noise_atoms() -> Floats:
    centres, spacing = np.linspace(0, BIN_COUNT, _NOISE_ATOMS, retstep=True)
    distance = np.abs(np.arange(BIN_COUNT) - centres[:, None]) / spacing
    return np.asarray(np.maximum(1 - distance, 0), np.float32)


@kernel
def _update(atoms: Floats, first_bins: Ints, heard: Floats, gains: Floats, ratios: Floats) -> None:
    ratios[:] = _FLOOR
    older, newer = ratios[0], ratios[1]
    for atom in range(len(atoms)):
        shape, older_gain, newer_gain = atoms[atom], gains[0, atom], gains[1, atom]
        for index in range(np.uint32(first_bins[atom]), np.uint32(_PADDED_BINS)):
            older[index] += older_gain * shape[index]
            newer[index] += newer_gain * shape[index]
    for frame in range(_WINDOW_FRAMES):
        for index in range(_PADDED_BINS):
            ratios[frame, index] = heard[frame, index] / ratios[frame, index]
    for atom in range(len(atoms)):
        shape, older_fit, newer_fit = atoms[atom], np.float32(0.0), np.float32(0.0)
        for index in range(np.uint32(first_bins[atom]), np.uint32(_PADDED_BINS)):
            older_fit += shape[index] * older[index]
            newer_fit += shape[index] * newer[index]
        older_gain, newer_gain = gains[0, atom] * older_fit, gains[1, atom] * newer_fit
        pull = _SMOOTHING * (newer_gain - older_gain)
        gains[0, atom] = max(older_gain + pull, _FLOOR)
        gains[1, atom] = max(newer_gain - pull, _FLOOR)


@kernel
def factorise(
    power: Floats,
    atoms: Floats,
    first_bins: Ints,
    atom_keys: Ints,
    heard: Floats,
    gains: Floats,
    ratios: Floats,
    salience: Floats,
) -> None:
    """Step a `Factoriser`."""
    total = np.float32(0.0)
    for index in range(len(power)):
        heard[0, index] = heard[1, index]
        heard[1, index] = np.sqrt(power[index])
        total += heard[1, index]
    seed = _SEED_SHARE * total / np.float32(len(atoms))
    for atom in range(len(atoms)):
        gains[0, atom] = gains[1, atom]
        gains[1, atom] += seed
    for _ in range(_UPDATES_PER_HOP):
        _update(atoms, first_bins, heard, gains, ratios)
    salience[:] = 0.0
    for atom in range(len(atom_keys)):
        salience[atom_keys[atom]] += gains[1, atom]


class Factoriser:
    """Factorises power spectra. `salience` is the summed magnitude that each key explains."""

    def __init__(self, atoms: Floats, atom_pitches: Ints) -> None:
        shapes = np.vstack([atoms, _noise_atoms()])
        padded = np.zeros((len(shapes), _PADDED_BINS), np.float32)
        padded[:, :BIN_COUNT] = shapes / np.maximum(shapes.sum(axis=1, keepdims=True), _FLOOR)
        padded[padded < _FLOOR] = 0.0
        first_bins = (padded > 0).argmax(axis=1) // _VECTOR_BINS * _VECTOR_BINS
        self.salience = np.zeros(PITCH_COUNT, np.float32)
        self.state = (
            padded,
            first_bins.astype(np.int32),
            (atom_pitches - LOWEST_PITCH).astype(np.int32),
            np.zeros((_WINDOW_FRAMES, _PADDED_BINS), np.float32),
            np.zeros((_WINDOW_FRAMES, len(padded)), np.float32),
            np.zeros((_WINDOW_FRAMES, _PADDED_BINS), np.float32),
            self.salience,
        )

    def step(self, power: Floats) -> None:
        """Slide the window on by one frame, starting from the last frame's answer."""
        factorise(power, *self.state)
