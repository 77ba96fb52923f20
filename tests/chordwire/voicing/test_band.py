import itertools
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chordwire.music.chords import NO_CHORD, ChordSpan, parse_harte
from chordwire.music.cue import NO_CUE, Cue
from chordwire.music.grid import steady_grid
from chordwire.music.note import Kind
from chordwire.music.parts import BASS, CHORDS, DRUMS
from chordwire.music.position import BeatPosition
from chordwire.output.settle import PlayedNote
from chordwire.voicing.band import Band
from chordwire.voicing.offline import play_take
from chordwire.voicing.patterns import DEFAULT_PATTERNS, GROOVES, Pattern

BPM = 100
BEAT_S = 60 / BPM
KICK, STICK, SNARE, HAT, PEDAL_HAT, CRASH, RIDE = 36, 37, 38, 42, 44, 49, 51
VERSE = "C:maj A:min F:maj G:7 C:maj E:7 A:min G:maj"
C_MAJOR = parse_harte("C:maj")


class Struck(NamedTuple):
    beat: float
    end_beat: float
    number: int
    velocity: int


def struck(events, part, *numbers, softest=0):
    ends = {event.note: event.time_s / BEAT_S for event in events if event.kind is Kind.OFF}
    return [
        Struck(time_s / BEAT_S, ends.get(note, np.inf), note.number, note.velocity)
        for time_s, kind, note, *_ in events
        if kind is Kind.ON and note.part == part and note.velocity >= softest
        if note.number in numbers or not numbers
    ]


def beats(notes, start=0, stop=np.inf, steps=12):
    """The places of the notes from `start` up to `stop`, counted from `start`."""
    places = sorted({round(note.beat * steps) / steps for note in notes})
    return [round(place - start, 2) for place in places if start <= place < stop]


def take(pattern, chords=VERSE, bar=4, *, compound=False, velocities=(80,), patterns=None, **more):
    """A chord a bar, after one empty bar. Returns the events and each bar's chord."""
    bar_s, names = bar * BEAT_S, [NO_CHORD, *map(parse_harte, chords.split())]
    spans = [ChordSpan(i * bar_s, (i + 1) * bar_s, chord) for i, chord in enumerate(names)]
    melody = [PlayedNote(i * BEAT_S, 0, 72, v, None, 72) for i, v in enumerate(velocities)]
    band = Band(patterns or DEFAULT_PATTERNS, pattern)
    band.compound = compound
    return play_take(band, spans, steady_grid(BPM, bar, spans[-1].end_s), melody, **more), names


def live(pattern, length_beats, changes, clock=None, cue=NO_CUE, given=True):
    """Hop by hop, with nothing known ahead. `changes` gives chords by their beats."""
    band, events, changes = Band(pattern=pattern, lead_s=0.01), [], dict(changes)
    for now_s in np.arange(0, length_beats * BEAT_S, 0.01).tolist():
        if changes and now_s / BEAT_S >= min(changes):
            events += band.play(parse_harte(changes.pop(min(changes))), now_s, 72)
        position = BeatPosition(now_s / BEAT_S, 4, BPM, 1.0, True)
        events += band.advance(now_s, clock(position) if clock else position, False, cue, given)
    return events


