"""A synthetic singer and hummer: scoops, glides, vibrato, vowels and consonants.

A pulse train and breath through a cascade of formants (Klatt, "Software for a cascade/parallel
formant synthesizer", 1980). A note starts at its vowel, which is where singers put the beat
(Sundberg and Bauer-Huppmann, "When does a sung tone start?", 2007).
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import signal
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from chordwire.kernel import Doubles, Floats, kernel
from chordwire.music.pitch import CONCERT_A_HZ, CONCERT_A_PITCH
from chordwire.music.rates import ANALYSIS_RATE_HZ, HOP_SAMPLES
from chordwire_training.synthesis.chance import log_uniform, pick, pick_by_share, wander
from chordwire_training.synthesis.lines import vibrato
from chordwire_training.synthesis.sampler import Played

# Controls move every 2.5 ms.
_TICK_SAMPLES = 40
_TICKS_PER_S = ANALYSIS_RATE_HZ // _TICK_SAMPLES

# The first three formants of a man's a, e, i, o, u, and two open vowels, in Hz.
_VOWELS = ((750, 1200, 2600), (480, 1900, 2550), (300, 2200, 2900), (480, 850, 2550))
_VOWELS_TOO = ((330, 800, 2400), (650, 1700, 2450), (550, 1350, 2500))
_HIGHEST_SUNG_PITCH = 88
_NASAL = (260, 1200, 2400)


class _Consonant(NamedTuple):
    length_s: tuple[float, float]
    voicing_db: tuple[float, float]  # against the vowel
    formants_hz: tuple[int, int, int] | None = None
    muffle: float = 0.0  # 1 closes the mouth
    hiss_hz: tuple[int, int] | None = None
    hiss_s: float = 1.0  # a stop hisses only as it opens


_SILENT = (-70.0, -45.0)
_CONSONANTS = {
    _Consonant((0.05, 0.2), (-12, -1), _NASAL, 1.0): 4,  # m, n
    _Consonant((0.04, 0.15), (-12, -2), (330, 1300, 2700), 0.5): 4,  # l, r
    _Consonant((0.05, 0.14), (-9, -2), (290, 650, 2300), 0.3): 0.7,  # w
    _Consonant((0.05, 0.14), (-9, -2), (270, 2100, 2900), 0.3): 0.7,  # y
    _Consonant((0.03, 0.1), (-30, -10), _NASAL, 1.0, (1200, 5000), 0.012): 2.5,  # b, d, g
    _Consonant((0.05, 0.13), _SILENT, None, 0.0, (1000, 6000), 0.03): 3,  # p, t, k
    _Consonant((0.07, 0.2), _SILENT, None, 0.0, (2800, 7600)): 3.5,  # s, sh, f
    _Consonant((0.05, 0.12), (-20, -8), _NASAL, 0.7, (2800, 7600)): 0.7,  # z, v
    _Consonant((0.04, 0.12), (-45, -14), None, 0.3, (500, 3500)): 1,  # h
    _Consonant((0.05, 0.12), (-60, -20)): 1,  # a catch in the throat
}
_BREAK = _Consonant((0.05, 0.14), (-60, -12))


class _Habits(NamedTuple):
    """What one singer does all through a take."""

    hums: bool
    slurs: float  # the share of steps taken on one vowel
    scoop: float  # semitones
    glide_s: float
    vibrato: float  # semitones
    error: float  # semitones
    steadiness: float  # 0 is a machine, 1 an amateur


class _Controls(NamedTuple):
    pitch: Doubles
    level_db: Doubles
    formants_hz: Doubles
    muffle: Doubles
    hiss: Doubles  # at the analysis rate


def _tick(time_s: float) -> int:
    return max(round(time_s * _TICKS_PER_S), 0)


@kernel
def _phonate(
    hz: Doubles,
    formants_hz: Doubles,
    widths_hz: Doubles,
    corner_hz: Doubles,
    breath: Doubles,
    first: float,
    rough: Doubles,
) -> Doubles:
    out = np.empty(len(breath))
    past = np.zeros((len(widths_hz), 2))
    feedback, damping = np.empty(len(widths_hz)), np.exp(-2 * np.pi * widths_hz / ANALYSIS_RATE_HZ)
    phase = low = lower = 0.0
    for tick in range(len(out) // _TICK_SAMPLES):
        for formant in range(len(widths_hz)):
            turn = np.cos(2 * np.pi * formants_hz[tick, formant] / ANALYSIS_RATE_HZ)
            feedback[formant] = 2 * np.sqrt(damping[formant]) * turn
        partials = int(7600 / hz[tick])
        glottis = 1 - np.exp(-2 * np.pi * hz[tick] / ANALYSIS_RATE_HZ)
        closure = 1 - np.exp(-2 * np.pi * corner_hz[tick] / ANALYSIS_RATE_HZ)
        for index in range(tick * _TICK_SAMPLES, (tick + 1) * _TICK_SAMPLES):
            phase = (phase + np.pi * hz[tick] / ANALYSIS_RATE_HZ) % (2 * np.pi)  # half the angle
            sine = np.sin(phase) + 1e-12
            pulse = np.sin((2 * partials + 1) * phase + 1e-12) / (2 * sine) - 0.5
            # Roughness makes every other pulse weaker.
            pulse = pulse * (1 + rough[tick] * np.cos(phase)) + first * (1 - 2 * sine * sine)
            low += glottis * (pulse - low)
            lower += closure * (low + breath[index] * (1.3 - sine * sine) - lower)
            value = lower
            for formant in range(len(widths_hz)):
                b, c = feedback[formant], damping[formant]
                value = (1 - b + c) * value + b * past[formant, 0] - c * past[formant, 1]
                past[formant, 1], past[formant, 0] = past[formant, 0], value
            out[index] = value
    return out


def _hiss(rng: Generator, out: Doubles, band_hz: tuple[int, int], level_db: float) -> None:
    if len(out) > _TICK_SAMPLES:
        band = np.array(band_hz) * rng.uniform(0.6, 1.03)
        shape = signal.butter(2, band, "bandpass", fs=ANALYSIS_RATE_HZ)
        noise = signal.lfilter(*shape, rng.standard_normal(len(out)))
        out += noise / noise.std() * signal.windows.tukey(len(out), 0.5) * 10 ** (level_db / 20)


def _articulate(
    rng: Generator,
    controls: _Controls,
    sound: _Consonant,
    start_s: float,
    end_s: float,
    level_db: float,
) -> None:
    span = slice(_tick(start_s), _tick(end_s))
    controls.level_db[span] = level_db + rng.uniform(*sound.voicing_db)
    if sound.formants_hz:
        controls.formants_hz[span] = np.array(sound.formants_hz) * rng.lognormal(0, 0.1, 3)
        controls.muffle[span] = sound.muffle * rng.uniform(0.6, 1)
    if sound.hiss_hz:
        first = _tick(max(start_s, end_s - sound.hiss_s * rng.uniform(0.5, 2)))
        place = controls.hiss[first * _TICK_SAMPLES : span.stop * _TICK_SAMPLES]
        _hiss(rng, place, sound.hiss_hz, level_db + rng.uniform(-32, -6))


def _shape_vowel(
    rng: Generator, controls: _Controls, habits: _Habits, note: Played, *, slurred: bool
) -> None:
    span = slice(_tick(note.onset_s), _tick(note.offset_s))
    times_s = np.arange(len(controls.pitch[span])) / _TICKS_PER_S
    left_s, loose = note.offset_s - note.onset_s - times_s, habits.steadiness
    level_db = note.level_db + loose * rng.normal(-2, 4) * np.minimum(times_s, 1.5)
    if not slurred:
        level_db -= loose * rng.uniform(0, 12) * np.exp(-times_s / log_uniform(rng, 0.015, 0.1))
    controls.level_db[span] = level_db
    if habits.hums:
        return
    vowel = np.array(pick(rng, _VOWELS * 2 + _VOWELS_TOO)) * rng.lognormal(0, 0.06, 3)
    controls.formants_hz[span.start :] = controls.formants_hz[span.start - 1] if slurred else vowel
    controls.muffle[span.start :] = 0
    if rng.random() < 0.25 * loose:  # a diphthong, or a closing m or n: still the same note
        closes = rng.random() < 0.5
        share = np.clip(1 - left_s / (left_s[0] * rng.uniform(0.3, 0.7)), 0, 0.5) * 2
        towards = np.array(_NASAL if closes else pick(rng, _VOWELS)) - controls.formants_hz[span]
        controls.formants_hz[span] += share[:, None] * towards
        controls.muffle[span] = share * closes
        controls.level_db[span] -= share * rng.uniform(0, 6)
    if left_s[0] > 0.6 and rng.random() < 0.15:  # the voice drops out for an instant
        start = span.start + _tick(rng.uniform(0.25, left_s[0] - 0.2))
        controls.level_db[start : start + _tick(rng.uniform(0.01, 0.032))] -= rng.uniform(10, 70)


def _shape_pitch(
    rng: Generator, pitch: Doubles, habits: _Habits, note: Played, lead_s: float, *, joined: bool
) -> None:
    """Head for the note from `lead_s` before it starts, overwriting all that follows."""
    glide_s = habits.glide_s * rng.lognormal(0, 0.35)
    start = _tick(note.onset_s - lead_s - glide_s / 2 * joined)
    curve = pitch[start : _tick(note.offset_s + 0.5)]
    times_s = (start + np.arange(len(curve))) / _TICKS_PER_S - note.onset_s
    after_s = np.maximum(times_s, 0)
    target = note.pitch + vibrato(rng, after_s, habits.vibrato * rng.uniform(0.6, 1.2))
    scoop = habits.scoop * np.clip(0.35 - rng.gumbel(0.35, 0.8), -3, 1.3) * (0.6 if joined else 1)
    target += scoop * np.exp(-np.maximum(times_s, -0.03) / log_uniform(rng, 0.03, 0.14))
    # The glottis starts each burst of voice a little off, for a few periods.
    target += habits.steadiness * rng.normal(0.3, 0.8) * np.exp(-after_s / 0.015) * (not joined)
    left_s = np.maximum(note.offset_s - note.onset_s - times_s, 0)
    target += (
        habits.steadiness * rng.normal(-0.25, 0.5) * np.exp(-left_s / rng.uniform(0.015, 0.06))
    )
    if joined:
        share = np.clip((times_s - times_s[0]) / glide_s, 0, 1)
        overshoot = (note.pitch - curve[0]) * rng.uniform(-0.05, 0.14) * habits.steadiness
        target += overshoot * np.exp(-(((times_s - times_s[0] - 1.2 * glide_s) / 0.05) ** 2))
        target = curve + (target - curve) * (0.5 - 0.5 * np.cos(np.pi * share))
    curve[:] = target


def _dip(pitch: Doubles, vowel_s: float, consonant_s: float, semitones: float) -> None:
    """A voiced consonant pulls the pitch down, and the vowel brings it back."""
    span = slice(_tick(vowel_s - consonant_s - 0.02), _tick(vowel_s + 0.05))
    pitch[span] -= min(semitones, 4) * np.hanning(len(pitch[span]))


def _perform(rng: Generator, notes: list[Played], habits: _Habits, ticks: int) -> _Controls:
    vowel = np.array(pick(rng, (_NASAL, _NASAL, *_VOWELS)), float)
    controls = _Controls(
        np.full(ticks, notes[0].pitch, float),
        np.full(ticks, -90.0),
        np.tile(vowel, (ticks, 1)),
        np.full(ticks, habits.hums * rng.random()),
        np.zeros(ticks * _TICK_SAMPLES),
    )
    syllable = pick(rng, list(_CONSONANTS)) if rng.random() < 0.2 else None  # "la la la"
    written = [note.pitch for note in notes]
    for index, note in enumerate(notes):
        last = notes[index - 1] if index else Played(-1.0, -0.5, note.pitch)
        touches = note.onset_s <= last.offset_s
        slurred = touches and written[index] != written[index - 1] and rng.random() < habits.slurs
        note.pitch += rng.normal(0, habits.error * (0.4 if slurred else 1))
        sound = _BREAK if habits.hums else syllable or pick_by_share(rng, _CONSONANTS)
        room_s = 0.45 * (note.onset_s - last.onset_s)
        lead_s = 0.0 if slurred else min(log_uniform(rng, *sound.length_s), room_s)
        voiced = sound.voicing_db[1] > -15
        glide_lead_s = lead_s * rng.uniform(0.3, 0.9) if touches and voiced else lead_s
        joined = touches and (slurred or voiced)
        _shape_pitch(rng, controls.pitch, habits, note, glide_lead_s + 0.01, joined=joined)
        if not slurred and voiced and rng.random() < 0.4:
            _dip(controls.pitch, note.onset_s, lead_s, habits.steadiness * rng.exponential(1.3))
        _shape_vowel(rng, controls, habits, note, slurred=slurred)
        if not slurred:
            if touches or not habits.hums:
                _articulate(
                    rng, controls, sound, note.onset_s - lead_s, note.onset_s, note.level_db
                )
            last.offset_s = min(last.offset_s, note.onset_s - lead_s * (0.7 if voiced else 1))
        if index and not joined:  # the voice tails off before a rest or a hiss
            tail = controls.level_db[_tick(last.onset_s) : _tick(last.offset_s)][::-1]
            fade_ticks = log_uniform(rng, 0.01, 0.08) * _TICKS_PER_S
            tail -= (
                habits.steadiness * rng.uniform(5, 22) * np.exp(-np.arange(len(tail)) / fade_ticks)
            )
        if note.onset_s - last.offset_s > 0.35 and rng.random() < 0.5:  # a breath
            start = _tick(last.offset_s + 0.05) * _TICK_SAMPLES
            _hiss(rng, controls.hiss[start : start + 4000], (700, 4500), rng.uniform(-45, -20))
    return controls


def _whistle(rng: Generator, hz: Doubles, level_db: Doubles) -> Doubles:
    """Nearly a sine, shaken by the breath that hisses around it."""
    ticks = np.arange(len(hz) * _TICK_SAMPLES) / _TICK_SAMPLES
    phase = 2 * np.pi * np.cumsum(np.interp(ticks, np.arange(len(hz)), hz)) / ANALYSIS_RATE_HZ
    breath, unsteady = log_uniform(rng, 0.002, 0.1), log_uniform(rng, 0.01, 0.25)
    gain = gaussian_filter1d(10 ** (level_db / 20), rng.uniform(1.5, 5))
    gain *= 1 + unsteady * wander(rng, len(hz), 1)
    tone = np.sin(phase) + log_uniform(rng, 0.002, 0.1) * np.sin(2 * phase) * (hz.max() < 4000)
    tone += breath * rng.standard_normal(len(tone))
    return np.asarray(np.sqrt(2) * tone * np.interp(ticks, np.arange(len(hz)), gain))


def sing(rng: Generator, notes: list[Played], out: Floats, *, wordless: bool = False) -> None:
    """Add the sung `notes` to `out`, and correct each to the pitch and end that it was given.

    A line that goes higher than anyone sings is whistled.
    """
    whistles = max(note.pitch for note in notes) > _HIGHEST_SUNG_PITCH
    loose = pick(rng, (0.02, 0.15, 0.6, 0.8, 0.8, 1.0, 1.0, 1.0, 1.2, 1.2, 1.4, 1.4)) * (
        0.3 if wordless else 1
    )
    hums = wordless or whistles or rng.random() < 0.15
    habits = _Habits(
        hums,
        slurs=rng.uniform(0.4, 1) if hums else rng.uniform(0.02, 0.35),
        scoop=log_uniform(rng, 0.25, 1.5) * (0.3 if wordless else 1) * (rng.random() > 0.1),
        glide_s=log_uniform(rng, 0.05, 0.18) * min(loose + 0.3, 1),
        vibrato=pick(rng, (0.0, 0.05, 0.1, 0.15, 0.25, 0.45, 0.6, 0.75)) * (0.5 if wordless else 1),
        error=rng.uniform(0.1, 0.4) * loose,
        steadiness=loose,
    )
    plain = rng.random() < (0.4 if loose < 0.2 else 0.04)  # no formants: a synthesiser's tone
    ticks = len(out) // _TICK_SAMPLES
    controls = _perform(rng, notes, habits, ticks)
    pitch = gaussian_filter1d(controls.pitch, 1.0)
    for depth, smoothing in ((0.13, 45.0), (0.09, 12.0), (0.04, 1.5)):  # drift, flutter, jitter
        pitch += loose * depth * rng.uniform(0.4, 1.4) * wander(rng, ticks, smoothing)
    for note in notes:
        sung = pitch[_tick(note.onset_s) : _tick(note.offset_s)]
        note.pitch = float(np.median(sung[len(sung) // 6 :]))
        note.bend = sung[:: HOP_SAMPLES // _TICK_SAMPLES] - note.pitch

    hz = CONCERT_A_HZ * 2 ** ((pitch - CONCERT_A_PITCH) / 12)
    if whistles:
        out[: ticks * _TICK_SAMPLES] += _whistle(rng, hz, controls.level_db)
        return
    tongue = rng.uniform(2, 7)
    formants_hz = gaussian_filter1d(controls.formants_hz, tongue, axis=0)
    formants_hz = np.hstack([formants_hz, np.tile([3400.0, 4400.0], (ticks, 1))])
    formants_hz *= rng.uniform(0.92, 1.15) + 0.15 * np.clip((np.median(pitch) - 50) / 15, 0, 1)
    formants_hz[:, 0] = np.maximum(formants_hz[:, 0], hz * rng.uniform(0.7, 1.1))  # the jaw opens
    muffle = gaussian_filter1d(controls.muffle, tongue / 2)
    roughness = np.maximum(wander(rng, ticks, 40) - 1.0, 0) * pick(rng, (0.0, 0.1, 0.4))
    voice = _phonate(
        hz,
        formants_hz,
        np.array([90, 110, 160, 220, 300]) * (1e3 if plain else log_uniform(rng, 0.8, 2.5)),
        log_uniform(rng, 450, 7500) * 0.12**muffle,
        rng.standard_normal(len(controls.hiss)) * log_uniform(rng, 0.008, 0.3) * min(loose, 1),
        pick(rng, (-0.95, -0.5, 0.0, 0.0, 1.0, 1.0, 2.0, 3.0, 5.0)),
        roughness,
    )
    # Formants swing the level by 20 dB; a singer evens most of that out.
    loudness = uniform_filter1d((voice**2).reshape(ticks, -1).mean(axis=1), 12)
    gain = gaussian_filter1d(10 ** (controls.level_db / 20), rng.uniform(1, 4))
    gain *= (loudness / np.median(loudness)) ** -0.42 / np.sqrt(np.median(loudness))
    gain *= 10 ** (loose * (wander(rng, ticks, 20) + 0.4 * wander(rng, ticks, 2)) / 20)
    voice *= np.interp(np.arange(len(voice)) / _TICK_SAMPLES, np.arange(ticks), gain)
    if loose > 0.5 and rng.random() < 0.6:  # air that escapes all through the vowel
        air = np.zeros(len(voice))
        _hiss(rng, air, (3300, 7000), rng.uniform(-48, -20))
        voice += air * np.repeat(
            10 ** (gaussian_filter1d(controls.level_db, 4) / 20), _TICK_SAMPLES
        )
    out[: len(voice)] += voice + controls.hiss
