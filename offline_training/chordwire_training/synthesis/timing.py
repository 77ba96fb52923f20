"""Written music as a transcriber would deliver it from a player, with the times of its beats."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from chordwire.kernel import Doubles
from chordwire_training.synthesis.chance import log_uniform, pick, wander

_SLOWEST_BPM, _FASTEST_BPM = 52, 200
_TRIADS = np.array([(0, 4, 7), (2, 5, 9), (4, 7, 11), (5, 9, 12), (7, 11, 14), (9, 12, 16)])
_INVENTED_BARS = 24
# Beats in a bar, and notes in a beat.
_PICKED_METERS = ((4, 2), (4, 2), (4, 2), (4, 4), (3, 2), (3, 2), (2, 3), (2, 3), (4, 3))


class Music(NamedTuple):
    """Rows of start, end, pitch and velocity in beats, with the beats on which bars start."""

    notes: Doubles
    bars: Doubles
    bpm: float
    played: bool = False  # whether its timing is a player's already


def invented_song(rng: Generator) -> Music:
    """Return a backing of the kind that songs have: one figure, repeated over changing chords."""
    beats, division = pick(rng, ((4, 4), (4, 4), (4, 4), (4, 2), (4, 2), (4, 3), (3, 2), (2, 3)))
    steps = np.arange(beats * division)
    # A step on a beat is struck more readily than one between beats.
    weight = np.where(steps % division == 0, 1, np.where(2 * steps % division == 0, 0.7, 0.25))
    weight[(steps % division == 2) & (division == 3)] = 0.7
    figures = [rng.random(len(steps)) < weight * rng.uniform(0.4, 1.4) for _ in range(2)]
    broken, sustained, sung = rng.random(3) < (0.5, 0.6, 0.6)
    span = len(steps) * pick(rng, (1, 1, 1, 2)) // (2 if beats == 4 and rng.random() < 0.4 else 1)
    arpeggio, early = rng.integers(0, 6, len(steps)), pick(rng, (0, 0, 0, 0.3, 0.6))
    rows = []
    for start in range(0, _INVENTED_BARS * len(steps), span):
        triad = pick(rng, _TRIADS.tolist())
        first = start - max(division // 2, 1) * (rng.random() < early)
        figure = figures[int(rng.random() < 0.2)]
        struck = [first, *(s for s in range(start + 1, start + span) if figure[s % len(steps)])]
        rows.append((first, start + span, 36 + triad[0], 80))
        for step, following in zip(struck, [*struck[1:], start + span], strict=True):
            tone = arpeggio[step % len(steps)]
            tones = [triad[tone % 3] + 12 * (tone // 3)] if broken else triad
            end = start + span if sustained else following
            rows += [(step, end, 48 + pitch, 70) for pitch in tones]
        syllables = [
            s
            for s in range(start, start + span)
            if rng.random() < 0.15 + weight[s % len(steps)] / 2
        ]
        for step, following in zip(syllables, [*syllables[1:], start + span], strict=False):
            pitch = pick(rng, triad if rng.random() < 0.6 else _TRIADS.ravel().tolist())
            rows += [(step, following, 67 + (pitch + 5) % 12, 90)] * int(sung)
    notes = np.array(rows, np.float64) / [division, division, 1, 1]
    bpm = rng.uniform(*{4: (58, 120), 3: (55, 140), 2: (85, 175)}[division])
    return Music(notes, np.arange(_INVENTED_BARS + 1.0) * beats, bpm)


def picked_song(rng: Generator) -> Music:
    """Return chords that are picked or strummed in one pattern, over a bass that may alternate."""
    beats, division = pick(rng, _PICKED_METERS)
    steps = beats * division
    period = pick(rng, [n for n in (division, 2 * division, steps) if n > 2 and not steps % n])
    rising = np.arange(period)
    shapes = (rising, np.minimum(rising, period - rising), np.r_[0, rng.integers(1, 5, period - 1)])
    shape, strummed = pick(rng, shapes), rng.random() < 0.4
    struck = rng.random(steps) < np.where(np.arange(steps) % division, rng.uniform(0.2, 1.6), 0.9)
    bass_every = pick(rng, (steps, steps, steps if beats == 3 else steps // 2, 2 * steps))
    alternates, ring, accent = rng.random() < 0.5, pick(rng, (1, 1, 3, steps)), rng.uniform(0, 12)
    rows, start = [], 0
    while start < _INVENTED_BARS * steps:
        halves = (1,) if start % steps else (2, 2, 2, 2, 4, 2 if beats == 3 else 1)
        triad, end = pick(rng, _TRIADS.tolist()), start + pick(rng, halves) * steps // 2
        for step in range(start, end):
            velocity = 65 + accent * ((step % division == 0) + (step % steps == 0))
            if (step - start) % bass_every == 0:
                fifth = alternates and (step - start) // bass_every % 2
                rows.append((step, min(step + bass_every, end), 36 + triad[2 * fifth], velocity))
            tones = range(4) if strummed else [shape[step % period] % 7]
            if struck[step % steps] != (rng.random() < 0.03):
                pitches = [48 + triad[tone % 3] + 12 * (tone // 3) for tone in tones]
                rows += [(step, min(step + ring, end), pitch, velocity) for pitch in pitches]
        start = end
    notes = np.array(rows, np.float64) / [division, division, 1, 1]
    bpm = rng.uniform(*{4: (58, 110), 3: (52, 115), 2: (75, 170)}[division])
    return Music(notes, np.arange(_INVENTED_BARS + 1.0) * beats, bpm)


def perform(
    rng: Generator, music: Music, length_s: float, opening_share: float = 0.25
) -> tuple[Doubles, Doubles, Doubles]:
    """Return a passage's notes in seconds and in order, its beats and its downbeats."""
    count = int(music.bars[-1]) + 1
    bpm = np.clip(music.bpm * log_uniform(rng, 0.8, 1.25), _SLOWEST_BPM, _FASTEST_BPM)
    rubato = pick(rng, (0, 0, 0.01, 0.03) if music.played else (0, 0, 0.02, 0.05, 0.1))
    drift = rubato * (wander(rng, count + 16, 6)[:count] + rng.normal(0, 0.4, count))
    beats_s = np.r_[0, np.cumsum(60 / bpm * np.exp(drift))]
    # A recording starts some time before its first note, or in the middle of things.
    opening_s = np.interp(music.notes[:, 0].min(), np.arange(count + 1), beats_s)
    latest_s = max(beats_s[-1] - 0.8 * length_s, 0)
    opens = rng.random() < opening_share
    beats_s -= opening_s - rng.uniform(0, 2) if opens else rng.uniform(0, latest_s)
    notes = music.notes.copy()
    notes[:, :2] = np.interp(notes[:, :2], np.arange(count + 1), beats_s)
    notes = notes[(notes[:, 0] >= 0) & (notes[:, 0] < length_s)]
    return _misheard(rng, notes, music.played), beats_s, beats_s[music.bars.astype(np.intp)]


