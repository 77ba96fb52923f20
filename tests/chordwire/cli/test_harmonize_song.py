import numpy as np
import pytest
import soundfile

from chordwire.files.midi import read_midi, write_midi
from chordwire.files.midi_writer import Tempo
from chordwire.music.chart import chart_of
from chordwire.music.meter import Meter
from chordwire.song.sheets.reading import read_song
from support.rhythms import GRACE, events_of
from support.scores import abc
from support.songs import SHEET, sing


@pytest.fixture
def harmonize(command, tmp_path):
    beats, lengths, pitches = np.array(GRACE[0]).T
    notes = np.column_stack([*(np.array([beats, beats + 0.9 * lengths]) * 60 / 93), pitches])
    write_midi(tmp_path / "tune.mid", events_of(notes), bpm=93, meter=Meter(3, 4))

    def harmonize(*options, song=None, name="song.txt", tune="tune.mid"):
        if song:
            (tmp_path / name).write_text(song)
            options = (*options, "--song", tmp_path / name)
        out = tmp_path / "out.txt"
        status, _, harmonize.told = command(
            "harmonize", tmp_path / tune, "-o", out, "--overwrite", *options
        )
        assert status == 0, harmonize.told
        return out.read_text()

    return harmonize


def bars(text):
    lines = (line.split("|")[1:-1] for line in text.splitlines())
    return [" ".join(bar.split()) for line in lines for bar in line]


def with_bar(text, line, place, bar):
    lines = [each.split("|") for each in text.splitlines()]
    lines[line][place] = f" {bar} "
    return "\n".join(map("|".join, lines))


def test_one_chord_is_mended_by_hand_and_an_open_bar_is_filled(harmonize):
    first = harmonize()
    assert harmonize(song=first) == first
    mended = bars(harmonize(song=with_bar(with_bar(first, 5, 2, "Em . A7/C#"), 4, 3, "?")))
    changed = {n: bar for n, bar in enumerate(mended) if bar != bars(first)[n]}
    assert changed == {6: "Em . A7/C#"}
    assert not harmonize.told


def test_a_typed_chart_starts_after_the_pickup_and_the_rest_is_found(harmonize):
    found = bars(harmonize(song="| G | G7 | C | G |"))
    assert found[1:5] == ["G . .", "G7 . .", "C . .", "G . ."]
    assert len(found) == len(bars(harmonize()))


def test_a_key_beside_a_transposition_is_the_old_or_the_new_one(harmonize):
    moved = harmonize("--transpose", 2, "--key", "G")
    assert harmonize("--transpose", 2, "--key", "A") == moved
    assert "A major" in moved
    assert not harmonize.told


def test_a_sheet_that_shares_only_a_phrase_with_the_tune_is_not_used(harmonize):
    opening = '"F"z2D|"F"G3-|G2E|G3/2E/G/E/|C2G,|'
    sheet = abc(opening + '"F#"^F^c^G|"B"^d^FB|"E"^Ge^c|"F#"^A^F^c|' * 3, meter="3/4")
    assert harmonize() == harmonize(song=sheet, name="other.abc")
    assert "its melody was not found" in harmonize.told


def test_transposing_moves_everything_once(harmonize, tmp_path):
    plain = harmonize("-o", tmp_path / "plain.mid")
    moved = harmonize("--transpose", 2, "-o", tmp_path / "up.mid", "-o", tmp_path / "up.wav")
    assert "A major" in moved
    assert bars(moved) == [" ".join(b) for b in chart_of(_read(plain, tmp_path), 2).bars]
    tunes = [read_midi(tmp_path / name).notes for name in ("plain.mid", "up.mid")]
    low, high = ([note.pitch for note in notes if note.channel == 0] for notes in tunes)
    assert high == [pitch + 2 for pitch in low]
    assert soundfile.info(tmp_path / "up.wav").duration > 20
    assert (
        harmonize("--transpose", 2, song=plain) == harmonize("--transpose", 2, song=moved) == moved
    )


def _read(text, folder):
    (folder / "read.txt").write_text(text)
    return read_song(folder / "read.txt")


def test_a_variation_is_another_answer_and_always_the_same_one(harmonize):
    assert harmonize() != harmonize("--variation", 1) == harmonize("--variation", 1)


def test_a_key_that_the_tune_is_not_in_is_named_with_its_cure(harmonize):
    harmonize("--key", "A")
    assert "--transpose 2" in " ".join(harmonize.told.split())


def test_a_sheets_chords_follow_the_recording_in_its_key_and_through_a_repeat(harmonize, tmp_path):
    (tmp_path / "sheet.abc").write_text(SHEET)
    song = read_song(tmp_path / "sheet.abc")
    verse = sing(song, 8, 40, up=2, beat_s=0.61), sing(song, 8, 40, up=2, beat_s=0.61, at_s=20.5)
    notes = np.vstack(verse)[:, :3]
    notes[:, 2] = notes[:, 2].round()
    write_midi(tmp_path / "sung.mid", events_of(notes))
    chart = harmonize(song=SHEET, name="sheet.abc", tune="sung.mid")
    expected = ["D", "G", "A", "Bm", "Em", "F#m", "G", "A/C#"]
    assert bars(chart) == [f"{name} . . ." for name in 2 * expected]
    assert "D major, 4/4, 98 BPM" in chart
    assert chart.count("[Verse]") == 2


def test_a_chart_that_does_not_fit_is_kept_and_named(harmonize):
    assert "F# . ." in bars(harmonize(song="| F# | B | C#7 | F# |\n" * 4))
    assert "song.txt: its chords fit the tune" in " ".join(harmonize.told.split())


def test_its_own_lead_sheet_leaves_a_midi_files_pickup_bar_in_place(harmonize, command, tmp_path):
    beats, lengths, pitches = np.array(GRACE[0]).T
    notes = np.column_stack([beats - 2, beats - 2 + 0.9 * lengths, pitches])
    tune, sheet = tmp_path / "pickup.mid", tmp_path / "own.musicxml"
    tempos = [Tempo(0, 60, Meter(1, 4)), Tempo(1, 60, Meter(3, 4))]
    write_midi(tune, events_of(notes), tempos=tempos)
    command("harmonize", tune, "-o", sheet)
    assert bars(harmonize("--song", sheet, tune=tune.name)) == bars(harmonize(tune=tune.name))


def test_a_charts_pickup_bar_lies_before_a_tune_that_starts_on_the_bar_line(harmonize, tmp_path):
    beats, lengths, pitches = np.array(GRACE[0])[1:].T
    notes = np.column_stack([beats - beats[0], beats - beats[0] + 0.9 * lengths, pitches])
    write_midi(tmp_path / "whole.mid", events_of(notes), bpm=60, meter=Meter(3, 4))
    found = bars(harmonize(song="| N.C. . . | G . . | G7 . . | C . . | G . . |", tune="whole.mid"))
    assert found[:4] == ["G . .", "G7 . .", "C . .", "G . ."]
