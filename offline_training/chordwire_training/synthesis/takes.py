"""Whole labelled takes: a player for each kind of instrument, recorded in a random room."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from chordwire.kernel import Floats
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire_training.synthesis import fretboard, keyboard, lines, rooms, sampler, singer
from chordwire_training.synthesis.body import add_body
from chordwire_training.synthesis.chance import log_uniform, pick, pick_by_share
from chordwire_training.synthesis.lines import Span
from chordwire_training.synthesis.sampler import Played
from chordwire_training.synthesis.timbres import Timbre

TAKE_S = 16.0
# The last notes end, and their room dies away, inside the take.
_LAST_ONSET_BEFORE_S = 1.0
_LAST_OFFSET_BEFORE_S = 0.3
_MUSIC_S = TAKE_S - _LAST_ONSET_BEFORE_S
# A stream begins from digital silence, so every take does.
_SILENCE_SAMPLES = ANALYSIS_RATE_HZ // 5
_SHARE_WITHOUT_MUSIC = 0.05
_SOUND_CHECK_SHARE = 0.4


@dataclass(frozen=True)
class Stock:
    """What a player has to hand."""

    span: Span
    timbres: Mapping[Timbre, float]  # each with its share of the takes
    scores: Sequence[NDArray[np.float64]] = ()  # rows of onset, offset and pitch


class Part(NamedTuple):
    """Notes for one timbre, or for the singer where that is None."""

    notes: list[Played]
    timbre: Timbre | None
    dying: bool = False  # struck or plucked
    wordless: bool = False
    boxed: bool = False  # on a hollow body
    wired: bool = False  # with no room, and digital silence in the rests


class Take(NamedTuple):
    """Audio at the analysis rate, and its notes with their levels against full scale."""

    audio: Floats
    notes: list[Played]
    timbre: Timbre | None = None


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
    """Play one line anywhere on the keyboard, or from a score, or an exercise."""
    timbre = pick_by_share(rng, stock.timbres)
    if rng.random() < (0.55 if timbre.electronic else 0.12):
        centre = round(rng.beta(0.6, 0.9) * (stock.span[1] - stock.span[0])) + stock.span[0]
        span = max(centre - 14, stock.span[0]), min(centre + 14, stock.span[1])
        written = lines.melody(rng, span, _MUSIC_S, log_uniform(rng, 0.11, 0.3))
    elif stock.scores and rng.random() < 0.55:
        written = keyboard.passage(rng, stock.scores, _MUSIC_S)
    else:
        written = keyboard.exercise(rng, _MUSIC_S)
    return [Part(keyboard.perform(rng, written, _MUSIC_S), timbre, True)]


def guitarist(rng: Generator, stock: Stock) -> list[Part]:
    """Comp, or play a line."""
    timbre = pick_by_share(rng, stock.timbres)
    boxed = rng.random() < (0.2 if timbre.electronic else 0.8)
    if rng.random() < (0.4 if timbre.electronic else 0.62):
        return [Part(fretboard.comping(rng, _MUSIC_S), timbre, True, boxed=boxed)]
    span = _register(rng, stock.span, timbre, 30)
    return [Part(fretboard.riff(rng, span, _MUSIC_S, rings=True), timbre, True, boxed=boxed)]


def bassist(rng: Generator, stock: Stock) -> list[Part]:
    """Play a line."""
    timbre = pick_by_share(rng, stock.timbres)
    span = _register(rng, stock.span, timbre, 26)
    return [
        Part(
            fretboard.riff(rng, span, _MUSIC_S, rings=False), timbre, True, boxed=rng.random() < 0.2
        )
    ]


def soloist(rng: Generator, stock: Stock) -> list[Part]:
    """Play a melody. Now and then the singer stands in, as an instrument of no known kind."""
    timbre = pick_by_share(rng, stock.timbres)
    span = _register(rng, stock.span, timbre, 26)
    notes = lines.melody(rng, span, _MUSIC_S, log_uniform(rng, 0.11, 0.5))
    if rng.random() < 0.12:
        return [Part(notes, None, wordless=True)]
    _join(rng, notes, timbre)
    return [Part(notes, timbre)]


def vocalist(rng: Generator, stock: Stock) -> list[Part]:
    """Sing a melody. Now and then a recorded voice or a plain tone stands in."""
    if rng.random() < 0.2:
        return soloist(rng, stock)
    centre = round(rng.triangular(stock.span[0] + 2, 64, stock.span[1] - 2))
    span = (max(centre - 9, stock.span[0]), min(centre + 9, stock.span[1]))
    return [Part(lines.melody(rng, span, _MUSIC_S, log_uniform(rng, 0.17, 0.55)), None)]


def consort(rng: Generator, stock: Stock) -> list[Part]:
    """Play in one to five parts, on winds and bowed strings."""
    voices = pick(rng, (1, 2, 3, 3, 4, 4, 4, 4, 5))
    lowest = rng.uniform(stock.span[0] + 6, 58)
    centres = np.minimum(lowest + np.cumsum(rng.uniform(3, 11, voices)) - 5, stock.span[1] - 8)
    centres += rng.uniform(0, stock.span[1] - 8 - centres[-1]) * (voices < 3)
    spans = [(max(round(centre) - 8, stock.span[0]), round(centre) + 8) for centre in centres]
    if rng.random() < 0.75:
        written = lines.part_writing(rng, spans, _MUSIC_S)
    else:
        written = [lines.melody(rng, span, _MUSIC_S, log_uniform(rng, 0.15, 0.6)) for span in spans]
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


def checking_sound(player: Player, *, one_note: bool) -> Player:
    """Return `player`, who now and then tries lone notes anywhere in the range.

    One who plays chords tries pairs too. One who plays a line holds long notes, with vibrato.
    """
    pair_share, longest_s = (0.0, 4.0) if one_note else (0.2, 0.8)

    def play(rng: Generator, stock: Stock) -> list[Part]:
        parts = player(rng, stock)
        timbre, dying = parts[0].timbre, parts[0].dying
        if timbre and rng.random() <= _SOUND_CHECK_SHARE:
            span = max(stock.span[0], timbre.span[0]), min(stock.span[1], timbre.span[1])
            notes = lines.lone_notes(rng, span, _MUSIC_S, pair_share, longest_s)
            if not dying:
                _join(rng, notes, timbre)
            parts = [parts[0]._replace(notes=notes, wired=rng.random() < 0.4)]
        if one_note and timbre and not dying and rng.random() < 0.35:
            lines.tremble(rng, parts[0].notes)
        return parts

    return play


def _render(rng: Generator, part: Part, start_s: float, detune: float, dry: Floats) -> list[Played]:
    length_s = len(dry) / ANALYSIS_RATE_HZ
    notes = [n for n in part.notes if n.onset_s + start_s < length_s - _LAST_ONSET_BEFORE_S]
    for note in notes:
        note.onset_s += start_s
        note.offset_s = min(note.offset_s + start_s, length_s - _LAST_OFFSET_BEFORE_S)
        note.pitch += detune
    if part.timbre and part.timbre.electronic and rng.random() < 0.6:  # gated, not damped
        attack_s, release_s = log_uniform(rng, 0.0003, 0.015), log_uniform(rng, 0.0005, 0.02)
        for note in notes:
            note.attack_s, note.release_s = attack_s, release_s
    if part.timbre:
        sampler.render(rng, part.timbre, notes, dry, dying=part.dying)
    elif notes:
        singer.sing(rng, notes, dry, wordless=part.wordless)
    if part.boxed and notes:
        add_body(rng, dry, notes)
    if part.dying and rng.random() < 0.35:  # keys and picks make a noise just before the note
        times_s = [n.onset_s - rng.uniform(0, 0.04) for n in notes if rng.random() < 0.4]
        rooms.add_knocks(rng, dry, times_s, rng.uniform(-26, -6))
    return notes


def make_take(
    rng: Generator,
    player: Player,
    stock: Stock,
    direct_db: tuple[float, float],
    length_s: float = TAKE_S,
) -> Take:
    """Play and record one take. `direct_db` bounds how far the direct sound is above the room's."""
    dry = np.zeros(round(length_s * ANALYSIS_RATE_HZ), np.float32)
    parts = player(rng, stock) if rng.random() > _SHARE_WITHOUT_MUSIC else []
    start_s = min(pick(rng, (0.0, log_uniform(rng, 0.2, 2.0))), length_s / 4)
    # The engine follows the tuning, but only after a while; and singers are off the grid at will.
    adrift = rng.random() < (0.7 if parts and parts[0].timbre is None else 0.12)
    detune = rng.uniform(-0.45, 0.45) if adrift else rng.normal(0, 0.06)
    notes = [note for part in parts for note in _render(rng, part, start_s, detune, dry)]
    timbre = parts[0].timbre if parts else None
    wired = rng.random() < (0.5 if not parts or (timbre and timbre.electronic) else 0.07)
    wired |= any(part.wired for part in parts)
    audio, gain_db = rooms.record(rng, dry, None if wired else direct_db)
    for note in notes:
        note.onset_s += _SILENCE_SAMPLES / ANALYSIS_RATE_HZ
        note.offset_s += _SILENCE_SAMPLES / ANALYSIS_RATE_HZ
        note.level_db += gain_db
    return Take(np.pad(audio, (_SILENCE_SAMPLES, 0)), notes, timbre)
