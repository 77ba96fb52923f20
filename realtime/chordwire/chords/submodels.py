"""The submodels that tie chords to the melody and to the form.

Each is a table of counts of chords, by a context of its own choice and by the scale degree of one
note. To add one, write a class, list it in `SUBMODELS` and train again.
"""

from abc import ABC, abstractmethod
from bisect import bisect
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise
from typing import ClassVar, NamedTuple

from chordwire.chords.frames import RING_BEATS, Frame, Place, Tone

# Leaps beyond a fifth are rare, and are counted as fifths.
WIDEST_STEP = 7
STEPS = 2 * WIDEST_STEP + 1
# Downbeats, middles of bars and the rest.
_STRENGTH = {
    Place.DOWNBEAT: 0,
    Place.MIDDLE: 1,
    Place.SECOND_OF_TWO: 1,
    Place.WEAK: 2,
    Place.UPBEAT: 2,
}
STRENGTHS = 3
# A note struck up to an eighth early is a syncopation: it belongs to the coming beat.
ANTICIPATION_BEATS = 0.6
PHRASE_BARS = 8
HALF_BARS = 1 + 4 * PHRASE_BARS
# A cadence is prepared for up to three bars.
GOAL_BEATS = 13


class Heard(IntEnum):
    """How much of a beat has been heard."""

    NOTHING = 0
    ONSET = 1
    WHOLE = 2
    TAKE = 3  # and all that follows


class Cue(NamedTuple):
    """One observation: a row of the submodel's table, the note it concerns, and its weight."""

    context: int
    tone: Tone | None = None
    weight: float = 1.0


class Submodel(ABC):
    """Says which rows of its table a beat of melody selects."""

    name: ClassVar[str]
    contexts: ClassVar[int]
    needs: ClassVar[Heard]
    pitched: ClassVar[bool] = True

    @abstractmethod
    def cues(self, frame: Frame) -> Iterator[Cue]:
        """Yield the observations in `frame`."""


def _step(semitones: int) -> int:
    return WIDEST_STEP + max(-WIDEST_STEP, min(WIDEST_STEP, semitones))


def _by_strength(frame: Frame, context: int, tone: Tone) -> Iterator[Cue]:
    for place, probability in frame.metre.places:
        yield Cue(context * STRENGTHS + _STRENGTH[place], tone, probability)


def _half_bar(frame: Frame) -> int | None:
    """Count half bars: 0 in a pickup, then through the first phrase, then through any later one."""
    bar = frame.metre.bar
    if bar is None:
        return None
    if bar < 0:
        return 0
    return 1 + int(2 * (bar % PHRASE_BARS + PHRASE_BARS * (bar >= PHRASE_BARS)))


class Melody(Submodel):
    """Every note, by the time it takes up. Long notes are chord tones more often."""

    name, contexts, needs = "melody", 4, Heard.WHOLE

    def cues(self, frame: Frame) -> Iterator[Cue]:
        for tone in frame.sounding:
            beats = (1.0 if tone.offset > 1 - RING_BEATS else tone.offset) - tone.onset
            yield Cue((beats > 0.6) + (beats > 1.3) + (beats > 2.3), tone, tone.share)


class Accent(Submodel):
    """The note on the beat, by the beat's strength and by how the note got there."""

    name, contexts, needs = "accent", 3 * STRENGTHS, Heard.ONSET

    def cues(self, frame: Frame) -> Iterator[Cue]:
        if tone := frame.struck:
            yield from _by_strength(frame, 0, tone)
        elif tone := frame.held:
            yield from _by_strength(frame, 1 + (tone.onset < -ANTICIPATION_BEATS), tone)


class Arrival(Submodel):
    """The note on the beat and the one before it, in order."""

    name, contexts, needs = "arrival", STEPS, Heard.ONSET

    def cues(self, frame: Frame) -> Iterator[Cue]:
        if (tone := frame.struck) and tone.step is not None:
            yield Cue(_step(tone.step), tone)


