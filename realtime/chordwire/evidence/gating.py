"""Key gating: which keys the network runs for in this hop. Most are plainly silent."""

from typing import NamedTuple

import numpy as np

from chordwire.evidence.frame import (
    BAND_RISES,
    PERIODICITY,
    RANGE_DB,
    RISE,
    RISE_RANGE_DB,
    SALIENCE,
    largest,
)
from chordwire.evidence.outputs import ONSET, SOUNDING
from chordwire.kernel import Floats, Ints, kernel
from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT
from chordwire.spectrum.axis import BIN_COUNT, BINS_PER_SEMITONE, LOWEST_SEMITONE
from chordwire.spectrum.periodicity import LATEST

# A key stays in view while it is in doubt, or while a key within a bend's reach is likely.
_DOUBT_LOG_ODDS = -5.0
_NEAR_KEYS = 2
_LIKELY_LOG_ODDS = -1.0
# An attack shows before the NMF can name it, so it brings more keys into view.
_ATTACK_RISE = 7 / RISE_RANGE_DB
# One note repeats at its period before it is salient, and also with no fundamental.
_LEAST_PERIODICITY = np.float32(0.45)
_PERIODS = PERIODICITY + LATEST * BIN_COUNT + (LOWEST_PITCH - LOWEST_SEMITONE) * BINS_PER_SEMITONE


class Gate(NamedTuple):
    """Of the keys from `low` to below `high`, those come into view that are near the likeliest."""

    low: int
    high: int
    reach_db: float  # under the largest salience
    attack_reach_db: float
    periodicity_reach: float  # under the best periodicity; at 0 that brings no key
    period_keys: int  # either side of the key at that period
    turn_hops: int  # the rest take turns, so that their memories stay fresh


def gate_for(keys: range, narrow_semitones: int = 0) -> Gate:
    """Return a gate that leaves the note scores within 0.01 of looking at every key.

    It passes half of the keys. One that is narrowed to a few semitones either side of the sounding
    pitch passes an eighth, and is only for one note at a time.
    """
    if narrow_semitones:
        return Gate(keys.start, keys.stop, 6.0, 14.0, 0.1, narrow_semitones, 64)
    return Gate(keys.start, keys.stop, 18.0, float(RANGE_DB), 0.0, 0, 8)


@kernel
def _periodic_key(frame: Floats, gate: Gate) -> int:
    """Return the highest key at whose period the sound repeats about as well as at any."""
    first = _PERIODS + gate.low * BINS_PER_SEMITONE
    values = frame[first : _PERIODS + gate.high * BINS_PER_SEMITONE]
    least = max(largest(values) - gate.periodicity_reach, _LEAST_PERIODICITY)
    for index in range(len(values) - 1, 0, -1):
        if values[index] > max(least, values[index - 1]):
            return gate.low + index // BINS_PER_SEMITONE
    return -PITCH_COUNT


@kernel
def choose_keys(frame: Floats, evidence: Floats, gate: Gate, hop: int, keys: Ints) -> int:
    """List some in `keys`, by the last evidence, and count them."""
    saliences = frame[SALIENCE:RISE]
    most, attack = largest(saliences), largest(frame[BAND_RISES]) > _ATTACK_RISE
    turn = hop % gate.turn_hops if most > 0 else -1  # silence takes no turns
    reach = np.float32(gate.attack_reach_db if attack else gate.reach_db) / RANGE_DB
    count, least = 0, max(most - reach, np.float32(-1 if attack else 0))
    periodic = _periodic_key(frame, gate) if gate.periodicity_reach else -PITCH_COUNT
    for key in range(gate.low, gate.high):
        wanted = key % gate.turn_hops == turn or saliences[key] > least
        wanted |= abs(key - periodic) <= gate.period_keys
        wanted |= max(evidence[key, ONSET], evidence[key, SOUNDING]) > _DOUBT_LOG_ODDS
        for near in range(max(key - _NEAR_KEYS, 0), min(key + _NEAR_KEYS + 1, PITCH_COUNT)):
            wanted |= evidence[near, SOUNDING] > _LIKELY_LOG_ODDS
        keys[count] = key
        count += wanted
    return count
