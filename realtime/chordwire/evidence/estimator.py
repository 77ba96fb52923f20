"""From a hop of sound to the evidence for each key, in one compiled call."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chordwire.evidence import talk
from chordwire.evidence.context import feed_back
from chordwire.evidence.front_end import FrontEnd, extract
from chordwire.evidence.gating import Gate, choose_keys
from chordwire.evidence.model import Model
from chordwire.evidence.network import Network, advance, gather, weight_shapes
from chordwire.evidence.outputs import FIRE, NEVER, ONSET, SOUNDING
from chordwire.evidence.stack import harmonic_stack
from chordwire.kernel import Floats, Ints, kernel
from chordwire.kernel.binding import bound
from chordwire.music.pitch import PITCH_COUNT
from chordwire.music.rates import HOP_SAMPLES

# The networks were trained on sound that begins with silence.
_SILENT_HOPS = 10
# A stream starts as music, so that its first note is not held back.
_FIRST_TALK_LOG_ODDS = -4.0
_HOPS, _CHOSEN = range(2)


@kernel
def weigh_keys(frame: Floats, state: tuple[Any, ...]) -> None:
    """Step a `Keyboard`, and leave its context in `frame`."""
    gate, counts, stack, keys, live = state
    evidence, hops = live[-1], counts[_HOPS]
    counts[_CHOSEN] = choose_keys(frame, evidence, gate, hops, keys)
    counts[_HOPS], chosen = hops + 1, keys[: counts[_CHOSEN]]
    gather(frame, stack, chosen, live[0])
    advance(chosen, live)
    feed_back(evidence, chosen, frame)


@kernel
def estimate(state: tuple[Any, ...], hop: Floats, tuning_ratio: float) -> None:
    """Step an `Estimator`."""
    front_end, keyboard, history, talker, only_row, belief = state
    frame, hops = front_end[-1][-1], keyboard[1][_HOPS]
    extract(hop, tuning_ratio, front_end)
    weigh_keys(frame, keyboard)
    if hops % talk.STEP_HOPS == 0:
        talk.describe(frame, hops // talk.STEP_HOPS, history, talker[0][0])
        advance(only_row, talker)
        talk.believe(talker[-1][0, 0], belief)


class Keyboard:
    """Runs the live network on feature frames, for the keys that pass `gate`."""

    def __init__(self, model: Model, gate: Gate) -> None:
        self.network = Network(model.live, PITCH_COUNT)
        self.network.outputs[:, [ONSET, SOUNDING, FIRE]] = NEVER
        self._keys = np.zeros(PITCH_COUNT, np.int32)
        self._counts = np.zeros(2, np.int64)
        stack = harmonic_stack(model.features)
        self.state = (gate, self._counts, stack, self._keys, self.network.state)

    @property
    def chosen(self) -> Ints:
        """The keys that the last hop ran the network for."""
        return self._keys[: self._counts[_CHOSEN]]


def _hears_no_talk() -> dict[str, Floats]:
    shapes = weight_shapes(talk.FEATURE_COUNT, [16], 16, 16, 1)
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    return weights | {"output_bias": np.full((1, 1), NEVER, np.float32)}


class Estimator:
    """Runs the front end and the live networks for `keys`, counted from the piano's lowest.

    `step` takes one contiguous hop, and the player's A over 440 Hz.
    `evidence` is [key, output], and `talk_log_odds[0]` says whether the sound is talk.
    """

    def __init__(self, atoms: Floats, atom_pitches: Ints, model: Model, gate: Gate) -> None:
        self.front_end = FrontEnd(atoms, atom_pitches)
        self.keyboard = Keyboard(model, gate)
        self.evidence = self.keyboard.network.outputs
        talker = Network(model.talk or _hears_no_talk(), 1)
        self.talk_log_odds = np.full(1, _FIRST_TALK_LOG_ODDS, np.float32)
        self.state = (
            *(self.front_end.state, self.keyboard.state),
            *(talk.new_history(), talker.state, np.zeros(1, np.int32), self.talk_log_odds),
        )
        silence = np.zeros(HOP_SAMPLES, np.float32)
        self.step: Callable[[Floats, float], None] = bound(estimate, self.state, silence, 1.0)
        for _ in range(_SILENT_HOPS):
            self.evidence[gate.low : gate.high, SOUNDING] = 0  # a key in doubt passes the gate
            self.step(silence, 1.0)
