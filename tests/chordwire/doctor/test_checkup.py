"""`chordwire doctor` on stand-ins for each system, and on a real JACK server."""

import itertools
import re
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

from chordwire.cli.main import main
from chordwire.devices import config, microphone
from chordwire.doctor import checkup
from support.jack_server import JackServer, MidiRecorder, Player, left_hanging, note_ons, wait_until
from support.sounds import line, mix, pink_noise, sing
from support.standins import Machine

BRIEF_DOCTOR = """
from chordwire.cli.main import main
from chordwire.doctor import checkup
checkup.QUIET_S, checkup.PLAYING_S, checkup.PORT_SETTLE_S, checkup._TEST_NOTE_S = 1, 3, 0, 0.1
main()
"""


def singer(rate=48_000):
    tune = line(sing, [57, 60, 64], 1.2, rate, gap_s=0.2)
    return mix([(3.2, tune)], rate, seconds=10) + pink_noise(10, rate, level=1e-4)


@pytest.fixture
def computer(monkeypatch, tmp_path):
    monkeypatch.setattr(config.platformdirs, "user_config_path", lambda *_, **__: tmp_path)

    def make(platform):
        machine = Machine(monkeypatch, platform)
        machine.block_sizes = itertools.cycle([512])
        clock = SimpleNamespace(sleep=machine.sleep, thread_time=time.thread_time)
        monkeypatch.setattr(microphone, "time", clock)
        monkeypatch.setattr(checkup, "time", clock)
        return machine

    return make


@pytest.fixture
def doctor(capfd):
    def run(*options):
        with pytest.raises(SystemExit) as stopped:
            main(["doctor", *options])
        return stopped.value.code, " ".join("".join(capfd.readouterr()).split())

    return run


def test_a_good_set_up_is_ready_and_gets_a_whole_test_note(computer, doctor):
    mac = computer("darwin")
    mac.microphone = singer()[:, None]
    status, report = doctor()
    assert status == 0
    assert "ok Notes voice heard A3 C4 E4" in report
    assert report.endswith("Ready for `chordwire live`.")
    on, off = mac.sent
    assert (on.type, on.note, off.type, off.note) == ("note_on", 60, "note_off", 60)
    assert off.time - on.time > 0.5


def test_a_mac_without_permission_is_told_where_to_give_it(computer, doctor):
    mac = computer("darwin")
    status, report = doctor()
    assert status == 1
    assert re.search("fault Signal .*Privacy & Security > Microphone", report)
    assert note_ons(mac.sent)


def test_the_saved_interface_is_searched_for_the_player(computer, doctor):
    mac = computer("darwin")
    mac.microphone = np.outer(singer(44_100), [0, 0, 1, 0]).astype(np.float32)
    config.save_config(config.Config(input="scarlett"))
    status, report = doctor()
    assert status == 1
    assert "on channel 3, not 1 Add --channel 3" in report
    assert doctor("--channel", "5")[1].count("has no channel 5") == 1


def test_windows_without_loopmidi_will_do_only_for_a_singer(computer, doctor):
    for preset, verdict, wanted_status in (("voice", "warning", 0), ("guitar", "fault", 1)):
        computer("win32").microphone = singer()[:, None]
        status, report = doctor("--preset", preset)
        assert status == wanted_status
        assert re.search(f"{verdict} MIDI .*loopMIDI", report)


def test_every_failing_part_is_reported_in_one_run(computer, doctor):
    linux = computer("linux")
    linux.sequencer = False
    linux.at(4, lambda: setattr(linux, "unplugged", True))
    config.config_path().write_text("imput = [red]mic")
    status, report = doctor("--preset", "bass")
    assert status == 1
    assert re.search("fault Saved .*imput.* fault MIDI .*snd-seq.* fault Input .*unplugged", report)


def test_device_names_stay_text(computer, doctor):
    mac = computer("darwin")
    mac.devices[0] = mac.devices[0] | {"name": "[red]\x1b[2J"}
    report = doctor()[1]
    assert "[red]" in report
    assert "\x1b" not in report


@pytest.mark.parametrize("options", [("--preset", "tuba"), ("--backend", "asio")])
def test_a_mistyped_option_stops_before_listening(computer, doctor, options):
    mac = computer("darwin")
    status, report = doctor(*options)
    assert (status, mac.frames) == (2, 0)
    assert options[1] in report


def test_under_jack_it_finds_the_channel_and_its_note_arrives(tmp_path):
    with JackServer("doctor", period=1024) as server:
        player, recorder = Player(server), MidiRecorder(server)
        report = tmp_path / "report"
        command = [sys.executable, "-c", BRIEF_DOCTOR, "doctor", "--backend", "jack"]
        with (
            report.open("w") as out,
            subprocess.Popen(
                [*command, "--midi-out", "recorder"], env=server.env, stdout=out
            ) as run,
        ):
            wait_until(lambda: "quiet" in report.read_text() or run.poll(), "the prompt", 600)
            (second,) = server.control.get_all_connections(
                server.control.get_port_by_name("system:capture_2")
            )
            server.control.connect("player:out", second)
            wait_until(lambda: "Now play" in report.read_text() or run.poll(), "the prompt")
            player.play(sing(60, 1), loop=True)
        wait_until(lambda: len(recorder.messages) >= 2, "the test note")
        assert [on.note for on in note_ons(recorder.messages)] == [60]
        assert not left_hanging(recorder.messages)
    assert run.returncode == 1
    assert "on channel 2, not 1" in report.read_text()


@pytest.mark.parametrize(("platform", "unreported_ms"), [("darwin", 37), ("linux", 180)])
def test_the_latency_that_drivers_leave_out_is_measured_and_then_allowed_for(
    computer, doctor, platform, unreported_ms
):
    def report():
        machine = computer(platform)
        machine.microphone = np.tile(pink_noise(14, level=0.003)[:, None], 2)
        machine.reported_s = (0.012, 0.015)
        machine.echo = (-0.05, round((27 + unreported_ms) * 48))
        return doctor()[1]

    [found] = re.findall(r"warning Latency .* behind the click .* --latency (\d+) --save", report())
    assert int(found) == pytest.approx(unreported_ms, abs=4)
    config.save_config(config.Config(latency=found))
    assert re.search(r"ok Latency the sound comes back after \d+ ms, which takes allow", report())


def test_noise_in_place_of_the_chirps_gives_no_latency(computer, doctor):
    computer("darwin").microphone = mix([(0, pink_noise(14)), (7, singer())])[:, None]
    assert "ok Latency the chirps were not heard" in doctor()[1]
