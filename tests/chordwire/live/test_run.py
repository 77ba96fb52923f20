"""`chordwire live` on stand-ins for macOS, Windows and Linux."""

import contextlib
import itertools
import os
import re
import signal
import sys
from unittest.mock import Mock

import mido
import numpy as np
import pytest
import soundfile

from chordwire import Session
from chordwire.cli.main import main
from chordwire.files.midi import read_midi
from chordwire.live import panel
from chordwire.offline import retake
from support.host_clock import HostSong
from support.jack_server import left_hanging, note_ons
from support.standins import RATE, Machine, plucked, sung

TUNE = [60, 64, 67, 64, 65, 69]


@pytest.fixture
def machine(request, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    return Machine(monkeypatch, getattr(request, "param", "darwin"))


def on(*platforms):
    return pytest.mark.parametrize("machine", platforms, indirect=True)


def notes(messages, channel=0):
    return [message.note for message in note_ons(messages, channel)]


def take_in(folder):
    (path,) = folder.rglob("take-*.mid")
    return path


def test_a_singer_who_gives_no_option_hears_chords_and_gets_a_take(machine, tmp_path, capfd):
    machine.microphone = sung(TUNE)
    machine.echo = (0.3, round(0.03 * RATE))
    assert machine.live(until_s=4) == 0

    assert machine.opened == ["Chordwire"]
    assert notes(machine.sent) == TUNE
    chord_s = note_ons(machine.sent, 1)[0].time
    assert not machine.speakers[: round(chord_s * RATE)].any()
    assert np.abs(machine.speakers[round(chord_s * RATE) :][: RATE // 20]).max() > 0.01
    out = capfd.readouterr().out
    assert re.findall(r"note +(\S+)", out) == ["C4", "E4", "G4", "E4", "F4", "A4"]
    assert re.search(r"chord +[A-G]", out)
    assert f"Saved {take_in(tmp_path)}" in out
    kept = [note for note in read_midi(take_in(tmp_path)).notes if note.channel == 0]
    assert [note.pitch for note in kept] == TUNE
    assert [note.onset_s for note in kept] == pytest.approx(0.25 + np.arange(6) / 2, abs=0.05)
    assert not list(tmp_path.rglob("*.wav"))


@pytest.mark.parametrize(("options", "name"), [([], "C#"), (["--key", "Db"], "Db")])
def test_the_lines_spell_a_note_and_its_chord_alike(machine, capfd, options, name):
    machine.microphone = sung([61], last_s=2.0)
    assert machine.live("--no-sound", *options, until_s=2.0) == 0
    out = capfd.readouterr().out
    assert re.findall(r"(?:note|chord) +([A-G][#b]?)", out)[:2] == [name, name]


@pytest.mark.parametrize("options", [["--no-sound"], ["--midi-out", "iac"], ["--preset", "bass"]])
def test_the_speakers_stay_closed_for_anyone_else(machine, options):
    machine.midi_outputs = ["IAC Driver Bus 1"]
    assert machine.live(*options, until_s=0.05) == 0
    assert list(machine.stream.devices) == ["input"]


def test_a_chosen_channel_is_played_and_recorded(machine, tmp_path):
    guitar = plucked(TUNE[:2], rate=44_100)
    machine.microphone = np.hstack([0 * guitar, 0 * guitar, guitar])
    options = ["--preset", "guitar", "--input", "scarlett", "--channel", 3, "--record"]
    assert machine.live(*options, until_s=1.25) == 0
    assert notes(machine.sent) == TUNE[:2]
    recorded, rate = soundfile.read(take_in(tmp_path).with_suffix(".wav"))
    assert rate == 44_100
    assert np.allclose(recorded[:rate], guitar[128:, 0][:rate], atol=1e-6)  # less one block's wait


@pytest.mark.parametrize("response", [[], ["--response", "balanced"]])
def test_a_recorded_take_is_heard_again_unless_a_response_is_given(
    machine, tmp_path, monkeypatch, response
):
    monkeypatch.setattr(retake, "hear_again", hear_again := Mock(wraps=retake.hear_again))
    machine.microphone = plucked(TUNE[:2])
    assert machine.live("--preset", "guitar", "--record", *response, until_s=1.25) == 0
    assert hear_again.call_count == (not response)
    assert [note.pitch for note in read_midi(take_in(tmp_path)).notes] == TUNE[:2]


def in_mid_chord(machine):
    """From 1.5 s on, a flat note and a chord are sounding."""
    machine.microphone = sung([63.92], last_s=3.0)
    sounding = set()
    machine.at(1.49, lambda: sounding.update(left_hanging(machine.sent)))
    return sounding


def assert_ended_cleanly(machine, sounding, folder):
    assert {channel for channel, _ in sounding} == {0, 1, 2}
    assert (0, "bend") in sounding
    assert not left_hanging(machine.sent)
    take = mido.MidiFile(take_in(folder))
    assert len(note_ons(take)) == len(note_ons(machine.sent))
    assert not left_hanging(take)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_in_mid_chord_ends_every_note(machine, tmp_path, number):
    sounding = in_mid_chord(machine)
    before = signal.signal(number, signal.default_int_handler)  # not as under nohup
    try:
        assert machine.live("--no-sound", "--bpm", 200, until_s=1.5, stop=number) == 0
    finally:
        signal.signal(number, before)
    assert_ended_cleanly(machine, sounding, tmp_path)


def test_an_exception_in_mid_chord_ends_every_note(machine, tmp_path, monkeypatch):
    sounding = in_mid_chord(machine)
    machine.at(1.5, lambda: monkeypatch.setattr(Session, "process", lambda *_: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        machine.live("--no-sound", "--bpm", 200, until_s=9)
    assert_ended_cleanly(machine, sounding, tmp_path)


def test_an_input_that_ends_in_mid_chord_ends_the_run_within_3_s(machine, tmp_path, capfd):
    sounding = in_mid_chord(machine)
    machine.at(1.5, lambda: setattr(machine, "unplugged", True))
    assert machine.live("--no-sound", "--bpm", 200, until_s=9) == 2
    assert machine.now_s < 1.5 + 2
    assert "'MacBook Microphone' stopped: the device was unplugged" in capfd.readouterr().err
    assert_ended_cleanly(machine, sounding, tmp_path)


def test_the_notes_end_and_the_take_is_whole_before_a_driver_can_hang(machine, tmp_path):
    sounding, checked = in_mid_chord(machine), []

    def close():
        assert_ended_cleanly(machine, sounding, tmp_path)
        checked.append(True)

    machine.at(1, lambda: setattr(machine.stream, "close", close))
    assert machine.live("--no-sound", "--bpm", 200, until_s=1.5) == 0
    assert checked


def test_an_unplugged_keyboard_leaves_no_key_down(machine, capfd):
    machine.midi_inputs = ["Keystation"]
    machine.play_midi([(0.1, mido.Message("note_on", note=60))])
    machine.at(0.2, machine.midi_inputs.clear)
    assert machine.live("--midi-in", "keys", until_s=3) == 2
    assert notes(machine.sent) == [60]
    assert not left_hanging(machine.sent)
    assert "'Keystation' has gone" in capfd.readouterr().err


def test_a_drum_pad_or_a_lifted_key_leaves_the_microphone_on(machine):
    machine.microphone = plucked(TUNE[:2])
    pad, lift = mido.Message("note_on", channel=9), mido.Message("note_on", velocity=0)
    machine.play_midi([(0.1, pad), (0.1, lift)])
    assert machine.live("--preset", "guitar", "--midi-in", "virtual", until_s=1.25) == 0
    assert notes(machine.sent) == TUNE[:2]


def test_no_preset_is_read_between_opening_the_input_and_starting_it(machine, monkeypatch):
    opened, load = [], panel.load_style
    monkeypatch.setattr(panel, "load_style", lambda n: opened.append(machine.stream) or load(n))
    assert machine.live(until_s=0.05) == 0
    assert set(opened) == {None}


def test_audio_lost_before_the_start_is_no_dropout(machine, capfd):
    machine.lose_audio(0)
    machine.at(0.1, lambda: machine.lose_audio(0))
    assert machine.live("--no-sound", until_s=0.2) == 0
    assert "dropouts 1." in capfd.readouterr().err


def test_it_stops_when_the_reader_of_its_lines_has(machine, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    monkeypatch.setattr("chordwire.live.display._STDOUT", writer)
    monkeypatch.setattr("chordwire.cli.console.stdout.quiet", False)  # Rich sets it for good.
    machine.microphone = plucked(TUNE)
    with os.fdopen(writer, "w") as pipe, contextlib.redirect_stdout(pipe):
        assert machine.live("--preset", "guitar", until_s=600) == 0
    assert machine.now_s < 600
    assert notes(machine.sent)
    assert not left_hanging(machine.sent)


def test_a_stall_is_counted_and_the_delay_returns(machine, capfd):
    machine.microphone = plucked(TUNE)
    machine.block_sizes = itertools.cycle([101, 104, 417, 64])
    machine.at(1.2, lambda: machine.stall(0.3))
    assert machine.live("--preset", "guitar", until_s=3.2) == 0

    assert notes(machine.sent) == TUNE
    delays_s = [message.time for message in note_ons(machine.sent)] - (0.25 + np.arange(6) / 2)
    assert delays_s[2] > 0.24
    assert np.delete(delays_s, 2).max() < 0.1
    assert re.search(
        r"Dropout 1: .* [23]\d\d ms behind.*dropouts 1\.", capfd.readouterr().err, re.S
    )


def test_exact_zeros_name_the_permission_once(machine, capfd):
    assert machine.live("--no-sound", until_s=2.5) == 0
    assert capfd.readouterr().err.count("Privacy & Security > Microphone") == 1


def without_portaudio(machine, monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", None)


def without_inputs(machine, _):
    machine.devices = [device | {"max_input_channels": 0} for device in machine.devices]


def without_sequencer(machine, _):
    machine.sequencer = False


def with_a_synth(machine, _):
    machine.midi_outputs = ["Microsoft GS Wavetable Synth 0"]


def with_a_busy_card(machine, _):
    machine.devices = [device | {"busy": True} for device in machine.devices]


@pytest.mark.parametrize(
    ("machine", "prepare", "cure"),
    [
        ("linux", without_portaudio, "apt install libportaudio2"),
        ("linux", without_inputs, "there is no audio input. Plug one in"),
        ("linux", without_sequencer, "modprobe snd-seq"),
        ("linux", with_a_busy_card, "Close the program that holds it"),
        ("win32", with_a_synth, "Install loopMIDI.*'Microsoft GS Wavetable Synth 0'"),
    ],
    indirect=["machine"],
)
def test_what_is_missing_is_named_with_its_cure(
    machine, prepare, cure, monkeypatch, tmp_path, capfd
):
    prepare(machine, monkeypatch)
    assert machine.live("--preset", "guitar", "--save", until_s=1) == 2
    assert re.fullmatch(f"error: .*{cure}.*\n", capfd.readouterr().err)
    assert not list(tmp_path.iterdir())


def test_files_need_no_audio_or_midi_system(monkeypatch, tmp_path):
    for library in ("sounddevice", "rtmixer", "rtmidi", "supriya_midi", "jack"):
        monkeypatch.setitem(sys.modules, library, None)
    soundfile.write(tmp_path / "riff.wav", plucked(TUNE[:2]), RATE)
    for command in (["transcribe", str(tmp_path / "riff.wav"), "--preset", "guitar"], ["devices"]):
        with pytest.raises(SystemExit) as stopped:
            main(command)
        assert stopped.value.code == 0
    assert notes(mido.MidiFile(tmp_path / "riff.mid")) == TUNE[:2]


@on("win32")
def test_a_singer_on_windows_needs_no_midi_port(machine, capfd):
    assert machine.live(until_s=0.05) == 0
    opened = machine.stream.devices | machine.speakers_stream.devices
    assert opened == {"input": 2, "output": 3}  # WASAPI's
    assert "No MIDI is being sent" in capfd.readouterr().err


@on("win32")
def test_a_loopback_port_is_not_used_both_ways(machine, capfd):
    machine.midi_inputs, machine.midi_outputs = ["loopMIDI Port 0"], ["Synth 0", "loopMIDI Port 1"]
    assert machine.live("--midi-in", "loop", "--midi-out", "loop", until_s=1) == 2
    assert "our own notes back" in capfd.readouterr().err


@on("linux")
def test_a_saved_port_is_found_under_its_new_number(machine):
    machine.midi_outputs = ["Synth 128:0"]
    assert machine.live("--midi-out", "Synth 128:0", "--save", until_s=0.05) == 0
    machine.midi_outputs = ["Synth Two 128:0", "Synth 129:0"]
    assert machine.live(until_s=0.2) == 0
    assert machine.opened == ["Synth 128:0", "Synth 129:0"]


def test_a_device_chosen_by_number_is_saved_by_name_and_can_be_undone(machine, capfd):
    assert machine.live("--input", 2, "--no-sound", "--save", until_s=0.05) == 0
    machine.devices.insert(2, machine.devices[0] | {"name": "Webcam"})
    assert machine.live("--no-sound", until_s=0.2) == 0
    assert machine.stream.devices == {"input": 3}
    machine.devices.pop(3)
    assert machine.live("--no-sound", "--input", "", until_s=0.4) == 0
    capfd.readouterr()
    assert machine.live("--no-sound", until_s=0.6) == 2
    assert re.match(r"From .*devices.conf: --input 'Scarlett", capfd.readouterr().err)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--clock", "virtual", "--bpm", "90"], "takes the tempo from the host"),
        (["--count-in", "1"], "needs a tempo"),
        (["--preset", "guitar", "--send-clock"], "needs a beat"),
        (["--channel", "2"], "has no channel 2"),
        (["--input", "zoom"], "Choose from: 'MacBook Microphone"),
        (["--backend", "asio"], "portaudio or jack"),
        (["--backend", "jack"], "no JACK server is running|JACK library is missing"),
    ],
)
def test_options_that_cannot_work_are_refused(machine, options, cause, capfd):
    assert machine.live(*options, until_s=1) == 2
    assert re.search(cause, capfd.readouterr().err)


@on("win32")
def test_devices_lists_each_name_as_text(machine, capfd):
    machine.midi_inputs, machine.midi_outputs = ["[red]Keys\x1b[2J 0"], ["loopMIDI Port 1"]
    with pytest.raises(SystemExit):
        main(["devices"])
    out = capfd.readouterr().out
    assert re.search(r"\* 2 +Microphone \(Realtek\) +Windows WASAPI +2 +48000 Hz", out)
    assert "[red]Keys\\x1b[2J 0" in out
    assert "loopMIDI Port 1" in out


@on("win32")
def test_a_daw_gives_the_melody_and_the_clock_through_one_port(machine):
    machine.midi_inputs, machine.midi_outputs = ["From DAW 0"], ["Chordwire 0"]
    machine.devices = []
    song = HostSong(start_s=0.3, jitter_s=0.002).play(3, bpm=180)
    machine.play_midi(song.messages + song.melody())
    options = ["--midi-in", "daw", "--clock", "daw", "--timing", "ahead"]
    assert machine.live(*options, until_s=song.time_s) == 0

    keys = [time_s for time_s, message in song.melody() if message.type == "note_on"]
    assert [message.time for message in note_ons(machine.sent, 0)] == pytest.approx(keys, abs=0.003)
    _, late_s = song.beats_at(np.array([message.time for message in note_ons(machine.sent, 2)]))
    assert np.abs(late_s[1:]).max() < 0.015


@on("linux")
def test_a_count_in_clicks_for_a_bar_and_then_starts_the_chords_and_the_host(machine):
    machine.microphone = sung([60, 64, 67, 64, 60], step_s=0.3)
    options = ["--bpm", 180, "--meter", "3/4", "--count-in", 1, "--send-clock", "--no-sound"]
    assert machine.live(*options, until_s=1.9) == 0

    loud = np.flatnonzero(np.abs(machine.speakers) > 0.01)
    clicks_s = loud[np.diff(loud, prepend=-RATE) > RATE / 10] / RATE
    assert clicks_s == pytest.approx(0.015 + np.arange(3) / 3, abs=0.01)
    assert note_ons(machine.sent, 1)[0].time >= 1
    kinds = [message.type for message in machine.sent if message.is_realtime]
    ticks_s = [message.time for message in machine.sent if message.type == "clock"]
    assert ticks_s[kinds.index("start")] == pytest.approx(1, abs=0.003)
    assert np.diff(ticks_s[6:]) == pytest.approx(60 / 180 / 24, abs=0.003)
    assert kinds[-1] == "stop"


def test_mpe_keeps_a_bend_to_its_own_note(machine):
    machine.microphone = plucked([55, 64.3], step_s=0.25, ring_s=1.0)
    assert machine.live("--preset", "guitar", "--mpe", "--tuning", 440, until_s=1) == 0
    channels = {message.note: message.channel for message in note_ons(machine.sent)}
    for note, cents in ((55, 0), (64, 30)):
        own = [m for m in machine.sent if m.channel == channels[note] and m.time < 0.9]
        assert [m.value for m in own if m.is_cc(6)] == [48]
        wheel = [0, *(m.pitch for m in own if m.type == "pitchwheel")][-1]
        assert wheel / 8192 * 4800 == pytest.approx(cents, abs=12)
