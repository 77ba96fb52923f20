"""Sliding-window NMF against a fixed dictionary.

Multiplicative updates for the beta divergence at beta = 1 (Lee and Seung, "Algorithms for
non-negative matrix factorization", 2001), with a gamma prior that ties each frame of the window to
the others (Virtanen, Cemgil and Godsill, "Bayesian extensions to non-negative matrix factorisation
for audio signal modelling", 2008).
"""

import numpy as np

from chordwire.kernel import Floats, Ints, kernel
from chordwire.kernel.arrays import aligned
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
# Each pass over the bins serves this many atoms, which halves the time.
_ATOMS_AT_ONCE = 4
_PADDED_BINS = -(-BIN_COUNT // _VECTOR_BINS) * _VECTOR_BINS


def _noise_atoms() -> Floats:
    centres, spacing = np.linspace(0, BIN_COUNT, _NOISE_ATOMS, retstep=True)
    distance = np.abs(np.arange(BIN_COUNT) - centres[:, None]) / spacing
    return np.asarray(np.maximum(1 - distance, 0), np.float32)


@kernel
def _update(atoms: Floats, first_bins: Ints, heard: Floats, gains: Floats, ratios: Floats) -> None:
    ratios[:] = _FLOOR
    for a in range(np.uint32(0), np.uint32(len(atoms)), np.uint32(_ATOMS_AT_ONCE)):
        a0, b0, c0, d0 = gains[0, a], gains[0, a + 1], gains[0, a + 2], gains[0, a + 3]
        a1, b1, c1, d1 = gains[1, a], gains[1, a + 1], gains[1, a + 2], gains[1, a + 3]
        for at in range(np.uint32(first_bins[a]), np.uint32(_PADDED_BINS)):
            p, q, r, s = atoms[a, at], atoms[a + 1, at], atoms[a + 2, at], atoms[a + 3, at]
            ratios[0, at] += a0 * p + b0 * q + c0 * r + d0 * s
            ratios[1, at] += a1 * p + b1 * q + c1 * r + d1 * s
    for frame in range(_WINDOW_FRAMES):
        for index in range(_PADDED_BINS):
            ratios[frame, index] = heard[frame, index] / ratios[frame, index]
    for a in range(np.uint32(0), np.uint32(len(atoms)), np.uint32(_ATOMS_AT_ONCE)):
        a0 = b0 = c0 = d0 = a1 = b1 = c1 = d1 = np.float32(0.0)
        for at in range(np.uint32(first_bins[a]), np.uint32(_PADDED_BINS)):
            p, q, r, s = atoms[a, at], atoms[a + 1, at], atoms[a + 2, at], atoms[a + 3, at]
            older, newer = ratios[0, at], ratios[1, at]
            a0, b0, c0, d0 = a0 + p * older, b0 + q * older, c0 + r * older, d0 + s * older
            a1, b1, c1, d1 = a1 + p * newer, b1 + q * newer, c1 + r * newer, d1 + s * newer
        for offset, (older_fit, newer_fit) in enumerate(((a0, a1), (b0, b1), (c0, c1), (d0, d1))):
            gains[0, a + offset] *= older_fit
            gains[1, a + offset] *= newer_fit
    for atom in range(len(atoms)):
        pull = _SMOOTHING * (gains[1, atom] - gains[0, atom])
        gains[0, atom] = max(gains[0, atom] + pull, _FLOOR)
        gains[1, atom] = max(gains[1, atom] - pull, _FLOOR)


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
    seed = _SEED_SHARE * total / np.float32(len(atom_keys) + _NOISE_ATOMS)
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
        padded = aligned((len(shapes) + -len(shapes) % _ATOMS_AT_ONCE, _PADDED_BINS))
        padded[: len(shapes), :BIN_COUNT] = shapes / np.maximum(
            shapes.sum(axis=1, keepdims=True), _FLOOR
        )
        padded[padded < _FLOOR] = 0.0
        first_bins = (padded > 0).argmax(axis=1) // _VECTOR_BINS * _VECTOR_BINS
        first_bins = first_bins.reshape(-1, _ATOMS_AT_ONCE).min(axis=1).repeat(_ATOMS_AT_ONCE)
        self.salience = np.zeros(PITCH_COUNT, np.float32)
        self.state = (
            padded,
            first_bins.astype(np.int32),
            (atom_pitches - LOWEST_PITCH).astype(np.int32),
            aligned((_WINDOW_FRAMES, _PADDED_BINS)),
            np.zeros((_WINDOW_FRAMES, len(padded)), np.float32),
            aligned((_WINDOW_FRAMES, _PADDED_BINS)),
            self.salience,
        )

    def step(self, power: Floats) -> None:
        """Slide the window on by one frame, starting from the last frame's answer."""
        factorise(power, *self.state)
