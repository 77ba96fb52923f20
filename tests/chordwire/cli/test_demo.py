import sys
from unittest.mock import Mock

import mido
import numpy as np
import soundfile

from chordwire.devices import audio
from chordwire.files.midi import read_midi
from chordwire.offline import demo


def test_the_demo_accompanies_its_singer_with_no_sound_system(command, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    monkeypatch.setitem(sys.modules, "rtmidi", None)
    (tmp_path / "demo.txt").write_text("my own notes")
    status, output, errors = command("demo", "-o", tmp_path)
    assert status == 0
    assert "demo-2.wav" in errors
    assert (tmp_path / "demo.txt").read_text() == "my own notes"

    chart = (tmp_path / "demo-2.txt").read_text()
    assert chart in output
    assert "F major, 4/4, 100 BPM" in chart
    notes = read_midi(tmp_path / "demo-2.mid").notes
    sung = [note for note in notes if note.channel == 0]
    assert [note.pitch for note in sung] == [pitch for _, _, pitch in demo.melody()]
    fitting = [
        any(
            other.channel
            and other.onset_s < note.onset_s + 0.25 < other.offset_s
            and (other.pitch - note.pitch) % 12 == 0
            for other in notes
        )
        for note in sung
    ]
    assert np.mean(fitting) > 0.65
    markers = [m.text for m in mido.MidiFile(tmp_path / "demo-2.mid") if m.type == "marker"]
    assert len({*markers}) >= 3
    assert markers[-1] == "F"

    mix, _ = soundfile.read(tmp_path / "demo-2.wav")
    voice = demo.sing()
    assert 0.2 < np.std(mix[: len(voice)] - voice) / voice.std() < 1
    assert np.abs(mix).max() < 0.99


def test_the_demo_plays_at_the_output_devices_own_rate(command, tmp_path, monkeypatch):
    sounddevice = Mock(**{"get_stream.return_value.active": False})
    monkeypatch.setitem(sys.modules, "sounddevice", sounddevice)
    speakers = audio.AudioDevice(3, "Speakers", "Core Audio", 6, 48_000, 0.01, True)
    monkeypatch.setattr(audio, "audio_devices", lambda _: [speakers])
    status, output, _ = command("demo", "-o", tmp_path)
    assert (status, "through Speakers" in output) == (0, True)
    frames, rate = sounddevice.play.call_args.args
    mix, mix_rate = soundfile.read(tmp_path / "demo.wav")
    assert (rate, frames.shape[1]) == (48_000, 2)
    assert np.abs(frames[::160, 1] - mix[:: mix_rate // 300]).max() < 0.002
