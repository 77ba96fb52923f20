"""What each factory instrument is trained on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from numpy.random import Generator

from chordwire_training.corpora.scores import read_scores
from chordwire_training.synthesis import invented, takes
from chordwire_training.synthesis.lines import Span
from chordwire_training.synthesis.takes import Player, Stock
from chordwire_training.synthesis.timbres import FONTS, Timbre, folder_timbre, font_timbres

Inventor = Callable[[Generator, Span], Timbre]

_HAMMERED = partial(invented.string_timbre, hammered=True)
_PLUCKED = partial(invented.string_timbre, hammered=False)
_DYING_TONE = partial(invented.tone_timbre, dying=True)
_HELD_TONE = partial(invented.tone_timbre, dying=False)
_INVENTIONS_PER_SHARE = 2

# General MIDI programs, counted from 0, with the range of the real instrument.
_WINDS_AND_BOWS = {
    40: (55, 96), 41: (48, 84), 42: (36, 76), 56: (54, 84), 57: (40, 72), 58: (34, 58),
    60: (41, 77), 64: (56, 87), 65: (49, 81), 66: (44, 76), 67: (36, 69), 68: (58, 91),
    69: (52, 81), 70: (34, 74), 71: (50, 91), 73: (60, 96), 74: (60, 96), 22: (55, 90),
}  # fmt: skip
_WIND_AND_BOW_FOLDERS = {
    "bassoon": 7, "cello": 4, "cello_karoryfer": 3, "clarinet": 7, "contrabass": 1, "flute": 4,
    "saxophone": 7, "trumpet": 3, "violin": 8,
}  # fmt: skip


@dataclass(frozen=True)
class Recipe:
    """Shares are of the takes, in about per cent; a program's is split among the fonts."""

    player: Player
    folders: dict[str, float]
    programs: dict[int, float]
    inventors: dict[Inventor, int]
    direct_db: tuple[float, float]
    steps: int
    round_steps: int  # before new takes are made
    widths: tuple[int, int, int]  # dense, recurrent and head units
    scores: bool = False
    revisions: int = 3  # further rounds, which dwell on mistakes


RECIPES = {
    "piano": Recipe(
        takes.pianist,
        folders={"piano": 14, "piano_kawai": 14, "piano_salamander": 14, "guitar_spanish": 1},
        programs={0: 24, 1: 4, 2: 2, 4: 2},
        inventors={_HAMMERED: 18, _DYING_TONE: 24, _HELD_TONE: 4},
        direct_db=(-7, 16),
        steps=6000,
        round_steps=1500,
        widths=(128, 64, 32),
        scores=True,
    ),
    "guitar": Recipe(
        takes.guitarist,
        folders={
            "guitar_acoustic": 15,
            "guitar_nylon": 9,
            "guitar_spanish": 9,
            "guitar_electric": 7,
        },
        programs={24: 8, 25: 13, 26: 4, 27: 4, 29: 1},
        inventors={_PLUCKED: 22, _DYING_TONE: 18, _HELD_TONE: 3},
        direct_db=(0, 22),
        steps=7000,
        round_steps=1000,
        widths=(128, 64, 32),
        revisions=0,  # with them it loses notes in strums
    ),
    "ensemble": Recipe(
        takes.consort,
        folders=dict(_WIND_AND_BOW_FOLDERS),
        programs=dict.fromkeys(_WINDS_AND_BOWS, 2.7),
        inventors={_HELD_TONE: 14, _DYING_TONE: 3},
        direct_db=(-2, 20),
        steps=5000,
        round_steps=1000,
        widths=(128, 64, 32),
    ),
    "solo": Recipe(
        takes.soloist,
        folders=dict(_WIND_AND_BOW_FOLDERS),
        programs=dict.fromkeys(_WINDS_AND_BOWS, 2.7),
        inventors={_HELD_TONE: 14, _DYING_TONE: 4},
        direct_db=(-2, 20),
        steps=4800,
        round_steps=800,
        widths=(64, 48, 32),
    ),
    # The electric bass samples stay out, so that lines built from them can measure this preset.
    "bass": Recipe(
        takes.bassist,
        folders={"contrabass": 4, "guitar_spanish": 5, "guitar_electric": 4, "piano_kawai": 2},
        programs={32: 10, 33: 13, 34: 10, 35: 6, 36: 3, 37: 3, 38: 2, 39: 2},
        inventors={_PLUCKED: 24, _DYING_TONE: 22, _HELD_TONE: 5},
        direct_db=(4, 35),
        steps=3750,
        round_steps=750,
        widths=(64, 48, 32),
        revisions=0,  # with them it hears notes in pink noise
    ),
    "voice": Recipe(
        takes.vocalist,
        folders={"voice_female": 22, "voice_male": 22, "flute": 4, "saxophone": 4},
        programs={53: 12, 54: 4, 78: 4},
        inventors={_HELD_TONE: 60, _DYING_TONE: 8},
        direct_db=(2, 24),
        steps=9000,
        round_steps=750,
        widths=(96, 64, 32),
        revisions=0,  # they leave its accuracy at a given delay as it is
    ),
}

# Songs for voice and piano are slow to read, and a quarter of them gives variety enough.
_LIEDER_STRIDE = 4


def gather_stock(rng: Generator, recipe: Recipe, span: Span, data: Path, fonts: Path) -> Stock:
    """Read, render and invent the recipe's timbres, and read its scores."""
    timbres = {
        folder_timbre(data / "samples" / name): share for name, share in recipe.folders.items()
    }
    ranges = {program: _WINDS_AND_BOWS.get(program, span) for program in recipe.programs}
    for font in FONTS:
        for timbre, share in zip(
            font_timbres(fonts / font, ranges), recipe.programs.values(), strict=True
        ):
            timbres[timbre] = share / len(FONTS)
    for invent, share in recipe.inventors.items():
        for _ in range(share * _INVENTIONS_PER_SHARE):
            timbres[invent(rng, span)] = 1 / _INVENTIONS_PER_SHARE
    if not recipe.scores:
        return Stock(span, timbres)
    lieder = sorted((data / "scores" / "lieder").iterdir())[::_LIEDER_STRIDE]
    pop = sorted((data / "scores" / "pop").iterdir())[: len(lieder)]
    return Stock(span, timbres, [score.timed() for score in read_scores(lieder + pop).items])
