"""Fits the exponents of the log-linear model, by the likelihood of held-back songs' chords.

The likelihood is that of the model as it is used: with the key unknown, before each beat, on it,
and with hindsight. That takes a gradient through the forward filter, so the recursion of
`ChordModel.forward` is restated here for JAX, over a batch of songs.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

from chordwire.chords.model import HEARD, ChordModel
from chordwire.chords.states import CHORDS, COUNTED_MODES, named_from_c
from chordwire.chords.submodels import SUBMODELS
from chordwire.chords.weights import LARGEST_WEIGHT, Weights
from chordwire_training.harmonization.songs import Song

Vector = NDArray[np.float64]

# Most tunes are over by then, and it keeps the batch square.
FITTED_BEATS = 128
# The fit is pulled towards its starting point as hard as this many beats pull on it.
PULL_BEATS = 400.0
_BIGRAM = ("weight", "stay", "follow", "ahead", "take")
_TINY = 1e-20
# The derived modes have no songs to be fitted on.
SHAPE = (COUNTED_MODES, 12, CHORDS)
_KEYS = 12 * COUNTED_MODES


class _Batch(NamedTuple):
    """Arrays whose first axes are beat and song, and the model's fixed tables."""

    places: Any
    truth: Any  # marks the written chord, as each tonic would name it
    prior: Any
    bigram: Any
    tonality: Any
    key_stays: Any
    key_changes: Any


def _bits(evidence: dict[str, Any], bigram: Any, batch: _Batch) -> Any:
    """Return the cross-entropy of a beat's chord when following, ahead, and with hindsight."""
    weight, stay, follow, ahead, take = bigram
    moves = jax.nn.softmax(weight * jnp.log(batch.bigram) + stay * jnp.eye(CHORDS))
    states = (-3, -2, -1)

    def forward(belief: Any, beat: Any) -> tuple[Any, Any]:
        places, odds = beat
        keys = belief.sum(-1).reshape(-1, _KEYS) @ batch.key_changes
        arriving = keys.reshape(-1, 2, 12, 1) * batch.tonality[:, None]
        prediction = batch.key_stays * (belief @ moves[places]) + arriving
        belief = prediction * odds
        return belief / belief.sum(states, keepdims=True), prediction

    def backward(future: Any, beat: Any) -> tuple[Any, Any]:
        places, odds = beat
        future = future * odds
        future /= future.sum(states, keepdims=True)
        keys = (future * batch.tonality[:, None]).sum(-1).reshape(-1, _KEYS) @ batch.key_changes.T
        past = batch.key_stays * (future @ moves[places].swapaxes(-1, -2))
        return past + keys.reshape(-1, 2, 12, 1), future

    def bits(belief: Any) -> Any:
        labelled = batch.truth.any((-3, -2, -1))
        right = (belief * batch.truth).sum(states) / belief.sum(states)
        return -(jnp.log2(right + _TINY) * labelled).sum() / labelled.sum()

    live, whole = ((batch.places, jnp.exp(evidence[use])) for use in ("filter", "take"))
    start = jnp.broadcast_to(batch.prior, evidence["filter"].shape[1:])
    logs = jnp.log(jax.lax.scan(forward, start, live)[1] + _TINY)
    futures = jax.lax.scan(backward, jnp.ones_like(start), whole, reverse=True)[1]
    hindsight = jnp.log(jax.lax.scan(forward, start, whole)[1] * futures + _TINY)
    return jnp.stack(
        [
            bits(jnp.exp(follow * logs + evidence["follow"])),
            bits(jnp.exp(ahead * logs + evidence["ahead"])),
            bits(jnp.exp(take * hindsight)),
        ]
    )


@jax.jit
def _bits_and_slopes(evidence: dict[str, Any], bigram: Any, batch: _Batch) -> Any:
    bits, pull_back = jax.vjp(partial(_bits, batch=batch), evidence, bigram)
    return bits, *pull_back(jnp.ones(3))


