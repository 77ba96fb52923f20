"""What `chordwire transcribe` costs on a 10 s memo, the first time and afterwards.

    python tests/benchmarks/start_up.py [PYTHON...] [--memo FILE] [--runs 7]

Each PYTHON is the interpreter of another installation, to compare with in the same run. The
installations take turns, so that a busy machine slows them alike. It needs a POSIX system.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import soundfile

from support.sounds import line, sing


def cost(python, memo, cache):
    """Return the CPU and wall seconds of one run."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": ""}
    command = [python, "-m", "chordwire", "transcribe", memo, "-o", f"{cache}.mid", "--overwrite"]
    before, began_s = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return cpu_s, time.perf_counter() - began_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="*", metavar="PYTHON")
    parser.add_argument("--memo", type=Path)
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    pythons = [sys.executable, *options.others]
    with tempfile.TemporaryDirectory() as folder:
        memo = options.memo or Path(folder, "memo.wav")
        if not options.memo:
            soundfile.write(memo, line(sing, [60, 62, 64, 65, 67] * 4, 0.49), 48_000)
        rounds = [
            [cost(python, memo, Path(folder, str(index))) for index, python in enumerate(pythons)]
            for _ in range(1 + options.runs)
        ]
    print("first CPU s | first wall s | later CPU s | later wall s | our share of the CPU | python")
    ours = None
    for python, (first, *later) in zip(pythons, zip(*rounds, strict=True), strict=True):
        row = (*first, *map(statistics.median, zip(*later, strict=True)))
        ours = ours or row
        shares = f"{ours[0] / row[0]:.2f}, {ours[2] / row[2]:.2f}"
        print(*(f"{seconds:.2f}" for seconds in row), shares, python, sep=" | ")


if __name__ == "__main__":
    main()