@pytest.mark.parametrize("pattern", GROOVES)
@pytest.mark.parametrize(("bar", "compound"), [(4, 0), (3, 0), (2, 0), (5, 0), (2, 1), (3, 1)])
def test_every_pattern_plays_the_chords_in_every_metre(pattern, bar, compound):
    events, chords = take(pattern, bar=bar, compound=bool(compound))
    bass, drums = struck(events, BASS), struck(events, DRUMS)
    for number, chord in enumerate(chords[1:], 1):
        (first,) = [note for note in bass if abs(note.beat - number * bar) < 0.1]
        assert first.number % 12 == chord.root
        assert beats(drums, number * bar, (number + 1) * bar)[0] == 0
    assert all(a.end_beat <= b.beat + 1e-9 for a, b in itertools.pairwise(bass))
    assert all(28 <= note.number <= 52 for note in bass)
    for note in struck(events, CHORDS):
        # It is the chord of its bar, or pushes the next one by half a beat at most.
        last = min(int((note.beat + 0.55) // bar), len(chords) - 1)
        own = {chords[int((note.beat + 0.05) // bar)], chords[last]}
        assert any(note.number % 12 in chord.pitch_classes for chord in own)
    steps = np.array([note.beat for note in drums])[:, None] * [[3] if compound else [3, 4]]
    assert np.abs(steps - np.rint(steps)).min(axis=1).max() < 0.1


@pytest.mark.parametrize(
    ("pattern", "bar", "drum", "softest", "places"),
    [
        ("pop", 4, SNARE, 55, [1, 3, 5, 7]),
        ("rock", 4, HAT, 0, [*np.arange(16) / 2]),
        ("ballad", 4, STICK, 0, [1, 3, 5, 7]),
        ("country", 4, SNARE, 55, [1, 3, 5, 7]),
        ("swing", 4, RIDE, 0, [0, 1, 1.67, 2, 3, 3.67, 4, 5, 5.67, 6, 7, 7.67]),
        ("shuffle", 4, SNARE, 70, [1, 3, 5, 7]),
        ("bossa", 4, STICK, 0, [0, 1.5, 3, 5, 6.5]),
        ("funk", 4, SNARE, 70, [1, 3, 5, 7]),
        ("jazz-waltz", 3, RIDE, 0, [0, 1, 1.67, 2, 3, 4, 4.67, 5]),
        ("jig", 2, KICK, 0, [0, 1, 2, 3]),
    ],
)
def test_each_style_has_the_figure_that_it_is_known_by(pattern, bar, drum, softest, places):
    events, _ = take(pattern, bar=bar)
    assert beats(struck(events, DRUMS, drum, softest=softest), bar, 3 * bar) == places


def test_no_two_bars_are_alike_and_two_takes_are():
    first, again = (struck(take("pop", "C:maj " * 32)[0], DRUMS) for _ in range(2))
    assert first == again
    bars = [[n for n in first if (n.beat + 0.1) // 4 == bar] for bar in range(1, 32)]
    assert len({tuple(note.velocity for note in bar) for bar in bars}) == len(bars)
    assert len({tuple((round(n.beat % 4 * 4), n.number) for n in bar) for bar in bars}) > 8


def test_the_drums_are_the_same_live_and_in_a_whole_take():
    whole, _ = take("funk", "C:maj " * 8)
    hops = live("funk", 24, {4: "C:maj"}, cue=Cue(start_beat=4))
    a, b = ([n for n in struck(events, DRUMS) if n.beat < 23.9] for events in (whole, hops))
    assert np.allclose(sorted(a, key=lambda n: n.number), sorted(b, key=lambda n: n.number))


def test_a_walking_bass_moves_on_each_beat_and_steps_into_the_next_chord():
    bass = struck(take("swing", f"{VERSE} {VERSE}")[0], BASS)
    assert beats(bass) == [*range(4, 65)]
    moves = np.abs(np.diff([note.number for note in bass]))
    assert moves.min() >= 1
    assert moves[3::4].max() <= 2
    assert np.mean(moves <= 4) > 0.8


def test_a_line_of_roots_approaches_only_a_chord_that_is_known():
    known = struck(take("rock", "C:maj F:maj " * 8)[0], BASS)
    into_f = [note.number % 12 for note in known if abs(note.beat % 8 - 7.5) < 0.1]
    assert set(into_f) == {0, 4}
    unknown = live("rock", 32, {4 * bar: ("C:maj", "F:maj")[bar % 2] for bar in range(8)})
    assert {note.number % 12 for note in struck(unknown, BASS)} == {0, 5}


@pytest.mark.parametrize("pattern", ["held", "pop", "country", "bossa", "shuffle"])
def test_a_written_bass_note_is_kept(pattern):
    bass = struck(take(pattern, "G:maj D:maj/3 E:min")[0], BASS)
    assert {note.number % 12 for note in bass if 7.9 < note.beat < 10.9} == {6}


def test_a_section_ends_in_a_fill_and_the_chorus_opens_with_a_crash_and_lifts():
    sections = [(4 * BEAT_S, "Verse"), (28 * BEAT_S, "Chorus 1")]  # after six bars
    events, _ = take("pop", "C:maj " * 12, sections=sections)
    assert beats(struck(events, DRUMS, HAT), 24, 28) == [0, 0.5, 1, 1.5]
    assert len(beats(struck(events, DRUMS, SNARE, 43, 47, 50), 26, 28)) >= 4
    assert beats(struck(events, DRUMS, CRASH), 0, 44) == [28]
    chords = struck(events, CHORDS)
    verse, chorus = ([n.velocity for n in chords if 0 < n.beat - at < 20] for at in (4, 28))
    assert np.mean(chorus) > 1.1 * np.mean(verse)


def test_the_band_follows_the_players_dynamics_at_any_gain():
    def bass_velocities(level):
        swell = [level] * 36 + [level + 20] * 16 + [level - 20] * 16
        bass = struck(take("rock", "C:maj " * 17, velocities=swell)[0], BASS)
        return [np.mean([n.velocity for n in bass if 0 < n.beat - at < 8]) for at in (24, 44, 60)]

    usual, loud, soft = bass_velocities(50)
    assert soft < 0.88 * usual < 1.12 * usual < loud
    assert bass_velocities(90) == pytest.approx([usual, loud, soft])


def test_the_drummer_counts_in_and_the_band_ends_together():
    events, _ = take("pop", "C:maj G:7 C:maj")
    counted = [note for note in struck(events, DRUMS) if note.beat < 3.9]
    assert [(round(n.beat, 2), n.number) for n in counted] == [(beat, STICK) for beat in range(4)]
    assert {n.number for n in struck(events, DRUMS) if n.beat > 11.9} == {KICK, CRASH}
    for part in (BASS, CHORDS):
        last = [note for note in struck(events, part) if note.beat > 11.9]
        assert (beats(last), min(note.end_beat for note in last)) == (
            [12],
            pytest.approx(16, abs=0.1),
        )


def test_when_the_player_stops_the_band_ends_on_the_next_downbeat():
    events = live("rock", 24, {0: "C:maj", 9.3: "N"})
    assert beats(struck(events, DRUMS))[-1] == beats(struck(events, BASS))[-1] == 12
    assert max(note.end_beat for note in struck(events, CHORDS)) < 16


def test_a_hosts_loop_does_not_keep_the_ending_from_coming():
    events = live("rock", 40, {0: "C:maj", 14: "N"}, lambda at: at._replace(beat=at.beat % 8))
    assert beats(struck(events, DRUMS))[-1] == 16


def test_drums_play_through_a_short_rest_and_give_up_on_a_singer_who_never_starts():
    events, _ = take("pop", "C:maj N G:7 C:maj")
    assert beats(struck(events, DRUMS, SNARE, softest=55), 8, 12)[0] == 1
    assert not [n for n in struck(events, BASS) if n.end_beat > 8.1 and n.beat < 11.9]
    alone = live("pop", 40, {}, cue=Cue(start_beat=4))
    assert 16 < struck(alone, DRUMS)[-1].beat < 20.1


def test_a_chord_that_comes_late_is_taken_up_at_once():
    events = live("ballad", 8, {0: "C:maj", 4.2: "F:maj"})
    for part, tones in ((BASS, {5}), (CHORDS, {5, 9, 0})):
        assert {n.number % 12 for n in struck(events, part) if n.beat < 4.3 < n.end_beat} == tones


def test_without_a_sure_beat_chords_are_held_and_there_are_no_drums():
    events = live("pop", 24, {0: "C:maj"}, lambda at: at._replace(confidence=0.6), given=False)
    assert not struck(events, DRUMS)
    assert beats(struck(events, CHORDS)) == beats(struck(events, BASS)) == [0]


def test_the_drums_keep_their_pulse_when_a_tracked_beat_jumps():
    def stumbling(at):  # each note moves the reading, and for two beats it is another one
        slip = 0.4 if 20 < at.beat < 22 else 0.12 * np.sin(7 * int(at.beat))
        return at._replace(beat=at.beat + slip, bpm=BPM * (1 + slip / 4), confidence=0.95)

    events = live("swing", 48, {0: "C:maj"}, stumbling, given=False)
    gaps = np.diff([note.beat for note in struck(events, BASS)][1:])
    assert len(gaps) > 36
    assert np.abs(gaps - 1).max() < 0.06


def test_in_a_song_the_drums_join_at_once_and_bend_smoothly_with_the_singer():
    def wandering(at):
        slip = 0.25 * np.sin(at.beat / 4) + 0.08 * np.sin(7 * int(at.beat))
        return at._replace(beat=at.beat + slip)

    cue = Cue(section_beat=0)
    bass = struck(live("swing", 48, {0: "C:maj"}, wandering, cue, given=False), BASS)
    gaps = np.diff([note.beat for note in bass])
    assert np.abs(np.diff(gaps)).max() < 0.05
    sung = [wandering(BeatPosition(note.beat, 4, BPM, 1, True)).beat for note in bass]
    assert sung == pytest.approx(range(len(bass)), abs=0.25)


def test_the_drums_leave_when_the_beat_is_lost():
    def lost(at):
        return at._replace(confidence=0.95 if at.beat < 20 else 0.2)

    events = live("pop", 40, {0: "C:maj"}, lost, given=False)
    drums = struck(events, DRUMS)
    assert 4 < drums[0].beat <= 8
    assert 20 < drums[-1].beat < 24.1
    assert struck(events, BASS)[-1].end_beat == np.inf


def test_a_pattern_may_spell_out_one_part_and_take_the_rest_from_a_groove():
    strokes = [{"beat": 2, "length": 1, "play": drum} for drum in ("kick", "side-stick")]
    patterns = {"one-drop": Pattern(groove="bossa", strokes=strokes)}
    events, _ = take("one-drop", patterns=patterns)
    assert beats(struck(events, DRUMS), 4, 12) == [2, 6]
    assert beats(struck(events, BASS), 4, 8) == [0, 1.5, 2, 3.5]
    with pytest.raises(ValueError, match="groove: pop"):
        Pattern(strokes=strokes)


_CHORDS = st.sampled_from([*map(parse_harte, ("N", "C:maj", "A:min7/5", "G:13", "E:5", "B:dim7"))])
_BEATS = st.floats(-4, 24)
STEPS = st.one_of(
    _CHORDS,
    st.sampled_from([*DEFAULT_PATTERNS]),
    st.builds(
        BeatPosition, _BEATS, st.integers(1, 12), st.floats(20, 400), st.floats(0, 1), st.booleans()
    ),
    st.builds(
        Cue, _CHORDS, _BEATS, start_beat=st.none() | _BEATS, end_beat=st.just(np.inf) | _BEATS
    ),
    st.booleans(),
)


@settings(max_examples=50)
@given(st.sampled_from([*GROOVES]), st.lists(st.tuples(st.integers(0, 40), STEPS), max_size=16))
def test_every_note_that_starts_ends_whatever_happens(pattern, steps):
    band, now_s, cue, is_given = Band(pattern=pattern, lead_s=0.01), 0.0, NO_CUE, True
    position, events = BeatPosition(0, 4, 180, 1, True), band.play(C_MAJOR, 0.0)
    for hops, step in steps:
        for _ in range(hops):
            events += band.advance(now_s, position, False, cue, is_given)
            now_s, position = now_s + 0.04, position.after(0.04)
        match step:
            case str():
                band.pattern = step
            case bool():
                is_given = step
            case BeatPosition():
                position = step
            case Cue():
                cue = step
            case _:
                events += band.play(step, now_s)
    sounding = {}
    for time_s, kind, note, *_ in events + band.flush(now_s):
        if kind is Kind.ON:
            assert 1 <= note.velocity <= 127
            sounding[note] = time_s
        else:
            assert time_s >= sounding.pop(note)
    assert not sounding


def test_a_new_name_over_the_same_bass_note_does_not_strike_it_again():
    bass = struck(live("country", 8, {0: "E:min7", 4.2: "E:min"}), BASS)
    assert beats(bass, 4, 6) == [0]


def test_the_band_says_how_far_its_drummer_is_ahead_of_a_tracked_beat():
    band = Band(pattern="pop")
    band.play(C_MAJOR, 0.0)
    for now_s in np.arange(0, 12 * BEAT_S, 0.02).tolist():
        position = BeatPosition(now_s / BEAT_S, 4, BPM, 1.0, True)
        band.advance(now_s, position, given=False)
    assert band.ahead_s(now_s, position.after(-0.05)) == pytest.approx(0.05, abs=0.005)
    assert band.ahead_s(now_s, position.after(0.05)) == 0
