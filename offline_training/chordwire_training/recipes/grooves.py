"""Rebuild the band's grooves: `python -m chordwire_training.recipes.grooves DATA`.

DATA holds `training/midi/groove`, `training/midi/guitarset`, `scores/pop` and `songs/pop`. Only
counts are kept of the last two.
"""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import chordwire_presets
from chordwire.presets import store
from chordwire.voicing.groove import VOICES, GrooveSettings
from chordwire_training.grooves import figures
from chordwire_training.grooves.figures import Array
from chordwire_training.grooves.outlines import RECIPES, Outline, Recipe
from chordwire_training.grooves.performances import (
    Performance,
    read_drummers,
    read_guitarists,
    read_pianists,
)

SEED = 0
SOURCES = [
    "Groove MIDI Dataset (Gillick, Roberts, Engel, Eck, Bamman), CC BY 4.0",
    "GuitarSet (Xi, Bittner, Pauwels, Ye, Bello), CC BY 4.0",
    "POP909 (Wang, Chen et al.) and POP909-CL (Yao, Chen, Dubnov, Berg-Kirkpatrick), MIT",
]
FILLS = 12
# The band's balance: the velocity of each voice's accents, which a groove may change.
ACCENTS = {"kick": 92, "snare": 92, "ghost": 38, "side-stick": 88, "hat": 70, "open-hat": 68}
ACCENTS |= {
    "pedal-hat": 58,
    "ride": 74,
    "crash": 90,
    "high-tom": 88,
    "mid-tom": 88,
    "floor-tom": 90,
}
ACCENTS |= dict.fromkeys(VOICES["bass"], 86) | {"octave": 74, "pickup": 74}
ACCENTS |= {"chord": 66, "top": 56, "low": 56, "middle": 58, "high": 62}


def learn(recipe: Recipe, heard: Sequence[Performance]) -> tuple[GrooveSettings, dict[str, Array]]:
    """Return a groove's settings, and its table for each part."""
    rng, beats = np.random.default_rng(SEED), recipe.beats_per_bar * recipe.bars
    steps_per_beat = len(next(iter(recipe.drums.rows.values())).split()[0])
    tables, counts = {}, dict.fromkeys(("drums", "bass", "chords"), 0)

    def bars_of(outline: Outline, part: str) -> figures.Bars:
        sources = [
            (performance, quarters)
            for label, quarters in outline.heard.items()
            for performance in heard
            if re.search(label, performance.label)
        ]
        return figures.cut_bars(sources, part, beats, steps_per_beat, outline.renamed)

    def written(outline: Outline, part: str) -> Array:
        return figures.written(outline.rows, part, outline.length_beats)

    for part, outline in (("drums", recipe.drums), ("chords", recipe.chords)):
        bars = figures.having(bars_of(outline, part), written(outline, part), outline.most_strokes)
        tables[part] = figures.commonest(bars, written(outline, part), outline.figures, rng)
        counts[part] = len(bars.weights)

    tables["bass"], low = [], bars_of(recipe.bass, "bass")
    for drums in tables["drums"]:
        line = _with_kick(written(recipe.bass, "bass"), drums, recipe.bass.length_beats)
        bars = figures.having(low, line, int((line[..., 0] == 1).sum()) + 1)
        tables["bass"].append(figures.summary(bars, line))
        counts["bass"] += len(bars.weights)

    drummers = [(each, 1.0) for each in heard if re.search(f"(?={recipe.fills}).*4-4", each.label)]
    bars = figures.cut_bars(drummers, "fills", 4, steps_per_beat, {})
    tables["fills"] = figures.fills(bars, FILLS, recipe.most_fill_strokes, rng)

    stacked = {}
    for part, voices in VOICES.items():
        own = ACCENTS if part == "fills" else ACCENTS | dict(recipe.accents)
        gain = recipe.loudness if part in ("drums", "fills") else 1
        accents = gain * np.array([own[voice] for voice in voices], float)
        stacked[part] = np.array([figures.balanced(figure, accents) for figure in tables[part]])
    strums_s = [each.strum_s for each in heard if each.strum_s]
    settings = GrooveSettings(
        beats_per_bar=recipe.beats_per_bar,
        steps_per_beat=steps_per_beat,
        bars=recipe.bars,
        strum_s=round(float(np.median(strums_s)), 4),
        improvised=recipe.improvised,
        bars_heard=counts,
    )
    return settings, stacked


def _with_kick(line: Array, drums: Array, length_beats: float) -> Array:
    """Lock a bass line to the kick: its timing, and its rhythm if only ornaments are written."""
    kick, line = drums[:, VOICES["drums"].index("kick")], line.copy()
    steady = kick[:, 0] == 1
    if not (line[..., 0] == 1).any():
        line[steady] = 0
        line[steady, VOICES["bass"].index("root")] = kick[steady]
        line[steady, 0, 1] **= 0.5  # a bass is played more evenly
        line[steady, 0, -1] = length_beats
    line[steady, :, 3] = kick[steady, None, 3] * (line[steady, :, 0] > 0)
    return line


def read_all(data: Path) -> list[Performance]:
    sheets = data / "songs/pop"
    arrangements = [
        p for p in sorted((data / "scores/pop").glob("*.mid")) if (sheets / p.name).exists()
    ]
    return [
        *read_drummers(data / "training/midi/groove"),
        *read_guitarists(data / "training/midi/guitarset"),
        *read_pianists(arrangements[::3], sheets),
    ]


def save(heard: Sequence[Performance], path: Path) -> None:
    grooves = {}
    tables: store.Tables = {}
    for name, recipe in RECIPES.items():
        settings, parts = learn(recipe, heard)
        grooves[name] = settings.model_dump()
        tables |= {f"{name}.{part}": table.astype(np.float16) for part, table in parts.items()}
    description = "What drums, bass and chords play in the band's patterns"
    store.save(
        "grooves",
        path,
        {"description": description, "sources": SOURCES, "grooves": grooves},
        tables,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    factory = Path(chordwire_presets.__file__).parent / "grooves" / "grooves.yaml"
    parser.add_argument("-o", "--output", type=Path, default=factory)
    arguments = parser.parse_args()
    save(read_all(arguments.data), arguments.output)


if __name__ == "__main__":
    main()
