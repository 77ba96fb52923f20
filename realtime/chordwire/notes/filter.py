"""Decides when each note starts and ends, from the evidence and the pitch model.

What a start asks of the evidence falls as the onset ages. A note that is sure goes out when the
preset's patience is up, or sooner if it is very sure; one that is only likely waits for the
deadline. So a clear high note comes at once, and a low or gliding one is given time.
"""

import math
from typing import NamedTuple

import numpy as np

from chordwire.evidence.network import AGE, DETUNE, LEVEL, LEVEL_UNIT_DB, NEVER, ONSET, SOUNDING
from chordwire.kernel import Doubles, Flags, Floats, kernel
from chordwire.music.pitch import PITCH_COUNT
from chordwire.music.rates import HOP_S
from chordwire.notes.instrument import InstrumentSettings
from chordwire.notes.prior import PitchPrior

# From the least to the most sensitive, the odds that a start needs change by e to this power.
_SENSITIVITY_LOG_ODDS = 4.0
# Each 10 ms before the patience or the deadline is up asks for this much more certainty.
_HASTE_LOG_ODDS_PER_S = 1.0 / 0.01
# Sensitivity also moves the quietest note that counts, by 12 dB either way.
_DB_PER_LOG_ODDS = 6.0
# Before anyone has played, the background is judged as if the playing were this loud.
_SOFTEST_PLAYING_DB = -38.0
# Below this, an onset has passed or never was.
_NO_ONSET_LOG_ODDS = -1.5
# Onsets whose ages differ by less are one onset.
_SAME_ONSET_S = 0.035
# Two keys that place their sounds closer than this have heard one note.
_SAME_PITCH_SEMITONES = 0.55
# A note whose attack was missed starts once it has surely sounded for this long.
_LATE_START_S = 0.065
# With nothing else sounding, less is asked of a late start this soon after a doubtful attack.
_LONE_LOG_ODDS = 2.0
_DOUBTFUL_ATTACK_S = 0.15
# In chords, a thump passes for a bass note: the lowest key asks for this much more, and each key
# above it for less, up to F2.
_THUMP_LOG_ODDS = 2.5
_THUMP_KEYS = 20
# After a rest nothing masks a true note, and nothing hides a false one.
_EXPOSED_LOG_ODDS = 0.7
# The keys' chances are learnt apart, so their sum may pass 1.
_SUREST_POOL = 0.95
# One voice may stray this many keys from its note, which is as far as a bend reaches.
_STRAY_KEYS = 2

# Columns of the state, one row a key. Times are on the stream's clock.
_IS_ON, _STARTED_S, _SPENT_AGE_S, _FADED_S, _SURE_S, _DOUBTED_S, _START_SCORE, _ONSET_S = range(8)
# In _SPENT_AGE_S: the onset that started this key's last note has passed.
_READY = -1.0
# Columns of `NoteFilter.changes`.
KEY, STARTS, TIME_S = range(3)


class _Rules(NamedTuple):
    one_note: bool
    window_s: float
    start_log_odds: float
    deadline_s: float
    latest_s: float
    sure_log_odds: float
    patience_s: float
    quietest_db: float
    late_start_log_odds: float
    lone_log_odds: float
    end_log_odds: float
    end_lag_s: float
    hold_s: float
    shortest_repeat_s: float


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


@kernel
def _pooled(evidence: Floats, column: int, key: int, below: int, above: int) -> float:
    """Return the log-odds that any key within reach is meant, given that only one can be."""
    total = 0.0
    for near in range(max(key - below, 0), min(key + above + 1, PITCH_COUNT)):
        total += 1 / (1 + math.exp(-evidence[near, column]))
    total = min(total, _SUREST_POOL)
    return max(math.log(total / (1 - total)), float(evidence[key, column]))


@kernel
def _paired(evidence: Floats, column: int, key: int, rules: _Rules) -> float:
    """One voice may lie between this key and a neighbour. A smear over three keys is a noise."""
    reach = int(rules.one_note)
    return max(_pooled(evidence, column, key, reach, 0), _pooled(evidence, column, key, 0, reach))


