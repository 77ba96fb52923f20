import mido
import numpy as np
import pytest

from chordwire import Session
from chordwire.live.songs import Songs
from chordwire.song.sheets.reading import read_song
from support.jack_server import wait_until
from support.songs import CHART, SHEET, sing

RATE = 8000


class Stage:
    """A session that is played from a keyboard, with the player's commands."""

    def __init__(self):
        self.session, self.notices = Session(RATE), []
        self.songs = Songs(self.session, self.notices.append)

    def play(self, notes):
        """Return the chord as each note ends."""
        chords, start_s = [], self.session.time
        for onset_s, offset_s, pitch, _ in notes:
            for time_s, kind in ((onset_s, "note_on"), (offset_s, "note_off")):
                self.wait(start_s + time_s - self.session.time)
                self.session.hear(mido.Message(kind, note=round(pitch)))
            chords.append(self.session.status().chord)
        return chords

    def wait(self, seconds):
        self.session.process(np.zeros(max(round(seconds * RATE), 0), np.float32))

    def told(self):
        count = len(self.notices)
        wait_until(lambda: self.songs.step() or len(self.notices) > count, "the song")
        return self.notices[-1]


@pytest.fixture
def stage():
    return Stage()


def test_the_verse_just_sung_becomes_the_song_and_is_followed_in_another_key(stage, tmp_path):
    stage.songs.keep_verse()
    assert "sing one first" in stage.told()
    (tmp_path / "a.abc").write_text(SHEET)
    verse = sing(read_song(tmp_path / "a.abc"), 8, 40, beat_s=0.45)
    stage.play([(0, 0.2, 75, 0), (0.3, 0.5, 73, 0)])
    stage.wait(5)
    stage.play(verse)
    stage.songs.keep_verse()
    assert "Following Your verse" in stage.told()
    song = stage.session.song
    assert song.melody[:, 2].tolist() == verse[:, 2].round().tolist()
    chords = stage.play(verse[:12] + np.array([0, 0, 3, 0]))
    written = [
        song.chord_at(start + 0.9 * length).transposed(3) for start, length, _ in song.melody
    ]
    assert chords[3:] == [chord.harte for chord in written[3:12]]
    assert stage.session.status().chart.key == song.key.transposed(3).name


def test_a_verse_played_with_chords_off_is_kept_and_turns_them_on(stage):
    stage.session.update(chords=False)
    stage.play([(n / 3, n / 3 + 0.3, key, 0) for n, key in enumerate([60, 62, 64, 67, 65] * 2)])
    stage.songs.keep_verse()
    assert "Following Your verse" in stage.told()
    assert (len(stage.session.song.melody), stage.session.settings.chords_on) == (10, True)


def test_a_song_is_read_in_the_background_and_a_bad_one_leaves_the_last(stage, tmp_path):
    for name, text in (("good.txt", CHART), ("bad.txt", CHART.replace("Em", "Xm"))):
        (tmp_path / name).write_text(text)
        stage.songs.load(str(tmp_path / name))
        notice = stage.told()
    assert "bad.txt: line 4" in notice
    stage.wait(2.5)
    assert stage.session.status().chord == "E:min"
    stage.songs.loop_section()
    assert stage.session.status().song.loop == (0, 4)
    stage.songs.load(None)
    assert (stage.session.status().chart, stage.session.settings.loop) == (None, None)
