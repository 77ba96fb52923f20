"""Seeded takes and songs that nothing was trained on, and how well they are heard.

Figures recorded in tests/stored depend on these sounds, so they must not change. They use nothing
of the trainer's, and NumPy keeps the stream of `RandomState` the same in every release.
"""

from functools import cache
from typing import NamedTuple

import mido
import numpy as np
from scipy import signal

from chordwire import Event, Harmonizer, Transcriber

RATE = 16_000
BPM = 100
BEAT_S = 60 / BPM
_HOP = RATE // 100
_MAJOR = np.array([0, 2, 4, 5, 7, 9, 11])
# Scale degrees, from 0.
_PROGRESSIONS = ((0, 3, 4, 0), (0, 5, 3, 4), (0, 4, 5, 3), (0, 1, 4, 0))
_ROOTS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}


def _pitch(degree, tonic):
    return int(tonic + 12 * (degree // 7) + _MAJOR[degree % 7])


def song(seed, bars=16, progressions=_PROGRESSIONS):
    """Return a melody in C as rows of beat, length and scale degree, and each bar's root degree."""
    rng = np.random.RandomState(seed)
    roots = [root for _ in range(bars // 4) for root in progressions[rng.randint(4)]]
    rhythms = ((1, 1, 1, 1), (1, 0.5, 0.5, 2), (1.5, 0.5, 1, 1), (2, 1, 0.5, 0.5))
    rows, degree = [], 2
    for bar, root in enumerate(roots):
        beat, tones = 4 * bar, [d for d in range(-2, 9) if (d - root) % 7 in (0, 2, 4)]
        for length in rhythms[rng.randint(4)]:
            near = sorted(set(tones) - {degree}, key=lambda tone: abs(tone - degree))
            degree = degree + (1 if degree < 3 else -1) if beat % 1 else near[rng.randint(2)]
            rows.append((beat, length, degree))
            beat += length
    return rows, roots


def _score(family, rng, seed):
    """Yield beat, length, pitch and level in dB."""
    tonic = {"bass": 38, "guitar": 60, "voice": 55, "solo": 58}.get(family, 72) - seed % 5
    if family in ("voice", "solo", "bass"):
        # A line alone is easy, so it is quick and uneven, and its second half is an octave up.
        for beat, length, degree in song(seed, 16)[0]:
            yield (
                beat / 2,
                length / 2,
                _pitch(degree + 7 * (beat >= 32), tonic),
                rng.uniform(-20, 0),
            )
        return
    melody, roots = song(seed, 8)
    for beat, length, degree in melody:
        yield beat, length, _pitch(degree, tonic), rng.uniform(-8, 0)
    for bar, root in enumerate(roots):
        if family == "ensemble":
            yield 4 * bar, 4, _pitch(root, tonic - 24), -3
            yield 4 * bar, 2, _pitch(root + 2, tonic - 12), -5
            yield 4 * bar + 2, 2, _pitch(root + 4, tonic - 24), -5
        elif family == "guitar":
            for string, step in enumerate((0, 2, 4)):
                yield 4 * bar + 0.025 * string, 3, _pitch((root + step) % 7, tonic - 12), -5
        elif family == "piano":
            yield 4 * bar, 4, _pitch(root, tonic - 36), -3
            # Soft inner notes are the first to go when a preset grows deaf.
            for beat in range(4):
                for step in (0, 2, 4):
                    pitch = _pitch((root + step) % 7, tonic - 24 + 12 * (beat % 2 and step < 3))
                    if pitch < tonic - 3:
                        yield 4 * bar + beat, 0.9, pitch, rng.uniform(-20, -6)


def _string(family, pitch, times, rng):
    """A stiff string that is struck or plucked at a point, with the knock of its attack."""
    place, stiffness = (
        (0.12, 2e-4 * 2 ** ((pitch - 60) / 10)) if family == "piano" else (0.19, 3e-5)
    )
    orders = np.arange(1, 21)
    hz = 440 * 2 ** ((pitch - 69) / 12) * orders * np.sqrt(1 + stiffness * orders**2)
    tone = np.zeros(len(times), np.float32)
    for order, partial_hz in zip(orders[hz < 6000], hz.tolist(), strict=False):
        size = abs(np.sin(np.pi * order * place)) / order * rng.uniform(0.6, 1.4)
        fall = np.exp(-(1.5 + partial_hz / 500) * times)
        wave = np.sin(2 * np.pi * partial_hz * times + rng.uniform(0, 6))
        tone += float(size / (1 + (partial_hz / 1500) ** 2)) * fall * wave
    knock = signal.lfilter([0.03], [1, -0.9], rng.standard_normal(len(times)))
    return (tone + knock * np.exp(-times / 0.015)) * np.minimum(times / 0.003, 1)


def _sustained(family, pitch, times, rng):
    """A bowed or sung note that scoops into its pitch and gains vibrato."""
    sung = family == "voice"
    vibrato = np.sin(2 * np.pi * rng.uniform(5, 6.5) * times) * np.minimum(times / 0.5, 1)
    bend = (0.3 if sung else 0.12) * vibrato - sung * rng.uniform(0, 0.8) * np.exp(-times / 0.04)
    hz = 440 * 2 ** ((pitch + rng.normal(0, 0.06) + bend - 69) / 12)
    phase = np.float32(2 * np.pi * np.cumsum(hz) / RATE)
    formants_hz = ((700, 1150, 2700), (400, 1900, 2600), (450, 800, 2800))[sung * rng.randint(3)]
    tone = np.zeros(len(times), np.float32)
    for order in range(1, min(int(5000 / hz[-1]), 20) + 1):
        formants = sum(1 / (1 + ((order * hz[-1] - f) / 120) ** 2) for f in formants_hz)
        tone += float(order**-1.3 * (1 + (3 if sung else 1) * formants)) * np.sin(order * phase)
    breath = 0.01 * rng.standard_normal(len(times))
    return (0.3 * tone / tone.std() + breath) * np.minimum(times / 0.035, 1)


@cache
def take(family, seed=0):
    """Return 20 s in a small room, and its labels: rows of onset, offset, pitch and velocity."""
    rng = np.random.RandomState(seed)
    make = _string if family in ("piano", "guitar", "bass") else _sustained
    sound, labels = np.zeros(round((32 * BEAT_S + 1.2) * RATE)), []
    for beat, length, pitch, level_db in _score(family, rng, seed):
        onset_s, length_s = 0.5 + beat * BEAT_S + rng.normal(0, 0.006), length * BEAT_S - 0.05
        times = np.arange(round(length_s * RATE), dtype=np.float32) / RATE
        tone = make(family, pitch, times, rng) * np.minimum(times[::-1] / 0.04, 1)
        start = round(onset_s * RATE)
        sound[start : start + len(tone)] += 0.15 * 10 ** (level_db / 20) * tone
        labels.append((onset_s, onset_s + length_s, pitch, round(100 + 3 * level_db)))
    room = rng.standard_normal(RATE // 3) * np.geomspace(1, 1e-3, RATE // 3)
    room *= 0.4 / np.linalg.norm(room)
    room[0] = 1
    sound = signal.oaconvolve(sound, room)[: len(sound)] + 1e-4 * rng.standard_normal(len(sound))
    return np.float32(sound), np.array(sorted(labels))


class Hearing(NamedTuple):
    f1: float  # of notes within 50 ms and 50 cents, as they settled
    recall: float
    delay_ms: float  # the median, from a note's onset to its note-on
    notes: np.ndarray  # rows of onset, pitch, and when the note-on came


def hear(preset, family, seed=0):
    """Play a take to a preset, 10 ms at a time."""
    sound, labels = take(family, seed)
    transcriber, sounding, notes = Transcriber(preset, RATE), {}, []
    for end in range(_HOP, len(sound) + 2 * _HOP, _HOP):
        block = sound[end - _HOP : end]
        for time, message, pitch in (
            transcriber.process(block) if len(block) else transcriber.flush()
        ):
            if message.type == "note_on":
                sounding[message.note] = time, end / RATE
            elif message.type == "note_off":
                onset_s, sent_s = sounding.pop(message.note)
                notes.append((onset_s, pitch, sent_s))
    notes = np.array(sorted(notes)).reshape(-1, 3)
    free, delays_s = np.ones(len(notes), bool), []
    for onset_s, _, pitch, _ in labels:
        near = free & (abs(notes[:, 0] - onset_s) <= 0.05) & (abs(notes[:, 1] - pitch) <= 0.5)
        if near.any():
            free[near.argmax()] = False
            delays_s.append(notes[near.argmax(), 2] - onset_s)
    hits, delay_ms = len(delays_s), 1000 * np.median(delays_s or np.inf)
    return Hearing(2 * hits / (len(notes) + len(labels)), hits / len(labels), delay_ms, notes)


class Harmony(NamedTuple):
    root: float  # the share of beats with the song's own root
    delay_ms: float  # the longest from a beat to the chord that changes on it
    events: list


def accompany(style, melody, roots, *, tonic=60, **settings):
    """Play a song to a style, in strict time and with no key given."""
    waiting = [
        Event(time * BEAT_S, mido.Message(kind, note=_pitch(degree, tonic)))
        for beat, length, degree in melody
        for time, kind in ((beat, "note_on"), (beat + 0.9 * length, "note_off"))
    ]
    harmonizer, events, right, delays_ms = Harmonizer(style, bpm=BPM, **settings), [], 0, []
    steps = round(100 * BEAT_S)
    for step in range(4 * len(roots) * steps):
        now_s, before = step / 100, harmonizer.chord
        due = [event for event in waiting[:3] if event.time <= now_s + 1e-9]
        del waiting[: len(due)]
        events += harmonizer.process(due, now_s)
        if harmonizer.chord != before:
            delays_ms.append(10 * (step % steps))
        if step % steps == steps // 2 and harmonizer.chord != "N":
            name = harmonizer.chord.partition(":")[0]
            root = _ROOTS[name[0]] + name.count("#") - name.count("b")
            right += (root - _pitch(roots[step // (4 * steps)], tonic)) % 12 == 0
    return Harmony(right / (4 * len(roots)), max(delays_ms, default=np.inf), events)
