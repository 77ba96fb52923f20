import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chordwire.beat.clock import BeatClock
from chordwire.beat.offline import track_take
from support.rhythms import GRACE, LANG_SYNE, WEASEL, WINDOW_S, live_beats, perform

TUNES = pytest.mark.parametrize(
    ("melody", "beats_per_bar"), [LANG_SYNE, GRACE, WEASEL], ids=["4/4", "3/4", "6/8"]
)


def agreement(true_s, found_s, from_s, to_s):
    """The F-measure of the beats between two times."""
    true_s, found_s = (times[(times > from_s) & (times < to_s)] for times in (true_s, found_s))
    hits = (np.abs(true_s[:, None] - found_s).min(axis=1) < WINDOW_S).sum()
    return 2 * hits / (len(true_s) + len(found_s))


@TUNES
def test_beat_and_bar_are_found_while_the_tempo_wanders(melody, beats_per_bar):
    notes, beats_s = perform(melody, 104, seed=1, wander=0.05)
    found_s, places = live_beats(notes)
    span = notes[16, 0] - 0.1, notes[-1, 0] + 0.1
    assert agreement(beats_s, found_s, *span) > 0.85
    assert agreement(beats_s[::beats_per_bar], found_s[places == 0], *span) > 0.8


@TUNES
def test_hindsight_finds_the_bars_from_the_first_note(melody, beats_per_bar):
    notes, beats_s = perform(melody, 96, seed=2)
    grid = track_take(notes[:, 0], notes[:, 2])
    span = notes[0, 0] - 0.1, notes[-1, 0] + 0.1
    assert (grid.beats_per_bar, grid.swung) == (beats_per_bar, melody is WEASEL[0])
    assert grid.bpm == pytest.approx(96, rel=0.06)
    assert agreement(beats_s, grid.times_s, *span) > 0.95
    assert agreement(beats_s[::beats_per_bar], grid.times_s[grid.downbeats], *span) > 0.9


def test_a_loose_singer_with_lost_and_split_notes_is_followed():
    notes, beats_s = perform(LANG_SYNE[0], 100, seed=3, jitter_s=0.025, slips=0.06)
    assert agreement(beats_s, live_beats(notes)[0], notes[8, 0], notes[-1, 0]) > 0.75


def test_a_second_song_gets_its_own_tempo_and_metre():
    first, second = perform(LANG_SYNE[0], 84, wander=0), perform(GRACE[0], 116, wander=0)
    clock = BeatClock()
    for onset_s, _, pitch in np.vstack([first.notes, second.notes + np.array([60, 60, 0])]):
        clock.hear(onset_s, pitch)
    position = clock.position(onset_s)
    assert (position.beats_per_bar, position.bpm) == (3, pytest.approx(116, rel=0.04))


def test_the_beat_waits_for_some_notes_and_stops_after_the_singer():
    clock = BeatClock()
    playing = []
    for onset_s in np.arange(8) * 0.6:
        clock.hear(onset_s, 60)
        playing.append(clock.position(onset_s).playing)
    assert playing == [False] * 3 + [True] * 5
    clock.release(5.0)
    assert [clock.position(now_s).playing for now_s in (7, 10)] == [True, False]


def test_a_take_longer_than_the_searchs_memory_keeps_its_bars():
    melody = [(beat + 64 * verse, *rest) for verse in range(10) for beat, *rest in LANG_SYNE[0]]
    notes, beats_s = perform(melody, 100)
    grid = track_take(notes[:, 0], notes[:, 2])
    assert agreement(beats_s[::4], grid.times_s[grid.downbeats], notes[0, 0], notes[-1, 0]) > 0.95


@settings(max_examples=20)
@given(
    st.lists(st.sampled_from([0, 0.01, 0.045, 0.07, 0.2, 0.33, 0.5, 1.1, 4, 90]), max_size=40),
    st.sampled_from([None, 1, 2, 3, 5, 7, 12]),
)
def test_any_onsets_give_a_usable_beat(gaps_s, beats_per_bar):
    onsets_s, clock = np.cumsum(gaps_s), BeatClock(beats_per_bar=beats_per_bar)
    for onset_s in onsets_s:
        clock.hear(onset_s, 60)
        position = clock.position(onset_s + 0.1)
        assert np.isfinite(position.beat)
        assert 20 < position.bpm < 400
        assert position.beats_per_bar == (beats_per_bar or position.beats_per_bar)
    grid = track_take(onsets_s, np.full(len(onsets_s), 60), beats_per_bar=beats_per_bar)
    assert (np.diff(grid.times_s) > 0).all()
    assert grid.places[0] == 0
    assert grid.seconds_at(grid.beats_at(onsets_s)) == pytest.approx(onsets_s)
