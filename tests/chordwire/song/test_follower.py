import random
from collections import Counter

import numpy as np
import pytest

from chordwire import ChordwireError, Harmonizer
from chordwire.song.sheets.reading import read_song
from support.scores import abc
from support.songs import CHART, SHEET, Played, sing

VERSE, BREAK, END = 8, 40, 48  # their first beats


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="song.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return saved


@pytest.fixture
def song(saved):
    return read_song(saved(SHEET, "song.abc"))


def balance(played):
    """Return each key's starts less its ends."""
    sounding = Counter()
    for message in (event.message for event in played.events):
        if message.type in ("note_on", "note_off"):
            sounding[message.channel, message.note] += 1 if message.type == "note_on" else -1
    return sounding


def bars(start_s, count, bar_s=2.0):
    return start_s + bar_s * (np.arange(count) + 0.1)


@pytest.mark.parametrize(("up", "beat_s"), [(0, 0.5), (-4, 0.7), (17, 0.4), (2.3, 0.55)])
def test_a_singer_gets_the_written_chords_in_any_key_and_tempo(song, up, beat_s):
    harmonizer, notes = Harmonizer(song=song), sing(song, VERSE, up=up, beat_s=beat_s)
    played = Played(harmonizer, notes)
    assert played.right(song, notes[3:], round(up)) == 1
    assert harmonizer.key == song.key._replace(tonic=round(up) % 12).name
    assert harmonizer.tuning_semitones == pytest.approx(up - round(up), abs=0.15)
    assert played.beat(notes[20, 0]).bpm == pytest.approx(60 / beat_s, rel=0.06)


def test_no_chord_comes_in_a_wrong_key_while_the_first_notes_are_heard(song):
    played = Played(Harmonizer(song=song), sing(song, VERSE, up=3))
    assert set(played.symbols(np.arange(0, 2.9, 0.02)).split()) == {"N.C.", "Eb"}


def test_chords_land_on_the_beat_and_the_band_plays_the_break_and_stops(song):
    played = Played(Harmonizer(song=song), sing(song, VERSE), until_s=33)
    assert played.symbols([4.92, 5.06, 17.2, 19.2, 21.2]) == "F G Am G F"
    assert played.beat(19.0).beat == pytest.approx(round(played.beat(19.0).beat / 4) * 4, abs=0.2)
    assert (played.place(17.2).section, played.place(17.2).bar) == ("Break", 10)
    assert (played.symbols([28.5, 29.4]), played.place(29.4).state) == ("C N.C.", "ended")


def test_wrong_lost_and_extra_notes_change_nothing(song):
    notes = sing(song, VERSE)
    slips = notes.copy()
    slips[[6, 15], 2] += (2, -1)
    slips[10, 1] -= 0.25
    grace = [slips[10, 1] + 0.02, slips[10, 1] + 0.12, 73, 0]
    slips = np.vstack([np.delete(slips, [8, 19], axis=0), grace])
    assert Played(Harmonizer(song=song), slips).right(song, notes[3:]) == 1


def test_the_band_waits_through_a_pause_lets_go_and_takes_up_again(song):
    before, after = sing(song, VERSE, 24), sing(song, 24, at_s=20)
    played = Played(Harmonizer(song=song), np.vstack([before, after]))
    assert (played.symbols([11.5, 18]), played.beat(11.5).playing) == ("Dm N.C.", False)
    assert played.right(song, after[1:]) == 1


def test_a_start_in_the_middle_and_a_jump_back_are_followed(song):
    middle, again = sing(song, 24, BREAK, up=-2), sing(song, 12, BREAK, at_s=10.5, up=-2)
    played = Played(Harmonizer(song=song), np.vstack([middle, again]))
    assert played.right(song, np.vstack([middle[6:], again[4:]]), -2) == 1


def test_the_next_verse_may_come_in_another_key(song):
    second = sing(song, VERSE, at_s=33, up=2)
    played = Played(Harmonizer(song=song), np.vstack([sing(song, VERSE), second]))
    assert played.right(song, second[5:], 2) == 1


def test_an_ad_lib_in_the_break_does_not_move_the_band(song):
    onsets = 17.2 + 0.37 * np.arange(8)
    ad_lib = np.column_stack([onsets, onsets + 0.3, [75, 73, 68, 78, 70, 66, 75, 61], onsets])
    notes = sing(song, VERSE)
    played = Played(Harmonizer(song=song), np.vstack([notes, ad_lib]))
    assert played.symbols([18.5, 20.5]) == "Am G"
    assert played.right(song, notes[3:]) == 1