def _misheard(rng: Generator, notes: Doubles, played: bool) -> Doubles:
    strikes, strike = np.unique(notes[:, 0], return_inverse=True)
    # A singer is looser than a pianist.
    loosest_s = 0.015 if played else 0.06 if len(strikes) == len(notes) else 0.025
    lengths_s = (notes[:, 1] - notes[:, 0]) * log_uniform(rng, 0.5, 1.3)
    notes[:, 0] += rng.normal(0, log_uniform(rng, 0.004, loosest_s), len(strikes))[strike]
    notes[:, 0] += rng.normal(0, rng.uniform(0, 0.012), len(notes))
    notes[:, 1] = notes[:, 0] + lengths_s * rng.lognormal(0, rng.uniform(0, 0.5), len(notes))
    notes[:, 3] += rng.normal(0, rng.uniform(0, 12), len(notes))
    false = notes[rng.random(len(notes)) < rng.uniform(0, 0.15)]
    false[:, :2] = false[:, :1] + rng.exponential(0.15, (len(false), 1)) + [0, 0.12]
    false[:, 2] += rng.choice((-12, -1, 0, 0, 1, 12, 19), len(false))
    notes = np.vstack([notes[rng.random(len(notes)) > rng.uniform(0, 0.2)], false])
    return notes[notes[:, 0].argsort()]


def in_free_time(rng: Generator, notes: Doubles) -> Doubles:
    """Return the notes with their beat taken out."""
    gaps_s = np.diff(notes[:, 0], prepend=0)
    moved_s = np.cumsum(gaps_s * rng.lognormal(0, rng.uniform(0.35, 0.7), len(notes))) - notes[:, 0]
    return np.asarray(notes + np.outer(moved_s, (1, 1, 0, 0)))
