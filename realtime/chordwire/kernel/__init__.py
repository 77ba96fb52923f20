"""How per-hop code is compiled, and the array types that it takes."""

from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel.compiler import Kernel

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Flags = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile `function` on its first call, to run without the GIL, and keep the result on disk.

    It may call kernels in any file. Write loops: array expressions, `a[:] = b` and reductions such
    as `a.max()` are slow to compile, and most allocate, which in the engine does not compile.
    """
    return cast(_Function, Kernel(function))
