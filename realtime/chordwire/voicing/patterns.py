"""Rhythm patterns, as a style's YAML describes them."""

import functools
from typing import Literal, Self, get_args

import pydantic

from chordwire.music.parts import BASS, CHORDS, DRUMS, Part

# Four bars of sixteenths in both hands.
MOST_STROKES = 128
LONGEST_CYCLE_BEATS = 32

Hand = Literal["chord", "low", "middle", "high", "root", "fifth"]
Drum = Literal[
    "kick", "snare", "side-stick", "hat", "open-hat", "pedal-hat", "ride", "crash",
    "high-tom", "mid-tom", "floor-tom",
]  # fmt: skip
BASS_PARTS = ("root", "fifth")

# What each groove plays in two or four beats, in three, and in compound time.
GROOVES = {
    "pop": ("pop", "pop-waltz", "six-eight"),
    "rock": ("rock", "pop-waltz", "six-eight"),
    "ballad": ("ballad", "ballad-waltz", "six-eight"),
    "country": ("country", "country-waltz", "jig"),
    "swing": ("swing", "jazz-waltz", "swing"),
    "shuffle": ("shuffle", "jazz-waltz", "shuffle"),
    "bossa": ("bossa", "ballad-waltz", "six-eight"),
    "funk": ("funk", "pop-waltz", "shuffle"),
    "jazz-waltz": ("swing", "jazz-waltz", "swing"),
    "jig": ("jig", "jig", "jig"),
}

_STRICT = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Stroke(pydantic.BaseModel):
    """What to `play` at a `beat` of the pattern, counted from 0, and for how many beats.

    `chord` is all the upper voices, and `low`, `middle` and `high` are parts of it. `root` and
    `fifth` are bass notes, and the rest are drums.
    """

    model_config = _STRICT

    beat: float = pydantic.Field(ge=0, lt=LONGEST_CYCLE_BEATS)
    length: float = pydantic.Field(gt=0, le=LONGEST_CYCLE_BEATS)
    play: Literal[Hand, Drum] = "chord"
    velocity: int = pydantic.Field(default=64, ge=1, le=127)

    @property
    def part(self) -> Part:
        return DRUMS if self.play in get_args(Drum) else BASS if self.play in BASS_PARTS else CHORDS


class Pattern(pydantic.BaseModel):
    """Strokes that repeat every `beats`, or every bar: strokes beyond the bar line are left out.

    A hand (upper voices or bass) that has no strokes holds each chord until the next, or plays
    the `groove` if there is one, as the drums do. Programs are General MIDI's, counted from 1.
    """

    model_config = _STRICT

    beats: float | None = pydantic.Field(default=None, ge=0.25, le=LONGEST_CYCLE_BEATS)
    strokes: list[Stroke] = pydantic.Field(default=[], max_length=MOST_STROKES)
    groove: str | None = None
    chords_program: int | None = pydantic.Field(default=None, ge=1, le=128)
    bass_program: int | None = pydantic.Field(default=None, ge=1, le=128)

    @functools.cached_property
    def programs(self) -> dict[Part, int | None]:
        """Each part's program as MIDI sends it, counted from 0."""
        named = {CHORDS: self.chords_program, BASS: self.bass_program, DRUMS: None}
        return {part: program and program - 1 for part, program in named.items()}

    @pydantic.model_validator(mode="after")
    def _strokes_fit(self) -> Self:
        if self.groove is not None and self.groove not in GROOVES:
            raise ValueError(f"no groove named {self.groove!r}: choose from {', '.join(GROOVES)}")
        if not self.groove and any(stroke.part == DRUMS for stroke in self.strokes):
            raise ValueError("drums take their fills from a groove: add one, as in 'groove: pop'")
        for stroke in self.strokes:
            if self.beats is not None and stroke.beat >= self.beats:
                raise ValueError(
                    f"a stroke at beat {stroke.beat:g} lies outside a pattern of {self.beats:g} "
                    "beats: beats count from 0"
                )
        return self


_PIANO, _ELECTRIC_PIANO, _NYLON_GUITAR, _STEEL_GUITAR, _ELECTRIC_GUITAR = 1, 5, 25, 26, 28
_UPRIGHT_BASS, _ELECTRIC_BASS = 33, 34
_LINE_UPS = {
    "pop": (_PIANO, _ELECTRIC_BASS),
    "rock": (_ELECTRIC_GUITAR, _ELECTRIC_BASS),
    "ballad": (_PIANO, _ELECTRIC_BASS),
    "country": (_STEEL_GUITAR, _UPRIGHT_BASS),
    "swing": (_PIANO, _UPRIGHT_BASS),
    "shuffle": (_PIANO, _ELECTRIC_BASS),
    "bossa": (_NYLON_GUITAR, _UPRIGHT_BASS),
    "funk": (_ELECTRIC_PIANO, _ELECTRIC_BASS),
    "jazz-waltz": (_PIANO, _UPRIGHT_BASS),
    "jig": (_STEEL_GUITAR, _UPRIGHT_BASS),
}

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
    **{
        name: Pattern(groove=name, chords_program=chords, bass_program=bass)
        for name, (chords, bass) in _LINE_UPS.items()
    },
}
