"""Finds a drum's modes by matching pursuit with damped sinusoids (Goodwin, 1997).

The modes keep their phases, so together they hold the stroke's shape and a head's fall in pitch.
What they leave, such as the snares or a cymbal's wash, is noise.
"""

import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal

from chordwire.kernel import Doubles
from chordwire.sound.patches import BAND_HZ, COLOUR_HZ, FLOOR_DB, KNOTS_S, PARTIALS
from chordwire_training.sound.envelopes import Analysis, band_levels, decibels, extended

# From a cymbal's bell to a beater's tick, in nepers a second.
DECAYS_PER_S = np.geomspace(1, 500, 13)
# A mode is over once it has fallen by 52 dB.
SPAN_NEPERS = 6
LOWEST_HZ = 30
# A small speaker needs the quiet upper modes more than yet another low one.
EMPHASIS_HZ = 400
SLOWEST_DB_PER_S = 12
# Until then, modes shape the stroke by cancelling each other, and must be left as they are.
STROKE_S = 0.04
# A colour is taken against the mean spectrum over this width.
SMOOTH_HZ = 600


def _best_mode(rest: Doubles, rate_hz: int) -> tuple[float, float]:
    """Return the frequency and the decay of the mode that would take most from `rest`."""
    best = 0.0, 0.0, 0.0
    for decay in DECAYS_PER_S:
        frames = min(round(SPAN_NEPERS / decay * rate_hz), len(rest))
        fall = np.exp(np.arange(frames, dtype=np.float32) * np.float32(-decay / rate_hz))
        size = scipy.fft.next_fast_len(2 * frames, real=True)
        spectrum = scipy.fft.rfft(fall * rest[:frames].astype(np.float32), size)
        hz = scipy.fft.rfftfreq(size, 1 / rate_hz)
        powers = np.abs(spectrum) ** 2 / (fall @ fall) * np.minimum(hz / EMPHASIS_HZ, 1)
        powers[hz < max(LOWEST_HZ, decay / 2)] = 0
        peak = int(powers[:-1].argmax())
        before, top, after = decibels(powers[peak - 1 : peak + 2].astype(float))
        between = (before - after) / (before - 2 * top + after) / 2 if before > top - 100 else 0
        best = max(best, (float(powers[peak]), (peak + between) * hz[1], decay))
    return best[1:]


def analyse_drum(sound: Doubles, rate_hz: int) -> Analysis:
    """Analyse a stroke that starts at once."""
    rest, modes = sound.copy(), []
    for _ in range(PARTIALS):
        hz, decay = _best_mode(rest, rate_hz)
        times_s = np.arange(min(round(2 * SPAN_NEPERS / decay * rate_hz), len(rest))) / rate_hz
        wave = np.exp((2j * np.pi * hz - decay) * times_s)
        pair = np.array([wave.imag, wave.real])
        sizes = np.linalg.solve(pair @ pair.T, pair @ rest[: len(wave)])
        rest[: len(wave)] -= sizes @ pair
        modes.append((hz, decay, sizes @ sizes, np.arctan2(sizes[1], sizes[0]) / (2 * np.pi) % 1))
    all_hz, decays, powers, phases = np.array(modes, float).T
    partials_db = decibels(powers) - 20 / np.log(10) * np.outer(KNOTS_S, decays)
    partials_db[-1] = FLOOR_DB
    # A mode that was fitted to the snares would ring on after them, like metal.
    real_db = band_levels(sound, rate_hz)
    excess_db = np.maximum(band_levels(sound - rest, rate_hz) - real_db, 0)
    excess_db = excess_db[np.arange(len(KNOTS_S)).clip(max=len(real_db) - 1)]
    for knot in np.flatnonzero(KNOTS_S > STROKE_S):
        partials_db[knot] -= np.interp(all_hz, BAND_HZ, excess_db[knot])
    # Where the modes overshoot, the rest holds their opposite, which is no noise.
    noise_db = np.minimum(band_levels(rest, rate_hz), real_db)
    return Analysis(all_hz, phases, np.hstack([partials_db, extended(noise_db, SLOWEST_DB_PER_S)]))


def colour_db(strokes: list[tuple[Doubles, int]]) -> Doubles:
    """Return the fine spectrum of a cymbal's ring at `COLOUR_HZ`: its hundreds of modes."""
    total = np.zeros(len(COLOUR_HZ))
    for sound, rate_hz in strokes:
        hz, _, powers = scipy.signal.spectrogram(
            sound, rate_hz, "hann", round(rate_hz / COLOUR_HZ[1])
        )
        smooth = scipy.ndimage.gaussian_filter1d(powers, SMOOTH_HZ / hz[1] / 2, axis=0)
        total += np.interp(COLOUR_HZ, hz, (powers / smooth).mean(axis=1))
    return decibels(total / len(strokes))
