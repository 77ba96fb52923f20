"""Chords from a second channel or a left hand, while the microphone has the melody."""

import mido
import numpy as np
import pytest

from support.jack_server import left_hanging, note_ons
from support.sounds import mix, pluck
from support.standins import Machine, sung

TUNE = [63, 67, 70, 67]
# No harmonizer would put E major under that tune.
E_MAJOR = (40, 47, 52, 56, 59, 64)


def heard(machine):
    """Return the melody, and the pitch classes of the band's last chord."""
    assert not left_hanging(machine.sent)
    chords = note_ons(machine.sent, 1)
    last = {on.note % 12 for on in chords if on.time == chords[-1].time}
    return [on.note for on in note_ons(machine.sent, 0)], last


def test_a_guitar_on_another_channel_sets_the_chords(monkeypatch):
    machine, voice = Machine(monkeypatch, "linux"), sung(TUNE)[:, 0]
    strums = [
        (at + n / 100, pluck(p, 1, level=0.1)) for at in (0.2, 1.2) for n, p in enumerate(E_MAJOR)
    ]
    machine.microphone = np.stack([mix(strums, seconds=3), mix([(0, voice)], seconds=3)], axis=1)
    assert machine.live("--channel", 2, "--chord-channel", 1, "--no-sound", until_s=2.3) == 0
    assert heard(machine) == (TUNE, {4, 8, 11})


def test_a_left_hand_sets_the_chords_and_leaves_the_microphone_on(monkeypatch):
    machine = Machine(monkeypatch, "darwin")
    machine.microphone = sung(TUNE)
    machine.play_midi((0.1, mido.Message("note_on", note=note)) for note in (40, 44, 47))
    assert machine.live("--midi-in", "virtual", "--split", "C4", "--no-sound", until_s=2.3) == 0
    assert heard(machine) == (TUNE, {4, 8, 11})


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        (["--chord-channel", 1], "different numbers"),
        (["--chord-channel", 3], "choose from 1 to 2"),
        (["--chord-preset", "piano"], "add --chord-channel"),
        (["--split", "C4"], "add --midi-in"),
    ],
)
def test_half_a_set_up_is_refused_with_its_cure(monkeypatch, capfd, options, cure):
    assert Machine(monkeypatch, "linux").live(*options, until_s=1) == 2
    assert cure in capfd.readouterr().err
