"""CPU seconds of the whole `transcribe` command on a memo, a long take and 200 small files.

    python tests/benchmarks/file_speed.py FOLDER [--peer PYTHON] [--minutes 10]

The inputs are cut from the FLAC recordings in FOLDER. PYTHON is that of an environment with Basic
Pitch, whose time on the long take leaves out its start-up. Memory is read as on Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from chordwire.files.audio import read_audio

MEMO_S, SMALL_S, SMALL_FILES = 10, 1, 200


def transcribe(source):
    """Return the command's CPU seconds and its megabytes."""
    command = [sys.executable, "-m", "chordwire", "transcribe", source, "--overwrite", "-j", "1"]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"transcribe {source} failed with status {child.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    clips, rates = zip(*map(read_audio, sorted(options.folder.glob("*.flac"))), strict=True)
    sound, rate = np.concatenate(clips), rates[0]
    with tempfile.TemporaryDirectory() as work:
        memo, long, small = (Path(work, name) for name in ("memo.wav", "long.wav", "small"))
        soundfile.write(memo, sound[: MEMO_S * rate], rate)
        soundfile.write(long, np.resize(sound, round(60 * options.minutes * rate)), rate)
        small.mkdir()
        for number, piece in enumerate(np.resize(sound, (SMALL_FILES, SMALL_S * rate))):
            soundfile.write(small / f"{number}.wav", piece, rate)
        transcribe(memo)  # compiles
        costs = {}
        for path in (memo, small, long):
            costs[path], megabytes = transcribe(path)
            print(f"{path.stem:6} {costs[path]:6.2f} CPU s {megabytes:5.0f} MB", flush=True)
        if options.peer:
            peer = [options.peer, Path(__file__).with_name("peer_basic_pitch.py"), memo, long]
            peer_s = json.loads(subprocess.check_output(peer))[-1]["cpu_s"]
            print(f"Basic Pitch {peer_s:.2f} CPU s; ours is {costs[long] / peer_s:.2f} of that")


if __name__ == "__main__":
    main()
