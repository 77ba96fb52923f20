"""A take that is played to the click lies on its bar lines."""

import mido
import numpy as np
import pytest
import soundfile

from chordwire.files.midi import read_midi
from support.sounds import pluck
from support.standins import RATE, Machine

BEAT_S = 0.5
PLAYED = (52, 57, 60, 64)
INPUT_S, OUTPUT_S = 0.012, 0.021


def clicks_heard_s(speakers):
    loud = np.flatnonzero(np.abs(speakers) > 1e-3)
    return loud[np.diff(loud, prepend=-RATE) > RATE // 5] / RATE


def play_to_the_click(monkeypatch, folder, platform, *options, unreported_s=0.0, keys=False):
    """Return the onsets in the take of a player who is exactly with each click as it sounds."""
    machine = Machine(monkeypatch, platform)
    machine.reported_s = (INPUT_S, OUTPUT_S)
    machine.microphone = np.full((5 * RATE, 2), 1e-6, np.float32)

    def join_in():
        last_s = clicks_heard_s(machine.speakers)[-1] + OUTPUT_S + unreported_s
        for beat, pitch in enumerate(PLAYED, 1):
            time_s, sound = last_s + beat * BEAT_S, pluck(pitch, 0.35)
            if keys:
                on = mido.Message("note_on", note=pitch)
                machine.play_midi([(time_s, on), (time_s + 0.3, on.copy(velocity=0))])
            else:
                machine.microphone[round((time_s + INPUT_S) * RATE) :][: len(sound), 0] += sound

    machine.at(1.25, join_in)
    options = ["--preset", "guitar", "--bpm", 120, "--click", "--takes", folder, *options]
    assert machine.live(*options, until_s=3.6) == 0
    [take] = folder.glob("*.mid")
    return [note.onset_s for note in read_midi(take).notes if note.pitch in PLAYED]


@pytest.mark.parametrize("platform", ["darwin", "linux"])
def test_the_reported_latencies_are_taken_out_of_notes_and_sound(monkeypatch, tmp_path, platform):
    onsets_s = play_to_the_click(monkeypatch, tmp_path, platform, "--record")
    assert onsets_s == pytest.approx([1.5, 2.0, 2.5, 3.0], abs=0.008)
    sound, rate = soundfile.read(next(tmp_path.glob("*.wav")))
    assert np.argmax(np.abs(sound) > 1e-3) / rate == pytest.approx(1.5, abs=0.004)


def test_so_is_what_the_doctor_measured(monkeypatch, tmp_path):
    onsets_s = play_to_the_click(monkeypatch, tmp_path, "linux", "--latency", 90, unreported_s=0.09)
    assert onsets_s == pytest.approx([1.5, 2.0, 2.5, 3.0], abs=0.008)


def test_a_keyboard_is_moved_by_the_outputs_latency_alone(monkeypatch, tmp_path):
    onsets_s = play_to_the_click(monkeypatch, tmp_path, "linux", "--midi-in", "virtual", keys=True)
    assert onsets_s == pytest.approx([1.5, 2.0, 2.5, 3.0], abs=0.005)
