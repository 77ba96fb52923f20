import math

import mido
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chordwire import ChordwireError, Event, Harmonizer
from chordwire.music.chords import NO_CHORD, parse_harte
from chordwire.music.keys import Key, parse_key
from support.rhythms import LANG_SYNE, events_of, perform, tune
from support.singers import ARPEGGIOS, BEAT_S, BPM, TWINKLE, Accompaniment, in_time, sounding

C, D, E, F, G, A = 0, 2, 4, 5, 7, 9


def accompany(melody, *, up=0.0, style="general", **options):
    return Accompaniment(Harmonizer(style, BPM, **options), in_time(melody, up=up))


@pytest.mark.parametrize(("style", "up"), [("general", 0), ("folk", 5), ("pop", -3), ("jazz", 1)])
def test_each_style_fits_the_tune_in_its_key_and_moves(style, up):
    harmonizer, notes = Harmonizer(style, BPM), in_time(TWINKLE, up=up)
    band = Accompaniment(harmonizer, notes)
    assert band.fit(notes) > 0.8
    assert {round(pitch) % 12 for pitch in notes[:, 2]} <= set(parse_key(harmonizer.key).scale)
    assert 8 <= len(band.changes_s) <= 28
    assert len({chord.root for chord in band.on_beats(range(47))}) >= 3


def test_broken_chords_get_their_own_roots():
    chords = accompany(ARPEGGIOS).on_beats(range(18, 32, 4))
    assert [chord.root for chord in chords] == [C, F, G, C]


def test_a_minor_tune_gets_its_minor_tonic():
    melody = tune(2 * "A3 C4 E4 C4 D4 F4 A4 F4 E4 G#4 B4 G#4 A4 E4 C4 A3 ")
    harmonizer = Harmonizer(bpm=BPM)
    subdominant, dominant, tonic = Accompaniment(harmonizer, in_time(melody)).on_beats([20, 26, 29])
    assert harmonizer.key == "A minor"
    assert (tonic.root, subdominant.root, dominant.root) == (A, D, E)
    assert 3 in tonic.intervals
    assert 4 in dominant.intervals


@pytest.mark.parametrize("style", ["general", "folk"])
def test_the_first_chord_is_the_plain_triad_on_the_first_note(style):
    assert accompany(tune("D4:2"), style=style).on_beats([0]) == [parse_harte("D:maj")]


def test_jazz_opens_on_the_first_notes_own_root_with_no_tempo():
    band = Accompaniment(Harmonizer("jazz"), in_time(tune("D4:6")))
    assert [band.at(time_s).root for time_s in band.changes_s] == [D]


def test_what_sounds_is_what_is_named_with_the_root_in_the_bass():
    harmonizer = Harmonizer("jazz", BPM)
    band = Accompaniment(harmonizer, in_time(TWINKLE[:14]))
    for time_s in band.changes_s:
        down = sounding([event for event in band.events if event.time < time_s + 0.001])
        chord = band.at(time_s)
        assert {note % 12 for _, note in down} <= set(chord.pitch_classes)
        assert [note % 12 for channel, note in down if channel == 2] == [chord.root]
    assert not sounding(band.events + harmonizer.flush())
    assert harmonizer.chord == "N"


@pytest.mark.parametrize("late_s", [0.0, 0.06])
def test_follow_answers_the_note_on_the_beat_as_soon_as_it_is_heard(late_s):
    band = Accompaniment(Harmonizer(bpm=BPM), in_time(ARPEGGIOS), late_s=late_s)
    changes_s = band.changes_s[band.changes_s > 4 * BEAT_S]
    assert len(changes_s) >= 5
    assert np.all(abs((changes_s + 0.1) % BEAT_S - 0.1 - late_s) <= 0.011)


def test_a_late_note_never_changes_the_chord_twice_in_a_beat():
    notes = in_time(TWINKLE)
    notes[:, 0] += 0.065
    assert np.diff(Accompaniment(Harmonizer("jazz", BPM), notes).changes_s).min() > BEAT_S / 2


