"""Between a note's RMS level, against full scale, and its MIDI velocity."""

from chordwire.music.names import MIDDLE_C

# A note at this level is as loud as a microphone can take without clipping.
_LOUDEST_NOTE_DB = -8.0
# The 60 dB from there down to a quiet room's noise span nearly all the velocities.
_STEPS_PER_DB = 2.0
_MOST_VELOCITY = 127


def db_to_velocity(level_db: float) -> int:
    """Return a velocity from 1 to 127."""
    velocity = round(_MOST_VELOCITY + (level_db - _LOUDEST_NOTE_DB) * _STEPS_PER_DB)
    return min(max(velocity, 1), _MOST_VELOCITY)


def velocity_to_db(velocity: float) -> float:
    """Return the level that gives `velocity`."""
    return _LOUDEST_NOTE_DB + (velocity - _MOST_VELOCITY) / _STEPS_PER_DB


def treble_lift_db(pitch: float, db_per_octave: float) -> float:
    """Return what is added to the level of a note at `pitch` before it becomes a velocity."""
    return db_per_octave * (pitch - MIDDLE_C) / 12
