import mido
import pytest

from chordwire_training.corpora.scores import read_scores
from chordwire_training.corpora.sheets import read_lead_sheets
from support.scores import abc, blocks, chords_in, harmony, line, midi, musicxml

MELODY = line([72, 76, 79, 76, 77, 72, 69, 72, 74, 71, 67, 77, 76, 79, 76, 72])
VOICINGS = [(48, 52, 55), (48, 53, 57), (43, 47, 50, 53), (48, 52, 55)]
CHORDS = [(0, 4, "C"), (4, 4, "F"), (8, 4, "G7"), (12, 4, "C")]
IN_C = '"C"cege|"F"fcAc|"G7"dBGf|"C"egec|'


@pytest.fixture
def read(tmp_path):
    def read(name, content, reader=read_lead_sheets, **how):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return reader([tmp_path / name], **how)

    return read


def melody_of(sheet):
    return [tuple(row) for row in sheet.melody.tolist()]


def keys_of(sheet):
    return [(beat, key.name) for beat, key in sheet.keys]


def test_the_three_formats_give_one_song(read):
    bars = (
        f"{harmony('C')} C5 E5 G5 E5 | {harmony('F')} F5 C5 A4 C5 | "
        f"{harmony('G', 'dominant')} D5 B4 G4 F5 | {harmony('C')} E5 G5 E5 C5"
    )
    files = {
        "a.abc": abc(IN_C),
        "b.MusicXML": musicxml(bars),
        "c.MID": midi(("Chords", blocks(VOICINGS)), ("Melody", MELODY)),
    }
    for name, content in files.items():
        (sheet,) = read(name, content).items
        assert (melody_of(sheet), chords_in(sheet)) == (MELODY, CHORDS), name
        assert (sheet.key.name, sheet.bars.tolist(), sheet.end) == ("C major", [0, 4, 8, 12], 16)


def test_six_eight_has_two_beats_and_its_pickup_comes_before_a_downbeat(read):
    jig = abc('A|"D"d3 fed|"A"c2A A3|', meter="6/8", unit="1/8", key="D", more="Q:3/8=100\n")
    (sheet,) = read("jig.abc", jig).items
    assert (sheet.beats_per_bar, sheet.compound, sheet.bpm) == (2, True, 100)
    assert sheet.melody[:3, 0] == pytest.approx([5 / 3, 2, 3])
    assert chords_in(sheet) == [(2, 2, "D"), (4, 2, "A")]


@pytest.mark.parametrize("mode", ["", "<mode>major</mode>"])
def test_a_minor_tune_is_minor_whatever_its_mode_says(read, mode):
    bars = (
        f"{harmony('A', 'minor')} A4 C5 E5 C5 | {harmony('D', 'minor')} D5 F5 D5 A4 | "
        f"{harmony('E', 'dominant')} B4 G#4 E4 B4 | {harmony('A', 'minor')} A4:4"
    )
    found = read("a.xml", musicxml(bars, key=f"<fifths>0</fifths>{mode}"))
    assert (found.items[0].key.name, found.warnings) == ("A minor", [])


def test_a_wrong_key_is_corrected_and_named(read):
    wrong = (0, mido.MetaMessage("key_signature", key="Eb"))
    found = read("a.mid", midi(("", MELODY), ("", blocks(VOICINGS)), extra=[wrong]))
    assert found.items[0].key.name == "C major"
    assert "marked as Eb major but sounds in C major" in found.warnings[0].reason


