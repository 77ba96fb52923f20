"""Finds the partials of a pitched note and follows each. What they leave is the attack's noise."""

import numpy as np
import scipy.fft
import scipy.sparse
import scipy.sparse.linalg

from chordwire.kernel import Doubles
from chordwire.music.pitch import pitch_to_hz
from chordwire.sound.patches import FLOOR_DB, KNOTS_S, PARTIALS
from chordwire_training.sound.envelopes import Analysis, at_knots, band_levels, decibels, extended

# The search for a stiff string's partials, at k f sqrt(1 + B k^2) (Fletcher, 1964).
DETUNINGS_CENTS = np.arange(-50, 50, 1.0)
STIFFNESSES = np.geomspace(2e-6, 4e-3, 80)
SEARCHED_S = 1.0
# A partial lies within this share of the fundamental from where its neighbours put it.
STRAY_SHARE = 0.12
# The ear takes a note's pitch from its lowest partials.
PITCH_PARTIALS = 5
# Envelopes may turn this often: slowly enough to tell neighbouring partials apart.
SEGMENT_PERIODS = 3
SHORTEST_SEGMENT_S = 0.025
RISES_S = (0.001, 0.002, 0.004, 0.008, 0.016, 0.032)
SLOWEST_DB_PER_S = 2.5
# A partial this far under the strongest is the recording's own noise.
FAINTEST_DB = 70
# So is all that follows the attack, and ten notes would play it ten times over.
KNOCK_S = 0.06
KNOCK_DB_PER_S = 120


def find_partials(sound: Doubles, rate_hz: int, key: int) -> Doubles:
    """Return the frequencies of a note's partials that lie below Nyquist."""
    start = sound[: round(SEARCHED_S * rate_hz)]
    size = scipy.fft.next_fast_len(8 * rate_hz, real=True)
    spectrum = np.abs(scipy.fft.rfft(start * np.hanning(len(start)), size))
    bin_hz, orders = rate_hz / size, np.arange(1, PARTIALS + 1)
    fundamentals = pitch_to_hz(key) * 2 ** (DETUNINGS_CENTS / 1200)
    series = orders * np.sqrt(1 + np.outer(STIFFNESSES, orders**2))
    candidates = np.multiply.outer(fundamentals, series).reshape(-1, PARTIALS)
    scores = np.interp(candidates / bin_hz, np.arange(len(spectrum)), np.sqrt(spectrum), right=0)
    found = []
    for hz in candidates[scores.sum(axis=1).argmax()]:
        if hz < 0.46 * rate_hz:
            low, high = np.rint((hz + np.array([-1, 1]) * STRAY_SHARE * pitch_to_hz(key)) / bin_hz)
            found.append((low + spectrum[int(low) : int(high)].argmax()) * bin_hz)
    return np.array(found)


def _follow(sound: Doubles, rate_hz: int, hz: Doubles, rise_s: float) -> tuple[Doubles, ...]:
    """Fit each partial's complex envelope by least squares, in straight segments.

    Return the partials' levels at the knots, their first phases, and what they leave of `sound`.
    """
    times_s = np.arange(len(sound)) / rate_hz
    segments = max(int(times_s[-1] / max(SEGMENT_PERIODS / hz[0], SHORTEST_SEGMENT_S)), 1)
    whole, part = np.divmod(np.linspace(0, segments, len(sound), endpoint=False), 1)
    weights = np.minimum(times_s / rise_s, 1)[:, None] * np.column_stack([1 - part, part])
    columns = np.add.outer(whole.astype(int), (0, 1))
    rows = np.arange(0, columns.size + 1, 2)
    basis = scipy.sparse.csr_array((weights.ravel(), columns.ravel(), rows))
    projection = np.linalg.inv((basis.T @ basis).toarray())
    rest, corners = sound.copy(), np.zeros((len(hz), segments + 1), complex)
    for _ in range(2):  # A second pass takes out what neighbours lent each other.
        for partial, partial_hz in enumerate(hz):
            angles = (2 * np.pi * (partial_hz * times_s % 1)).astype(np.float32)
            cos, sin = np.cos(angles), np.sin(angles)
            real, imaginary = (2 * projection @ (basis.T @ (rest * wave)) for wave in (sin, cos))
            rest -= (basis @ real) * sin + (basis @ imaginary) * cos
            corners[partial] += real + 1j * imaginary
    places = np.linspace(0, segments, len(sound) // 8, endpoint=False)
    powers = (np.interp(places, np.arange(segments + 1), np.abs(row) ** 2) for row in corners)
    levels_db = np.transpose([at_knots(power, 8 / rate_hz) for power in powers])
    rise = np.maximum(KNOTS_S[: len(levels_db)], KNOTS_S[1] / 2) / rise_s
    phases = np.angle(corners[:, 0]) / (2 * np.pi) % 1
    return levels_db + decibels(np.minimum(rise, 1) ** 2)[:, None], phases, rest


def analyse_string(sound: Doubles, rate_hz: int, key: int) -> Analysis:
    """Analyse a note that starts at once, and retune it to `key`."""
    hz = find_partials(sound, rate_hz, key)
    attack = sound[: round(0.3 * rate_hz)]
    rise_s = min(RISES_S, key=lambda rise_s: _follow(attack, rate_hz, hz, rise_s)[2].std())
    partials_db, phases, rest = _follow(sound, rate_hz, hz, rise_s)
    sizes = 10 ** (partials_db[KNOTS_S[: len(partials_db)] < SEARCHED_S].mean(axis=0) / 30)
    lowest = hz[:PITCH_PARTIALS] / np.arange(1, len(hz[:PITCH_PARTIALS]) + 1)
    heard_hz = np.average(lowest, weights=sizes[:PITCH_PARTIALS])

    partials_db = extended(partials_db, SLOWEST_DB_PER_S)
    partials_db[:, partials_db.max(axis=0) < partials_db.max() - FAINTEST_DB] = FLOOR_DB
    noise_db = extended(band_levels(rest[: round(0.5 * rate_hz)], rate_hz), KNOCK_DB_PER_S)
    knock_db = noise_db[np.searchsorted(KNOTS_S, KNOCK_S)]
    fading_db = knock_db - KNOCK_DB_PER_S * (KNOTS_S[:, None] - KNOCK_S)
    noise_db = np.where(KNOTS_S[:, None] > KNOCK_S, np.minimum(noise_db, fading_db), noise_db)

    missing = (0, PARTIALS - len(hz))
    partials_db = np.pad(partials_db, ((0, 0), missing), constant_values=FLOOR_DB)
    return Analysis(
        np.pad(hz * pitch_to_hz(key) / heard_hz, missing),
        np.pad(phases, missing),
        np.hstack([partials_db, noise_db]),
    )
