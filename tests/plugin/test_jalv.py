"""The LV2 plugin in a real host under a real JACK server. The tests share one host, in order."""

import os
import signal

import pytest

from chordwire import Transcriber
from chordwire.bridge.controls import CHORDS, PRESETS
from chordwire.events import BASS_CHANNEL, CHORD_CHANNEL, NOTE_CHANNEL
from support import sounds
from support.jack_server import JackServer, MidiRecorder, Player, left_hanging, note_ons, wait_until
from support.jalv import Jalv
from support.plugin import hanging_notes, is_engine, stamped

RATE = 48_000
# One hop, so that the engine's hops fall on the same samples wherever the playing starts.
PERIOD = 480
PLAYED = ((0.6, 52), (0.913, 59), (1.237, 55), (1.237, 64))
RIFF = sounds.mix([(start_s, sounds.pluck(pitch, 0.28)) for start_s, pitch in PLAYED], seconds=2.2)


@pytest.fixture(scope="module")
def stage(home):
    with JackServer("plugin", period=PERIOD) as server:
        player, recorder = Player(server), MidiRecorder(server)
        with Jalv(server, preset=PRESETS.index("guitar")) as host:
            host.connect("player:out", "recorder:in")
            wait_until(lambda: host.status == "listening", "the engine", 300)
            yield host, player, recorder


def take(host, player, recorder):
    """Return what the riff gives, or None if the plugin says that the machine held it up."""
    wait_until(lambda: host.status == "listening", "the engine to catch up")
    statuses, first = set(), len(recorder.messages)
    player.play(RIFF)
    wait_until(lambda: statuses.add(host.status) or player.position > len(RIFF), "the riff to end")
    return recorder.messages[first:] if statuses | {host.status} == {"listening"} else None


def test_the_notes_are_the_transcribers_at_the_reported_delay(stage):
    host, player, _ = stage
    if (messages := take(*stage)) is None:
        host.set("freewheel", 1)  # Now the server waits for the engine.
        messages = wait_until(lambda: take(*stage), "an undisturbed take")
        host.set("freewheel", 0)

    events = Transcriber("guitar", RATE).process(RIFF)
    expected = stamped(events, RATE, player.start_frame + host.latency)
    assert sorted(m.note for m in note_ons(messages)) == sorted(pitch for _, pitch in PLAYED)
    notes = [m for m in messages if m.type != "control_change"]
    assert [m.bytes() for m in notes] == [data for _, data in expected]
    assert [m.time for m in notes] == pytest.approx([frame for frame, _ in expected], abs=1)


def test_killing_the_engine_in_mid_chord_ends_the_notes_and_brings_a_new_engine(stage):
    host, player, recorder = stage
    host.set("preset", PRESETS.index("voice"))
    host.set("chords", CHORDS.index(True))
    player.play(sounds.sing(60, 3), loop=True)

    def whole_band_sounds():
        channels = {channel for channel, _ in hanging_notes(recorder.messages)}
        return channels == {NOTE_CHANNEL, CHORD_CHANNEL, BASS_CHANNEL}

    wait_until(whole_band_sounds, "a chord")
    killed = host.engine
    os.kill(killed, signal.SIGKILL)
    wait_until(lambda: host.status == "stopped", "the status to say why")
    wait_until(lambda: not left_hanging(recorder.messages), "the notes to end")

    wait_until(whole_band_sounds, "the band to come back", 300)
    assert host.engine != killed


def test_a_host_that_crashes_leaves_no_engine(stage):
    host, *_ = stage
    engine = host.engine
    host.process.kill()
    wait_until(lambda: not is_engine(engine), "the engine to end")
