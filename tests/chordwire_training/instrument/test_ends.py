from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from chordwire.evidence.outputs import SOUNDING
from chordwire.notes.instrument import load_instrument
from chordwire_training.instrument import training
from chordwire_training.instrument.clip import Clip
from chordwire_training.instrument.ends import with_ends_kept
from support.performances import TUNE, melody, play

ONSETS_S = np.arange(40.0)
NOTES = np.c_[ONSETS_S, ONSETS_S + np.resize([0.15, 0.8], 40), np.full((40, 2), 60)]


@pytest.mark.parametrize("drift_s", [0.025, -0.015, 0])
def test_short_notes_end_where_the_base_ends_them_whatever_long_ones_learned(drift_s):
    settings = load_instrument("piano").settings

    def hear(tried):
        raised = logit(tried.end_probability) - logit(settings.end_probability)
        notes = NOTES.copy()
        notes[:, 1] += np.resize([drift_s, 0.15], 40) - 0.02 * raised
        return [notes]

    kept = with_ends_kept(settings, [NOTES], hear)
    assert hear(kept)[0][::2, 1] == pytest.approx(NOTES[::2, 1], abs=0.001)
    assert np.sign(kept.file_end_probability - settings.file_end_probability) == np.sign(drift_s)


def test_a_network_that_drops_its_notes_gets_a_threshold_that_holds_them_longer():
    piano = load_instrument("piano")
    bias = piano.model.live["output_bias"].copy()
    bias[0, SOUNDING] -= 6.5
    hasty = replace(
        piano, model=piano.model._replace(live=piano.model.live | {"output_bias": bias})
    )
    notes = melody(TUNE * 2)
    notes[:, 1] = notes[:, 0] + 0.2
    takes = [Clip("quick notes", play(notes), notes)]
    base_s, kept_s, hasty_s = (
        np.ptp(training._heard(each, takes)[0][:, :2], axis=1).mean()
        for each in (piano, training._with_base_ends(hasty, piano, takes), hasty)
    )
    assert abs(kept_s - base_s) < (base_s - hasty_s) / 2
