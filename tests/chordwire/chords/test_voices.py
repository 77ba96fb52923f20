"""The live accompanist under real voices: loose, with slips, and talking between songs."""

import numpy as np
import pytest

from chordwire import Harmonizer
from chordwire.music.chords import parse_harte
from chordwire.music.keys import Key
from support.rhythms import LANG_SYNE, STEP_S
from support.singers import BPM, TWINKLE, Accompaniment, in_time
from support.voices import sung, talk


def share_in_key(band, key):
    chords = {name: set(parse_harte(name).pitch_classes[:2]) for name in {*band.names} - {"N"}}
    return np.mean([chords[name] <= set(key.scale) for name in band.names if name != "N"])


@pytest.mark.parametrize(("style", "seed", "up"), [("pop", 0, 0.2), ("general", 1, 3.8)])
def test_an_amateur_is_joined_soon_and_in_key(style, seed, up):
    band = Accompaniment(Harmonizer(style), sung(LANG_SYNE[0][:58], seed, up=up, bpm=100))
    assert band.changes_s[0] < 14
    assert share_in_key(band, Key(5).transposed(round(up))) > 0.95
    assert len(band.changes_s) >= 6
    assert band.at(band.changes_s[0]).kind in ("major", "minor")


@pytest.mark.parametrize(("note", "by"), [(16, 1), (21, -1), (30, 1)])
def test_a_slip_neither_changes_the_key_nor_buys_a_chord(note, by):
    notes = in_time(TWINKLE[:35])
    notes[:, 2] += np.random.default_rng(note).normal(0, 0.2, len(notes))
    notes[note, 2] += by
    harmonizer = Harmonizer(bpm=BPM)
    assert share_in_key(Accompaniment(harmonizer, notes), Key(0)) == 1
    assert harmonizer.key == "C major"


@pytest.mark.parametrize(("bpm", "key"), [(None, None), (BPM, "C")])
def test_talk_never_starts_the_band(bpm, key):
    drawled = [(0.2, 0.45, 55.3), (0.5, 0.75, 53.8), (0.8, 1.05, 52.4)]
    notes = np.vstack([drawled, talk(0, 18, 1.4)])
    assert not Accompaniment(Harmonizer(bpm=bpm, key=key), notes).events


@pytest.mark.parametrize(("bpm", "seed"), [(None, 0), (60, 1)])
def test_talk_stops_the_band_within_four_seconds(bpm, seed):
    song = sung(TWINKLE[:28], seed, bpm=BPM, looseness=1)
    ended_s = song[-1, 1]
    band = Accompaniment(Harmonizer(bpm=bpm), np.vstack([song, talk(seed, 9, ended_s + 0.5)]))
    assert band.names[round(ended_s / STEP_S)] != "N"
    assert set(band.names[round((ended_s + 4.75) / STEP_S) :]) == {"N"}


def test_the_band_plays_through_a_rest_between_a_singers_phrases():
    song = sung(TWINKLE, 0, bpm=80, looseness=1)
    song[song[:, 0] > 24.8, :2] += 3
    band = Accompaniment(Harmonizer(), song)
    assert "N" not in band.names[round(20 / STEP_S) :]


def test_an_instruments_short_notes_are_not_talk():
    notes = in_time(TWINKLE[:21], up=0.03)
    notes[:, 1] = notes[:, 0] + 0.12
    assert Accompaniment(Harmonizer(bpm=BPM), notes).fit(notes[7:]) > 0.6


def test_a_tune_that_does_not_fit_the_given_key_is_named():
    harmonizer = Harmonizer(bpm=BPM, key="D")
    Accompaniment(harmonizer, in_time(TWINKLE[:21]))
    assert "C major" in harmonizer.notice
    assert "--transpose 2" in harmonizer.notice
