"""Interpolation weights that make validation pieces most likely, with their chords hidden.

Expectation-maximization: the forward-backward algorithm (Rabiner, 1989) says which chords were
probably sounding, and the weights are then fitted as if those had been counted.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from chordwire.kernel import Doubles, Floats, kernel
from chordwire.music.pitch import PITCH_COUNT
from chordwire.notes.pitch_model import BIGRAM, LARGEST_WEIGHT, Interpolation, PitchModel
from chordwire.notes.submodels import BIGRAM_CELLS, CHORD_COUNT, HARMONY, HARMONY_ROWS, Scan
from chordwire_training.interpolation import fit_linear, fit_log_linear, mix_log_linear
from chordwire_training.pitch_model.frames import UNLABELLED, Frames, Indices

# The first round starts from the chord labels, so a few more settle the third decimal.
_ROUNDS = 4


def fit_weights(
    names: Sequence[str],
    tables: Mapping[str, Floats],
    validation: Sequence[Frames],
    interpolation: Interpolation,
) -> PitchModel:
    """Return the model that interpolates the named submodels."""
    scan = Scan(names)
    # A cell is a context, a pitch class and an outcome. Each piece says which its runs hold.
    cell_shape = (int(np.prod(scan.shape)), 12, 2)
    pieces = [_cells(frames, scan) for frames in validation]
    chances = np.empty((cell_shape[0], CHORD_COUNT, len(names)))
    for index, name in enumerate(names):
        rows = np.arange(CHORD_COUNT) if name == HARMONY else scan.rows[name].reshape(-1, 1)
        chances[..., index] = tables[name][rows]
    cases = np.stack([1 - chances, chances], axis=-1).reshape(-1, len(names), 2)
    bigram = tables[BIGRAM][BIGRAM_CELLS].astype(float)
    label_shares = np.r_[np.eye(CHORD_COUNT), np.full((1, UNLABELLED), 1 / CHORD_COUNT)]

    scores = None
    for _ in range(_ROUNDS if HARMONY in names and len(names) > 1 else 1):
        by_chord = np.zeros((np.prod(cell_shape), CHORD_COUNT))
        for frames, cells in zip(validation, pieces, strict=True):
            holds = _incidence(cells, len(by_chord))
            if scores is None:
                by_chord += holds.T @ (label_shares[frames.chords] * frames.lengths[:, None])
            else:
                by_chord += holds.T @ _chord_counts(holds @ scores, frames.lengths, bigram)
        counts = np.zeros((cell_shape[0], CHORD_COUNT, 2))
        for pitch_class, rows in enumerate(HARMONY_ROWS[:12]):
            counts[:, rows] += by_chord.reshape(*cell_shape, -1)[:, pitch_class].swapaxes(1, 2)
        weights, log_chances = _fit(cases, counts.reshape(-1, 2), interpolation)
        by_row = log_chances.reshape(-1, CHORD_COUNT, 2)[:, HARMONY_ROWS[:12]]
        scores = by_row.swapaxes(2, 3).reshape(-1, CHORD_COUNT)
    return PitchModel(dict(zip(names, weights.tolist(), strict=True)), tables, interpolation)


def _fit(cases: Doubles, counts: Doubles, interpolation: Interpolation) -> tuple[Doubles, Doubles]:
    """Return the weights, and the log-probabilities [case, outcome] that they give."""
    seen = counts.any(axis=1)
    if interpolation == "linear":
        likelihoods = cases[seen].swapaxes(1, 2).reshape(-1, cases.shape[1])
        weights = fit_linear(likelihoods, counts[seen].ravel())
        return weights, np.log(weights @ cases)
    weights = fit_log_linear(np.log(cases[seen]), counts[seen], limit=LARGEST_WEIGHT)
    return weights, mix_log_linear(np.log(cases), weights)


def _cells(frames: Frames, scan: Scan) -> Indices:
    cells = (12 * frames.contexts(scan) + np.arange(PITCH_COUNT) % 12) * 2 + frames.sounding
    return np.asarray(cells, np.min_scalar_type(cells.max()))


def _incidence(cells: Indices, cell_count: int) -> sparse.csr_array:
    row_starts = np.arange(len(cells) + 1) * PITCH_COUNT
    return sparse.csr_array(
        (np.ones(cells.size), cells.ravel(), row_starts), shape=(len(cells), cell_count)
    )


def _chord_counts(log_likelihoods: Doubles, lengths: Indices, bigram: Doubles) -> Doubles:
    """Return how many frames of each run are expected under each chord."""
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True))
    return _forward_backward(likelihoods, np.repeat(np.arange(len(lengths)), lengths), bigram)


@kernel
def _forward_backward(likelihoods: Doubles, runs: Indices, bigram: Doubles) -> Doubles:
    forward = np.empty((len(runs), CHORD_COUNT), np.float32)
    belief = np.full(CHORD_COUNT, 1 / CHORD_COUNT)
    for frame in range(len(runs)):
        belief = (belief @ bigram) * likelihoods[runs[frame]]
        belief /= belief.sum()
        forward[frame] = belief
    counts = np.zeros_like(likelihoods)
    backward = np.ones(CHORD_COUNT)
    for frame in range(len(runs) - 1, -1, -1):
        posterior = forward[frame] * backward
        counts[runs[frame]] += posterior / posterior.sum()
        backward = bigram @ (backward * likelihoods[runs[frame]])
        backward /= backward.sum()
    return counts
