"""Which keys the evidence model looks at in this hop. Most are plainly silent most of the time."""

import numpy as np

from chordwire.evidence.network import ONSET, SOUNDING
from chordwire.evidence.scene import BAND_RISES, RANGE_DB, RISE, RISE_RANGE_DB, SALIENCE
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
def _choose(scene: Floats, evidence: Floats, low: int, high: int, turn: Ints, keys: Ints) -> int:
    saliences = scene[SALIENCE:RISE]
    largest, attack = saliences.max(), scene[BAND_RISES].max() > _ATTACK_RISE
    turn[0] = (turn[0] + 1) % _TURN_HOPS if largest > 0 else -1  # silence takes no turns
    count = 0
    for key in range(low, high):
        wanted = attack or key % _TURN_HOPS == turn[0]
        wanted |= saliences[key] > max(largest - _SALIENCE_REACH, 0.0)
        wanted |= max(evidence[key, ONSET], evidence[key, SOUNDING]) > _DOUBT_LOG_ODDS
        for near in range(max(key - _NEAR_KEYS, 0), min(key + _NEAR_KEYS + 1, PITCH_COUNT)):
            wanted |= evidence[near, SOUNDING] > _LIKELY_LOG_ODDS
        keys[count] = key
        count += wanted
    return count


class Attention:
    """Picks from the keys in `span`, counted from the piano's lowest."""

    def __init__(self, span: range) -> None:
        self._low, self._high = span.start, span.stop
        self._keys = np.zeros(PITCH_COUNT, np.int32)
        self._turn = np.zeros(1, np.int32)

    def choose(self, scene: Floats, evidence: Floats) -> Ints:
        """Return the keys to look at, given this hop's scene and the last hop's evidence."""
        return self._keys[: _choose(scene, evidence, self._low, self._high, self._turn, self._keys)]
