"""What every stage hands to the next: a MIDI message and when it happened."""

from typing import NamedTuple

import mido

# mido counts channels from 0; musicians know these as 1, 2 and 3.
NOTE_CHANNEL = 0
CHORD_CHANNEL = 1
BASS_CHANNEL = 2

# General MIDI's default range, so that a synth needs no set-up.
BEND_RANGE_SEMITONES = 2


class Event(NamedTuple):
    """A MIDI message at `time`, in seconds on the input's sample clock.

    `pitch` is a fractional MIDI number against A = 440 Hz: the best estimate so far on a note-on
    or a bend, and the settled pitch on a note-off.
    """

    time: float
    message: mido.Message
    pitch: float | None = None
