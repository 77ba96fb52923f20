import numba

from chordwire.live.compiling import when_compiling


def test_only_a_run_that_compiles_says_so_and_once():
    said, double = [], numba.njit(lambda number: 2 * number)
    for _ in range(2):
        with when_compiling(lambda: said.append("compiling")):
            double(1)
        assert said == ["compiling"]
