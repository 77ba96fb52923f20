"""A synthesiser that a sequencer plays: exact harmonics, and each chord at one instant and level.

No real string is so plain, and a network that has met too few takes such a chord for one low note.
"""

from numpy.random import Generator

from chordwire_training.synthesis.chance import log_uniform, pick, pick_by_share
from chordwire_training.synthesis.lines import Span, random_chord
from chordwire_training.synthesis.players import MUSIC_S, Part, Player, Stock
from chordwire_training.synthesis.sampler import Played

# Two hands' reach, which holds an open voicing.
_WIDTH_SEMITONES = 25


def _strokes(rng: Generator, span: Span) -> list[Played]:
    """Return single notes and chords, some of them repeated."""
    low = int(rng.integers(span[0] - _WIDTH_SEMITONES // 2, span[1] - _WIDTH_SEMITONES // 2))
    keys = range(max(low, span[0]), min(low + _WIDTH_SEMITONES, span[1] + 1))
    sizes, pulse_s = pick(rng, ((1,), (1, 2, 3, 4), (3, 4))), log_uniform(rng, 0.12, 0.7)
    time_s, notes = 0.0, []
    while time_s < MUSIC_S:
        chord = random_chord(rng)
        tones = rng.permutation([key for key in keys if key % 12 in chord])[: pick(rng, sizes)]
        for _ in range(pick(rng, (1, 1, 1, 2, 4))):
            step_s = pulse_s * pick(rng, (1, 1, 2))
            end_s = time_s + step_s * pick(rng, (1.0, 0.8, 0.6))
            notes += [Played(time_s, end_s, int(key), rng.normal(0, 1)) for key in tones]
            time_s += step_s
    return notes


def with_sequencer(player: Player, share: float) -> Player:
    """Return `player`, for whom a sequencer now and then stands in."""

    def play(rng: Generator, stock: Stock) -> list[Part]:
        if not share or rng.random() > share:
            return player(rng, stock)
        tones = {timbre: part for timbre, part in stock.timbres.items() if timbre.electronic}
        return [Part(_strokes(rng, stock.span), pick_by_share(rng, tones), dying=True)]

    return play
