"""Voice leading: the notes of a chord that lie closest to those of the last one."""

import functools
import itertools
from typing import NamedTuple

from chordwire.music.chords import Chord

# The upper voices stay between C3, below which chords turn to mud, and C5.
LOWEST_VOICE = 48
HIGHEST_VOICE = 72
# Every chord fits in the octave from C3, so the voices duck no further under a low melody.
LOWEST_CEILING = LOWEST_VOICE + 11
MOST_VOICES = 4
# B1 to B2: below the voices, and high enough for small speakers to suggest.
BASS_RANGE = range(35, LOWEST_VOICE)
BASS_HOME = 42

# Costs, in semitones of motion.
OVER_MELODY_COST = 100.0
SEMITONE_CLASH_COST = 4.0
LOW_SECOND_COST = 3.0
LOW_SECOND_BELOW = 53  # F3, the arranger's low limit for seconds
STRETCH_COST = 1.5  # for each semitone beyond a hand's octave
DRIFT_COST = 0.3  # for each semitone that the top voice sinks below its ceiling


class Voicing(NamedTuple):
    """MIDI numbers: the upper `voices` from low to high, and the two notes of the bass line."""

    voices: tuple[int, ...]
    root: int
    fifth: int


def voice(chord: Chord, previous: Voicing | None, melody_pitch: float | None) -> Voicing | None:
    """Voice `chord` under the melody, moving least from `previous`. None for "no chord"."""
    if chord.root is None:
        return None
    ceiling = HIGHEST_VOICE if melody_pitch is None else round(melody_pitch) - 1
    ceiling = min(max(ceiling, LOWEST_CEILING), HIGHEST_VOICE)
    steps = list(dict.fromkeys(step % 12 for step in chord.intervals))
    pitch_classes = tuple((chord.root + step) % 12 for step in _upper_steps(steps))
    voices = _closest(pitch_classes, previous.voices if previous else (), ceiling)
    near = previous.root if previous else BASS_HOME
    if chord.bass is not None:  # a written bass note is there to be held
        return Voicing(voices, *[_bass(chord.bass, near)] * 2)
    root = _bass(chord.root, near)
    fifth = next((step for step in (7, 6, 8) if step in steps), 0)
    return Voicing(voices, root, _bass((chord.root + fifth) % 12, root))


def _upper_steps(steps: list[int]) -> list[int]:
    """Thin a big chord as a pianist does: the bass has the root, and the fifth says least."""
    thirds = [4] if 5 in steps else []  # a major third would clash with the eleventh
    for spare in (0, *thirds, 7):
        if len(steps) > MOST_VOICES and spare in steps:
            steps = [step for step in steps if step != spare]
    return steps


def _bass(pitch_class: int, near: int) -> int:
    return min((n for n in BASS_RANGE if n % 12 == pitch_class), key=lambda n: abs(n - near))


@functools.lru_cache(maxsize=1024)
def _closest(
    pitch_classes: tuple[int, ...], previous: tuple[int, ...], ceiling: int
) -> tuple[int, ...]:
    places = (range(LOWEST_VOICE + pc, HIGHEST_VOICE + 1, 12) for pc in pitch_classes)
    return min(
        (tuple(sorted(notes)) for notes in itertools.product(*places)),
        key=lambda voices: _motion(previous, voices) + _awkwardness(voices, ceiling),
    )


def _motion(previous: tuple[int, ...], voices: tuple[int, ...]) -> float:
    """Semitones from each note to the nearest in the other chord, so sizes may differ."""
    if not previous:
        return 0.0
    arrivals = sum(min(abs(new - old) for old in previous) for new in voices)
    departures = sum(min(abs(new - old) for new in voices) for old in previous)
    # The ear follows the top voice most.
    return (arrivals + departures + abs(voices[-1] - previous[-1])) / 2


def _awkwardness(voices: tuple[int, ...], ceiling: int) -> float:
    cost = OVER_MELODY_COST if voices[-1] > ceiling else DRIFT_COST * (ceiling - voices[-1])
    cost += STRETCH_COST * max(voices[-1] - voices[0] - 12, 0)
    for lower, upper in itertools.pairwise(voices):
        cost += SEMITONE_CLASH_COST * (upper - lower == 1)
        cost += LOW_SECOND_COST * (upper - lower <= 2 and lower < LOW_SECOND_BELOW)
    return cost
