"""The LV2 plugin in jalv, as a client of a JACK server."""

import contextlib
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
        with contextlib.suppress(BrokenPipeError):
            self.process.communicate()

    @property
    def status(self):
        return STATUSES[self._outputs()["status"]]

    @property
    def latency(self):
        return self._outputs()["lv2_latency"]

    @property
    def engine(self):
        (pid,) = engines_of(self.process.pid)
        return pid

    def connect(self, audio_source, midi_destination):
        self.server.connect(audio_source, f"{self.name}:lv2_audio_in_1")
        self.server.connect(f"{self.name}:lv2_events_out", midi_destination)

    def set(self, symbol, value):
        print(f"set {symbol} {value}", file=self.process.stdin, flush=True)

    def _outputs(self):
        print("monitors", file=self.process.stdin, flush=True)
        outputs = {}
        while "status" not in outputs:
            line = self.process.stdout.readline()
            assert line, "jalv has ended"
            symbol, _, value = line.lstrip("> ").partition(" = ")
            if symbol in ("lv2_latency", "status"):
                outputs[symbol] = round(float(value))
        return outputs
