import random

import pytest

from chordwire import ChordwireError
from chordwire.music.chart import chart_of
from chordwire.song.sheets.chart import MAX_CHART_BYTES
from chordwire.song.sheets.reading import read_song
from support.recordings import mutants
from support.scores import abc, blocks, line, midi, musicxml

CLEAN = "Waltz\nG major, 3/4, 93 BPM\n\n| G . . | C . D7 | Em . . | D/F# . . |\n"
BARS = "G . . | C . D7 | Em . . | D/F# . ."


@pytest.fixture
def read(tmp_path):
    def read(content, name="song.txt", choice=""):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_song(f"{tmp_path / name}{choice}")

    return read


def bars(song):
    return " | ".join(" ".join(bar) for bar in chart_of(song).bars)


def firsts(song):
    return " ".join(bar[0] for bar in chart_of(song).bars)


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("\n", "  \n\n  ").replace(" | ", "\t|\t"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}").replace("F#", "F♯"),
        CLEAN.replace(" . .", "..").replace(" | ", "|"),
        CLEAN.replace(" . .", " / /").replace("| G", "G").replace("/ |\n", "/"),
        CLEAN.replace("G . .", "G").replace("Em . .", "em"),
        CLEAN.replace("G major, 3/4, 93 BPM", "Key: G\nTime: 3/4\nTempo: 93 bpm"),
        CLEAN.replace("G major, 3/4, 93 BPM", "key = G; 93bpm"),
        CLEAN.replace("G major, 3/4, 93 BPM", "Key - G\n♩ = 93, 3/4 time"),
        CLEAN.replace("G major, 3/4, 93 BPM", "Key: G | BPM: 93 | Time: 3/4"),
        CLEAN.replace("D/F# . . |", "D/F# . . | (slow down)"),
        CLEAN.replace("Waltz", "Title: Waltz\nTraditional") + "# a remark\n",
        "{title: Waltz}\n{key: G}\n{time: 3/4}\n{tempo: 93}\n{sog}\n| " + BARS + " |.\n{eog}",
        "{t:Waltz}\n{meta: time 3/4}\n{tempo:93}\n| [G] . . | [C] . [D7] | [Em] | [D/F#] |",
    ],
)
def test_a_chart_as_people_type_it(read, typed):
    song = read(typed)
    assert (bars(song), song.title, song.key.name) == (BARS, "Waltz", "G major")
    assert (str(song.meter), song.bpm, song.warnings) == ("3/4", 93, ())


def test_a_chart_from_before_the_format_line_keeps_its_short_bar_and_its_times(read):
    song = read(
        "Am\nAb major, 3/4, 60 BPM\n\n"
        "  0:57 | N.C. . Ab |\n"
        "  1:00 | Ab . .    | Db .      | N.C. . .  | Fm . Eb7  |\n"
    )
    assert bars(song) == "N.C. . Ab | Ab . . | Db . | N.C. . . | Fm . Eb7"
    assert (song.title, song.stamps, song.end) == ("Am", ((0, 57), (1, 60)), 14)


@pytest.mark.parametrize(
    ("typed", "played"),
    [
        ("|: C | G :| F |", "C G C G F"),
        ("|: C |1 G :|2 F || Am |", "C G C F Am"),
        ("|: C | G :| x3", "C G C G C G"),
        ("| C | G | x2\n| F |", "C G C G F"),
        ("| C | % | G | F | %% | . |", "C C G F G F"),
        ("| C | . . . . | ? |  | G |", "C C ? ? G"),
        ("Verse:\n| C |\n[Chorus] x2\n| F | G |\n[Verse 2]\n[Chorus]", "C F G F G C F G"),
        ("Intro: Am F\nCapo 2\nC G (x2)", "Am F D A D A"),
        ("{sog}\nA || G7 . | % . |\nCoda |: C . :| repeat 3 times\n{eog}", "G7 G7 C C C"),
    ],
)
def test_repeats_and_open_bars(read, typed, played):
    assert firsts(read(typed)) == played


