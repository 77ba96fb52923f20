"""Piano playing: passages of real scores, and exercises that reach the keys that scores neglect."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from chordwire.music.pitch import HIGHEST_PITCH, LOWEST_PITCH
from chordwire_training.synthesis.chance import log_uniform, pick, wander
from chordwire_training.synthesis.lines import Span, melody, random_chord
from chordwire_training.synthesis.performances import Pedal, Performance
from chordwire_training.synthesis.sampler import Played

# The keys above this one have no dampers.
_HIGHEST_DAMPED_PITCH = 89
# A key cannot repeat faster.
_QUICKEST_REPEAT_S = 0.075
# The foot comes down again this long after it has lifted.
_PEDAL_CHANGE_S = 0.15


def passage(rng: Generator, scores: Sequence[NDArray[np.float64]], length_s: float) -> list[Played]:
    """Return part of a score (rows of onset, offset, pitch), in a new key and tempo."""
    score = pick(rng, scores)
    pace, shift = log_uniform(rng, 0.75, 2.2), round(rng.normal(0, 5))
    start_s = rng.uniform(
        score[:, 0].min(), max(score[:, 0].max() - length_s * pace, score[:, 0].min())
    )
    rows = score[(score[:, 0] >= start_s) & (score[:, 0] < start_s + length_s * pace)]
    return [Played((a - start_s) / pace, (b - start_s) / pace, p + shift) for a, b, p, *_ in rows]


def _chords(rng: Generator, span: Span, length_s: float, pulse_s: float) -> list[Played]:
    """One hand's block chords, repeated chords or broken chords."""
    notes, time_s = [], 0.0
    broken = rng.random() < 0.45
    while time_s < length_s:
        chord, low = random_chord(rng), int(rng.integers(span[0], span[1] - 11))
        tones = [pitch for pitch in range(low, low + 13 + 11 * broken) if pitch % 12 in chord]
        size = min(int(rng.integers(2, 5)), len(tones))
        block = rng.choice(tones, size, replace=False).tolist()
        figure = pick(rng, (tones, tones[::-1], tones + tones[-2:0:-1], block * 2))
        for stroke in [[pitch] for pitch in figure] if broken else [block] * rng.integers(1, 5):
            step_s = pulse_s * (1 if broken else pick(rng, (2, 2, 2, 4, 8)))
            notes += [Played(time_s, time_s + step_s, pitch) for pitch in stroke]
            time_s += step_s
    return notes


def exercise(rng: Generator, length_s: float) -> list[Played]:
    """Return one or two hands of runs, octaves, thirds, chords and arpeggios."""
    pulse_s, split = log_uniform(rng, 0.075, 0.3), int(rng.integers(45, 80))
    hands = [(max(split - 30, LOWEST_PITCH), split), (split, min(split + 34, HIGHEST_PITCH))]
    if rng.random() < 0.25:
        hands = [(LOWEST_PITCH, HIGHEST_PITCH)]
    notes = []
    for span in hands:
        hand_pulse_s = pulse_s * pick(rng, (1, 1, 2, 3))
        if rng.random() < 0.5:
            notes += _chords(rng, span, length_s, hand_pulse_s)
            continue
        line = melody(rng, span, length_s, hand_pulse_s)
        below = pick(rng, (0, 0, 0, 0, 12, 12, 4, 9))
        notes += line + [Played(n.onset_s, n.offset_s, n.pitch - below) for n in line if below]
    return notes


def perform(rng: Generator, written: list[Played], length_s: float) -> tuple[list[Played], Pedal]:
    """Add a pianist's timing, touch, dynamics and pedal."""
    looseness_s, unevenness_db = rng.uniform(0.002, 0.016), rng.uniform(1.5, 5)
    dynamics_db = rng.uniform(1, 6) * wander(rng, int(length_s * 10) + 1, 12)
    treble_db_per_octave, damper_s = rng.normal(0.5, 1.5), log_uniform(rng, 0.025, 0.11)
    touch = pick(rng, (1.05, 1.0, 0.9, 0.7, 0.4))
    onsets_s = np.unique([note.onset_s for note in written] + [0.0])
    lifts_s = onsets_s[rng.random(len(onsets_s)) < rng.uniform(0.08, 0.4)]
    pedalled = rng.random(len(lifts_s) + 1) < pick(rng, (0.0, 0.0, 0.4, 0.95))
    lifts_s = np.append(lifts_s, length_s)
    latest: dict[float, Played] = {}
    notes = []
    for note in sorted(written, key=lambda note: note.onset_s):
        if note.onset_s >= length_s or not LOWEST_PITCH <= note.pitch <= HIGHEST_PITCH:
            continue
        onset_s = max(note.onset_s + rng.normal(0, looseness_s), 0)
        held_s = max((note.offset_s - note.onset_s) * touch * rng.lognormal(0, 0.15), 0.05)
        bar = int(np.searchsorted(lifts_s, note.onset_s, side="right"))
        offset_s = max(onset_s + held_s, (lifts_s[bar] + 0.02) * pedalled[bar])
        level_db = dynamics_db[int(note.onset_s * 10)] + rng.normal(0, unevenness_db)
        level_db += treble_db_per_octave * (note.pitch - 60) / 12
        release_s = _release_s(rng, damper_s, note.pitch)
        if last := latest.get(note.pitch):
            if onset_s < last.onset_s + _QUICKEST_REPEAT_S:
                continue
            if onset_s < last.offset_s:
                last.offset_s, last.release_s = onset_s, 0.02
        latest[note.pitch] = Played(onset_s, offset_s, note.pitch, level_db, release_s=release_s)
        notes.append(latest[note.pitch])
    presses_s = np.append(0, lifts_s[:-1]) + _PEDAL_CHANGE_S
    return notes, np.column_stack([presses_s, lifts_s + 0.02])[pedalled]


def _release_s(rng: Generator, damper_s: float, pitch: float) -> float:
    release_s = damper_s * 2 ** ((60 - pitch) / 40) * float(rng.lognormal(0, 0.25))
    return release_s * (4 if pitch > _HIGHEST_DAMPED_PITCH else 1)


def replay(rng: Generator, performance: Performance, length_s: float) -> tuple[list[Played], Pedal]:
    """Return part of a pianist's performance, in a new key and tempo."""
    rows, pedal = performance.excerpt(rng, length_s, log_uniform(rng, 0.85, 1.6))
    shift, damper_s = round(rng.normal(0, 5)), log_uniform(rng, 0.025, 0.11)
    db_per_step, treble_db_per_octave = rng.uniform(0.25, 0.5), rng.normal(-1.5, 1.2)
    notes = []
    for onset_s, offset_s, pitch, velocity, _ in (rows + np.array([0, 0, shift, 0, 0])).tolist():
        level_db = db_per_step * (velocity - 64) + treble_db_per_octave * (pitch - 60) / 12
        struck_again = ((rows[:, 2] == pitch - shift) & (abs(rows[:, 0] - offset_s) < 0.01)).any()
        release_s = 0.02 if struck_again else _release_s(rng, damper_s, pitch)
        if LOWEST_PITCH <= pitch <= HIGHEST_PITCH and offset_s > onset_s + 0.02:
            notes.append(Played(onset_s, offset_s, pitch, level_db, release_s=release_s))
    return notes, pedal
