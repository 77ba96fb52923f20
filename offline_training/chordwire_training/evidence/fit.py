"""Fits the live network, and the hindsight network that reads it, to batches of crops."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from chordwire.evidence.model import Model
from chordwire.evidence.network import Weights, padded
from chordwire.evidence.outputs import FIRE, ONSET, SOUNDING
from chordwire.evidence.stack import harmonic_stack
from chordwire.kernel import Doubles, Floats, Ints, kernel
from chordwire.kernel.arrays import aligned
from chordwire.music.pitch import PITCH_COUNT
from chordwire_training.evidence import losses
from chordwire_training.evidence.examples import CROP_HOPS, Batch, Pool
from chordwire_training.evidence.gradients import Unrolled
from chordwire_training.evidence.optimiser import Optimiser, rate_share
from chordwire_training.features import FRAME_STEPS

BATCH_ROWS = 128
# So few rows are run at once that their activations stay in the cache.
_RUN_ROWS = 8
# Nothing that needs the future is asked of a crop's last hops.
_UNSEEN_FUTURE_HOPS = 10
# A key's bias is a blend of its two nearest knots, so that rare keys borrow from common ones.
_KNOT_SEMITONES = 6
_KNOTS = np.arange(0, PITCH_COUNT + _KNOT_SEMITONES, _KNOT_SEMITONES)
_KNOT_SHARES = np.maximum(1 - np.abs(np.arange(PITCH_COUNT)[:, None] - _KNOTS) / _KNOT_SEMITONES, 0)
# Whitening stops at this spread (2 dB), so that it does not blow up rounding noise.
_LEAST_SPREAD = 0.03
_WHITENING_BATCHES = 24
_REPORT_STEPS = 50
_HINDSIGHT = "hindsight_"

# Called with the steps done, each output's recent mean squared error, and the model so far.
Report = Callable[[int, Doubles, Model], None]


def blank_weights(rng: Generator, shapes: dict[str, tuple[int, int]]) -> Weights:
    """Return untrained weights that say little and expect silence."""
    spreads = {"dense0": 2.0, "dense1": 1.4, "recurrent": 0.7, "output": 0.3}
    weights = {
        name: rng.normal(0, spreads.get(name, 1.0) / np.sqrt(shape[0]), shape).astype(np.float32)
        * (not name.endswith("_bias"))
        for name, shape in shapes.items()
    }
    units = len(weights["recurrent"])
    weights["gates_bias"][0, units : 2 * units] = np.linspace(
        -1, 2, units
    )  # short to long memories
    for output, log_odds in ((ONSET, -2.5), (SOUNDING, -1.0), (FIRE, -2.5)):
        weights["output_bias"][0, output : output + 1] = log_odds
    return weights


def whitening(sample: Floats) -> tuple[Floats, Floats]:
    """Return the centre of `sample`'s rows, and the symmetric matrix that decorrelates them."""
    variances, axes = np.linalg.eigh(np.cov(sample.T))
    whiten = axes / np.sqrt(np.maximum(variances, 0) + _LEAST_SPREAD**2) @ axes.T
    return sample.mean(axis=0), whiten.astype(np.float32)


def trimmed(weights: Weights, like: Weights, centre: Floats | None = None) -> Weights:
    """Return padded `weights` in the shapes of `like`, for inputs that are not centred."""
    if centre is not None:
        weights = weights | {"dense0_bias": weights["dense0_bias"] - centre @ weights["dense0"]}
    return {name: weights[name][: len(old), : old.shape[1]].copy() for name, old in like.items()}


@kernel
def _gather(
    frames: NDArray[np.int8], stack: NDArray[np.uint16], starts: Ints, centre: Floats, out: Floats
) -> None:
    """`stack` has a row for each of `starts`, and `out` is [hop, row, feature]."""
    steps = np.empty(stack.shape[1], np.int8)
    for hop in range(len(out)):
        for row in range(len(starts)):
            at = np.uint64(starts[row] + hop)
            for feature in range(len(steps)):
                steps[feature] = frames[at, stack[row, feature]]
            for feature in range(len(steps)):
                value = np.float32(steps[feature]) * np.float32(1 / FRAME_STEPS)
                out[hop, row, feature] = value - centre[feature]