@kernel
def _age_s(evidence: Floats, key: int, rules: _Rules) -> float:
    return min(max(float(evidence[key, AGE]) * rules.window_s, HOP_S), rules.window_s)


@kernel
def _is_outdone(evidence: Floats, key: int, now_s: float, rules: _Rules, state: Doubles) -> bool:
    """With one voice, an onset goes to its likeliest key, and never back to an earlier note."""
    age_s = _age_s(evidence, key, rules)
    for other in range(PITCH_COUNT):
        if state[other, _STARTED_S] > now_s - age_s + _SAME_ONSET_S:
            return True
        likelier = evidence[other, ONSET] > evidence[key, ONSET]
        if likelier and _age_s(evidence, other, rules) < age_s + _SAME_ONSET_S:
            return True
    return False


@kernel
def _is_shadow(evidence: Floats, key: int, onset_s: float, state: Doubles) -> bool:
    """A string between two keys lights up both, and belongs to the likelier or the first."""
    for near in (key - 1, key + 1):
        if 0 <= near < PITCH_COUNT:
            apart = abs(near + evidence[near, DETUNE] - key - evidence[key, DETUNE])
            first = state[near, _IS_ON] and state[near, _STARTED_S] > onset_s - _SAME_ONSET_S
            likelier = evidence[near, ONSET] > evidence[key, ONSET]
            if apart < _SAME_PITCH_SEMITONES and (first or likelier):
                return True
    return False


@kernel
def _count_above_even(log_odds: Floats) -> int:
    count = 0
    for value in log_odds:
        count += value > 0
    return count


@kernel
def _chord_caution(key: int, onset_s: float, state: Doubles) -> float:
    """Return the log-odds more that a start needs where a false note is likely, or exposed."""
    caution = _THUMP_LOG_ODDS * max(1 - key / _THUMP_KEYS, 0)
    for other in range(PITCH_COUNT):
        if state[other, _IS_ON] and state[other, _STARTED_S] < onset_s - _SAME_ONSET_S:
            return caution
    return caution + _EXPOSED_LOG_ODDS


@kernel
def _score_start(evidence: Floats, key: int, now_s: float, rules: _Rules, state: Doubles) -> float:
    """Return how far the case for a fresh onset exceeds what is asked of it, in log-odds."""
    onset, age_s = float(evidence[key, ONSET]), _age_s(evidence, key, rules)
    spent_s = state[key, _SPENT_AGE_S]
    if spent_s != _READY:
        passed = onset < _NO_ONSET_LOG_ODDS or age_s < spent_s - _SAME_ONSET_S
        state[key, _SPENT_AGE_S] = _READY if passed else max(spent_s, age_s)
        if not passed:
            return NEVER
    if onset > _NO_ONSET_LOG_ODDS:
        state[key, _DOUBTED_S] = now_s
    if onset < 2 * _NO_ONSET_LOG_ODDS or age_s > rules.latest_s:
        return NEVER
    if now_s - age_s < state[key, _STARTED_S] + rules.shortest_repeat_s:
        return NEVER
    if rules.one_note and _is_outdone(evidence, key, now_s, rules, state):
        return NEVER
    if not rules.one_note and _is_shadow(evidence, key, now_s - age_s, state):
        return NEVER
    state[key, _ONSET_S] = now_s - age_s
    sure = onset - rules.sure_log_odds - _HASTE_LOG_ODDS_PER_S * max(rules.patience_s - age_s, 0)
    neighbours = evidence[max(key - 1, 0) : key + 2, ONSET]
    if not rules.one_note and _count_above_even(neighbours) > 1:
        sure = NEVER  # it takes longer to tell which of two keys is meant
    likely = _paired(evidence, ONSET, key, rules) - rules.start_log_odds
    score = max(sure, likely - _HASTE_LOG_ODDS_PER_S * max(rules.deadline_s - age_s, 0))
    return score if rules.one_note else score - _chord_caution(key, now_s - age_s, state)


