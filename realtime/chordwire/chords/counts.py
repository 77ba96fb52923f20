"""From counts to smoothed probabilities.

A sparse row falls back on a simpler table, as if `smoothing` more beats had been counted there.
"""

import numpy as np

from chordwire.chords.frames import Place
from chordwire.chords.states import CHORDS, FAMILIES
from chordwire.chords.submodels import SUBMODELS
from chordwire.kernel import Floats
from chordwire.music.chords import KINDS

# Enough to keep an unseen event possible, and too little to outweigh one song.
BACKOFF_BEATS = 8.0
# Songs repeat themselves, so even a short row of counts needs a song's worth of doubt.
TIED_BACKOFF_BEATS = 100.0
# The axes are explained in docs/reference/styles.md.
SHAPES = {
    "tonality": (2, CHORDS),
    "bigram": (len(Place), 2, CHORDS, CHORDS),
    "key_changes": (2, 2, 12),
    "kinds": (2, CHORDS, len(KINDS)),
    "continuation": (3, 2, 12, 12),
} | {name: (s.contexts, 12 if s.pitched else 1, 2, CHORDS) for name, s in SUBMODELS.items()}

_ROOTS = np.arange(CHORDS) % 12
_FAMILIES = np.arange(CHORDS) // 12
_ABOVE_ROOT = (np.arange(12)[:, None] - _ROOTS) % 12  # by the note's degree and the chord
_TIES = np.zeros((12, CHORDS, len(FAMILIES), 12), np.float32)
_TIES[np.arange(12)[:, None], np.arange(CHORDS), _FAMILIES, _ABOVE_ROOT] = 1


def normalised(weights: Floats) -> Floats:
    """Scale the last axis to sum to 1."""
    total: Floats = weights.sum(axis=-1, keepdims=True)
    return weights / total


def smoothed(counts: Floats, simpler: Floats | None = None, beats: float = BACKOFF_BEATS) -> Floats:
    """Return probabilities along the last axis, falling back on `simpler` or on a uniform table."""
    prior = np.float32(1 / counts.shape[-1]) if simpler is None else normalised(simpler)
    return normalised(counts + np.float32(beats) * prior)


def chords_given_cue(counts: Floats, tonality: Floats, smoothing: float) -> Floats:
    """Return P(chord | context, degree, mode) for a submodel's counts."""
    if counts.shape[1] == 1:
        return smoothed(counts, tonality, smoothing)
    # Chords of one family treat each interval above their root alike, on any degree.
    tied = np.tensordot(counts.sum(axis=2), _TIES, 2)
    in_any_context = smoothed(tied.sum(axis=0))
    by_interval = tonality * in_any_context[_FAMILIES, _ABOVE_ROOT][:, None]
    pooled = smoothed(counts.sum(axis=0), by_interval, smoothing)
    # A context bears on an interval in the same way too: no leap leaves a passing note.
    contexts = smoothed(tied.transpose(1, 2, 0), tied.sum(axis=(1, 2)) + 1, TIED_BACKOFF_BEATS)
    by_context = contexts[_FAMILIES, _ABOVE_ROOT].transpose(2, 0, 1)[:, :, None]
    return smoothed(counts, pooled * by_context, smoothing)


def cue_ratios(counts: Floats, tonality: Floats, smoothing: float) -> Floats:
    """Return the log-likelihood ratio of a cue, by context, degree, mode and chord.

    It is what the cue says of the chord within a key, plus what it says of the key. Weighting the
    two apart would let a far key win, since there a plain note is strong evidence of a rare chord.
    """
    chord = np.log(chords_given_cue(counts, tonality, smoothing) / tonality)
    degrees = counts.sum(axis=3).transpose(0, 2, 1)
    scale = smoothed(degrees, smoothed(degrees.sum(axis=0)), TIED_BACKOFF_BEATS)
    key = np.log(scale * counts.shape[1]).transpose(0, 2, 1)[..., None]
    return np.broadcast_to(chord + key, (len(counts), 12, *tonality.shape))


def next_chords(bigram: Floats, tonality: Floats, smoothing: float) -> Floats:
    """Return P(chord | place, mode, chord before)."""
    same = np.eye(CHORDS, dtype=np.float32)
    moves, stays = bigram * (1 - same), np.einsum("pmcc->pmc", bigram)
    # Root movements between two families are alike on any degree: ii-V teaches vi-II.
    movement = (_FAMILIES[:, None], _FAMILIES, (_ROOTS - _ROOTS[:, None]) % 12)
    tied = np.ones((len(FAMILIES), len(FAMILIES), 12), np.float32)
    np.add.at(tied, movement, moves.sum(axis=(0, 1)))
    by_movement = tied[movement] * np.sqrt(tonality)[:, None] * (1 - same)
    moving = smoothed(moves, smoothed(moves.sum(axis=0), by_movement, smoothing), smoothing)
    choices = np.stack([stays, moves.sum(axis=3)], axis=-1)
    staying = smoothed(choices, smoothed(choices.sum(axis=(1, 2), keepdims=True)), smoothing)
    table: Floats = staying[..., :1] * same + staying[..., 1:] * moving
    return table


def next_keys(key_changes: Floats, leap_odds: Floats) -> Floats:
    """Return P(key | key before), by mode * 12 + tonic. Any key may follow, by its mode's odds."""
    interval = (np.arange(12) - np.arange(12)[:, None]) % 12
    counted = key_changes[:, :, interval].transpose(0, 2, 1, 3).reshape(24, 24)
    stays = np.eye(12 * len(leap_odds), dtype=np.float32)
    counted = np.pad(counted, (0, len(stays) - len(counted)))
    return normalised(smoothed(counted, stays, 1000) + np.repeat(leap_odds, 12))
