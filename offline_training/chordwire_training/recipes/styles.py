"""Rebuilds the factory styles: `python -m chordwire_training.recipes.styles DATA`.

DATA holds `songs/pop`, `songs/standards` and `songs/traditional`; docs/methods/chord-model.md names
their sources. Only aggregate counts of them are kept.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import chordwire_presets
from chordwire.chords.style import StyleSettings, make_style
from chordwire.chords.weights import Habits, NetworkWeights, Songbook
from chordwire_training.corpora.collection import split
from chordwire_training.corpora.sheets import read_lead_sheets
from chordwire_training.harmonization.counting import Counts, blend, count
from chordwire_training.harmonization.fitting import UNFITTED, fit_weights
from chordwire_training.harmonization.songs import Song, songs_of
from chordwire_training.harmonization.training import save_style

SEED = 0
HELD_BACK_SHARE = 0.2
# There are only about thirty exponents, and they start close to where they end.
FITTED_SONGS = 48
FIT_STEPS = 8
# The network and the counts learnt from the same songs, and are about as often right.
NETWORK_WEIGHT = 0.5

SOURCES = {
    "pop": "POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and "
    "Berg-Kirkpatrick), MIT licence",
    "standards": "OpenEWLD (Simonetta), from Wikifonia's users, MIT licence",
    "traditional": "The Public Domain Song Anthology (Berger and Israels), CC0",
}


class Recipe(NamedTuple):
    """What a beat of each corpus counts for, and each one's share of the songs to fit on."""

    description: str
    songbook: Songbook
    counted: dict[str, float]
    fitted: dict[str, float]
    habits: Habits = Habits()


RECIPES = {
    "general": Recipe(
        "Plain chords for any song",
        "any",
        {"pop": 0.15, "standards": 0.3, "traditional": 1.5},
        {"pop": 0.3, "standards": 0.4, "traditional": 0.3},
        Habits(fit=2.3, convention=0.2, plainness=0.03, steadiness=0.45),
    ),
    "pop": Recipe(
        "Pop ballads: triads in loops",
        "pop",
        {"pop": 1.0},
        {"pop": 1.0},
        Habits(fit=1.2, plainness=0.1),
    ),
    "jazz": Recipe(
        "Standards: sevenths and secondary dominants",
        "standards",
        {"standards": 1.0, "traditional": 0.7, "pop": 0.02},
        {"standards": 1.0},
        Habits(
            fit=1.3, convention=0.25, caution=0.0, variety=0.35, plainness=-0.15, steadiness=0.25
        ),
    ),
    "folk": Recipe(
        "Traditional songs: mostly I, IV and V",
        "traditional",
        {"traditional": 2.0, "standards": 0.15, "pop": 0.05},
        {"traditional": 0.3, "standards": 0.1, "pop": 0.1},
    ),
}


class Corpus(NamedTuple):
    """A corpus's counts without the songs that are held back, those songs, and all its counts."""

    counted: Counts
    held_back: list[Song]
    whole: Counts


def read_corpus(folder: Path) -> Corpus:
    """Read, split and count a folder of lead sheets."""
    songs = songs_of(read_lead_sheets([folder]).items)
    kept, held_back = split(songs, (1 - HELD_BACK_SHARE, HELD_BACK_SHARE), SEED)
    counted = count(kept)
    return Corpus(counted, held_back, blend((1, counted), (1, count(held_back))))


def build(recipe: Recipe, corpora: dict[str, Corpus], path: Path) -> None:
    """Fit a style on held-back songs, then count those too and save it."""
    counts = blend(*((weight, corpora[name].counted) for name, weight in recipe.counted.items()))
    songs = [
        song
        for name, share in recipe.fitted.items()
        for song in corpora[name].held_back[: round(share * FITTED_SONGS)]
    ]
    weights = fit_weights(counts, split(songs, [1], SEED)[0], UNFITTED, steps=FIT_STEPS)
    network = NetworkWeights(songbook=recipe.songbook, weight=NETWORK_WEIGHT)
    settings = StyleSettings(
        description=recipe.description,
        sources=[SOURCES[name] for name in recipe.counted],
        weights=weights.model_copy(update={"network": network}),
        habits=recipe.habits,
    )
    counts = blend(*((weight, corpora[name].whole) for name, weight in recipe.counted.items()))
    save_style(path, make_style(settings, counts))


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the factory styles.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--style", action="append", choices=RECIPES, help="default: all")
    factory = Path(chordwire_presets.__file__).parent / "styles"
    parser.add_argument("--output", type=Path, default=factory)
    arguments = parser.parse_args()
    corpora = {name: read_corpus(arguments.data / "songs" / name) for name in SOURCES}
    for name in arguments.style or RECIPES:
        build(RECIPES[name], corpora, arguments.output / f"{name}.yaml")
        print(f"wrote {name}", flush=True)


if __name__ == "__main__":
    main()
