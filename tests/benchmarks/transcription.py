"""Accuracy, delay and cost of Chordwire, Basic Pitch and aubio, on the same clips in one run.

    python tests/benchmarks/transcription.py FOLDER:PRESET... [--basic-pitch PYTHON] [--plot FILE]

A folder holds FLAC clips, each beside its .notes.csv. docs/methods/accuracy.md says how to get the
peers. Run it on a quiet machine.
"""

import argparse
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr
from matplotlib.figure import Figure

from chordwire import Transcriber
from chordwire.music.rates import HOP_S
from chordwire.offline.transcription import transcribe_recording
from chordwire.settings import Settings
from chordwire_training.evaluation.hearing import CARD_RATE_HZ, HeardNote, Hearing, hear
from chordwire_training.evaluation.notes import compare, summarize

RESPONSES = ("fast", "balanced", "careful")
PEERS = ("Basic Pitch", "aubio")
COLUMNS = ("f1", "f1_off", "f1_bent", "f1_settled", "velocity_r", "delay_ms", "delay_p95_ms", "cpu")
# aubio dates a note when it decides. It is given back its usual delay, as Chordwire takes its own.
AUBIO_DELAY_S = 0.045
AUBIO_HOP_SAMPLES = 128


def transcriber_for(preset, **options):
    # Sung labels give the pitch as sung, against 440 Hz, and not the note that was meant.
    return Transcriber(
        preset, CARD_RATE_HZ, 440 if "voice" in Path(preset).stem else None, **options
    )


def read_at_card_rate(clip):
    return soxr.resample(*soundfile.read(clip, dtype="float32"), CARD_RATE_HZ)


def by_chordwire(clips, preset, **options):
    return [
        hear(transcriber_for(preset, **options), read_at_card_rate(c), CARD_RATE_HZ) for c in clips
    ]


def peer_note(onset_s, offset_s, pitch, sent_s=np.nan):
    return HeardNote(onset_s, offset_s, pitch, 64, sent_s, pitch, pitch)


def by_whole_file(clips, preset):
    settings = Settings().changed({"preset": preset, "tuning": 440 if "voice" in preset else None})
    transcribe_recording(clips[0], settings)  # compiles
    for clip in clips:
        started_s = time.process_time()
        notes = transcribe_recording(clip, settings).notes
        cpu = (time.process_time() - started_s) / soundfile.info(clip).duration
        yield Hearing([peer_note(*note[:3]) for note in notes], cpu)


def by_basic_pitch(clips, python):
    command = [python, Path(__file__).with_name("peer_basic_pitch.py"), *clips]
    results = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return [
        Hearing(
            [peer_note(*n) for n in result["notes"]], result["cpu_s"] / soundfile.info(c).duration
        )
        for c, result in zip(clips, results, strict=True)
    ]


def by_aubio(clips):
    for clip in clips:
        sizes = ["-B", str(2 * AUBIO_HOP_SAMPLES), "-H", str(AUBIO_HOP_SAMPLES)]
        started_s, info = sum(os.times()[2:4]), soundfile.info(clip)
        text = subprocess.check_output(["aubionotes", "-i", clip, *sizes], text=True)
        cpu_s, hop_s = sum(os.times()[2:4]) - started_s, AUBIO_HOP_SAMPLES / info.samplerate
        rows = [list(map(float, row)) for row in map(str.split, text.splitlines()) if len(row) == 3]
        notes = [peer_note(a - AUBIO_DELAY_S, b - AUBIO_DELAY_S, p, a + hop_s) for p, a, b in rows]
        yield Hearing(notes, cpu_s / info.duration)


def score(clips, hearings):
    hearings = list(hearings)
    labels = [
        np.loadtxt(c.with_suffix(".notes.csv"), delimiter=",", skiprows=1, ndmin=2) for c in clips
    ]
    summary = summarize(
        [compare(*pair) for pair in zip(labels, (h.notes for h in hearings), strict=True)]
    )
    return summary | {"cpu": float(np.median([hearing.cpu for hearing in hearings]))}


def slowest_hops(clips, preset):
    """Return the 99.9th percentile of a hop's time, as a share of the sound in it."""
    hop, times_s = round(HOP_S * CARD_RATE_HZ), []
    for clip in clips[::3]:
        transcriber, audio = transcriber_for(preset), read_at_card_rate(clip)
        for start in range(0, len(audio), hop):
            started_s = time.perf_counter()
            transcriber.process(audio[start : start + hop])
            times_s.append(time.perf_counter() - started_s)
    return np.percentile(times_s, 99.9) / HOP_S


def plot(results, path):
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    axes = figure.subplots()
    for index, (name, systems) in enumerate(results.items()):
        colour, points = (
            f"C{index}",
            [(systems[r]["delay_ms"], systems[r]["f1"]) for r in RESPONSES],
        )
        axes.plot(*zip(*points, strict=True), "o-", color=colour, label=name)
        if "aubio" in systems:
            axes.plot(systems["aubio"]["delay_ms"], systems["aubio"]["f1"], "x", color=colour)
        if "Basic Pitch" in systems:
            axes.plot(
                1,
                systems["Basic Pitch"]["f1"],
                "<",
                color=colour,
                clip_on=False,
                transform=axes.get_yaxis_transform(),
            )
    axes.set_title(
        "Chordwire, fast to careful (dots); aubio (crosses); Basic Pitch, offline (right edge)",
        size=10,
    )
    axes.set(xlabel="median delay, ms", ylabel="note F1", xlim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend(fontsize=8, loc="lower left")
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="+", metavar="FOLDER:PRESET")
    parser.add_argument("--basic-pitch", metavar="PYTHON", help="the Python that has it")
    parser.add_argument("--plot", type=Path, help="also run the other responses, and draw them")
    options, results = parser.parse_args(), {}
    print(f"{'':26}", *(f"{column:>12}" for column in COLUMNS))
    for entry in options.sets:
        folder, preset = entry.rsplit(":", 1)
        clips, name = sorted(Path(folder).glob("*.flac")), Path(folder).name
        systems = results[name] = {
            response: score(clips, by_chordwire(clips, preset, response=response))
            for response in (RESPONSES if options.plot else ["balanced"])
        }
        systems["whole file"] = score(clips, by_whole_file(clips, preset))
        if options.basic_pitch:
            systems["Basic Pitch"] = score(clips, by_basic_pitch(clips, options.basic_pitch))
        if shutil.which("aubionotes"):
            systems["aubio"] = score(clips, by_aubio(clips))
        for system, scores in systems.items():
            print(f"{name:14}{system:12}", *(f"{scores.get(c, np.nan):12.4g}" for c in COLUMNS))
        cpu = systems["balanced"]["cpu"]
        ratios = [f"{cpu / s['cpu']:.2f} of {n}'s CPU" for n, s in systems.items() if n in PEERS]
        print(
            " " * 13, *ratios, f"99.9th hop {slowest_hops(clips, preset):.3f}", sep="  ", flush=True
        )
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
