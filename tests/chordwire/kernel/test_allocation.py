"""No kernel on the way from sound to notes allocates."""

import sys
from collections import Counter

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import _nrt_python, rtsys

from chordwire import Transcriber
from chordwire.kernel import kernel
from support.sounds import line, pluck


def count_arrays(value):
    return (
        sum(map(count_arrays, value)) if isinstance(value, tuple) else isinstance(value, np.ndarray)
    )


def counted(name, compiled, allocations):
    def call(*arguments):
        before = rtsys.get_allocation_stats().alloc
        result = compiled(*arguments)
        # Numba wraps each array that it is handed in a small record.
        allocations[name] += rtsys.get_allocation_stats().alloc - before - count_arrays(arguments)
        return result

    return call


@pytest.fixture
def allocations():
    _nrt_python.memsys_enable_stats()
    yield Counter()
    _nrt_python.memsys_disable_stats()


@kernel
def doubled_sum(values):
    return (2 * values).sum()


def test_the_count_sees_a_temporary_array(allocations):
    doubled_sum(np.ones(4))
    counted("doubled_sum", doubled_sum, allocations)(np.ones(4))
    assert allocations["doubled_sum"] == 1


@pytest.mark.parametrize("preset", ["piano", "voice"])
def test_kernels_allocate_nothing_and_are_compiled_before_the_first_block(
    preset, allocations, monkeypatch
):
    transcriber = Transcriber(preset)
    kernels = {
        (module, name): value
        for path, module in list(sys.modules.items())
        if path.startswith("chordwire.")
        for name, value in vars(module).items()
        if isinstance(value, Dispatcher)
    }
    warmed = [len(compiled.signatures) for compiled in kernels.values()]
    for (module, name), compiled in kernels.items():
        monkeypatch.setattr(
            module, name, counted(f"{module.__name__}.{name}", compiled, allocations)
        )
    audio = line(pluck, [52, 55, 59, 64], 0.3)
    assert transcriber.process(audio, 0.1 * audio[::-1])
    assert {"chordwire.evidence.estimator.estimate", "chordwire.notes.filter.filter_notes"} < set(
        allocations
    )
    assert not any(allocations.values()), allocations
    assert [len(compiled.signatures) for compiled in kernels.values()] == warmed
    assert all(compiled.targetoptions["nogil"] for compiled in kernels.values())
