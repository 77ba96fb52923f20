"""Hours of sound through the engine: memory must stay flat, and time must not drift.

    PYTHONPATH=realtime:tests python tests/benchmarks/engine_soak.py session FOLDER [--minutes 120]
    PYTHONPATH=realtime:tests python tests/benchmarks/engine_soak.py file [--minutes 120]
    PYTHONPATH=realtime:tests python tests/benchmarks/engine_soak.py drift [--minutes 10]

`session` loops FOLDER's recordings of singing through a session with a band, the built-in sound and
its echo, by ear or round and round a `--song`. `file` compares the peak memory of `chordwire
transcribe` on one minute and on a long recording. `drift` transcribes a pluck a second at four
sample rates. Memory is read as on Linux.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import soxr

from chordwire import Session
from chordwire.files.audio import find_recordings, read_audio
from chordwire.files.midi import read_midi
from support.long_takes import PITCH, PLUCK_AT_S, onset_errors_s, write_plucks
from support.sounds import mix, pluck
from support.synth import Synth

RATE = 44_100
BLOCK_FRAMES = 1024
ECHO_LEVEL = 0.1
MOST_GROWTH_MB = 5
MOST_DRIFT_S = 0.002
# The command reports its own peak, since a child's ru_maxrss starts from that of its parent.
WITH_STATUS = """
import atexit, runpy
atexit.register(lambda: print(open("/proc/self/status").read()))
runpy.run_module("chordwire", run_name="__main__")
"""


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def soak_session(options):
    """Each minute is 56 s of singing, and then a pluck amid silence to check the clock by."""
    songs = [soxr.resample(*read_audio(path), RATE) for path in find_recordings(options.folder)]
    singing = np.concatenate(songs)
    marker = mix([(2 + PLUCK_AT_S, pluck(PITCH, 0.4, RATE))], RATE, seconds=4)
    song = {"song": options.song, "loop": "all"} if options.song else {}
    session, synth = Session(RATE, sound=True, pattern="pop", **song), Synth()
    speaker = np.zeros(BLOCK_FRAMES, np.float32)
    memory_mb, costs, errors_s, notes = [], [], [], Counter()
    for minute in range(options.minutes):
        began = time.process_time()
        excerpt = np.resize(np.roll(singing, -minute * 56 * RATE), 56 * RATE)
        sound = np.concatenate([excerpt, marker])
        due_s = 60 * minute + 58 + PLUCK_AT_S
        for start in range(0, len(sound), BLOCK_FRAMES):
            block = sound[start : start + BLOCK_FRAMES]
            played = speaker[: len(block)]
            events = session.process(block + ECHO_LEVEL * played, played)
            speaker[: len(block)] = session.render(len(block))
            synth.play(events)
            for at_s, message, _ in events:
                if message.type == "note_on":
                    notes[message.channel + 1] += 1
                    if message.channel == 0 and abs(at_s - due_s) < 0.1:
                        errors_s.append(at_s - due_s)
        del excerpt, sound, block
        memory_mb.append(resident_mb())
        costs.append((time.process_time() - began) / 60)
    at_rest = synth.play(session.flush()).at_rest
    part = max(options.minutes // 4, 1)
    growth_mb = max(memory_mb[1:]) - memory_mb[1]
    drift_s = np.median(errors_s[-part:]) - np.median(errors_s[:part])
    print(f"{session.time / 60:.0f} minutes, notes by channel {dict(notes)}, all ended: {at_rest}")
    print(f"memory: {memory_mb[1]:.1f} MB after 2 minutes, at most {growth_mb:.1f} MB more later")
    print(f"drift of {len(errors_s)} plucks, last quarter against first: {1000 * drift_s:+.2f} ms")
    print("each pluck, in ms:", *(f"{1000 * error_s:+.0f}" for error_s in errors_s))
    print(f"CPU seconds a second: {np.mean(costs[:part]):.3f}, then {np.mean(costs[-part:]):.3f}")
    return at_rest and growth_mb < MOST_GROWTH_MB and abs(drift_s) < MOST_DRIFT_S


def transcribe_plucks(minutes, rate):
    """Return the command's peak memory in MB, and whether it kept time."""
    with tempfile.TemporaryDirectory() as folder:
        path = write_plucks(Path(folder, "plucks.wav"), 60 * minutes, rate)
        command = [sys.executable, "-c", WITH_STATUS, "transcribe", "--preset", "guitar", path]
        status = subprocess.check_output(command, text=True)
        errors_s = onset_errors_s(read_midi(path.with_suffix(".mid")).notes)
    first_s, last_s = np.median(errors_s[:10]), np.median(errors_s[-10:])
    peak_mb = int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024 / 1e6
    print(
        f"{minutes} minutes at {rate} Hz: {len(errors_s)} of {60 * minutes} plucks, the first "
        f"{1000 * first_s:+.1f} ms and the last {1000 * last_s:+.1f} ms off; peak {peak_mb:.1f} MB"
    )
    return peak_mb, len(errors_s) == 60 * minutes and abs(last_s - first_s) < MOST_DRIFT_S


def soak_file(options):
    Session(preset="guitar")  # so that neither run has to compile
    short_mb, _ = transcribe_plucks(1, 22_050)
    long_mb, steady = transcribe_plucks(options.minutes, 22_050)
    return steady and long_mb - short_mb < MOST_GROWTH_MB


def measure_drift(options):
    runs = [transcribe_plucks(options.minutes, rate) for rate in (22_050, 44_100, 48_000, 96_000)]
    return all(steady for _, steady in runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    modes = parser.add_subparsers(required=True)
    runs = {"session": (soak_session, 120), "file": (soak_file, 120), "drift": (measure_drift, 10)}
    for name, (run, minutes) in runs.items():
        mode = modes.add_parser(name)
        mode.add_argument("--minutes", type=int, default=minutes)
        mode.set_defaults(run=run)
    modes.choices["session"].add_argument("folder", type=Path)
    modes.choices["session"].add_argument("--song", type=Path)
    options = parser.parse_args()
    sys.exit(not options.run(options))


if __name__ == "__main__":
    main()
