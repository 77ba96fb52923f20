"""Key gating: which keys the network runs for in this hop. Most are plainly silent."""

import numpy as np

from chordwire.evidence.frame import BAND_RISES, RANGE_DB, RISE, RISE_RANGE_DB, SALIENCE, largest
from chordwire.evidence.outputs import ONSET, SOUNDING
from chordwire.kernel import Floats, Ints, kernel
from chordwire.music.pitch import PITCH_COUNT

# These halve the model's cost, and leave the note scores within 0.01 of looking at every key.
# A key stays in view while it is in doubt, or while a key within a bend's reach is likely.
_DOUBT_LOG_ODDS = -5.0
_NEAR_KEYS = 2
_LIKELY_LOG_ODDS = -1.0
# A key comes into view with a salience this near the largest.
_SALIENCE_REACH = 18 / RANGE_DB
# An attack shows before the NMF can name it, so it brings every key into view.
_ATTACK_RISE = 7 / RISE_RANGE_DB
# The rest take turns, so that their memories stay fresh.
_TURN_HOPS = 8


@kernel
def choose_keys(frame: Floats, evidence: Floats, low: int, high: int, hop: int, keys: Ints) -> int:
    """List some from `low` to below `high` in `keys`, by the last evidence, and count them."""
    saliences = frame[SALIENCE:RISE]
    most, attack = largest(saliences), largest(frame[BAND_RISES]) > _ATTACK_RISE
    turn = hop % _TURN_HOPS if most > 0 else -1  # silence takes no turns
    count, least = 0, max(most - np.float32(_SALIENCE_REACH), np.float32(0))
    for key in range(low, high):
        wanted = attack or key % _TURN_HOPS == turn or saliences[key] > least
        wanted |= max(evidence[key, ONSET], evidence[key, SOUNDING]) > _DOUBT_LOG_ODDS
        for near in range(max(key - _NEAR_KEYS, 0), min(key + _NEAR_KEYS + 1, PITCH_COUNT)):
            wanted |= evidence[near, SOUNDING] > _LIKELY_LOG_ODDS
        keys[count] = key
        count += wanted
    return count
