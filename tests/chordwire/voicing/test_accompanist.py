import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chordwire import ChordwireError, Harmonizer
from chordwire.music.chords import NO_CHORD, parse_harte
from chordwire.music.note import Kind
from chordwire.music.parts import BASS, CHORDS
from chordwire.music.position import BeatPosition
from chordwire.output.encoder import MidiEncoder
from chordwire.voicing.accompanist import Accompanist
from chordwire.voicing.patterns import DEFAULT_PATTERNS
from support.rhythms import as_it_unfolds
from support.synth import records

C_MAJOR = parse_harte("C:maj")


def played(pattern, *, beats_per_bar=4, confidence=1.0, swung=False):
    """One chord for six beats at 60 BPM, so that seconds are beats."""
    accompanist = Accompanist(pattern=pattern)
    start = BeatPosition(0, beats_per_bar, 60, confidence, True, swung)
    events = accompanist.advance(0, start) + accompanist.play(C_MAJOR, 0, 72)
    for now_s in np.arange(600) / 100:
        events += accompanist.advance(now_s, start.after(now_s))
    return events + accompanist.flush(6)


def strokes(events, part):
    """The notes struck at each time."""
    found = {}
    for time_s, kind, note, *_ in events:
        if kind is Kind.ON and note.part == part:
            found.setdefault(round(time_s, 2), []).append(note.number)
    return found


@pytest.mark.parametrize(
    ("pattern", "chord_beats", "bass_beats"),
    [("held", [0], [0]), ("pulse", [0, 1, 2, 3, 4, 5], [0]), ("waltz", [1, 2, 4, 5], [0, 3])],
)
def test_patterns_strike_on_their_beats(pattern, chord_beats, bass_beats):
    events = played(pattern, beats_per_bar=3)
    assert [*strokes(events, CHORDS)] == chord_beats
    assert [*strokes(events, BASS)] == bass_beats


def test_an_arpeggio_rises_and_falls_and_swings_with_the_singer():
    low, middle, high = strokes(played("held"), CHORDS)[0]
    straight = strokes(played("arpeggio"), CHORDS)
    assert [*straight.values()][:5] == [[low], [middle], [high], [middle], [low]]
    assert [*straight][:4] == [0, 0.5, 1, 1.5]
    assert [*strokes(played("arpeggio", swung=True), CHORDS)][:4] == [0, 0.67, 1, 1.67]


def test_a_doubtful_beat_gets_held_chords():
    assert MidiEncoder().encode(played("pulse", confidence=0.3)) == MidiEncoder().encode(
        played("held")
    )


def test_a_beat_that_jitters_backwards_is_struck_once():
    accompanist = Accompanist(pattern="pulse")
    events = accompanist.play(C_MAJOR, 0.0)
    for now_s, beat in ((0, 0), (0.9, 0.9), (1, 1.01), (1.05, 0.97), (1.12, 1.04), (1.2, 1.12)):
        events += accompanist.advance(now_s, BeatPosition(beat, 4, 60, 1, True))
    assert [*strokes(events, CHORDS)] == [0, 1]


def test_a_stroke_waits_for_the_chord_that_is_about_to_come():
    accompanist, on_beat = Accompanist(pattern="pulse"), BeatPosition(1, 4, 60, 1, True)
    accompanist.play(C_MAJOR, 0.0)
    accompanist.advance(0, on_beat.after(-1))
    assert not strokes(accompanist.advance(1, on_beat, wait=True), CHORDS)
    events = accompanist.play(parse_harte("F:maj"), 1.06)
    events += accompanist.advance(1.06, on_beat.after(0.06))
    assert {note % 12 for note in strokes(events, CHORDS)[1.06]} == {5, 9, 0}


def test_a_pattern_written_in_a_style_is_played(tmp_path):
    style = tmp_path / "reggae.yaml"
    style.write_text(
        "base: general\npattern: skank\npatterns:\n  skank:\n    beats: 2\n    strokes:\n"
        "    - {beat: 0, length: 1, play: root}\n    - {beat: 1.5, length: 0.2, velocity: 99}\n"
    )
    harmonizer, events = Harmonizer(style, bpm=60, key="C", hold=True), []
    for now_s, melody in as_it_unfolds([(0.0, 5.9, 72)]):
        events += harmonizer.process(melody, now_s)
    events = records(events)
    skanks = [event for event in events if event.note.velocity == 99]
    assert [*strokes(skanks, CHORDS)] == pytest.approx([1.5, 3.5, 5.5], abs=0.011)
    assert [*strokes(events, BASS)] == pytest.approx([0, 2, 4], abs=0.06)


def test_an_unknown_pattern_is_refused_with_the_choices():
    with pytest.raises(ChordwireError, match=r"'tango'.*held, pulse, arpeggio, waltz"):
        Accompanist(pattern="tango")


STEPS = st.one_of(
    st.sampled_from([NO_CHORD, *map(parse_harte, ("C:maj", "A:min7", "G:13", "E:5"))]),
    st.sampled_from([*DEFAULT_PATTERNS]),
    st.builds(
        BeatPosition,
        st.floats(-4, 16),
        st.integers(1, 7),
        st.floats(20, 400),
        st.floats(0, 1),
        st.booleans(),
        st.booleans(),
    ),
)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.floats(0, 0.6), STEPS), max_size=30))
def test_every_note_that_starts_ends_and_belongs_to_its_chord(steps):
    accompanist, now_s, chord, sounding = Accompanist(), 0.0, NO_CHORD, set()
    for wait_s, step in [*steps, (0, NO_CHORD)]:
        now_s += wait_s
        events = []
        if isinstance(step, str):
            accompanist.pattern = step
        elif isinstance(step, BeatPosition):
            events = accompanist.advance(now_s, step)
        else:
            chord, events = step, accompanist.play(step, now_s)
        for _, kind, note, *_ in events:
            key = (note.part, note.number)
            assert (key in sounding) == (kind is Kind.OFF)
            sounding ^= {key}
        assert {note % 12 for _, note in sounding} <= {*chord.pitch_classes}
