import numpy as np
import pytest

from chordwire.music.rates import ANALYSIS_RATE_HZ as RATE
from chordwire.music.rates import HOP_SAMPLES
from chordwire.notes.dropouts import Dropouts
from support.sounds import sing


def returns_s(pitch, gain_of):
    voice, dropouts = sing(pitch, 1.0, RATE), Dropouts()
    voice *= gain_of(np.arange(len(voice)) / RATE - 0.5)
    hops = voice.reshape(-1, HOP_SAMPLES)
    return [index * HOP_SAMPLES / RATE for index, hop in enumerate(hops) if dropouts.ends_in(hop)]


@pytest.mark.parametrize("pitch", [40, 55, 80])
@pytest.mark.parametrize("floor", [0, 0.05])
def test_a_square_gap_of_25_ms_is_a_dropout(pitch, floor):
    found_s = returns_s(pitch, lambda times: np.where(np.abs(times) < 0.0125, floor, 1))
    assert found_s == [pytest.approx(0.515, abs=0.015)]


@pytest.mark.parametrize("pitch", [38, 55, 80])
@pytest.mark.parametrize(
    "gain_of",
    [
        lambda times: 1.0,
        lambda times: np.abs(times) > 0.03,
        lambda times: 1 - 0.9 * np.exp(-((times / 0.025) ** 2)),
    ],
    ids=["steady", "a stop", "an l"],
)
def test_a_consonant_is_not(pitch, gain_of):
    assert returns_s(pitch, gain_of) == []
