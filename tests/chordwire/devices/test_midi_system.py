import mido
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chordwire import ChordwireError
from chordwire.devices import rtmidi_binding
from chordwire.devices.midi import MidiOutput, parse_message
from chordwire.devices.midi_system import MidiSystem
from chordwire.devices.stream import DeviceLostError
from support.jack_server import left_hanging
from support.standins import Machine

channels, notes = st.integers(0, 2), st.integers(60, 62)
messages = st.one_of(
    st.builds(mido.Message, st.just("note_on"), channel=channels, note=notes, velocity=channels),
    st.builds(mido.Message, st.just("note_off"), channel=channels, note=notes),
    st.builds(mido.Message, st.just("pitchwheel"), channel=channels, pitch=channels),
)


@pytest.fixture(params=["python-rtmidi", "supriya-midi"])
def binding(request, monkeypatch):
    monkeypatch.setattr(rtmidi_binding, "USES_SUPRIYA", request.param == "supriya-midi")


class ListOutput(MidiOutput):
    def __init__(self):
        super().__init__("list")
        self.sent = []

    def _write(self, data, time_s):
        self.sent.append(mido.Message.from_bytes(data))

    def close(self):
        self.silence()


@settings(max_examples=40)
@given(st.lists(messages, max_size=30))
def test_closing_ends_exactly_what_was_left_sounding(played):
    with ListOutput() as port:
        for message in played:
            port.send(message)
    assert not left_hanging(port.sent)
    assert len(port.sent) == len(played) + len(left_hanging(played))


def test_closing_puts_at_rest_the_controllers_that_were_moved():
    with ListOutput() as port:
        port.send(mido.Message("control_change", channel=3, control=11, value=20))
        port.send(mido.Message("control_change", channel=3, control=74, value=64))
        port.send(mido.Message("aftertouch", channel=3, value=20))
    assert [message.bytes() for message in port.sent[3:]] == [[0xD3, 0], [0xB3, 11, 127]]


def test_closing_stops_a_host_that_we_lead():
    with ListOutput() as port:
        port.send(mido.Message("start"))
    assert port.sent[-1].type == "stop"


@given(st.binary(max_size=3))
def test_stray_bytes_are_a_message_or_nothing(data):
    message = parse_message(data)
    assert message is None or bytes(message.bytes()) == data[: len(message.bytes())]


def test_a_backlog_of_input_keeps_its_spacing(monkeypatch):
    machine = Machine(monkeypatch, "darwin")
    machine.play_midi([(at, mido.Message("clock")) for at in (0.1, 0.2, 0.5)])
    with MidiSystem() as midi:
        port = midi.open_input("Virtual")
        machine.stall(0.5)
        assert [event.time for event in port.receive(10.5)] == pytest.approx([10.1, 10.2, 10.5])


def test_the_messages_of_one_packet_share_its_time(monkeypatch):
    machine = Machine(monkeypatch, "darwin")
    tick, key, pedal = (
        mido.Message("clock"),
        mido.Message("note_on"),
        mido.Message("control_change"),
    )
    # Eighths of a second are exact, so every gap is the same, as from a DAW's steady clock.
    packets = {0.125: [tick], 0.25: [tick, key, pedal], 0.375: [tick], 0.5: [tick, key]}
    played = [(time_s, message) for time_s, packet in packets.items() for message in packet]
    machine.play_midi(played)
    with MidiSystem() as midi:
        port = midi.open_input("Virtual")
        machine.stall(0.5)
        assert [(event.time, event.message) for event in port.receive(0.5)] == played


def test_nothing_is_dated_before_the_last_poll(monkeypatch):
    machine = Machine(monkeypatch, "linux")
    machine.play_midi([(0.1, mido.Message("clock")), (0.4, mido.Message("clock"))])
    with MidiSystem() as midi:
        port = midi.open_input("Virtual")
        port.receive(9.99)
        machine.stall(0.4)  # A driver held both back.
        assert [event.time for event in port.receive(10.0)] == [9.99, 10.0]


def test_a_missing_sequencer_is_named_with_its_cure(monkeypatch, binding):
    Machine(monkeypatch, "linux").sequencer = False
    with pytest.raises(ChordwireError, match="modprobe"):
        MidiSystem()


def test_a_renumbered_port_is_still_there_and_an_unplugged_one_is_not(monkeypatch, binding):
    machine = Machine(monkeypatch, "win32")
    machine.midi_outputs = ["Keys 0", "Synth 1"]
    with MidiSystem() as midi:
        midi.open_output("synth")
        machine.midi_outputs = ["Synth 0"]
        midi.check()
        machine.midi_outputs = ["Keys 0"]
        with pytest.raises(DeviceLostError, match="'Synth 1' has gone"):
            midi.check()


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_a_port_with_accents_is_found_beside_one_that_is_leaving(monkeypatch, binding, platform):
    machine = Machine(monkeypatch, platform)
    machine.midi_outputs = ["", "Réseau Session 1"]
    with MidiSystem() as midi:
        assert midi.outputs() == ["Réseau Session 1"]
        midi.open_output("réseau")
        midi.check()
    assert machine.opened == ["Réseau Session 1"]


@pytest.mark.parametrize("wanted", [None, "virtual", "chordwire"])
@pytest.mark.parametrize(
    ("platform", "ports", "opened"),
    [
        ("darwin", [], ["Chordwire In", "Chordwire"]),
        ("win32", ["Chordwire In 0", "Chordwire 1"], ["Chordwire In 0", "Chordwire 1"]),
    ],
)
def test_our_own_ports_are_made_or_on_windows_found(
    monkeypatch, binding, wanted, platform, ports, opened
):
    machine = Machine(monkeypatch, platform)
    machine.midi_inputs = machine.midi_outputs = ports
    with MidiSystem() as midi:
        assert midi.open_input("virtual") is midi.open_input("Chordwire In")
        midi.open_output(wanted)
    assert machine.opened == opened