def test_a_given_key_holds_whatever_is_sung(song):
    notes = sing(song, VERSE, up=1)
    assert Played(Harmonizer(song=song, key="D"), notes).right(song, notes[3:], 2) == 1


def test_start_counts_in_and_plays_the_intro_and_stop_holds_against_singing(song):
    harmonizer, notes = Harmonizer(song=song), sing(song, VERSE, at_s=7)
    played = Played(harmonizer, notes, actions=[(1, harmonizer.start), (16, harmonizer.stop)])
    assert played.place(2).state == "counting"
    assert played.cue(2).start_beat == pytest.approx(played.beat(3).beat, abs=0.1)
    assert played.symbols(bars(1, 5)) == "N.C. C G C F"
    assert played.symbols([16.2, 20]) == "N.C. N.C."


def test_with_a_tempo_the_band_keeps_it_and_moves_to_the_singers_bar_and_key(song):
    notes = sing(song, 16, at_s=4, up=-3)
    played = Played(Harmonizer(song=song, bpm=120), notes)
    assert played.symbols(bars(0, 2)) == "C G"
    assert played.right(song, notes[8:], -3) == 1
    assert played.beat(15).beat == pytest.approx(30)


def test_bars_with_a_melody_loop(song):
    turns = [sing(song, 12, 24, at_s=1 + 6 * turn, seed=turn) for turn in range(3)]
    played = Played(Harmonizer(song=song, loop="4-6"), np.vstack(turns))
    assert played.right(song, np.vstack(turns)[3:]) == 1
    beats = [played.beat(time_s).beat for time_s in np.arange(4, 18, 0.1)]
    assert np.diff(beats) == pytest.approx(0.2, abs=0.1)


def test_a_chart_plays_at_its_own_tempo_or_the_given_one_and_ends(saved):
    played = Played(Harmonizer(song=saved(CHART)), until_s=9)
    assert played.symbols([0, 1.98, 2, 4.5, 5.5, 7.9, 8]) == "G G Em C D G N.C."
    cue = played.cue(4.2)
    assert (cue.next_chord.symbol, cue.change_beat, cue.end_beat) == ("D", 10, 16)
    slow = Played(Harmonizer(song=saved(CHART), bpm=60, key="A"), until_s=9)
    assert slow.symbols([3.9, 4.1]) == "A F#m"


def test_a_chart_with_no_tempo_gives_its_first_chord_and_waits_for_taps(saved):
    harmonizer = Harmonizer(song=saved("G Em C D"))
    taps = [(s, lambda s=s: harmonizer.tap(s)) for s in (8, 8.5, 9, 9.5, 13, 13.4, 13.8)]
    played = Played(harmonizer, [(1, 2, 62)], 18, taps)
    assert played.symbols([0.5, 1.5, 7, 9.8, 10.1, 12.1]) == "N.C. G N.C. N.C. G Em"
    assert played.place(14).bar in (1, 2)  # new taps change the tempo, and do not start again
    assert played.beat(14).bpm == pytest.approx(150)


def test_a_chart_lies_on_the_hosts_timeline(saved):
    harmonizer = Harmonizer(song=saved(CHART))
    moves = [(0, 0, False), (1, 0, True), (4, 12, True), (5, 4, True), (6, 6, False)]
    syncs = [(s, lambda s=s, b=b, p=p: harmonizer.sync(s, b, 120, p)) for s, b, p in moves]
    played = Played(harmonizer, (), 8, syncs)
    assert played.symbols([0.5, 1.1, 3.1, 4.1, 5.1, 6.1, 7.9]) == "N.C. G Em G Em N.C. N.C."


def test_a_charts_bars_loop_and_a_loop_can_be_left(saved):
    harmonizer = Harmonizer(song=saved(CHART), loop=(2, 3))
    played = Played(harmonizer, (), 13, [(8.5, lambda: harmonizer.update(loop=None))])
    assert played.symbols(bars(0, 7)) == "Em C Em C Em C G"
    assert played.cue(3.5).next_chord.symbol == "Em"


def test_a_short_bar_moves_the_downbeats(saved):
    played = Played(Harmonizer(song=saved("120 BPM\n| C | 2/4 F | G | C |")), until_s=7)
    assert played.symbols([1.9, 2.1, 3.1, 5.1]) == "C F G C"
    assert [played.beat(time_s).beat % 4 for time_s in (2, 3, 5)] == pytest.approx([0, 0, 0])