@kernel
def _sureness(evidence: Floats, key: int, rules: _Rules) -> float:
    """Return how far the case that a key sounds exceeds what a late start asks, in log-odds."""
    if evidence[key, SOUNDING] < _NO_ONSET_LOG_ODDS:
        return NEVER
    return _paired(evidence, SOUNDING, key, rules) - rules.late_start_log_odds


@kernel
def _weigh(
    evidence: Floats,
    reference_db: float,
    now_s: float,
    rules: _Rules,
    state: Doubles,
    ratios: Floats,
) -> None:
    """Fill `ratios` with the case for each key: to go on sounding, or else to start."""
    floor_db = rules.quietest_db + max(_SOFTEST_PLAYING_DB - reference_db, 0)
    busy, likeliest = state[:, _IS_ON].max() > 0, evidence[:, SOUNDING].argmax()
    taken, lone = busy and rules.one_note, -1 if busy else likeliest
    for key in range(PITCH_COUNT):
        faint = max(evidence[key, ONSET], evidence[key, SOUNDING]) < 2 * _NO_ONSET_LOG_ODDS
        if faint and not state[key, _IS_ON]:  # as most keys are, so this way is kept short
            state[key, _SPENT_AGE_S], state[key, _SURE_S] = _READY, now_s
            state[key, _START_SCORE] = ratios[key] = NEVER
            continue
        score = _score_start(evidence, key, now_s, rules, state)
        sure = NEVER if taken or state[key, _IS_ON] else _sureness(evidence, key, rules)
        if key == lone and now_s < state[key, _DOUBTED_S] + _DOUBTFUL_ATTACK_S:
            sure = max(sure, evidence[key, SOUNDING] - rules.lone_log_odds)
        if sure < 0:
            state[key, _SURE_S] = now_s
        overdue = score <= 0 and now_s - state[key, _SURE_S] > _LATE_START_S
        if overdue and (not rules.one_note or key == likeliest):
            score = sure
            state[key, _ONSET_S] = now_s - rules.window_s
        if evidence[key, LEVEL] * LEVEL_UNIT_DB < floor_db:
            score = NEVER
        state[key, _START_SCORE] = ratios[key] = score
        if state[key, _IS_ON]:
            reach = _STRAY_KEYS * rules.one_note
            sounding = _pooled(evidence, SOUNDING, key, reach, reach)
            ratios[key] = max(sounding - rules.end_log_odds, evidence[key, ONSET], score)


@kernel
def _change(changes: Doubles, count: int, key: int, starts: bool, time_s: float) -> int:
    changes[count, KEY], changes[count, STARTS], changes[count, TIME_S] = key, starts, time_s
    return count + 1


@kernel
def _commit(
    evidence: Floats, decided: Flags, now_s: float, rules: _Rules, state: Doubles, changes: Doubles
) -> int:
    """List the ends and then the starts that this hop's decisions bring, and return how many."""
    count, lead = 0, -1
    for key in range(PITCH_COUNT):
        if decided[key] and (state[key, _START_SCORE] > 0 or not state[key, _IS_ON]):
            if lead < 0 or state[key, _ONSET_S] > state[lead, _ONSET_S]:
                lead = key
        else:
            state[key, _START_SCORE] = NEVER
    for key in range(PITCH_COUNT):
        if not state[key, _IS_ON]:
            continue
        if decided[key]:
            state[key, _FADED_S] = now_s
        successor = lead if rules.one_note else key
        ended_s = min(state[key, _FADED_S] + HOP_S - rules.end_lag_s, now_s)
        if successor >= 0 and state[successor, _START_SCORE] > NEVER:
            ended_s = min(now_s if decided[key] else ended_s, state[successor, _ONSET_S])
        elif now_s - state[key, _FADED_S] < rules.hold_s + HOP_S / 2:
            continue
        state[key, _IS_ON] = False
        count = _change(changes, count, key, False, ended_s)
    reach = _STRAY_KEYS * rules.one_note
    for key in range(PITCH_COUNT):
        if state[key, _START_SCORE] > NEVER and (key == lead or not rules.one_note):
            state[key, _IS_ON], state[key, _FADED_S] = True, now_s
            state[:, _DOUBTED_S] = -np.inf  # the attack is explained
            for near in range(max(key - reach, 0), min(key + reach + 1, PITCH_COUNT)):
                state[near, _STARTED_S] = state[key, _ONSET_S]
                state[near, _SPENT_AGE_S] = _age_s(evidence, key, rules)
            count = _change(changes, count, key, True, state[key, _ONSET_S])
    return count


