"""What a note says about its place in the bar, whatever the tempo.

A log-linear model scores each sixteenth of the bar by the gaps and intervals around the note. It is
fitted to tell the true bar lines from shifted ones over many notes (Lafferty, McCallum and Pereira,
"Conditional random fields", 2001), which counts of single notes do poorly in syncopated songs.
"""

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Doubles

# A note is judged with the three before it and the one after it.
CONTEXT_NOTES = 5
# Gaps lie in classes: a sixteenth, an eighth, and so on to a bar or more.
_GAP_EDGES_BEATS = (0.37, 0.62, 0.87, 1.25, 1.75, 2.5, 4.0)
_COARSE_GAPS = np.array([0, 1, 2, 2, 3, 3, 4, 4])
# Wide leaps, thirds and steps, down and up, and the repeated note.
_INTERVAL_EDGES_SEMITONES = (-4.5, -2.6, -0.7, 0.7, 2.6, 4.5)
_DIRECTIONS = np.array([0, 0, 0, 1, 2, 2, 2])
_HEIGHT_EDGES_SEMITONES = (-2.5, -1.0, 1.0, 2.5)
_SIZES = (8, 8, 25, 25, 7, 7, 9, 14, 5)
_FIRST_ROWS = np.cumsum((0, *_SIZES[:-1]))
FEATURES = sum(_SIZES)

# The metres that have weights: beats in a bar, and whether they divide in three.
METRES = ((4, False), (3, False), (2, True))
# Weights are kept for four places in each beat, or for three.
DIVISIONS = {False: 4, True: 3}
PLACES = tuple(beats * DIVISIONS[swung] for beats, swung in METRES)


def features(gaps_beats: Doubles, pitches: Doubles) -> NDArray[np.intp]:
    """Return the rows of the weights that the last note but one selects.

    The last axis of `pitches` holds `CONTEXT_NOTES` notes, and that of `gaps_beats` the gaps
    between them. Other axes broadcast.
    """
    gaps = np.searchsorted(_GAP_EDGES_BEATS, gaps_beats)
    earlier, before, after = gaps[..., -3], gaps[..., -2], gaps[..., -1]
    intervals = np.searchsorted(_INTERVAL_EDGES_SEMITONES, np.diff(pitches))
    arriving, leaving = intervals[..., -2], intervals[..., -1]
    rows = np.empty((*gaps.shape[:-1], len(_SIZES)), np.intp)
    for column, values in enumerate(
        (
            before,
            after,
            5 * _COARSE_GAPS[before] + _COARSE_GAPS[after],
            5 * _COARSE_GAPS[earlier] + _COARSE_GAPS[before],
            arriving,
            leaving,
            3 * _DIRECTIONS[arriving] + _DIRECTIONS[leaving],
            2 * arriving + (after > 2),
            np.searchsorted(_HEIGHT_EDGES_SEMITONES, pitches[..., -2] - pitches.mean(axis=-1)),
        )
    ):
        rows[..., column] = values
    rows += _FIRST_ROWS
    return rows
