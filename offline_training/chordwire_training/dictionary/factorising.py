"""Whole-take NMF under the engine's divergence (Lee and Seung, 2001), by multiplicative updates."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import kl_div

from chordwire.kernel import Flags, Floats
from chordwire.spectrum.axis import BINS_PER_SEMITONE

_FLOOR = np.float32(1e-9)
# Wider than the gaps between any note's upper partials, so the background holds no pitch.
_BACKGROUND_BINS = 6 * BINS_PER_SEMITONE


def factorise(
    frames: Floats,
    atoms: Floats,
    *,
    updates: int,
    allowed: Flags | None = None,
    learn: bool = False,
) -> tuple[Floats, Floats]:
    """Return gains [frames, atoms] and atoms that each sum to 1, changed only if they `learn`.

    An atom stays silent in a frame where it is not `allowed`. A smooth background takes up noise.
    """
    shapes = summing_to_one(np.vstack([atoms, _background(frames)]))
    gains = np.repeat(frames.sum(axis=1, keepdims=True) / len(shapes), len(shapes), axis=1)
    if allowed is not None:
        gains[:, :-1] *= allowed
    for _ in range(updates):
        gains *= frames / (gains @ shapes + _FLOOR) @ shapes.T
        gains[gains < _FLOOR**2] = 0  # denormal numbers are slow
        if learn:
            pulls = gains[:, :-1].T @ (frames / (gains @ shapes + _FLOOR))
            shapes[:-1] = summing_to_one(shapes[:-1] * (pulls + _FLOOR))
    return gains[:, :-1], shapes[:-1]


def explained_share(frames: Floats, atoms: Floats, *, updates: int) -> float:
    """Return how much of the divergence that the background alone leaves `atoms` remove."""
    background, totals = _background(frames), frames.sum(axis=1, keepdims=True)
    gains, shapes = factorise(frames, atoms, updates=updates)
    pitched = gains @ shapes
    # The updates keep each frame's sum, so the background has the rest of it.
    model = pitched + np.maximum(totals - pitched.sum(axis=1, keepdims=True), 0) * background
    left, whole = (kl_div(frames, each + _FLOOR).sum() for each in (model, totals * background))
    return float(1 - left / whole)


def summing_to_one(spectra: Floats) -> Floats:
    """Scale each spectrum to a sum of 1, leaving an empty one empty."""
    return np.asarray(spectra / (spectra.sum(axis=-1, keepdims=True) + _FLOOR**2), np.float32)


def _background(frames: Floats) -> Floats:
    return summing_to_one(gaussian_filter1d(frames.mean(axis=0), _BACKGROUND_BINS))
