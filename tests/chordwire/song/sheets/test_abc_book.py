import pytest

from chordwire import ChordwireError
from chordwire.song.sheets import abc_book
from chordwire.song.sheets.abc_book import read_book
from support.scores import abc, chords_in, notes_in, pitches_in

C, D, E, F, G, A, B = 60, 62, 64, 65, 67, 69, 71


def tune(body, **header):
    (piece,) = read_book(abc(body, **header).encode())
    return piece


def test_lengths_octaves_tuplets_and_broken_rhythm():
    piece = tune("C,2 c/ c'3/2 | (3DEF G>A | {g}!fermata!B z [CE]2 |")
    assert notes_in(piece) == [
        (0, 2, 48), (2, 0.5, 72), (2.5, 1.5, 84),
        (4, 0.667, D), (4.667, 0.667, E), (5.333, 0.667, F), (6, 1.5, G), (7.5, 0.5, A),
        (8, 1, B), (10, 2, C), (10, 2, E),
    ]  # fmt: skip


def test_accidentals_last_to_the_bar_line_and_through_a_tie():
    piece = tune("F =F F ^C- | C C F2 | [K:F] B F2 z |", key="G")
    assert pitches_in(piece) == [F + 1, F, F, C + 1, C, F + 1, B - 1, F]
    assert notes_in(piece)[3] == (3, 2, C + 1)


@pytest.mark.parametrize(
    ("key", "name", "pitches"),
    [
        ("Em", "E minor", [F + 1, B]),
        ("D dorian", "D minor", [F, B]),
        ("Gmix clef=treble", "G major", [F, B]),
        ("Bb", "Bb major", [F, B - 1]),
        ("D minor ^f", "D minor", [F + 1, B - 1]),
    ],
)
def test_keys_and_modes(key, name, pitches):
    piece = tune("F2 B2|", key=key)
    assert (piece.written_keys[0].name, pitches_in(piece)) == (name, pitches)


@pytest.mark.parametrize(("meter", "length"), [("2/4", 0.25), ("6/8", 0.5), ("C|", 0.5)])
def test_without_a_unit_the_meter_sets_it(meter, length):
    (piece,) = read_book(f"X:1\nM:{meter}\nK:C\nC|".encode())
    assert piece.notes["length"].tolist() == [length]


@pytest.mark.parametrize(
    ("body", "played"),
    [
        ("C4|:D4|E4:|F4|]", [C, D, E, D, E, F]),
        ("C4|D4::E4:|", [C, D, C, D, E, E]),
        ("|:C4|1D4:|2E4||F4|]", [C, D, C, E, F]),
        ("|:C4|[1,2 D4:|[3 E4|]", [C, D, C, D, C, E]),
        ('C4|"^Fine"D4||E4|F4!D.C.!|]', [C, D, E, F, C, D]),
        ("C4|D4|!D.C.!||E4|]", [C, D, C, D, E]),
        ('C4|!segno!D4|!coda!E4|"^D.S. al Coda"F4||!coda!G4|]', [C, D, E, F, D, E, G]),
    ],
)
def test_repeats_are_played_out(body, played):
    piece = tune(body)
    assert (pitches_in(piece), piece.warnings) == (played, ())


def test_a_jump_to_nowhere_is_read_as_written_and_named():
    piece = tune("C4|D4!D.S.!|]")
    assert pitches_in(piece) == [C, D]
    assert "read as written" in piece.warnings[0]


def test_the_header_orders_the_parts():
    body = "P:A\nC4||\nP:B\n|:D4:|\nP:C\nE4|]"
    assert pitches_in(tune(body, more="P:A2(BA)2.C\n")) == [C, C, D, D, C, D, D, C, E]
    ignored = tune(body, more="P:AB\n")
    assert pitches_in(ignored) == [C, D, D, E]
    assert "P:AB" in ignored.warnings[0]


def test_a_pickup_leads_to_a_downbeat_on_every_pass():
    piece = tune('|:G|"C"c4|"G"B3:|')
    assert [start for start, *_ in notes_in(piece)] == [3, 4, 8, 11, 12, 16]
    assert piece.bar_lines.tolist() == [0, 4, 8, 12, 16, 20]


def test_chords_beside_annotations_are_kept():
    piece = tune('"^slow""Bb7"C2 "Cd""^Em7"D2|"^F"E2 "D/f+"F2|"N.C."z4|"Am""E7"A4|')
    assert chords_in(piece) == [
        (0, 2, "Bb7"), (2, 4, "Cdim"), (6, 2, "D/F#"),
        (8, 4, "N.C."), (12, 2, "Am"), (14, 2, "E7"),
    ]  # fmt: skip
    assert piece.warnings == ()


