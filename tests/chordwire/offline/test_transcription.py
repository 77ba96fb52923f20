import io
import struct
import tracemalloc

import mido
import numpy as np
import pytest

from chordwire import Transcriber
from chordwire.files.midi import read_midi
from chordwire.music.note import Note
from chordwire.music.parts import MELODY
from chordwire.offline import listening
from chordwire.offline.quantize import Quantizing
from chordwire.offline.tempo import as_rows
from chordwire.offline.transcription import transcribe_recording
from chordwire.settings import Settings
from support.listening import played_notes
from support.long_takes import onset_errors_s, write_plucks
from support.recordings import write_audio
from support.sounds import line, pluck, sing

GUITAR = Settings(preset="guitar")
RIFF = [52, 57, 64]


def assert_is_the_riff(path):
    notes = transcribe_recording(path, GUITAR).notes
    assert notes[:, 2].tolist() == RIFF
    assert notes[:, 0] == pytest.approx([0.2, 0.6, 1.0], abs=0.025)
    return notes


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        ("TAKE.WAV", "PCM_U8", 8_000),
        ("prise à l'été.wav", "PCM_32", 192_000),
        ("a.aiff", "PCM_24", 96_000),
        ("a.flac", "PCM_16", 22_050),
        ("a.ogg", None, 32_000),
        ("a.mp3", None, 44_100),
        ("New Recording 7.m4a", None, 48_000),
    ],
)
def test_every_format_gives_the_same_notes(tmp_path, name, subtype, rate):
    assert_is_the_riff(write_audio(tmp_path / name, line(pluck, RIFF, rate=rate), rate, subtype))


@pytest.mark.parametrize("gains", [(0, 1), (1, -1), (0, 0, 0, 0, 1, 0, 0, 0)])
def test_any_wiring_gives_the_same_notes(tmp_path, gains):
    sound = np.outer(line(pluck, RIFF, rate=16_000), gains)
    assert_is_the_riff(write_audio(tmp_path / "a.wav", sound, 16_000))


@pytest.mark.parametrize(
    ("peak", "damage"), [(32_767, 0), (30, 0), (3e-4, 0), (0.5, 5000), (0.5, np.nan)]
)
def test_a_float_file_at_any_level_gives_the_same_notes_and_can_be_heard(tmp_path, peak, damage):
    sound = line(pluck, RIFF, rate=16_000)
    sound *= peak / np.abs(sound).max()
    sound[100] = damage
    notes = assert_is_the_riff(write_audio(tmp_path / "a.wav", sound, 16_000, "FLOAT"))
    assert 30 < notes[:, 3].min() <= notes[:, 3].max() < 127


@pytest.mark.parametrize(("at_s", "tap"), [(0.05, 0.9), (0.5, 0.3)])
def test_a_tap_on_the_microphone_does_not_turn_a_quiet_take_down(tmp_path, at_s, tap):
    sound = line(pluck, RIFF * 2, rate=16_000)
    sound *= 0.003 / np.abs(sound).max()
    clean = transcribe_recording(write_audio(tmp_path / "a.wav", sound, 16_000, "FLOAT"), GUITAR)
    knock = np.random.default_rng(0).uniform(-tap, tap, 800) * np.exp(-np.arange(800) / 80)
    sound[round(at_s * 16_000) :][:800] += knock
    tapped = transcribe_recording(write_audio(tmp_path / "b.wav", sound, 16_000, "FLOAT"), GUITAR)
    assert tapped.notes[-4:, 2:] == pytest.approx(clean.notes[-4:, 2:], abs=5)


def test_as_live_gives_exactly_the_notes_of_a_live_run(tmp_path):
    sound = line(pluck, RIFF, rate=16_000)
    path, live = (
        write_audio(tmp_path / "a.wav", sound, 16_000, "FLOAT"),
        Transcriber("guitar", 16_000),
    )
    sent = played_notes(live.process(sound) + live.flush())
    written = transcribe_recording(path, GUITAR, as_live=True).notes
    assert written == pytest.approx(as_rows(sent))


def test_a_pianos_pedal_is_written(tmp_path, monkeypatch):
    class Pedalling(Metronome, listening.FileTranscriber):
        pedal = ((0.5, 1.0),)

    monkeypatch.setattr(listening, "FileTranscriber", Pedalling)
    midi = transcribe_recording(
        write_audio(tmp_path / "a.wav", np.zeros(16_000), 8000), GUITAR
    ).midi
    messages = list(mido.MidiFile(file=io.BytesIO(midi)))
    times_s = np.cumsum([message.time for message in messages]).round(3)
    pedal = [(at_s, m.value) for at_s, m in zip(times_s, messages, strict=True) if m.is_cc(64)]
    assert pedal == [(0.5, 127), (1.0, 0)]


def test_faint_hiss_and_hum_are_not_turned_up_into_notes(tmp_path):
    hum = sum(np.sin(2 * np.pi * 50 * k * np.arange(80_000) / 16_000) / k for k in (1, 2, 3, 5))
    sound = 3e-4 * (hum + np.random.default_rng(0).normal(0, 0.3, len(hum)))
    assert not len(
        transcribe_recording(write_audio(tmp_path / "a.wav", sound, 16_000), GUITAR).notes
    )


def test_a_quantized_singer_never_has_two_notes_at_once(tmp_path):
    path = write_audio(tmp_path / "a.wav", line(sing, [57, 60, 64, 67], 0.3, 16_000), 16_000)
    onsets_s = transcribe_recording(path, Settings(bpm=60), quantizing=Quantizing("1/4")).notes[
        :, 0
    ]
    assert onsets_s.tolist() == [0, 1]


@pytest.mark.parametrize("rate", [22_050, 44_100, 48_000, 96_000])
def test_the_last_note_is_as_well_placed_as_the_first(tmp_path, rate):
    """A hop that is half a sample out shows within these seconds. The soak plays ten minutes."""
    result = transcribe_recording(write_plucks(tmp_path / "a.wav", 15, rate), GUITAR)
    (tmp_path / "a.mid").write_bytes(result.midi)
    errors_s = onset_errors_s(read_midi(tmp_path / "a.mid").notes)
    assert len(errors_s) == 15
    assert np.abs(errors_s).max() < 0.025
    assert errors_s[-1] == pytest.approx(errors_s[2], abs=0.003)


class Metronome:
    """Stands in for the engine, whose own memory the soak measures: a bent note a block."""

    one_note, latency = True, 0.1

    def __init__(self, sample_rate, **_):
        self.time, self._rate = 0.0, sample_rate

    def step(self, block):
        start, self.time = self.time, self.time + len(block) / self._rate
        note = Note(MELODY, 60, 80)
        bends = (note.bend(start + n / 1000, 60.3) for n in range(1, 20))
        return [note.on(start, 60), *bends, note.off(start + 0.02, 60)]

    def release(self):
        return []


def test_memory_grows_by_the_notes_and_not_by_the_sound(tmp_path, monkeypatch):
    monkeypatch.setattr(listening, "Transcriber", Metronome)
    peaks = []
    for seconds in (300, 900):
        path = write_audio(tmp_path / "a.wav", np.zeros(0), 8000)
        with path.open("r+b") as file:
            file.seek(40)
            file.write(struct.pack("<I", 16_000 * seconds))
            file.truncate(44 + 16_000 * seconds)
        tracemalloc.start()
        result = transcribe_recording(path, GUITAR.changed({"bpm": 120}), as_live=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert result.notes[-1, 0] == pytest.approx(seconds, abs=5)
    assert peaks[1] < peaks[0] + 350_000
