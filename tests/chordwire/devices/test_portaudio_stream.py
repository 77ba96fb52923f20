import itertools

import numpy as np
import pytest

from chordwire.devices.audio import find_audio_device
from chordwire.devices.portaudio_stream import PortAudioStream, play_sound
from chordwire.devices.stream import RING_FRAMES, DeviceLostError
from support.standins import Machine

RATE = 48_000


def noise(seconds, channels=1):
    return np.random.default_rng(0).uniform(-1, 1, (round(seconds * RATE), channels)).astype("f4")


def pass_through(machine, seconds):
    """Play what is heard. Return the stream, and what it says that it heard and played."""
    source = find_audio_device(None, "input")
    heard, played = [], []
    with PortAudioStream(source, speakers=find_audio_device(None, "output")) as stream:
        stream.start()
        while machine.now_s < seconds:
            machine.sleep(0)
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
    machine = Machine(monkeypatch, "darwin")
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
    machine = Machine(monkeypatch, "darwin")
    machine.microphone = noise(14)
    machine.block_sizes = itertools.cycle([1024])
    machine.at(0.1, lambda: machine.stall(RING_FRAMES / RATE + 1))
    stream, heard, played = pass_through(machine, 13.5)

    delay = stream.sound_delay_frames
    assert stream.dropouts == 1
    assert np.array_equal(heard[-RATE:], machine.microphone[: machine.frames, 0][-RATE:])
    assert np.array_equal(played[-RATE:], heard[-RATE - delay : -delay])
    assert np.array_equal(played[-RATE:], machine.speakers[: machine.frames][-RATE:])


def test_the_drivers_own_losses_are_counted(monkeypatch):
    machine = Machine(monkeypatch, "darwin")
    for time_s in (0.1, 0.2):
        machine.at(time_s, lambda: setattr(machine, "overflow", True))
    assert pass_through(machine, 0.3)[0].dropouts == 2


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


def test_a_sound_plays_whole_at_the_speakers_rate(monkeypatch):
    machine = Machine(monkeypatch, "win32")
    play_sound(np.sin(2 * np.pi * 440 * np.arange(24_000) / 24_000).astype("f4"), 24_000)
    expected = np.sin(2 * np.pi * 440 * np.arange(44_100) / 44_100)
    assert np.abs(machine.speakers[:44_100] - expected)[100:-100].max() < 0.01