def test_a_chord_that_is_not_kept_is_named_with_its_line():
    piece = tune('"C"C4|\n"Gxy"D4|"F(Dm)"F4|')
    assert chords_in(piece) == [(0, 4, "C"), (8, 4, "F")]
    assert piece.warnings == (
        "line 7: 'Gxy' is not a chord symbol and is left out",
        "line 7: the alternative chord '(Dm)' is left out",
    )


def test_voices_sound_together():
    piece = tune('V:1 name="Tune"\nc4|d4|\nV:2\nC,4|G,4|')
    assert sorted(notes_in(piece)) == [(0, 4, 48), (0, 4, 72), (4, 4, 55), (4, 4, 74)]
    assert piece.parts == ("Tune", "2")


CLEAN = abc('"G"GABc|\n"D7"d2F2|]', key="G", more="Q:1/4=90\n")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", "  \n  "),
        CLEAN.replace("M:", "m: ").replace("K:G", "K: g major"),
        CLEAN.replace("X:1\n", ""),
        CLEAN.replace('"G"', "“G”").replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace("|\n", "| % turn\nw: one two three four\n"),
        f"My tunes\n\n{CLEAN}\nLearnt from a friend.",
    ],
)
def test_a_book_as_people_save_it(saved):
    (piece,), (clean,) = read_book(saved.encode()), read_book(CLEAN.encode())
    assert (notes_in(piece), chords_in(piece)) == (notes_in(clean), chords_in(clean))
    assert (piece.tempos.tolist(), piece.warnings) == ([[0, 90]], ())


def test_old_encodings_change_only_the_title_or_are_named():
    accented = CLEAN.replace("Tune", "Bourrée")
    assert pitches_in(read_book(accented.encode("latin-1"))[0]) == [G, A, B, 72, 74, F + 1]
    with pytest.raises(ChordwireError, match="UTF-8"):
        read_book(accented.encode("utf-16"))


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (abc('"C C4|'), "line 6: a quotation mark is not closed"),
        (abc("C4|", key="X"), "line 5: K:X is not a key"),
        (abc("C4|", meter="4/0"), "line 3"),
        (abc("C4|", unit="1/0"), "line 4"),
        (abc("C0|"), "line 6: a note has the length 0"),
        (abc("(3:0CDE|"), "line 6: the tuplet (3:0 takes no time"),
        (abc("z4|"), "no pitched notes"),
        (abc("c'''''4|"), "outside MIDI's range"),
        (abc("Z999|" * 11), "more than 10,000 bars"),
        (abc("P:A\nC4|", more="P:(((A99)99)99)99\n"), "more than 10,000 bars"),
        (abc("C4|", more=f"Q:{'1' * 5000}/\n"), "longer than 200 characters"),
        ("X:1\nT:Tune\nC4|D4|\n", "line 3: music stands before the K: line"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_bad_tune_is_named_and_the_next_is_read(bad, reason):
    refusal, piece = read_book(f"{bad}\n{CLEAN}".encode())
    assert refusal.source == "Tune"
    assert reason in refusal.reason
    assert len(piece.notes) == 6


def test_an_oversized_book_is_refused(monkeypatch):
    assert "100,000 characters" in tune("C" * 100_001).reason
    with pytest.raises(ChordwireError, match="8 MB"):
        read_book(b" " * (abc_book.MAX_BOOK_BYTES + 1))
    with pytest.raises(ChordwireError, match="20,000 tunes"):
        read_book(b"X:1\n" * 20_001)
    monkeypatch.setattr(abc_book, "MAX_BOOK_NOTES", 15)
    with pytest.raises(ChordwireError, match="plays more than 15 notes"):
        read_book(2 * CLEAN.encode())


@pytest.mark.parametrize(
    "body",
    ['"C"CEGE|\n\n"G"G2B2', '"C"CEGE!"G"G2!B2|', '"C"+ff+CEGE|"G"+G2B2+z2|'],
    ids=["after an empty line", "between old line breaks", "on an old chord"],
)
def test_older_and_looser_spellings_lose_no_note_or_symbol(body):
    piece = tune(body)
    assert pitches_in(piece) == [C, E, G, E, G, B]
    assert chords_in(piece) == [(0, 4, "C"), (4, 4, "G")]


def test_a_chord_in_a_symbol_line_is_named():
    (warning,) = tune('"C"CEGE|GBdB|\ns:"^slow"***|"G7"***|').warnings
    assert "line 7: 'G7' is left out" in warning


def test_tunes_that_are_not_numbered_stay_apart():
    book = abc("CEGE|") + "\n" + abc("GBdB|").replace("X:1", "X:B2")
    assert [len(piece.notes) for piece in read_book(book.encode())] == [4, 4]
