"""A preset's settings as the note filter reads them, moved by the sensitivity and the response."""

import math
from typing import NamedTuple

from chordwire.music.rates import HOP_S
from chordwire.notes.instrument import InstrumentSettings

# From the least to the most sensitive, the odds that a start needs change by e to this power.
_SENSITIVITY_LOG_ODDS = 4.0
# Each 10 ms before the patience or the deadline is up asks for this much more certainty.
HASTE_LOG_ODDS_PER_S = 1.0 / 0.01
# The response moves `sure_probability` by this share as much: a guitar's F1 falls steeply beyond.
_SURE_SHARE = 0.6
# An onset fades from the evidence over the end of its window, so no response waits into that.
_FADING_S = 0.03
# Sensitivity also moves the quietest note that counts, by 12 dB either way.
_DB_PER_LOG_ODDS = 6.0
# What a lone note on one of the lowest keys needs.
_LONE_LOG_ODDS = 2.0


class Rules(NamedTuple):
    """docs/reference/presets.md explains the settings that these come from."""

    low_key: int  # notes start and glide only from here to below `high_key`
    high_key: int
    one_note: bool
    window_s: float
    start_log_odds: float
    fire_log_odds: float
    deadline_s: float
    latest_s: float
    sure_log_odds: float
    patience_s: float
    rest_patience_s: float
    quietest_db: float
    softest_playing_db: float
    late_start_log_odds: float
    lone_log_odds: float
    end_log_odds: float
    start_lag_s: float
    end_lag_s: float
    hold_s: float
    shortest_repeat_s: float
    prior_weight: float


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def rules_for(
    settings: InstrumentSettings, keys: range, sensitivity: float, extra_patience_s: float
) -> Rules:
    """Return the rules. `sensitivity` runs from 0 to 1."""
    caution = (0.5 - sensitivity) * _SENSITIVITY_LOG_ODDS
    waiting = extra_patience_s * HASTE_LOG_ODDS_PER_S
    window_s = settings.onset_window_ms / 1000
    deadline_s = min(settings.deadline_ms / 1000, window_s - HOP_S)
    return Rules(
        low_key=keys.start,
        high_key=keys.stop,
        one_note=settings.one_note,
        window_s=window_s,
        start_log_odds=_logit(settings.start_probability) + caution,
        fire_log_odds=settings.wait_log_odds + caution + waiting,
        deadline_s=min(deadline_s + extra_patience_s, max(deadline_s, window_s - _FADING_S)),
        latest_s=settings.latest_ms / 1000 + max(extra_patience_s, 0),
        sure_log_odds=_logit(settings.sure_probability) + caution + _SURE_SHARE * waiting,
        patience_s=settings.patience_ms / 1000 + extra_patience_s,
        rest_patience_s=settings.rest_patience_ms / 1000,
        quietest_db=settings.quietest_db + caution * _DB_PER_LOG_ODDS,
        softest_playing_db=float(settings.softest_playing_db),
        late_start_log_odds=_logit(settings.late_start_probability) + caution,
        lone_log_odds=_LONE_LOG_ODDS + caution,
        end_log_odds=_logit(settings.end_probability),
        start_lag_s=settings.start_lag_ms / 1000,
        end_lag_s=settings.end_lag_ms / 1000,
        hold_s=settings.hold_ms / 1000,
        shortest_repeat_s=settings.shortest_repeat_ms / 1000,
        prior_weight=float(settings.prior_weight),
    )
