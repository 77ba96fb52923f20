from chordwire.files.chart import chart, heading
from chordwire.music.chords import ChordSpan, parse_harte
from chordwire.music.grid import steady_grid
from chordwire.music.keys import parse_key
from chordwire.music.meter import Meter

GRID = steady_grid(60, 3, 90)


def spans(key, *rows):
    return [ChordSpan(start, end, parse_harte(name), parse_key(key)) for start, end, name in rows]


def test_bars_line_up_after_a_pickup_and_show_rests():
    song = spans("Ab", (59.1, 63.1, "G#:maj"), (63.1, 65, "C#:maj"), (65, 66, "D#:7"))
    song += spans("Ab", (69, 74, "F:min"))
    assert heading(song, GRID, Meter(3, 4)) == "Ab major, 3/4, 60 BPM"
    assert chart(song, GRID).splitlines() == [
        "  0:57 | N.C. . Ab |",
        "  1:00 | Ab . .    | Db . Eb7  | N.C. . .  | Fm . .    |",
        "  1:12 | Fm . .    |",
    ]


def test_each_chord_is_spelt_in_its_own_key():
    song = spans("E", (0, 3, "Ab:min")) + spans("Eb", (3, 9, "Ab:maj"))
    assert chart(song, GRID) == "  0:00 | G#m . . | Ab . .  | Ab . .  |"
    assert heading(song, GRID, Meter(3, 4)).startswith("Eb major")
