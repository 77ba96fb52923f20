"""No kernel of the engine allocates, and none is compiled while the music plays."""

import sys

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher
from numba.core.errors import NumbaError

from chordwire import Transcriber
from chordwire.kernel import kernel
from chordwire.kernel.views import viewed_as
from support.sounds import line, pluck


def test_only_the_trainers_kernels_may_allocate(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    def doubled(values):
        return (2 * values)[0]

    doubled.__module__ = "chordwire.notes.filter"
    with pytest.raises(NumbaError, match="NRT required"):
        kernel(doubled)(np.ones(4))
    doubled.__module__ = "chordwire_training.dictionary.coding"
    assert kernel(doubled)(np.ones(4)) == 2


@kernel
def half_word(values, row, column):
    halves = viewed_as(values, np.uint16)
    return halves[row, column], halves.shape, halves.strides


def test_a_view_is_numpys():
    values = np.random.default_rng(0).random((3, 4), np.float32)
    wanted = values.view(np.uint16)
    assert half_word(values, 2, 5) == (wanted[2, 5], wanted.shape, wanted.strides)


@pytest.mark.parametrize("preset", ["piano", "voice"])
def test_kernels_are_compiled_before_the_first_block(preset):
    transcriber = Transcriber(preset)
    kernels = [
        value
        for path, module in list(sys.modules.items())
        if path.startswith("chordwire.")
        for value in vars(module).values()
        if isinstance(value, Dispatcher)
    ]
    warmed = [len(compiled.signatures) for compiled in kernels]
    audio = line(pluck, [52, 55, 59, 64], 0.3)
    assert transcriber.process(audio, 0.1 * audio[::-1])
    assert [len(compiled.signatures) for compiled in kernels] == warmed
    assert all(compiled.targetoptions["nogil"] for compiled in kernels)
    assert not any(compiled.targetoptions["_nrt"] for compiled in kernels)
