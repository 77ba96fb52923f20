"""Hears held-back playing through two presets, and compares their starts, ends and velocities."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chordwire.kernel import Doubles
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.transcriber import Transcriber
from chordwire_training.evaluation.hearing import CARD_RATE_HZ, LONG_BLOCK_SAMPLES, hear
from chordwire_training.evaluation.notes import match_notes
from chordwire_training.instrument.clip import Clip, Notes
from chordwire_training.verdict import Score, compare

# With fewer, one note more or less would decide.
_FEWEST_NOTES = 10
_ONSET_TOLERANCE_S = 0.05
# Notes this far apart are right or wrong independently.
_PASSAGE_S = 1.5
# The least changes that a player would notice.
_LEAST_F1, _LEAST_ENDS_F1, _LEAST_CORRELATION = 0.01, 0.02, 0.03


class HeldBack(NamedTuple):
    """Sound that training does not see from `start_s` on."""

    take: Clip
    start_s: float = 0.0


def heard_live(take: Clip, preset: Path) -> Notes:
    """Return rows of onset, offset, pitch and velocity, as `live` would send them."""
    transcriber = Transcriber(preset, CARD_RATE_HZ, live=False)
    notes = hear(transcriber, take.audio, ANALYSIS_RATE_HZ, block_samples=LONG_BLOCK_SAMPLES).notes
    return np.array([note[:4] for note in notes]).reshape(-1, 4)


def judge(held: Sequence[HeldBack], new: Sequence[Notes], base: Sequence[Notes]) -> list[Score]:
    """Score what two presets heard in each of `held`; or nothing, if its notes are too few."""
    if sum(np.sum(take.notes[:, 0] >= start_s) for take, start_s in held) < _FEWEST_NOTES:
        return []
    ours, theirs = (
        np.vstack([_counts(*each) for each in zip(held, heard, strict=True)])
        for heard in (new, base)
    )
    scores = [
        compare("note starts", _f1, ours[:, [0, 1]], theirs[:, [0, 1]], least=_LEAST_F1),
        compare("note ends", _f1, ours[:, [0, 2]], theirs[:, [0, 2]], least=_LEAST_ENDS_F1),
    ]
    velocities = np.concatenate([take.notes[:, 3] for take, _ in held])
    if velocities.all() and np.ptp(velocities):
        sums = ours[:, 3:], theirs[:, 3:]
        scores.append(compare("velocities", _correlation, *sums, least=_LEAST_CORRELATION))
    return scores


def _counts(held: HeldBack, heard: Notes) -> Doubles:
    """Return for each passage its notes, right starts and right ends, and sums of velocities."""
    take, start_s = held
    labels = take.notes[take.notes[:, 0] >= start_s]
    heard = heard[heard[:, 0] >= start_s - _ONSET_TOLERANCE_S]
    counts = np.zeros((int((take.duration_s - start_s) / _PASSAGE_S) + 1, 9))

    def passage(notes: Notes) -> np.typing.NDArray[np.intp]:
        return np.clip((notes[:, 0] - start_s) / _PASSAGE_S, 0, len(counts) - 1).astype(np.intp)

    np.add.at(counts[:, 0], np.r_[passage(labels), passage(heard)], 1)
    ended = [label for label, _ in match_notes(labels, heard, ends=True)]
    np.add.at(counts[:, 2], passage(labels)[ended], 1)
    for label, note in match_notes(labels, heard):
        x, y = labels[label, 3], heard[note, 3]
        counts[passage(labels[[label]])[0], [1, *range(3, 9)]] += 1, 1, x, y, x * x, y * y, x * y
    return counts


def _f1(sums: Doubles) -> Doubles:
    return np.asarray(2 * sums[:, 1] / np.maximum(sums[:, 0], 1))


def _correlation(sums: Doubles) -> Doubles:
    count, x, y, xx, yy, xy = sums.T
    spreads = (count * xx - x * x) * (count * yy - y * y)
    return np.asarray((count * xy - x * y) / np.sqrt(np.maximum(spreads, 1)))
