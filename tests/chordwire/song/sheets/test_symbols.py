import pytest

from chordwire.music.chords import KINDS, Chord, plain_kind
from chordwire.song.sheets.symbols import name_played_chord, parse_symbol

SPELLINGS = {
    "C": "C Cmaj CM (C) C/E C/f+ Cadd9 C(b5)",
    "Cm": "Cmin Cmi C- Cm/Eb Cmadd9",
    "Bb7": "B♭7 Bb7/D Bb7b9 Bb7(#9) A#7 Bb7-5",
    "Eb6": "Eb6/9 Eb69",
    "Cmaj7": "CM7 CMaj7 Cma7 CΔ CΔ7 Cmaj7#11",
    "F#m7b5": "F#ø F#m7-5 F♯m7♭5 F#m7(b5)/C",
    "Cdim": "Cd Co C°",
    "Caug": "Ca C+",
    "E7#5": "Ea7 E+7 E7+ Eaug7 E7alt",
    "Gsus4": "Gsus G7sus4 G9sus4 G743",
    "N.C.": "NC N/C n.c. (N.C.)",
}


@pytest.mark.parametrize("symbol", SPELLINGS)
def test_charts_spell_one_chord_in_many_ways(symbol):
    for spelling in SPELLINGS[symbol].split():
        assert parse_symbol(spelling).symbol == symbol, spelling


def test_every_label_is_read_back_from_its_symbol():
    for root in range(12):
        for kind in KINDS[:-1]:
            assert parse_symbol(Chord(root, kind).symbol) == Chord(root, plain_kind(kind))


@pytest.mark.parametrize("word", ["Fine", "Bridge", "add", "bad", "H7", "", "C" + "9" * 99])
def test_a_word_is_no_chord(word):
    assert parse_symbol(word) is None


@pytest.mark.parametrize(
    ("pitches", "symbol"),
    [
        ((52, 55, 60), "C"),
        ((48, 52, 55, 57), "C6"),
        ((45, 48, 52, 55), "Am7"),
        ((43, 53, 59), "G7"),
        ((40, 47, 52), "E5"),
    ],
)
def test_played_chords_are_named_with_the_bass_as_tie_breaker(pitches, symbol):
    assert name_played_chord(pitches).symbol == symbol


def test_octaves_are_no_chord():
    assert name_played_chord([36, 48]) is None
