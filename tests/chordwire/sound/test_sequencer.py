import mido
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chordwire import ChordwireError, Session
from chordwire.music.note import Note
from chordwire.music.parts import MELODY
from chordwire.settings import Settings
from chordwire.sound import sequencer
from chordwire.sound.sequencer import Sequencer
from support.playback import above, held, level_db, pitch_near, played, struck
from support.sounds import line, mix, pluck, sing

RATE = 16_000


def perform(session, sound, block=160):
    """Return the stereo sound of a session that hears `sound`."""
    parts = []
    for start in range(0, len(sound), block):
        session.process(piece := sound[start : start + block])
        parts.append(session.render_stereo(len(piece)))
    return np.concatenate(parts)


@settings(max_examples=15)
@given(st.lists(st.integers(0, 6000), max_size=8))
def test_the_sound_does_not_depend_on_block_sizes(cuts):
    sounds = []
    for ends in ([], sorted(cuts)):
        player = Sequencer(RATE, Settings())
        player.play(
            held(48, 64, until=0.2, velocity=127) + struck(36, 38, 49, at=0.1, velocity=127)
        )
        first = player.render(100)
        player.tuning_semitones = -0.4
        sounds.append(np.concatenate([first, *map(player.render, np.diff([0, *ends, 6000]))]))
    assert np.array_equal(*sounds)


def test_strokes_sound_at_their_own_times_and_not_on_the_hop():
    times_s = 0.1 + 1.2537 * np.arange(4)
    sound = played([e for at in times_s for e in struck(37, at=at)], 5, 48_000)
    loud = np.flatnonzero(np.abs(sound[:, 0]) > 0.005)
    assert loud[np.diff(loud, prepend=-48_000) > 24_000] / 48_000 == pytest.approx(
        times_s, abs=0.0015
    )


def test_a_note_that_is_ended_before_it_is_due_still_ends():
    player, note = Sequencer(RATE, Settings()), Note(MELODY, 60, 90, 4)
    player.play([note.on(0.01), note.off(0.0)])
    assert not player.render(2 * RATE)[-100:].any()


def test_everything_at_once_with_the_click_never_clips():
    session = Session(RATE, sound=True, click=True, bpm=120)
    session.process(np.zeros(160, np.float32))
    for key in range(30, 100):
        session.hear(mido.Message("note_on", note=key, velocity=127))
    assert 0.7 < np.abs(perform(session, np.zeros(RATE, np.float32))).max() < 1


def test_a_sounding_chord_glides_to_a_new_tuning():
    player = Sequencer(RATE, Settings())
    player.play(held(69))
    player.render(1)
    player.tuning_semitones = -0.4
    pitches = [pitch_near(69, player.render(RATE)) for _ in range(12)]
    assert np.abs(np.diff(pitches)).max() < 0.06
    assert (pitches[0], pitches[-1]) == pytest.approx((69, 68.6), abs=0.04)


@pytest.mark.parametrize(
    ("given", "cents"), [({}, -40), ({"key": "C"}, 0), ({"tuning": 435.0}, -20)]
)
def test_the_sound_joins_a_flat_singer_while_midi_stays_at_concert_pitch(given, cents):
    melody = np.array([60, 64, 67, 64, 65, 62, 59, 62, 60, 64, 67, 60])
    voice = line(sing, melody - 0.4, 0.5, RATE)
    session, events, sound = Session(RATE, sound=True, **given), [], []
    for block in np.array_split(voice, len(voice) // 160):
        events += session.process(block)
        sound.append(session.render(len(block)))
    sound = np.trim_zeros(np.concatenate(sound))
    for part in (sound[: RATE // 2], sound[-RATE // 2 :]):
        assert 100 * ((pitch_near(52, part) + 0.5) % 1 - 0.5) == pytest.approx(cents, abs=8)
    band = [event.message for event in events if event.message.channel in (1, 2)]
    assert "pitchwheel" not in {message.type for message in band}
    assert session.status().chord == "C:maj"


def test_mono_is_the_mean_of_stereo_and_a_long_block_sounds_as_short_ones_do():
    voice, given = line(sing, [60, 64, 67, 64, 65, 62], 0.5, RATE), {"bpm": 120, "key": "C"}
    stereo = perform(Session(RATE, sound=True, pattern="pop", **given), voice, 128)
    session = Session(RATE, sound=True, pattern="pop", **given)
    session.process(voice)
    assert level_db(stereo) > -35
    assert np.allclose(session.render(len(voice)), stereo.mean(axis=1), atol=1e-6)


def test_after_a_pause_only_the_notes_still_held_sound(monkeypatch):
    monkeypatch.setattr(sequencer, "MOST_WAITING", 20)
    player = Sequencer(RATE, Settings())
    player.play(held(69))
    for at in range(30):
        player.play(held(66, at=at, until=at + 0.5, velocity=127) + struck(49, at=at), at)
    player.skip_to(40 * RATE)
    assert np.array_equal(player.render(RATE), played(held(69), 1))


def test_a_bend_is_a_smooth_slide_of_one_note_of_a_chord():
    rate, note = 48_000, Note(MELODY, 69, 80, 4)
    bends = [note.bend(0.5 + step / 100, 69 + step / 10) for step in range(21)]
    sound = played([*held(60), note.on(0), *bends], 1.5, rate)
    assert [pitch_near(near, sound[rate:], rate) for near in (60, 70)] == pytest.approx(
        [60, 71], abs=0.04
    )
    assert np.abs(above(12_000, sound, rate))[rate // 3 :].max() < 2e-5


def test_a_players_own_notes_are_voiced_with_their_bends_only_when_asked():
    bent = pluck(57, 1.4, RATE, bend=lambda times: np.interp(times, (0.4, 0.6), (0, 0.8)))
    guitar = mix([(0.2, bent)], RATE, seconds=3.5)
    session = Session(RATE, preset="guitar", sound=True, bend=True, transpose=12)
    assert not perform(session, guitar).any()
    session.update(play_as="Electric Piano")
    sound = perform(session, guitar)
    assert 0.2 < np.flatnonzero(sound[:, 0])[0] / RATE < 0.26
    assert pitch_near(69, sound[5_000:9_000]) == pytest.approx(69, abs=0.1)
    assert pitch_near(69, sound[16_000:24_000]) == pytest.approx(69.8, abs=0.1)
    assert not sound[-100:].any()


def test_an_unknown_instrument_is_refused_with_the_choices():
    with pytest.raises(ChordwireError, match="'kazoo': choose from piano, "):
        Session(RATE, play_as="kazoo")