@pytest.mark.parametrize("capo", ["Capo: 2nd fret", "capo on fret 2", "(Capo II)"])
def test_a_guitarists_notes_are_no_chords(read, capo):
    notes = "Tuning: E A D G B E\nChords used: G C D\nStrumming: D D U D\nKey of G\nA|--3--|"
    song = read(f"Air\n{notes}\n{capo}\n\nIntro: G - C*, D\n\nEm --- D/F# ---\nAm I a fool")
    assert (firsts(song), song.key.name, song.words[-1]) == ("A D E F#m E/G#", "A major", "fool")


@pytest.mark.parametrize(
    "heading",
    ["Key: G (capo 2)", "Key: G   Time: 4/4   Capo 2", "Capo 2\nKey: G", "Capo 2\nKey: A"],
)
def test_the_key_beside_a_capo_is_that_of_the_shapes_or_the_one_that_sounds(read, heading):
    song = read(f"{heading}\n| G | C | D | G |")
    assert (song.key.name, firsts(song)) == ("A major", "A D E A")


@pytest.mark.parametrize(
    ("again", "played"),
    [
        ("Repeat chorus", "C D"),
        ("(Repeat Chorus x2)\n\n| Am |", "C D C D Am"),
        ("[Repeat chorus]\n| C | D7 |", "C D7"),
        ("{c: Repeat Chorus}", "C D"),
        ("{c: Chorus x2}", "C D C D"),
    ],
)
def test_a_section_is_repeated_when_the_chart_says_so(read, again, played):
    song = read(f"Chorus:\n| C | D |\nVerse:\nG    Em\n{again}\n")
    assert firsts(song) == f"C D G Em {played}"


def test_a_chart_keeps_its_mode(read):
    assert read("D dorian, 4/4\n| Dm | G |").key.name == "D dorian"


def test_bare_chords_share_their_bar(read):
    assert bars(read("| C G | C F G | 2/4 D | C . . . . . . G |")) == (
        "C . G . | C . F G | D . | C . . . . . . G"
    )


SUNG = """{title: Low}
{soc}
Swing [D]low, sweet [G]chari[D]ot,
Coming for to carry me [A7]home. [*softly]
{eoc}
I [D]looked over [G]Jordan
and [A7]what did I see

A band of angels
Go after me
{chorus}
"""
OVER_WORDS = """Low
D = xx0232

[Chorus]
      D          G    D
Swing low, sweet chariot,
                       A7
Coming for to carry me home.
e|--2--3--|

[Verse]
  D           G
I looked over Jordan
    A7
and what did I see

A band of angels
Go after me

[Chorus]
"""


@pytest.mark.parametrize("text", [SUNG, OVER_WORDS], ids=["ChordPro", "chords over words"])
def test_chords_among_words_get_a_bar_each_and_later_verses_get_them_too(read, text):
    song = read(text, "low.cho")
    assert firsts(song) == "D G D D A7 D G A7 D G A7 D G D D A7"
    assert song.words[:2] + song.words[8:9] == ("Swing low, sweet", "chari", "A band of angels")
    assert [(s.bar, s.name) for s in song.sections if s.name == "Chorus"] == [
        (0, "Chorus"), (11, "Chorus"),
    ]  # fmt: skip
    assert (song.title, song.bpm) == ("Low", None)
    assert "one bar" in song.warnings[0]


def test_a_capo_and_a_transposition_are_played_as_they_sound(read):
    song = read("{key: D}\n{capo: 2}\n[D]a\n{transpose: 3}\n[D/F#]b\n{transpose}\n[A]c")
    assert (firsts(song), song.key.name) == ("E G/B B", "E major")


