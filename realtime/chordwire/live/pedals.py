"""Foot switches: which MIDI controller does what."""

import re
from collections.abc import Iterable

import mido

from chordwire.errors import ChordwireError
from chordwire.music.midi import ALL_SOUND_OFF, PEDAL_DOWN, SUSTAIN_PEDAL

ACTIONS = ("tap", "mute", "start", "verse", "take")
# MIDI's general-purpose buttons, which no piano or synth sends unasked.
DEFAULT_PEDALS = {80: "tap", 81: "mute", 82: "start", 83: "verse"}


class Pedals:
    """`choices` are such as "20=tap", or an action alone for the sustain pedal."""

    def __init__(self, choices: Iterable[str] = ()) -> None:
        self._actions = dict(DEFAULT_PEDALS)
        self._down: set[int] = set()
        for choice in (part for text in choices for part in text.split(",")):
            found = re.fullmatch(r"(?:(?:cc)?(\d{1,3})[=:])?(\w+)", choice.replace(" ", "").lower())
            control = int(found[1] or SUSTAIN_PEDAL) if found else 0
            if not (found and found[2] in ACTIONS and control < ALL_SOUND_OFF):
                raise ChordwireError(
                    f"{choice!r} is not a pedal's job: write one of {', '.join(ACTIONS)}, "
                    "alone for the sustain pedal or after a controller's number, as in 20=tap"
                )
            self._actions[control] = found[2]

    def takes(self, message: mido.Message) -> bool:
        """Whether `message` comes from one of the pedals."""
        return message.is_cc() and message.control in self._actions

    def pressed(self, message: mido.Message) -> str | None:
        """Return the action, once for each press. A half pedal sends many values on its way."""
        was_down = message.control in self._down
        if message.value < PEDAL_DOWN:
            self._down.discard(message.control)
            return None
        self._down.add(message.control)
        # A switch that sends only its presses sends the top value each time.
        again = message.value == 127 and message.control != SUSTAIN_PEDAL
        return self._actions[message.control] if again or not was_down else None
