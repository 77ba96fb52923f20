"""Decides when each note starts, glides to the next key and ends, from the evidence.

The network says when a start is worth more than waiting. The preset's settings bound it: how likely
a note must be, how soon it may go out, and when it has waited long enough.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from chordwire.evidence.outputs import (
    NEVER,
    ONSET,
    OUTPUT_COUNT,
    SOUNDING,
)
from chordwire.kernel import Doubles, Flags, Floats, kernel
from chordwire.kernel.binding import bound
from chordwire.music.pitch import PITCH_COUNT
from chordwire.music.rates import HOP_S
from chordwire.notes.instrument import InstrumentSettings
from chordwire.notes.melody import MelodyPrior, lean
from chordwire.notes.prior import PitchPrior, decide
from chordwire.notes.rules import Rules, rules_for
from chordwire.notes.starts import (
    BUSY_S,
    FADED_S,
    HEARD_DB,
    IS_ON,
    LEVEL_DB,
    ONSET_S,
    PLAYED_DB,
    READY,
    SAME_ONSET_S,
    SPENT_AGE_S,
    START_SCORE,
    STARTED_S,
    STRAY_KEYS,
    SURE_S,
    is_same_pitch,
    onset_age_s,
    weigh,
)

# The level of the playing falls by no more than this from one note to the next.
_PLAYED_FALL_DB = 3.0
# A pick's touch and the strokes of one strum all come within this, and all follow a rest.
_STRUM_S = 0.08
# Columns of `Changes`. A note that starts comes from no key, and one that ends goes to
# none.
FROM_KEY, TO_KEY, TIME_S = range(3)
NO_KEY = -1
Changes = list[list[float]]


@kernel
def _change(changes: Doubles, count: int, from_key: int, to_key: int, time_s: float) -> int:
    changes[count, FROM_KEY], changes[count, TO_KEY] = from_key, to_key
    changes[count, TIME_S] = time_s
    return count + 1


@kernel
def _glide(evidence: Floats, decided: Flags, rules: Rules, state: Doubles, changes: Doubles) -> int:
    """Hand each note on to a free neighbour that its sound has moved to with no new onset."""
    count, reach = 0, STRAY_KEYS if rules.one_note else 1
    for key in range(PITCH_COUNT):
        if not state[key, IS_ON]:
            continue
        best = key
        for near in range(max(key - reach, rules.low_key), min(key + reach + 1, rules.high_key)):
            louder = evidence[near, SOUNDING] > max(evidence[best, SOUNDING], 0)
            free = not state[near, IS_ON] and evidence[near, ONSET] < 0
            if louder and free and (rules.one_note or is_same_pitch(evidence, key, near)):
                best = near
        if best != key and evidence[key, SOUNDING] < 0 and evidence[key, ONSET] < 0:
            state[key, IS_ON], state[best, IS_ON] = False, True
            state[best, FADED_S] = state[key, FADED_S]
            state[best, LEVEL_DB] = state[key, LEVEL_DB]
            decided[key], decided[best] = False, True
            count = _change(changes, count, key, best, 0.0)
    return count


@kernel
def _commit(
    evidence: Floats,
    decided: Flags,
    now_s: float,
    rules: Rules,
    state: Doubles,
    changes: Doubles,
    count: int,
) -> int:
    """Add the ends and then the starts that this hop's decisions bring, and return the count."""
    lead = -1
    for key in range(PITCH_COUNT):
        if decided[key] and (state[key, START_SCORE] > 0 or not state[key, IS_ON]):
            if lead < 0 or state[key, ONSET_S] > state[lead, ONSET_S]:
                lead = key
        else:
            state[key, START_SCORE] = NEVER
    for key in range(PITCH_COUNT):
        if not state[key, IS_ON]:
            continue
        if now_s > state[key, STARTED_S] + _STRUM_S:
            state[0, BUSY_S] = now_s
        if decided[key]:
            state[key, FADED_S] = now_s
        successor = lead if rules.one_note else key
        ended_s = min(state[key, FADED_S] + HOP_S - rules.end_lag_s, now_s)
        if successor >= 0 and state[successor, START_SCORE] > NEVER:
            ended_s = min(now_s if decided[key] else ended_s, state[successor, ONSET_S])
        elif now_s - state[key, FADED_S] < rules.hold_s + HOP_S / 2:
            continue
        state[key, IS_ON] = False
        count = _change(changes, count, key, NO_KEY, ended_s)
    reach = STRAY_KEYS * rules.one_note
    for key in range(PITCH_COUNT):
        if state[key, START_SCORE] > NEVER and (key == lead or not rules.one_note):
            state[key, IS_ON], state[key, FADED_S] = True, now_s
            state[0, PLAYED_DB] = max(state[0, PLAYED_DB] - _PLAYED_FALL_DB, state[key, HEARD_DB])
            for near in range(max(key - reach, 0), min(key + reach + 1, PITCH_COUNT)):
                state[near, STARTED_S] = state[key, ONSET_S] + rules.start_lag_s
                state[near, LEVEL_DB] = state[key, HEARD_DB]
                state[near, SPENT_AGE_S] = onset_age_s(evidence, key, rules)
            count = _change(changes, count, NO_KEY, key, state[key, ONSET_S])
    return count


