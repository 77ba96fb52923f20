import random

import pytest

from chordwire.music.note import Kind, Note, NoteEvent
from chordwire.music.parts import MELODY
from chordwire.output.channels import Channels
from chordwire.output.settle import Settler, settle
from chordwire.output.stage import OutputStage
from chordwire.settings import Settings
from support.listening import played_notes
from support.synth import Player, Synth, bend, off, on, struck


def spans(events):
    return [(round(n.onset_s, 3), round(n.offset_s, 3), n.note) for n in played_notes(events)]


def test_a_scoop_is_written_as_the_note_that_it_reached_with_a_bend_from_below():
    settled = settle([on(1, 59, 59), bend(1.1, 59, 0.5), bend(1.2, 59, 1), off(2, 59, 60.05)])
    assert struck(settled) == [60]
    assert Synth(event for event in settled if event.time <= 1.1).pitches == [59.5]
    assert Synth(event for event in settled if event.time <= 1.2).pitches == [60]
    assert Synth(settled).at_rest


@pytest.mark.parametrize(("way", "bend_range"), [(1, 2), (-1, 2), (1, 1)])
def test_a_scoop_that_is_wider_than_the_bend_range_is_still_one_note(way, bend_range):
    sung = Note(MELODY, 60 - 2 * way, 80)
    settler = Settler(Channels.of(Settings(bend_range=bend_range)))
    scoop = [sung.bend(1 + step / 100, 60 + way * (step - 10) / 3) for step in range(11)]
    settler.add([NoteEvent(1, Kind.ON, sung), *scoop, sung.off(2, 60)])
    settled, _ = settler.take()
    assert struck(settled) == [60]
    assert Synth(event for event in settled if event.time <= 1).pitches == pytest.approx(
        [60 - way * bend_range], abs=0.01
    )


def test_events_that_arrived_late_are_put_in_order_of_time():
    settled = settle([on(1.05, 64), on(1.0, 60), off(2.1, 60), off(2.0, 64)])
    assert [event.time for event in settled] == [1.0, 1.05, 2.0, 2.1]


def test_notes_that_settle_on_one_key_do_not_overlap():
    settled = settle([on(0, 60), on(0.5, 61), off(1, 60, 60), off(2, 61, 60.2)])
    assert spans(settled) == [(0, 0.5, 60), (0.5, 2, 60)]


def test_a_note_that_never_ended_lasts_until_the_last_event():
    assert spans([on(0, 60), on(1, 64), off(3, 64)]) == [(0, 3, 60), (1, 3, 64)]


def performance(seed, **values):
    """Return (arrival, events) of a minute's bent and overlapping notes, as they go out live."""
    chance, played, player = random.Random(seed), [], Player()
    for note in range(57, 63):
        time = chance.uniform(0, 1)
        while time < 60:
            length, settled = chance.uniform(0.03, 1.5), note + chance.uniform(-0.8, 0.8)
            played += [
                player.on(time, note, note),
                player.bend(time + length / 2, note, settled - note),
            ]
            played.append(player.off(time + length, note, settled))
            time += length + chance.uniform(0.001, 4)
    output = OutputStage(Settings().changed(values))
    played.sort(key=lambda event: event.time_s)
    return [(event.time_s, output.process([event])) for event in played]


@pytest.mark.parametrize("values", [{}, {"mpe": True}, {"scale": "C major"}])
@pytest.mark.parametrize("seed", range(3))
def test_settling_as_it_goes_equals_settling_at_the_end(seed, values):
    live = performance(seed, **values)
    channels = Channels.of(Settings().changed(values))
    settler, at_once, pieces = Settler(channels), Settler(channels), []
    for index, (now_s, events) in enumerate(live):
        settler.add(events)
        if index % 7 == 0:
            pieces += settler.take(now_s - 0.2)[0]
            assert Synth(pieces + settler.preview(now_s)).at_rest
    assert len(pieces) > len(live) / 2
    at_once.add(event for _, events in live for event in events)
    whole = at_once.take()[0]
    assert pieces + settler.take()[0] == whole
    assert Synth(whole).at_rest
    assert [event.time for event in whole] == sorted(event.time for event in whole)
