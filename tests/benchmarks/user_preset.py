"""What a user's own preset gains over its base, and what training it costs.

    python tests/benchmarks/user_preset.py gain FOLDER [--base piano] [--swap] [--drive DB]
    python tests/benchmarks/user_preset.py cost FOLDER [--base piano] [--minutes 3]

FOLDER holds recordings beside their labels. `gain` trains on every other one, with and without
labels, and scores on the rest. `cost` trains on that many minutes, using recordings again if it
must. Both run the real command. Memory is read as on Linux.
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import soundfile
from rooms import RATE, clipped
from transcription import read_at_card_rate

from chordwire.files.audio import Recording
from chordwire_training.instrument.labels import labelled_recordings

COMMAND = [sys.executable, "-m", "chordwire"]
WAYS = ("plain", "labelled")


def train(clips, base, work, way):
    """Return the preset, and print what it cost."""
    (folder := work / way).mkdir()
    for number, (recording, labels) in enumerate(clips):
        shutil.copy(recording, folder / f"take-{number}{recording.suffix}")
        if way == "labelled":
            shutil.copy(labels, folder / f"take-{number}{labels.name[len(recording.stem) :]}")
    preset, started = work / f"{way}.yaml", time.monotonic()
    child = subprocess.Popen(
        [*COMMAND, "train", "instrument", folder, "-o", preset, "--base", base]
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"training failed with status {child.returncode}")
    print(
        f"{way}: {time.monotonic() - started:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} CPU s,"
        f" {usage.ru_maxrss / 1000:.0f} MB\n",
        flush=True,
    )
    return preset


def gain(clips, options, work):
    trained, tested = clips[options.swap :: 2], clips[1 - options.swap :: 2]
    ways = options.only or WAYS
    presets = [options.base, *(str(train(trained, options.base, work, way)) for way in ways)]
    scoring = [*(path for path, _ in tested), *(f"--preset={preset}" for preset in presets)]
    subprocess.run([*COMMAND, "evaluate", *scoring, "--json", work / "scores.json"], check=True)
    scores = json.loads((work / "scores.json").read_text())["scores"]
    for measure in ("f1", "f1_off"):
        base, *own = (scores[preset][measure] for preset in presets)
        for way, f1 in zip(ways, own, strict=True):
            print(f"{way}: {measure} {f1:.3f}, {f1 - base:+.3f} on the base's {base:.3f}")


def driven(clips, drive_db, work):
    for recording, labels in clips:
        sound = clipped(read_at_card_rate(recording), drive_db)
        soundfile.write(path := work / recording.name, sound, RATE)
        yield path, Path(shutil.copy(labels, work))


def cost(clips, options, work):
    chosen, total_s = [], 0
    for clip in itertools.cycle(clips):
        if total_s >= 60 * options.minutes:
            break
        chosen.append(clip)
        total_s += Recording(clip[0]).duration_s
    for way in options.only or WAYS:
        train(chosen, options.base, work, way)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=("gain", "cost"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--base", default="piano")
    parser.add_argument("--swap", action="store_true", help="exchange the two halves")
    parser.add_argument("--drive", type=float, help="first overdrive the sound by this many dB")
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--only", choices=WAYS, nargs=1, help="train in just this way")
    options = parser.parse_args()
    clips = [clip for clip in labelled_recordings([options.folder]).items() if clip[1]]
    if len(clips) < 2:
        raise SystemExit(f"{options.folder} needs two labelled recordings or more")
    with tempfile.TemporaryDirectory() as work:
        clips = list(driven(clips, options.drive, Path(work))) if options.drive else clips
        {"gain": gain, "cost": cost}[options.measure](clips, options, Path(work))


if __name__ == "__main__":
    main()
