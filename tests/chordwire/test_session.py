import itertools
import random

import mido
import numpy as np
import pytest

from chordwire import ChordwireError, Session, Transcriber
from chordwire.output.settle import settle
from support.sounds import line, pluck, sing
from support.synth import Synth, struck

RATE = 22_050
TUNE = [60, 64, 67, 64, 60]
SUNG = line(sing, TUNE, 0.5, RATE, start_s=0.0)
IN_MID_NOTE = SUNG[: round(1.3 * RATE)]


def play(session, sound, sizes=(512,)):
    events = []
    for size in itertools.cycle(sizes):
        events += session.process(sound[:size])
        if not len(sound := sound[size:]):
            break
    return events


def quiet(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def key(note, velocity=90, channel=5):
    return mido.Message("note_on", note=note, velocity=velocity, channel=channel)


def test_a_singer_gets_their_notes_and_a_chord_and_a_bass_that_fit():
    session = Session(RATE, bpm=120)
    events = play(session, SUNG) + session.flush()
    assert struck(settle(events), 0) == TUNE
    assert {0, 4} <= {note % 12 for note in struck(events, 1)}
    assert max(struck(events, 2)) < min(struck(events, 1))
    assert Synth(events).at_rest


def test_an_instrument_gets_the_transcribers_notes_and_no_chords():
    sound = line(pluck, [52, 57, 64], rate=RATE)
    notes = [
        e for e in Session(RATE, preset="guitar").process(sound) if e.message.type == "note_on"
    ]
    alone = [e for e in Transcriber("guitar", RATE).process(sound) if e.message.type == "note_on"]
    assert notes == alone
    assert struck(notes) == [52, 57, 64]


@pytest.mark.parametrize("settings", [{}, {"bpm": 100, "scale": "C major", "mpe": True}])
def test_the_events_do_not_depend_on_the_blocks(settings):
    whole = Session(RATE, **settings).process(SUNG)
    assert len(struck(whole)) > len(TUNE)
    for sizes in ([64], [0, 1, *random.Random(1).sample(range(3000), 20)]):
        assert play(Session(RATE, **settings), SUNG, sizes) == whole


def test_no_event_comes_later_than_the_latency():
    session, delays = Session(RATE), []
    while (start := round(session.time * RATE)) + session.frames_to_hop <= len(SUNG):
        events = session.process(SUNG[start : start + session.frames_to_hop])
        delays += [session.time - event.time for event in events]
    assert 0 <= min(delays) < max(delays) <= session.latency


@pytest.mark.parametrize(
    "change",
    [
        {"preset": "guitar"},
        {"style": "pop"},
        {"chords": False},
        {"transpose": 5, "scale": "D minor"},
        {"mpe": True},
        {"channels": "1,1,1"},
        {"mute": True},
        {"sound": False},
        {"bpm": None, "meter": "3/4"},
    ],
    ids=str,
)
def test_a_change_in_mid_chord_leaves_nothing_sounding(change):
    session, in_mid_chord = Session(RATE, bpm=120, sound=True), round(1.8 * RATE)
    synth = Synth(play(session, SUNG[:in_mid_chord]))
    assert len(synth.keys) >= 4
    session.update(**change)
    synth.play(play(session, SUNG[in_mid_chord : round(2.35 * RATE)]) + session.flush())
    assert synth.at_rest
    assert not session.render(4 * RATE)[-100:].any()


def test_transposing_moves_the_chord_and_its_name():
    session = Session(RATE, bpm=120, key="C")
    synth = Synth(play(session, IN_MID_NOTE))
    band = {(channel, note + 2) for channel, note in synth.keys if channel}
    session.update(transpose=2)
    assert synth.play(session.process(quiet(0))).keys == band
    assert session.status().key == "D major"


def test_a_refused_change_changes_nothing():
    session = Session(RATE)
    before = session.settings
    with pytest.raises(ChordwireError, match="polka"):
        session.update(preset="bass", transpose=3, style="polka")
    assert session.settings == before
    assert session.process(SUNG) == Session(RATE).process(SUNG)


def test_playing_goes_on_after_a_panic():
    session = Session(RATE, bpm=120)
    synth = Synth(play(session, IN_MID_NOTE))
    assert synth.play(session.panic()).at_rest
    later = play(session, SUNG[len(IN_MID_NOTE) :])
    assert struck(settle(later), 0) == TUNE[-2:]
    assert synth.play(later + session.flush()).at_rest


def test_on_the_bands_channel_a_singer_does_not_bend_the_chords():
    events = Session(RATE, channels="1,1,2", bpm=120).process(
        line(sing, [60.4, 64.4] * 2, rate=RATE)
    )
    assert len(struck(events, 0)) > 4
    assert not any(event.message.type == "pitchwheel" for event in events)


def test_a_keyboard_is_accompanied_and_its_pedal_holds_the_chord():
    session, chords = Session(RATE, bpm=120, key="C"), []
    session.hear(key(36, channel=9))
    for bar, notes in enumerate([(60, 64, 67, 72), (65, 69, 72, 65), (65, 69, 72, 65)]):
        for note in notes:
            session.hear(key(note))
            assert struck(session.process(quiet(0.5)), 0) == [note]
            session.hear(key(note, velocity=0))
        chords.append(session.status().chord)
        session.hear(mido.Message("control_change", control=64, value=0 if bar else 127))
    assert chords[0] == chords[1] != chords[2]


def test_a_keyboard_is_heard_on_the_built_in_sound():
    session = Session(RATE, chords=False, sound=True)
    session.hear(key(69))
    assert np.abs(np.fft.rfft(session.render(RATE))).argmax() == pytest.approx(440, abs=1)


def test_a_count_in_clicks_and_keeps_the_band_waiting():
    session = Session(RATE, bpm=120, count_in=1, meter="2/4")
    events, clicks = [], []
    for block in np.array_split(SUNG, 100):
        events += session.process(block)
        clicks.append(session.render(len(block)))
    loud_s = np.flatnonzero(np.abs(np.concatenate(clicks)) > 0.05) / RATE
    assert set(loud_s.round(1)) == {0, 0.5}
    assert min(e.time for e in events if struck([e], 1)) == pytest.approx(1, abs=0.15)


def test_a_flat_melody_is_settled_in_its_own_tuning():
    session = Session(RATE, chords=False)
    flat = [note - 0.32 for note in TUNE * 2]  # A = 432 Hz
    sound = line(sing, flat, 0.5, RATE)
    assert struck(settle(session.process(sound) + session.flush())) == TUNE * 2
    assert session.status().tuning == pytest.approx(432, abs=3)


def test_at_baroque_pitch_the_chords_are_named_as_the_notes_are():
    session = Session(RATE, tuning=415, bpm=120)
    events = session.process(line(sing, [note - 1 for note in TUNE], 0.5, RATE, start_s=0.0))
    assert struck(settle(events), 0) == TUNE
    assert {0, 4} <= {note % 12 for note in struck(events, 1)}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Session(float("nan")), "sample rate"),
        (lambda: Session(100), "sample rate"),
        (lambda: Session(RATE, prest="piano"), "try 'preset'"),
        (lambda: Session(RATE).process(np.zeros((64, 2), np.float32)), "one channel"),
        (lambda: Session(RATE).process(quiet(0.1), quiet(0.2)), "playback has"),
    ],
)
def test_misuse_is_named(call, words):
    with pytest.raises(ChordwireError, match=words):
        call()


@pytest.mark.parametrize(
    ("misuse", "cure"),
    [
        (lambda: Session("guitar"), "write preset='guitar'"),
        (lambda: Session(None), "is the sample rate"),
        (lambda: Session(pitch_range=(40.5, 88.2)), "pitch_range is 40.5"),
        (lambda: Session().hear([0x90, 60, 80]), "one mido.Message, not a list"),
        (lambda: Session().process(np.zeros(9), chord_block=np.zeros(9)), "needs a chord_preset"),
    ],
)
def test_a_misused_library_says_so_in_its_own_terms(misuse, cure):
    with pytest.raises(ChordwireError, match=cure):
        misuse()
