"""What the networks say of each key: the columns of the evidence."""

# ONSET: log-odds that a note began within the preset's onset window.
# SOUNDING: log-odds that a note sounds at this key.
# AGE: time since that onset, as a share of the window.
# LEVEL: the note's level over the frame's reference, in `LEVEL_UNIT_DB`.
# DETUNE: semitones from the key to the sound.
# FIRE: above zero, starting the note now is worth more than waiting to be surer.
ONSET, SOUNDING, AGE, LEVEL, DETUNE, FIRE = range(6)
OUTPUT_COUNT = 6
LEVEL_UNIT_DB = 30.0

# The hindsight network speaks of the moment this long before a frame's end. Its ONSET peaks at an
# onset, and in place of the age it gives the log-odds that the sustain pedal is down.
HINDSIGHT_LAG_S = 0.03
PEDAL = AGE
ONSET_PEAK_HALF_WIDTH_S = 0.025

# Log-odds for keys that are not looked at: far below any threshold.
NEVER = -30.0
