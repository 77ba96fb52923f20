"""Guitar and bass playing: strums, picked chords, and lines with slurs, slides and bends."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from chordwire.kernel import Doubles
from chordwire_training.synthesis.chance import log_uniform, pick, wander
from chordwire_training.synthesis.lines import Span, melody, note_times_s, random_chord, vibrato
from chordwire_training.synthesis.performances import Performance
from chordwire_training.synthesis.sampler import Played

_OPEN_STRINGS = (40, 45, 50, 55, 59, 64)
_HAND_FRETS = 4


def _grip(rng: Generator) -> dict[int, int]:
    """Return the pitch on each sounding string, for a chord within one hand's reach."""
    chord, position = random_chord(rng), pick(rng, (0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 10))
    grip: dict[int, int] = {}
    for string in range(pick(rng, (0, 0, 1, 1, 2)), len(_OPEN_STRINGS)):
        reach = _OPEN_STRINGS[string] + position + np.arange(_HAND_FRETS)
        tones = [int(pitch) for pitch in reach if pitch % 12 in chord]
        if tones and rng.random() < 0.9 and tones[0] not in grip.values():
            grip[string] = tones[0]
    return grip if len(grip) >= 3 else _grip(rng)


def _finger(rng: Generator, note: Played, sags: float) -> None:
    """A plucked string starts sharp, and may go flat as the finger leaves the fret."""
    times_s = note_times_s(note)
    note.release_s = log_uniform(rng, 0.008, 0.05)
    note.bend = rng.uniform(0, 0.15) * np.exp(-times_s / 0.08)
    if rng.random() < sags:
        sag_s = rng.uniform(0.015, 0.055)
        left_s = note.offset_s - note.onset_s - times_s
        note.bend -= rng.uniform(0.3, 1.15) * np.clip(
            (sag_s - left_s) / sag_s * rng.uniform(1, 3), 0, 1
        )


