"""A kernel that is bound to its state."""

import copy

import numpy as np
import pytest

from chordwire.kernel import kernel
from chordwire.kernel.binding import bound


def add_up(state, value):
    gain, (totals, counts) = state
    totals[1, 2] += gain * value
    counts[0] += 1
    return totals[1, 2] / counts[0]


@pytest.fixture
def engine_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(add_up, "__module__", "chordwire.notes.filter")
    return kernel(add_up)


def new_state(gain):
    return gain, (np.zeros((2, 3), np.float32), np.zeros(1, np.int64))


def test_each_binding_works_on_its_own_arrays_in_place(engine_kernel):
    state = new_state(2.0)
    doubled, tripled = (bound(engine_kernel, each, 0.0) for each in (state, new_state(3.0)))
    assert [doubled(1.0), tripled(1.0), doubled(3.0)] == [2, 3, 4]
    state[1][0][1, 2] = 28
    assert (doubled(1.0), state[1][1][0]) == (10, 3)


def test_a_copy_goes_on_by_itself(engine_kernel):
    first = bound(engine_kernel, new_state(1.0), 0.0)
    first(4.0)
    second = copy.deepcopy(first)
    assert not second.args[0][1].any()  # it holds no address of the first one's arrays
    assert (second(10.0), first(2.0)) == (7, 3)
