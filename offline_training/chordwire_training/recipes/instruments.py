"""Rebuilds a factory instrument's tables. Its settings are read from its YAML file and kept.

python -m chordwire_training.recipes.instruments DATA piano
"""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.random import Generator

from chordwire.evidence.network import Weights
from chordwire.presets import store
from chordwire.presets.instrument import InstrumentSettings, evidence_tables
from chordwire_training.evidence.examples import Batch, batches, join
from chordwire_training.evidence.fit import blank_weights, fit
from chordwire_training.evidence.rehearsal import rehearse
from chordwire_training.recipes.instrument_stock import RECIPES, Recipe, gather_stock
from chordwire_training.synthesis import dictionaries
from chordwire_training.synthesis.dictionaries import Dictionary

_SEED = 2026
LEARNING_RATE = 0.008
_CHECKPOINT_STEPS = 500
DEBIAN_FONTS = Path("/usr/share/sounds/sf2")
# The preset's dictionary is the mean of the timbres with the largest shares.
_DICTIONARY_TIMBRES = 8
# New takes replace the old ones before the model can learn them by heart. A round fills 1.4 GB.
_ROUND_TAKES = 250


def prepare(
    rng: Generator, recipe: Recipe, settings: InstrumentSettings, data: Path, fonts: Path
) -> tuple[Dictionary, Iterator[Batch]]:
    """Return the preset's dictionary, and training batches without end."""
    span = (settings.low_pitch, settings.high_pitch)
    stock = gather_stock(rng, recipe, span, data, fonts)
    common = sorted(stock.timbres, key=lambda timbre: -stock.timbres[timbre])[:_DICTIONARY_TIMBRES]
    dictionary = dictionaries.average([dictionaries.of_timbre(timbre, span) for timbre in common])
    takes = rehearse(rng, recipe.player, stock, settings, dictionary, recipe.direct_db)

    def rounds() -> Iterator[Batch]:
        while True:
            examples = join(list(islice(takes, _ROUND_TAKES)))
            yield from islice(batches(rng, examples, settings.keys), recipe.round_steps)

    return dictionary, rounds()


def rebuild(name: str, data: Path, fonts: Path, output: Path) -> None:
    """Train one instrument. `output` is rewritten as training goes, as a checkpoint."""
    recipe, rng = RECIPES[name], np.random.default_rng(_SEED)
    stored = store.load("instrument", name)
    settings = stored.document(InstrumentSettings)
    dictionary, rows = prepare(rng, recipe, settings, data, fonts)

    def save(step: int, losses: list[float], weights: Weights) -> None:
        if step % _CHECKPOINT_STEPS and step < recipe.steps:
            return
        tables = {"atoms": dictionary.atoms, "atom_pitches": dictionary.pitches}
        store.save("instrument", output, stored.fields, tables | evidence_tables(weights))
        print(f"{name}: step {step} of {recipe.steps}, losses", np.round(losses, 4), flush=True)

    start = blank_weights(rng, *recipe.widths)
    fit(start, rows, steps=recipe.steps, rate=LEARNING_RATE, report=save)


def main() -> None:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds samples/ and scores/")
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("--fonts", type=Path, default=DEBIAN_FONTS)
    parser.add_argument("-o", "--output", type=Path, help="a YAML file, not the factory preset")
    options = parser.parse_args()
    output = options.output or store.locate("instrument", options.name)
    rebuild(options.name, options.data, options.fonts, output)


if __name__ == "__main__":
    main()
