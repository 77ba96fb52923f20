"""The submodels' tables: counted on training pieces, smoothed to fit validation pieces."""

from collections.abc import Iterable, Mapping

import numpy as np

from chordwire.kernel import Doubles, Floats
from chordwire.notes.pitch_model import BIGRAM, LEAST_PROBABILITY
from chordwire.notes.submodels import (
    BIGRAM_CELLS,
    CHORD_COUNT,
    HARMONY,
    HARMONY_ROWS,
    SUBMODELS,
    Scan,
)
from chordwire_training.interpolation import fit_linear
from chordwire_training.pitch_model.frames import UNLABELLED, Frames

Counts = dict[str, Doubles]


def count(pieces: Iterable[Frames]) -> Counts:
    """Return [row, outcome] counts for every submodel (silent, sounding) and the chord bigram."""
    scan = Scan(list(SUBMODELS))
    joint = np.zeros(2 * np.prod(scan.shape))
    by_chord = np.zeros((CHORD_COUNT + 1, *HARMONY_ROWS.shape[:1], 2))
    changes = np.zeros((CHORD_COUNT + 1, CHORD_COUNT + 1))
    for frames in pieces:
        lengths = frames.lengths.astype(float)
        cells = 2 * frames.contexts(scan) + frames.sounding
        np.add.at(joint, cells.ravel(), np.repeat(lengths, cells.shape[1]))
        under = (frames.chords == np.arange(CHORD_COUNT + 1)[:, None]) * lengths
        on = under @ frames.sounding
        by_chord += np.stack([under.sum(axis=1, keepdims=True) - on, on], axis=-1)
        np.add.at(changes, (frames.chords[:-1], frames.chords[1:]), 1)
        np.add.at(changes, (frames.chords, frames.chords), lengths - 1)

    counts = {name: np.zeros((model.rows, 2)) for name, model in SUBMODELS.items()}
    for name, table in counts.items():
        np.add.at(table, scan.rows[name], joint.reshape(*scan.shape, 2))
    counts[HARMONY], counts[BIGRAM] = np.zeros((CHORD_COUNT, 2)), np.zeros((2, CHORD_COUNT))
    np.add.at(counts[HARMONY], HARMONY_ROWS.T, by_chord[:UNLABELLED])
    np.add.at(counts[BIGRAM], BIGRAM_CELLS, changes[:UNLABELLED, :UNLABELLED])
    return counts


def smoothed(
    training: Counts, validation: Counts, base: Mapping[str, Floats] | None = None
) -> dict[str, Floats]:
    """Mix each counted table with its unigram, the zerogram and the table of a `base` model."""
    tables = {}
    for name, counts in training.items():
        zerogram = np.full(counts.shape, 1 / counts.shape[1])
        unigram = _shares(counts.sum(axis=0, keepdims=True), zerogram)
        sources = [_shares(counts, unigram), unigram, zerogram]
        if base and name in base:
            sources.append(base[name] if name == BIGRAM else np.c_[1 - base[name], base[name]])
        stacked = np.stack(sources, axis=-1)
        mixed = stacked @ fit_linear(stacked.reshape(-1, len(sources)), validation[name].ravel())
        table = mixed if name == BIGRAM else mixed[:, 1]
        tables[name] = table.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY).astype(np.float32)
    return tables


def _shares(counts: Doubles, fallback: Doubles) -> Doubles:
    """Normalise each row. One that was never seen takes the fallback's."""
    totals = counts.sum(axis=1, keepdims=True)
    return np.where(totals > 0, counts / np.maximum(totals, 1), fallback)
