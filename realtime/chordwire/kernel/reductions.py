"""Reductions for kernels to call. NumPy's own are slow to compile, and `max` allocates."""

import numpy as np

from chordwire.kernel import Floats, kernel


@kernel
def max_of(values: Floats) -> float:
    """Return the largest of one or more values."""
    most: float = values[0]
    for index in range(1, len(values)):
        most = max(most, values[index])
    return most


@kernel
def sum_of(values: Floats) -> np.float32:
    """Return their sum."""
    total = np.float32(0.0)
    for index in range(len(values)):
        total += values[index]
    return total
