import subprocess
import sys

STUCK_WITH_THE_GIL = """
import ctypes
from chordwire.live.process import exit_if_stuck

with exit_if_stuck(600):
    pass
print("went on", flush=True)
with exit_if_stuck(0.01):
    ctypes.PyDLL(None).sleep(600)
"""


def test_a_driver_that_deadlocks_cannot_keep_the_process():
    command = [sys.executable, "-c", STUCK_WITH_THE_GIL]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stdout, ended.stderr) == (1, "went on\n", "")