@kernel
def filter_notes(
    held: tuple[Any, ...], evidence: Floats, reference_db: float, now_s: float, closed: bool
) -> int:
    """Step a `NoteFilter`."""
    rules, state, ratios, decided, prior, changes, leanings, leaned = held
    if rules.one_note:
        lean(evidence, leanings, leaned)
        evidence = leaned
    floor_db = rules.quietest_db + max(rules.softest_playing_db - reference_db, 0)
    count = _glide(evidence, decided, rules, state, changes)
    weigh(evidence, reference_db, np.inf if closed else floor_db, now_s, rules, state, ratios)
    decide(ratios, rules.prior_weight, decided, *prior)
    return _commit(evidence, decided, now_s, rules, state, changes, count)


class NoteFilter:
    """Turns each hop's evidence into changes, on the analysis thread."""

    def __init__(self, settings: InstrumentSettings, prior: PitchPrior, keys: range) -> None:
        self._changes = np.zeros((4 * PITCH_COUNT, 3))
        self._settings, self._prior, self._range = settings, prior, keys
        self.melody = MelodyPrior(settings.prior_weight * (settings.family == "voice"))
        self._keys = np.zeros((PITCH_COUNT, ONSET_S + 1))
        self._keys[:, [STARTED_S, FADED_S, BUSY_S, PLAYED_DB]] = -np.inf
        self._keys[:, SPENT_AGE_S] = READY
        self._decided = np.zeros(PITCH_COUNT, np.bool_)
        self.configure()

    def configure(self, sensitivity: float = 0.5, extra_patience_s: float = 0.0) -> None:
        """Move the preset's thresholds: `sensitivity` runs from 0 to 1."""
        self._rules = rules_for(self._settings, self._range, sensitivity, extra_patience_s)
        ratios = np.zeros(PITCH_COUNT, np.float32)
        self.state = (
            self._rules,
            self._keys,
            ratios,
            self._decided,
            self._prior.state,
            self._changes,
            self.melody.leanings,
            np.zeros((PITCH_COUNT, OUTPUT_COUNT), np.float32),
        )
        self._filter: Callable[..., int] = bound(
            filter_notes, self.state, self.state[-1], 0.0, 0.0, False
        )

    def step(
        self, evidence: Floats, reference_db: float, now_s: float, closed: bool = False
    ) -> Changes:
        """Return this hop's changes. While `closed`, no note starts."""
        count = self._filter(evidence, reference_db, now_s, closed)
        return self._changes[:count].tolist() if count else []

    def bridge(self, now_s: float) -> None:
        """Say that a dropout has just ended, so that the return of the sound is no new note."""
        for key in np.flatnonzero(self._keys[:, IS_ON]):
            near = self._keys[max(key - STRAY_KEYS, 0) : key + STRAY_KEYS + 1]
            earliest_s = now_s + SAME_ONSET_S - self._rules.shortest_repeat_s
            near[:, STARTED_S] = np.maximum(near[:, STARTED_S], earliest_s)
            near[:, FADED_S] = now_s

    def silence(self, now_s: float) -> None:
        """Forget the notes that sound: their ends have been sent."""
        self._keys[:, IS_ON] = False
        self._keys[:, SURE_S] = now_s
        self._decided[:] = False
