import io
from dataclasses import replace

import mido
import numpy as np
import pytest

from chordwire.music.chords import ChordSpan
from chordwire.music.grid import steady_grid
from chordwire.music.keys import parse_key
from chordwire.music.meter import Meter
from chordwire.offline import transcription
from chordwire.offline.listening import Heard, PackedNote
from chordwire.offline.sheet import lead_sheet
from chordwire.offline.sung import key_of_line
from chordwire.settings import Settings
from chordwire.song.sheets.symbols import parse_symbol
from support.played import one_after_another, played
from support.recordings import write_audio

G_MAJOR = parse_key("G")
TUNE = [67, 71, 74, 76, 74, 71, 72, 69, 66, 69, 71, 67, 64, 62, 69, 67] * 4
# The third and the sixth are sung so flat that they round to those of G minor.
FLAT = [pitch - 0.6 * (pitch % 12 in (4, 11)) for pitch in TUNE]


def sung(pitches, spread=0.1, tuning=0.0):
    notes = played(one_after_another([1] * len(pitches), pitches))
    heard = np.add(pitches, np.random.default_rng(0).normal(tuning, spread, len(notes))).tolist()
    return [replace(n, note=round(p), pitch=p) for n, p in zip(notes, heard, strict=True)]


def written(notes, chord="G", **how):
    spans = [ChordSpan(0, 999, parse_symbol(chord), G_MAJOR)]
    sheet = lead_sheet("a", notes, steady_grid(100, 4, notes[-1].offset_s), Meter(), spans, **how)
    return [note[2][0] for note in sheet.staves[0].notes]


@pytest.mark.parametrize("tuning", [-0.3, 0, 0.35])
def test_a_loose_singer_is_written_in_the_key(tuning):
    notes = sung(TUNE, 0.28, tuning)
    assert np.not_equal([note.note for note in notes], TUNE).sum() >= 3
    assert np.not_equal(written(notes), TUNE).sum() <= 1
    assert key_of_line(notes) == G_MAJOR


@pytest.mark.parametrize(
    ("pitch", "chord", "family", "number"),
    [
        (73.35, "G", "voice", 74),
        (73.35, "A", "voice", 73),
        (73.03, "G", "voice", 73),
        (73.0, "G", "voice", 73),
        (73.35, "G", "guitar", 73),
    ],
)
def test_a_note_outside_the_key_stays_unless_a_voice_missed_it(pitch, chord, family, number):
    notes = sung(TUNE, 0.28)
    notes[34] = replace(notes[34], note=round(pitch), pitch=pitch)
    assert written(notes, chord, family=family)[34] == number


def test_the_result_the_midi_file_and_the_sheet_have_one_key(tmp_path, monkeypatch):
    notes = [PackedNote.of(note) for note in sung(FLAT)]
    heard = Heard(notes, "voice", "voice", True, notes[-1].offset_s, None, [])
    monkeypatch.setattr(transcription, "listen", lambda *_, **__: heard)
    path = write_audio(tmp_path / "a.wav", np.zeros(8000), 8000)
    result = transcription.transcribe_recording(path, Settings(bpm=100))
    messages = mido.MidiFile(file=io.BytesIO(result.midi))
    assert [m.key for m in messages if m.type == "key_signature"] == ["G"]
    assert {result.key, *(bar.key for bar in result.sheet("a").bars)} == {G_MAJOR}
    other = parse_key("Em")
    assert {bar.key for bar in replace(result, key=other).sheet("a").bars} == {other}
