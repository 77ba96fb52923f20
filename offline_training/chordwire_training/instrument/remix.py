"""Endless new passages from a few labelled takes, which a model would else learn by heart."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import signal

from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.notes.instrument import Instrument
from chordwire.notes.velocity import treble_lift_db, velocity_to_db
from chordwire.transcriber import Transcriber
from chordwire_training.evaluation.hearing import CARD_RATE_HZ, LONG_BLOCK_SAMPLES, hear
from chordwire_training.evaluation.notes import match_notes
from chordwire_training.instrument.clip import Clip, Notes

_PASSAGE_S = 8.0
# A take played faster or slower teaches other keys too. A voice or a horn soon sounds like another.
_FARTHEST_SHIFT_SEMITONES = 7
_ONE_NOTE_SHIFT_SEMITONES = 3
# Few takes hold many masked notes, so a second passage is laid under the first: softer, and
# duller as a soft stroke is. The pole at 0.8 cuts above 570 Hz.
_OVERLAID_SHARE = 0.7
_UNDER_DB = (-14, -2)
_DULLEST_POLE = 0.8
# The microphone will not stand just where it stood. This tilts the spectrum by up to 12 dB.
_STEEPEST_TILT = 0.6
_GAIN_SPREAD_DB = 4.0


def _heard(take: Clip, preset: Path) -> Notes:
    transcriber = Transcriber(preset, CARD_RATE_HZ, response="careful")
    notes = hear(transcriber, take.audio, ANALYSIS_RATE_HZ, block_samples=LONG_BLOCK_SAMPLES).notes
    return np.array([note[:4] for note in notes]).reshape(-1, 4)


def with_guessed_notes(take: Clip, preset: Path) -> Clip:
    """Label `take` with what `preset` hears in it, given time.

    A remix hides notes that were plain to hear, so a model learns from its own guesses (Xie et al.,
    "Self-training with noisy student", 2020).
    """
    return take._replace(notes=_heard(take, preset))


def with_levels(take: Clip, preset: Instrument) -> Clip:
    """Return `take` with each note's level in dB in its velocity's place, or NaN if unknown.

    Labelled velocities say nothing of the microphone's gain, so they are centred on what `preset`
    hears. Where they are absent or all alike, what it hears stands.
    """
    found = _heard(take, preset.path)
    labelled, heard = take.notes[:, 3], np.full(len(take.notes), np.nan)
    for label, note in (pairs := match_notes(take.notes, found)):
        heard[label] = found[note, 3]
    if pairs and labelled.all() and np.ptp(labelled):
        heard = labelled + np.nanmedian(heard - labelled)
    treble_db = preset.settings.treble_velocity_db
    levels_db = [
        velocity_to_db(velocity) - treble_lift_db(pitch, treble_db)
        for velocity, pitch in zip(heard, take.notes[:, 2], strict=True)
    ]
    return take._replace(notes=np.c_[take.notes[:, :3], levels_db])


def remix(rng: Generator, takes: Sequence[Clip], *, one_note: bool) -> Clip:
    """Return a passage of takes `with_levels`. Notes that ring at its start begin at time 0."""
    reach = _ONE_NOTE_SHIFT_SEMITONES if one_note else _FARTHEST_SHIFT_SEMITONES
    shift, other_shift = rng.integers(-reach, reach + 1, 2).tolist()
    mix = _passage(rng, takes, shift)
    if not one_note and rng.random() < _OVERLAID_SHARE:
        under = _passage(rng, takes, other_shift).part(0, mix.duration_s)
        under = _filtered(under, [1], [1, -rng.uniform(0, _DULLEST_POLE)])
        if mix.audio.any() and under.audio.any():
            apart_db = 20 * np.log10(mix.audio.std() / under.audio.std())
            under = _louder(under, apart_db + rng.uniform(*_UNDER_DB))
            audio = mix.audio + np.pad(under.audio, (0, len(mix.audio) - len(under.audio)))
            mix = Clip(mix.name, audio, np.vstack([mix.notes, under.notes]))
    mix = _filtered(mix, [1, rng.uniform(-_STEEPEST_TILT, _STEEPEST_TILT)], [1])
    return _louder(mix, rng.normal(0, _GAIN_SPREAD_DB))


def _passage(rng: Generator, takes: Sequence[Clip], shift: int) -> Clip:
    durations_s = np.array([take.duration_s for take in takes])
    take = takes[rng.choice(len(takes), p=durations_s / durations_s.sum())]
    length_s = min(_PASSAGE_S * 2 ** (shift / 12), take.duration_s)
    # Drawn by its middle, so that the ends of a take are heard about as often as the rest.
    middle_s = rng.uniform(0, take.duration_s)
    start_s = min(max(middle_s - length_s / 2, 0), take.duration_s - length_s)
    notes = take.notes[take.notes[:, 1] > start_s] + [0, 0, shift, 0]
    notes[:, 0] = np.maximum(notes[:, 0], start_s)
    return take._replace(notes=notes).part(start_s, start_s + length_s).lowered(-shift)


def _filtered(take: Clip, zeros: list[float], poles: list[float]) -> Clip:
    """Change the colour, and keep the level."""
    audio = signal.lfilter(zeros, poles, take.audio)
    return take._replace(audio=(audio * take.audio.std() / (audio.std() or 1)).astype(np.float32))


def _louder(take: Clip, gain_db: float) -> Clip:
    audio = take.audio * np.float32(10 ** (gain_db / 20))
    return take._replace(audio=audio, notes=take.notes + np.array([0, 0, 0, gain_db]))
