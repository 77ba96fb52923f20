import mido
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chordwire.devices.midi_echo import MidiEcho
from support.jack_server import left_hanging, note_ons
from support.standins import Machine, sung

TUNE = [60, 64, 67, 64]


def keys(pitches, step_s=0.15, held_s=0.1):
    """A keyboard with one velocity, which is the hardest to tell from an echo."""
    for step, pitch in enumerate(pitches, 1):
        yield step * step_s, mido.Message("note_on", note=pitch, velocity=100)
        yield step * step_s + held_s, mido.Message("note_off", note=pitch)


def melody(machine):
    return [on.note for on in note_ons(machine.sent, 0)]


@pytest.mark.parametrize("thru_s", [0.003, 0.12])
def test_a_daws_thru_neither_loops_nor_silences_the_microphone(monkeypatch, capfd, thru_s):
    machine = Machine(monkeypatch, "darwin")
    machine.microphone, machine.thru_s = sung(TUNE), thru_s
    assert machine.live("--midi-in", "virtual", until_s=2.6) == 0
    assert melody(machine) == TUNE
    assert note_ons(machine.sent, 1)
    assert not left_hanging(machine.sent)
    errors = capfd.readouterr().err
    assert errors.count("own notes are coming back") == 1
    assert "Preset" not in errors


@pytest.mark.parametrize("thru_s", [None, 0.01])
def test_a_keyboard_keeps_every_repeated_note(monkeypatch, capfd, thru_s):
    machine, pitches = Machine(monkeypatch, "darwin"), [72, 72, 72, 76, 76, 72, 79, 79]
    machine.thru_s = thru_s
    machine.play_midi(keys(pitches))
    assert machine.live("--midi-in", "virtual", "--no-sound", until_s=2) == 0
    assert melody(machine) == pitches
    assert ("coming back" in capfd.readouterr().err) == bool(thru_s)


@settings(max_examples=60)
@given(
    st.lists(st.integers(60, 62), min_size=1, max_size=8),
    st.sampled_from([0.002, 0.04, 0.09, 0.13, 0.31]),
    st.integers(0, 15),
)
def test_as_much_gets_through_as_was_played_on_whichever_channel_it_returns(
    pitches, thru_s, channel
):
    echo, arriving, passed = MidiEcho(), list(keys(pitches)), []
    # The bend range is stated before the first note.
    stated = mido.Message("control_change", control=101)
    echo.sent(stated, 0.15)
    arriving.append((0.15 + thru_s, stated.copy(channel=channel)))
    while arriving and len(passed) < 100:
        arriving.sort(key=lambda timed: timed[0])
        time_s, message = arriving.pop(0)
        if not echo.is_echo(message, time_s):
            passed.append(message)
            echo.sent(message.copy(channel=0), time_s)
            arriving.append((time_s + thru_s, message.copy(channel=channel)))
    assert sorted(on.note for on in note_ons(passed)) == sorted(pitches)
    assert not left_hanging(message.copy(channel=0) for message in passed)
