"""The case for each key to start a note or to go on sounding, given the notes so far."""

import math

import numpy as np

from chordwire.evidence.outputs import (
    AGE,
    DETUNE,
    FIRE,
    LEVEL,
    LEVEL_UNIT_DB,
    NEVER,
    ONSET,
    SOUNDING,
)
from chordwire.kernel import Doubles, Floats, kernel
from chordwire.music.pitch import PITCH_COUNT
from chordwire.music.rates import HOP_S
from chordwire.notes.rules import HASTE_LOG_ODDS_PER_S, Rules

# Below this, an onset has passed or never was.
_NO_ONSET_LOG_ODDS = -1.5
# Onsets whose ages differ by less are one onset.
SAME_ONSET_S = 0.035
# Two keys that place their sounds closer than this have heard one note.
_SAME_PITCH_SEMITONES = 0.55
# A note whose attack was missed starts once it has surely sounded for this long.
_LATE_START_S = 0.065
# The lowest keys, below any mains hum, show their pitch only after the onset window. Less is asked
# of one of them, if nothing else sounds and it has not sounded lately.
_SLOW_KEYS = 8
_FORGOTTEN_S = 1.0
# The keys' chances are learnt apart, so their sum may pass 1.
_SUREST_POOL = 0.95
# Nothing has sounded for this long. A pick's touch then has no note to be soft against.
_REST_S = 0.3
# On a key that still rings, a start this much softer than its stroke or than the last few notes is
# a beat in the tail.
_TAIL_DB = 17.0
# One voice may stray this many keys from its note in a hop or two.
STRAY_KEYS = 2

# Columns of the state, one row a key. Times are on the stream's clock. Only the first row has
# BUSY_S, when any note last sounded, and PLAYED_DB, the level of the last few notes.
IS_ON, STARTED_S, SPENT_AGE_S, FADED_S, SURE_S, BUSY_S, LEVEL_DB = range(7)
HEARD_DB, PLAYED_DB, START_SCORE, ONSET_S = range(7, 11)
# In SPENT_AGE_S: the onset that started this key's last note has passed.
READY = -1.0


@kernel
def pooled(evidence: Floats, column: int, key: int, below: int, above: int) -> float:
    """Return the log-odds that any key within reach is meant, given that only one can be."""
    total = 0.0
    for near in range(max(key - below, 0), min(key + above + 1, PITCH_COUNT)):
        total += 1 / (1 + math.exp(-evidence[near, column]))
    total = min(total, _SUREST_POOL)
    return max(math.log(total / (1 - total)), float(evidence[key, column]))


@kernel
def onset_age_s(evidence: Floats, key: int, rules: Rules) -> float:
    """Return how long ago the key's onset was."""
    return min(max(float(evidence[key, AGE]) * rules.window_s, HOP_S), rules.window_s)


@kernel
def is_same_pitch(evidence: Floats, key: int, near: int) -> bool:
    """Return whether both keys have heard one note."""
    apart = float(near + evidence[near, DETUNE] - key - evidence[key, DETUNE])
    return abs(apart) < _SAME_PITCH_SEMITONES


@kernel
def _is_outdone(evidence: Floats, key: int, now_s: float, rules: Rules, state: Doubles) -> bool:
    """With one voice, an onset goes to its likeliest key, and never back to an earlier note."""
    age_s = onset_age_s(evidence, key, rules)
    for other in range(PITCH_COUNT):
        if state[other, STARTED_S] > now_s - age_s + SAME_ONSET_S:
            return True
        likelier = evidence[other, ONSET] > evidence[key, ONSET]
        if likelier and onset_age_s(evidence, other, rules) < age_s + SAME_ONSET_S:
            return True
    return False


@kernel
def _claim(
    evidence: Floats, column: int, key: int, since_s: float, rules: Rules, state: Doubles
) -> float:
    """Return the log-odds of a sound at `key`, or between it and a neighbour that shares it.

    Of two strings' keys, the likelier or the first takes it. A smear over three keys is a noise.
    """
    log_odds = float(evidence[key, column])
    for near in (key - 1, key + 1):
        if 0 <= near < PITCH_COUNT and (rules.one_note or is_same_pitch(evidence, key, near)):
            first = state[near, IS_ON] and state[near, STARTED_S] > since_s
            if not rules.one_note and (first or evidence[near, column] > evidence[key, column]):
                return NEVER
            both = pooled(evidence, column, key, int(near < key), int(near > key))
            log_odds = max(log_odds, both)
    return log_odds


