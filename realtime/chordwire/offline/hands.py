"""Which hand of a keyboard player takes each note.

A hand stays near where it was, after Nakamura, Ono and Sagayama, "Merged-output HMM for piano
fingering of both hands" (2014). A beam search finds the parting that moves the hands least.
"""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

# The middle lines of the bass and treble staves, where the hands begin.
_HOMES = (50.0, 71.0)
# Costs are in semitones of movement. Each of these is for a semitone too: past E4 in the left hand
# or A3 in the right, which need ledger lines, and past a stretch of an octave.
_LEDGER_PITCHES, _LEDGER_COST = (64, 57), 2.0
_STRETCH_SEMITONES, _STRETCH_COST = 12, 4.0
# A hand goes this share of the way to its new notes, so it rests amid a broken chord.
_FOLLOWING = 0.4
_BEAM = 6


class _Way(NamedTuple):
    cost: float
    left: float
    right: float
    in_left: int
    before: "_Way | None"


def left_hand_counts(strikes: Sequence[Sequence[int]]) -> list[int]:
    """Return how many of each strike's pitches, which rise, belong to the left hand."""
    ways = [_Way(0.0, *_HOMES, 0, None)]
    for pitches in strikes:
        further = (_next(way, pitches, count) for way in ways for count in range(len(pitches) + 1))
        # Ways that leave the hands in the same place have the same future.
        by_place = {
            (round(way.left), round(way.right)): way
            for way in sorted(further, key=lambda way: -way.cost)
        }
        ways = heapq.nsmallest(_BEAM, by_place.values(), key=lambda way: way.cost)
    counts, way = [], ways[0]
    while way.before:
        counts.append(way.in_left)
        way = way.before
    return counts[::-1]


def _next(way: _Way, pitches: Sequence[int], in_left: int) -> _Way:
    low, high = pitches[:in_left], pitches[in_left:]
    ledger = sum(max(pitch - _LEDGER_PITCHES[0], 0) for pitch in low)
    ledger += sum(max(_LEDGER_PITCHES[1] - pitch, 0) for pitch in high)
    (left_cost, left), (right_cost, right) = _moved(way.left, low), _moved(way.right, high)
    cost = way.cost + left_cost + right_cost + _LEDGER_COST * ledger
    return _Way(cost, left, right, in_left, way)


def _moved(place: float, pitches: Sequence[int]) -> tuple[float, float]:
    """Return what playing `pitches` costs a hand, and its new place."""
    if not pitches:
        return 0.0, place
    stretch = max(pitches[-1] - pitches[0] - _STRETCH_SEMITONES, 0)
    cost = sum(abs(pitch - place) for pitch in pitches) + _STRETCH_COST * stretch
    return cost, place + _FOLLOWING * ((pitches[0] + pitches[-1]) / 2 - place)
