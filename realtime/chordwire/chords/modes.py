"""Dorian, Mixolydian and the blues, derived from what a style knows of major and minor.

Songbooks hold too few modal tunes to count, and seldom name them. But a Dorian tune moves as a
minor one does, and the other two as a major one does, with a few notes and chords exchanged.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from chordwire.chords.counts import normalised, smoothed
from chordwire.chords.states import (
    CHORDS,
    COUNTED_MODES,
    DIMINISHED,
    DOMINANT,
    FAMILIES,
    KIND_TONES,
    MAJOR,
    MINOR,
    MODES,
)
from chordwire.chords.submodels import SUBMODELS
from chordwire.kernel import Floats
from chordwire.music.chords import KINDS

# The odds of each derived mode against the counted ones together. A tune has to insist on its mode.
ODDS = np.array([0.1, 0.04, 0.03], np.float32)
# The counts of minor hold Dorian tunes, and those of major Mixolydian ones. Each keeps only this
# share of the degree that marks the other, by mode and degree.
KEPT = np.ones((len(MODES), 12), np.float32)
KEPT[0, 10], KEPT[1, 9] = 0.6, 0.08
# A chord from outside the mode that has no stand-in keeps this share of its counts.
_OUTSIDER_SHARE = 0.02
_PLAIN_KINDS = [KINDS.index(kind) for kind in ("major", "minor", "dominant", "diminished")]

_NUMERALS = {
    name: 12 * family + root
    for family, names in {
        MAJOR: {"I": 0, "II": 2, "III": 4, "IV": 5, "V": 7, "bVI": 8, "VI": 9, "bVII": 10},
        MINOR: {"ii": 2, "iii": 4, "iv": 5, "v": 7, "vi": 9},
        DOMINANT: {"I7": 0, "II7": 2, "III7": 4, "IV7": 5, "V7": 7, "bVI7": 8, "VI7": 9},
        DIMINISHED: {"ii°": 2, "vii°": 11},
    }.items()
    for name, root in names.items()
}


class _Derivation(NamedTuple):
    """What stands in for the parent mode's degrees and chords, each with its share."""

    parent: int
    degrees: dict[int, dict[int, float]]
    chords: dict[str, dict[str, float]]
    keeps_others: bool = True


_MODAL_CADENCE = {"bVII": 0.65, "v": 0.35}
_DERIVATIONS = (
    _Derivation(
        1,
        {8: {9: 1}, 11: {10: 1}, 5: {5: 0.85, 9: 0.15}},
        {
            "iv bVI bVI7": {"IV": 0.7, "bVII": 0.3},
            "ii°": {"ii": 1},
            "V V7 vii°": _MODAL_CADENCE,
        },
    ),
    _Derivation(
        0,
        {11: {10: 1}, 2: {2: 0.9, 10: 0.1}},
        {"V V7 vii°": _MODAL_CADENCE, "iii III III7": {"v": 0.5, "I": 0.5}, "II II7": {"ii": 1}},
    ),
    _Derivation(
        0,
        {
            2: {2: 0.2, 3: 0.5, 5: 0.3},
            4: {3: 0.55, 4: 0.45},
            5: {5: 0.6, 6: 0.4},
            7: {7: 0.92, 6: 0.08},
            9: {9: 0.3, 10: 0.7},
            11: {10: 1},
        },
        {
            "I I7 iii III III7 vi VI VI7": {"I7": 1},
            "ii II II7 IV IV7 iv bVII": {"IV7": 1},
            "V V7 vii°": {"V7": 0.7, "I7": 0.3},
        },
        keeps_others=False,
    ),
)


def _outside(mode: int) -> Floats:
    """How many tones of each degree chord and kind lie outside the mode's scale."""
    outside = ~np.isin(np.arange(12), MODES[mode].scale)
    by_root = np.array([KIND_TONES @ np.roll(outside, -root) for root in range(12)], np.float32)
    return np.tile(by_root, (len(FAMILIES), 1))


def _maps(mode: int) -> tuple[Floats, Floats]:
    """Return the matrices that take the parent's degrees, and its chords, to the mode's."""
    derivation = _DERIVATIONS[mode - COUNTED_MODES]
    degrees = np.eye(12, dtype=np.float32)
    for degree, shares in derivation.degrees.items():
        degrees[degree] = [shares.get(other, 0) for other in range(12)]
    is_inside = _outside(mode)[np.arange(CHORDS), np.repeat(_PLAIN_KINDS, 12)] == 0
    chords = np.diag(np.where(is_inside & derivation.keeps_others, 1, _OUTSIDER_SHARE))
    for names, stand_ins in derivation.chords.items():
        for name in names.split():
            chords[_NUMERALS[name]] = 0
            chords[_NUMERALS[name], [_NUMERALS[n] for n in stand_ins]] = [*stand_ins.values()]
    return degrees, chords.astype(np.float32)


_MODAL = [
    (mode, derivation.parent, *_maps(mode))
    for mode, derivation in enumerate(_DERIVATIONS, COUNTED_MODES)
]


def shares(counted: Floats) -> Floats:
    """Return the probability of each of `MODES`, given counts of major and minor."""
    return normalised(np.concatenate([smoothed(counted), ODDS]))


def modal_steps(steps: Floats) -> Floats:
    """Return counts of degree after degree, [..., mode, degree, degree], for the derived modes."""
    return np.stack([d.T @ steps[..., parent, :, :] @ d for _, parent, d, _ in _MODAL], axis=-3)


def modal_counts(counts: Mapping[str, Floats]) -> dict[str, Floats]:
    """Return a style's tables, but for `key_changes`, with the derived modes for the counted."""
    tables = {
        "tonality": np.stack([counts["tonality"][parent] @ c for _, parent, _, c in _MODAL]),
        "bigram": np.stack(
            [c.T @ counts["bigram"][:, parent] @ c for _, parent, _, c in _MODAL], 1
        ),
        "continuation": modal_steps(counts["continuation"]),
    }
    kinds = np.stack([counts["kinds"][parent] * (_outside(m) == 0) for m, parent, _, _ in _MODAL])
    kinds *= np.array([np.diagonal(c) for _, _, _, c in _MODAL])[..., None]
    stood_in = np.maximum(tables["tonality"] - kinds.sum(axis=2), 0)
    kinds[:, np.arange(CHORDS), np.repeat(_PLAIN_KINDS, 12)] += stood_in
    tables["kinds"] = kinds
    for name in counts.keys() & SUBMODELS.keys():
        modal = [(d, counts[name][:, :, parent] @ c) for _, parent, d, c in _MODAL]
        pitched = SUBMODELS[name].pitched
        tables[name] = np.stack([d.T @ table if pitched else table for d, table in modal], 2)
        if pitched:
            # Blue notes are reached by other steps than the notes that they stand in for.
            blues = tables[name][:, :, -1]
            contexts = normalised(blues.sum(axis=(1, 2)) + np.float32(1e-6))
            blues[:] = contexts[:, None, None] * blues.sum(axis=0)
    return tables
