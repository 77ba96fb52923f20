"""How likely each pitch is starting or sounding: one small model shared by all pitches."""
