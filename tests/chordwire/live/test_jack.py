"""The real command against a real JACK server."""

import os
import signal
import subprocess
import sys

import mido
import numpy as np
import pytest

from chordwire import Transcriber
from chordwire.files.midi import read_midi
from chordwire.music.rates import HOP_S
from support.host_clock import HostSong
from support.jack_command import START_S, Stage, live_command
from support.jack_server import RATE, JackServer, MidiSender, left_hanging, note_ons, wait_until
from support.standins import plucked, sung
from support.terminal import Terminal

TUNE = [60, 64, 67, 64]


class Window(Terminal):
    def hang_up(self):
        with open(os.devnull) as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self._master)


@pytest.fixture
def stage(tmp_path):
    # A long period, since the server spends more on each cycle than on the sound in it.
    with JackServer("live", period=1024) as server, Stage(server, tmp_path) as stage:
        yield stage


def hold_a_chord(stage):
    stage.player.play(sung(TUNE, last_s=3.0)[:, 0], loop=True)

    def sounding():
        return {channel for channel, _ in left_hanging(stage.recorder.messages)} == {0, 1, 2}

    stage.wait_for(sounding, "a note, a chord and a bass")


def test_portaudio_sends_the_transcribers_notes_to_jack_and_ends_them_on_sigterm(stage):
    stage.start("portaudio", "--preset", "guitar")
    riff = plucked(TUNE, ring_s=0.45)[:, 0]
    stage.player.play(riff)
    stage.wait_for(lambda: len(note_ons(stage.recorder.messages)) >= len(TUNE), "the notes")
    assert stage.stop(signal.SIGTERM) == 0

    expected = note_ons(event.message for event in Transcriber("guitar", RATE).process(riff))
    sent = stage.recorder.messages
    assert [on.note for on in note_ons(sent)] == [on.note for on in expected] == TUNE
    assert not left_hanging(sent)
    assert stage.lines.count(" note ") == len(TUNE)
    assert [note.pitch for note in read_midi(stage.take).notes] == TUNE


def test_the_native_client_follows_a_clock_and_a_kill_loses_under_5_s(stage):
    sender = MidiSender(stage.server)
    # With the speakers on, the take would move the keys back by their latency.
    options = "--clock", "sender", "--midi-in", "sender", "--timing", "ahead", "--no-sound"
    stage.start("jack", *options)
    song = HostSong(jitter_s=0.002, start_s=0.1).play(4, bpm=200).jump(bar=1).play(2, bpm=200)
    origin = sender.send(sorted(song.messages + song.melody(), key=lambda timed: timed[0]))
    keys = [message.note for _, message in song.melody() if message.type == "note_on"]
    stage.wait_for(lambda: len(note_ons(stage.recorder.messages, 0)) == len(keys), "the song")
    sent = stage.recorder.messages
    early = sum(on.time < sent[-1].time - 5 * RATE for on in note_ons(sent, 0))
    stage.wait_for(lambda: len(note_ons(mido.MidiFile(stage.take), 0)) >= early, "a save")
    stage.process.kill()
    stage.process.wait()

    assert [on.note for on in note_ons(sent, 0)] == keys
    # The take holds when each message was decided, which a busy machine cannot move.
    kept = read_midi(stage.take).notes
    melody_s = np.array([note.onset_s for note in kept if note.channel == 0])
    assert len(melody_s) >= early > 5
    lead_s = melody_s[0] - song.ticks[0][0]
    changes_s = np.array([note.onset_s for note in kept if note.channel == 2]) - lead_s
    assert np.abs(song.beats_at(changes_s)[1][1:]).max() < 0.005 + 2 * HOP_S
    assert note_ons(sent)[0].time >= origin + song.ticks[0][0] * RATE + stage.server.period


@pytest.mark.parametrize("backend", ["portaudio", "jack"])
def test_a_dead_server_ends_the_run_with_a_message_and_a_take(stage, backend):
    stage.start(backend, "--bpm", 120)
    hold_a_chord(stage)
    stage.server.stop()
    assert stage.process.wait(60) == 2
    assert "error: " in stage.errors
    assert "server" in stage.errors.splitlines()[-1]
    take = mido.MidiFile(stage.take)
    assert note_ons(take, 1)
    assert not left_hanging(take)


def test_a_terminal_closed_over_the_screen_ends_every_note(stage):
    command = live_command(stage.folder, "jack", "--bpm", 120)
    with Window(command, stage.server.env) as terminal:
        terminal.wait_until(lambda: "will join in" in terminal.text, START_S)
        stage.patch("jack")
        hold_a_chord(stage)
        terminal.hang_up()
        wait_until(lambda: terminal.process.poll() is not None, "it to end")
    stage.drain()
    assert terminal.process.returncode == 0
    assert not left_hanging(stage.recorder.messages)
    assert note_ons(mido.MidiFile(stage.take), 1)


def test_a_desktops_own_default_device_is_out_of_the_tests_reach(stage, tmp_path):
    (tmp_path / ".asoundrc").write_text("pcm.!default { type null }\npcm.absent { type absent }")
    script = "from chordwire.devices.audio import *; print(find_audio_device(None, 'input').label)"

    def default_input(environment):
        environment = environment | {"HOME": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)

    assert "[JACK" in default_input(stage.server.env)
    # The same file, where ALSA may read it, does take the default's place.
    only_that_file = {"ALSA_CONFIG_PATH": str(tmp_path / ".asoundrc")}
    assert "default [ALSA]" in default_input(stage.server.env | only_that_file)
