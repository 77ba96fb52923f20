"""How real voices reach the accompanist: their errors of pitch and time, and how talk differs.

The numbers are measured on what the transcriber delivers, by `chordwire_training.recipes.singer`.
"""

import functools
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pydantic

from chordwire.kernel import Doubles, Floats
from chordwire.presets import store

# The first estimate of a pitch is as good as that of a whole note of this length.
FIRST_ESTIMATE_S = 0.12
# A pitch curve that wanders adds this share of its spread to the doubt about its note.
WOBBLE_SHARE = 0.8
_CLASSES = np.arange(12, dtype=np.float32)
_FLOOR = 1e-9

# Beyond these, a length, a rest or a glide says no more about talk.
_TALK_LENGTHS_S = (0.05, 1.0)
_TALK_RESTS_S = (0.03, 3.0)
_LEAST_STEADY = 0.15


class Intonation(NamedTuple):
    """How far a heard pitch lies from the one that was meant. The default is a written note's.

    The error is normal, with a part that shrinks as the note goes on, since a voice slides into its
    pitch. A `stray` share of the notes has nothing to do with the melody.
    """

    spread_semitones: float = 0.08
    slide_semitone_s: float = 0.0
    stray: float = 0.0

    def density(
        self, errors_semitones: Floats, length_s: float, wobble_semitones: float = 0.0
    ) -> Floats:
        """Return the density of each error, around the octave, for a note heard for `length_s`."""
        slide = self.slide_semitone_s / max(length_s, FIRST_ESTIMATE_S)
        spread = math.hypot(self.spread_semitones, slide, WOBBLE_SHARE * wobble_semitones)
        return self._density(errors_semitones, spread)

    def _density(self, errors_semitones: Floats, spread: float | Floats) -> Floats:
        peak = (1 - self.stray) / (spread * math.sqrt(math.tau))
        errors = (errors_semitones + 6) % 12 - 6
        return np.asarray(
            peak * np.exp(errors**2 * (-0.5 / spread**2)) + (self.stray / 12 + _FLOOR)
        )

    def likelihoods(self, pitch: float, length_s: float) -> Floats:
        """Return the density of `pitch`, given that each pitch class was meant."""
        return self.density(float(pitch) - _CLASSES, length_s)

    def each_likelihood(self, pitches: Doubles, lengths_s: Doubles) -> Floats:
        """Return the `likelihoods` of many notes, in rows."""
        slides = self.slide_semitone_s / np.maximum(lengths_s, FIRST_ESTIMATE_S)
        spreads = np.hypot(self.spread_semitones, slides, dtype=np.float32)
        return self._density(pitches.astype(np.float32)[:, None] - _CLASSES, spreads[:, None])


class Errors(pydantic.BaseModel):
    """A practised singer's errors, as transcribed."""

    model_config = store.Document.model_config

    spread_semitones: float = pydantic.Field(gt=0)
    slide_semitone_s: float = pydantic.Field(ge=0)
    stray: float = pydantic.Field(gt=0, lt=1)
    onset_spread_s: float = pydantic.Field(gt=0)
    lost: float = pydantic.Field(ge=0, lt=1)  # the share of notes that start no note
    lost_repeats: float = pydantic.Field(ge=0, lt=1)  # the same, on the pitch of the note before
    extra: float = pydantic.Field(ge=0, lt=1)  # notes that were not meant, for each that was


class SingerSettings(store.Document):
    errors: Errors
    singing: list[float]  # weights of `talk_features`, for the log-odds of singing over talk


class Singer(NamedTuple):
    """`steps[mode, degree, next degree]` counts the notes of melodies in major and minor."""

    settings: SingerSettings
    steps: Floats


def talk_features(length_s: float, rest_s: float, steady_share: float) -> tuple[float, ...]:
    """Describe a note and the rest before it. Talk gives short glides with holes between them."""
    (shortest_s, longest_s), (least_s, most_s) = _TALK_LENGTHS_S, _TALK_RESTS_S
    length_s, rest_s = min(max(length_s, shortest_s), longest_s), min(max(rest_s, least_s), most_s)
    return 1.0, math.log(length_s), math.log(rest_s), math.log(steady_share + _LEAST_STEADY)


@functools.cache
def load_singer(name: str | Path = "singer") -> Singer:
    """Read the factory's measurements, or a file of them."""
    stored = store.load("singer", name)
    return Singer(stored.document(SingerSettings), stored.table("steps", (2, 12, 12)))
