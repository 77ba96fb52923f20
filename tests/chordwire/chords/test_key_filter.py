import numpy as np
import pytest

from chordwire.chords.frames import MelodyNote
from chordwire.chords.key_filter import STEPS_PER_SEMITONE, KeyFilter, SungNote
from chordwire.music.keys import Key
from support.rhythms import LANG_SYNE
from support.singers import TWINKLE, in_time
from support.voices import sung


def heard(notes):
    keys, beliefs = KeyFilter(), []
    for onset_s, offset_s, pitch in notes.tolist():
        keys.hear(SungNote(pitch, offset_s - onset_s))
        beliefs.append(keys.belief())
    return keys, beliefs


def tonic(belief):
    return belief.keys.sum(axis=0).argmax()


@pytest.mark.parametrize(("seed", "up"), [(0, 0.0), (1, 2.3), (2, -3.25)])
def test_an_amateurs_key_and_tuning_are_found_and_kept(seed, up):
    keys, beliefs = heard(sung(LANG_SYNE[0], seed, up=up - 5))
    assert {tonic(belief) for belief in beliefs[40:]} == {round(up) % 12}
    assert keys.tuning_semitones == pytest.approx(up - round(up), abs=0.15)
    assert beliefs[-1].exactness < 0.1


def test_a_keyboard_is_known_from_its_first_note():
    assert heard(in_time(TWINKLE[:1]))[1][0].exactness > 0.99


def test_a_real_modulation_is_followed_and_hindsight_dates_it():
    first, second = sung(LANG_SYNE[0][:58], 0, up=-5), sung(LANG_SYNE[0], 1, up=-3, start_s=50)
    notes = np.vstack([first, second])
    assert tonic(heard(notes)[1][len(first) + 45]) == 2
    reviewed = KeyFilter().review([MelodyNote(*note) for note in notes.tolist()])
    assert [tonic(reviewed[len(first) + by]) for by in (-10, 10)] == [0, 2]


def test_the_next_pitch_is_expected_in_the_key_and_the_tuning():
    odds = heard(sung(LANG_SYNE[0], 0, up=0.3, looseness=0.7))[0].expected_pitches()
    in_tuning = odds[3::STEPS_PER_SEMITONE]
    assert odds.sum() == pytest.approx(1)
    assert in_tuning[list(Key(5).scale)].sum() > 0.9 * in_tuning.sum()
    assert in_tuning.sum() > 2 * odds[8::STEPS_PER_SEMITONE].sum()
