"""The time and frequency axes that every stage and every stored table share."""

import math

import numpy as np

# The sample rates that the engine takes.
LOWEST_RATE_HZ = 8_000
HIGHEST_RATE_HZ = 192_000

# Partials above 8 kHz say little about pitch, and one inner rate makes every stage rate-free.
ANALYSIS_RATE_HZ = 16_000
HOP_SAMPLES = 160
HOP_S = HOP_SAMPLES / ANALYSIS_RATE_HZ

# The piano's keys, as MIDI numbers.
LOWEST_PITCH = 21
HIGHEST_PITCH = 108
PITCH_COUNT = HIGHEST_PITCH - LOWEST_PITCH + 1

# Each semitone has a flat, an in-tune and a sharp bin, from G#0 to the last below 8 kHz.
BINS_PER_SEMITONE = 3
LOWEST_SEMITONE = 20
SEMITONE_COUNT = 100
BIN_COUNT = SEMITONE_COUNT * BINS_PER_SEMITONE
BIN_PITCHES = LOWEST_SEMITONE + (np.arange(BIN_COUNT) - 1) / BINS_PER_SEMITONE

CONCERT_A_HZ = 440.0
CONCERT_A_PITCH = 69
BIN_HZ = CONCERT_A_HZ * 2 ** ((BIN_PITCHES - CONCERT_A_PITCH) / 12)


def pitch_to_hz(pitch: float) -> float:
    """Return the frequency of a fractional MIDI number, against A = 440 Hz."""
    return float(CONCERT_A_HZ * 2 ** ((pitch - CONCERT_A_PITCH) / 12))


def hz_to_pitch(frequency_hz: float) -> float:
    """Return the fractional MIDI number of a frequency, against A = 440 Hz."""
    return CONCERT_A_PITCH + 12 * math.log2(frequency_hz / CONCERT_A_HZ)
