"""Finds the passages of a take that repeat an earlier one, so that they can share its chords."""

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Floats

# Reaches back over a verse and chorus of 128 bars.
LONGEST_LAG_BEATS = 512
SHORTEST_LAG_BEATS = 12
# The share of two beats' melody that must agree: for an instrument, and for a voice.
ALIKE = (0.85, 0.62)
# A repeat counts once it has agreed as well as this many identical beats would.
SHORTEST_REPEAT_BEATS = 12


def first_hearings(
    melodies: Floats, numbers: NDArray[np.intp], exactness: float
) -> NDArray[np.intp]:
    """Return the beat on which each beat's music was first heard, which may be itself.

    `melodies` holds each beat's share of each pitch class, and `numbers` its place in the bar. The
    Viterbi algorithm finds the best run of lags, with a last state for music that is new.
    """
    alike = exactness * ALIKE[0] + (1 - exactness) * ALIKE[1]
    cost = SHORTEST_REPEAT_BEATS * (1 - alike)
    lags = np.arange(SHORTEST_LAG_BEATS, min(LONGEST_LAG_BEATS, len(melodies)))
    roots, sung = np.sqrt(melodies), melodies.sum(axis=1)
    costs = np.append(np.full(len(lags), cost), 0)
    best, trail = -costs, []
    for beat in range(len(melodies)):
        earlier = np.maximum(beat - lags, 0)
        gains = roots[earlier] @ roots[beat] - alike * np.maximum(sung[earlier], sung[beat])
        # Bar lines may slip in a rest, but not under the melody.
        gains -= (numbers[earlier] != numbers[beat]) * sung[beat]
        leader = int(best.argmax())
        switching = best[leader] - costs
        trail.append((leader, best >= switching))
        best = np.maximum(best, switching) + np.append(np.where(lags > beat, -np.inf, gains), 0)
    firsts, state = np.arange(len(melodies)), int(best.argmax())
    for beat, (leader, stayed) in reversed(list(enumerate(trail))):
        if state < len(lags):
            firsts[beat] -= lags[state]
        state = state if stayed[state] else leader
    for beat, earlier_beat in enumerate(firsts.tolist()):
        firsts[beat] = firsts[earlier_beat]
    return firsts
