import ctypes
import sys

import mido
import numpy as np
import pytest

from chordwire import ChordwireError
from chordwire.devices.jack_server import JackConnection
from chordwire.devices.stream import DeviceLostError
from support.jack_server import (
    AudioRecorder,
    JackServer,
    MidiRecorder,
    MidiSender,
    Player,
    wait_until,
)


@pytest.fixture(scope="module")
def server():
    with JackServer("stream", period=512) as server:
        yield server


@pytest.fixture
def stream(server, monkeypatch):
    from chordwire.devices.jack_stream import JackStream

    monkeypatch.setenv("JACK_DEFAULT_SERVER", server.name)
    with JackStream(JackConnection("Chordwire")) as stream:
        yield stream
    server.close_clients()


def read_until(stream, condition, what):
    blocks = []

    def read():
        if (block := stream.read()) is not None:
            blocks.append(block[:, 0])
        return blocks and condition(np.concatenate(blocks))

    wait_until(read, what)
    return np.concatenate(blocks)


def test_sound_and_midi_share_the_frame_clock_in_and_out(server, stream):
    player, sender = Player(server), MidiSender(server)
    recorder, tape = MidiRecorder(server), AudioRecorder(server)
    stream.listen_to("player", 1)
    keys = stream.add_midi_input("midi_in", "sender")
    stream.send_to("recorder")
    stream.add_sound_output("tape")
    stream.start()
    player.play(np.ones(server.rate), loop=True)
    heard = read_until(stream, np.any, "the player")
    origin = player.start_frame - np.flatnonzero(heard)[0]

    sent_at = sender.send([(0.5, mido.Message("note_on", note=60))]) + server.rate // 2
    (key,) = wait_until(lambda: keys.receive(0.0), "the key")
    assert round(key.time * server.rate) == sent_at - origin

    # Well ahead, so that a busy machine cannot make them late.
    frame = sent_at - origin + 2 * server.rate + 77
    stream.midi_out.send(mido.Message("note_on", note=64), frame / server.rate)
    stream._loop.put(np.float32([[1, 0.5]]), frame)
    (note,) = wait_until(lambda: recorder.messages, "the note")
    assert note.time - origin == frame + stream.midi_delay_frames
    wait_until(lambda: tape.audio().any(), "the sound")
    assert np.flatnonzero(tape.audio()).tolist() == [origin + frame - tape.start_frame]
    assert tape.audio().max() == 0.75  # One speaker gets both channels.

    stream.close()
    wait_until(lambda: recorder.messages[-1].type == "note_off", "the note's end")


@pytest.mark.parametrize(
    ("cycles", "counted"),
    [
        ([0, 1, 4, 5], [0, 1, 4, 5]),
        ([0, 2, 2, 3, 5, 5, 6, 9], [0, 2, 3, 4, 5, 6, 7, 9]),  # twice late, and then a real gap
        ([0, 1, 9000, 9001, 9003], [0, 1, 2, 3, 5]),  # the machine slept
    ],
)
def test_the_frame_count_stays_with_the_servers_clock(server, cycles, counted):
    from chordwire.devices.jack_cycle import follow_clock

    last, period, steps = 0, 0, []
    for cycle in cycles:
        frames, last = follow_clock.py_func(last, period, (2**32 - 256 + 128 * cycle) % 2**32)
        period = 128
        steps.append(frames / period)
    assert np.cumsum(steps).tolist() == counted


def test_a_second_input_is_a_second_channel(server, stream):
    player = Player(server)
    stream.listen_to(None, 1)
    stream.add_chord_input("player", 1)
    stream.start()
    player.play(np.linspace(0.5, 1, 512), loop=True)
    block = wait_until(lambda: (b := stream.read()) is not None and b.any() and [b], "the sound")[0]
    assert not block[:, 0].any()
    assert block[-512:, 1] == pytest.approx(np.linspace(0.5, 1, 512))


def test_a_patchbay_may_make_a_connection_just_before_we_do(server, stream, monkeypatch):
    recorder, connect = MidiRecorder(server), stream._client.connect
    monkeypatch.setattr(stream._client, "connect", lambda *ends: [connect(*ends), connect(*ends)])
    stream.send_to("recorder")
    stream.start()
    stream.midi_out.send(mido.Message("note_on"), 0.5)
    wait_until(lambda: recorder.messages, "the note")


def test_the_midi_delay_is_reported_to_the_server(server, stream):
    import jack

    from chordwire.devices.jack_cycle import LIBJACK

    def capture_latency(name):
        port = server.control.get_port_by_name(name)
        frames = (ctypes.c_uint32 * 2)()
        address = ctypes.c_void_p(int(jack._ffi.cast("uintptr_t", port._ptr)))
        LIBJACK.jack_port_get_latency_range(address, 0, frames)
        return frames[1]

    stream.listen_to(None, 2)
    stream.add_sound_output(None)
    stream.start()
    card = capture_latency("system:capture_2")
    wait_until(lambda: capture_latency("Chordwire:midi_out") == card + 512, "the latency")
    assert stream.latency_s == card / server.rate > 0
    for number, side in enumerate(("left", "right"), 1):
        (source,) = server.control.get_all_connections(f"system:playback_{number}")
        assert source.name == f"Chordwire:sound_{side}"
    assert wait_until(lambda: stream.output_latency_s, "the output's") == 512 / server.rate


@pytest.mark.parametrize(("frames_ago", "counts"), [(0, 7.25), (24_000, 7.25 + 93 / 120)])
def test_the_transport_comes_with_the_masters_bars(server, stream, frames_ago, counts):
    import jack

    def count(_state, _frames, position, _is_new):
        position.valid = jack.POSITION_BBT | jack._lib.JackBBTFrameOffset * bool(frames_ago)
        position.bbt_offset = frames_ago
        position.bar, position.beat, position.tick, position.ticks_per_beat = 3, 2, 480, 1920
        position.beats_per_bar, position.beat_type, position.beats_per_minute = 3, 4, 93

    daw = server.client("daw")
    daw.set_timebase_callback(count)
    daw.activate()
    stream.start()
    daw.transport_start()
    read_until(stream, lambda _: stream.transport().rolling and stream.transport().counts, "bars")
    assert stream.transport()[3:] == pytest.approx((counts, 93, 3, 4))
    daw.transport_stop()
    read_until(stream, lambda _: not stream.transport().rolling, "the stop")


def test_a_server_that_changes_its_rate_ends_the_run(stream):
    stream.sample_rate = 44_100
    with pytest.raises(DeviceLostError, match="changed its rate to 48000"):
        stream.check()


def test_devices_lists_the_servers_ports(server, stream, command, monkeypatch):
    for library in ("sounddevice", "rtmidi", "supriya_midi"):  # They would keep this server.
        monkeypatch.setitem(sys.modules, library, None)
    status, out, _ = command("devices")
    assert status == 0
    assert "--input\n  system:capture_1\n" in out
    assert "--clock\n  Chordwire:midi_out\n" in out


def test_a_port_that_is_missing_or_leaves_is_named(server, stream):
    Player(server)
    with pytest.raises(ChordwireError, match=r"Choose from: .*'player:out'"):
        stream.listen_to("microphone", 1)
    stream.listen_to("player", 1)
    stream.start()
    stream.check()
    server.close_clients()
    with pytest.raises(DeviceLostError, match="'player:out' has gone"):
        wait_until(stream.check, "the port to go")
