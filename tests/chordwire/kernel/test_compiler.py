import gc
import subprocess
import sys

import numpy as np
import pytest

from chordwire.compiling import when_compiling
from chordwire.kernel import kernel


@kernel
def scaled(values, index, factor):
    if index >= len(values):
        raise IndexError("past the end")
    return values[index] * factor


def ends(values):
    return scaled(values, 0, 10) + scaled(values, 2, 100)


def test_a_called_kernel_is_compiled_once_for_all_constants_and_still_serves_python(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    said = []
    with when_compiling(lambda: said.append("compiling")):
        assert kernel(ends)(np.array([1, 2, 3])) == 310
        assert scaled(np.array([1, 2, 3]), 1, 2) == 4
    assert len(scaled._inner.signatures) == 1
    assert said == ["compiling"]
    assert gc.isenabled()
    with pytest.raises(IndexError, match="past the end"):
        kernel(ends)(np.array([1]))


def test_rocket_fft_is_whole_for_a_program_that_uses_it_too():
    script = """if True:
        import sys, chordwire.kernel.fft
        assert "scipy.fft" not in sys.modules
        import rocket_fft
        assert "scipy.fft" in sys.modules
    """
    subprocess.run([sys.executable, "-c", script], check=True)
