from chordwire.files.chart import chart_text
from chordwire.music.chords import ChordSpan, parse_harte
from chordwire.music.grid import BeatGrid, steady_grid
from chordwire.music.keys import parse_key
from chordwire.music.meter import Meter
from chordwire.song.from_take import song_of_take
from chordwire.song.sheets.reading import read_song

GRID, WALTZ = steady_grid(60, 3, 90), Meter(3, 4)


def spans(key, *rows):
    return [ChordSpan(start, end, parse_harte(name), parse_key(key)) for start, end, name in rows]


def test_bars_line_up_after_a_pickup_and_show_rests():
    song = spans("Ab", (59.1, 63.1, "G#:maj"), (63.1, 65, "C#:maj"), (65, 66, "D#:7"))
    song += spans("Ab", (69, 74, "F:min"))
    assert chart_text(song_of_take("Air", song, GRID, WALTZ)).splitlines() == [
        "Air",
        "Ab major, 3/4, 60 BPM",
        "# Chordwire chart, format 1",
        "  0:57 | N.C. . Ab |",
        "  1:00 | Ab . .    | Db . Eb7  | N.C. . .  | Fm . .    |",
        "  1:12 | Fm . .    |",
    ]


def test_each_chord_is_spelt_in_its_own_key():
    song = spans("E", (0, 3, "Ab:min")) + spans("Eb", (3, 9, "Ab:maj"))
    lines = chart_text(song_of_take("Air", song, GRID, WALTZ)).splitlines()
    assert (lines[1][:8], lines[3]) == ("Eb major", "  0:00 | G#m . . | Ab . .  | Ab . .  |")


def test_a_stored_chart_reads_back_whole_with_its_short_bar_and_any_title(tmp_path):
    grid = BeatGrid(GRID.times_s[:8], GRID.places[[0, 1, 2, 0, 0, 1, 2, 0]], 3)
    song = spans("D", (0, 2, "D:maj/3"), (2, 4, "G:maj7"), (4, 7, "A:sus4"))
    for title in ("C G", "{x", "# 1", "Key: Z", "a | b | c"):
        written = song_of_take(title, song, grid, WALTZ)
        (tmp_path / "a.txt").write_text(chart_text(written))
        read = read_song(tmp_path / "a.txt")
        assert (read.chords[0], read.bar_lines) == (written.chords[0], [0, 3, 4, 7])
        assert chart_text(read) == chart_text(written)
    assert "| 1/4 Gmaj7" in chart_text(written)
