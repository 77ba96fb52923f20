"""Numbers that the MIDI 1.0 and General MIDI specifications fix, for readers and writers alike."""

DATA_ENTRY = 6
DATA_ENTRY_FINE = 38
EXPRESSION = 11
BRIGHTNESS = 74
SUSTAIN_PEDAL = 64
PARAMETER_LOW = 100
PARAMETER_HIGH = 101
ALL_SOUND_OFF = 120
RESET_CONTROLLERS = 121
ALL_NOTES_OFF = 123
PEDAL_DOWN = 64  # and any value above

WHEEL_STEPS = 8192  # each way from rest
DRUM_CHANNEL = 9
DEFAULT_BPM = 120.0  # what a file without a tempo means
