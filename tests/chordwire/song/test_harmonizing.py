import pytest

from chordwire import Harmonizer
from chordwire.music.note import Note
from chordwire.music.parts import MELODY
from chordwire.settings import Settings
from chordwire.song.harmonizing import song_from_verse
from chordwire.song.sheets.reading import read_song
from support.songs import SHEET, Played, sing


@pytest.mark.parametrize("off", [-0.35, 0.35])
def test_the_band_stays_in_the_singers_tuning_when_a_verse_is_kept(tmp_path, off):
    (tmp_path / "a.abc").write_text(SHEET)
    verse, events = sing(read_song(tmp_path / "a.abc"), 8, 40, up=off), []
    for onset_s, offset_s, pitch, _ in verse.tolist():
        note = Note(MELODY, round(pitch), 80)
        events += [note.on(onset_s, pitch), note.off(offset_s, pitch)]
    harmonizer = Harmonizer(song=song_from_verse(events, Settings()))
    verse[:4, 2] += 0.7 * off  # an unsure start must not tip the band into the next key
    played = Played(harmonizer, verse)
    assert {played.place(onset_s).semitones for onset_s in verse[:, 0]} == {0}
    assert harmonizer.tuning_semitones == pytest.approx(off, abs=0.12)
