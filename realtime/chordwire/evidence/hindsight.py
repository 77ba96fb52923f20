"""The evidence as it looks afterwards: a network runs backwards over what the live one heard."""

from typing import Any

import numpy as np

from chordwire.evidence.estimator import Keyboard
from chordwire.evidence.network import Network, Weights, advance
from chordwire.evidence.outputs import NEVER, ONSET, OUTPUT_COUNT, SOUNDING
from chordwire.kernel import Floats, Ints, kernel
from chordwire.music.pitch import PITCH_COUNT


@kernel
def _look_back(
    first: int, counts: Ints, keys: Ints, joined: Floats, state: tuple[Any, ...], evidence: Floats
) -> None:
    inputs, outputs = state[0], state[-1]
    for hop in range(len(evidence) - 1, -1, -1):
        slot = (first + hop) % len(counts)
        for row in range(counts[slot]):
            for unit in range(joined.shape[2]):
                inputs[row, unit] = joined[slot, row, unit]
        advance(keys[slot, : counts[slot]], state)
        for key in keys[slot, : counts[slot]]:
            for output in range(OUTPUT_COUNT):
                evidence[hop, key, output] = outputs[key, output]


class Hindsight:
    """Keeps the last `hops` of a keyboard's hidden features."""

    def __init__(self, keyboard: Keyboard, weights: Weights, hops: int) -> None:
        self._keyboard, self._network = keyboard, Network(weights, PITCH_COUNT)
        self._counts = np.zeros(hops, np.int32)
        self._keys = np.zeros((hops, PITCH_COUNT), np.int32)
        self._joined = np.zeros((hops, *keyboard.network.joined.shape), np.float32)
        self._hops = 0

    def step(self) -> None:
        """Keep the hop that the keyboard has just heard."""
        keys, slot = self._keyboard.chosen, self._hops % len(self._counts)
        self._counts[slot] = count = len(keys)
        self._keys[slot, :count] = keys
        self._joined[slot, :count] = self._keyboard.network.joined[:count]
        self._hops += 1

    def look_back(self, hops: int) -> Floats:
        """Return [hop, key, output] for the last `hops`."""
        evidence = np.zeros((hops, PITCH_COUNT, OUTPUT_COUNT), np.float32)
        evidence[:, :, [ONSET, SOUNDING]] = NEVER
        self._network.memories[:] = 0
        kept = (self._counts, self._keys, self._joined)
        _look_back(self._hops - hops, *kept, self._network.state, evidence)
        return evidence
