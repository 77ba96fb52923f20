"""Fits the live network, and the hindsight network that reads it, to batches of crops."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from chordwire.evidence.model import Model
from chordwire.evidence.network import Weights, padded
from chordwire.evidence.outputs import FIRE, ONSET, SOUNDING
from chordwire.evidence.stack import harmonic_stack
from chordwire.kernel import Floats, Ints, kernel
from chordwire.kernel.arrays import aligned
from chordwire.music.pitch import PITCH_COUNT
from chordwire_training.evidence import losses
from chordwire_training.evidence.examples import Batch, Crops, Example, Pool
from chordwire_training.evidence.gradients import Unrolled
from chordwire_training.evidence.optimiser import Optimiser, rate_share
from chordwire_training.features import FRAME_STEPS

# So few rows are run at once that their activations stay in the cache.
_RUN_ROWS = 16
# Nothing that needs the future is asked of a crop's last hops.
_UNSEEN_FUTURE_HOPS = 10
# A key's bias is a blend of its two nearest knots, so that rare keys borrow from common ones.
_KNOT_SEMITONES = 6
_KNOTS = np.arange(0, PITCH_COUNT + _KNOT_SEMITONES, _KNOT_SEMITONES)
_KNOT_SHARES = np.maximum(1 - np.abs(np.arange(PITCH_COUNT)[:, None] - _KNOTS) / _KNOT_SEMITONES, 0)
# Whitening stops at this spread (2 dB), so that it does not blow up rounding noise.
_LEAST_SPREAD = 0.03
_WHITENING_CROPS = 5000
_REPORT_STEPS = 50
_HINDSIGHT = "hindsight_"

# Called with the steps done, the recent error for a note that was new to it, and the model so far.
Report = Callable[[int, float, Model], None]


class Schedule(NamedTuple):
    """The learning rate falls from `rate` to nearly nothing over `steps` batches."""

    steps: int
    rate: float
    # New renderings replace the old ones before the model can learn them by heart.
    steps_a_rendering: float = 5.0
    first_renderings: int = 80
    pool_slots: int = 300
    crops: Crops = Crops()
    batch_rows: int = 128
    # Each feature of a crop gets a random gain, so that the network leans on no fine detail that
    # only rendered sound has (Gaussian dropout: Srivastava et al., 2014).
    gain_spread: float = 0.25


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
    for output, log_odds in ((ONSET, -4.0), (SOUNDING, -3.0), (FIRE, -4.0)):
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
    frames: NDArray[np.int8],
    stack: NDArray[np.uint16],
    starts: Ints,
    centre: Floats,
    gains: Floats,
    out: Floats,
) -> None:
    """`stack` and `gains` have a row for each of `starts`, and `out` is [hop, row, feature]."""
    steps = np.empty(stack.shape[1], np.int8)
    for row in range(len(starts)):
        for hop in range(len(out)):
            at = np.uint64(starts[row] + hop)
            for feature in range(len(steps)):
                steps[feature] = frames[at, stack[row, feature]]
            for feature in range(len(steps)):
                value = np.float32(steps[feature]) * np.float32(1 / FRAME_STEPS)
                out[hop, row, feature] = (value - centre[feature]) * gains[row, feature]


class _Learner:
    """Both networks, padded and for centred inputs, with the slopes of a batch."""

    def __init__(self, rng: Generator, model: Model, pool: Pool, gain_spread: float) -> None:
        self._rng, self._gain_spread = rng, gain_spread
        self._model, self._pool, self._stack = model, pool, harmonic_stack(model.features)
        first = pool.draw(_WHITENING_CROPS)
        self._hops = hops = len(first.weights)
        self._inputs = aligned((hops, _RUN_ROWS, self._stack.shape[1]))
        sample = [
            pool.frames[(first.starts + hop)[:, None], self._stack[first.keys]] / FRAME_STEPS
            for hop in range(0, hops, hops // 5 + 1)
        ]
        self._centre, self.whiten = whitening(np.vstack(sample).astype(np.float32))
        self.live, self._hindsight = padded(model.live), padded(model.hindsight)
        self.live["dense0_bias"] += self._centre @ self.live["dense0"]
        self._ahead = Unrolled(self.live, hops, _RUN_ROWS)
        self._back = Unrolled(self._hindsight, hops, _RUN_ROWS) if model.hindsight else None
        self.weights = self.live | {_HINDSIGHT + k: v for k, v in self._hindsight.items()}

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
        biases = batch.instruments * PITCH_COUNT + batch.keys
        bias_slopes = np.zeros((len(biases), self.live["dense0_bias"].shape[1]), np.float32)
        for first in range(0, len(biases), _RUN_ROWS):
            rows = slice(first, first + _RUN_ROWS)
            part = Batch._make([*(each[rows] for each in batch[:-1]), batch.weights[:, rows, None]])
            self._run(part, self.live["dense0_bias"][biases[rows]], bias_slopes[rows])
        np.add.at(self._ahead.slopes["dense0_bias"], biases, bias_slopes)
        back = self._back.slopes if self._back else {}
        return self._ahead.slopes | {_HINDSIGHT + name: slope for name, slope in back.items()}

    def _run(self, batch: Batch, bias: Floats, to_bias: Floats) -> None:
        def by_hop(rows: Floats) -> Floats:
            return rows.reshape(self._hops, _RUN_ROWS, -1)

        def by_row(hops: Floats) -> Floats:
            return np.ascontiguousarray(hops).reshape(self._hops * _RUN_ROWS, -1)

        starts, keys, _, memory, weights = batch
        crop, hops = (self._pool.targets, starts, keys), np.arange(self._hops, dtype=np.int32)
        last_hop, joined_slopes = self._hops - _UNSEEN_FUTURE_HOPS, None
        gains = 1 + self._gain_spread * self._rng.standard_normal(self._inputs[0].shape, np.float32)
        _gather(self._pool.frames, self._stack[keys], starts, self._centre, gains, self._inputs)
        said = by_hop(self._ahead.run(by_row(self._inputs), memory, bias))
        if self._back:
            blank = np.zeros((_RUN_ROWS, len(self._hindsight["recurrent"])), np.float32)
            past = by_hop(self._back.run(by_row(by_hop(self._ahead.joined)[::-1]), blank))
            slopes, asked = np.empty_like(past), np.where(hops < last_hop, hops, -1)[::-1].copy()
            losses.add_slopes(past, *crop, losses.HINDSIGHT, asked, slopes)
            slopes *= weights[::-1]
            joined_slopes = by_hop(self._back.run_back(by_row(slopes)))[::-1]
        slopes = np.empty_like(said)
        losses.add_slopes(said, *crop, losses.LIVE, hops, slopes)
        losses.add_firing_slopes(said, *crop, last_hop, slopes)
        slopes *= weights
        self._ahead.run_back(by_row(slopes), joined_slopes, to_bias)


def fit(
    rng: Generator,
    start: Model,
    examples: Iterator[Example],
    schedule: Schedule,
    report: Report,
    *,
    blank: bool = False,
) -> Model:
    """Return `start` after it has learned from `examples`.

    The features are strongly correlated, so the first layer learns in whitened coordinates, in
    which a `blank` start is taken to be. Its bias may have 88 rows for each of several instruments.
    """
    pool = Pool(rng, schedule.pool_slots, schedule.crops, len(start.live["recurrent"]))
    errors = [pool.add(next(examples), start) for _ in range(schedule.first_renderings)]
    learner = _Learner(rng, start, pool, schedule.gain_spread)
    if blank:
        learner.live["dense0"][:] = learner.whiten @ learner.live["dense0"] / 2
        learner.live["dense0_bias"][:] = 0
    instruments = len(start.live["dense0_bias"]) // PITCH_COUNT
    own = np.kron(np.eye(instruments), np.c_[_KNOT_SHARES, np.ones(PITCH_COUNT)])
    knots = np.c_[own, np.tile(_KNOT_SHARES, (instruments, 1))].astype(np.float32)
    optimiser = Optimiser(learner.weights, {"dense0": learner.whiten, "dense0_bias": knots})
    for step in range(1, schedule.steps + 1):
        slopes = learner.slopes(pool.draw(schedule.batch_rows))
        optimiser.step(slopes, schedule.rate * rate_share(step, schedule.steps))
        if step >= (len(errors) - schedule.first_renderings + 1) * schedule.steps_a_rendering:
            errors.append(pool.add(next(examples), learner.model()))
        if step % _REPORT_STEPS == 0 or step == schedule.steps:
            report(step, float(np.mean(errors[-schedule.pool_slots :])), learner.model())
    return learner.model()
