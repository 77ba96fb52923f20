import pytest

from chordwire import ChordwireError
from chordwire.song.sheets.musicxml import read_musicxml
from chordwire.song.sheets.xml_file import MAX_XML_BYTES
from support.scores import chords_in, harmony, musicxml, notes_in, pitches_in, zipped

START = '<barline location="left"><repeat direction="forward"/></barline>'
BACK = '<barline><repeat direction="backward"/></barline>'
CLEAN = musicxml(f"{harmony('Bb', 'dominant')} Bb4:2 D5:2 | {harmony('Eb')} Eb5:4")


def read(*parts, **how):
    return read_musicxml(musicxml(*parts, **how).encode())


def ending(number, kind):
    return f'<barline><ending number="{number}" type="{kind}"/></barline>'


def degree(value, alter, kind):
    inside = f"<degree-alter>{alter}</degree-alter><degree-type>{kind}</degree-type>"
    return f"<degree><degree-value>{value}</degree-value>{inside}</degree>"


def test_an_unmarked_pickup_ties_chords_and_rests():
    piece = read("G4 | C5:2 +E5:2 r D5~ | D5:2 F#4:2")
    assert notes_in(piece) == [(3, 1, 67), (4, 2, 72), (4, 2, 76), (7, 3, 74), (10, 2, 66)]
    assert piece.bar_lines.tolist() == [0, 4, 8, 12]


def test_two_voices_and_two_parts():
    piece = read("E5:4 <backup><duration>48</duration></backup> C5:2 B4:2", "r:2 C3:2")
    assert sorted(notes_in(piece)) == [(0, 2, 72), (0, 4, 76), (2, 2, 48), (2, 2, 71)]


def test_repeats_with_endings():
    first = f"{ending(1, 'start')} E4:4 {ending(1, 'stop')} {BACK}"
    piece = read(f"C4:4 | {START} D4:4 | {first} | {ending(2, 'start')} F4:4")
    assert pitches_in(piece) == [60, 62, 64, 62, 65]


def test_da_capo_al_fine():
    words = "<direction><direction-type><words>{}</words></direction-type></direction>".format
    assert pitches_in(read(f"C4:4 {words('Fine')} | D4:4 {words('D.C.')}")) == [60, 62, 60]


def test_repeats_that_skip_a_bar_are_read_as_written():
    piece = read(f"C4:4 | {ending(3, 'start')} D4:4 {ending(3, 'stop')} | E4:4")
    assert pitches_in(piece) == [60, 62, 64]
    assert "read as written" in piece.warnings[0]


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        (harmony("C", "major", "<bass><bass-step>E</bass-step></bass>"), "C/E"),
        (harmony("C", "none"), "N.C."),
        (harmony("C", "major", degree(7, 0, "add")), "C7"),
        (harmony("C", "dominant", degree(9, 0, "add")), "C9"),
        (harmony("C", "minor-seventh", degree(5, -1, "alter")), "Cm7b5"),
        (harmony("C", "major", degree(3, 0, "subtract")), "C5"),
        (harmony("Ab", "dominant-13th"), "Ab13"),
        (harmony("D", "min7"), "Dm7"),
        (harmony("D", "7"), "D7"),
    ],
    ids=lambda text: text[-9:],
)
def test_chord_kinds_and_degrees(symbol, name):
    assert chords_in(read(f"{symbol} C4:4")) == [(0, 4, name)]


def test_a_symbol_can_stand_inside_a_note():
    late = harmony("G", "major", "<offset>24</offset>")
    assert chords_in(read(f"{harmony('C')} {late} D4:4")) == [(0, 2, "C"), (2, 2, "G")]


def test_an_unknown_chord_is_named_and_leaves_a_gap():
    piece = read(f"{harmony('C')} C4:4 | {harmony('D', 'mystic')} D4:4")
    assert chords_in(piece) == [(0, 4, "C")]
    assert piece.warnings[0].startswith("bar 2: the chord")
    assert "mystic" in piece.warnings[0]


def test_a_transposing_instrument_is_read_at_sounding_pitch():
    in_b_flat = "<transpose><chromatic>-2</chromatic></transpose>"
    piece = read(f"{harmony('D')} D5:4", key="<fifths>2</fifths>", more=in_b_flat)
    assert (pitches_in(piece), chords_in(piece)) == ([72], [(0, 4, "C")])
    assert piece.written_keys[0].name == "C major"


@pytest.mark.parametrize("tempo", ["0", "-5", "1e9"])
def test_an_impossible_tempo_is_no_tempo(tempo):
    piece = read(f'<sound tempo="72"/> C4:4 | <sound tempo="{tempo}"/> C4:4')
    assert piece.tempos.tolist() == [[0, 72]]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("UTF-8", "UTF-16").encode("utf-16"),
        CLEAN.replace("UTF-8", "ISO-8859-1").replace("Tune", "Bourrée").encode("latin-1"),
        b"\r\n" + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace(
            "<score-p", '<!DOCTYPE score-partwise SYSTEM "none.dtd"><score-p', 1
        ).encode(),
        zipped({"META-INF/container.xml": "<a & b", "Song.XML": CLEAN}),
        zipped({"META-INF/container.xml": '<r full-path="b.xml"/>', "a.xml": "", "b.xml": CLEAN}),
    ],
    ids=len,
)
def test_a_score_as_programs_save_it(saved):
    piece = read_musicxml(saved)
    assert notes_in(piece) == [(0, 2, 70), (2, 2, 74), (4, 4, 75)]
    assert chords_in(piece) == [(0, 4, "Bb7"), (4, 4, "Eb")]


def in_bar(inside):
    return musicxml(f"C4 {inside}").encode()


REFUSALS = {
    r"not well-formed XML \(.*line \d+": lambda: CLEAN.encode()[:400],
    "not a partwise": lambda: b"<score-timewise/>",
    "no pitched notes": lambda: musicxml("r:4").encode(),
    "part 1 is not valid": lambda: CLEAN.replace("<step>D", "<step>Q").encode(),
    "time signature 999/4": lambda: musicxml("C4", meter="999/4").encode(),
    "entities": lambda: b'<!DOCTYPE a [<!ENTITY b "c">]><score-partwise>&b;</score-partwise>',
    "nested more than 32": lambda: in_bar("<a>" * 5000 + "</a>" * 5000),
    "1,500,000 tags": lambda: b"<a/>" * 1_500_001,
    "100,000 notes": lambda: in_bar("<note/>" * 100_000),
    "200,000 bars, notes and signs": lambda: in_bar("<sound/>" * 200_000),
    "10,000 bars": lambda: in_bar(BACK.replace("/>", ' times="999999999"/>')),
    "40,000 quarter notes": lambda: in_bar("C4:999999"),
    "32 MB": lambda: zipped({"a.xml": bytes(MAX_XML_BYTES + 1)}),
    "1,000 files": lambda: zipped({f"{n}.png": "" for n in range(1001)}),
    "cannot be unpacked": lambda: zipped({"a.xml": CLEAN})[:-30],
    "holds no MusicXML": lambda: zipped({"a.pdf": CLEAN}),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_bad_or_oversized_score_is_refused_with_its_cause(cause):
    with pytest.raises(ChordwireError, match=cause):
        read_musicxml(REFUSALS[cause]())
