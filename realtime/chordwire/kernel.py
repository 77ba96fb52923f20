"""How per-hop code is compiled, and the array types that it takes."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Flags = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile `function` to run without the GIL, and cache the result on disk.

    Numba's cache does not notice a change in another file, so kernels that call each other share
    a file. Full fastmath would make `isnan` always false; these two flags vectorise as well.
    """
    compile_ = numba.njit(
        nogil=True, cache=True, fastmath={"reassoc", "contract"}, error_model="numpy"
    )
    return cast(_Function, compile_(function))
