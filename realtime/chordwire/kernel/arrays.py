"""Arrays that kernels read fastest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_LINE_BYTES = 64


def aligned(shape: tuple[int, ...], kind: type = np.float32) -> NDArray[Any]:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape))
    room: NDArray[Any] = np.zeros(size + _LINE_BYTES, kind)
    start = -room.ctypes.data % _LINE_BYTES // room.itemsize
    return room[start : start + size].reshape(shape)
