"""The real `chordwire live`, in a process of its own, between a player and a MIDI recorder."""

import re
import signal
import subprocess
import sys
from pathlib import Path

from support.jack_server import MidiRecorder, Player, wait_until

# Where the sound goes in, and where the MIDI comes out.
PORTS = {
    "portaudio": ("PortAudio:in_0", "Chordwire:Chordwire"),
    "jack": ("Chordwire:audio_in", "Chordwire:midi_out"),
}
# A first run compiles the engine, on a machine that may be busy.
START_S = 600


def live_command(folder, backend, *options):
    options = ["--backend", backend, "--takes", folder, *options]
    return [sys.executable, "-m", "chordwire", "live", *map(str, options)]


def memory_mb(pid):
    """Return the peak resident memory of a process, and then of each of its children.

    It leaves out the JACK server's shared memory, which each copy of libjack maps whole.
    """
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    statuses = [Path(f"/proc/{each}/status").read_text() for each in (pid, *children)]
    sizes_kb = [dict(re.findall(r"(\w+):\s*(\d+) kB", status)) for status in statuses]
    return [(int(size["VmHWM"]) - int(size["RssShmem"])) / 1024 for size in sizes_kb]


class Stage:
    """A player and a recorder on `server`. `start` puts the command between them."""

    def __init__(self, server, folder):
        self.server, self.folder = server, folder
        self.player, self.recorder = Player(server), MidiRecorder(server)
        self.process = None

    def start(self, backend, *options):
        with (self.folder / "out").open("w") as out, (self.folder / "err").open("w") as err:
            self.process = subprocess.Popen(
                live_command(self.folder, backend, *options),
                env=self.server.env,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
        self.wait_for(lambda: "Listening" in self.errors, "it to listen", START_S)
        self.patch(backend)

    def patch(self, backend):
        audio_in, midi_out = PORTS[backend]
        self.server.connect("player:out", audio_in, START_S)
        self.server.connect(midi_out, "recorder:in")
        # PortAudio's ports can be patched before it starts, which it does by this connection.
        port = self.server.control.get_port_by_name(audio_in)
        connections = self.server.control.get_all_connections
        self.wait_for(lambda: len(connections(port)) > 1, "the stream to start")

    def wait_for(self, condition, what, timeout_s=60):
        def met():
            assert not self.process or self.process.poll() is None, self.errors
            return condition()

        return wait_until(met, what, timeout_s)

    def stop(self, number=signal.SIGINT):
        """Return the exit status, once the last messages have reached the recorder."""
        self.process.send_signal(number)
        status = self.process.wait(60)
        self.drain()
        return status

    def drain(self):
        cycles = self.recorder.cycles
        wait_until(lambda: self.recorder.cycles > cycles + 2, "the server to run on")

    @property
    def lines(self):
        return (self.folder / "out").read_text()

    @property
    def errors(self):
        return (self.folder / "err").read_text()

    @property
    def take(self):
        (path,) = self.folder.glob("take-*.mid")
        return path

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            try:
                self.process.wait(20)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()
        self.server.close_clients()
