"""The notes that MIDI messages make, with the sustain pedal and without drums."""

from dataclasses import dataclass
from typing import NamedTuple

import mido

from chordwire.music import midi
from chordwire.music.names import HIGHEST_NOTE
from chordwire.music.pitch import BEND_RANGE_SEMITONES

_BEND_RANGE, _COARSE_TUNING, _MPE_ZONE = (0, 0), (0, 2), (0, 6)  # registered parameters
_IN_TUNE = 64
_OTHER_PARAMETERS = (98, 99)


@dataclass(slots=True)
class MidiNote:
    """A note in seconds and in quarter notes from the start of its file."""

    onset_s: float
    offset_s: float
    pitch: int
    velocity: int
    channel: int
    track: int
    onset_quarters: float
    offset_quarters: float


class Moment(NamedTuple):
    time_s: float
    quarters: float


class _Channel:
    """Keys go by (track, key number), since parts that share a channel may double a note."""

    def __init__(self, *, drums: bool) -> None:
        self.drums = drums
        self.pedal_down = False
        self.semitones = 0
        self.bend_range = BEND_RANGE_SEMITONES
        self.zone_size = 0
        self.parameter = (127, 127)
        self.down: dict[tuple[int, int], MidiNote] = {}
        self.sustained: dict[tuple[int, int], MidiNote] = {}
        self.restruck: dict[tuple[int, int], Moment] = {}


class Keys:
    """The keys and sustain pedals of sixteen channels, as a synth would follow them."""

    def __init__(self, *, pedal: bool) -> None:
        self._has_pedal = pedal
        self._notes: list[MidiNote] = []
        self._channels = [_Channel(drums=index == midi.DRUM_CHANNEL) for index in range(16)]
        self._semitones = 0

    @property
    def zones(self) -> list[range]:
        """The channels of each MPE zone that was announced, with its manager's."""
        lower, upper = self._channels[0].zone_size, self._channels[-1].zone_size
        return [zone for zone in (range(lower + 1), range(15 - upper, 16)) if len(zone) > 1]

    def bend_range(self, channel: int) -> int:
        """Return the semitones of a channel's wheel, each way."""
        return self._channels[channel].bend_range

    def play(self, message: mido.Message, track: int, now: Moment) -> None:
        """Take a note's start or end, a control change or a sysex."""
        if message.type == "sysex":
            self._sysex(message.data)
            return
        channel = self._channels[message.channel]
        if message.type == "control_change":
            self._control(channel, message.control, message.value)
        elif message.type == "note_on" and message.velocity:
            self._strike(channel, message, track, now)
        # Some programs write a repeated note's start just before the last one's end.
        elif (
            channel.restruck.pop(key := (track, message.note), None) != now and key in channel.down
        ):
            channel.sustained[key] = channel.down.pop(key)
        if not channel.pedal_down:
            _end(channel.sustained, now)

    def finish(self, now: Moment) -> list[MidiNote]:
        """End what still sounds, and return the notes that ever did."""
        for channel in self._channels:
            _end(channel.down, now)
            _end(channel.sustained, now)
        return [note for note in self._notes if note.offset_s > note.onset_s]

    def _strike(self, channel: _Channel, message: mido.Message, track: int, now: Moment) -> None:
        key = (track, message.note)
        if key in channel.down:
            channel.restruck[key] = now
        if before := channel.down.pop(key, None) or channel.sustained.pop(key, None):
            before.offset_s, before.offset_quarters = now
        pitch = message.note + channel.semitones + self._semitones
        if not channel.drums and 0 <= pitch <= HIGHEST_NOTE:
            (time_s, quarters), place = now, (message.channel, track)
            channel.down[key] = MidiNote(
                time_s, time_s, pitch, message.velocity, *place, quarters, quarters
            )
            self._notes.append(channel.down[key])

    def _control(self, channel: _Channel, control: int, value: int) -> None:
        if control == midi.SUSTAIN_PEDAL:
            channel.pedal_down = self._has_pedal and value >= midi.PEDAL_DOWN
        elif control == midi.PARAMETER_HIGH:
            channel.parameter = (value, channel.parameter[1])
        elif control == midi.PARAMETER_LOW:
            channel.parameter = (channel.parameter[0], value)
        elif control in _OTHER_PARAMETERS:
            channel.parameter = (127, 127)
        elif control == midi.DATA_ENTRY and channel.parameter == _BEND_RANGE:
            channel.bend_range = value
        elif control == midi.DATA_ENTRY and channel.parameter == _COARSE_TUNING:
            channel.semitones = value - _IN_TUNE
        elif control == midi.DATA_ENTRY and channel.parameter == _MPE_ZONE:
            channel.zone_size = max(channel.zone_size, value)  # A file may close it at its end.
        elif control in (midi.RESET_CONTROLLERS, midi.ALL_SOUND_OFF):
            channel.pedal_down = False
        # The mode messages, which lie above "all notes off", imply it.
        if control == midi.ALL_SOUND_OFF or control >= midi.ALL_NOTES_OFF:
            channel.sustained.update(channel.down)
            channel.down.clear()

    def _sysex(self, data: tuple[int, ...]) -> None:
        match data:
            case (0x7F, _, 0x04, 0x04, _, semitones):  # master coarse tuning
                self._semitones = semitones - _IN_TUNE
            # Roland GS's "use for rhythm part", in which part 0 is channel 10.
            case (0x41, _, 0x42, 0x12, 0x40, block, 0x15, drum_map, _) if block >> 4 == 1:
                part, tenth = block & 0xF, midi.DRUM_CHANNEL
                self._channels[part - (part <= tenth) if part else tenth].drums = bool(drum_map)


def _end(notes: dict[tuple[int, int], MidiNote], now: Moment) -> None:
    for note in notes.values():
        note.offset_s, note.offset_quarters = now
    notes.clear()
