"""A player for each kind of instrument, who decides what a rendering holds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from chordwire_training.synthesis import fretboard, invented, keyboard, lines
from chordwire_training.synthesis.chance import log_uniform, pick, pick_by_share
from chordwire_training.synthesis.lines import Span
from chordwire_training.synthesis.performances import Pedal, Performance
from chordwire_training.synthesis.sampler import Played
from chordwire_training.synthesis.timbres import Timbre

MUSIC_S = 9.3
_SOUND_CHECK_SHARE = 0.12
# The share of a line's sound checks that are one note held for many seconds.
_DRONE_SHARE = 0.25


@dataclass(frozen=True)
class Stock:
    """What a player has to hand."""

    span: Span
    timbres: Mapping[Timbre, float]  # each with its share of the renderings
    scores: Sequence[NDArray[np.float64]] = ()  # rows of onset, offset and pitch
    performances: Sequence[Performance] = ()


class Part(NamedTuple):
    """Notes for one timbre, or for the singer where that is None."""

    notes: list[Played]
    timbre: Timbre | None
    dying: bool = False  # struck or plucked
    wordless: bool = False
    boxed: bool = False  # on a hollow body
    wired: bool = False  # with no room, and digital silence in the rests
    picked: bool = False
    driven: bool = False  # through an overdriven amplifier
    pedal: Pedal | None = None


Player = Callable[[Generator, Stock], list[Part]]


def _register(rng: Generator, span: Span, timbre: Timbre, width: int) -> Span:
    """Return up to `width` semitones that both the preset and the timbre reach."""
    low, high = max(span[0], timbre.span[0]), min(span[1], timbre.span[1])
    centre = int(rng.integers(low, high + 1))
    return max(low, centre - width // 2), min(high, centre + width // 2)


def _join(rng: Generator, notes: list[Played], timbre: Timbre) -> None:
    join = lines.sequence if timbre.electronic and rng.random() < 0.6 else lines.phrase
    join(rng, notes)


def pianist(rng: Generator, stock: Stock) -> list[Part]:
    """Play one line anywhere on the keyboard, a performance, a score or an exercise."""
    timbre = pick_by_share(rng, stock.timbres)
    if rng.random() < (0.5 if timbre.electronic else 0.08):
        centre = round(rng.beta(0.6, 0.9) * (stock.span[1] - stock.span[0])) + stock.span[0]
        span = max(centre - 14, stock.span[0]), min(centre + 14, stock.span[1])
        written = lines.melody(rng, span, MUSIC_S, log_uniform(rng, 0.11, 0.3))
    elif stock.performances and rng.random() < 0.4:
        notes, pedal = keyboard.replay(rng, pick(rng, stock.performances), MUSIC_S)
        return [Part(notes, timbre, True, pedal=pedal)]
    elif stock.scores and rng.random() < 0.6:
        written = keyboard.passage(rng, stock.scores, MUSIC_S)
    else:
        written = keyboard.exercise(rng, MUSIC_S)
    notes, pedal = keyboard.perform(rng, written, MUSIC_S)
    return [Part(notes, timbre, True, pedal=pedal)]


def guitarist(rng: Generator, stock: Stock, power_weight: float = 7) -> list[Part]:
    """Play a performance, comp, or play a line or power chords."""
    timbre = pick_by_share(rng, stock.timbres)
    way = pick_by_share(rng, {"replay": 40, "comping": 24, "riff": 29, "power": power_weight})
    driven = rng.random() < (0.8 if way == "power" else 0.16)
    boxed = rng.random() < (0.2 if timbre.electronic else 0.4 if driven else 0.7)
    if way == "replay" and stock.performances:
        notes = fretboard.replay(rng, pick(rng, stock.performances), MUSIC_S)
    elif way == "power":
        notes = fretboard.power_chords(rng, MUSIC_S)
    elif way == "riff" or (timbre.electronic and rng.random() < 0.5):
        notes = fretboard.riff(rng, _register(rng, stock.span, timbre, 30), MUSIC_S, rings=True)
    else:
        notes = fretboard.comping(rng, MUSIC_S)
    return [Part(notes, timbre, True, boxed=boxed, picked=True, driven=driven)]


def bassist(rng: Generator, stock: Stock) -> list[Part]:
    """Play a line."""
    timbre = pick_by_share(rng, stock.timbres)
    notes = fretboard.riff(rng, _register(rng, stock.span, timbre, 26), MUSIC_S, rings=False)
    boxed, driven = rng.random() < 0.2, rng.random() < 0.08
    return [Part(notes, timbre, True, boxed=boxed, picked=True, driven=driven)]


def soloist(rng: Generator, stock: Stock) -> list[Part]:
    """Play a melody. Now and then a hummer or whistler stands in, as an unknown instrument."""
    timbre = pick_by_share(rng, stock.timbres)
    if rng.random() < 0.09:
        centre = int(rng.integers(stock.span[0], stock.span[1] + 1))
        span = max(centre - 12, stock.span[0]), min(centre + 12, stock.span[1])
        notes = lines.melody(rng, span, MUSIC_S, log_uniform(rng, 0.13, 0.5))
        return [Part(notes, None, wordless=True)]
    span = _register(rng, stock.span, timbre, 26)
    notes = lines.melody(rng, span, MUSIC_S, log_uniform(rng, 0.075, 0.55))
    _join(rng, notes, timbre)
    if rng.random() < 0.12:
        lines.tremble(rng, notes)
    return [Part(notes, timbre)]


def vocalist(rng: Generator, stock: Stock) -> list[Part]:
    """Sing or whistle a melody. Now and then a recorded voice or a plain tone stands in."""
    if rng.random() < 0.17:
        return soloist(rng, stock)
    low, high = stock.span
    centre = round(np.clip(rng.triangular(33, 63, 84), low + 2, high - 2))
    if rng.random() < 0.09:
        centre = round(np.clip(rng.uniform(82, 104), low + 2, high - 2))
    span = (max(centre - 9, low), min(centre + 9, high))
    return [Part(lines.melody(rng, span, MUSIC_S, log_uniform(rng, 0.16, 0.55)), None)]


def consort(rng: Generator, stock: Stock) -> list[Part]:
    """Play in one to five parts, on winds and bowed strings."""
    voices = pick(rng, (1, 2, 3, 3, 4, 4, 4, 4, 5))
    lowest = rng.uniform(stock.span[0] + 6, 58)
    centres = np.minimum(lowest + np.cumsum(rng.uniform(3, 11, voices)) - 5, stock.span[1] - 8)
    centres += rng.uniform(0, stock.span[1] - 8 - centres[-1]) * (voices < 3)
    spans = [(max(round(centre) - 8, stock.span[0]), round(centre) + 8) for centre in centres]
    if rng.random() < 0.75:
        written = lines.part_writing(rng, spans, MUSIC_S)
    else:
        written = [lines.melody(rng, span, MUSIC_S, log_uniform(rng, 0.15, 0.6)) for span in spans]
    parts = []
    for notes, (low, high) in zip(written, spans, strict=True):
        able = {
            t: share
            for t, share in stock.timbres.items()
            if t.span[0] <= low + 2 and high - 2 <= t.span[1]
        }
        timbre = pick_by_share(rng, able or stock.timbres)
        _join(rng, notes, timbre)
        balance_db = rng.normal(0, 3)
        for note in notes:
            note.level_db += balance_db
        parts.append(Part(notes, timbre))
    return parts


def check_sound(rng: Generator, stock: Stock, parts: list[Part], *, one_note: bool) -> list[Part]:
    """Return `parts`, or now and then lone notes anywhere in the range.

    One who plays chords tries pairs too. One who can sustain holds long notes.
    """
    if rng.random() > _SOUND_CHECK_SHARE:
        return parts
    part = parts[0]
    reach = part.timbre.span if part.timbre else (stock.span[0], 84)
    span = max(stock.span[0], reach[0]), min(stock.span[1], reach[1])
    notes = lines.lone_notes(rng, span, MUSIC_S, 0.0 if one_note else 0.2, 3.0)
    if not part.dying and rng.random() < _DRONE_SHARE:
        notes = notes[:1]
        notes[0].offset_s = MUSIC_S + 1
    if part.timbre and not part.dying:
        _join(rng, notes, part.timbre)
        if rng.random() < 0.35:
            lines.tremble(rng, notes)
    return [part._replace(notes=notes, wired=rng.random() < 0.4, pedal=None)]


def with_drones(player: Player, share: float) -> Player:
    """Return `player`, who now and then holds notes that only their level tells from a buzz."""

    def play(rng: Generator, stock: Stock) -> list[Part]:
        if rng.random() > share:
            return player(rng, stock)
        timbre = invented.buzz_timbre(rng, stock.span)
        notes = lines.lone_notes(rng, timbre.span, MUSIC_S, 0.0, 3.0)[: rng.integers(1, 8)]
        notes[-1].offset_s = MUSIC_S + 1
        return [Part(notes, timbre, wired=rng.random() < 0.6)]

    return play


def with_drive(player: Player, share: float) -> Player:
    """Return a player who also sends `share` of the clean renderings through an overdrive."""

    def play(rng: Generator, stock: Stock) -> list[Part]:
        driven = rng.random() < share
        return [part._replace(driven=part.driven or driven) for part in player(rng, stock)]

    return play
