"""An array's memory seen in another way, for kernels. Numba's `view` takes 0.1 s to compile."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


@intrinsic  # type: ignore[untyped-decorator]
def viewed_as(_context: Any, array: Any, kind: Any) -> Any:
    """Return `array.view(kind)`, for a contiguous array and a `kind` that is no wider."""
    result = array.copy(dtype=kind.dtype)
    parts = array.dtype.bitwidth // result.dtype.bitwidth
    if array.layout != "C" or not parts:
        return None

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        old = context.make_array(array)(context, builder, arguments[0])
        new = context.make_array(result)(context, builder)
        shape, strides = (cgutils.unpack_tuple(builder, each) for each in (old.shape, old.strides))
        shape[-1] = builder.mul(shape[-1], shape[-1].type(parts))
        strides[-1] = item_bytes = context.get_constant(types.intp, result.dtype.bitwidth // 8)
        data = builder.bitcast(old.data, new.data.type)
        # With no owner, the view must not outlive the call that has the array.
        populate_array(new, data, shape, strides, item_bytes, meminfo=None)
        return new._getvalue()

    return result(array, kind), emit
