"""Melodies in beats, performed by a singer whose tempo wanders."""

from typing import NamedTuple

import numpy as np


class Performance(NamedTuple):
    notes: np.ndarray  # onset_s, offset_s, pitch
    beats_s: np.ndarray  # from the first downbeat


def perform(melody, bpm, *, seed=0, wander=0.08, jitter_s=0.012, slips=0.0):
    """Time `melody` (beat, length, pitch). `slips` is the share of notes lost, and of notes split."""
    rng = np.random.default_rng(seed)
    start_s, phase, phrase_beats = rng.uniform((0.5, 0, 12), (3, 2 * np.pi, 38))
    turn = 2 * np.pi / phrase_beats

    def seconds(beats):
        return start_s + (beats + wander / turn * np.sin(phase + turn * beats)) * 60 / bpm

    beats, lengths, pitches = np.array(melody, float).T
    onsets = np.maximum.accumulate(seconds(beats) + rng.normal(0, jitter_s, len(beats)))
    notes = np.column_stack([onsets, seconds(beats + 0.95 * lengths), pitches])
    halves = notes[rng.random(len(notes)) < slips]
    halves[:, 0] += rng.uniform(0.2, 0.8, len(halves)) * (halves[:, 1] - halves[:, 0])
    notes = np.vstack([notes[rng.random(len(notes)) >= slips], halves])
    notes = notes[notes[:, 0].argsort()]
    limits = np.append(notes[1:, 0], np.inf)
    notes[:, 1] = np.minimum(np.maximum(notes[:, 1], notes[:, 0] + 0.03), limits)
    return Performance(notes, seconds(np.arange(np.ceil(beats[-1] + lengths[-1]) + 1)))
