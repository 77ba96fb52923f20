"""The log-frequency axis that spectra and stored dictionaries share."""

import numpy as np

from chordwire.music.pitch import CONCERT_A_HZ, CONCERT_A_PITCH

# Each semitone has a flat, an in-tune and a sharp bin, from G#0 to the last below 8 kHz.
BINS_PER_SEMITONE = 3
LOWEST_SEMITONE = 20
SEMITONE_COUNT = 100
BIN_COUNT = SEMITONE_COUNT * BINS_PER_SEMITONE
BIN_PITCHES = LOWEST_SEMITONE + (np.arange(BIN_COUNT) - 1) / BINS_PER_SEMITONE

BIN_HZ = CONCERT_A_HZ * 2 ** ((BIN_PITCHES - CONCERT_A_PITCH) / 12)
