import numpy as np
import pytest

from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT
from chordwire.notes.pitch_model import BIGRAM, PitchModel
from chordwire.notes.prior import PitchPrior
from chordwire.notes.submodels import TABLE_ROWS


def certain(*pitches):
    ratios = np.full(PITCH_COUNT, -20, np.float32)
    ratios[np.array(pitches, int) - LOWEST_PITCH] = 20
    return ratios


def after(*chords):
    prior, sounding = PitchPrior(), np.zeros(PITCH_COUNT, bool)
    for chord in chords:
        for _ in range(30):
            prior.decide(certain(*chord), 0.5, sounding)
    return prior, sounding


def chances_by_the_slides(model, before, now, key):
    """Each chord's chance that `key` sounds, straight from the formulas."""
    distance = min([24, *abs(np.flatnonzero(before) - key)]) if before.any() else 25
    below = np.r_[0, 0, now[:key]]
    rows = {
        "harmony": [
            12 * mode + (LOWEST_PITCH + key - root) % 12 for mode, root in np.ndindex(2, 12)
        ],
        "duration": int(before[key]),
        "voice": distance,
        "polyphony": min(below.sum(), 10),
        "neighbour": below[-1] + 2 * below[-2],
        "bernoulli": 0,
        "register": key,
    }
    each = np.array([model.tables[name][rows[name]] * np.ones(24) for name in model.weights])
    weights = np.array(list(model.weights.values()))[:, None]
    if model.interpolation == "linear":
        return (weights * each).sum(axis=0) / weights.sum()
    on, off = (each**weights).prod(axis=0), ((1 - each) ** weights).prod(axis=0)
    return on / (on + off)


@pytest.mark.parametrize("interpolation", ["linear", "log-linear"])
def test_the_filter_is_the_model_with_its_chords_summed_out(interpolation):
    rng = np.random.default_rng(0)
    tables = {name: rng.uniform(0.05, 0.6, rows) for name, rows in TABLE_ROWS.items()}
    tables[BIGRAM] = rng.dirichlet(np.ones(24), 2)
    model = PitchModel({name: rng.uniform(0.1, 0.6) for name in TABLE_ROWS}, tables, interpolation)
    chords = list(np.ndindex(2, 12))
    bigram = np.array(
        [[tables[BIGRAM][m, 12 * to + (root - r) % 12] for to, root in chords] for m, r in chords]
    )
    prior, belief = PitchPrior(model), np.full(24, 1 / 24)
    sounding = np.zeros(PITCH_COUNT, bool)
    for density in (0.05, 0.3, 0, 0.02, 0.02):
        before, now = sounding.copy(), rng.random(PITCH_COUNT) < density
        prior.decide(np.where(now, 1, -1).astype(np.float32), 0, sounding)
        belief, expected = belief @ bigram, []
        for key in range(PITCH_COUNT):
            chances = chances_by_the_slides(model, before, now, key)
            expected.append(np.log(belief @ chances / (belief @ (1 - chances))))
            belief *= chances if now[key] else 1 - chances
            belief /= belief.sum()
        assert (sounding == now).all()
        assert prior.log_odds == pytest.approx(expected, abs=1e-3)
        assert prior.chord_probabilities == pytest.approx(belief, abs=1e-4)


@pytest.mark.parametrize("root", range(12))
def test_the_factory_model_follows_the_chord(root):
    major, minor = ([48 + root, 55 + root, 60 + root + third] for third in (4, 3))
    assert after(minor, major)[0].chord_probabilities.argmax() == root
    assert after(major, minor)[0].chord_probabilities.argmax() == 12 + root


def test_doubtful_evidence_goes_to_the_chord_tone_and_not_to_the_clash():
    prior, sounding = after([48, 55, 64])
    ratios = certain(48, 55, 64)
    ratios[np.array([56, 67]) - LOWEST_PITCH] = 0
    prior.decide(ratios, 0.5, sounding)
    assert (np.flatnonzero(sounding) + LOWEST_PITCH).tolist() == [48, 55, 64, 67]


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_wild_evidence_leaves_no_trace(value):
    prior, sounding = after([60])
    for _ in range(50):
        prior.decide(np.full(PITCH_COUNT, value, np.float32), 1, sounding)
    for _ in range(30):
        prior.decide(certain(50, 57, 66), 1, sounding)
    assert (np.flatnonzero(sounding) + LOWEST_PITCH).tolist() == [50, 57, 66]
    assert np.isfinite(prior.log_odds).all()
    assert prior.chord_probabilities.sum() == pytest.approx(1)
