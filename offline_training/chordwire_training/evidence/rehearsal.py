"""Turns a studio's renderings into examples, heard through dictionaries good and bad.

The model meets the preset's own dictionary, the very instrument's, another instrument's and plain
harmonic ones, so a user's dictionary needs no retraining.
"""

from collections.abc import Iterator, Mapping
from functools import cache

from numpy.random import Generator

from chordwire.music.pitch import LOWEST_PITCH
from chordwire_training import features
from chordwire_training.evidence.examples import Example
from chordwire_training.synthesis import dictionaries
from chordwire_training.synthesis.chance import pick, pick_by_share
from chordwire_training.synthesis.dictionaries import Dictionary
from chordwire_training.synthesis.rendering import Studio, render
from chordwire_training.synthesis.timbres import Timbre

_DICTIONARY_SHARES = {"preset": 0.72, "same": 0.13, "other": 0.08, "generic": 0.07}
_GENERIC_SLOPES = ((1.0,), (0.5, 2.0))


def rehearse(
    rng: Generator, studio: Studio, dictionary: Dictionary, window_s: float, instrument: int = 0
) -> Iterator[Example]:
    """Yield one new example after another."""
    stock = studio.stock
    keys = range(stock.span[0] - LOWEST_PITCH, stock.span[1] - LOWEST_PITCH + 1)

    @cache
    def generic(slopes: tuple[float, ...]) -> Dictionary:
        return dictionaries.generic(stock.span, slopes)

    @cache
    def of_timbre(timbre: Timbre) -> Dictionary:
        return dictionaries.of_timbre(timbre, stock.span)

    while True:
        rendering, kind = render(rng, studio), pick_by_share(rng, _DICTIONARY_SHARES)
        used = dictionary
        if kind == "generic":
            used = generic(pick(rng, _GENERIC_SLOPES))
        elif kind != "preset" and rendering.timbre and not rendering.timbre.plain:
            same = kind == "same"
            used = of_timbre(rendering.timbre if same else pick_by_share(rng, stock.timbres))
        frames = features.frames(rendering.audio, *used, rendering.earlier_db)
        yield Example(rendering, frames, instrument, keys, window_s, studio.one_note)


def mixed(rng: Generator, sources: Mapping[Iterator[Example], float]) -> Iterator[Example]:
    """Yield from each source in proportion to its share."""
    while True:
        yield next(pick_by_share(rng, sources))
