"""The LV2 plugin in jalv, as a client of a JACK server."""

import re
import subprocess

from support.jack_server import require
from support.plugin import LV2_URI, engines_of

# In the order of the status output's values.
STATUSES = ("starting", "listening", "no engine", "stopped", "slow", "mismatch", "bad preset")


class Jalv:
    """Runs while in a `with` block, and is driven through jalv's prompt."""

    def __init__(self, server, name="plugin", **controls):
        require("jalv")
        self.server, self.name = server, name
        self._options = [f"{symbol}={value}" for symbol, value in controls.items()]

    def __enter__(self):
        options = [word for option in self._options for word in ("-c", option)]
        self.process = subprocess.Popen(
            ["stdbuf", "-oL", "jalv", "-x", "-n", self.name, *options, LV2_URI],
            env=self.server.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.communicate(timeout=30)
        finally:
            self.process.kill()

    @property
    def status(self):
        print("monitors", file=self.process.stdin, flush=True)
        line = next(line for line in self.process.stdout if "status = " in line)
        return STATUSES[round(float(line.partition(" = ")[2]))]

    @property
    def latency(self):
        """The delay of the MIDI output, as jalv has told JACK."""
        command = ["jack_lsp", "-l", f"{self.name}:lv2_events_out"]
        listing = subprocess.check_output(command, env=self.server.env, text=True)
        return max(map(int, re.findall(r"latency = \[ (\d+)", listing)))

    @property
    def engine(self):
        (pid,) = engines_of(self.process.pid)
        return pid

    def connect(self, audio_source, midi_destination):
        self.server.connect(audio_source, f"{self.name}:lv2_audio_in_1")
        self.server.connect(f"{self.name}:lv2_events_out", midi_destination)

    def set(self, symbol, value):
        print(f"set {symbol} {value}", file=self.process.stdin, flush=True)
