"""The band as a session sends it: its channels, programs, mixer and takes."""

import io

import mido
import numpy as np
import pytest

from chordwire import Session
from chordwire.live.take_file import TakeFile
from support.synth import Synth, struck

RATE = 16_000
BEAT = RATE // 2  # at 120 BPM
TUNE = (60, 64, 67, 64, 65, 69, 67, 64)


def perform(beats=12, block=BEAT, at=None, **settings):
    """Play a keyboard's tune to a rock band. `at` changes settings on the given beats."""
    session, events, notes = Session(RATE, pattern="rock", bpm=120, **settings), [], []
    session.on_notes = notes.extend
    for beat in range(beats):
        session.update(**(at or {}).get(beat, {}))
        session.hear(mido.Message("note_off", note=TUNE[(beat - 1) % len(TUNE)]))
        session.hear(mido.Message("note_on", note=TUNE[beat % len(TUNE)], velocity=80))
        for start in range(0, BEAT, block):
            events += session.process(np.zeros(min(block, BEAT - start), np.float32))
    events += session.flush()
    assert Synth(events).at_rest
    return events, notes, session.settings


def programs(messages):
    return [(m.channel, m.program) for m in messages if m.type == "program_change"]


def starts(events, channel):
    return [e for e in events if e.message.type == "note_on" and e.message.channel == channel]


@pytest.fixture(scope="module")
def plain():
    return perform()[0]


def test_the_band_does_not_depend_on_the_blocks(plain):
    assert perform(block=211)[0] == plain


def test_each_part_has_its_channel_and_is_told_its_sound_once(plain):
    assert programs(event.message for event in plain) == [(2, 33), (1, 27)]
    assert {36, 38, 42} <= set(struck(plain, 9))
    moved = perform(channels="1,5,6,11")[0]
    assert [struck(moved, c) for c in (4, 5, 10)] == [struck(plain, c) for c in (1, 2, 9)]


def test_a_plain_pattern_does_not_keep_the_last_bands_guitar():
    events = perform(at={6: {"pattern": "held"}})[0]
    assert programs(event.message for event in events) == [(2, 33), (1, 27), (1, 4)]


def test_a_shared_channel_keeps_its_sound():
    assert programs(event.message for event in perform(channels="1,1,3")[0]) == [(2, 33)]


def test_drums_are_not_transposed(plain):
    events = perform(transpose=3, scale="C D E G A")[0]
    assert struck(events, 9) == struck(plain, 9)
    assert struck(events, 2) != struck(plain, 2)


def test_the_mixer_changes_one_part_and_leaves_the_others(plain):
    events = perform(drums_db=-12, at={8: {"mute_bass": True}})[0]
    assert starts(events, 1) == starts(plain, 1)
    assert starts(events, 2) == [event for event in starts(plain, 2) if event.time <= 4]
    soft, usual = ([e.message.velocity for e in starts(each, 9)] for each in (events, plain))
    assert np.array(soft) == pytest.approx(np.array(usual) / 2, abs=1)


def test_only_the_sticks_sound_in_a_count_in_and_nothing_with_chords_off():
    events = perform(count_in=1)[0]
    early = [event for event in events if event.time < 1.97]
    assert (struck(early, 9), struck(early, 1), struck(early, 2)) == ([37] * 4, [], [])
    assert starts(events, 2)[0].time == pytest.approx(2, abs=0.02)
    assert {event.message.channel for event in perform(6, chords=False)[0]} == {0}


def test_a_take_has_the_tracks_and_programs_that_a_synth_was_spared():
    events, notes, settings = perform(programs=False)
    assert not programs(event.message for event in events)
    take = TakeFile(settings)
    take.add(notes)
    tracks = {
        track.name: track for track in mido.MidiFile(file=io.BytesIO(take.to_bytes(6))).tracks
    }
    assert (programs(tracks["Chords"]), programs(tracks["Bass"])) == ([(1, 27)], [(2, 33)])
    assert [m.note for m in tracks["Drums"] if m.type == "note_on"].count(38) >= 4
