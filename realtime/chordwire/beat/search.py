"""One step of the search for the rhythm that a run of onsets was meant to be.

Each guess is a written rhythm with a Kalman filter of its tempo, as in Raphael, "A hybrid graphical
model for rhythmic parsing" (2002). It also remembers its own past, since songs repeat themselves.
"""

import math

import numpy as np
from numpy.typing import NDArray

from chordwire.beat.rhythm import GAP_CLASS_COUNT, LONGEST_GAP_TICKS, TICKS_PER_BEAT
from chordwire.beat.tempo import DUE, PERIOD, RUBATO, STATE_SIZE
from chordwire.kernel import Doubles, Floats, Ints, kernel

# About eight bars of a busy melody.
REMEMBERED_GAPS = 64

GUESS = np.dtype(
    [
        ("weight", "f8"),
        ("state", "f8", STATE_SIZE),
        ("covariance", "f8", (STATE_SIZE, STATE_SIZE)),
        ("looseness", "f8"),  # variance of onsets around their due times, in s^2
        ("feel", "i4"),
        ("bar", "i4"),  # its length in ticks
        ("place", "i4"),  # of the last note, in ticks from the downbeat
        ("parent", "i4"),  # the guess that it grew from, one note earlier
        ("gap", "i4"),  # ticks since that guess's note, or 0 if this onset was an ornament
        ("gaps", "u1", REMEMBERED_GAPS),  # latest first, and 0 beyond the first note
    ],
    align=True,
)
BRANCH = np.dtype(
    [("weight", "f8"), ("best", "f8"), ("parent", "i4"), ("gap", "i4"), ("slot", "i8")]
)
Records = NDArray[np.void]

SLOWEST_BPM = 40.0
FASTEST_BPM = 220.0
# Branches merge when they agree on feel, place, class of gap and tempo to within 9 %.
TEMPO_BINS = 20
SLOTS_PER_PLACE = (GAP_CLASS_COUNT + 1) * TEMPO_BINS

# Onsets a second that belong to no written note: ornaments, and notes that the voice split.
ORNAMENTS_PER_S = 0.02
# Student's t with five degrees of freedom: one stray onset must not end a good guess.
FREEDOM = 5.0
T_PEAK = 0.38
# Looseness follows the last dozen notes, and stays between a keyboard's and a beginner's.
LOOSENESS_RATE = 0.08
TIGHTEST_S = 0.012
LOOSEST_S = 0.06

# Votes of an earlier note for the gap that followed it, against one vote of the tables.
SAME_IN_BEAT_VOTE = 0.02
SAME_IN_BAR_VOTE = 0.1
EVEN_BARS_FACTOR = 2.0
SAME_GAP_FACTOR = 2.0  # for each gap before it that matches too
GAPS_COMPARED = 3


@kernel
def branch(
    guesses: Records,
    onset_s: float,
    gap_odds: Floats,
    gap_classes: Ints,
    accents: Floats,
    strengths: Ints,
    moves: Doubles,
    noises: Doubles,
    votes: Doubles,
    slots: Ints,
    branches: Records,
) -> int:
    """Fill `branches` with each way that a guess can explain the onset, and return their number.

    `slots` holds -1 before and after.
    """
    count = 0
    for parent in range(len(guesses)):
        guess = guesses[parent]
        state, gaps = guess["state"], guess["gaps"]
        elapsed_s = onset_s - state[DUE]
        total_votes = _recall(gaps, guess["bar"], votes)
        odds = gap_odds[guess["feel"], guess["place"], gap_classes[gaps[0] if gaps[0] else -1]]
        strength = strengths[guess["feel"]]
        accent = accents[strength[guess["place"]]]
        tempo = math.log(60 / SLOWEST_BPM / state[PERIOD]) / math.log(FASTEST_BPM / SLOWEST_BPM)
        if not 0 <= tempo < 1:
            continue
        ticks = min(elapsed_s / (state[PERIOD] + state[RUBATO] / 2), 100.0) * TICKS_PER_BEAT
        first, last = max(int(0.75 * ticks) - 1, 1), min(int(1.3 * ticks) + 2, LONGEST_GAP_TICKS)
        for gap in range(first - 1, max(last + 1, first)):
            if gap < first:
                gap = 0
                # An ornament lies within a note, so the next note must still be to come.
                weight = ORNAMENTS_PER_S / (1 + (ticks / TICKS_PER_BEAT) ** 2)
            else:
                error_s, variance = _surprise(guess, onset_s, moves[gap, DUE], noises[gap])
                weight = T_PEAK / math.sqrt(variance) / (1 + error_s**2 / variance / FREEDOM) ** 3
                weight *= (odds[gap] + votes[gap]) / (1 + total_votes)
                weight *= accent[strength[(guess["place"] + gap) % guess["bar"]]]
            weight *= guess["weight"]
            slot = guess["feel"] * gap_odds.shape[1] + (guess["place"] + gap) % guess["bar"]
            slot = slot * SLOTS_PER_PLACE + int(tempo * TEMPO_BINS)
            slot += TEMPO_BINS * (gap_classes[gap] if gap else GAP_CLASS_COUNT)
            if slots[slot] < 0:
                if count == len(branches):
                    continue
                slots[slot] = count
                fresh = branches[count]
                fresh["weight"], fresh["best"], fresh["slot"] = 0.0, -1.0, slot
                count += 1
            merged = branches[slots[slot]]
            merged["weight"] += weight
            if weight > merged["best"]:
                merged["best"], merged["parent"], merged["gap"] = weight, parent, gap
    for index in range(count):
        slots[branches[index]["slot"]] = -1
    return count


