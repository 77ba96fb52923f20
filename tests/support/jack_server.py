"""A real JACK server with the dummy driver, and a player and MIDI ports to test against it."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import mido
import numpy as np
import pytest

RATE = 48_000
NO_ALSA_DEVICES = str(Path(__file__).with_name("no_devices.conf"))


def wait_until(condition, what, timeout_s=60.0):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value


def require(program):
    """Skip on a machine without `program`, but never in CI."""
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


class JackServer:
    """Runs while in a `with` block. Start programs with `env=server.env` to reach it.

    JACK has 8 slots for servers, and a killed one keeps its slot until its name is used again, so
    give each test file one fixed name. A synchronous server waits for late clients, which keeps
    results right on a busy machine and hides their timing.
    """

    def __init__(self, name, *, rate=RATE, period=256, synchronous=True, real_time=True):
        self.name = f"chordwire-{name}{os.environ.get('PYTEST_XDIST_WORKER', '')}"
        self.rate, self.period = rate, period
        self.variables = {
            "JACK_DEFAULT_SERVER": self.name,
            "JACK_NO_START_SERVER": "1",
            "JACK_NO_AUDIO_RESERVATION": "1",
            # On a desktop, ALSA would otherwise give PortAudio its default and RtMidi its system.
            "ALSA_CONFIG_PATH": NO_ALSA_DEVICES,
        }
        # Each client locks a buffer for every possible port, which by default takes 100 MB.
        self._options = ["-R" if real_time else "-r", "--port-max", "128", *["-S"] * synchronous]
        self._clients = []

    @property
    def env(self):
        return os.environ | self.variables

    def __enter__(self):
        require("jackd")
        import fcntl

        # Clients of one name that open at once can fail, even on different servers: take turns.
        self._turn = Path(tempfile.gettempdir(), f"chordwire-jack-{os.getuid()}.lock").open("w")
        fcntl.lockf(self._turn, fcntl.LOCK_EX)
        driver = ["-d", "dummy", "-r", str(self.rate), "-p", str(self.period)]
        # A server that outlived a killed test run would keep its name from the next.
        tied = ["setpriv", "--pdeathsig", "TERM"] if shutil.which("setpriv") else []
        self.process = subprocess.Popen(
            [*tied, "jackd", "-n", self.name, *self._options, *driver],
            env=self.env,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            self.control = wait_until(self._first_client, "jackd", 20)
        except BaseException:
            self.stop()
            self._turn.close()
            raise
        return self

    def __exit__(self, *_):
        import jack

        with self._turn:
            self.close_clients()
            if self.process.poll() is None:
                with contextlib.suppress(jack.JackError):
                    self.control.activate()  # See JackConnection.close.
            self._close(self.control)
            self.stop()

    def _close(self, client):
        import jack

        if self.process.poll() is not None:
            client._ptr = jack._ffi.NULL  # As JackConnection.close does.
        client.close()

    def _first_client(self):
        import jack

        assert self.process.poll() is None, f"jackd did not start; is {self.name} running already?"
        jack.set_error_function(lambda _: None)
        with contextlib.suppress(jack.JackOpenError):
            return jack.Client("test-control", servername=self.name, no_start_server=True)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def client(self, name):
        import jack

        client = jack.Client(name, servername=self.name, no_start_server=True)
        self._clients.append(client)
        return client

    def close_clients(self):
        """Remove the players and ports of one test, so that the server can serve the next."""
        while self._clients:
            self._close(self._clients.pop())

    def connect(self, source, destination, timeout_s=60.0):
        """Connect the first ports that match two regular expressions, once both are active."""
        import jack

        def connected():
            outputs = self.control.get_ports(source, is_output=True)
            inputs = self.control.get_ports(destination, is_input=True)
            with contextlib.suppress(jack.JackError, IndexError):
                if inputs[0] not in self.control.get_all_connections(outputs[0]):
                    self.control.connect(outputs[0], inputs[0])
                return True

        wait_until(connected, f"{source} -> {destination}", timeout_s)


class Player:
    """Plays mono audio from the port `player:out`, locked to the frame clock."""

    def __init__(self, server):
        self._client = server.client("player")
        self._port = self._client.outports.register("out")
        self._audio = None
        self._loop = False
        self.start_frame = None
        self.position = 0
        self._client.set_process_callback(self._process)
        self._client.activate()

    def play(self, audio, *, loop=False):
        self._audio, self.start_frame, self.position, self._loop = None, None, 0, loop
        self._audio = np.asarray(audio, np.float32)

    def wait(self, tail_s=0.0):
        """Return once the audio and `tail_s` of silence have been played."""
        rate = self._client.samplerate
        end = len(self._audio) + tail_s * rate
        wait_until(lambda: self.position >= end, "the audio to end", 30 + 3 * end / rate)

    def _process(self, frames):
        out, audio = self._port.get_array(), self._audio
        out.fill(0)
        if audio is None:
            return
        if self.start_frame is None:
            self.start_frame = self._client.last_frame_time
        position = self._client.last_frame_time - self.start_frame
        if self._loop:
            out[:] = audio.take(np.arange(position, position + frames), mode="wrap")
        else:
            block = audio[position : position + frames]
            out[: len(block)] = block
        self.position = position + frames


class AudioRecorder:
    """Records the port `tape:in`. `audio()` starts at `start_frame`."""

    def __init__(self, server):
        self._client = server.client("tape")
        self._port = self._client.inports.register("in")
        self._blocks = []
        self._client.set_process_callback(self._process)
        self._client.activate()

    def _process(self, _frames):
        self._blocks.append((self._client.last_frame_time, self._port.get_array().copy()))

    @property
    def start_frame(self):
        return self._blocks[0][0]

    def audio(self):
        blocks = list(self._blocks)
        audio = np.zeros(blocks[-1][0] + len(blocks[-1][1]) - self.start_frame, np.float32)
        for frame, block in blocks:
            audio[frame - self.start_frame :][: len(block)] = block
        return audio


class MidiRecorder:
    """Records the port `recorder:in`. `messages` are mido's, with the JACK frame as `time`."""

    def __init__(self, server):
        self._client = server.client("recorder")
        self._port = self._client.midi_inports.register("in")
        self._received = []
        self.cycles = 0
        self._client.set_process_callback(self._process)
        self._client.activate()

    def _process(self, _frames):
        now = self._client.last_frame_time
        self._received += [(now + at, bytes(d)) for at, d in self._port.incoming_midi_events()]
        self.cycles += 1

    @property
    def messages(self):
        return [mido.Message.from_bytes(data, time=frame) for frame, data in list(self._received)]