def _ease(share: Doubles) -> Doubles:
    share = np.clip(share, 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def _bend(rng: Generator, note: Played) -> None:
    """Push the string aside, and perhaps shake it there or let it back. It stays one note."""
    times_s = note_times_s(note)
    height = pick(rng, (rng.uniform(0.3, 3.0), 1, 2, 2, 3)) + rng.normal(0, 0.08)
    start_s = rng.uniform(0.05, min(0.5, times_s[-1] / 2))
    rise_s = log_uniform(rng, 0.08, 0.5)
    curve = _ease((times_s - start_s) / rise_s)
    if rng.random() < 0.5:
        curve = np.clip((times_s - start_s) / rise_s, 0, 1)
    if rng.random() < 0.4:
        back_s = start_s + rise_s + rng.uniform(0.05, 0.5)
        curve -= _ease((times_s - back_s) / log_uniform(rng, 0.09, 0.35))
    shake = vibrato(rng, np.maximum(times_s - start_s - rise_s, 0), pick(rng, (0.0, 0.0, 0.3)))
    note.bend = note.bend + height * curve + shake


def _slide(rng: Generator, note: Played, span: Span) -> None:
    """Go on to another fret with no new stroke: at once, or past each fret on the way."""
    frets = pick(rng, (1, 2, 2, 2, 3, 4, 5, 5, 7)) * pick(rng, (1, 1, -1))
    times_s, at_once = note_times_s(note), abs(frets) <= 4 and rng.random() < 0.5
    steps = [frets] if at_once else [int(np.sign(frets))] * abs(frets)
    held_s = note.offset_s - note.onset_s
    time_s, fret_s = rng.uniform(0.09, held_s / 2), log_uniform(rng, 0.015, 0.08)
    if not span[0] <= note.pitch + frets <= span[1] or time_s + len(steps) * fret_s > held_s - 0.1:
        return
    pitch, swell_db = note.pitch, np.zeros(len(times_s))
    for index, step in enumerate(steps, start=1):
        moved = _ease((times_s - time_s) / rng.uniform(0.005, 0.02) + 0.5)
        note.bend, pitch = note.bend + step * moved, pitch + step
        swell_db += rng.normal(-0.7, 1) * moved
        onset_s, sure = note.onset_s + time_s, index == len(steps)
        note.followers.append(Played(onset_s, note.offset_s, pitch, sure=sure, slack_s=0.005))
        time_s += fret_s * rng.lognormal(0, 0.15)
    note.swell_db = swell_db


def replay(rng: Generator, performance: Performance, length_s: float) -> list[Played]:
    """Return part of a guitarist's performance, which gives no levels, in a new key and tempo."""
    rows, _ = performance.excerpt(rng, length_s, log_uniform(rng, 0.85, 1.25))
    shift, sags = int(rng.integers(-2, 5)), pick(rng, (0.0, 0.1, 0.4))
    accents_db = rng.uniform(1, 4) * wander(rng, int(length_s * 10) + 1, 0.8)
    strings = {string: (rng.normal(0, 0.06), rng.normal(0, 2)) for string in set(rows[:, 4])}
    notes, unevenness_db = [], rng.uniform(1.5, 4.5)
    for onset_s, offset_s, pitch, _, string in rows[rows[:, 1] > rows[:, 0] + 0.04].tolist():
        error, level_db = strings[string]
        level_db += accents_db[int(onset_s * 10)] + rng.normal(0, unevenness_db)
        notes.append(Played(onset_s, offset_s, pitch + shift + error, level_db))
        _finger(rng, notes[-1], sags)
    return notes


def power_chords(rng: Generator, length_s: float) -> list[Played]:
    """Return roots with their fifths and perhaps octaves, held or chugged under the palm."""
    pulse_s, shape = log_uniform(rng, 0.12, 0.6), pick(rng, ((0, 7), (0, 7), (0, 7, 12)))
    time_s, notes, sweep_s = 0.0, [], log_uniform(rng, 0.002, 0.015)
    while time_s < length_s:
        root, muted = int(rng.integers(38, 58)), rng.random() < 0.25
        for step_s in pulse_s * rng.choice([1, 1, 1, 2, 4], rng.integers(1, 5)):
            end_s = time_s + step_s - log_uniform(rng, 0.005, 0.06)
            for string, interval in enumerate(shape):
                pitch = root + interval + rng.normal(0, 0.04)
                notes.append(Played(time_s + string * sweep_s, end_s, pitch, rng.normal(0, 2)))
                _finger(rng, notes[-1], 0.0)
                notes[-1].swell_db = np.maximum(-50 * muted * note_times_s(notes[-1]), -20)
            time_s += step_s
    return [note for note in notes if note.onset_s < length_s]


def comping(rng: Generator, length_s: float) -> list[Played]:
    """Return strummed, plucked or arpeggiated chords. Each string sounds one note at a time."""
    pulse_s, way = (
        log_uniform(rng, 0.12, 0.4),
        pick(rng, ("strum", "strum", "pluck", "pluck", "pick")),
    )
    sweep_s, choke = log_uniform(rng, 0.003, 0.022), pick(rng, (0.0, 0.0, 0.3, 0.8))
    strings: list[list[Played]] = [[] for _ in _OPEN_STRINGS]
    time_s, unevenness_db = 0.0, rng.uniform(1.5, 5)
    while time_s < length_s:
        grip = _grip(rng)
        steps_s = pulse_s * rng.choice([1, 1, 1, 2, 2, 3, 4], rng.integers(2, 9))
        change_s = time_s + steps_s.sum() - rng.uniform(0.02, 0.1)
        for stroke, step_s in enumerate(steps_s):
            order, gap_s = list(grip), sweep_s * rng.lognormal(0, 0.3)
            if way == "strum":
                order = order[:: -1 if stroke % 2 else 1][: rng.integers(3, 8)]
            elif way == "pluck":
                upper = order[1:][rng.integers(2) :][:3]
                order, gap_s = pick(rng, (order[:1], upper, upper, order[:1] + upper)), 0.0
            else:
                order = [pick(rng, order)]
            end_s = time_s + step_s * rng.uniform(0.45, 0.9) if rng.random() < choke else change_s
            accent_db = rng.normal(0, 3)
            for place, string in enumerate(order):
                onset_s = time_s + place * gap_s + rng.uniform(0, 0.01)
                level_db = accent_db + rng.normal(0, unevenness_db)
                offset_s = max(end_s + rng.normal(0, 0.015), onset_s + 0.06)
                strings[string].append(Played(onset_s, offset_s, grip[string], level_db))
            time_s += step_s
    notes, sags, tilt_db = [], pick(rng, (0.0, 0.1, 0.4)), rng.normal(-0.8, 1.5)
    for string, played in enumerate(strings):
        error, balance_db = rng.normal(0, 0.06), string * tilt_db + rng.normal(0, 2)
        for note, following in pairwise(played):
            # The finger or pick stops the string a moment before it sounds again.
            note.offset_s = min(note.offset_s, following.onset_s - log_uniform(rng, 0.003, 0.06))
            if note.onset_s < length_s and note.offset_s > note.onset_s + 0.04:
                note.pitch += error
                note.level_db += balance_db
                _finger(rng, note, sags)
                notes.append(note)
    return notes


def riff(rng: Generator, span: Span, length_s: float, *, rings: bool) -> list[Played]:
    """Return a single line. With `rings`, notes may overlap and come as double stops."""
    notes = melody(rng, span, length_s, log_uniform(rng, 0.09, 0.6))
    slurs, sags, chop = pick(rng, (0.0, 0.1, 0.3)), pick(rng, (0.0, 0.2, 0.5)), rng.random()
    bends, slides = pick(rng, (0.05, 0.15, 0.6)), pick(rng, (0.05, 0.15, 0.6))
    slurred, stops = set(), []
    for index, (note, following) in enumerate(pairwise(notes), start=1):
        held_s, leap = note.offset_s - note.onset_s, abs(following.pitch - note.pitch)
        if following.onset_s == note.offset_s and 0 < leap <= 4 and rng.random() < slurs:
            slurred.add(index)
        elif rings and leap > 2 and rng.random() < 0.3:
            note.offset_s += log_uniform(rng, 0.02, 0.3)
        else:
            note.offset_s -= min(log_uniform(rng, 0.004, 0.03 + 0.2 * chop), held_s / 2)
    for index, note in enumerate(notes):
        _finger(rng, note, 0.0 if index + 1 in slurred else sags)
        times_s = note_times_s(note)
        if index in slurred:  # a hammer-on, pull-off or slide: no pick, and a softer start
            last = notes[index - 1]
            note.skip_s, note.attack_s, last.release_s = rng.uniform(0.02, 0.2), 0.006, 0.006
            note.level_db = last.level_db - rng.uniform(0, 4)
        elif times_s[-1] > 0.4 and rng.random() < bends:
            _bend(rng, note)
        elif times_s[-1] > 0.4 and index + 1 not in slurred and rng.random() < slides:
            _slide(rng, note, span)
        elif rng.random() < 0.2:
            note.bend += vibrato(rng, times_s, rng.uniform(0.05, 0.3))
        if rings and rng.random() < 0.08:
            pitch = note.pitch - pick(rng, (3, 4, 5, 7, 8, 9, 12, 12))
            stops.append(Played(note.onset_s, note.offset_s, max(pitch, span[0]), note.level_db))
        note.pitch += rng.normal(0, 0.05)
    return notes + stops
