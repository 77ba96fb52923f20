"""Endless new passages from a few labelled recordings, which a model would else learn by heart."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import signal

from chordwire.kernel import Floats
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire_training.synthesis.chance import pick
from chordwire_training.synthesis.sampler import Played

# A recording played faster or slower teaches other keys too, and voices of other sizes.
_SHIFT_SEMITONES = 3.5
_FARTHEST_SHIFT_SEMITONES = 8
# Speeds are fractions up to this denominator, which is exact to 2 cents and quick to resample by.
_SPEED_STEPS = 50
# Few recordings hold many masked notes, so a second passage is laid under the first: softer, and
# duller as a soft stroke is. The pole at 0.8 cuts above 570 Hz.
_OVERLAID_SHARE = 0.45
_UNDER_DB = (-14, -1)
_DULLEST_POLE = 0.8
# The microphone will not stand just where it stood. This tilts the spectrum by up to 12 dB.
_STEEPEST_TILT = 0.6
_FADE_SAMPLES = 1600
# One key cannot be struck twice in this time.
_QUICKEST_REPEAT_S = 0.06


class Labelled(NamedTuple):
    """A recording at the analysis rate, and its notes with their levels against full scale."""

    audio: Floats
    notes: list[Played]


def _passage(
    rng: Generator, recordings: Sequence[Labelled], length: int, detune: float
) -> Labelled:
    lengths = np.array([len(each.audio) for each in recordings])
    audio, notes = recordings[rng.choice(len(lengths), p=lengths / lengths.sum())]
    shift = round(rng.normal(0, _SHIFT_SEMITONES))
    shift = np.clip(shift, -_FARTHEST_SHIFT_SEMITONES, _FARTHEST_SHIFT_SEMITONES) + detune
    speed = Fraction(2 ** (shift / 12)).limit_denominator(_SPEED_STEPS)
    # Drawn by its middle, so that the ends of a recording are heard about as often as the rest.
    span = int(length * speed)
    start = max(min(int(rng.integers(len(audio))) - span // 2, len(audio) - span), 0)
    audio = signal.resample_poly(audio[start : start + span], speed.denominator, speed.numerator)
    audio = np.pad(audio[:length], (0, max(length - len(audio), 0))).astype(np.float32)
    fade = _FADE_SAMPLES if start else 0
    audio[:fade] *= np.linspace(0, 1, fade)
    start_s, pace, moved = start / ANALYSIS_RATE_HZ, float(speed), []
    for note in notes:
        onset_s, offset_s = (note.onset_s - start_s) / pace, (note.offset_s - start_s) / pace
        if offset_s > 0 and onset_s < length / ANALYSIS_RATE_HZ:
            hops = np.arange(max(len(note.bend) / pace, 1)) * pace
            moved.append(
                replace(
                    note,
                    onset_s=max(onset_s, 0),
                    offset_s=offset_s,
                    pitch=note.pitch + 12 * np.log2(pace),
                    bend=np.interp(hops, np.arange(len(note.bend)), note.bend),
                    sure=note.sure and onset_s >= fade / ANALYSIS_RATE_HZ,
                )
            )
    return Labelled(audio, moved)


def _recoloured(audio: Floats, zeros: list[float], poles: list[float], level: float) -> Floats:
    audio = signal.lfilter(zeros, poles, audio)
    return np.asarray(audio * level / (audio.std() or 1), np.float32)


def remix(
    rng: Generator, recordings: Sequence[Labelled], length: int, *, one_note: bool
) -> Labelled:
    """Return `length` samples in a new key. Notes that ring at the start are not sure."""
    detune = pick(rng, (0.0, rng.uniform(-0.5, 0.5))) if one_note else rng.normal(0, 0.05)
    audio, notes = _passage(rng, recordings, length, detune)
    if not one_note and rng.random() < _OVERLAID_SHARE and audio.any():
        under, more = _passage(rng, recordings, length, detune)
        level = audio.std() * 10 ** (rng.uniform(*_UNDER_DB) / 20)
        for note in more:
            note.level_db += 20 * np.log10(level / (under.std() or 1))
        audio = audio + _recoloured(under, [1], [1, -rng.uniform(0, _DULLEST_POLE)], level)
        notes = _without_doubles(notes + more)
    tilt = [1, rng.uniform(-_STEEPEST_TILT, _STEEPEST_TILT)]
    return Labelled(_recoloured(audio, tilt, [1], audio.std()), notes)


def _without_doubles(notes: list[Played]) -> list[Played]:
    latest: dict[int, Played] = {}
    kept = []
    for note in sorted(notes, key=lambda note: note.onset_s):
        last = latest.get(round(note.pitch))
        if last and note.onset_s < last.onset_s + _QUICKEST_REPEAT_S:
            last.offset_s = max(last.offset_s, note.offset_s)
        else:
            kept.append(note)
            latest[round(note.pitch)] = note
    return kept
