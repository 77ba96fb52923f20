import numpy as np

from chordwire.music.pitch import LOWEST_PITCH
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.nmf import factoriser
from chordwire_training.features import saliences
from chordwire_training.synthesis.dictionaries import generic
from support.sounds import mix, pink_noise, pluck

RATE = ANALYSIS_RATE_HZ
DICTIONARY = generic((40, 84), (1.0,))


def strongest(salience, count):
    return sorted(LOWEST_PITCH + np.argsort(salience)[-count:])


def test_the_notes_of_each_chord_are_the_most_salient_keys():
    first, second = [48, 55, 64], [50, 65, 69]
    placed = [(0, pluck(p, 0.5, RATE)) for p in first] + [
        (0.5, pluck(p, 0.5, RATE)) for p in second
    ]
    found = saliences(mix(placed, RATE), RATE, *DICTIONARY)
    assert strongest(found[25], 3) == first
    assert strongest(found[62], 3) == second


def test_a_note_is_found_after_digital_silence_and_salience_scales_with_it():
    audio = mix([(3, pluck(60, 0.5, RATE))], RATE)
    loud, soft = (saliences(gain * audio, RATE, *DICTIONARY)[310] for gain in (1, 0.1))
    assert strongest(loud, 1) == [60]
    np.testing.assert_allclose(10 * soft.max(), loud.max(), rtol=0.01)


def test_the_noise_atoms_take_noise_from_the_keys_and_leave_them_a_note(monkeypatch):
    def totals():
        sounds = pink_noise(0.5, RATE), pluck(60, 0.5, RATE)
        return np.array([saliences(sound, RATE, *DICTIONARY)[15:35].sum() for sound in sounds])

    with_atoms = totals()
    monkeypatch.setattr(factoriser, "_NOISE_ATOMS", 0)
    noise_kept, note_kept = with_atoms / totals()
    assert noise_kept < 0.6
    assert note_kept > 0.8
