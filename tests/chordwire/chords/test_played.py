import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chordwire import Harmonizer, Session
from chordwire.chords.played.follower import PlayedChords
from chordwire.chords.played.offline import played_spans
from chordwire.music.chords import NO_CHORD, parse_harte
from chordwire.music.grid import steady_grid
from chordwire.music.note import Note, in_order
from chordwire.music.parts import BASS, MELODY
from support.singers import TWINKLE, in_time
from support.synth import Synth, off, on, records

OPEN = {
    "G:maj": (43, 47, 50, 55, 59, 67),
    "D:maj": (50, 57, 62, 66),
    "E:min": (40, 47, 52, 55, 59, 64),
    "C:maj": (48, 52, 55, 60, 64),
    "A:min7": (45, 52, 55, 60, 64),
    "D:sus4": (50, 57, 62, 67),
    "D:7": (50, 57, 60, 66),
    "G:maj/3": (47, 50, 55, 62, 67),
    "C:maj7": (48, 52, 55, 59, 64),
}
FOUR = ["G:maj", "D:maj", "E:min", "C:maj"]
RATE = 16_000


def strummed(names, up=0, strokes=2, stroke_s=1.0, spread_s=0.012):
    """Return rows of onset, offset and pitch."""
    chords = [OPEN[name] for name in names for _ in range(strokes)]
    return [
        (index * stroke_s + string * spread_s, (index + 0.98) * stroke_s, pitch + up)
        for index, chord in enumerate(chords)
        for string, pitch in enumerate(chord)
    ]


def events_of(notes):
    events = [
        e for start, end, pitch in notes for e in (on(start, round(pitch)), off(end, round(pitch)))
    ]
    return sorted(events, key=lambda event: event.time)


def followed(notes, until_s, harmonizer=None):
    """Return the chord in each 10 ms, and all that the band played."""
    harmonizer, waiting, chords, band = harmonizer or Harmonizer(), events_of(notes), [], []
    for now_s in np.arange(round(100 * until_s)) / 100:
        due = [event for event in waiting if event.time <= now_s]
        del waiting[: len(due)]
        band += harmonizer.process(due, now_s)
        chords.append(parse_harte(harmonizer.chord))
    return chords, band


def moved(names, up):
    return [parse_harte(name).transposed(up) for name in names]


@pytest.mark.parametrize("up", [0, 3, 8])
def test_each_strummed_chord_is_named_within_120_ms_and_held(up):
    chords, _ = followed(strummed(OPEN, up), 2 * len(OPEN))
    for index, chord in enumerate(moved(OPEN, up)):
        assert set(chords[200 * index + 12 : 200 * (index + 1)]) == {chord}


def test_the_band_takes_the_bass_note_and_the_key_and_stops_after_the_player():
    harmonizer = Harmonizer()
    _, band = followed(strummed([*FOUR, "G:maj/3"]), 9.9, harmonizer)
    assert harmonizer.key == "G major"
    assert [note % 12 for channel, note in Synth(band).keys if channel == BASS.channel] == [11]
    assert Synth(followed(strummed(FOUR), 12)[1]).at_rest


def test_the_next_chord_is_the_one_that_came_last_time():
    harmonizer = Harmonizer()
    followed(strummed([*FOUR, *FOUR[:2]]), 11, harmonizer)
    assert harmonizer.next_chord == "E:min"


@pytest.mark.parametrize("up", [0, 2])
def test_a_string_that_the_microphone_loses_does_not_rename_the_chord(up):
    notes = strummed(["D:maj", "G:maj", "D:maj", "E:min"], up)
    lost = {(2, 43), (6, 47), (6, 59)}
    played, names = PlayedChords(), set()
    heard = [(a, b, p) for a, b, p in notes if (int(a), p - up) not in lost]
    records = [(Note(MELODY, pitch, 80), start, end) for start, end, pitch in heard]
    events = in_order([e for n, a, b in records for e in (n.on(a, n.number + 0.03), n.off(b))])
    for now_s in np.arange(800) / 100:
        while events and events[0].time_s <= now_s:
            played.hear(events.pop(0), now_s)
        played.advance(now_s)
        names.add(played.chord)
    assert names == {NO_CHORD, *moved(["D:maj", "G:maj", "E:min"], up)}


def test_broken_chords_are_named():
    notes = [
        (2 * index + step / 4, 2 * index + 1.98, pitch)
        for index, name in enumerate(FOUR)
        for step, pitch in enumerate(OPEN[name])
    ]
    assert followed(notes, 8)[0][190::200] == moved(FOUR, 0)


