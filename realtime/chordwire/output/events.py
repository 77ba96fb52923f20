"""The public form of what the engine plays: a MIDI message and when it happened."""

from typing import NamedTuple

import mido


class Event(NamedTuple):
    """A MIDI message at `time`, in seconds on the input's sample clock.

    `pitch` is a fractional MIDI number against A = 440 Hz: the best estimate so far on a note-on
    or a bend, and the settled pitch on a note-off.
    """

    time: float
    message: mido.Message
    pitch: float | None = None
