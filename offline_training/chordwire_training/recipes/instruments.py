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
from chordwire.notes.instrument import (
    Instrument,
    InstrumentSettings,
    evidence_tables,
    load_instrument,
)
from chordwire.presets import store
from chordwire_training.evidence.examples import Batch, batches, join
from chordwire_training.evidence.fit import Report, blank_weights, fit
from chordwire_training.evidence.mistakes import find_mistakes
from chordwire_training.evidence.rehearsal import rehearse
from chordwire_training.recipes.instrument_stock import RECIPES, Recipe, gather_stock
from chordwire_training.synthesis import dictionaries
from chordwire_training.synthesis.dictionaries import Dictionary
from chordwire_training.synthesis.takes import TAKE_S, checking_sound

_SEED = 2026
LEARNING_RATE = 0.008
_REVISION_RATE = 0.003
_REVISION_ROUND_STEPS = 750
_PRINT_STEPS = 250
DEBIAN_FONTS = Path("/usr/share/sounds/sf2")
# The preset's dictionary is the mean of the timbres with the largest shares.
_DICTIONARY_TIMBRES = 8
# New takes replace the old ones before the model can learn them by heart. A round fills 1.4 GB.
_ROUND_TAKES = 250
# The first note after a long rest meets a level follower at its floor, and looks like no other.
# Short takes give many such notes.
_REVISION_TAKES_S = (TAKE_S, 2.0, 2.0, 2.0, 2.0)
_REVISION_ROUND_TAKES = 900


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
            del examples  # before the next round is made

    return dictionary, rounds()


def revise(instrument: Instrument, recipe: Recipe, data: Path, fonts: Path, report: Report) -> None:
    """Train on, with lone notes among the takes, dwelling on the mistakes made in each round."""
    rng, settings, latest = (
        np.random.default_rng(_SEED + 1),
        instrument.settings,
        instrument.weights,
    )
    stock = gather_stock(rng, recipe, (settings.low_pitch, settings.high_pitch), data, fonts)
    player = checking_sound(recipe.player, one_note=settings.one_note)
    dictionary = Dictionary(instrument.atoms, instrument.atom_pitches)
    takes = rehearse(rng, player, stock, settings, dictionary, recipe.direct_db, _REVISION_TAKES_S)

    def rounds() -> Iterator[Batch]:
        while True:
            examples = join(list(islice(takes, _REVISION_ROUND_TAKES)))
            mistakes = find_mistakes(latest, examples, settings.keys)
            print(f"{len(mistakes)} mistakes in {len(examples.onsets)} notes", flush=True)
            yield from islice(
                batches(rng, examples, settings.keys, mistakes), _REVISION_ROUND_STEPS
            )
            del examples

    def keep(step: int, losses: list[float], weights: Weights) -> None:
        nonlocal latest
        latest = weights
        report(step, losses, weights)

    steps = recipe.revisions * _REVISION_ROUND_STEPS
    fit(instrument.weights, rounds(), steps=steps, rate=_REVISION_RATE, report=keep)


def checkpoints(name: str, dictionary: Dictionary, output: Path) -> Report:
    """Return a report that rewrites `output` with the factory preset's settings."""
    fields = store.load("instrument", name).fields

    def save(step: int, losses: list[float], weights: Weights) -> None:
        tables = {"atoms": dictionary.atoms, "atom_pitches": dictionary.pitches}
        store.save("instrument", output, fields, tables | evidence_tables(weights))
        if step % _PRINT_STEPS == 0:
            print(f"{name}: step {step}, losses", np.round(losses, 4), flush=True)

    return save


def rebuild(name: str, data: Path, fonts: Path, output: Path) -> None:
    """Train one instrument. `output` is rewritten as training goes, as a checkpoint."""
    recipe, rng = RECIPES[name], np.random.default_rng(_SEED)
    settings = store.load("instrument", name).document(InstrumentSettings)
    dictionary, rows = prepare(rng, recipe, settings, data, fonts)
    save = checkpoints(name, dictionary, output)
    start = blank_weights(rng, *recipe.widths)
    fit(start, rows, steps=recipe.steps, rate=LEARNING_RATE, report=save)
    del rows  # frees the last round
    if recipe.revisions:
        revise(load_instrument(output), recipe, data, fonts, save)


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
