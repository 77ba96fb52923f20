"""Keeps a trained preset from ending every note later or sooner than its base does.

A network takes on the habits of its material: after slow, pedalled pieces it holds quick notes too
long. No test on that material shows it, so the threshold for an end is moved to take the habit out.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, logit
from scipy.stats import trim_mean

from chordwire.notes.instrument import InstrumentSettings
from chordwire_training.evaluation.notes import match_notes
from chordwire_training.instrument.clip import Notes

# It is in short notes that a late end is heard.
_SHORT_S = 0.3
_FEWEST_NOTES = 10
_UNHEARD_DRIFT_S = 0.003
# The drift is near enough a straight line in the threshold's log odds, as far as this.
_TRIED_LOG_ODDS, _FARTHEST_LOG_ODDS = 1.0, 1.5


def with_ends_kept(
    settings: InstrumentSettings,
    base: Sequence[Notes],
    hear: Callable[[InstrumentSettings], Sequence[Notes]],
) -> InstrumentSettings:
    """Return the settings with which `hear` ends short notes where they end in `base`."""
    drift_s = _drift_s(base, hear(settings))
    if abs(drift_s) < _UNHEARD_DRIFT_S:
        return settings
    tried = np.sign(drift_s) * _TRIED_LOG_ODDS
    mended_share = 1 - _drift_s(base, hear(_raised(settings, tried))) / drift_s
    return _raised(settings, tried / max(mended_share, _TRIED_LOG_ODDS / _FARTHEST_LOG_ODDS))


def _drift_s(base: Sequence[Notes], new: Sequence[Notes]) -> float:
    drifts_s = [
        ours[note, 1] - theirs[old, 1]
        for theirs, ours in zip(base, new, strict=True)
        for old, note in match_notes(theirs, ours)
        if theirs[old, 1] - theirs[old, 0] < _SHORT_S
    ]
    return float(trim_mean(drifts_s, 0.25)) if len(drifts_s) >= _FEWEST_NOTES else 0.0


def _raised(settings: InstrumentSettings, log_odds: float) -> InstrumentSettings:
    names = ("end_probability", "file_end_probability")
    raised = expit(logit([getattr(settings, name) for name in names]) + log_odds)
    return settings.model_copy(
        update=dict(zip(names, raised.clip(0.01, 0.99).round(3).tolist(), strict=True))
    )
