"""Key gating: which keys the network runs for in this hop. Most are plainly silent."""

from typing import NamedTuple

import numpy as np

from chordwire.evidence.frame import BAND_RISES, RANGE_DB, RISE, RISE_RANGE_DB, SALIENCE, largest
from chordwire.evidence.outputs import ONSET, SOUNDING
from chordwire.kernel import Floats, Ints, kernel
from chordwire.music.pitch import PITCH_COUNT

# A key stays in view while it is in doubt, or while a key within a bend's reach is likely.
_DOUBT_LOG_ODDS = -5.0
_NEAR_KEYS = 2
_LIKELY_LOG_ODDS = -1.0
# An attack shows before the NMF can name it, so it brings more keys into view.
_ATTACK_RISE = 7 / RISE_RANGE_DB


class Gate(NamedTuple):
    """Of the keys from `low` to below `high`, those come into view that are salient enough."""

    low: int
    high: int
    reach_db: float  # under the largest salience
    attack_reach_db: float
    turn_hops: int  # the rest take turns, so that their memories stay fresh


def gate_for(keys: range, *, one_note: bool) -> Gate:
    """Return a gate that leaves the note scores within 0.01 of looking at every key.

    It passes half of the keys in chords, and a tenth where the one note is the strongest sound.
    """
    return Gate(keys.start, keys.stop, *((6.0, 14.0, 64) if one_note else (18.0, 70.0, 8)))


@kernel
def choose_keys(frame: Floats, evidence: Floats, gate: Gate, hop: int, keys: Ints) -> int:
    """List some in `keys`, by the last evidence, and count them."""
    saliences = frame[SALIENCE:RISE]
    most, attack = largest(saliences), largest(frame[BAND_RISES]) > _ATTACK_RISE
    turn = hop % gate.turn_hops if most > 0 else -1  # silence takes no turns
    reach = np.float32(gate.attack_reach_db if attack else gate.reach_db) / RANGE_DB
    count, least = 0, max(most - reach, np.float32(-attack))
    for key in range(gate.low, gate.high):
        wanted = key % gate.turn_hops == turn or saliences[key] > least
        wanted |= max(evidence[key, ONSET], evidence[key, SOUNDING]) > _DOUBT_LOG_ODDS
        for near in range(max(key - _NEAR_KEYS, 0), min(key + _NEAR_KEYS + 1, PITCH_COUNT)):
            wanted |= evidence[near, SOUNDING] > _LIKELY_LOG_ODDS
        keys[count] = key
        count += wanted
    return count