def test_follow_depends_on_the_note_on_the_beat():
    roots = [
        accompany([*ARPEGGIOS[:20], (20, 1, pitch)]).on_beats([20])[0].root for pitch in (65, 71)
    ]
    assert roots == [F, G]


@pytest.mark.parametrize("early_s", [0.0, 0.03])
def test_ahead_lands_on_the_beat_whatever_note_is_sung_there(early_s):
    for beat in (4, 8, 14):
        notes = in_time(ARPEGGIOS[: beat + 1])
        notes[-1, 0] -= early_s
        heard = [
            Accompaniment(Harmonizer(bpm=BPM, timing="ahead"), sung, until_s=(beat + 0.9) * BEAT_S)
            for sung in (notes, notes[:-1], np.vstack([notes[:-1], notes[-1] + (0, 0, 1)]))
        ]
        assert heard[0].names == heard[1].names == heard[2].names
    assert len(heard[0].changes_s) >= 2
    assert np.all((heard[0].changes_s + 1e-6) % BEAT_S < 0.011)


def test_ahead_plays_no_chord_before_it_has_a_note_to_go_by():
    band = Accompaniment(Harmonizer(bpm=BPM, timing="ahead"), in_time(TWINKLE[:7]), late_s=0.07)
    assert band.on_beats([0]) == [NO_CHORD]
    assert set(band.at(band.changes_s[0]).pitch_classes) <= set(Key(C).scale)


def test_chords_stay_under_a_melody_that_swings_up_and_down():
    band = accompany(tune(2 * "C5 E4 G4 E4 C5 F4 A4 F4 D5 G4 B4 G4 C5 E4 G4 E4 "))
    later = [e.message for e in band.events if e.time > BEAT_S and e.message.type == "note_on"]
    assert max(message.note for message in later) < 65


def test_a_passage_that_comes_back_is_foreseen():
    verse = """C4 E4 G4 E4 A4 F4 A4 C5 B4 G4 D4 G4 E4 G#4 B4 G#4
        A4 E4 C4 E4 F4 D4 F4 A4 G4 B4 D5 B4 C5:4 """
    notes = in_time(tune(2 * verse))
    band = Accompaniment(Harmonizer("pop", BPM, timing="ahead"), notes)
    first, second = np.split(notes, 2)
    assert band.fit(second) > band.fit(first) + 0.1


def test_the_chords_follow_a_jump_of_a_tritone_within_two_bars():
    notes = np.vstack([in_time(TWINKLE[:14]), in_time(TWINKLE[:21], up=6, start_s=16 * BEAT_S)])
    harmonizer = Harmonizer(bpm=BPM)
    band = Accompaniment(harmonizer, notes)
    assert all(set(c.pitch_classes[:3]) <= set(Key(6).scale) for c in band.on_beats(range(24, 39)))
    assert harmonizer.key == "F# major"


def test_a_given_key_holds():
    melody = tune(2 * "G4 A4 B4 D5 E5 D5 B4 G4 ")
    harmonizer = Harmonizer(bpm=BPM, key="Em")
    band = Accompaniment(harmonizer, in_time(melody))
    assert harmonizer.key == "E minor"
    assert band.names != accompany(melody).names


@pytest.mark.parametrize("cents", [-40, 35])
def test_a_singer_out_of_tune_gets_the_chords_of_one_in_tune(cents):
    harmonizer, notes = Harmonizer(bpm=BPM), in_time(TWINKLE[:28], up=cents / 100)
    notes[:, 2] += np.random.default_rng(0).normal(0, 0.1, len(notes))
    roots = [chord.root for chord in Accompaniment(harmonizer, notes).on_beats(range(4, 31))]
    in_tune = [chord.root for chord in accompany(TWINKLE[:28]).on_beats(range(4, 31))]
    assert np.mean(np.equal(roots, in_tune)) > 0.85
    assert harmonizer.tuning_semitones == pytest.approx(cents / 100, abs=0.07)


