"""The pitch submodels of Raczyński and Vincent, and how they read a frame.

A frame is read from the lowest pitch up. At each pitch a submodel picks a row of its table, which
holds the probability that the pitch sounds. It may go by what it remembers of the pitches below
and by the distance to the nearest pitch of the frame before. To add one, write a class and list it
in `SUBMODELS`: the trainer and the live filter both run from these definitions.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from chordwire.errors import ChordwireError
from chordwire.kernel import Ints
from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT

# Two octaves is past any voice's leap. One more stands for a frame before that was silent.
FARTHEST_SEMITONES = 24
AFTER_SILENCE = FARTHEST_SEMITONES + 1
DISTANCES = AFTER_SILENCE + 1
FINGERS = 10

# The harmony submodel reads the hidden chord and no frame. The twelve major triads come first.
HARMONY = "harmony"
CHORD_COUNT = 24
_MODES, _ROOTS = np.divmod(np.arange(CHORD_COUNT), 12)
# Its rows go by the chord's mode and the interval above its root: [key of the piano, chord].
HARMONY_ROWS = 12 * _MODES + (LOWEST_PITCH + np.arange(PITCH_COUNT)[:, None] - _ROOTS) % 12
# The chord bigram is tied the same way, since no key is modelled: [chord, next chord].
BIGRAM_CELLS = (_MODES[:, None], 12 * _MODES + (_ROOTS - _ROOTS[:, None]) % 12)


class Submodel(ABC):
    """Picks one of `rows` contexts for each pitch."""

    name: ClassVar[str]
    letter: ClassVar[str]
    rows: ClassVar[int]

    def remember(self, memory: int, sounds: bool) -> int:
        """Return the memory for the next pitch up. It is 0 at the lowest pitch."""
        return 0

    @abstractmethod
    def row(self, memory: int, distance: Ints) -> Ints | int:
        """Return the row, for each distance in semitones to the frame before."""


class Duration(Submodel):
    """Whether the pitch sounded in the frame before."""

    name, letter, rows = "duration", "D", 2

    def row(self, memory: int, distance: Ints) -> Ints:
        return np.asarray(distance == 0, np.int32)


class Voice(Submodel):
    """How far a voice would have to move to reach the pitch."""

    name, letter, rows = "voice", "V", DISTANCES

    def row(self, memory: int, distance: Ints) -> Ints:
        return distance


class _Remembering(Submodel):
    def row(self, memory: int, distance: Ints) -> int:
        return memory


class Polyphony(_Remembering):
    """How many pitches sound below."""

    name, letter, rows = "polyphony", "P", FINGERS + 1

    def remember(self, memory: int, sounds: bool) -> int:
        return min(memory + sounds, FINGERS)


class Neighbour(_Remembering):
    """Whether the pitches a semitone (1) and a tone (2) below sound."""

    name, letter, rows = "neighbour", "N", 4

    def remember(self, memory: int, sounds: bool) -> int:
        return (2 * memory + sounds) % self.rows


class Bernoulli(_Remembering):
    """The reference that knows nothing: one probability for all pitches."""

    name, letter, rows = "bernoulli", "B", 1


class PitchBernoulli(_Remembering):
    """The reference with one probability for each pitch."""

    name, letter, rows = "register", "PB", PITCH_COUNT

    def remember(self, memory: int, sounds: bool) -> int:
        return min(memory + 1, PITCH_COUNT - 1)


SUBMODELS: dict[str, Submodel] = {
    submodel.name: submodel
    for submodel in (Duration(), Voice(), Polyphony(), Neighbour(), Bernoulli(), PitchBernoulli())
}
TABLE_ROWS = {HARMONY: CHORD_COUNT} | {name: model.rows for name, model in SUBMODELS.items()}


def parse_submodels(text: str) -> list[str]:
    """Read names between commas or spaces."""
    names = list(dict.fromkeys(text.lower().replace(",", " ").split()))
    for name in names or [text]:
        if name not in TABLE_ROWS:
            raise ChordwireError(no_submodel(name))
    return names


def no_submodel(name: str) -> str:
    """Return what to tell someone who asked for `name`."""
    return f"there is no submodel {name!r}: choose from {', '.join(TABLE_ROWS)}"


class Scan:
    """Several submodels joined into one automaton, so that a pitch costs one look-up for them all.

    `steps[state, sounds]` is the next state, starting from 0. `rows[name][state, distance]` is
    each submodel's row. Harmony is passed over if named.
    """

    def __init__(self, names: Sequence[str]) -> None:
        models = [SUBMODELS[name] for name in names if name != HARMONY]
        states = [(0,) * len(models)]
        numbers, steps = {states[0]: 0}, []
        for memories in states:  # grows as new states are reached
            for sounds in (False, True):
                after = tuple(m.remember(x, sounds) for m, x in zip(models, memories, strict=True))
                if after not in numbers:
                    numbers[after] = len(states)
                    states.append(after)
                steps.append(numbers[after])
        self.steps: Ints = np.array(steps, np.int32).reshape(-1, 2)
        self.shape = (len(states), DISTANCES)
        self.rows = {model.name: np.empty(self.shape, np.int32) for model in models}
        distances = np.arange(DISTANCES, dtype=np.int32)
        for state, memories in enumerate(states):
            for model, memory in zip(models, memories, strict=True):
                self.rows[model.name][state] = model.row(memory, distances)