def test_a_modulation_is_found_without_a_signature(read):
    up = [0] * 3 + [3] * 3
    melody = line([pitch + by for by in up for *_, pitch in MELODY])
    chords = blocks([[pitch + by for pitch in chord] for by in up for chord in VOICINGS])
    (sheet,) = read("a.mid", midi(("", melody), ("", chords))).items
    assert keys_of(sheet) == [(0, "C major"), (48, "Eb major")]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.abc", abc("CDEF|"), "it has no chord symbols"),
        ("a.abc", abc('"^C"CDEF|"N.C."G4|'), "it has no chord symbols"),
        ("a.abc", abc(2 * '"A"cege|"D"fcAc|"E7"dBGf|"A"egec|'), "moved up 3 semitones"),
        ("a.xml", musicxml("C4:4"), "it has no chord symbols"),
        ("a.cho", "[C]la [G]la", "it has chords but no melody to learn from"),
        ("a.xml", musicxml(f"{harmony('C')} r:4"), "it has chords but no melody to learn from"),
        ("a.mid", midi(("Piano", blocks(VOICINGS))), "it has chords but no melody to learn from"),
        ("a.mid", midi(("Piano", MELODY)), "it has one track"),
        ("a.mid", midi(("Tune", MELODY), ("Drone", blocks([[36]] * 4))), "it plays no chords"),
    ],
    ids=lambda value: value[-9:] if isinstance(value, str) else "midi",
)
def test_a_song_that_teaches_nothing_is_skipped_by_name(read, name, content, reason):
    found = read(name, content)
    assert not found.items
    assert found.skipped[0].source.endswith(name)
    assert reason in found.skipped[0].reason


@pytest.mark.parametrize("one_track", [False, True])
def test_unnamed_parts_are_found_by_what_they_play(read, one_track):
    bass = blocks([[36], [41], [43], [36]])
    tracks = ("Singing low" * one_track, bass), ("", blocks(VOICINGS)), ("", MELODY)
    (sheet,) = read("a.mid", midi(*tracks, one_track=one_track)).items
    assert (melody_of(sheet), chords_in(sheet)) == (MELODY, CHORDS)


def test_tracks_can_be_chosen_by_name_or_number(read):
    low = [(start, length, pitch - 12) for start, length, pitch in MELODY]
    song = midi(("Flute", MELODY), ("Horn", low), ("Organ", blocks(VOICINGS)))
    assert melody_of(read("a.mid", song, melody_track="horn", chord_track=3).items[0]) == low
    assert "1 'Flute', 2 'Horn'" in read("a.mid", song, melody_track="Oboe").skipped[0].reason


def test_broken_chords_are_named_by_the_half_bar(read):
    harp = line([chord[n % len(chord)] for chord in VOICINGS for n in range(8)], length=0.5)
    (sheet,) = read("a.mid", midi(("Melody", MELODY), ("Harp", harp))).items
    assert chords_in(sheet) == CHORDS


def test_pedal_and_drums_leave_the_melody_as_it_is(read):
    swung = [(start + start % 2 / 3, 0.5, pitch) for start, _, pitch in MELODY]
    extra = [
        (0, mido.Message("control_change", control=64, value=127)),
        (16.1, mido.Message("control_change", control=64, value=0)),
        *((beat, mido.Message("note_on", channel=9, note=81)) for beat in range(16)),
    ]
    song = midi(("", swung[:3] + swung[4:7]), ("", blocks(VOICINGS)), extra=extra, one_track=True)
    assert read("a.mid", song).items[0].melody[:, 2].tolist() == [72, 76, 79, 77, 72, 69]


def test_a_score_is_timed_by_its_tempos_and_loses_its_label_track(read):
    slower = (8, mido.MetaMessage("set_tempo", tempo=1_000_000))
    song = midi(("Piano", MELODY), ("MIDI 01", blocks(VOICINGS)), extra=[slower])
    (score,) = read("a.mid", song, read_scores).items
    assert (len(score.notes), chords_in(score)) == (16, CHORDS)
    assert score.timed()[[1, -1]].tolist() == [[0.5, 1, 76, 80], [11, 12, 72, 80]]


def test_a_score_keeps_its_notes_when_its_labels_are_wrong(read):
    found = read("a.abc", abc(2 * '"F#"cege|"B"fcAc|"C#7"dBGf|"F#"egec|'), read_scores)
    assert (len(found.items[0].notes), found.items[0].chords) == (32, ())
    assert "left out" in found.warnings[0].reason


def test_an_endless_score_is_refused(read):
    found = read("a.abc", abc("C4|Z999|C4|", more="Q:1/4=10\n"), read_scores)
    assert "more than 2 hours" in found.skipped[0].reason
