"""Turns a player's takes into examples, heard through dictionaries good and bad.

The model meets the preset's own dictionary, the very instrument's, another instrument's and plain
harmonic ones, so a user's dictionary needs no retraining.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle

from numpy.random import Generator

from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.notes.instrument import InstrumentSettings
from chordwire_training import features
from chordwire_training.evidence.examples import Examples, label
from chordwire_training.synthesis import dictionaries
from chordwire_training.synthesis.chance import pick, pick_by_share
from chordwire_training.synthesis.dictionaries import Dictionary
from chordwire_training.synthesis.takes import TAKE_S, Player, Stock, make_take
from chordwire_training.synthesis.timbres import Timbre

_DICTIONARY_SHARES = {"preset": 0.62, "same": 0.18, "other": 0.1, "generic": 0.1}
_GENERIC_SLOPES = ((1.0,), (0.5, 2.0))


def rehearse(
    rng: Generator,
    player: Player,
    stock: Stock,
    settings: InstrumentSettings,
    dictionary: Dictionary,
    direct_db: tuple[float, float],
    lengths_s: Sequence[float] = (TAKE_S,),
) -> Iterator[Examples]:
    """Yield the examples of one new take after another, of each length in turn."""
    generic = [dictionaries.generic(stock.span, slopes) for slopes in _GENERIC_SLOPES]

    @cache
    def of_timbre(timbre: Timbre) -> Dictionary:
        return dictionaries.of_timbre(timbre, stock.span)

    for length_s in cycle(lengths_s):
        take, kind = (
            make_take(rng, player, stock, direct_db, length_s),
            pick_by_share(rng, _DICTIONARY_SHARES),
        )
        used = dictionary
        if kind == "generic":
            used = pick(rng, generic)
        elif kind != "preset" and take.timbre:
            used = of_timbre(take.timbre if kind == "same" else pick_by_share(rng, stock.timbres))
        scenes = features.scenes(take.audio, ANALYSIS_RATE_HZ, *used)
        yield label(scenes, take.notes, settings.onset_window_ms / 1000, one_note=settings.one_note)
