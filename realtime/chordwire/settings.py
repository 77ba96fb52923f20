"""Everything that a player can set, in musicians' units. Importing this does not load Numba."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal, get_args

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field

from chordwire.errors import ChordwireError
from chordwire.music.meter import Meter, parse_meter
from chordwire.music.names import parse_note
from chordwire.music.pitch import HIGHEST_TUNING_HZ, LOWEST_TUNING_HZ
from chordwire.music.scale import parse_scale
from chordwire.presets.faults import describe_faults

Response = Literal["fast", "balanced", "careful"]
Timing = Literal["follow", "ahead"]

DEFAULT_STYLE = "general"
DEFAULT_CHANNELS = (1, 2, 3)
_PATTERNS_WITHOUT_DRUMS = (None, "held", "pulse", "arpeggio", "waltz")

# Program changes and saved plugin states count places in this list: only ever append.
PresetName = Literal["voice", "solo", "bass", "guitar", "piano", "ensemble"]
PRESET_NAMES: tuple[str, ...] = get_args(PresetName)

# The built-in sound's instruments, and their General MIDI programs counted from 0.
PROGRAMS = {
    **{"piano": 0, "electric-piano": 4, "nylon-guitar": 24, "guitar": 25, "electric-guitar": 27},
    **{"upright-bass": 32, "bass": 33},
}

# The settings that a `Transcriber` and a `Harmonizer` take.
NOTE_SETTINGS = (
    "preset",
    "tuning",
    "sensitivity",
    "response",
    "pitch_range",
    "bend",
    "speech",
    "expression",
)
CHORD_SETTINGS = (
    *("style", "bpm", "meter", "key", "timing", "pattern"),
    *("richness", "brightness", "change_rate", "hold", "count_in", "song", "loop"),
)
MIXER_SETTINGS = ("chords_db", "bass_db", "drums_db", "mute_chords", "mute_bass", "mute_drums")


def _path_as_text(name: object) -> object:
    return os.fspath(name) if isinstance(name, os.PathLike) else name


def _any_case(word: object) -> object:
    return word.lower() if isinstance(word, str) else word


def _instrument(name: str) -> str:
    if (known := re.sub(r"[\s_]+", "-", name.strip().lower())) not in PROGRAMS:
        raise ValueError(f"no instrument named {name!r}: choose from {', '.join(PROGRAMS)}")
    return known


def _note_number(note: object) -> object:
    return parse_note(note) if isinstance(note, str) else note


def _split_range(text: object) -> object:
    if not isinstance(text, str):
        return text
    ends = re.split(r"[-\u2013:,. ]+", text.strip())
    if len(ends) != 2:
        raise ValueError(f"{text!r} is not a range: write it as E2-E6 or 40-88")
    return tuple(map(parse_note, ends))


def _bars_as_text(bars: object) -> object:
    if isinstance(bars, tuple | list):
        return "-".join(map(str, bars))
    return "all" if bars is True else str(bars) if isinstance(bars, int) else bars


def _split_channels(text: object) -> object:
    """Parts that are left out take the next free channels, other than the drums'."""
    if not isinstance(text, str):
        return text
    if not re.fullmatch(r" *(\d\d?)([, ]+\d\d?){0,3} *", text):
        raise ValueError(f"{text!r} is not a list of channels: write up to four, as in 1,2,3,10")
    given = [int(number) for number in re.findall(r"\d+", text)]
    following = ((given[-1] + step) % 16 + 1 for step in range(16))
    free = (channel for channel in following if channel not in (*given, 10))
    return (*given, *free)[: max(len(given), 3)]


_Name = Annotated[str, BeforeValidator(_path_as_text)]
_Dial = Annotated[float, Field(ge=0, le=1)]
_Note = Annotated[int, Field(ge=0, le=127)]
_Channel = Annotated[int, Field(ge=1, le=16)]
_Range = Annotated[tuple[_Note, _Note], BeforeValidator(_split_range)]
_Channels = Annotated[
    tuple[_Channel, ...], Field(min_length=3, max_length=4), BeforeValidator(_split_channels)
]
_Level = Annotated[float, Field(ge=-24, le=6)]


