"""The LV2 plugin in a real host under a real JACK server. The tests share one host, in order."""

import os
import signal

import numpy as np
import pytest

from chordwire import Transcriber
from chordwire.bridge.controls import PRESETS, SWITCH
from chordwire.music import parts
from support import sounds
from support.jack_server import JackServer, MidiRecorder, Player, left_hanging, note_ons, wait_until
from support.jalv import Jalv
from support.plugin import hanging_notes, is_engine, memory_of, received, stamped

RATE = 48_000
PERIOD = 512
PLAYED = ((0.6, 52), (0.913, 59), (1.237, 55), (1.237, 64))
RIFF = sounds.mix([(start_s, sounds.pluck(pitch, 0.28)) for start_s, pitch in PLAYED], seconds=2.2)


class CountingPlayer(Player):
    """Notes how many blocks the plugin had sent to its engine when the playing began."""

    memory = blocks_before = None

    def _process(self, frames):
        super()._process(frames)
        if self.memory and self.position == frames:
            self.blocks_before = self.memory.blocks_written


@pytest.fixture(scope="module")
def stage(home):
    with JackServer("plugin", period=PERIOD) as server:
        player, recorder = CountingPlayer(server), MidiRecorder(server)
        with Jalv(server, preset=PRESETS.index("guitar"), delay=0) as host:
            host.connect("player:out", "recorder:in")
            wait_until(lambda: host.status == "listening", "the engine", 300)
            yield host, player, recorder


def test_the_notes_are_the_transcribers_at_the_reported_delay(stage):
    host, player, recorder = stage
    memory = player.memory = memory_of(host.engine)

    def take():
        """Return what the riff gives, and whether the plugin said that all went well."""
        statuses, first = set(), len(recorder.messages)
        player.play(RIFF)
        wait_until(lambda: statuses.add(host.status) or player.position > len(RIFF), "the riff")
        return recorder.messages[first:], statuses | {host.status} == {"listening"}

    messages, in_time = take()
    if not in_time or memory.blocks[0].epoch != memory.epoch:
        # The machine is too busy for real time. A freewheeling plugin makes the server wait.
        host.set("freewheel", 1)
        wait_until(lambda: memory.blocks[memory.blocks_read - 1].offline, "the plugin to freewheel")
        messages, _ = take()
        host.set("freewheel", 0)

    epoch = memory.blocks[player.blocks_before].epoch
    silence = PERIOD * sum(block.epoch == epoch for block in memory.blocks[: player.blocks_before])
    events = Transcriber("guitar", RATE).process(np.pad(RIFF, (silence, 0)))
    expected = stamped(events, RATE, player.start_frame - silence + host.latency)
    assert {m.note for m in note_ons(messages)} >= {pitch for _, pitch in PLAYED}
    assert received(m for m in messages if m.type != "control_change") == expected


def test_killing_the_engine_in_mid_chord_ends_the_notes_and_brings_a_new_engine(stage):
    host, player, recorder = stage
    host.set("preset", PRESETS.index("voice"))
    host.set("chords", SWITCH.index(True))
    player.play(sounds.sing(60, 3), loop=True)

    def whole_band_sounds():
        channels = {channel for channel, _ in hanging_notes(recorder.messages)}
        return channels == {parts.MELODY.channel, parts.CHORDS.channel, parts.BASS.channel}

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
