import subprocess
import sys

import pytest

from chordwire.live.process import switch_interval_s

STUCK_WITH_THE_GIL = """
import ctypes
from chordwire.live.process import exit_if_stuck

with exit_if_stuck(600):
    pass
print("went on", flush=True)
with exit_if_stuck(0.01):
    ctypes.PyDLL(None).sleep(600)
"""


@pytest.mark.parametrize(("platform", "step_us"), [("win32", 1000), ("darwin", 1), ("linux", 1)])
def test_the_switch_interval_is_short_but_never_rounds_to_nothing(platform, step_us):
    assert 0 < int(switch_interval_s(platform) * 1e6) // step_us * step_us <= 1000


def test_a_driver_that_deadlocks_cannot_keep_the_process():
    command = [sys.executable, "-c", STUCK_WITH_THE_GIL]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stdout, ended.stderr) == (1, "went on\n", "")
