import itertools

import numpy as np
import pytest

from chordwire.devices.audio import find_audio_device
from chordwire.devices.portaudio_stream import PortAudioStream
from chordwire.devices.stream import RING_FRAMES, DeviceLostError
from support.standins import Machine

RATE = 48_000


def noise(seconds, channels=1):
    return np.random.default_rng(0).uniform(-1, 1, (round(seconds * RATE), channels)).astype("f4")


def pass_through(machine, seconds, speakers=None, poll_s=0):
    """Play what is heard. Return the stream, and what it says that it heard and played."""
    source = find_audio_device(None, "input")
    heard, played = [], []
    with PortAudioStream(source, speakers=find_audio_device(speakers, "output")) as stream:
        stream.start()
        while machine.now_s < seconds:
            machine.sleep(poll_s)
            block = stream.read()
            for start in range(0, 0 if block is None else len(block), 480):
                heard.append(block[start : start + 480, 0])
                played.append(stream.played(len(heard[-1])))
                stream.play(heard[-1])
            if block is not None:
                assert stream.read() is None
    return stream, np.concatenate(heard), np.concatenate(played)


def test_any_channel_is_read_at_the_devices_own_rate(monkeypatch):
    machine = Machine(monkeypatch, "darwin")
    machine.microphone = noise(0.1, 4)
    with PortAudioStream(find_audio_device("scarlett", "input"), channels=[3]) as stream:
        stream.start()
        machine.stall(0.05)
        block = stream.read()
    assert stream.sample_rate == 44_100
    assert np.array_equal(block[:, 0], machine.microphone[: len(block), 2])
    assert stream.latency_s == pytest.approx(128 / 44_100)  # not the day that the driver claims


def test_the_first_of_two_inputs_is_heard_alone(monkeypatch):
    machine = Machine(monkeypatch, "win32")
    machine.microphone = noise(0.2, 2)
    heard = pass_through(machine, 0.1)[1]
    assert np.array_equal(heard, machine.microphone[: len(heard), 0])


def test_a_card_whose_clock_starts_below_zero_is_heard_from_its_first_frame(monkeypatch):
    machine = Machine(monkeypatch, "linux")
    machine.microphone, machine.card_time_s = noise(0.2), -0.05
    heard = pass_through(machine, 0.1)[1]
    assert np.array_equal(heard, machine.microphone[: machine.frames, 0])


def test_the_sound_keeps_its_delay_through_a_stall_and_ragged_blocks(monkeypatch):
    machine = Machine(monkeypatch, "linux")
    machine.microphone = noise(12.5)  # more than one lap of the rings
    machine.block_sizes = itertools.cycle([417, 414, 101, 416])
    machine.at(1.0, lambda: machine.stall(0.3))
    stream, heard, played = pass_through(machine, 12.0)

    assert np.array_equal(heard, machine.microphone[: len(heard), 0])
    assert np.array_equal(played, machine.speakers[: len(played)])
    delay = stream.sound_delay_frames
    assert delay < 0.02 * RATE
    assert np.array_equal(played[delay:RATE], heard[: RATE - delay])
    assert not played[round(1.05 * RATE) : round(1.25 * RATE)].any()
    assert np.array_equal(played[2 * RATE :], heard[2 * RATE - delay : -delay])


def test_it_recovers_from_a_stall_longer_than_its_rings(monkeypatch):
    machine = Machine(monkeypatch, "linux")
    machine.microphone = noise(14)
    machine.block_sizes = itertools.cycle([1024])
    machine.at(0.1, lambda: machine.stall(RING_FRAMES / RATE + 1))
    stream, heard, played = pass_through(machine, 13.5)

    delay = stream.sound_delay_frames
    assert stream.dropouts == 1
    assert np.array_equal(heard[-RATE:], machine.microphone[: machine.frames, 0][-RATE:])
    assert np.array_equal(played[-RATE:], heard[-RATE - delay : -delay])
    assert np.array_equal(played[-RATE:], machine.speakers[: machine.frames][-RATE:])


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_lost_audio_is_counted_however_the_driver_reports_it(monkeypatch, platform):
    machine = Machine(monkeypatch, platform)
    machine.microphone, machine.block_sizes = noise(5), itertools.cycle([480])
    for time_s in (0.7, 2.2):
        machine.at(time_s, lambda: machine.lose_audio(0.01))
    machine.at(3.3, lambda: machine.stall(0.2))  # Late, but nothing is lost.
    assert pass_through(machine, 5)[0].dropouts == 2


