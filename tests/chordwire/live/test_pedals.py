import mido
import pytest

from chordwire import ChordwireError
from chordwire.live.pedals import Pedals


def presses(pedals, control, values):
    messages = [mido.Message("control_change", control=control, value=value) for value in values]
    return [pedals.pressed(message) for message in messages if pedals.takes(message)]


def test_a_pedal_acts_once_for_each_press():
    pedals = Pedals(["Tap", "cc20 = mute, 81:take"])
    assert presses(pedals, 64, [30, 70, 110, 127, 127, 90, 0, 127]).count("tap") == 2
    assert presses(pedals, 20, [127, 127]) == ["mute", "mute"]
    assert presses(pedals, 81, [127, 0]) + presses(pedals, 82, [127]) == ["take", None, "start"]


def test_a_pianos_pedals_are_left_alone_unless_asked_for():
    assert not any(presses(Pedals(), control, [127]) for control in (64, 66, 67))


@pytest.mark.parametrize("choice", ["", "hold", "123=tap", "tap=20"])
def test_a_pedal_with_no_such_job_is_refused(choice):
    with pytest.raises(ChordwireError, match="20=tap"):
        Pedals([choice])
