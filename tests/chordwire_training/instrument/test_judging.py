from pathlib import Path

import numpy as np
import pytest

from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire_training.instrument.clip import Clip
from chordwire_training.instrument.judging import HeldBack, judge
from chordwire_training.verdict import Report

COUNT = 150
ONSETS_S = np.arange(COUNT) / 5
NOTES = np.c_[ONSETS_S, ONSETS_S + 0.6, 50 + np.arange(COUNT) % 13, 40 + np.arange(COUNT) * 7 % 50]
HELD = [HeldBack(Clip("", np.zeros(31 * ANALYSIS_RATE_HZ, np.float32), NOTES))]


def heard(seed, *, missed=0.2, overlong=0.3, velocity_spread=5):
    rng, notes = np.random.default_rng(seed), NOTES.copy()
    notes[rng.permutation(COUNT)[: round(overlong * COUNT)], 1] += 0.5
    notes[:, 3] += rng.normal(0, velocity_spread, COUNT)
    return [np.delete(notes, rng.permutation(COUNT)[: round(missed * COUNT)], axis=0)]


@pytest.mark.parametrize(
    ("new", "summary"),
    [
        ({"missed": 0.19}, "No clear change from piano."),
        ({"missed": 0.03}, "Better than piano in note starts"),
        ({"overlong": 0.05}, "Better than piano in note ends,"),
        ({"missed": 0.03, "overlong": 0.65}, "Worse than piano in note ends, so a.yaml keeps"),
        ({"missed": 0.03, "velocity_spread": 15}, "Worse than piano in velocities"),
    ],
)
def test_a_loss_in_ends_or_velocities_is_no_gain_and_chance_is_no_change(new, summary):
    scores = judge(HELD, heard(1, **new), heard(2))
    assert Report(Path("a.yaml"), "piano", [], scores).summary.startswith(summary)


def test_a_few_notes_decide_nothing():
    assert judge([HeldBack(HELD[0].take, 29)], heard(1, missed=0), heard(2, missed=1)) == []
