import numpy as np
import pytest

from chordwire import Harmonizer
from chordwire.chords.offline import harmonize_take
from chordwire.music.chords import parse_harte
from chordwire.music.grid import steady_grid
from chordwire.music.keys import parse_key
from support.rhythms import events_of, tune
from support.singers import BEAT_S, BPM, Accompaniment, in_time
from support.synth import records

SCARBOROUGH_FAIR = tune(
    """D4:2 D4 A4:2 A4 E4:3/2 F4:1/2 E4 D4:4 A4 C5 D5:2 C5 A4 B4 G4 A4:5 D5 D5:2 D5 C5:2 A4
    A4 G4 F4 E4 C4:2 D4:2 A4 G4:2 F4 E4 D4 C4 D4:3"""
)
DRUNKEN_SAILOR = tune(
    """A4 A4:1/2 A4:1/2 A4 A4:1/2 A4:1/2 A4 D4 F4 A4 G4 G4:1/2 G4:1/2 G4 G4:1/2 G4:1/2 G4 C4 E4 G4
    A4 A4:1/2 A4:1/2 A4 A4:1/2 A4:1/2 A4 B4 C5 D5 C5 A4 G4 E4 D4:2 D4:2"""
)
OLD_JOE_CLARK = tune(
    """D5 E5 F5 E5 D5 C5 B4:2 D5 E5 F5 E5 D5:4 D5 E5 F5 E5 D5 C5 B4:2 G4 B4 A4 F4 G4:4
    G4:2 G4:2 D5 C5 B4:2 G4:2 G4:2 F4:4 G4:2 G4:2 D5 C5 B4:2 G4 B4 A4 F4 G4:4"""
)
_RIFF = "C4 Eb4:1/2 E4:1/2 G4 Bb4 G4:1/2 Gb4:1/2 F4:1/2 Eb4:1/2 C4:2 "
BLUES = tune(
    f"""{2 * _RIFF} F4 F4:1/2 Eb4:1/2 F4 A4 C5 A4 F4:1/2 Eb4:3/2 {_RIFF}
    G4 G4 Bb4 G4 F4 Gb4:1/2 F4:1/2 Eb4 C4 Eb4:1/2 E4:1/2 G4 Bb3 Bb3 C4:4"""
)
TUNES = pytest.mark.parametrize(
    ("melody", "beats_per_bar", "name"),
    [
        (SCARBOROUGH_FAIR, 3, "D dorian"),
        (DRUNKEN_SAILOR, 4, "D dorian"),
        (OLD_JOE_CLARK, 4, "G mixolydian"),
        (BLUES, 4, "C blues"),
    ],
    ids=["Scarborough Fair", "Drunken Sailor", "Old Joe Clark", "blues"],
)


def assert_in_mode(chords, key):
    if key.mode == "blues":
        assert {(chord.root - key.tonic) % 12 for chord in chords} <= {0, 5, 7}
        assert sum(10 in chord.intervals for chord in chords) > len(chords) / 2
    else:
        assert all(set(chord.pitch_classes) <= set(key.scale) for chord in chords)
    assert (chords[-1].root, 3 in chords[-1].intervals) == (key.tonic, key.minor)
    assert len({chord.root for chord in chords}) > 1


@TUNES
@pytest.mark.parametrize(("style", "up"), [("general", 0), ("folk", 4)])
def test_a_whole_take_gets_its_modes_chords_and_ends_at_home(
    melody, beats_per_bar, name, style, up
):
    events, key = records(events_of(in_time(melody, up=up))), parse_key(name).transposed(up)
    spans = harmonize_take(events, style, grid=steady_grid(BPM, beats_per_bar, 60))
    assert_in_mode([span.chord for span in spans], key)
    assert spans[-1].key == key


@TUNES
def test_a_given_mode_is_played_live_and_ends_at_home(melody, beats_per_bar, name):
    harmonizer, notes = Harmonizer("general", BPM, beats_per_bar, name), in_time(melody)
    band = Accompaniment(harmonizer, notes, until_s=notes[-1, 1] + 5 * BEAT_S)
    assert_in_mode([parse_harte(n) for n in band.names if n != "N"], parse_key(name))
    assert (harmonizer.key, harmonizer.notice) == (name, None)


def test_a_mode_has_its_own_signature_and_spelling():
    assert [parse_key(name).sharps for name in ("D dorian", "A mixolydian", "C blues")] == [0, 2, 0]
    assert parse_harte("A#:maj").symbol_in(parse_key("C mixolydian")) == "Bb"


def test_a_verse_that_ends_on_a_half_cadence_is_not_dorian():
    verse = """C4 E4 G4 E4 A4 A4 C5:2 B4 G4 F4 D4 E4:4 D4 F4 A4 F4 G4 F4 E4:2 C5 A4 G4 F4 D4:4"""
    notes = in_time(tune(verse))
    notes[:, 2] += np.random.default_rng(0).normal(0, 0.15, len(notes))
    spans = harmonize_take(records(events_of(notes)), grid=steady_grid(BPM, 4, 60))
    assert {span.key.name for span in spans} == {"C major"}
