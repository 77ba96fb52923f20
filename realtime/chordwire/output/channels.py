"""Which MIDI channel each part uses, and the messages that tell a synth about bends and MPE.

Sources: the MIDI 1.0 specification (registered parameter 0) and MIDI Polyphonic Expression 1.0.
"""

from itertools import chain
from typing import NamedTuple

import mido

from chordwire.music.midi import (
    DATA_ENTRY,
    DATA_ENTRY_FINE,
    DRUM_CHANNEL,
    PARAMETER_HIGH,
    PARAMETER_LOW,
)
from chordwire.music.parts import DRUMS, MELODY, PARTS, Part
from chordwire.settings import Settings

PITCH_BEND_RANGE = 0
_MPE_ZONE = 6
_NO_PARAMETER = 127

# The lower zone is run from channel 1. It stops at 14, which leaves 15 and 16 for the band.
_MPE_MANAGER = 0
_MPE_MEMBERS = tuple(range(1, 14))
_MPE_BEND_RANGE_SEMITONES = 48


class Channels(NamedTuple):
    """Each part's channels, counted from 0. Under MPE each note takes one for itself."""

    by_part: dict[Part, tuple[int, ...]]
    bend_range: int
    mpe: bool
    programs: bool = True

    @classmethod
    def of(cls, settings: Settings) -> "Channels":
        if settings.mpe:
            # A General MIDI player would sound notes on channel 10 as drums, and an MPE synth
            # would sound drums inside its zone as notes.
            members = range(1, DRUM_CHANNEL) if settings.may_have_drums else _MPE_MEMBERS
            zone = tuple(channel for channel in members if channel != DRUM_CHANNEL)
            by_part = {p: zone if p.mpe_channel is None else (p.mpe_channel,) for p in PARTS}
            return cls(
                by_part, settings.bend_range or _MPE_BEND_RANGE_SEMITONES, True, settings.programs
            )
        chosen = dict(zip(PARTS, settings.channels, strict=False))
        by_part = {part: (chosen.get(part, part.channel + 1) - 1,) for part in PARTS}
        return cls(by_part, settings.bend_range or MELODY.bend_range, False, settings.programs)

    @property
    def in_use(self) -> list[int]:
        """An MPE synth takes messages for its whole zone on the manager's channel."""
        return sorted({*chain(*self.by_part.values()), *[_MPE_MANAGER] * self.mpe})

    @property
    def band_tracks(self) -> dict[int, str]:
        """The track name of each channel that the band does not share with the melody."""
        named: dict[int, str] = {}
        for part, own in self.by_part.items():
            if part != DRUMS or own[0] not in named:
                named[own[0]] = part.name
        return {channel: named[channel] for channel in named if channel not in self.by_part[MELODY]}

    def is_shared(self, channel: int) -> bool:
        """Whether several parts play on `channel`, so that none of them may choose its sound."""
        return sum(channel in own for own in self.by_part.values()) > 1

    def announcement(self, *, after_mpe: bool) -> list[mido.Message]:
        """Open or close the MPE zone, and then state the bend range, which a new zone resets."""
        messages = []
        if self.mpe or after_mpe:
            messages += _parameter(_MPE_MANAGER, _MPE_ZONE, self.by_part[MELODY][-1] * self.mpe)
        for channel in self.by_part[MELODY]:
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