class Settings(pydantic.BaseModel):
    """A session's settings. `Settings().changed(values)` makes them from what a user gave."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    preset: _Name = "voice"
    # Hz of A4, from French baroque pitch to a tone above concert pitch. None follows the player.
    tuning: Annotated[float, Field(ge=LOWEST_TUNING_HZ, le=HIGHEST_TUNING_HZ)] | None = None
    sensitivity: _Dial = 0.5
    response: Annotated[Response, BeforeValidator(_any_case)] = "balanced"
    pitch_range: _Range | None = None
    bend: bool | None = None
    speech: bool = False
    expression: bool = False

    chords: bool | None = None
    style: _Name | None = None
    key: str | None = None
    bpm: Annotated[float, Field(ge=20, le=400)] | None = None
    meter: Annotated[Meter, BeforeValidator(parse_meter)] | None = None
    timing: Annotated[Timing, BeforeValidator(_any_case)] = "follow"
    pattern: str | None = None
    richness: _Dial = 0.5
    brightness: _Dial = 0.5
    change_rate: _Dial = 0.5
    hold: bool = False
    chord_preset: _Name | None = None  # what plays chords into a second input
    split: Annotated[_Note, BeforeValidator(_note_number)] | None = None  # keys below it are chords
    song: _Name | None = None  # a lead sheet or a chart
    loop: Annotated[str, BeforeValidator(_bars_as_text)] | None = None  # "5-12", a section or "all"

    chords_db: _Level = 0.0
    bass_db: _Level = 0.0
    drums_db: _Level = 0.0
    mute_chords: bool = False
    mute_bass: bool = False
    mute_drums: bool = False

    sound: bool = False
    play_as: Annotated[str, AfterValidator(_instrument)] | None = None  # voices the notes heard
    soundfont: _Name | None = None
    click: bool = False
    count_in: Annotated[int, Field(ge=0, le=8)] = 0  # bars

    scale: str | None = None
    transpose: Annotated[int, Field(ge=-48, le=48)] = 0
    mute: bool = False
    velocity_curve: _Dial = 0.5  # from a heavy touch to a light one
    legato: bool = False
    mpe: bool = False
    # Semitones. 96 is the most that the MPE specification allows.
    bend_range: Annotated[int, Field(ge=1, le=96)] | None = None
    channels: _Channels = DEFAULT_CHANNELS  # notes, chords, bass and perhaps drums, counted from 1
    programs: bool = True  # whether a live synth is told the sounds of the band

    @pydantic.model_validator(mode="after")
    def _check(self) -> "Settings":
        if self.scale is not None:
            parse_scale(self.scale)
        if self.pitch_range and self.pitch_range[0] > self.pitch_range[1]:
            raise ValueError("the range is upside down: give its lowest note first")
        if self.mpe and self.channels != DEFAULT_CHANNELS:
            raise ValueError("MPE chooses the channels itself: leave out either it or the channels")
        return self

    @property
    def may_have_drums(self) -> bool:
        """Whether the pattern may be a band's, as one that a style defines may."""
        return self.pattern not in _PATTERNS_WITHOUT_DRUMS

    @property
    def chords_on(self) -> bool:
        """Unless told otherwise, a singer gets chords, as do a style, a song and a band."""
        if self.chords is not None:
            return self.chords
        if self.chord_preset or self.split is not None or self.may_have_drums:
            return True
        return self.preset.lower() == "voice" or self.style is not None or self.song is not None

    @property
    def for_notes(self) -> dict[str, Any]:
        """The transcriber's keywords."""
        bend = self.bend
        # MPE is for bends, and a shared channel's one wheel would take the band out of tune.
        if bend is None and (self.mpe or self.channels[0] in self.channels[1:]):
            bend = self.mpe
        return {name: getattr(self, name) for name in NOTE_SETTINGS} | {"bend": bend}

    @property
    def for_chords(self) -> dict[str, Any]:
        """What `Harmonizer.update` takes."""
        return {name: getattr(self, name) for name in CHORD_SETTINGS}

    @property
    def beats_per_bar(self) -> int | None:
        return self.meter.beats_per_bar if self.meter else None

    def changed(
        self,
        values: Mapping[str, Any],
        spell: Callable[[str], str] = str,
        among: Collection[str] | None = None,
    ) -> "Settings":
        """Return these settings with `values` in place, or raise.

        `spell` names a refused setting, and `among` lists those that may change.
        """
        if among and (unknown := values.keys() - among):
            known = ", ".join(map(spell, among))
            raise ChordwireError(f"no setting named {min(unknown)!r}: choose from {known}")
        try:
            return Settings.model_validate({**dict(self), **values})
        except pydantic.ValidationError as error:
            raise ChordwireError(describe_faults(error, Settings, spell)) from None

    def grid_s(self, note_value: str) -> float:
        """Return the seconds that a note value such as "1/16" or "1/8t" lasts at the set tempo."""
        found = re.fullmatch(r"(?:1/)?(1|2|3|4|6|8|12|16|24|32|48|64)(t?)", note_value.lower())
        if not found:
            raise ChordwireError(f"{note_value!r} is not a note value: write 1/8, 1/16 or 1/8t")
        if self.bpm is None:
            raise ChordwireError("quantizing needs a tempo: add --bpm")
        quarters = 4 / int(found[1]) * (2 / 3 if found[2] else 1)
        return quarters / (self.meter or Meter()).quarters_per_beat * 60 / self.bpm
