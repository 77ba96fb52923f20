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
    song = demo.melody(demo.VERSE + demo.CHORUS, range(13, 17))
    assert [note.pitch for note in sung] == [pitch for _, _, pitch in song]
    fitting = [
        any(
            other.channel == 1
            and abs(other.onset_s - note.onset_s) < 1
            and (other.pitch - note.pitch) % 12 == 0
            for other in notes
        )
        for note in sung
    ]
    assert np.mean(fitting) > 0.65
    file = mido.MidiFile(tmp_path / "demo-2.mid")
    assert [track.name for track in file.tracks[1:]] == ["Melody", "Chords", "Bass", "Drums"]
    assert [m.program for m in file.tracks[2] if m.type == "program_change"] == [0, 24, 0]
    assert {m.channel for m in file.tracks[4] if m.type == "note_on"} == {9}
    markers = [m.text for m in file if m.type == "marker"]
    assert len({*markers}) >= 3
    assert markers[-1] == "F"

    mix = soundfile.read(tmp_path / "demo-2.wav")[0].mean(axis=1)
    voice = demo.sing(song)[: len(mix)]
    assert 0.2 < np.std(mix[: len(voice)] - voice) / voice.std() < 1
    assert np.abs(mix).max() < 0.99


def test_the_demo_plays_at_the_output_devices_own_rate(command, tmp_path, monkeypatch):
    sounddevice = Mock(**{"get_stream.return_value.active": False})
    monkeypatch.setitem(sys.modules, "sounddevice", sounddevice)
    speakers = audio.AudioDevice(3, "Speakers", "Core Audio", 6, 48_000, 0.01, True)
    monkeypatch.setattr(audio, "audio_devices", lambda _: [speakers])
    status, output, _ = command("demo", "-o", tmp_path, "--pattern", "held")
    assert (status, "through Speakers" in output) == (0, True)
    frames, rate = sounddevice.play.call_args.args
    mix, mix_rate = soundfile.read(tmp_path / "demo.wav")
    assert (rate, frames.shape[1]) == (48_000, 2)
    assert np.abs(frames[::160] - mix[:: mix_rate // 300]).max() < 0.002
