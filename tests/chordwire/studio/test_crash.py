"""What a crashed engine leaves on a synth. `test_browser.py` kills a real one."""

import asyncio
import contextlib
from types import SimpleNamespace

import mido
import pytest

from chordwire.errors import ChordwireError
from chordwire.studio import silencer
from support.jack_server import left_hanging
from support.standins import Machine
from support.studio_client import Client


@pytest.mark.parametrize(("platform", "ports"), [("darwin", []), ("win32", ["Chordwire 1"])])
def test_notes_on_our_own_port_end_even_if_the_player_presses_stop(
    tmp_path, preferences, monkeypatch, platform, ports
):
    carried_out = []

    class Child:
        has_crashed = True

        def order(self, **order):
            self.given = order

        async def reports(self):
            raise ChordwireError("it stopped unexpectedly")
            yield

        async def all_reports(self, _patience_s):
            await asyncio.sleep(0.1)
            carried_out.append(self.given)

    async def start(_module):
        return contextlib.nullcontext(Child())

    monkeypatch.setattr("chordwire.studio.play.Child", SimpleNamespace(start=start))
    with Client(tmp_path) as client:
        client.play._engine_for = lambda _job: contextlib.nullcontext(Child())
        client.ask("start")
        client.ask("stop")
        assert "unexpectedly" in client.topics["run"]["error"]

    machine = Machine(monkeypatch, platform)
    machine.midi_outputs = ports
    for module in ("devices.midi", "studio.silencer"):
        monkeypatch.setattr(f"chordwire.{module}.time", machine)
    [order] = carried_out
    silencer.work(print, **order)
    assert machine.opened == (ports or ["Chordwire"])
    held = [mido.Message("note_on", channel=channel, note=60) for channel in (0, 1, 2, 9)]
    assert not left_hanging(held + machine.sent)