def test_bluetooth_headphones_do_not_delay_the_input(monkeypatch):
    machine = Machine(monkeypatch, "darwin")
    machine.microphone = noise(0.5)
    heard = pass_through(machine, 0.3, "airpods")[1]
    assert np.array_equal(heard, machine.microphone[: machine.frames, 0])


@pytest.mark.parametrize(
    ("part", "name"), [("unplugged", "Mic"), ("speakers_unplugged", "AirPods")]
)
def test_either_of_two_devices_is_missed_when_it_is_unplugged(monkeypatch, part, name):
    machine = Machine(monkeypatch, "darwin")
    machine.block_sizes = itertools.cycle([512])
    machine.at(0.1, lambda: setattr(machine, part, True))
    with pytest.raises(DeviceLostError, match=name):
        pass_through(machine, 3, "airpods", poll_s=0.01)


def test_speakers_on_the_same_crystal_get_the_very_sound_at_one_delay(monkeypatch):
    machine = Machine(monkeypatch, "darwin")
    machine.microphone, machine.block_sizes = noise(2), itertools.cycle([417, 414, 101, 416])
    machine.at(0.5, lambda: machine.stall(0.3))
    stream, heard, played = pass_through(machine, 1.9)
    [[start]] = np.nonzero(machine.speakers == heard[2000])
    delay = start - 2000
    assert stream.sound_delay_frames <= delay < 0.03 * RATE
    for part in (slice(2000, 20_000), slice(RATE, RATE + 40_000)):
        assert np.array_equal(machine.speakers[delay:][part], heard[part])
        assert np.array_equal(played[stream.sound_delay_frames :][part], heard[part])


@pytest.mark.parametrize("clock", [0.998, 1.002])  # twenty times a real crystal's error
def test_speakers_that_drift_stay_in_step_without_a_click(monkeypatch, clock):
    machine = Machine(monkeypatch, "darwin")
    machine.block_sizes, machine.speakers_clock = itertools.cycle([256]), clock
    times_s = np.arange(16 * RATE) / RATE
    machine.microphone = (np.sin(2 * np.pi * 200 * times_s) * (times_s < 15))[:, None]
    pass_through(machine, 15.2)
    end = np.flatnonzero(machine.speakers)[-1]
    assert 0.01 < end / (RATE * clock) - 15 < 0.04
    assert np.abs(np.diff(machine.speakers[RATE // 10 : end])).max() < 1.1 * 2 * np.pi * 200 / RATE


def test_slow_speakers_cost_no_input_on_windows(monkeypatch):
    machine = Machine(monkeypatch, "win32")
    machine.microphone, machine.speakers_clock = noise(1), 0.998
    heard = pass_through(machine, 0.9)[1]
    assert np.array_equal(heard, machine.microphone[: len(heard), 0])


def test_separate_speakers_come_back_after_a_stall_longer_than_their_ring(monkeypatch):
    machine = Machine(monkeypatch, "darwin")
    machine.microphone, machine.block_sizes = noise(14), itertools.cycle([1024])
    machine.at(0.1, lambda: machine.stall(RING_FRAMES / RATE + 1))
    heard = pass_through(machine, 13.5)[1]
    [start] = np.flatnonzero(machine.speakers == heard[-RATE])[-1:]
    assert 0 < start - (machine.frames - RATE) < 0.06 * RATE
    assert np.array_equal(machine.speakers[start:][:20_000], heard[-RATE:][:20_000])


def test_a_sleeping_laptop_is_not_taken_for_a_lost_device(monkeypatch):
    machine = Machine(monkeypatch, "darwin")
    with PortAudioStream(find_audio_device(None, "input")) as stream:
        stream.start()
        machine.sleep(0)
        stream.read()
        machine.unplugged = True
        machine.stall(600)
        assert stream.read() is None
        with pytest.raises(DeviceLostError):
            [(machine.stall(0.01), stream.read()) for _ in range(200)]