@kernel
def _recall(gaps: NDArray[np.uint8], bar: int, votes: Doubles) -> float:
    """Let earlier notes at the last note's place vote for the next gap. Return the votes cast."""
    votes[:] = 0
    total, back = 0.0, 0
    for index in range(REMEMBERED_GAPS - GAPS_COMPARED):
        gap = gaps[index]
        if gap == 0:
            break
        back += int(gap)
        if back % TICKS_PER_BEAT or gap > LONGEST_GAP_TICKS:
            continue
        vote = SAME_IN_BEAT_VOTE
        if back % bar == 0:
            vote = SAME_IN_BAR_VOTE * (1.0 if back % (2 * bar) else EVEN_BARS_FACTOR)
            for earlier in range(GAPS_COMPARED):
                if gaps[index + 1 + earlier] != gaps[earlier]:
                    break
                vote *= SAME_GAP_FACTOR
        votes[gap] += vote
        total += vote
    return total


@kernel
def _surprise(guess: np.void, onset_s: float, row: Doubles, noise: Doubles) -> tuple[float, float]:
    """Return how late the onset is for a guess that moves on by `row`, and the variance of that."""
    state, covariance = guess["state"], guess["covariance"]
    error_s, variance = onset_s, guess["looseness"] + noise[DUE, DUE] * state[PERIOD] ** 2
    for i in range(STATE_SIZE):
        error_s -= row[i] * state[i]
        for j in range(STATE_SIZE):
            variance += row[i] * covariance[i, j] * row[j]
    return error_s, variance


@kernel
def follow(
    guesses: Records, onset_s: float, moves: Doubles, noises: Doubles, work: Doubles
) -> None:
    """Move each guess on by its `gap`, and correct its tempo by the onset."""
    for index in range(len(guesses)):
        guess = guesses[index]
        gap = guess["gap"]
        if gap == 0:
            continue
        state, covariance, gaps = guess["state"], guess["covariance"], guess["gaps"]
        move, scale, moved, gain = moves[gap], state[PERIOD] ** 2, work[-2], work[-1]
        error_s, variance = _surprise(guess, onset_s, move[DUE], noises[gap])
        for i in range(STATE_SIZE):
            moved[i] = 0
            for j in range(STATE_SIZE):
                moved[i] += move[i, j] * state[j]
                work[i, j] = 0
                for k in range(STATE_SIZE):
                    work[i, j] += move[i, k] * covariance[k, j]
        for i in range(STATE_SIZE):
            for j in range(STATE_SIZE):
                covariance[i, j] = noises[gap, i, j] * scale
                for k in range(STATE_SIZE):
                    covariance[i, j] += work[i, k] * move[j, k]
        # An onset far out in the tail moves the tempo less.
        doubt = max((FREEDOM + error_s**2 / variance) / (FREEDOM + 1), 1.0)
        for i in range(STATE_SIZE):
            gain[i] = covariance[i, DUE] / (variance * doubt)
            state[i] = moved[i] + gain[i] * error_s
        for i in range(STATE_SIZE):
            for j in range(STATE_SIZE):
                covariance[i, j] -= gain[i] * gain[j] * variance * doubt
        looseness = guess["looseness"]
        looseness *= 1 + LOOSENESS_RATE * (error_s**2 / variance / doubt - 0.8)
        guess["looseness"] = min(max(looseness, TIGHTEST_S**2), LOOSEST_S**2)
        guess["place"] = (guess["place"] + gap) % guess["bar"]
        for older in range(REMEMBERED_GAPS - 1, 0, -1):
            gaps[older] = gaps[older - 1]
        gaps[0] = gap
