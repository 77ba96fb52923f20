"""Run several instances of the plugin in real time, each in its own jalv, on looped audio.

    PYTHONPATH=realtime:tests python tests/benchmarks/plugin_soak.py AUDIO [--minutes 5]

The server does not wait for late clients, so run this on a quiet machine, or add --synchronous.
"""

import argparse
import contextlib
import sys
import tempfile
import time
from pathlib import Path

import mido
import numpy as np
import soxr

from chordwire.bridge.controls import PATTERNS, PRESETS
from chordwire.files.audio import read_audio
from support.jack_server import JackServer, Player, note_ons, wait_until
from support.jalv import Jalv
from support.plugin import hanging_notes, installed_in, is_engine

# The first has a band as well.
INSTANCES = ("voice", "guitar", "piano", "solo")


class Tape:
    """Records each instance on a port of its own, so that one cannot end another's notes."""

    def __init__(self, server):
        self._client = server.client("tape")
        self._ports = {name: self._client.midi_inports.register(name) for name in INSTANCES}
        self.tracks = {name: [] for name in INSTANCES}
        self._client.set_process_callback(self._process)
        self._client.activate()

    def _process(self, _frames):
        for name, port in self._ports.items():
            self.tracks[name] += [bytes(data) for _, data in port.incoming_midi_events()]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audio", type=Path)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--synchronous", action="store_true")
    options = parser.parse_args()

    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(installed_in(home))
        server = stack.enter_context(JackServer("soak", synchronous=options.synchronous))
        player, tape, hosts = Player(server), Tape(server), {}
        for name in INSTANCES:
            band = {"pattern": PATTERNS.index("pop")} if name == INSTANCES[0] else {}
            hosts[name] = stack.enter_context(
                Jalv(server, name, preset=PRESETS.index(name), delay=0, **band)
            )
            hosts[name].connect("player:out", f"tape:{name}")
        for host in hosts.values():
            wait_until(lambda host=host: host.status == "listening", "an engine", 300)
        time.sleep(3)
        engines = {name: host.engine for name, host in hosts.items()}

        player.play(soxr.resample(*read_audio(options.audio), server.rate), loop=True)
        late_s = dict.fromkeys(hosts, 0)
        for _ in range(round(60 * options.minutes)):
            time.sleep(1)
            for name, host in hosts.items():
                late_s[name] += host.status != "listening"
        # Long enough for the accompanist to give up on the singer.
        player.play(np.zeros(15 * server.rate))
        player.wait()

        faults = 0
        for name, host in hosts.items():
            messages = [mido.Message.from_bytes(data) for data in tape.tracks[name]]
            hanging = hanging_notes(messages)
            restarted = host.engine != engines[name]
            print(
                f"{name:7} {len(note_ons(messages))} notes, {len(hanging)} hanging, "
                f"shown as too slow for {late_s[name]} s, restarted: {restarted}"
            )
            faults += len(hanging) + restarted + (not note_ons(messages))
    wait_until(lambda: not any(map(is_engine, engines.values())), "the engines to end", 5)
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
