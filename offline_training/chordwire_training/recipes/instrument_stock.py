"""What each factory instrument is trained on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from numpy.random import Generator

from chordwire_training.evidence.examples import Crops
from chordwire_training.evidence.fit import Schedule
from chordwire_training.synthesis import invented, players
from chordwire_training.synthesis.lines import Span
from chordwire_training.synthesis.players import Player
from chordwire_training.synthesis.rendering import Studio
from chordwire_training.synthesis.timbres import Timbre

Inventor = Callable[[Generator, Span], Timbre]

_HAMMERED = partial(invented.string_timbre, hammered=True)
_PLUCKED = partial(invented.string_timbre, hammered=False)
_DYING_TONE = partial(invented.tone_timbre, dying=True)
_HELD_TONE = partial(invented.tone_timbre, dying=False)

# General MIDI programs, counted from 0, with the range of the real instrument.
WINDS_AND_BOWS = {
    40: (55, 100), 41: (48, 84), 42: (36, 76), 56: (54, 84), 57: (40, 72), 58: (34, 58),
    60: (41, 77), 64: (56, 87), 65: (49, 81), 66: (44, 76), 67: (36, 69), 68: (58, 91),
    69: (52, 81), 70: (34, 74), 71: (50, 91), 72: (74, 108), 73: (60, 100), 74: (60, 98),
    22: (55, 90),
}  # fmt: skip
_WIND_AND_BOW_PROGRAMS = dict.fromkeys(WINDS_AND_BOWS, 2.2) | {40: 5, 70: 5, 71: 5, 72: 4}
_WIND_AND_BOW_FOLDERS = {
    "bassoon": 8, "cello": 4, "cello_karoryfer": 3, "clarinet": 8, "contrabass": 1, "flute": 4,
    "saxophone": 5, "trumpet": 3, "violin": 9, "sax_alto": 3, "sax_baritone": 2, "sax_soprano": 2,
    "sax_tenor": 4,
}  # fmt: skip


@dataclass(frozen=True)
class Recipe:
    """Shares are of the renderings, in about per cent; a program's is split among the fonts.

    Paths are patterns under `DATA/training`.
    """

    player: Player
    span: Span
    one_note: bool
    window_s: float  # how long an onset counts as recent
    folders: dict[str, float]  # under `DATA/samples` or `DATA/training/layers`
    programs: dict[int, float]
    inventors: dict[Inventor, int]
    direct_db: tuple[float, float]
    trunk_share: float
    scores: bool = False
    patterns: dict[str, str] = field(default_factory=dict)  # for `Surroundings`, and performances


RECIPES = {
    "piano": Recipe(
        players.pianist,
        span=(21, 108),
        one_note=False,
        window_s=0.09,
        folders={
            "piano": 8, "piano_kawai": 4, "piano_salamander": 9, "piano_headroom_close": 11,
            "piano_headroom_room": 11, "piano_kawai_layers": 8, "piano_splendid": 14,
            "piano_upright_yamaha": 5, "epiano_cp80": 2, "epiano_wurlitzer": 2,
        },
        programs={0: 16, 1: 3, 2: 1, 4: 1},
        inventors={_HAMMERED: 14, _DYING_TONE: 10, _HELD_TONE: 2},
        direct_db=(-7, 16),
        trunk_share=24,
        scores=True,
        patterns={"performances": "midi/vienna4x22/*.mid", "bodies": "responses/bodies/winter*"},
    ),
    "guitar": Recipe(
        players.guitarist,
        span=(35, 88),
        one_note=False,
        window_s=0.08,
        folders={
            "guitar_acoustic": 13, "guitar_nylon": 6, "guitar_spanish": 7, "guitar_electric": 4,
            "guitar_archtop_mic": 14, "guitar_archtop_pickup": 7, "guitar_electric_emily": 10,
            "guitar_steel_martin": 8,
        },
        programs={24: 5, 25: 11, 26: 2, 27: 3, 29: 1},
        inventors={_PLUCKED: 18, _DYING_TONE: 10, _HELD_TONE: 2},
        direct_db=(-2, 22),
        trunk_share=22,
        patterns={
            "performances": "midi/guitarset/*.mid",
            "handling": "noises/guitar/[ae]*",
            "bodies": "responses/bodies/[cps]*",
        },
    ),
    "ensemble": Recipe(
        players.consort,
        span=(34, 96),
        one_note=False,
        window_s=0.12,
        folders=dict(_WIND_AND_BOW_FOLDERS),
        programs=dict(_WIND_AND_BOW_PROGRAMS),
        inventors={_HELD_TONE: 10, _DYING_TONE: 2},
        direct_db=(-2, 20),
        trunk_share=13,
        patterns={"handling": "noises/breath/*", "bodies": "responses/bodies/violin*"},
    ),
    "solo": Recipe(
        players.soloist,
        span=(34, 108),
        one_note=True,
        window_s=0.11,
        folders=dict(_WIND_AND_BOW_FOLDERS),
        programs=dict(_WIND_AND_BOW_PROGRAMS),
        inventors={_HELD_TONE: 14, _DYING_TONE: 3},
        direct_db=(-3, 20),
        trunk_share=12,
        patterns={"handling": "noises/breath/*", "bodies": "responses/bodies/violin*"},
    ),
    # `bass_electric` stays out, so that lines built from it can measure this preset.
    "bass": Recipe(
        players.bassist,
        span=(23, 67),
        one_note=True,
        window_s=0.1,
        folders={
            "bass_growly": 16, "bass_killer": 10, "double_bass_pizz": 12, "guitar_spanish": 2,
            "guitar_electric_emily": 3, "piano_kawai": 1,
        },
        programs={32: 6, 33: 9, 34: 7, 35: 4, 36: 2, 37: 2, 38: 2, 39: 2},
        inventors={_PLUCKED: 16, _DYING_TONE: 14, _HELD_TONE: 4},
        direct_db=(4, 35),
        trunk_share=5,
        patterns={"handling": "noises/guitar/bass*"},
    ),
    "voice": Recipe(
        players.vocalist,
        span=(35, 108),
        one_note=True,
        window_s=0.13,
        folders={
            "voice_female": 16, "voice_male": 14, "voice_female_oo": 6, "voice_male_oo": 6,
            "voice_male_hadzi": 12, "flute": 4, "saxophone": 3,
        },
        programs={53: 9, 54: 3, 78: 4},
        inventors={_HELD_TONE: 40, _DYING_TONE: 4},
        direct_db=(-2, 24),
        trunk_share=24,
        patterns={"backing": "guitar/[kmt][lar]*.ogg", "handling": "noises/breath/*"},
    ),
}  # fmt: skip


@dataclass(frozen=True)
class Branch:
    """How an instrument is trained on from the trunk."""

    schedule: Schedule
    recorded_share: float  # of the renderings, which are remixes of real recordings
    # Those that the trunk labels, beside the labelled ones, and how many times each counts.
    recordings: dict[str, int] = field(default_factory=dict)
    driven_share: float = 0.0
    drone_share: float = 0.0  # of the renderings, which hold tones as plain as a buzz
    # The weights go this far towards those after so many last steps, which have no random gains
    # (Wortsman et al., "Robust fine-tuning of zero-shot models", 2022).
    finishing_steps: int = 800
    finished_share: float = 1.0
    sequenced_share: float = 0.0  # of those steps' performances
    dropout_share: float = 0.0  # of their renderings
    adrift_share: float = Studio.adrift_share
    player: Player | None = None  # in place of the trunk's


_RATE = 0.003
_LONG_CROPS = Crops(10, (0, 1, 2, 3), 0.5)


def _slow_starts(steps: int, crops: Crops = _LONG_CROPS) -> Schedule:
    """A scoop or a swell needs longer crops, and some of its errors cannot be helped."""
    return Schedule(steps, _RATE, crops=crops, batch_rows=96, gain_spread=0.2)


BRANCHES = {
    # With more real singing, whose labels are rough, notes end late and their keys are less sure.
    "voice": Branch(
        # A key that a scoop will reach must be in view before it is salient.
        _slow_starts(12_000, _LONG_CROPS._replace(narrow_semitones=3)),
        0.2,
        {"singing/singreal*.ogg": 2, "singing/voca*.ogg": 2},
        drone_share=0.05,
        finishing_steps=2000,
        finished_share=0.5,
        dropout_share=0.25,
    ),
    "guitar": Branch(
        Schedule(14_000, _RATE),
        0.35,
        {"guitar/[cm]*.ogg": 1, "guitar/klangio*.ogg": 1, "guitar/t*.ogg": 1},
        driven_share=0.3,
        # Strings go out of tune. And a driven low note is like the power chord an octave up, so
        # the network says whichever it has heard more of.
        adrift_share=0.35,
        player=partial(players.guitarist, power_weight=25),
        finished_share=0.7,
    ),
    "piano": Branch(
        Schedule(22_000, _RATE),
        0.6,
        finishing_steps=2400,
        sequenced_share=0.2,
        adrift_share=0.35,
    ),
    "solo": Branch(
        _slow_starts(8_000),
        0.15,
        {"solo/*phrase*.ogg": 3, "solo/trumpet*": 3, "solo/*mov[468]*": 1},
        drone_share=0.05,
    ),
    "ensemble": Branch(_slow_starts(10_000), 0.1, {"solo/*.ogg": 1}, drone_share=0.04),
    "bass": Branch(Schedule(1_500, _RATE), 0.1, {"bass/*.ogg": 1}, driven_share=0.05),
}
