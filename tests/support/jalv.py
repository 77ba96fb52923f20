"""The LV2 plugin in jalv, as a client of a JACK server."""

import subprocess
import threading

from support.jack_server import require
from support.plugin import LV2_URI, engines_of

# In the order of the status output's values.
STATUSES = ("starting", "listening", "no engine", "stopped", "slow", "mismatch", "bad preset")


class Jalv:
    """Runs while in a `with` block. `statuses` lists each change of the status output."""

    def __init__(self, server, name="plugin", **controls):
        require("jalv")
        self.server, self.name = server, name
        self.statuses = ["starting"]
        self.latency = None
        self._options = [
            word for pair in controls.items() for word in ("-c", "{}={}".format(*pair))
        ]

    def __enter__(self):
        self.process = subprocess.Popen(
            ["stdbuf", "-oL", "jalv", "-p", "-x", "-n", self.name, *self._options, LV2_URI],
            env=self.server.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        threading.Thread(target=self._read_outputs, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.stdin.close()
        self.process.wait()

    @property
    def status(self):
        return self.statuses[-1]

    @property
    def engine(self):
        (pid,) = engines_of(self.process.pid)
        return pid

    def connect(self, audio_source, midi_destination):
        self.server.connect(audio_source, f"{self.name}:lv2_audio_in_1")
        self.server.connect(f"{self.name}:lv2_events_out", midi_destination)

    def set(self, symbol, value):
        print(f"set {symbol} {value}", file=self.process.stdin, flush=True)

    def _read_outputs(self):
        with self.process.stdout as lines:
            for line in lines:
                symbol, _, value = line.lstrip("> ").partition(" = ")
                if symbol == "lv2_latency":
                    self.latency = round(float(value))
                elif symbol == "status" and STATUSES[round(float(value))] != self.status:
                    self.statuses.append(STATUSES[round(float(value))])
