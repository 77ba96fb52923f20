"""Stand-ins for labels: the notes that the whole-file pass finds in plain playing.

It hears the take in three keys, and a note counts if most hearings agree (Radosavovic et al.,
"Data distillation", 2018).
"""

from pathlib import Path

import numpy as np

from chordwire_training.evidence.guessing import guess_notes
from chordwire_training.instrument.clip import Clip, Notes

_LOWERED_SEMITONES = (0, -2, 2)
# A hearing that is in doubt of a note has this much of a vote.
_DOUBTFUL_VOTE = 0.35
_LEAST_VOTE_SHARE = 0.6
_SAME_ONSET_S = 0.04


def guessed_notes(take: Clip, preset: Path) -> Notes:
    """Return the notes that `preset` finds in `take`, with no velocities."""
    return agreed([_hearing(take, semitones, preset) for semitones in _LOWERED_SEMITONES])


def _hearing(take: Clip, semitones: int, preset: Path) -> Notes:
    lowered = take.lowered(semitones)
    pace = take.duration_s / lowered.duration_s
    rows = [
        (n.onset_s * pace, n.offset_s * pace, n.pitch + semitones, 1 if n.sure else _DOUBTFUL_VOTE)
        for n in guess_notes(lowered.audio, preset).notes
    ]
    return np.reshape(rows, (-1, 4))


def agreed(hearings: list[Notes]) -> Notes:
    """Merge rows of onset, offset, pitch and vote into the notes that have enough votes."""
    rows = np.vstack(hearings)
    rows = rows[np.lexsort((rows[:, 0], rows[:, 2].round()))]
    is_new = (np.diff(rows[:, 2].round()) != 0) | (np.diff(rows[:, 0]) > _SAME_ONSET_S)
    notes = [
        (*np.median(same[same[:, 3] == same[:, 3].max(), :3], axis=0), 0)
        for same in np.split(rows, np.flatnonzero(is_new) + 1)
        if same[:, 3].sum() >= _LEAST_VOTE_SHARE * len(hearings)
    ]
    return np.reshape(sorted(notes), (-1, 4))
