"""Melodies and part-writing, and how winds and bowed strings join their notes."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import lambertw

from chordwire.music.rates import HOP_S
from chordwire_training.synthesis.chance import log_uniform, pick, pick_by_share, wander
from chordwire_training.synthesis.sampler import Played

Span = tuple[int, int]

_MAJOR = (0, 2, 4, 5, 7, 9, 11)
_SCALES = (_MAJOR, _MAJOR, (0, 2, 3, 5, 7, 8, 11), (0, 3, 5, 7, 10), tuple(range(12)))
_STEPS = {0: 16, 1: 50, 2: 14, 3: 8, 4: 5, 5: 2, 7: 4, 9: 1}  # in degrees of the scale
_PAIRS = (12, 12, 12, 19, 24, 28, 7, 7, 5, 4, 3, 16, 2, 1)  # in semitones
_CHORDS = ((0, 4, 7), (0, 3, 7), (0, 4, 7), (0, 3, 7), (0, 4, 7, 10), (0, 3, 7, 10), (0, 4, 7, 11))
_COLOURED_CHORDS = ((0, 3, 6, 9), (0, 5, 7), (0, 2, 4, 10), (0, 4, 7, 9), (0, 3, 6, 10), (0, 7))


def random_chord(rng: Generator) -> list[int]:
    """Return pitch classes, the root first."""
    root = int(rng.integers(12))
    return [(root + step) % 12 for step in pick(rng, _CHORDS * 2 + _COLOURED_CHORDS)]


def melody(rng: Generator, span: Span, length_s: float, pulse_s: float) -> list[Played]:
    """Return phrases of joined notes, mostly stepwise, on multiples of about `pulse_s`."""
    tonic, steps = rng.integers(12), pick(rng, _SCALES)
    scale = [pitch for pitch in range(span[0], span[1] + 1) if (pitch - tonic) % 12 in steps]
    degree, heading = int(rng.integers(len(scale))), 1
    time_s, level_db, notes = 0.0, 0.0, []
    while time_s < length_s:
        evenness, repeats = rng.random(), pick(rng, (0.0, 0.0, 0.0, 0.5))
        for _ in range(rng.integers(2, 14)):
            heading *= -1 if rng.random() < 0.35 else 1
            degree += heading * pick_by_share(rng, _STEPS) * (rng.random() > repeats)
            if not 0 <= degree < len(scale):
                heading, degree = -heading, int(np.clip(degree, 1, len(scale) - 2))
            pulses = 1 if rng.random() < evenness else pick(rng, (1, 1.5, 2, 2, 2, 3, 4, 8))
            end_s = time_s + min(pulses * pulse_s * rng.lognormal(0, 0.08), 4.0)
            level_db = 0.8 * level_db + rng.normal(0, 2.5)
            notes.append(Played(time_s, end_s, scale[degree], level_db))
            time_s = end_s
        time_s += log_uniform(rng, 0.1, 1.2)
    return [note for note in notes if note.onset_s < length_s]


def lone_notes(
    rng: Generator, span: Span, length_s: float, pair_share: float, longest_s: float
) -> list[Played]:
    """Return notes at any pitch with rests between, some with a second note above."""
    time_s, notes, release_s = 0.0, [], log_uniform(rng, 0.01, 0.08)
    while time_s < length_s:
        # The ends of the range are the hardest, and the rarest in music.
        pitch = span[0] + round(rng.beta(0.7, 0.9) * (span[1] - span[0]))
        pitches = [pitch] + [pitch + pick(rng, _PAIRS)] * (rng.random() < pair_share)
        end_s, level_db = time_s + log_uniform(rng, 0.15, longest_s), rng.normal(0, 4)
        notes += [
            Played(time_s, end_s, p, level_db + rng.normal(0, 2), release_s=release_s)
            for p in pitches
            if p <= span[1]
        ]
        time_s = end_s + log_uniform(rng, 0.04, 0.6)
    return [note for note in notes if note.onset_s < length_s]


def part_writing(rng: Generator, spans: list[Span], length_s: float) -> list[list[Played]]:
    """Return a line for each span: chords with near voice leading, passing notes and ties."""
    parts: list[list[Played]] = [[] for _ in spans]
    pitches = [float(rng.uniform(*span)) for span in spans]
    beat_s, looseness_s, time_s = log_uniform(rng, 0.3, 0.9), rng.uniform(0.005, 0.035), 0.1
    while time_s < length_s:
        chord, end_s = random_chord(rng), time_s + beat_s * pick(rng, (1, 1, 1, 1, 1, 2, 3))
        for voice, (part, (low, high)) in enumerate(zip(parts, spans, strict=True)):
            tones = np.array([pitch for pitch in range(low, high + 1) if pitch % 12 in chord])
            aim = 0.85 * pitches[voice] + 0.15 * (low + high) / 2 + rng.normal(0, 2.5)
            pitch = pitches[voice] = int(tones[np.argmin(np.abs(tones - aim))])
            start_s = max(time_s + rng.normal(0, looseness_s), 0)
            if part and part[-1].offset_s == time_s:
                if part[-1].pitch == pitch and rng.random() < 0.3:
                    part[-1].offset_s = end_s
                    continue
                part[-1].offset_s = start_s = max(start_s, part[-1].onset_s + 0.08)
            part.append(Played(start_s, end_s, pitch, rng.normal(0, 2)))
            if rng.random() < 0.2:
                middle_s = part[-1].offset_s = (start_s + end_s) / 2
                passing = int(np.clip(pitch + pick(rng, (-2, -1, 1, 2)), low, high))
                part.append(Played(middle_s, end_s, passing, rng.normal(-1, 2)))
        time_s = end_s + (log_uniform(rng, 0.15, 0.8) if rng.random() < 0.1 else 0)
    return parts


def note_times_s(note: Played) -> NDArray[np.float64]:
    """Return the time since the onset at each hop of `note`, and a little past its end."""
    return np.arange(0, note.offset_s - note.onset_s + 0.1, HOP_S)


def vibrato(rng: Generator, times_s: NDArray[np.float64], depth: float) -> NDArray[np.float64]:
    """Return a vibrato of `depth` semitones that grows in after the attack."""
    times_s = np.maximum(times_s - pick(rng, (0.0, rng.uniform(0.1, 0.5))), 0)
    growth = np.minimum(times_s / log_uniform(rng, 0.03, 0.6), 1)
    return depth * growth * np.sin(2 * np.pi * (rng.uniform(4.5, 7.2) * times_s + rng.random()))


def phrase(rng: Generator, notes: list[Played]) -> None:
    """Tongue, bow or slur a line, with a player's intonation, vibrato and swells."""
    slurs, depth = rng.uniform(0, 0.9), pick(rng, (0.0, 0.0, 0.1, 0.2, 0.4))
    gap_s, intonation = log_uniform(rng, 0.015, 0.09), rng.uniform(0.02, 0.13)
    slides, swells = pick(rng, (0.0, 0.1, 0.4)), pick(rng, (0.0, 0.1, 0.6))
    ring = pick(rng, (1, 1, 1, 3))  # a bowed string goes on after the bow has left it
    for note in notes:
        times_s = note_times_s(note)
        note.attack_s, note.release_s = log_uniform(rng, 0.003, 0.05), log_uniform(rng, 0.01, 0.06)
        if rng.random() < swells:
            note.attack_s = min(rng.uniform(0.05, 0.3), (note.offset_s - note.onset_s) / 3)
        note.skip_s = pick(rng, (0.0, 0.0, 0.02, 0.06))
        note.bend = vibrato(rng, times_s, depth * rng.uniform(0.5, 1.3))
        note.bend += rng.normal(-0.05, 0.2) * np.exp(-times_s / log_uniform(rng, 0.02, 0.1))
        note.swell_db = rng.uniform(0, 2.5) * wander(rng, len(times_s), rng.uniform(6, 25))
    for last, note in pairwise(notes):
        if note.onset_s > last.offset_s:
            continue
        length_s, leap = last.offset_s - last.onset_s, note.pitch - last.pitch
        if leap and rng.random() < slurs:
            note.skip_s, note.attack_s = rng.uniform(0.1, 0.5), log_uniform(rng, 0.01, 0.06)
            last.release_s = log_uniform(rng, 0.008, 0.05) * ring
            # A rising line meets a falling exponential at Lambert's W.
            note.masked_s = last.release_s * lambertw(note.attack_s / last.release_s).real
            if abs(leap) <= 5 and rng.random() < slides:
                glide_s = log_uniform(rng, 0.008, 0.03)
                note.bend -= leap / 2 * np.exp(-note_times_s(note) / glide_s)
                last.bend += (
                    leap / 2 * np.exp(np.minimum(note_times_s(last) - length_s, 0) / glide_s)
                )
        else:
            last.offset_s -= min(gap_s * rng.lognormal(0, 0.5), length_s / 2)
            last.release_s = min(last.release_s, 0.03 * ring if leap else 0.02)
    for note in notes:
        note.pitch += float(np.clip(rng.normal(0, intonation), -0.3, 0.3))


def tremble(rng: Generator, notes: list[Played]) -> None:
    """Let a vibrato move the level too, from some way into each note. It is no new stroke."""
    depth_db, depth = rng.uniform(1, 4), pick(rng, (0.0, 0.1, 0.25))
    for note in notes:
        times_s = note_times_s(note)
        wave = vibrato(rng, np.maximum(times_s - log_uniform(rng, 0.05, 1.0), 0), 1)
        note.swell_db = np.resize(note.swell_db, len(wave)) + depth_db * wave
        note.bend = np.resize(note.bend, len(wave)) + pick(rng, (-depth, depth)) * wave


def sequence(rng: Generator, notes: list[Played]) -> None:
    """Join a line as a sequencer does: dead in tune, at one level, and as steady as mains hum."""
    gap_s = pick(rng, (0.0, log_uniform(rng, 0.01, 0.12)))
    for note in notes:
        note.level_db, note.attack_s, note.release_s = 0.0, 0.01, 0.008
    for last, note in pairwise(notes):
        least_gap_s = 0.04 if note.pitch == last.pitch else 0.0
        last.offset_s -= min(max(gap_s, least_gap_s), (last.offset_s - last.onset_s) / 2)
