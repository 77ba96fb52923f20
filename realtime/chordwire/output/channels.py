"""Which MIDI channel each part uses, and the messages that tell a synth about bends and MPE.

Sources: the MIDI 1.0 specification (registered parameter 0) and MIDI Polyphonic Expression 1.0.
"""

from typing import NamedTuple

import mido

from chordwire.output.events import BEND_RANGE_SEMITONES
from chordwire.settings import Settings

DATA_ENTRY = 6
DATA_ENTRY_FINE = 38
SUSTAIN_PEDAL = 64
PARAMETER_LOW = 100
PARAMETER_HIGH = 101
ALL_SOUND_OFF = 120
RESET_CONTROLLERS = 121
ALL_NOTES_OFF = 123
PEDAL_DOWN = 64  # and any value above

PITCH_BEND_RANGE = 0
_MPE_ZONE = 6
_NO_PARAMETER = 127
WHEEL_STEPS = 8192  # each way from rest

DRUM_CHANNEL = 9

# The lower zone is run from channel 1. It stops at 14, which leaves 15 and 16 for the band.
_MPE_MANAGER = 0
_MPE_MEMBERS = tuple(range(1, 14))
_MPE_CHORDS = 14
_MPE_BASS = 15
_MPE_BEND_RANGE_SEMITONES = 48


class Channels(NamedTuple):
    """Channels counted from 0. Under MPE each note takes one of `notes` for itself."""

    notes: tuple[int, ...]
    chords: int
    bass: int
    bend_range: int
    mpe: bool

    @classmethod
    def of(cls, settings: Settings) -> "Channels":
        if settings.mpe:
            # A General MIDI player would sound notes on channel 10 as drums.
            members = tuple(channel for channel in _MPE_MEMBERS if channel != DRUM_CHANNEL)
            bend_range = settings.bend_range or _MPE_BEND_RANGE_SEMITONES
            return cls(members, _MPE_CHORDS, _MPE_BASS, bend_range, True)
        notes, chords, bass = (channel - 1 for channel in settings.channels)
        return cls((notes,), chords, bass, settings.bend_range or BEND_RANGE_SEMITONES, False)

    @property
    def in_use(self) -> list[int]:
        """An MPE synth takes messages for its whole zone on the manager's channel."""
        return sorted({*self.notes, self.chords, self.bass, *[_MPE_MANAGER] * self.mpe})

    def announcement(self, *, after_mpe: bool) -> list[mido.Message]:
        """Open or close the MPE zone, and then state the bend range, which a new zone resets."""
        messages = []
        if self.mpe or after_mpe:
            messages += _parameter(_MPE_MANAGER, _MPE_ZONE, len(_MPE_MEMBERS) if self.mpe else 0)
        for channel in self.notes:
            messages += _parameter(channel, PITCH_BEND_RANGE, self.bend_range)
        return messages


def _parameter(channel: int, number: int, value: int) -> list[mido.Message]:
    """Set a registered parameter and deselect it, so that a stray slider cannot change it."""
    controls = [(PARAMETER_HIGH, 0), (PARAMETER_LOW, number), (DATA_ENTRY, value)]
    if number == PITCH_BEND_RANGE:
        controls.append((DATA_ENTRY_FINE, 0))
    controls += [(PARAMETER_HIGH, _NO_PARAMETER), (PARAMETER_LOW, _NO_PARAMETER)]
    return [
        mido.Message("control_change", channel=channel, control=control, value=setting)
        for control, setting in controls
    ]


def bend_message(channel: int, semitones: float, bend_range: int) -> mido.Message:
    """Return the wheel position for a bend, held at the end of its travel if that is too far."""
    steps = min(max(round(semitones / bend_range * WHEEL_STEPS), -WHEEL_STEPS), WHEEL_STEPS - 1)
    return mido.Message("pitchwheel", skip_checks=True, channel=channel, pitch=steps)
