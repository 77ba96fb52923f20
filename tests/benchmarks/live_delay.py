"""Measure what the live path adds to the engine's own delay, and how it starts and fails.

    export PYTHONPATH=realtime:offline_training:tests
    python tests/benchmarks/live_delay.py AUDIO [--preset guitar]

AUDIO plays through a JACK server that does not wait for late clients, so use a quiet machine.
The engine's own delay comes from feeding the run's recording to a `Session`, hop by hop.
"""

import argparse
import gc
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr

from chordwire import Session
from chordwire.files.audio import read_audio
from support.jack_command import START_S, Stage, live_command, memory_mb
from support.jack_server import RATE, JackServer, left_hanging, note_ons
from support.terminal import Terminal

# Enough of the sound to find its place in the clip.
WINDOW_FRAMES = 64


def decisions(heard, preset):
    """Yield the frame at which the engine decides on each note, and the note."""
    session, frame = Session(RATE, preset=preset, chords=False), 0
    while frame < len(heard):
        block = heard[frame : frame + session.frames_to_hop]
        frame += len(block)
        for on in note_ons(event.message for event in session.process(block)):
            yield frame, on.note


def added_delays_ms(stage, audio, preset):
    heard = soundfile.read(stage.take.with_suffix(".wav"), dtype="float32")[0]
    lead = np.flatnonzero(heard)[0] - np.flatnonzero(audio)[0]
    sent, delays = note_ons(stage.recorder.messages, 0), []
    windows = np.lib.stride_tricks.sliding_window_view(audio, WINDOW_FRAMES)
    decided = list(decisions(heard, preset))
    for frame, note in decided:
        # PortAudio does not count the cycles that it missed, so each note is found afresh.
        places = frame - lead - WINDOW_FRAMES + stage.server.period * np.arange(-200, 200)
        places = places[(places >= 0) & (places < len(windows))]
        errors = np.abs(windows[places] - heard[frame - WINDOW_FRAMES : frame]).sum(axis=1)
        due = stage.player.start_frame + places[errors.argmin()] + WINDOW_FRAMES
        late = [on.time - due for on in sent if on.note == note and abs(on.time - due) < RATE / 20]
        delays += sorted(late, key=abs)[:1]
    return 1000 * np.array(delays) / RATE, len(decided)


def measure(stage, audio, backend, preset, *, screen):
    options = ["--preset", preset, "--record", "--screen" if screen else "--no-screen"]
    began = time.monotonic()
    with Terminal(live_command(stage.folder, backend, *options), stage.server.env) as terminal:
        terminal.wait_until(lambda: b"Listening" in terminal.output, START_S)
        stage.patch(backend)
        start_s = time.monotonic() - began
        if screen:
            terminal.wait_until(lambda: "panic" in terminal.text, START_S)
        # Reading the terminal in this process would keep the GIL from the player.
        with subprocess.Popen("cat", stdin=terminal._master, stdout=subprocess.DEVNULL) as reader:
            try:
                stage.player.play(audio)
                cycles = stage.recorder.cycles
                stage.player.wait()
                due = stage.player.position // stage.server.period
                missed = max(due - (stage.recorder.cycles - cycles), 0)
            finally:
                reader.terminate()
        engine_mb, *screen_mb = memory_mb(terminal.process.pid)
        terminal.process.send_signal(signal.SIGINT)
        terminal.wait_until(lambda: b"Saved" in terminal.output)
        terminal.wait_until(lambda: terminal.process.poll() is not None)
        load = re.search(rb"load \d+%", terminal.output)[0].decode()
    stage.drain()
    delays_ms, decided = added_delays_ms(stage, audio, preset)
    median, hanging = np.median(delays_ms), left_hanging(stage.recorder.messages)
    print(
        f"{backend:9} {'screen' if screen else 'lines':6} added delay: median {median:.2f} ms, "
        f"95th percentile {np.percentile(delays_ms, 95):.2f} ms, "
        f"{np.mean(np.abs(delays_ms - median) <= 0.5):.0%} within a band of 1 ms "
        f"({len(delays_ms)} of {decided} notes, {len(hanging)} hang)\n"
        f"{'':16} listening after {start_s:.1f} s, {engine_mb:.0f} + {sum(screen_mb):.0f} MB, "
        f"{load}, {missed} cycles missed while playing"
    )


def measure_exit(stage, backend):
    stage.start(backend)
    time.sleep(1)
    began = time.monotonic()
    stage.server.stop()
    status = stage.process.wait(60)
    print(f"{backend:9} exits with {status}, {time.monotonic() - began:.1f} s after the server")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audio", type=Path)
    parser.add_argument("--preset", default="guitar")
    parser.add_argument("--period", type=int, default=128)
    parser.add_argument("--backend", action="append", choices=("portaudio", "jack"))
    options = parser.parse_args()

    audio = soxr.resample(*read_audio(options.audio), RATE)
    # In 24 bits the recording is exact, and so its hops are counted from the same first sound.
    audio = np.pad(np.rint(audio * (0.9 / np.abs(audio).max()) * 2**23) / 2**23, RATE)
    Session(RATE)  # fills Numba's cache
    gc.disable()  # A collection would stall the player and the recorder.
    for backend in options.backend or ("portaudio", "jack"):
        for screen in (False, True, None):
            server = JackServer("delay", period=options.period, synchronous=False)
            with tempfile.TemporaryDirectory() as name, server, Stage(server, Path(name)) as stage:
                if screen is None:
                    measure_exit(stage, backend)
                else:
                    measure(stage, audio, backend, options.preset, screen=screen)


if __name__ == "__main__":
    main()
