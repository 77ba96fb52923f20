"""Decides when each note starts, glides to the next key and ends, from the evidence.

The network says when a start is worth more than waiting. The preset's settings bound it: how likely
a note must be, how soon it may go out, and when it has waited long enough.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from chordwire.evidence.outputs import (
    AGE,
    DETUNE,
    FIRE,
    LEVEL,
    LEVEL_UNIT_DB,
    NEVER,
    ONSET,
    OUTPUT_COUNT,
    SOUNDING,
)
from chordwire.kernel import Doubles, Flags, Floats, entry_point, kernel
from chordwire.music.pitch import PITCH_COUNT
from chordwire.music.rates import HOP_S
from chordwire.notes.instrument import InstrumentSettings
from chordwire.notes.melody import MelodyPrior, lean
from chordwire.notes.prior import PitchPrior, decide

# From the least to the most sensitive, the odds that a start needs change by e to this power.
_SENSITIVITY_LOG_ODDS = 4.0
# Each 10 ms before the patience or the deadline is up asks for this much more certainty.
_HASTE_LOG_ODDS_PER_S = 1.0 / 0.01
# Sensitivity also moves the quietest note that counts, by 12 dB either way.
_DB_PER_LOG_ODDS = 6.0
# Below this, an onset has passed or never was.
_NO_ONSET_LOG_ODDS = -1.5
# Onsets whose ages differ by less are one onset.
_SAME_ONSET_S = 0.035
# Two keys that place their sounds closer than this have heard one note.
_SAME_PITCH_SEMITONES = 0.55
# A note whose attack was missed starts once it has surely sounded for this long.
_LATE_START_S = 0.065
# A sound with no onset that lies this far under the last notes is the room's. Their level falls
# by no more than this from one note to the next.
_BACKGROUND_DB = 12.0
_PLAYED_FALL_DB = 3.0
# The lowest keys, below any mains hum, show their pitch only after the onset window. This much is
# enough for one of them, if nothing else sounds and it has not sounded lately.
_SLOW_KEYS = 8
_LONE_LOG_ODDS = 2.0
_FORGOTTEN_S = 1.0
# The keys' chances are learnt apart, so their sum may pass 1.
_SUREST_POOL = 0.95
# A start this much louder than the last on its key is the stroke, and that was the pick's touch.
_TOUCH_DB = 12.0
# One this much softer than the stroke that still rings on its key is a beat in the tail.
_TAIL_DB = 20.0
# Nothing has sounded for this long. A pick's touch then has no note to be soft against.
_REST_S = 0.2
# One voice may stray this many keys from its note in a hop or two.
_STRAY_KEYS = 2

# Columns of the state, one row a key. Times are on the stream's clock. Only the first row has
# _BUSY_S, when any note last sounded, and _PLAYED_DB, the level of the last few notes.
_IS_ON, _STARTED_S, _SPENT_AGE_S, _FADED_S, _SURE_S, _BUSY_S, _LEVEL_DB = range(7)
_HEARD_DB, _PLAYED_DB, _START_SCORE, _ONSET_S = range(7, 11)
# In _SPENT_AGE_S: the onset that started this key's last note has passed.
_READY = -1.0
# Columns of `NoteFilter.changes`. A note that starts comes from no key, and one that ends goes to
# none.
FROM_KEY, TO_KEY, TIME_S = range(3)
NO_KEY = -1


class _Rules(NamedTuple):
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
def _is_same_pitch(evidence: Floats, key: int, near: int) -> bool:
    apart = float(near + evidence[near, DETUNE] - key - evidence[key, DETUNE])
    return abs(apart) < _SAME_PITCH_SEMITONES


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
def _is_shadow(evidence: Floats, key: int, column: int, since_s: float, state: Doubles) -> bool:
    """A string between two keys lights up both, and belongs to the likelier or the first."""
    for near in (key - 1, key + 1):
        if 0 <= near < PITCH_COUNT and _is_same_pitch(evidence, key, near):
            first = state[near, _IS_ON] and state[near, _STARTED_S] > since_s
            if first or evidence[near, column] > evidence[key, column]:
                return True
    return False


@kernel
def _score_start(
    evidence: Floats, key: int, level_db: float, now_s: float, rules: _Rules, state: Doubles
) -> float:
    """Return how far the case for a fresh onset exceeds what is asked of it, in log-odds."""
    onset, age_s = float(evidence[key, ONSET]), _age_s(evidence, key, rules)
    spent_s, onset_s = state[key, _SPENT_AGE_S], now_s - age_s
    if spent_s != _READY:
        passed = onset < _NO_ONSET_LOG_ODDS or age_s < spent_s - _SAME_ONSET_S
        state[key, _SPENT_AGE_S] = _READY if passed else max(spent_s, age_s)
        if not passed:
            return NEVER
    extra_s = rules.rest_patience_s * (onset_s > state[0, _BUSY_S] + _REST_S)
    if onset < 2 * _NO_ONSET_LOG_ODDS or age_s > rules.latest_s + extra_s:
        return NEVER
    louder_db = level_db - state[key, _LEVEL_DB]
    if onset_s < state[key, _STARTED_S] + rules.shortest_repeat_s and louder_db < _TOUCH_DB:
        return NEVER
    if onset_s < state[key, _FADED_S] + _REST_S and louder_db < -_TAIL_DB and not rules.one_note:
        return NEVER
    if rules.one_note and _is_outdone(evidence, key, now_s, rules, state):
        return NEVER
    if not rules.one_note and _is_shadow(evidence, key, ONSET, onset_s - _SAME_ONSET_S, state):
        return NEVER
    state[key, _ONSET_S] = min(onset_s - rules.start_lag_s, now_s)
    likely = _paired(evidence, ONSET, key, rules) - rules.start_log_odds
    due = likely - _HASTE_LOG_ODDS_PER_S * max(rules.deadline_s - age_s, 0)
    ready = max(evidence[key, FIRE] - rules.fire_log_odds, onset - rules.sure_log_odds)
    ready -= _HASTE_LOG_ODDS_PER_S * max(rules.patience_s + extra_s - age_s, 0)
    return max(due, min(ready, max(likely, onset - rules.sure_log_odds)))


@kernel
def _score_late_start(
    evidence: Floats, key: int, now_s: float, rules: _Rules, state: Doubles, busy: bool
) -> float:
    """The same for a note that sounds although no onset was heard."""
    asked = rules.late_start_log_odds
    if (
        key < _SLOW_KEYS
        and not (busy or rules.one_note)
        and now_s > state[key, _FADED_S] + _FORGOTTEN_S
    ):
        asked = min(asked, rules.lone_log_odds)
    score = _paired(evidence, SOUNDING, key, rules) - asked
    if score < 0 or (busy and rules.one_note) or state[key, _IS_ON]:
        state[key, _SURE_S] = now_s
    overdue = now_s - state[key, _SURE_S] > _LATE_START_S
    return score if overdue and not _is_shadow(evidence, key, SOUNDING, -np.inf, state) else NEVER


@kernel
def _weigh(
    evidence: Floats,
    reference_db: float,
    floor_db: float,
    now_s: float,
    rules: _Rules,
    state: Doubles,
    ratios: Floats,
) -> None:
    """Fill `ratios` with the case for each key: to go on sounding, or else to start."""
    busy, reach = False, _STRAY_KEYS * rules.one_note
    for key in range(PITCH_COUNT):
        busy |= state[key, _IS_ON] > 0
    for key in range(PITCH_COUNT):
        faint = max(evidence[key, ONSET], evidence[key, SOUNDING]) < 2 * _NO_ONSET_LOG_ODDS
        if faint and not state[key, _IS_ON]:  # as most keys are, so this way is kept short
            state[key, _SPENT_AGE_S], state[key, _SURE_S] = _READY, now_s
            state[key, _START_SCORE] = ratios[key] = NEVER
            continue
        level_db = state[key, _HEARD_DB] = reference_db + evidence[key, LEVEL] * LEVEL_UNIT_DB
        score = _score_start(evidence, key, level_db, now_s, rules, state)
        late = _score_late_start(evidence, key, now_s, rules, state, busy)
        if score <= 0 < late and reference_db > state[0, _PLAYED_DB] - _BACKGROUND_DB:
            score, state[key, _ONSET_S] = late, now_s - rules.window_s
        if level_db < reference_db + floor_db:
            score = NEVER
        state[key, _START_SCORE] = ratios[key] = score
        if state[key, _IS_ON]:
            sounding = _pooled(evidence, SOUNDING, key, reach, reach)
            ratios[key] = max(sounding - rules.end_log_odds, evidence[key, ONSET], score)


@kernel
def _change(changes: Doubles, count: int, from_key: int, to_key: int, time_s: float) -> int:
    changes[count, FROM_KEY], changes[count, TO_KEY] = from_key, to_key
    changes[count, TIME_S] = time_s
    return count + 1


@kernel
def _glide(
    evidence: Floats, decided: Flags, rules: _Rules, state: Doubles, changes: Doubles
) -> int:
    """Hand each note on to a free neighbour that its sound has moved to with no new onset."""
    count, reach = 0, _STRAY_KEYS if rules.one_note else 1
    for key in range(PITCH_COUNT):
        if not state[key, _IS_ON]:
            continue
        best = key
        for near in range(max(key - reach, 0), min(key + reach + 1, PITCH_COUNT)):
            louder = evidence[near, SOUNDING] > max(evidence[best, SOUNDING], 0)
            free = not state[near, _IS_ON] and evidence[near, ONSET] < 0
            if louder and free and (rules.one_note or _is_same_pitch(evidence, key, near)):
                best = near
        if best != key and evidence[key, SOUNDING] < 0 and evidence[key, ONSET] < 0:
            state[key, _IS_ON], state[best, _IS_ON] = False, True
            state[best, _FADED_S] = state[key, _FADED_S]
            state[best, _LEVEL_DB] = state[key, _LEVEL_DB]
            decided[key], decided[best] = False, True
            count = _change(changes, count, key, best, 0.0)
    return count


@kernel
def _commit(
    evidence: Floats,
    decided: Flags,
    now_s: float,
    rules: _Rules,
    state: Doubles,
    changes: Doubles,
    count: int,
) -> int:
    """Add the ends and then the starts that this hop's decisions bring, and return the count."""
    lead = -1
    for key in range(PITCH_COUNT):
        if decided[key] and (state[key, _START_SCORE] > 0 or not state[key, _IS_ON]):
            if lead < 0 or state[key, _ONSET_S] > state[lead, _ONSET_S]:
                lead = key
        else:
            state[key, _START_SCORE] = NEVER
    for key in range(PITCH_COUNT):
        if not state[key, _IS_ON]:
            continue
        if now_s > state[key, _STARTED_S] + _REST_S:  # the notes of one strum all follow the rest
            state[0, _BUSY_S] = now_s
        if decided[key]:
            state[key, _FADED_S] = now_s
        successor = lead if rules.one_note else key
        ended_s = min(state[key, _FADED_S] + HOP_S - rules.end_lag_s, now_s)
        if successor >= 0 and state[successor, _START_SCORE] > NEVER:
            ended_s = min(now_s if decided[key] else ended_s, state[successor, _ONSET_S])
        elif now_s - state[key, _FADED_S] < rules.hold_s + HOP_S / 2:
            continue
        state[key, _IS_ON] = False
        count = _change(changes, count, key, NO_KEY, ended_s)
    reach = _STRAY_KEYS * rules.one_note
    for key in range(PITCH_COUNT):
        if state[key, _START_SCORE] > NEVER and (key == lead or not rules.one_note):
            state[key, _IS_ON], state[key, _FADED_S] = True, now_s
            state[0, _PLAYED_DB] = max(
                state[0, _PLAYED_DB] - _PLAYED_FALL_DB, state[key, _HEARD_DB]
            )
            for near in range(max(key - reach, 0), min(key + reach + 1, PITCH_COUNT)):
                state[near, _STARTED_S] = state[key, _ONSET_S] + rules.start_lag_s
                state[near, _LEVEL_DB] = state[key, _HEARD_DB]
                state[near, _SPENT_AGE_S] = _age_s(evidence, key, rules)
            count = _change(changes, count, NO_KEY, key, state[key, _ONSET_S])
    return count


