"""Run `chordwire live` for a long time under JACK, while CPU hogs come and go.

    export PYTHONPATH=realtime:offline_training:tests
    python tests/benchmarks/live_soak.py AUDIO [--minutes 15] [--backend jack] [LIVE OPTIONS]

AUDIO is looped. It fails if a note hangs, or if the last lap's notes come later than the first's.
"""

import argparse
import contextlib
import gc
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import mido
import numpy as np
import soxr

from chordwire.files.audio import read_audio
from support.jack_command import Stage, memory_mb
from support.jack_server import RATE, JackServer, left_hanging, note_ons

# It is their coming and going that tests the run, so the hogs mostly rest.
HOGGING_S, RESTING_S = 5, 15
# A lap starts at another place in the hop, which alone moves its notes by up to this.
SAME_DELAY_MS = 5


@contextlib.contextmanager
def hogs(count):
    processes = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.terminate()
            process.wait()


def lateness_ms(sent, origin, lap_frames, lap):
    """Return how much later each note of the first lap comes in `lap`."""
    first = [on for on in sent if on.time < origin + lap_frames]
    gaps = [
        again.time - on.time - lap * lap_frames
        for on in first
        for again in sent
        if again.note == on.note
    ]
    return np.array([1000 * gap / RATE for gap in gaps if abs(gap) < RATE / 10]), len(first)


def by_channel(messages):
    return dict(sorted(Counter(message.channel + 1 for message in messages).items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audio", type=Path)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--hogs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--backend", choices=("portaudio", "jack"), default="portaudio")
    parser.add_argument("--period", type=int, default=128)
    parser.add_argument("--synchronous", action="store_true", help="wait for late clients")
    options, for_live = parser.parse_known_args()

    audio = np.pad(soxr.resample(*read_audio(options.audio), RATE), (RATE, 0))
    laps = max(round(60 * options.minutes * RATE / len(audio)), 3)
    server = JackServer("soak", period=options.period, synchronous=options.synchronous)
    gc.disable()  # A collection would stall the player and the recorder.
    with tempfile.TemporaryDirectory() as name, server, Stage(server, Path(name)) as stage:

        def play_until(frame):
            stage.wait_for(lambda: stage.player.position >= frame, "the laps", 60 + frame / RATE)

        stage.start(options.backend, *for_live)
        stage.player.play(audio, loop=True)
        play_until(len(audio))
        first_mb, last_lap = memory_mb(stage.process.pid)[0], (laps - 1) * len(audio)
        while stage.player.position < last_lap:
            with hogs(options.hogs):
                play_until(min(stage.player.position + HOGGING_S * RATE, last_lap))
            play_until(min(stage.player.position + RESTING_S * RATE, last_lap))
        play_until(laps * len(audio))
        last_mb = memory_mb(stage.process.pid)[0]
        began = time.monotonic()
        status = stage.stop()
        stop_s = time.monotonic() - began

        sent = stage.recorder.messages
        hanging, kept = left_hanging(sent), note_ons(mido.MidiFile(stage.take))
        late_ms, first = lateness_ms(
            note_ons(sent, 0), stage.player.start_frame, len(audio), laps - 1
        )
        print(
            f"{laps * len(audio) / RATE / 60:.1f} minutes: {len(note_ons(sent))} notes arrived, "
            f"{len(kept)} are in the take, {len(hanging)} hang\n"
            f"by channel: {by_channel(note_ons(sent))} and {by_channel(kept)}; "
            f"load average {os.getloadavg()[2]:.1f}\n"
            f"the last lap has {len(late_ms)} of the first's {first} notes, "
            f"{np.median(late_ms):+.1f} ms later\n"
            f"peak memory {first_mb:.0f} MB after the first lap and {last_mb:.0f} MB at the end\n"
            f"exit status {status} after {stop_s:.1f} s. {stage.errors.splitlines()[-1]}"
        )
    steady = len(late_ms) > first / 2 and abs(np.median(late_ms)) <= SAME_DELAY_MS
    sys.exit(0 if steady and not hanging and not status else 1)


if __name__ == "__main__":
    main()
