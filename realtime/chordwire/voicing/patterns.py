"""Rhythm patterns, as a style's YAML describes them."""

from typing import Literal, Self

import pydantic

# Four bars of sixteenths in both hands.
MOST_STROKES = 128
LONGEST_CYCLE_BEATS = 32

Hand = Literal["chord", "low", "middle", "high", "root", "fifth"]
BASS_PARTS = ("root", "fifth")

_STRICT = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Stroke(pydantic.BaseModel):
    """What to `play` at a `beat` of the pattern, counted from 0, and for how many beats.

    `chord` is all the upper voices, and `low`, `middle` and `high` are parts of it. `root` and
    `fifth` are bass notes.
    """

    model_config = _STRICT

    beat: float = pydantic.Field(ge=0, lt=LONGEST_CYCLE_BEATS)
    length: float = pydantic.Field(gt=0, le=LONGEST_CYCLE_BEATS)
    play: Hand = "chord"
    velocity: int = pydantic.Field(default=64, ge=1, le=127)


class Pattern(pydantic.BaseModel):
    """Strokes that repeat every `beats`, or every bar: strokes beyond the bar line are left out.

    A hand (upper voices or bass) that has no strokes holds each chord until the next.
    """

    model_config = _STRICT

    beats: float | None = pydantic.Field(default=None, ge=0.25, le=LONGEST_CYCLE_BEATS)
    strokes: list[Stroke] = pydantic.Field(default=[], max_length=MOST_STROKES)

    @pydantic.model_validator(mode="after")
    def _strokes_fit(self) -> Self:
        for stroke in self.strokes:
            if self.beats is not None and stroke.beat >= self.beats:
                raise ValueError(
                    f"a stroke at beat {stroke.beat:g} lies outside a pattern of {self.beats:g} "
                    "beats: beats count from 0"
                )
        return self


DEFAULT_PATTERN = "held"
DEFAULT_PATTERNS = {
    "held": Pattern(),
    "pulse": Pattern(beats=1, strokes=[Stroke(beat=0, length=0.9, velocity=60)]),
    "arpeggio": Pattern(
        beats=2,
        strokes=[
            Stroke(beat=0, length=2, play="low", velocity=66),
            Stroke(beat=0.5, length=1, play="middle", velocity=56),
            Stroke(beat=1, length=1, play="high", velocity=62),
            Stroke(beat=1.5, length=0.5, play="middle", velocity=54),
        ],
    ),
    "waltz": Pattern(
        strokes=[
            Stroke(beat=0, length=2, play="root", velocity=80),
            *(Stroke(beat=beat, length=0.6, velocity=56) for beat in range(1, 6)),
        ]
    ),
}
