"""Muon for the matrices (Jordan et al., 2024), which needs far fewer steps than Adam here."""

import numpy as np

from chordwire.evidence.network import Weights
from chordwire.kernel import Floats
from chordwire_training.evidence.gradients import product

_MOMENTUM = np.float32(0.95)
_WEIGHT_DECAY = 0.03
# The quintic that pushes a matrix's singular values towards 1, and how often it is applied.
_QUINTIC = (3.4445, -4.7750, 2.0315)
_QUINTIC_STEPS = 5
# Biases and the output layer go by Adam (Kingma and Ba, 2015), at this share of the rate.
_ADAM_SHARE = 1 / 3
_ADAM_DECAYS = (0.9, 0.99)
# A batch that is this many times steeper than usual is scaled down to that.
_STEEPEST = 2.0


def rate_share(step: int, steps: int) -> float:
    """Return the share of the learning rate for `step`: it rises briefly, holds, and falls."""
    return min(step / (steps / 50 + 1), 1, 0.01 + (steps - step) / (0.75 * steps))


def _orthogonalised(matrix: Floats) -> Floats:
    tall = len(matrix) > matrix.shape[1]
    wide = np.ascontiguousarray(matrix.T if tall else matrix) / (np.linalg.norm(matrix) + 1e-20)
    first, third, fifth = _QUINTIC
    for _ in range(_QUINTIC_STEPS):
        gram = product(wide, wide.T)
        polynomial = product(gram, gram) * fifth + gram * third
        polynomial.reshape(-1)[:: len(gram) + 1] += first
        wide = product(polynomial, wide)
    return np.asarray(wide.T if tall else wide * (matrix.shape[1] / len(matrix)) ** 0.5)


class Optimiser:
    """Moves `weights` in place. A table in `bases` moves as that basis times what is learned."""

    def __init__(self, weights: Weights, bases: Weights) -> None:
        self._weights, self._bases = weights, bases
        self._means: Weights = {}
        self._squares: Weights = {}
        self._steps, self._steepness = 0, np.inf

    def step(self, slopes: Weights, rate: float) -> None:
        """Take one step down `slopes`."""
        self._steps += 1
        steepness = sum(float(np.vdot(slope, slope)) for slope in slopes.values()) ** 0.5
        scale = min(_STEEPEST * self._steepness / (steepness + 1e-20), 1.0)
        self._steepness = min(self._steepness, 1e9) if self._steps > 1 else steepness
        self._steepness += 0.05 * (steepness * scale - self._steepness)
        for name, table in self._weights.items():
            slope, basis = slopes[name] * np.float32(scale), self._bases.get(name)
            if name.endswith(("_bias", "output")):
                change = self._adam(name, slope if basis is None else basis.T @ slope)
                change = change if basis is None else basis @ change
            else:  # its basis is symmetric
                change = self._muon(name, slope if basis is None else product(basis, slope))
                change = change if basis is None else product(basis, change)
                table *= 1 - rate * _WEIGHT_DECAY
            table -= rate * change

    def _muon(self, name: str, slope: Floats) -> Floats:
        mean = self._means[name] = _MOMENTUM * self._means.get(name, np.float32(0)) + slope
        return _orthogonalised(np.asarray(slope + _MOMENTUM * mean, np.float32))

    def _adam(self, name: str, slope: Floats) -> Floats:
        moments = []
        for kept, decay, new in zip(
            (self._means, self._squares), _ADAM_DECAYS, (slope, slope * slope), strict=True
        ):
            # The offset keeps an unused table's moments out of the denormal numbers.
            kept[name] = decay * kept.get(name, np.float32(0)) + (1 - decay) * new + 1e-25
            moments.append(kept[name] / (1 - decay**self._steps))
        return np.asarray(_ADAM_SHARE * moments[0] / (np.sqrt(moments[1]) + 1e-8), np.float32)
