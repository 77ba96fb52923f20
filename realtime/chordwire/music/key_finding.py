"""The key of each bar, from its notes, its chords and whatever key was written.

A hidden Markov model over the 24 keys, after Temperley's "Music and Probability" (2007). A written
key is evidence and no more, because editors leave "C major" in place and rarely set a mode.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Doubles
from chordwire.music.chords import Chord
from chordwire.music.keys import KEYS, Key
from chordwire.music.song import WrittenChord

# Rough shares of time, by semitones above the tonic, for a major key and then a minor key.
_NOTE_SHARES = (
    (20, 0.4, 15, 0.7, 17, 9, 1, 20, 0.6, 10, 1, 6),
    (20, 0.5, 11, 15, 0.6, 13, 0.6, 19, 5, 2, 9, 3),
)
_MAJOR_CHORD_SHARES = (
    (36, 0.2, 3, 0.4, 1.2, 15, 0.2, 22, 0.5, 1.5, 1.2, 0.3),
    (1, 0.4, 1, 10, 0.1, 2, 0.2, 9, 10, 0.2, 13, 0.1),
)
_MINOR_CHORD_SHARES = (
    (0.4, 0.4, 7, 0.3, 3.5, 0.8, 0.5, 0.5, 0.2, 8, 0.1, 0.5),
    (36, 0.1, 2, 0.1, 0.2, 10, 0.2, 6, 0.1, 0.3, 0.3, 0.4),
)
# Evidence in nats. A bar's notes count as one draw, and its chords as another.
_SIGNATURE_NATS = 0.5  # a bar, for both keys of the written signature
_WRITTEN_MODE_NATS = 0.15  # a bar, for the written one of those two
_CLOSING_NATS = 3.0  # for ending on the tonic chord
_MODULATION_NATS = 14.0  # about eight bars that clearly stand in another key
_NEW_SIGNATURE_NATS = 2.0


def _log_shares(shares: tuple[tuple[float, ...], ...]) -> Doubles:
    """Return [pitch class, key] from shares by degree."""
    return np.log([np.roll(shares[key.minor], key.tonic) for key in KEYS]).T


_NOTES = _log_shares(_NOTE_SHARES)
_TRIADS = np.r_[_log_shares(_MAJOR_CHORD_SHARES), _log_shares(_MINOR_CHORD_SHARES)]
_SHARPS = np.array([key.sharps for key in KEYS])


def chord_evidence(chord: Chord) -> Doubles:
    """Return the nats that a bar of `chord` gives each of `KEYS`."""
    if chord.root is None or not {3, 4} & set(chord.intervals):
        return np.zeros(len(KEYS))
    return np.asarray(_TRIADS[chord.root + 12 * (3 in chord.intervals)])


def infer_keys(
    melody: Doubles,
    chords: Sequence[WrittenChord],
    bar_lines: Doubles,
    written: Sequence[Key | None],
) -> list[Key]:
    """Return a key for each bar. `melody` has rows of start, length and pitch."""
    classes = melody[:, 2].astype(int) % 12
    evidence = _shares_of_bars(melody[:, 0], melody[:, 1], classes, 12, bar_lines) @ _NOTES
    triads = [
        (span.start, span.length, span.chord.root + 12 * (3 in span.chord.intervals))
        for span in chords
        if span.chord.root is not None and {3, 4} & set(span.chord.intervals)
    ]
    if triads:
        starts, lengths, labels = map(np.array, zip(*triads, strict=True))
        evidence += _shares_of_bars(starts, lengths, labels, 24, bar_lines) @ _TRIADS
        evidence[-1, labels[-1]] += _CLOSING_NATS
        if not len(melody):  # a chart that goes round ends on its dominant as often as at home
            evidence[0, labels[0]] += _CLOSING_NATS
    costs = np.full(len(written), _MODULATION_NATS)
    for bar, key in enumerate(written):
        if key is not None:
            evidence[bar, key.sharps == _SHARPS] += _SIGNATURE_NATS
            evidence[bar, KEYS.index(key)] += _WRITTEN_MODE_NATS
        if bar and key != written[bar - 1]:
            costs[bar] = _NEW_SIGNATURE_NATS
    return [KEYS[state] for state in best_path(evidence, costs)]


def best_path(evidence: Doubles, change_costs: Doubles) -> list[int]:
    """Viterbi decoding of `evidence[step, state]`. Any change of state has the step's cost."""
    scores = evidence.copy()
    for step in range(1, len(scores)):
        scores[step] += np.maximum(scores[step - 1], scores[step - 1].max() - change_costs[step])
    path = [int(scores[-1].argmax())]
    for step in range(len(scores) - 1, 0, -1):
        before = scores[step - 1]
        stays = before[path[-1]] >= before.max() - change_costs[step]
        path.append(path[-1] if stays else int(before.argmax()))
    return path[::-1]


def time_in_spans(
    starts: Doubles, lengths: Doubles, labels: NDArray[np.int_], label_count: int, lines: Doubles
) -> Doubles:
    """Return how long each label sounds between each two neighbouring `lines`: [span, label]."""
    # The time sounded before a line x is the sum of (x - edge) over starts, less that over ends.
    edges, signs = np.r_[starts, starts + lengths], np.repeat([1.0, -1.0], len(starts))
    slopes, offsets = np.zeros((2, len(lines) + 1, label_count))
    cells = np.searchsorted(lines, edges), np.tile(labels, 2)
    np.add.at(slopes, cells, signs)
    np.add.at(offsets, cells, signs * edges)
    sounded = slopes.cumsum(axis=0)[:-1] * lines[:, None] - offsets.cumsum(axis=0)[:-1]
    return np.asarray(np.diff(sounded, axis=0).round(6))


def _shares_of_bars(
    starts: Doubles, lengths: Doubles, labels: NDArray[np.int_], label_count: int, lines: Doubles
) -> Doubles:
    return time_in_spans(starts, lengths, labels, label_count, lines) / np.diff(lines)[:, None]