class Likelihood:
    """The cross-entropy of `songs` as a function of the exponents, laid out in one vector."""

    def __init__(self, model: ChordModel, songs: Sequence[Song]) -> None:
        self.weights = model.weights
        songs = [song.opening(FITTED_BEATS) for song in songs]
        self._beats = (max(len(song.frames) for song in songs), len(songs))
        self.labelled_beats = sum(int(song.labelled.sum()) for song in songs)
        contexts = [SUBMODELS[name].contexts for name in model.ratios]
        self._owners = np.repeat(np.arange(len(contexts)), 12 * np.array(contexts))
        degrees = (np.arange(12)[:, None] - np.arange(12)) % 12
        ratios = np.concatenate(list(model.ratios.values()))[:, degrees, :COUNTED_MODES]
        self._ratios = ratios.swapaxes(2, 3).reshape(len(self._owners), -1)
        self._cues = {use: self._cue_matrix(model, songs, use) for use in HEARD}
        places = np.zeros(self._beats, int)
        truth = np.zeros((*self._beats, 1, *SHAPE[1:]), bool)
        names = named_from_c(*np.indices(SHAPE[1:]))
        for index, song in enumerate(songs):
            places[: len(song.frames), index] = [frame.metre.places[0][0] for frame in song.frames]
            _, tonics, chords = song.states[song.labelled].T
            written = names[tonics, chords][:, None, None]
            truth[np.flatnonzero(song.labelled), index, 0] = names == written
        counted = slice(COUNTED_MODES)
        fixed = (
            model.prior[counted],
            model.bigram[:, counted],
            model.tonality[counted],
            model.key_stays[counted],
            model.key_changes[:_KEYS, :_KEYS],
        )
        self._batch = _Batch(*map(jnp.asarray, (places, truth, *fixed)))

    def _cue_matrix(self, model: ChordModel, songs: Sequence[Song], use: Any) -> Any:
        matrix = np.zeros((*self._beats, len(self._owners)), np.float32)
        for index, song in enumerate(songs):
            for beat, frame in enumerate(song.frames):
                for row, tone, weight in zip(*model.cues(frame, HEARD[use]), strict=True):
                    matrix[beat, index, 12 * row + (int(tone.pitch) % 12 if tone else 0)] += weight
        return sparse.csr_array(matrix.reshape(-1, len(self._owners)))

    def pack(self, weights: Weights) -> Vector:
        """Lay out the exponents of `weights`."""
        submodels = [[getattr(s, use) for s in weights.submodels.values()] for use in HEARD]
        return np.append([getattr(weights.bigram, name) for name in _BIGRAM], submodels)

    def unpack(self, vector: Vector) -> Weights:
        """Undo `pack`."""
        fields = self.weights.model_dump()
        fields["bigram"] |= dict(zip(_BIGRAM, vector.round(3).tolist(), strict=False))
        for use, exponents in zip(HEARD, self._exponents(vector.round(3)).tolist(), strict=True):
            for submodel, exponent in zip(fields["submodels"].values(), exponents, strict=True):
                submodel[use] = exponent
        return Weights(**fields)

    def _exponents(self, vector: Vector) -> Vector:
        return vector[len(_BIGRAM) :].reshape(len(HEARD), -1)

    def bits(self, vector: Vector) -> tuple[Vector, Vector]:
        """Return bits a beat (following, ahead, with hindsight), and the gradient of their sum."""
        evidence = {}
        for use, exponents in zip(HEARD, self._exponents(vector).astype(np.float32), strict=True):
            table = exponents[self._owners, None] * self._ratios
            evidence[use] = (self._cues[use] @ table).reshape(*self._beats, *SHAPE)
        bigram = vector[: len(_BIGRAM)].astype(np.float32)
        bits, by_evidence, by_bigram = _bits_and_slopes(evidence, bigram, self._batch)
        slopes = np.zeros((len(HEARD), len(self.weights.submodels)))
        for use, slope in zip(HEARD, slopes, strict=True):
            by_table = self._cues[use].T @ np.asarray(by_evidence[use]).reshape(-1, _KEYS * CHORDS)
            np.add.at(slope, self._owners, np.einsum("rs,rs->r", by_table, self._ratios))
        return np.array(bits, float), np.append(by_bigram, slopes)


def fit_exponents(model: ChordModel, songs: Sequence[Song], *, steps: int) -> Weights:
    """Return the weights of `model`, with exponents refitted on `songs` in `steps` of L-BFGS."""
    likelihood = Likelihood(model, songs)
    start = likelihood.pack(model.weights)
    pull = PULL_BEATS / likelihood.labelled_beats
    # L-BFGS opens with a step of length 1, which is far for an exponent.
    scale = 0.2

    def loss(offset: Vector) -> tuple[float, Vector]:
        bits, slopes = likelihood.bits(start + scale * offset)
        change = scale * offset
        return bits.sum() + pull * change @ change, scale * (slopes + 2 * pull * change)

    lowest = np.zeros(len(start))
    lowest[_BIGRAM.index("stay")] = -LARGEST_WEIGHT
    bounds = optimize.Bounds((lowest - start) / scale, (LARGEST_WEIGHT - start) / scale)
    options = {"maxfun": steps, "maxiter": steps}
    best = optimize.minimize(
        loss, np.zeros_like(start), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return likelihood.unpack(start + scale * best.x)