class Figure(Submodel):
    """Pairs of notes within the beat: leaps outline the chord, and steps pass between its tones."""

    name, contexts, needs = "figure", STEPS, Heard.WHOLE

    def cues(self, frame: Frame) -> Iterator[Cue]:
        for first, second in pairwise(frame.sounding):
            yield Cue(_step(second.step or 0), second, first.share + second.share)


class Approach(Submodel):
    """The last note before the beat, by how long ago it was struck."""

    name, contexts, needs = "approach", 3 * STRENGTHS, Heard.NOTHING

    def cues(self, frame: Frame) -> Iterator[Cue]:
        if (tone := frame.before) and tone.offset > -2:
            age = (tone.onset < -ANTICIPATION_BEATS) + (tone.onset < -1.2)
            yield from _by_strength(frame, age, tone)


class LeadIn(Submodel):
    """The last two notes before the beat, in order: where the melody is heading."""

    name, contexts, needs = "lead_in", STEPS * STRENGTHS, Heard.NOTHING

    def cues(self, frame: Frame) -> Iterator[Cue]:
        if (tone := frame.before) and tone.onset > -1.2 and tone.step is not None:
            yield from _by_strength(frame, _step(tone.step), tone)


class Phrase(Submodel):
    """The place in an eight-bar phrase: dominants close the fourth bar and tonics the eighth."""

    name, contexts, needs, pitched = "phrase", HALF_BARS, Heard.NOTHING, False

    def cues(self, frame: Frame) -> Iterator[Cue]:
        if (half_bar := _half_bar(frame)) is not None:
            yield Cue(half_bar)


class Cadence(Submodel):
    """The note on a strong beat, by its place in the phrase. Openings and closes give the key."""

    name, contexts, needs = "cadence", HALF_BARS + 1, Heard.ONSET

    def cues(self, frame: Frame) -> Iterator[Cue]:
        half_bar, tone = _half_bar(frame), frame.struck or frame.held
        strong = sum(odds for place, odds in frame.metre.places if _STRENGTH[place] < 2)
        if tone and strong:
            # The last row is never counted, so smoothing makes it the mean of the others.
            yield Cue(HALF_BARS if half_bar is None else half_bar, tone, strong)


class Departure(Submodel):
    """The note on the beat and the one after it: a note that is left by a leap is a chord tone."""

    name, contexts, needs = "departure", STEPS, Heard.TAKE

    def cues(self, frame: Frame) -> Iterator[Cue]:
        following = (*frame.tones, frame.after)[bool(frame.struck)]
        if (tone := frame.struck or frame.held) and following:
            yield Cue(_step(following.step or 0), tone)


class Length(Submodel):
    """The note on the beat, by how long it goes on."""

    name, contexts, needs = "length", 4 * STRENGTHS, Heard.TAKE

    def cues(self, frame: Frame) -> Iterator[Cue]:
        if tone := frame.struck or frame.held:
            yield from _by_strength(frame, bisect((0.6, 1.3, 2.3), tone.offset), tone)


class Sequel(Submodel):
    """The first note of the next beat, by the step that leads to it and this beat's strength."""

    name, contexts, needs = "sequel", STEPS * STRENGTHS, Heard.TAKE

    def cues(self, frame: Frame) -> Iterator[Cue]:
        if (tone := frame.after) and tone.onset < 2:
            yield from _by_strength(frame, _step(tone.step or 0), tone)


class Goal(Submodel):
    """The note that the phrase will close on, by the beats still to go: cadences are prepared."""

    name, contexts, needs = "goal", GOAL_BEATS, Heard.TAKE

    def cues(self, frame: Frame) -> Iterator[Cue]:
        # A syncopated close belongs to the beat that it anticipates.
        if (tone := frame.goal) and (beats := int(tone.onset + ANTICIPATION_BEATS)) < GOAL_BEATS:
            yield Cue(beats, tone)


SUBMODELS: dict[str, Submodel] = {
    submodel.name: submodel
    for submodel in (
        Melody(),
        Accent(),
        Arrival(),
        Figure(),
        Approach(),
        LeadIn(),
        Phrase(),
        Cadence(),
        Departure(),
        Length(),
        Sequel(),
        Goal(),
    )
}
