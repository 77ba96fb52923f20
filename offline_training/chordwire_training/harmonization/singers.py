"""Measures how the transcriber delivers real singing, and passes lead sheets through the same."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from chordwire.chords.singer import Errors, Intonation, talk_features
from chordwire.kernel import Doubles

# A heard note that starts this near a written one is that note.
SAME_ONSET_S = 0.1
# A singer holds a note on for up to this long past its written end, if there is room.
HELD_ON_S = 0.3
# How far a note that was not meant lies from the one that it splits.
EXTRA_SPREAD_SEMITONES = 1.2
_MAD_TO_SPREAD = 1.4826


class Labelled(NamedTuple):
    """Rows that open with onset, offset and pitch: as they were heard, and as they were meant."""

    heard: Doubles
    meant: Doubles


def measure_errors(clips: Sequence[Labelled]) -> Errors:
    """Fit the errors by maximum likelihood, each clip against its own tuning and lead."""
    lengths_s, misses, lateness_s, found, repeats = [], [], [], [], []
    for heard, meant in clips:
        overlaps = np.minimum(heard[:, 1:2], meant[:, 1]) - np.maximum(heard[:, :1], meant[:, 0])
        errors = (heard[:, 2] - meant[overlaps.argmax(axis=1), 2] + 6) % 12 - 6
        misses.append(errors - np.median(errors))
        lengths_s.append(heard[:, 1] - heard[:, 0])
        apart_s = heard[:, :1] - meant[:, 0]
        nearest_s = apart_s[np.abs(apart_s).argmin(axis=0), np.arange(len(meant))]
        found.append(np.abs(nearest_s) < SAME_ONSET_S)
        lateness_s.append(nearest_s[found[-1]] - np.median(nearest_s))
        repeats.append(np.diff(meant[:, 2], prepend=0) == 0)
    miss, length_s, is_found, is_repeat = map(np.concatenate, (misses, lengths_s, found, repeats))
    lengths, which = np.unique(length_s.round(2), return_inverse=True)

    def nats(logs: Doubles) -> float:
        density = Intonation(*np.exp(logs)).density
        return -sum(np.log(density(miss[which == i], s)).sum() for i, s in enumerate(lengths))

    fit = optimize.minimize(nats, np.log([0.2, 0.05, 0.05]), method="Nelder-Mead", tol=1e-3)
    values = (
        *np.exp(fit.x),
        _MAD_TO_SPREAD * np.median(np.abs(np.concatenate(lateness_s))),
        1 - is_found[~is_repeat].mean(),
        1 - is_found[is_repeat].mean(),
        (len(miss) - is_found.sum()) / len(is_found),
    )
    return Errors(**dict(zip(Errors.model_fields, np.round(values, 3).tolist(), strict=True)))


def fit_singing(sung: Sequence[Doubles], spoken: Sequence[Doubles]) -> list[float]:
    """Fit the log-odds of singing over talk by logistic regression, with both equally likely.

    A clip has rows of onset, offset, pitch and the share of the note that is steady.
    """

    def described(clips: Sequence[Doubles]) -> Doubles:
        return np.array(
            [
                talk_features(offset_s - onset_s, onset_s - ended_s, steady_share)
                for notes in clips
                for (onset_s, offset_s, _, steady_share), ended_s in zip(
                    notes, [-np.inf, *notes[:, 1]], strict=False
                )
            ]
        )

    singing, talk = described(sung), described(spoken)

    def nats(weights: Doubles) -> float:
        return float(
            np.logaddexp(0, -singing @ weights).mean() + np.logaddexp(0, talk @ weights).mean()
        )

    weights: list[float] = optimize.minimize(nats, np.zeros(singing.shape[1])).x.round(2).tolist()
    return weights


def sing(melody: Doubles, bpm: float, errors: Errors, rng: np.random.Generator) -> Doubles:
    """Return rows of onset, offset and pitch as they would be heard, for a melody in beats."""
    onsets_s, lengths_s = melody[:, :2].T * 60 / bpm
    offsets_s = onsets_s + lengths_s + rng.uniform(0, HELD_ON_S, len(melody))
    is_repeat = np.diff(melody[:, 2], prepend=0) == 0
    is_kept = rng.random(len(melody)) > np.where(is_repeat, errors.lost_repeats, errors.lost)
    onsets_s = onsets_s + rng.normal(0, errors.onset_spread_s, len(melody))
    notes = np.column_stack([onsets_s, offsets_s, melody[:, 2]])
    extra = notes[rng.random(len(notes)) < errors.extra]
    extra[:, 0] += rng.uniform(0.1, 0.8, len(extra)) * (extra[:, 1] - extra[:, 0])
    extra[:, 2] += rng.normal(0, EXTRA_SPREAD_SEMITONES, len(extra))
    notes = np.vstack([notes[is_kept], extra])
    notes = notes[notes[:, 0].argsort()]
    notes[:, 1] = np.maximum(np.minimum(notes[:, 1], np.append(notes[1:, 0], np.inf)), notes[:, 0])
    slides = errors.slide_semitone_s / np.maximum(notes[:, 1] - notes[:, 0], 0.08)
    notes[:, 2] += rng.normal(0, np.hypot(errors.spread_semitones, slides))
    notes[:, 2] += rng.uniform(-3, 3, len(notes)) * (rng.random(len(notes)) < errors.stray)
    return notes
