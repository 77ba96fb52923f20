"""Fits a style's weights on songs that its tables were not counted on."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from chordwire.chords import counts as tables
from chordwire.chords.filter import ChordFilter, Timing
from chordwire.chords.memory import BEATS
from chordwire.chords.model import HEARD, ChordModel
from chordwire.chords.states import named_from_c
from chordwire.chords.submodels import SUBMODELS, Submodel
from chordwire.chords.weights import BigramWeights, MemoryWeights, SubmodelWeights, Weights
from chordwire_training.harmonization.counting import Counts, count
from chordwire_training.harmonization.exponents import FITTED_BEATS, Vector, fit_exponents
from chordwire_training.harmonization.songs import Song

SMOOTHINGS_BEATS = [2.0**power for power in range(2, 15)]
# A fit on more beats than this takes longer and comes out the same.
MEMORY_FIT_BEATS = 5000
# Log-odds are far from zero, so they are held much less tightly than exponents.
MEMORY_PULL_BEATS = 1.0
# The submodels overlap, so each starts with a small say.
FIRST_EXPONENT = 0.15


def _unfitted(submodel: Submodel) -> SubmodelWeights:
    uses = [use for use, heard in HEARD.items() if submodel.needs <= heard]
    return SubmodelWeights(**dict.fromkeys(uses, FIRST_EXPONENT))


UNFITTED = Weights(
    submodels={name: _unfitted(submodel) for name, submodel in SUBMODELS.items()},
    bigram=BigramWeights(stay=-0.2),
    memory=MemoryWeights(),
)


def _table_nats(name: str, counts: Counts, held_back: Counts, smoothing: float) -> float:
    table = tables.next_chords if name == "bigram" else tables.chords_given_cue
    odds = table(counts[name], tables.smoothed(counts["tonality"]), smoothing)
    return -float((held_back[name] * np.log(odds)).sum())


def held_back_nats(counts: Counts, held_back: Counts, weights: Weights) -> float:
    """Return how badly the tables, each on its own, predict the `held_back` counts."""
    parts = weights.submodels | {"bigram": weights.bigram}
    return sum(_table_nats(name, counts, held_back, part.smoothing) for name, part in parts.items())


def fit_smoothing(counts: Counts, held_back: Counts, weights: Weights) -> Weights:
    """Give each table the smoothing under which it best predicts the `held_back` counts."""

    def best(name: str) -> float:
        return min(SMOOTHINGS_BEATS, key=lambda beats: _table_nats(name, counts, held_back, beats))

    return Weights(
        submodels={
            name: submodel.model_copy(update={"smoothing": best(name)})
            for name, submodel in weights.submodels.items()
        },
        bigram=BigramWeights(**dict(weights.bigram) | {"smoothing": best("bigram")}),
        memory=weights.memory,
        network=weights.network,
    )


def fit_memory(model: ChordModel, songs: Sequence[Song]) -> MemoryWeights:
    """Fit how far to trust each earlier beat, starting from the memory weights of `model`."""
    start = np.array([weight for _, weight in model.weights.memory or MemoryWeights()])
    # Column 0 is the present belief, which has no resemblances and so a log-odds of 0.
    resemblances = np.zeros((MEMORY_FIT_BEATS, len(start), 1 + BEATS), np.float32)
    right = np.zeros((MEMORY_FIT_BEATS, 1 + BEATS), np.float32)
    beats = 0
    for song in (song.opening(FITTED_BEATS) for song in songs):
        chord_filter = ChordFilter(model)
        for index, (frame, (_, tonic, chord)) in enumerate(
            zip(song.frames, song.states, strict=True)
        ):
            if chord >= 0 and beats < MEMORY_FIT_BEATS:
                # Thirds, so that neither timing keeps to one place in bars of two or four.
                timing: Timing = "follow" if (index + index // 4) % 3 else "ahead"
                opinions = chord_filter.opinions(chord_filter.belief(frame, timing))
                right[beats, : len(opinions)] = opinions[:, named_from_c(tonic, chord)]
                shared = chord_filter.memory.resemblances(frame, timing == "follow")
                resemblances[beats, :, 1 : len(opinions)] = shared
                beats += 1
            chord_filter.advance(frame)
        if beats == MEMORY_FIT_BEATS:
            break
    resemblances, right = resemblances[:beats], right[:beats]
    pull = MEMORY_PULL_BEATS / beats

    def loss(weights: Vector) -> tuple[float, Vector]:
        logs = np.where(right > 0, weights.astype(np.float32) @ resemblances, -np.inf)
        trust = special.softmax(logs, axis=1)
        likelihood = (trust * right).sum(axis=1, keepdims=True)
        slopes = np.einsum("bwl,bl->w", resemblances, trust * (1 - right / likelihood)) / beats
        change = weights - start
        nats = -np.log(likelihood).mean(dtype=float)
        return nats + pull * change @ change, slopes + 2 * pull * change

    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxfun": 60})
    return MemoryWeights(**dict(zip(MemoryWeights.model_fields, best.x.round(2), strict=True)))


def fit_weights(counts: Counts, songs: Sequence[Song], start: Weights, *, steps: int) -> Weights:
    """Fit smoothing, then exponents, then memory, all on `songs`."""
    weights = fit_smoothing(counts, count(songs), start)
    weights = fit_exponents(ChordModel(counts, weights), songs, steps=steps)
    return weights.model_copy(update={"memory": fit_memory(ChordModel(counts, weights), songs)})
