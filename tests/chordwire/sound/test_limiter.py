import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from chordwire.sound.limiter import Limiter
from support.playback import above, level_db

RATE = 16_000


def limited(sound, cuts=()):
    limiter, blocks = Limiter(RATE, 0.5), np.split(np.array(sound, np.float32), cuts)
    for block in blocks:
        limiter.process(block)
    return np.concatenate(blocks)[limiter.delay_frames :]


@given(st.integers(0, 1000), st.lists(st.integers(0, 4000), max_size=5))
def test_nothing_passes_the_ceiling_however_it_is_cut(seed, cuts):
    spiky = 0.02 * np.random.default_rng(seed).standard_cauchy((4000, 2)).clip(-500, 500)
    assert np.abs(limited(spiky)).max() < 0.50001
    assert np.array_equal(limited(spiky), limited(spiky, sorted(cuts)))


def test_a_loud_bass_note_is_turned_down_and_not_distorted_and_the_level_returns():
    times = np.arange(3 * RATE) / RATE
    tone = np.sin(2 * np.pi * 41 * times) * np.interp(times, (0, 1, 1.2), (2, 2, 0.3))
    sound = limited(np.column_stack([tone, tone]))[:, 0]
    steady = slice(RATE // 2, RATE)
    assert level_db(above(100, sound, RATE)[steady]) < level_db(sound[steady]) - 55
    assert np.allclose(sound[-1000:], tone[: len(sound)][-1000:], atol=1e-4)