@kernel
def _score_start(evidence: Floats, key: int, now_s: float, rules: Rules, state: Doubles) -> float:
    """Return how far the case for a fresh onset exceeds what is asked of it, in log-odds."""
    onset, age_s = float(evidence[key, ONSET]), onset_age_s(evidence, key, rules)
    spent_s, onset_s = state[key, SPENT_AGE_S], now_s - age_s
    if spent_s != READY:
        passed = onset < _NO_ONSET_LOG_ODDS or age_s < spent_s - SAME_ONSET_S
        state[key, SPENT_AGE_S] = READY if passed else max(spent_s, age_s)
        if not passed:
            return NEVER
    extra_s = rules.rest_patience_s * (onset_s > state[0, BUSY_S] + _REST_S)
    if onset < 2 * _NO_ONSET_LOG_ODDS or age_s > rules.latest_s + extra_s:
        return NEVER
    if onset_s < state[key, STARTED_S] + rules.shortest_repeat_s:
        return NEVER
    is_faint = state[key, HEARD_DB] < max(state[key, LEVEL_DB], state[0, PLAYED_DB]) - _TAIL_DB
    if onset_s < state[key, FADED_S] + _REST_S and is_faint and not rules.one_note:
        return NEVER
    if rules.one_note and _is_outdone(evidence, key, now_s, rules, state):
        return NEVER
    claim = _claim(evidence, ONSET, key, onset_s - SAME_ONSET_S, rules, state)
    if claim == NEVER:
        return NEVER
    state[key, ONSET_S] = min(onset_s - rules.start_lag_s, now_s)
    likely, sure = claim - rules.start_log_odds, onset - rules.sure_log_odds
    due = likely - HASTE_LOG_ODDS_PER_S * max(rules.deadline_s - age_s, 0)
    ready = max(evidence[key, FIRE] - rules.fire_log_odds, sure)
    ready -= HASTE_LOG_ODDS_PER_S * max(rules.patience_s + extra_s - age_s, 0)
    return max(due, min(ready, max(onset - rules.start_log_odds, sure)))


@kernel
def _score_late_start(
    evidence: Floats, key: int, now_s: float, rules: Rules, state: Doubles, busy: bool
) -> float:
    """The same for a note that sounds although no onset was heard."""
    asked, is_lone = rules.late_start_log_odds, not (busy or rules.one_note)
    if key < _SLOW_KEYS and is_lone and now_s > state[key, FADED_S] + _FORGOTTEN_S:
        asked = min(asked, rules.lone_log_odds)
    score = _claim(evidence, SOUNDING, key, -np.inf, rules, state) - asked
    if score < 0 or (busy and rules.one_note) or state[key, IS_ON]:
        state[key, SURE_S] = now_s
    return score if now_s - state[key, SURE_S] > _LATE_START_S else NEVER


@kernel
def weigh(
    evidence: Floats,
    reference_db: float,
    floor_db: float,
    now_s: float,
    rules: Rules,
    state: Doubles,
    ratios: Floats,
) -> None:
    """Fill `ratios` with the case for each key: to go on sounding, or else to start.

    No note starts under `floor_db`, against `reference_db`.
    """
    busy, reach = False, STRAY_KEYS * rules.one_note
    for key in range(PITCH_COUNT):
        busy |= state[key, IS_ON] > 0
    for key in range(PITCH_COUNT):
        faint = max(evidence[key, ONSET], evidence[key, SOUNDING]) < 2 * _NO_ONSET_LOG_ODDS
        if faint and not state[key, IS_ON]:  # as most keys are, so this way is kept short
            state[key, SPENT_AGE_S], state[key, SURE_S] = READY, now_s
            state[key, START_SCORE] = ratios[key] = NEVER
            continue
        level_db = evidence[key, LEVEL] * LEVEL_UNIT_DB
        state[key, HEARD_DB] = reference_db + level_db
        score = _score_start(evidence, key, now_s, rules, state)
        late = _score_late_start(evidence, key, now_s, rules, state, busy)
        if score <= 0 < late:
            score, state[key, ONSET_S] = late, now_s - rules.window_s
        if level_db < floor_db or not rules.low_key <= key < rules.high_key:
            score = NEVER
        state[key, START_SCORE] = ratios[key] = score
        if state[key, IS_ON]:
            sounding = pooled(evidence, SOUNDING, key, reach, reach)
            ratios[key] = max(sounding - rules.end_log_odds, evidence[key, ONSET], score)