class MidiSender:
    """Sends from the port `sender:out`."""

    def __init__(self, server):
        self._client = server.client("sender")
        self._port = self._client.midi_outports.register("out")
        self.waiting = []
        self._client.set_process_callback(self._process)
        self._client.activate()

    def send(self, timed_messages):
        """Send (seconds, message) pairs in order. Return the frame at which 0 s falls."""
        rate = self._client.samplerate
        start = self._client.frame_time + rate // 10
        self.waiting += [(start + round(at * rate), m.bytes()) for at, m in timed_messages]
        return start

    def _process(self, frames):
        self._port.clear_buffer()
        now = self._client.last_frame_time
        while self.waiting and self.waiting[0][0] < now + frames:
            frame, data = self.waiting.pop(0)
            self._port.write_midi_event(max(0, frame - now), data)


def note_ons(messages, channel=None):
    return [
        message
        for message in messages
        if message.type == "note_on" and message.velocity and channel in (None, message.channel)
    ]


def left_hanging(messages):
    """Return the (channel, note) pairs still down, and (channel, "bend") for bends off centre."""
    held = {}
    for message in messages:
        if message.type in ("note_on", "note_off"):
            held[message.channel, message.note] = message.type == "note_on" and message.velocity
        elif message.type == "pitchwheel":
            held[message.channel, "bend"] = message.pitch
    return {key for key, down in held.items() if down}