class _Learner:
    """Both networks, padded and for centred inputs, with the slopes of a batch."""

    def __init__(self, model: Model, pool: Pool, first: list[Batch]) -> None:
        self._model, self._pool, self._stack = model, pool, harmonic_stack(model.features)
        self._inputs = aligned((CROP_HOPS, _RUN_ROWS, self._stack.shape[1]))
        sample = [
            pool.frames[(batch.starts + hop)[:, None], self._stack[batch.keys]] / FRAME_STEPS
            for batch in first
            for hop in range(0, CROP_HOPS, 10)
        ]
        self._centre, self.whiten = whitening(np.vstack(sample).astype(np.float32))
        self.live, self._hindsight = padded(model.live), padded(model.hindsight)
        self.live["dense0_bias"] += self._centre @ self.live["dense0"]
        self._ahead = Unrolled(self.live, CROP_HOPS, _RUN_ROWS)
        self._back = Unrolled(self._hindsight, CROP_HOPS, _RUN_ROWS) if model.hindsight else None
        self._memories = np.zeros((len(first[0].keys), len(self.live["recurrent"])), np.float32)
        self.weights = self.live | {_HINDSIGHT + k: v for k, v in self._hindsight.items()}
        self.errors = np.zeros((2, len(losses.LIVE)))

    def model(self) -> Model:
        """Return the model as it stands."""
        return self._model._replace(
            live=trimmed(self.live, self._model.live, self._centre),
            hindsight=trimmed(self._hindsight, self._model.hindsight),
        )

    def slopes(self, batch: Batch) -> Weights:
        """Return the slopes of `weights`."""
        self._ahead.load(self.live)
        if self._back:
            self._back.load(self._hindsight)
        self._memories[batch.fresh] = 0
        biases = batch.instruments * PITCH_COUNT + batch.keys
        bias_slopes = np.zeros((len(biases), self.live["dense0_bias"].shape[1]), np.float32)
        for first in range(0, len(biases), _RUN_ROWS):
            rows = slice(first, first + _RUN_ROWS)
            bias, memory = self.live["dense0_bias"][biases[rows]], self._memories[rows]
            self._run(batch.starts[rows], batch.keys[rows], bias, memory, bias_slopes[rows])
        np.add.at(self._ahead.slopes["dense0_bias"], biases, bias_slopes)
        back = self._back.slopes if self._back else {}
        return self._ahead.slopes | {_HINDSIGHT + name: slope for name, slope in back.items()}

    def _run(self, starts: Ints, keys: Ints, bias: Floats, memory: Floats, to_bias: Floats) -> None:
        def by_hop(rows: Floats) -> Floats:
            return rows.reshape(CROP_HOPS, _RUN_ROWS, -1)

        def by_row(hops: Floats) -> Floats:
            return np.ascontiguousarray(hops).reshape(CROP_HOPS * _RUN_ROWS, -1)

        crop, hops = (self._pool.targets, starts, keys), np.arange(CROP_HOPS, dtype=np.int32)
        last_hop, joined_slopes = CROP_HOPS - _UNSEEN_FUTURE_HOPS, None
        _gather(self._pool.frames, self._stack[keys], starts, self._centre, self._inputs)
        said = by_hop(self._ahead.run(by_row(self._inputs), memory, bias))
        if self._back:
            blank = np.zeros((_RUN_ROWS, len(self._hindsight["recurrent"])), np.float32)
            past = by_hop(self._back.run(by_row(by_hop(self._ahead.joined)[::-1]), blank))
            slopes, asked = np.empty_like(past), np.where(hops < last_hop, hops, -1)[::-1].copy()
            losses.add_slopes(past, *crop, losses.HINDSIGHT, asked, slopes, self.errors[1])
            joined_slopes = by_row(by_hop(self._back.run_back(by_row(slopes)))[::-1])
        slopes = np.empty_like(said)
        losses.add_slopes(said, *crop, losses.LIVE, hops, slopes, self.errors[0])
        losses.add_firing_slopes(said, *crop, last_hop, slopes)
        self._ahead.run_back(by_row(slopes), joined_slopes, to_bias)


def fit(
    start: Model,
    pool: Pool,
    batches: Iterator[Batch],
    *,
    steps: int,
    rate: float,
    report: Report,
    blank: bool = False,
) -> Model:
    """Return `start` after `steps` batches. The learning rate falls from `rate` to nearly nothing.

    The features are strongly correlated, so the first layer learns in whitened coordinates, in
    which a `blank` start is taken to be. Its bias may have 88 rows for each of several instruments.
    """
    first = list(islice(batches, _WHITENING_BATCHES))
    learner = _Learner(start, pool, first)
    if blank:
        learner.live["dense0"][:] = learner.whiten @ learner.live["dense0"] / 2
        learner.live["dense0_bias"][:] = 0
    instruments = len(start.live["dense0_bias"]) // PITCH_COUNT
    own = np.kron(np.eye(instruments), np.c_[_KNOT_SHARES, np.ones(PITCH_COUNT)])
    knots = np.c_[own, np.tile(_KNOT_SHARES, (instruments, 1))].astype(np.float32)
    optimiser = Optimiser(learner.weights, {"dense0": learner.whiten, "dense0_bias": knots})
    for step, batch in enumerate(islice(batches, steps), start=1):
        optimiser.step(learner.slopes(batch), rate * rate_share(step, steps))
        if step % _REPORT_STEPS == 0 or step == steps:
            frames = _REPORT_STEPS * CROP_HOPS * len(batch.keys)
            report(step, learner.errors / frames, learner.model())
            learner.errors[:] = 0
    return learner.model()
