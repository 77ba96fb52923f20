"""The few kinds of random draw that every generator here uses."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

_Item = TypeVar("_Item")


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """Draw a time, a frequency or a depth: something heard by its ratio."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def pick(rng: Generator, items: Sequence[_Item]) -> _Item:
    """Draw one of `items`."""
    return items[int(rng.integers(len(items)))]


def pick_by_share(rng: Generator, shares: Mapping[_Item, float]) -> _Item:
    """Draw a key of `shares`, in proportion to its value."""
    edges = np.cumsum(list(shares.values()))
    return list(shares)[int(np.searchsorted(edges, rng.random() * edges[-1], side="right"))]


def wander(rng: Generator, length: int, smoothing: float) -> NDArray[np.float64]:
    """Draw a curve of spread 1 that takes about `smoothing` steps to change."""
    curve = gaussian_filter1d(rng.standard_normal(length), smoothing, mode="wrap")
    return np.asarray(curve * math.sqrt(2 * math.sqrt(math.pi) * smoothing))
