"""Notes that were made from known partials, modes and noise give them back."""

import numpy as np
import pytest

from chordwire.sound.patches import BAND_HZ, COLOUR_HZ, KNOTS_S, PARTIALS
from chordwire_training.sound.drums import analyse_drum, colour_db
from chordwire_training.sound.envelopes import powers_of, trimmed
from chordwire_training.sound.strings import analyse_string

RATE = 16_000
TIMES_S = np.arange(2 * RATE) / RATE
NOISE = np.random.default_rng(0).standard_normal(len(TIMES_S))


def damped(hz, size, db_per_s):
    return size * np.sin(2 * np.pi * hz * TIMES_S) * 10 ** (-db_per_s * TIMES_S / 20)


def test_a_stiff_flat_string_keeps_its_stretch_and_decays_and_is_retuned():
    orders = np.arange(1, 13)
    stretch = orders * np.sqrt(1 + 4e-4 * orders**2)
    string = sum(damped(217.5 * ratio, 0.2 / ratio, 6 + 2 * ratio) for ratio in stretch)
    recording = np.r_[np.zeros(300), string] + 1e-5 * np.r_[NOISE, NOISE[:300]]
    note = analyse_string(trimmed(recording, RATE), RATE, 57)
    assert note.hz[0] == pytest.approx(220, abs=0.5)
    assert note.hz[:12] / note.hz[0] == pytest.approx(stretch / stretch[0], rel=1e-3)
    # The recording ends before the last of these.
    knots = np.flatnonzero((KNOTS_S > 0.05) & (KNOTS_S < 2.5))
    wanted_db = 20 * np.log10(0.2 / stretch) - np.outer(KNOTS_S[knots], 6 + 2 * stretch)
    assert np.abs(note.levels_db[knots, :12] - wanted_db).max() < 1.5
    assert note.levels_db[knots, PARTIALS:].max() < -65


def test_a_drum_is_parted_into_its_head_and_its_snares():
    snares = 0.03 * NOISE * 10 ** (-150 * TIMES_S / 20)
    note = analyse_drum((damped(180, 0.5, 70) + snares)[: RATE // 2], RATE)
    assert note.hz[0] == pytest.approx(180, abs=0.5)
    knot = np.searchsorted(KNOTS_S, 0.1)
    assert note.levels_db[knot, 0] == pytest.approx(-6 - 70 * KNOTS_S[knot], abs=1.5)
    treble = powers_of(note.levels_db)[knot] @ (np.r_[note.hz, BAND_HZ] > 1_000)
    assert 10 * np.log10(treble) == pytest.approx(-31 - 150 * KNOTS_S[knot], abs=2)


def test_a_cymbals_colour_holds_its_modes_and_not_its_slope():
    colour = colour_db([(0.01 * np.cumsum(NOISE) + damped(3_000, 0.01, 5), RATE)])
    heard = (COLOUR_HZ > 1_500) & (COLOUR_HZ < 7_000)
    assert COLOUR_HZ[heard][colour[heard].argmax()] == 3_000
    assert (
        abs(np.median(colour[COLOUR_HZ // 1000 == 5]) - np.median(colour[COLOUR_HZ // 1000 == 6]))
        < 1
    )