def test_a_tune_inside_chordpro_is_the_song(read):
    tune = abc('"C"CEGE|"G"DGBG|' * 4)
    song = read(f"{{t: Air}}\n{{start_of_abc}}\n{tune}{{end_of_abc}}\n[C]la")
    assert (song.title, len(song.melody), len(song.bars)) == ("Air", 32, 8)


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        (CLEAN.replace("Em", "Xm"), "line 4: 'Xm' is not a chord"),
        ("| C |\n| xyz |", "line 2: 'xyz' is not a chord"),
        ("Tune\n| C | G |\n| foo bar | baz |", "line 3: 'foo' is not a chord"),
        ("C  Hm  G\nla la la", "line 1: 'Hm' is not a chord: write B for H"),
        ("[C]la\nla [Q7]la", "line 2: 'Q7' is not a chord"),
        ("[C]la [G la", r"line 1: a '\[' is not closed"),
        ("{title: a\n[C]la", "line 1: a '{' is not closed"),
        (CLEAN.replace("C . D7", "C . . D7"), "line 4: .* has 4 beats, where 3/4 has 3"),
        ("4/4\n0:00 | C . . | G . . . |\n# Chordwire chart, format 1", "line 2: .* 3 beats"),
        (CLEAN + "# Chordwire chart, format 2", "line 5: .* upgrade Chordwire"),
        (CLEAN.replace("93", "9300"), "line 2: a tempo lies between 20 and 400"),
        ("Key: X\n| C |", "line 1: 'X' is not a key"),
        ("{time: 4/5}\n| C |", "line 1: '4/5' is not a metre"),
        ("| % |", "line 1: '%' has no bar before it"),
        ("[C]a\n{new_song}\n[G]b", "line 2: a second song"),
        ("Only words\nand more", "it holds no chords"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        ("| C " * 1000, "line 1: it is longer than 2,000 characters"),
        (("| C " * 200 + "| x99\n") * 9, "line 1: .* more than 10,000 bars"),
        ("\n" * (MAX_CHART_BYTES + 1), "larger than 1 MB"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_chart_is_refused_with_its_line(read, typed, reason):
    with pytest.raises(ChordwireError, match=rf"song\.txt: .*{reason}"):
        read(typed)


def test_a_damaged_chart_is_read_or_refused(read):
    signs = b"| :| |: % %% x2 [ ] { } . / ? \n 0:00 |1 |2 3/4 [Chorus] {soc} {sog} {chorus}".split(
        b" "
    )
    outcomes = set()
    for text in (CLEAN, SUNG, OVER_WORDS):
        for content in mutants(text.encode(), 60, words=signs):
            try:
                song = read(content)
                outcomes.add(bool(chart_of(song, random.randrange(12)).bars))
            except ChordwireError:
                outcomes.add(False)
    assert outcomes == {True, False}


def test_a_books_tune_is_chosen_by_title_or_number(read):
    book = abc('"C"C4|').replace("Tune", "First") + abc('"G"G4|').replace("Tune", "The Second")
    assert [firsts(read(book, "b.abc", choice)) for choice in ("#second", "#1")] == ["G", "C"]
    with pytest.raises(ChordwireError, match=r"it holds 2 tunes: name one as 'b\.abc#TITLE'"):
        read(book, "b.abc")


def test_a_sheet_written_for_a_capo_is_moved_to_its_melody(read):
    song = read(abc(2 * '"A"cege|"D"fcAc|"E7"dBGf|"A"egec|'), "a.abc")
    assert firsts(song).startswith("C F G7 C")
    assert "moved up 3" in song.warnings[0]


def test_a_midi_file_may_hold_only_chords_or_only_a_melody(read):
    chords = read(midi(("Piano", blocks([(48, 52, 55), (43, 47, 50)]))), "a.mid")
    tune = read(midi(("Piano", line([60, 62, 64]))), "b.mid")
    assert (firsts(chords), len(chords.melody), len(tune.melody), tune.chords) == ("C G", 0, 3, ())


def test_a_score_brings_its_marks_and_each_verses_words_whatever_its_accidentals(read):
    words = "".join(
        f'<lyric number="{n}"><text>{w}</text></lyric>' for n, w in ((1, "a"), (2, "b"))
    )
    mark = "<direction><direction-type><rehearsal>Verse</rehearsal></direction-type></direction>"
    score = musicxml(f'{mark} B4:4 <barline><repeat direction="backward"/></barline>')
    score = score.replace("</note>", f"<accidental>slash-flat</accidental>{words}</note>")
    song = read(score.replace("<alter>0", "<alter>-0.9"), "a.musicxml")
    assert (song.melody[:, 2].tolist(), song.words) == ([70, 70], ("a", "b"))
    assert [section.name for section in song.sections] == ["Verse", "Verse"]