class NoteFilter:
    """Feed it each hop's evidence, on the analysis thread, and read `changes`."""

    def __init__(self, settings: InstrumentSettings, prior: PitchPrior) -> None:
        self.changes = np.zeros((2 * PITCH_COUNT, 3))
        self._settings, self._prior = settings, prior
        self._state = np.zeros((PITCH_COUNT, _ONSET_S + 1))
        self._state[:, [_STARTED_S, _DOUBTED_S]] = -np.inf
        self._state[:, _SPENT_AGE_S] = _READY
        self._ratios = np.zeros(PITCH_COUNT, np.float32)
        self._decided = np.zeros(PITCH_COUNT, np.bool_)
        self.configure()

    def configure(self, sensitivity: float = 0.5, extra_patience_s: float = 0.0) -> None:
        """Move the preset's thresholds: `sensitivity` runs from 0 to 1."""
        settings, caution = self._settings, (0.5 - sensitivity) * _SENSITIVITY_LOG_ODDS
        window_s = settings.onset_window_ms / 1000
        self._rules = _Rules(
            one_note=settings.one_note,
            window_s=window_s,
            start_log_odds=_logit(settings.start_probability) + caution,
            deadline_s=min(settings.deadline_ms / 1000 + extra_patience_s, window_s - HOP_S),
            latest_s=settings.latest_ms / 1000 + max(extra_patience_s, 0),
            sure_log_odds=_logit(settings.sure_probability) + caution,
            patience_s=settings.patience_ms / 1000 + extra_patience_s,
            quietest_db=settings.quietest_db + caution * _DB_PER_LOG_ODDS,
            late_start_log_odds=_logit(settings.late_start_probability) + caution,
            lone_log_odds=_LONE_LOG_ODDS + caution,
            end_log_odds=_logit(settings.end_probability),
            end_lag_s=settings.end_lag_ms / 1000,
            hold_s=settings.hold_ms / 1000,
            shortest_repeat_s=settings.shortest_repeat_ms / 1000,
        )

    def step(self, evidence: Floats, reference_db: float, now_s: float) -> int:
        """Return how many rows of `changes` hold this hop's ends and starts."""
        _weigh(evidence, reference_db, now_s, self._rules, self._state, self._ratios)
        self._prior.decide(self._ratios, self._settings.prior_weight, self._decided)
        return _commit(evidence, self._decided, now_s, self._rules, self._state, self.changes)

    def bridge(self, now_s: float) -> None:
        """Say that a dropout has just ended, so that the return of the sound is no new note."""
        for key in np.flatnonzero(self._state[:, _IS_ON]):
            near = self._state[max(key - _STRAY_KEYS, 0) : key + _STRAY_KEYS + 1]
            earliest_s = now_s + _SAME_ONSET_S - self._rules.shortest_repeat_s
            near[:, _STARTED_S] = np.maximum(near[:, _STARTED_S], earliest_s)
            near[:, _FADED_S] = now_s

    def silence(self, now_s: float) -> None:
        """Forget the notes that sound: their ends have been sent."""
        self._state[:, _IS_ON] = False
        self._state[:, _SURE_S] = now_s
        self._decided[:] = False
