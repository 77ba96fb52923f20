"""Pitch as a fractional MIDI number, and the tunings that it is measured against."""

import math

# The piano's keys, as MIDI numbers.
LOWEST_PITCH = 21
HIGHEST_PITCH = 108
PITCH_COUNT = HIGHEST_PITCH - LOWEST_PITCH + 1

CONCERT_A_HZ = 440.0
CONCERT_A_PITCH = 69
# General MIDI's default range, so that a synth needs no set-up.
BEND_RANGE_SEMITONES = 2

# From a tone below concert pitch (French baroque) to a tone above (Venetian organs).
LOWEST_TUNING_HZ = 390.0
HIGHEST_TUNING_HZ = 494.0


def pitch_to_hz(pitch: float) -> float:
    """Return the frequency of a fractional MIDI number, against A = 440 Hz."""
    return float(CONCERT_A_HZ * 2 ** ((pitch - CONCERT_A_PITCH) / 12))


def hz_to_pitch(frequency_hz: float) -> float:
    """Return the fractional MIDI number of a frequency, against A = 440 Hz."""
    return CONCERT_A_PITCH + 12 * math.log2(frequency_hz / CONCERT_A_HZ)