def test_an_open_bar_gets_a_chord_for_what_is_sung(saved):
    onsets = 2 + 0.5 * np.arange(8)
    notes = np.column_stack([onsets, onsets + 0.45, [65, 69, 72, 69] * 2])
    played = Played(Harmonizer(song=saved("C major, 120 BPM\n| C | ? | ? | G |")), notes, 8)
    assert played.symbols([1, 5, 7]) == "C F G"


def test_a_sheet_with_no_chords_is_harmonized(saved):
    harmonizer = Harmonizer(song=saved(abc("CEGE|FAcA|GBdB|c4|" * 2), "tune.abc"))
    assert [harmonizer.song.chord_at(beat).root for beat in (17, 21, 25, 29)] == [0, 5, 7, 0]


@pytest.mark.parametrize("pattern", ["held", "pulse", "pop"])
def test_every_note_ends_through_changes_of_song(song, saved, pattern):
    harmonizer = Harmonizer(song=song, pattern=pattern)
    changes = [(6, {"song": saved(CHART)}), (11, {"loop": "all"}), (13, {"song": None})]
    actions = [(s, lambda c=c: harmonizer.update(**c)) for s, c in changes]
    played = Played(harmonizer, sing(song, VERSE, BREAK), actions=actions)
    sounding = balance(played)
    assert len(sounding) > 8
    assert set(sounding.values()) == {0}
    assert (played.symbols([6.1, 8.1]), played.place(14)) == ("G Em", None)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"loop": "3-99"}, "within 1-16, or Intro, Verse, Break, End, all"),
        ({"song": "nowhere.txt"}, "nowhere.txt: No such file"),
        ({"song": None, "loop": "1"}, "give a song too"),
        ({"song": 5}, "song"),
    ],
)
def test_a_refused_change_keeps_the_song(song, settings, reason):
    harmonizer = Harmonizer(song=song)
    with pytest.raises(ChordwireError, match=reason):
        harmonizer.update(**settings)
    assert harmonizer.song is song


@pytest.mark.parametrize("seed", range(6))
def test_whatever_the_player_does_the_place_is_in_the_song_and_every_note_ends(song, saved, seed):
    chance = random.Random(seed)
    songs = [
        song,
        saved(CHART),
        saved("| C | 3/8 ? | 5/4 G |", "odd.txt"),
        saved(abc('"C"C'), "a.abc"),
    ]
    harmonizer = Harmonizer(song=songs[seed % 4], pattern=chance.choice(["held", "pop"]))
    choices = {"song": songs, "loop": [None, "all", 1], "bpm": [None, 20, 400], "key": [None, "Eb"]}

    def act(time_s):
        name = chance.choice([*choices, "start", "stop", "tap", "sync"])
        if name in choices:
            harmonizer.update(**{name: chance.choice(choices[name])})
        elif name == "sync":
            harmonizer.sync(time_s, chance.uniform(-8, 99), 150, chance.random() < 0.7)
        else:
            getattr(harmonizer, name)(*[time_s][: name == "tap"])
        assert 0 <= harmonizer.place.bar < len(harmonizer.song.bars)

    onsets_s = np.cumsum([chance.expovariate(3) for _ in range(50)])
    notes = [(s, s + chance.expovariate(4), chance.uniform(0, 127)) for s in onsets_s]
    actions = [(s, lambda s=s: act(s)) for s in onsets_s[::2] + 0.1]
    played = Played(harmonizer, notes, actions=actions)
    assert all(np.isfinite(played.beat(s).beat) and played.beat(s).bpm > 0 for s in onsets_s)
    assert set(balance(played).values()) == {0}


def test_another_tune_does_not_drag_the_band_through_keys_and_the_song_is_found_after_it(song):
    rng = np.random.default_rng(0)
    onsets = 1 + np.cumsum(rng.choice([0.2, 0.35, 0.7], 50))
    other = np.column_stack(
        [onsets, onsets + 0.18, rng.choice([61, 63, 66, 68, 70, 73], 50), onsets]
    )
    notes = sing(song, VERSE, BREAK, at_s=onsets[-1] + 2)
    played = Played(Harmonizer(song=song), np.vstack([other, notes]))
    assert np.mean([played.place(s).state == "playing" for s in onsets]) < 0.2
    assert played.right(song, notes[5:]) == 1
