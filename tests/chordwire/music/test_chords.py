import mir_eval
import numpy as np
import pytest

from chordwire import ChordwireError
from chordwire.music.chords import LABELS, Chord, nearest_kind, parse_harte
from chordwire.music.keys import KEYS, Key, parse_key


def test_every_label_has_a_harte_name_that_mir_eval_reads_as_its_tones():
    assert len(set(LABELS)) == 351
    for chord in LABELS:
        root, tones, _ = mir_eval.chord.encode(chord.harte, reduce_extended_chords=True)
        named = {(root + tone) % 12 for tone in np.flatnonzero(tones)}
        assert root == (chord.root if chord.intervals else -1)
        # Thirteenths are played without the eleventh that their name allows.
        unplayed = {(root + 5) % 12} if "thirteenth" in chord.kind else set()
        assert named - unplayed == set(chord.pitch_classes)


def test_names_read_back_in_every_key():
    for key in KEYS:
        assert parse_key(key.name) == key
        for chord in LABELS[::7]:
            assert parse_harte(chord.harte_in(key)).pitch_classes == chord.pitch_classes


@pytest.mark.parametrize(
    ("key", "chord", "symbol"),
    [
        ("A", Chord(1, "minor"), "C#m"),
        ("Ab", Chord(1, "major"), "Db"),
        ("Dm", Chord(1, "diminished"), "C#dim"),
    ],
)
def test_roots_are_spelt_for_the_key(key, chord, symbol):
    assert chord.symbol_in(parse_key(key)) == symbol


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("bb", Key(10)),
        ("f#m", Key(6, True)),
        (" E flat major", Key(3)),
        ("A:min", Key(9, True)),
        ("CM", Key(0)),
        ("D Dorian", Key(2, True, "dorian")),
        ("Gmix", Key(7, False, "mixolydian")),
        ("Bb blues", Key(10, False, "blues")),
    ],
)
def test_keys_are_read_as_musicians_type_them(text, key):
    assert parse_key(text) == key


@pytest.mark.parametrize("text", ["", "H", "C doric", "C##"])
def test_other_text_is_no_key(text):
    with pytest.raises(ChordwireError, match="not a key"):
        parse_key(text)


def test_an_unlisted_chord_keeps_its_third_and_seventh():
    assert nearest_kind([4, 7, 10, 13]) == "dominant"
    assert nearest_kind([3, 10]) == "minor-seventh"


@pytest.mark.parametrize(
    ("harte", "key", "symbol"),
    [("D:maj/3", "F", "D/F#"), ("A:min/b3", "C", "Am/C"), ("Eb:7/b7", "Ab", "Eb7/Db")],
)
def test_a_bass_note_is_named_and_moves_with_its_chord(harte, key, symbol):
    chord = parse_harte(harte)
    assert (chord.harte_in(parse_key(key)), chord.symbol_in(parse_key(key))) == (harte, symbol)
    assert chord.transposed(5).bass == (chord.bass + 5) % 12