def test_the_chords_go_with_a_singer_who_sinks_a_semitone():
    notes = in_time(tune(10 * "C4 E4 G4 E4 F4 A4 C5 A4 G4 B4 D5 B4 C5 G4 E4 C4 "))
    notes[:, 2] -= np.minimum(notes[:, 0] / 50, 1)
    harmonizer = Harmonizer(bpm=BPM)
    assert Accompaniment(harmonizer, notes).fit(notes[-32:]) > 0.85
    assert harmonizer.key == "B major"


def test_scoops_passing_notes_and_breaths_do_not_move_the_chord():
    melody = tune(2 * "C4 E4 G4 E4 F4 A4 C5 A4 B4 D5 G4 B4 C5 G4 E4 C4 ")
    plain, breathy = in_time(melody), in_time(melody)
    passing = [(onset + 0.36, onset + 0.42, pitch + 1) for onset, _, pitch in plain[18::4]]
    breathy[18::4, 1] = breathy[18::4, 0] + 0.36
    breathy[19::4, 1] -= 0.15
    scooped = [
        event._replace(pitch=event.pitch - 0.6)
        if event.message.type == "note_on" and event.time in plain[17::4, 0]
        else event
        for event in events_of(sorted([*map(tuple, breathy), *passing]))
    ]
    bands = [
        Accompaniment(Harmonizer(bpm=BPM), events=sung) for sung in (events_of(plain), scooped)
    ]
    roots = [[chord.root for chord in band.on_beats(range(16, 31))] for band in bands]
    assert roots[0] == roots[1]
    assert len(bands[0].changes_s) == len(bands[1].changes_s)


def test_with_no_tempo_it_listens_then_joins_in_and_lets_go():
    notes = perform(LANG_SYNE[0][:40], 96).notes
    harmonizer = Harmonizer()
    band = Accompaniment(harmonizer, notes, until_s=notes[-1, 1] + 4)
    assert notes[0, 0] + 0.5 < band.changes_s[0] < notes[0, 0] + 3
    assert band.fit(notes[5:]) > 0.65
    assert band.at(notes[-1, 1] + 1) != NO_CHORD
    assert harmonizer.chord == "N"
    assert not sounding(band.events)


def in_free_time(seed):
    """A slow tune whose notes and breaths keep to no beat."""
    rng, pitches = np.random.default_rng(seed), [pitch for _, _, pitch in TWINKLE[:28:2]]
    lengths_s, breaths_s = rng.uniform(0.6, 1.6, len(pitches)), rng.uniform(0, 0.9, len(pitches))
    offsets_s = np.cumsum(breaths_s + lengths_s)
    return np.column_stack([offsets_s - lengths_s, offsets_s, pitches])


def test_in_free_time_the_chords_answer_notes_and_not_a_guessed_beat():
    fits, in_a_breath = [], []
    for notes in map(in_free_time, range(4)):
        band = Accompaniment(Harmonizer(), notes)
        fits += [pitch % 12 in band.at(onset + 0.2).pitch_classes for onset, _, pitch in notes[2:]]
        changes_s = band.changes_s[band.changes_s > notes[2, 0]]
        in_a_breath += [not any(a <= at_s <= b for a, b, _ in notes) for at_s in changes_s]
        assert np.diff(band.changes_s).min() > 0.35
    assert np.mean(fits) > 0.9
    assert np.mean(in_a_breath) < 0.05


def test_a_pickup_is_left_alone_until_the_downbeat():
    pickup, downbeat = accompany(LANG_SYNE[0][:4]).on_beats([3, 4])
    assert (pickup, downbeat.root) == (NO_CHORD, F)


def test_silence_gets_no_chords():
    assert not Accompaniment(Harmonizer(bpm=BPM), until_s=3).events


def test_the_dials_turn_the_right_way():
    def played(**dials):
        return accompany(TWINKLE[:28], style="jazz", **dials)

    def mean(band, measure):
        return np.mean([measure(chord.intervals) for chord in band.on_beats(range(31))])

    sizes = [mean(played(richness=dial), len) for dial in (0, 0.5, 1)]
    assert 3 == sizes[0] < sizes[1] < sizes[2]
    dark, bright = (mean(played(brightness=dial), lambda tones: 3 in tones) for dial in (0, 1))
    assert dark > bright + 0.15
    assert len(played(change_rate=0).changes_s) + 3 < len(played(change_rate=1).changes_s)


