"""A kernel bound to its state, which is converted from Python once and not on every call.

Numba reads each array of a tuple anew whenever Python passes it. For a hop's state of some fifty
arrays, that takes as long as the NMF.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, models, register_model, unbox

from chordwire.kernel.compiler import Kernel

# More than an array of four dimensions takes, or any number.
_WORDS_A_VALUE = 16
_WORD, _ROOM = cgutils.intp_t, types.intp[::1]


class _State(types.Tuple):  # type: ignore[misc]
    """A tuple to kernels. Python passes it with room for its native form."""

    def __new__(cls, _members: Any) -> "_State":
        return object.__new__(cls)


register_model(_State)(models.TupleModel)


@unbox(_State)  # type: ignore[untyped-decorator]
def _unbox_state(kind: Any, given: Any, c: Any) -> Any:
    """The first word of the room says whether the rest has been filled."""
    builder, state, room = c.builder, *(c.pyapi.tuple_getitem(given, index) for index in (0, 1))
    filled = c.context.make_array(_ROOM)(c.context, builder, c.unbox(_ROOM, room).value).data
    rest = builder.gep(filled, [_WORD(1)])
    native = builder.bitcast(rest, c.context.get_value_type(kind).as_pointer())
    with builder.if_then(cgutils.is_null(builder, builder.load(filled)), likely=False):
        builder.store(c.unbox(types.Tuple(kind.types), state).value, native)
        builder.store(_WORD(1), filled)
    return NativeValue(builder.load(native))


def _count_values(state: object) -> int:
    return sum(map(_count_values, state)) if isinstance(state, tuple) else 1


class _WithRoom(tuple[Any, ...]):
    """A state and the room for it. The room points into the state's arrays, so no copy keeps it."""

    def __new__(cls, state: tuple[Any, ...]) -> "_WithRoom":
        room = np.zeros(1 + _WORDS_A_VALUE * _count_values(state), np.intp)
        return super().__new__(cls, (state, room))

    def __reduce__(self) -> tuple[Any, ...]:
        return _WithRoom, (self[0],)


def bound(function: Callable[..., Any], state: tuple[Any, ...], *examples: object) -> Any:
    """Return an engine kernel with `state` as its first argument.

    Every call must pass the types of `examples`. The arrays of `state` may change only in place.
    """
    compiled = cast(Kernel, function)
    own, *kinds = map(compiled.typeof_pyval, (state, *examples))
    return partial(compiled.compile((_State(own.types), *kinds)), _WithRoom(state))
