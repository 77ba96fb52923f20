"""The instruments, as a musician would judge them."""

import numpy as np
import pytest

from chordwire.settings import PROGRAMS
from support.playback import above, held, level_db, pitch_near, played, struck

RATE = 16_000
KICK, SNARE, CLOSED_HAT, OPEN_HAT, CRASH, RIDE = 36, 38, 42, 46, 49, 51


def keys_of(name):
    return range(29, 53, 4) if "bass" in name else range(43, 84, 5)


def centroid_hz(sound, rate=RATE):
    powers = np.abs(np.fft.rfft(sound.mean(axis=1))) ** 2
    return powers @ np.fft.rfftfreq(len(sound), 1 / rate) / powers.sum()


def scale_on(name, **options):
    """Return half a second of each key."""
    keys = keys_of(name)
    notes = (
        held(k, at=n, until=n + 0.5, program=PROGRAMS[name], **options) for n, k in enumerate(keys)
    )
    sound = played([event for note in notes for event in note], len(keys))
    return sound.reshape(len(keys), RATE, 2)[:, : RATE // 2]


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_instrument_is_in_tune_and_even_across_its_range(name):
    notes = scale_on(name)
    # A low string's pitch is heard in its overtones.
    wanted = [key + 12 * (key < 55) for key in keys_of(name)]
    assert list(map(pitch_near, wanted, notes)) == pytest.approx(wanted, abs=0.12)
    levels_db = [level_db(note[: RATE // 4]) for note in notes]
    assert -31 < min(levels_db) < max(levels_db) < -23


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_harder_note_is_louder_and_brighter(name):
    soft, hard = (scale_on(name, velocity=velocity) for velocity in (40, 110))
    assert level_db(hard) - level_db(soft) == pytest.approx(40 * np.log10(110 / 40), abs=2.5)
    assert np.mean([centroid_hz(h) / centroid_hz(s) for h, s in zip(hard, soft, strict=True)]) > 1.1


@pytest.mark.parametrize("rate", [8_000, 44_100, 192_000])
@pytest.mark.parametrize("key", [21, 60, 96])
def test_any_key_sounds_alike_at_any_rate(rate, key):
    sound, usual = (played(held(key, program=0), 0.5, each) for each in (rate, RATE))
    assert level_db(sound) == pytest.approx(level_db(usual), abs=1.5)
    if key > 21:
        assert pitch_near(key, sound, rate) == pytest.approx(key, abs=0.06)


def test_a_piano_dies_away_but_the_plain_chord_holds_for_the_singer():
    piano, plain = (played(held(60, 64, program=program), 25, 8_000) for program in (0, None))
    assert level_db(piano[16_000:24_000]) < level_db(piano[:4_000]) - 12
    assert not piano[-8_000:].any()
    assert level_db(plain[-8_000:]) > level_db(plain[:4_000]) - 12


def test_the_drums_have_their_own_registers_and_lengths():
    rate, drums = 44_100, (KICK, SNARE, CLOSED_HAT, OPEN_HAT, CRASH, RIDE)
    sounds = {drum: played(struck(drum), 1, rate) for drum in drums}
    assert centroid_hz(sounds[KICK], rate) < 150 < centroid_hz(sounds[SNARE], rate) < 2_500
    assert centroid_hz(sounds[CLOSED_HAT], rate) > 3_500
    fall_db = {
        drum: level_db(s[: rate // 10]) - level_db(s[rate // 2 :]) for drum, s in sounds.items()
    }
    assert min(fall_db[drum] for drum in (KICK, SNARE, CLOSED_HAT)) > 35
    assert max(fall_db[drum] for drum in (OPEN_HAT, CRASH, RIDE)) < 22


def test_closing_the_hi_hat_chokes_it():
    ringing = played(struck(OPEN_HAT), 1)
    choked = played(struck(OPEN_HAT) + struck(CLOSED_HAT, at=0.2), 1)
    assert level_db(choked[-RATE // 4 :]) < level_db(ringing[-RATE // 4 :]) - 25


def test_no_two_strokes_are_the_same_and_a_drum_that_the_kit_lacks_has_a_stand_in_or_is_silent():
    first, second = played(struck(SNARE) + struck(40, at=2), 4).reshape(2, -1, 2)
    assert level_db(first) == pytest.approx(level_db(second), abs=1.5)
    assert level_db(first - second) > level_db(first) - 20
    assert not played(struck(72), 0.2).any()  # a whistle


def test_the_band_is_wide_and_its_bass_is_in_the_middle():
    def side_db(events):
        sound = played(events, 1)
        return level_db(sound[:, 0] - sound[:, 1]) - level_db(sound.sum(axis=1))

    assert -18 < side_db(held(48, 55, 64, 72, program=0)) < -6
    assert side_db(held(33, program=33) + struck(KICK)) < -22
    hat, ride = (played(struck(drum), 0.5) for drum in (CLOSED_HAT, RIDE))
    assert (
        level_db(hat[:, 1]) - level_db(hat[:, 0]) > 3 < level_db(ride[:, 0]) - level_db(ride[:, 1])
    )


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_note_ends_without_a_click_and_its_room_falls_silent(name):
    rate = 48_000
    sound = played(held(45, 52, until=0.8, program=PROGRAMS[name]), 2.3, rate)
    treble = np.abs(above(12_000, sound, rate))
    assert treble[round(0.7 * rate) :].max() < 2e-5
    assert level_db(sound[rate : rate + 2_000]) > -85
    assert not sound[-1_000:].any()


def test_more_notes_than_voices_give_way_without_a_click():
    rate = 48_000
    run = [e for step in range(90) for e in held(36 + step % 30, at=step / 100, velocity=40)]
    sound = played(run + held(93, at=1, velocity=100), 1.5, rate)
    assert np.abs(above(14_000, sound[:rate], rate)).max() < 2e-4
    assert pitch_near(93, sound[rate:], rate) == pytest.approx(93, abs=0.05)