def test_dark_chords_keep_to_the_key_and_rich_ones_vary():
    melody = LANG_SYNE[0][:29]
    dark, rich = (
        accompany(melody, **dial).on_beats(range(8, 35))
        for dial in ({"brightness": 0}, {"richness": 1})
    )
    assert all(set(chord.pitch_classes) <= set(Key(F).scale) for chord in dark)
    assert np.mean([len(chord.intervals) == 6 for chord in rich]) < 0.5


def test_hold_keeps_the_sounding_chord():
    assert len(accompany(ARPEGGIOS, hold=True).changes_s) == 1


def test_a_new_style_takes_over_without_a_stuck_note():
    harmonizer = Harmonizer(bpm=BPM)
    events = Accompaniment(harmonizer, in_time(ARPEGGIOS[:8])).events
    harmonizer.update(style="jazz")
    events += harmonizer.process([], 4.0)
    assert {note % 12 for _, note in sounding(events)} <= set(
        parse_harte(harmonizer.chord).pitch_classes
    )
    assert sounding(events)
    assert parse_harte(harmonizer.next_chord).root not in (None, parse_harte(harmonizer.chord).root)
    assert not sounding(events + harmonizer.flush())


def test_a_host_sets_the_bar_lines_and_stops_the_chords():
    harmonizer = Harmonizer()
    harmonizer.sync(0.2, 0.0, BPM, True)
    band = Accompaniment(harmonizer, in_time(ARPEGGIOS[:16], start_s=0.2))
    assert np.all((band.changes_s - 0.199) % BEAT_S < 0.012)
    harmonizer.sync(8.2, 16.0, BPM, False)
    assert not sounding(band.events + harmonizer.process([], 8.21))


def test_a_tune_in_octaves_counts_as_its_top_line():
    top = in_time(ARPEGGIOS[:16])
    doubled = sorted(events_of(np.vstack([top - (0, 0, 12), top])), key=lambda event: event.time)
    bands = [
        Accompaniment(Harmonizer(bpm=BPM), events=played) for played in (events_of(top), doubled)
    ]
    assert bands[0].names == bands[1].names


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bpm": 0}, "bpm"),
        ({"bpm": math.nan}, "bpm"),
        ({"beats_per_bar": 0}, "beats_per_bar"),
        ({"key": "H#"}, "not a key"),
        ({"timing": "late"}, "timing"),
        ({"style": "polka"}, "no style named"),
        ({"pattern": "tango"}, "no pattern named"),
        ({"richnes": 1}, "richness"),
    ],
)
def test_a_bad_setting_is_named_and_changes_nothing(options, cause):
    harmonizer = Harmonizer(bpm=BPM)
    with pytest.raises(ChordwireError, match=cause):
        harmonizer.update(**{"richness": 1.0} | options)
    assert Accompaniment(harmonizer, in_time(TWINKLE[:7])).names == accompany(TWINKLE[:7]).names


_EVENTS = st.tuples(
    st.sampled_from([0.0, 0.01, 0.13, 0.5, 1.0, 30.0]),
    st.sampled_from(["note_on", "note_on", "note_off"]),
    st.sampled_from([0, 60, 61, 67, 127]),
    st.sampled_from([None, 60.5, math.nan, math.inf, -1e300]),
    st.sampled_from([0.0, 0.05, 5.0, -5.0]),
)


@settings(max_examples=40)
@given(st.lists(_EVENTS, max_size=30), st.sampled_from([None, 20, 400]), st.booleans())
def test_any_events_leave_no_note_hanging(script, bpm, ahead):
    harmonizer = Harmonizer(bpm=bpm, timing="ahead" if ahead else "follow")
    now_s, played = 0.0, []
    for wait_s, kind, note, pitch, late_s in script:
        now_s += wait_s
        event = Event(now_s - late_s, mido.Message(kind, note=note), pitch)
        played += harmonizer.process([event], now_s)
    played += harmonizer.flush()
    assert not sounding(played)
    assert [event.time for event in played] == sorted(event.time for event in played)
