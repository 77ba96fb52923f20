import math

import pytest

from chordwire import ChordwireError
from chordwire.music.meter import Meter
from chordwire.music.scale import parse_scale
from chordwire.settings import Settings


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("pitch_range", "E2-E6", (40, 88)),
        ("pitch_range", "bb1 .. 88", (34, 88)),
        ("pitch_range", "E2\u2013E6", (40, 88)),
        ("meter", "6 / 8", Meter(6, 8)),
        ("meter", 3, Meter(3, 4)),
        ("channels", "4, 4 2", (4, 4, 2)),
        ("channels", "2", (2, 3, 4)),
        ("channels", "9", (9, 11, 12)),
        ("channels", "1,16", (1, 16, 2)),
        ("response", "Fast", "fast"),
    ],
)
def test_values_are_read_as_musicians_type_them(name, typed, expected):
    assert getattr(Settings().changed({name: typed}), name) == expected


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"sensitivty": 1}, "try 'sensitivity'"),
        ({"bpm": 0}, "bpm is 0: it should be a number from 20 to 400"),
        ({"tuning": math.nan}, "tuning is nan"),
        ({"pitch_range": "E6-E2"}, "upside down"),
        ({"pitch_range": "H2-E4"}, "'H2' is not a note"),
        ({"meter": "4/5"}, "not a metre"),
        ({"channels": "17"}, "channels is 17: it should be less than or equal to 16"),
        ({"channels": "1,2,3,4,5"}, "up to four"),
        ({"scale": "C klingon"}, "not a scale"),
        ({"mpe": True, "channels": "2"}, "MPE chooses the channels"),
    ],
)
def test_a_bad_value_is_named(values, words):
    with pytest.raises(ChordwireError, match=words):
        Settings().changed(values)


@pytest.mark.parametrize(
    ("typed", "pitch_classes"),
    [
        ("Bb", {10, 0, 2, 3, 5, 7, 9}),
        ("bm", {11, 1, 2, 4, 6, 7, 9}),
        ("F♯ Minor-Pentatonic", {6, 9, 11, 1, 4}),
        ("E blues", {4, 7, 9, 10, 11, 2}),
        ("C, Eb, G", {0, 3, 7}),
    ],
)
def test_scales(typed, pitch_classes):
    assert parse_scale(typed).pitch_classes == pitch_classes


@pytest.mark.parametrize(
    ("meter", "note_value", "seconds"),
    [("4/4", "1/16", 0.125), ("4/4", "1/8T", 1 / 6), ("6/8", "1/8", 1 / 6), ("2/2", "4", 0.25)],
)
def test_a_grid_counts_the_metres_own_beats(meter, note_value, seconds):
    settings = Settings().changed({"bpm": 120, "meter": meter})
    assert settings.grid_s(note_value) == pytest.approx(seconds)


def test_a_singer_gets_chords_and_others_when_they_name_a_style():
    assert Settings().chords_on
    assert not Settings(chords=False, style="pop").chords_on
    assert not Settings(preset="guitar").chords_on
    assert Settings(preset="guitar", style="pop").chords_on
    assert Settings(preset="guitar", pattern="pop").chords_on
    assert not Settings(preset="guitar", pattern="waltz").chords_on