@kernel
def filter_notes(
    evidence: Floats, reference_db: float, now_s: float, closed: bool, held: tuple[Any, ...]
) -> int:
    """Step a `NoteFilter`."""
    rules, state, ratios, decided, prior, changes, leanings, leaned = held
    if rules.one_note:
        lean(evidence, leanings, leaned)
        evidence = leaned
    floor_db = rules.quietest_db + max(rules.softest_playing_db - reference_db, 0)
    count = _glide(evidence, decided, rules, state, changes)
    _weigh(evidence, reference_db, np.inf if closed else floor_db, now_s, rules, state, ratios)
    decide(ratios, rules.prior_weight, decided, *prior)
    return _commit(evidence, decided, now_s, rules, state, changes, count)


class NoteFilter:
    """Turns each hop's evidence into `changes`, on the analysis thread."""

    def __init__(self, settings: InstrumentSettings, prior: PitchPrior) -> None:
        self.changes = np.zeros((4 * PITCH_COUNT, 3))
        self._settings, self._prior = settings, prior
        self.melody = MelodyPrior(settings.prior_weight * (settings.family == "voice"))
        self._keys = np.zeros((PITCH_COUNT, _ONSET_S + 1))
        self._keys[:, [_STARTED_S, _FADED_S, _BUSY_S, _PLAYED_DB]], self._keys[:, _SPENT_AGE_S] = (
            -np.inf,
            _READY,
        )
        self._decided = np.zeros(PITCH_COUNT, np.bool_)
        self.configure()
        self._filter = entry_point(filter_notes, self.state[-1], 0.0, 0.0, False, self.state)

    def configure(self, sensitivity: float = 0.5, extra_patience_s: float = 0.0) -> None:
        """Move the preset's thresholds: `sensitivity` runs from 0 to 1."""
        settings, caution = self._settings, (0.5 - sensitivity) * _SENSITIVITY_LOG_ODDS
        window_s = settings.onset_window_ms / 1000
        self._rules = _Rules(
            one_note=settings.one_note,
            window_s=window_s,
            start_log_odds=_logit(settings.start_probability) + caution,
            fire_log_odds=settings.wait_log_odds
            + caution
            + extra_patience_s * _HASTE_LOG_ODDS_PER_S,
            deadline_s=min(settings.deadline_ms / 1000 + extra_patience_s, window_s - HOP_S),
            latest_s=settings.latest_ms / 1000 + max(extra_patience_s, 0),
            sure_log_odds=_logit(settings.sure_probability) + caution,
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
        ratios = np.zeros(PITCH_COUNT, np.float32)
        self.state = (
            self._rules,
            self._keys,
            ratios,
            self._decided,
            self._prior.state,
            self.changes,
            self.melody.leanings,
            np.zeros((PITCH_COUNT, OUTPUT_COUNT), np.float32),
        )

    def step(
        self, evidence: Floats, reference_db: float, now_s: float, closed: bool = False
    ) -> int:
        """Return how many rows of `changes` are this hop's. While `closed`, no note starts."""
        return self._filter(evidence, reference_db, now_s, closed, self.state)

    def bridge(self, now_s: float) -> None:
        """Say that a dropout has just ended, so that the return of the sound is no new note."""
        for key in np.flatnonzero(self._keys[:, _IS_ON]):
            near = self._keys[max(key - _STRAY_KEYS, 0) : key + _STRAY_KEYS + 1]
            earliest_s = now_s + _SAME_ONSET_S - self._rules.shortest_repeat_s
            near[:, _STARTED_S] = np.maximum(near[:, _STARTED_S], earliest_s)
            near[:, _FADED_S] = now_s

    def silence(self, now_s: float) -> None:
        """Forget the notes that sound: their ends have been sent."""
        self._keys[:, _IS_ON] = False
        self._keys[:, _SURE_S] = now_s
        self._decided[:] = False
