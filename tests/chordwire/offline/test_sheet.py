from dataclasses import replace
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest

from chordwire.files.chordpro import chordpro
from chordwire.files.musicxml import musicxml
from chordwire.music.chords import KINDS, Chord, ChordSpan
from chordwire.music.grid import BeatGrid, steady_grid
from chordwire.music.keys import parse_key
from chordwire.music.meter import Meter
from chordwire.music.notation import spell
from chordwire.offline.sheet import key_of, lead_sheet, write_sheet
from chordwire.song.sheets.reading import read_song
from chordwire.song.sheets.symbols import parse_symbol
from support.played import one_after_another, played

COMMON_TIME = Meter()
THIRD = 1 / 3
# A pickup, a tie over the bar line, triplets, sixteenths, a rest and a note outside the key.
TUNE = one_after_another(
    [1, 1.5, 0.5, 1, 2, THIRD, THIRD, THIRD, 0.25, 0.25, 0.5, 1, 1, 1, 0.75, 0.25, 1, 4],
    [58, 63, 65, 67, 68, 70, 72, 70, 68, 67, 65, 67, None, 69, 70, 68, 62, 63],
    start=3,
)
CHORDS = [(4, "Eb"), (8, "Ab"), (10, "Cm7"), (12, "F7"), (14, "Bb7"), (16, "Eb")]
QUARTERS = {"breve": 8, "whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25}


def sheet_of(notes, chords=(), meter=COMMON_TIME, key="Eb", title="Tune", **how):
    grid = steady_grid(100, meter.beats_per_bar, notes[-1].offset_s)
    ends = [beat for beat, _ in chords[1:]] + [999]
    spans = [
        ChordSpan(0.6 * beat, 0.6 * end, parse_symbol(chord), parse_key(key))
        for (beat, chord), end in zip(chords, ends, strict=False)
    ]
    return lead_sheet(title, notes, grid, meter, spans, **how)


def page(sheet):
    return ElementTree.fromstring(musicxml(sheet))


@pytest.mark.parametrize("seed", range(4))
def test_a_loosely_played_tune_is_written_as_it_was_meant(tmp_path, seed):
    write_sheet(tmp_path / "a.musicxml", sheet_of(played(TUNE, spread_s=0.015, seed=seed), CHORDS))
    song = read_song(tmp_path / "a.musicxml")
    assert np.array(song.melody) == pytest.approx(np.array(TUNE))
    assert [(round(c.start, 3), c.chord.symbol) for c in song.chords] == CHORDS
    assert (song.title, song.meter, song.bpm) == ("Tune", (4, 4), 100)


def test_the_page_has_its_signature_pickup_ties_triplets_and_one_accidental_and_its_cancelling():
    score = page(sheet_of(played(TUNE), CHORDS))
    first = score.find("part/measure")
    assert (first.get("implicit"), len(first.findall("note"))) == ("yes", 1)
    assert score.findtext(".//key/fifths") == "-3"
    assert [tie.get("type") for tie in score.iter("tied")] == ["start", "stop"]
    assert [tuplet.get("type") for tuplet in score.iter("tuplet")] == ["start", "stop"]
    assert [mark.text for mark in score.iter("accidental")] == ["natural", "flat"]
    assert {alter.text for alter in score.iter("alter")} == {"0", "-1"}
    assert len(score.findall(".//rest")) == 1


@pytest.mark.parametrize("meter", [(4, 4), (3, 4), (6, 8), (12, 8), (2, 2), (5, 4), (7, 8)])
@pytest.mark.parametrize("family", ["voice", "piano"])
def test_any_playing_fills_each_bar_with_values_that_can_be_written(meter, family):
    rng, meter = np.random.default_rng(meter), Meter(*meter)
    starts = np.cumsum(rng.lognormal(-0.6, 1.1, 150))
    rows = zip(starts, rng.lognormal(-0.5, 1, 150), rng.integers(40, 85, 150).tolist(), strict=True)
    score = page(sheet_of(played(rows), meter=meter, family=family, one_note=family == "voice"))
    divisions = int(score.findtext(".//divisions"))
    for measure in score.iter("measure"):
        lengths = {"1": 0, "2": 0}
        for note in measure.findall("note"):
            quarters = Fraction(int(note.findtext("duration")), divisions)
            lengths[note.findtext("staff")] += quarters * (note.find("chord") is None)
            if kind := note.findtext("type"):
                looks = QUARTERS.get(kind, 0.125) * (1 + len(note.findall("dot")) / 2)
                assert quarters * (1.5 if note.find("time-modification") else 1) == looks
        assert measure.get("implicit") or lengths["1"] == meter.quarters
        assert lengths["2"] == lengths["1"] * (family == "piano")
    for pair in ("tied", "tuplet"):
        kinds = [mark.get("type") for mark in score.iter(pair)]
        assert kinds.count("start") == kinds.count("stop")


def in_bars(lengths, meter, rows, spans=()):
    """Return the sheet of `rows`, in bars of these `lengths` in beats."""
    places = np.concatenate([*map(np.arange, lengths), [0]])
    grid = BeatGrid(0.6 * np.arange(len(places)), places, meter.beats_per_bar)
    return lead_sheet("Tune", played(rows), grid, meter, spans)


@pytest.mark.parametrize(
    ("meter", "short", "signature"), [((6, 8), 1, "3/8"), ((7, 8), 6, "6/8"), ((4, 4), 2, "2/4")]
)
def test_a_short_bar_keeps_the_beat_of_the_others(meter, short, signature):
    meter = Meter(*meter)
    lengths = [meter.beats_per_bar, short, meter.beats_per_bar]
    rows = one_after_another([1] * sum(lengths), [60, 62] * 10)
    score = page(in_bars(lengths, meter, rows))
    times = [f"{count.text}/{unit.text}" for count, unit in score.iter("time")]
    assert times == [str(meter), signature, str(meter)]
    assert [len(bar.findall("note")) for bar in score.iter("measure")] == lengths
    assert len({(n.findtext("type"), n.findtext("duration")) for n in score.iter("note")}) == 1


@pytest.mark.parametrize("meter", [Meter(4, 4), Meter(6, 8)])
def test_a_short_first_bar_is_a_pickup_in_the_songs_metre(meter):
    size = meter.beats_per_bar
    sheet = in_bars([1, size], meter, one_after_another([1] * (size + 1), [60, 62] * 3))
    first = page(sheet).find("part/measure")
    assert (first.get("implicit"), len(first.findall("note"))) == ("yes", 1)
    assert [beats.text for beats in page(sheet).iter("beats")] == [str(meter.numerator)]


def test_swung_eighths_are_written_straight_and_named():
    sheet = sheet_of(played(one_after_another([2 / 3, THIRD] * 8, [60, 62, 64, 67] * 4), held=1))
    assert [note.start for note in sheet.staves[0].notes] == list(range(0, 96, 6))
    assert page(sheet).findtext(".//words").strip() == "Swing"


def test_a_scoop_and_a_short_breath_leave_no_sliver():
    rows = [(0, 0.1, 59), (0.1, 0.7, 60), (1, 0.5, 62), (2, 1.8, 64), (4, 3.8, 60)]
    notes = sheet_of(played(rows, held=1)).staves[0].notes
    assert notes == [(0, 12, (60,)), (12, 24, (62,)), (24, 48, (64,)), (48, 96, (60,))]


@pytest.mark.parametrize("shift", [-7, -3, 0, 2])
def test_a_broken_chord_that_crosses_middle_c_stays_in_the_left_hand(shift):
    tune = [(beat, 1, pitch + shift) for beat, pitch in enumerate([74, 77, 76, 74] * 2)]
    under = [(step / 2, 0.5, pitch + shift) for step, pitch in enumerate([55, 62, 59, 62] * 4)]
    sheet = sheet_of(played(sorted(tune + under)), family="piano", one_note=False)
    for staff, rows in zip(sheet.staves, (tune, under), strict=True):
        assert staff.notes == [(12 * at, 12 * (at + long), (pitch,)) for at, long, pitch in rows]


def test_a_tune_for_one_hand_that_dips_under_middle_c_has_one_staff():
    tune = one_after_another([1] * 9, [72, 69, 67, 64, 62, 60, 59, 60, 64])
    assert [s.clef for s in sheet_of(played(tune), family="piano", one_note=False).staves] == [
        "treble"
    ]


def test_the_melody_of_a_piano_part_is_its_top_line():
    tune = one_after_another([1, 1, 2] * 2, [72, 74, 76, 77, 74, 72])
    under = [(0, 4, 48), (2.5, 0.5, 55), (3, 0.5, 52), (4, 4, 43)]
    notes = sheet_of(played(sorted(tune + under), held=1)).staves[0].notes
    assert notes == [(12 * at, 12 * (at + long), (pitch,)) for at, long, pitch in tune]


def test_players_who_come_in_one_after_another_are_written_together():
    entries = [(-0.2, 72), (-0.08, 67), (0, 64), (0.05, 48)]
    rows = [(beat + late, 0.9, pitch) for beat in range(1, 9) for late, pitch in entries]
    sheet = sheet_of(played(rows), family="ensemble", one_note=False)
    assert {note.start for staff in sheet.staves for note in staff.notes} == {*range(12, 108, 12)}


@pytest.mark.parametrize(
    ("pitch", "key", "chord", "towards", "name"),
    [
        (65, "F#", None, None, ("E", 1, 4)),
        (61, "Dm", None, None, ("C", 1, 4)),
        (70, "C", None, None, ("B", -1, 4)),
        (63, "C", "B7", None, ("D", 1, 4)),
        (68, "C", "Fm", None, ("A", -1, 4)),
        (63, "C", None, 64, ("D", 1, 4)),
        (65, "A", None, 66, ("F", 0, 4)),
        (60, "C#m", None, None, ("B", 1, 3)),
    ],
)
def test_a_note_is_spelt_by_its_key_its_chord_and_where_it_leads(pitch, key, chord, towards, name):
    assert spell(pitch, parse_key(key), chord and parse_symbol(chord), towards) == name


@pytest.mark.parametrize("shift", range(12))
def test_the_key_is_found_from_the_notes(shift):
    minor = one_after_another([1] * 11, [57, 59, 60, 62, 64, 65, 64, 60, 56, 59, 57])
    for rows, tonic, is_minor in ((TUNE, 3, False), (minor, 9, True)):
        key = key_of(played([(start, length, pitch + shift) for start, length, pitch in rows]))
        assert (key.tonic, key.minor) == ((tonic + shift) % 12, is_minor)


def test_chordpro_names_each_chord_on_its_beat():
    assert chordpro(sheet_of(played(TUNE), CHORDS, title="A {b}\nc")).decode().splitlines() == [
        *("{title: A  b  c}", "{key: Eb}", "{time: 4/4}", "{tempo: 100}", ""),
        "| [N.C.] . . . |",
        "| [Eb] . . . | [Ab] . [Cm7] . | [F7] . [Bb7] . | [Eb] . . . |",
    ]


@pytest.mark.parametrize("suffix", [".musicxml", ".cho"])
def test_every_kind_of_chord_is_read_back_where_it_was_written(tmp_path, suffix):
    chords = [(3 * n, Chord(5 * n % 12, kind).symbol) for n, kind in enumerate(KINDS[:-1])]
    notes = played(one_after_another([4] * 20, [60] * 20))
    write_sheet(tmp_path / f"a{suffix}", sheet_of(notes, chords, title="<\x01&\udc80>"))
    read = read_song(tmp_path / f"a{suffix}").chords
    sounding = [next(c.chord for c in read if c.start <= b < c.start + c.length) for b, _ in chords]
    assert [chord.symbol for chord in sounding] == [symbol for _, symbol in chords]


def test_a_slash_chord_keeps_its_bass():
    sheet = replace(sheet_of(played(TUNE)), chords={48: Chord(2, "major", 6)})
    assert [part.text for part in page(sheet).find(".//harmony/bass")] == ["F", "1"]
    assert b"[D/F#]" in chordpro(sheet)


def test_a_bar_with_no_chord_says_so():
    spans = [ChordSpan(0, 2.4, Chord(0, "major")), ChordSpan(4.8, 7.2, Chord(0, "major"))]
    sheet = in_bars([4] * 3, COMMON_TIME, one_after_another([4] * 3, [60] * 3), spans)
    assert chordpro(sheet).endswith(b"| [C] . . . | [N.C.] . . . | [C] . . . |\n")


def test_chord_symbols_stand_over_the_upper_staff_alone():
    rows = sorted([*TUNE, *((beat, 2, 39) for beat, _ in CHORDS)])
    score = page(sheet_of(played(rows), CHORDS, family="piano", one_note=False))
    assert score.findtext(".//staves") == "2"
    assert [harmony.findtext("staff") for harmony in score.iter("harmony")] == ["1"] * len(CHORDS)


def test_the_signature_of_a_short_tune_is_the_key_that_lasts_longest():
    chord = Chord(0, "major")
    spans = [ChordSpan(0, 1.8, chord, parse_key("F")), ChordSpan(1.8, 4.8, chord, parse_key("G"))]
    sheet = in_bars([4] * 2, COMMON_TIME, one_after_another([4] * 2, [60] * 2), spans)
    assert {bar.key for bar in sheet.bars} == {parse_key("G")}