def test_a_line_whose_notes_overlap_is_still_harmonized():
    clean = in_time(TWINKLE)
    smeared = [(start, end + 0.12, pitch) for start, end, pitch in clean]
    smeared = [
        (start, end if pitch != after[2] else after[0] - 0.001, pitch)
        for (start, end, pitch), after in zip(smeared, [*smeared[1:], (0, 0, 0)], strict=True)
    ]
    harmonizer = Harmonizer()
    assert followed(smeared, clean[-1][1] - 1, harmonizer)[0][-1].root is not None
    assert not harmonizer.hears_chords
    assert played_spans(records(events_of(smeared)), steady_grid(100, 4, 60)) == []


@pytest.mark.parametrize("early_s", [0, 0.1])
def test_a_whole_take_is_charted_on_its_bar_lines(early_s):
    notes = [(a + 2 - early_s, b + 2 - early_s, pitch) for a, b, pitch in strummed(OPEN)]
    spans = played_spans(records(events_of(notes)), steady_grid(120, 4, 30))
    assert [span.chord for span in spans] == moved(OPEN, 0)
    assert [span.start_s for span in spans] == pytest.approx(np.arange(len(OPEN)) * 2 + 2)
    assert {span.key.name for span in spans} == {"G major"}


def plucked(notes, length_s):
    sound, partials = np.zeros(round(length_s * RATE), np.float32), np.arange(1, 9)[:, None]
    for start_s, end_s, pitch in notes:
        times_s = np.arange(round((end_s - start_s) * RATE)) / RATE
        turns = 440 * 2 ** ((pitch - 69) / 12) * partials * times_s
        string = np.sin(2 * np.pi * turns) * np.exp(-1.5 * partials**0.7 * times_s) / partials
        sound[round(start_s * RATE) :][: len(times_s)] += 0.05 * string.sum(axis=0)
    return sound


def test_a_guitar_on_a_second_channel_sets_the_chords_and_sends_no_notes():
    guitar = plucked([(a + 0.3, b + 0.3, pitch) for a, b, pitch in strummed(FOUR, strokes=1)], 5)
    played = []
    for block in (RATE, 333):
        session, events, chords = Session(RATE, chord_preset="guitar"), [], []
        for second in np.split(guitar, 5):
            for piece in np.split(second, range(block, RATE, block)):
                events += session.process(np.zeros_like(piece), chord_block=piece)
            chords.append(parse_harte(session.status().chord).root)
        assert chords[:4] == [7, 2, 4, 0]
        played.append(events + session.flush())
    assert played[0] == played[1]
    assert Synth(played[0]).at_rest
    assert not any(e.message.type == "note_on" and e.message.channel == 0 for e in played[0])


def keyed(session, notes, until_s):
    sent = []
    for event in [*events_of(notes), None]:
        frames = round(((event.time if event else until_s) - session.time) * RATE)
        sent += session.process(np.zeros(max(frames, 0), np.float32))
        if event:
            session.hear(event.message)
    return sent


def test_a_left_hand_sets_a_chord_that_lasts_under_the_right():
    session = Session(RATE, split="C4")
    tune = [(0.5 * step, 0.5 * step + 0.4, 72 + step % 3) for step in range(1, 14)]
    sent = keyed(session, [*((0.1, 0.5, pitch) for pitch in (45, 48, 52)), *tune], 7)
    assert session.status().chord == "A:min"
    assert (
        min(e.message.note for e in sent if e.message.type == "note_on" and not e.message.channel)
        == 72
    )


def test_notes_of_no_length_make_no_chords_of_a_line():
    notes = [(step / 2, (step + 0.9 * (step > 3)) / 2, 55 + 7 * step % 12) for step in range(20)]
    assert played_spans(records(events_of(notes)), steady_grid(120, 4, 12)) == []


def test_a_slurred_keyboard_melody_is_harmonized():
    session = Session(RATE, bpm=120)
    keyed(session, [(step / 2, step / 2 + 0.5, (60, 64, 67, 64)[step % 4]) for step in range(8)], 4)
    assert session.status().chord.startswith("C:")


def test_a_progression_played_once_is_looped():
    session = Session(RATE, preset="piano", chords=True, bpm=120)
    keyed(session, strummed(FOUR, strokes=4, stroke_s=0.5, spread_s=0), 7.9)
    session.update(song=session.verse()())
    heard = []
    for bar in range(4, 12):
        keyed(session, [], 2 * bar + 1)
        heard.append(session.status().chord)
    assert heard == 2 * FOUR


@settings(max_examples=25)
@given(st.lists(st.tuples(st.floats(0, 3), st.floats(0.01, 2), st.integers(0, 127)), max_size=40))
def test_whatever_is_played_the_chart_is_in_order_and_every_note_ends(struck):
    notes = [(start_s, start_s + length_s, pitch) for start_s, length_s, pitch in struck]
    harmonizer = Harmonizer(bpm=120)
    assert Synth(followed(notes, 3, harmonizer)[1] + harmonizer.flush()).at_rest
    spans = played_spans(records(events_of(notes)), steady_grid(120, 4, 10))
    edges_s = [time_s for span in spans for time_s in span[:2]]
    assert edges_s == sorted(edges_s)
