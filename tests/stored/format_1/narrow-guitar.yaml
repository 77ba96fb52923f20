base: guitar
description: The middle of the neck
low_pitch: G3    # a name or a MIDI number
high_pitch: 67
