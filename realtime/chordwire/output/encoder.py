"""Where MIDI is made: each note gets a channel and a key, and its pitch a wheel position."""

from collections.abc import Iterable
from dataclasses import dataclass

import mido

from chordwire.music.instruments import BAND_PROGRAMS
from chordwire.music.midi import ALL_NOTES_OFF, BRIGHTNESS, EXPRESSION, WHEEL_STEPS
from chordwire.music.names import HIGHEST_NOTE
from chordwire.music.note import SHORTEST_NOTE_S, Expression, Kind, Note, NoteEvent
from chordwire.music.parts import Part
from chordwire.output.channels import Channels
from chordwire.output.events import Event

# Starts this close are one attack to the ear, so they share a key and do not strike it twice.
_TOGETHER_S = 0.03
# A vibrato at the end of the wheel's travel goes this far past it, and is no new note.
_PAST_RANGE_SEMITONES = 0.4
# Pressure, expression and brightness as General MIDI has them at rest.
_NEUTRAL = (0, 127, 64)


@dataclass
class _Key:
    """A key that is down on the synth. A scale or a shared channel can give it several holders."""

    channel: int
    number: int
    onset_s: float
    holders: int = 1
    expression: Expression | None = None  # the latest


class MidiEncoder:
    """Without `channels`, each part goes out as its row says. Call it from one thread."""

    def __init__(self, channels: Channels | None = None, *, live: bool = False) -> None:
        self._channels, self._live = channels, live
        self._announced: Channels | None = None
        self._zone_open = False
        self._held: dict[Note, _Key] = {}
        self._down: dict[tuple[int, int], _Key] = {}
        self._lifted_s: dict[tuple[int, int], float] = {}
        self._wheel_owners: dict[int, _Key] = {}  # a channel's one wheel follows its newest note
        self._freed: dict[int, None] = {}  # channels, the longest silent first
        self._bent: set[int] = set()
        self._expressed: dict[int, tuple[int, int, int]] = {}  # by channel, as last sent
        self._programs: dict[int, int | None] = {}  # by channel, as last sent; None if in doubt
        self._out: list[Event] = []

    def encode(self, events: Iterable[NoteEvent]) -> list[Event]:
        """Return the messages for `events`, in the order in which to send them."""
        for event in events:
            if event.kind >= Kind.BEND:
                key = self._held.get(event.note)
                if key and self._wheel_owners.get(key.channel) is key:
                    early = event.time_s < key.onset_s
                    self._move(key, event._replace(time_s=key.onset_s) if early else event)
            elif event.kind is Kind.ON:
                self._start(event, event.note.number)
            elif event.kind is Kind.OFF:
                self._end(event.note, event.time_s, event.pitch)
            else:
                self._centre(self._bent - self._wheel_owners.keys(), event.time_s)
        return self._drain()

    def centre(self, time_s: float, channels: Channels | None = None) -> list[Event]:
        """Put wheels and controllers at rest, and go on with `channels`. No note may sound."""
        self._centre(self._bent, time_s)
        for channel in self._expressed:
            self._control(channel, time_s, _NEUTRAL)
        self._expressed.clear()
        self._channels = channels or self._channels
        self._freed.clear()
        return self._drain()

    def panic(self, time_s: float) -> list[Event]:
        """Clear every channel in use, also of notes that are not ours."""
        self._announced = None
        self._programs = dict.fromkeys(self._programs)
        for channel in self._channels.in_use if self._channels else ():
            clear = mido.Message("control_change", channel=channel, control=ALL_NOTES_OFF)
            self._out += [Event(time_s, clear), Event(time_s, _wheel(channel, 0))]
        return self._drain()

    def announce(self, time_s: float) -> list[Event]:
        """State the bend range and the MPE zone, unless the synth knows them."""
        if not self._channels or self._announced == self._channels:
            return []
        messages = self._channels.announcement(after_mpe=self._zone_open)
        self._announced, self._zone_open = self._channels, self._channels.mpe
        return [Event(time_s, message) for message in messages]

    def _drain(self) -> list[Event]:
        out, self._out = self._out, []
        return out

    def _move(self, key: _Key, event: NoteEvent) -> None:
        """Past the end of the wheel's travel, the nearest key takes the note over."""
        if event.expression:
            self._express(key, event.time_s, event.expression)
        if event.pitch is None:
            return
        reach = (self._channels or event.note.part).bend_range + _PAST_RANGE_SEMITONES
        if abs(event.pitch - key.number) > reach and 0 <= round(event.pitch) <= HIGHEST_NOTE:
            self._end(event.note, event.time_s, float(key.number))
            moved = event._replace(bent_to=event.pitch, expression=key.expression)
            self._start(moved, round(event.pitch))
        else:
            self._bend(key, event.note.part, event.time_s, event.pitch)

    def _start(self, event: NoteEvent, number: int) -> None:
        time_s, note = event.time_s, event.note
        if self._live:  # By the first note the player has had time to connect a synth.
            self._out += self.announce(time_s)
        channel, _ = place = self._channel(note.part, time_s), number
        if key := self._down.get(place):
            self._held[note] = key
            key.holders += 1
            if time_s - key.onset_s < _TOGETHER_S:
                return
            self._lift(key, time_s, None)
        else:
            key = self._held[note] = _Key(channel, number, time_s)
        # A back-dated start must not fall before the end of the last note on its key.
        key.onset_s = time_s = max(time_s, self._lifted_s.get(place, time_s))
        self._down[place] = key
        program = note.program
        if program is None and channel in self._programs:  # The last pattern's sound would stay.
            program = BAND_PROGRAMS.get(note.part)
        if program is not None and program != self._programs.get(channel):
            self._change_program(channel, program, time_s)
        if note.part.bend_range:
            self._wheel_owners[channel] = key
            self._bend(key, note.part, time_s, event.bent_to)
            self._express(key, time_s, event.expression)
        on = mido.Message(
            "note_on", skip_checks=True, channel=channel, note=number, velocity=note.velocity
        )
        self._out.append(Event(time_s, on, event.pitch))

    def _change_program(self, channel: int, program: int, time_s: float) -> None:
        channels = self._channels
        if channels and (channels.is_shared(channel) or (self._live and not channels.programs)):
            return
        self._programs[channel] = program
        change = mido.Message("program_change", channel=channel, program=program)
        self._out.append(Event(time_s, change))

    def _channel(self, part: Part, time_s: float) -> int:
        """Under MPE, spare the release of recent notes; with no channel free, the oldest yields."""
        choices = self._channels.by_part[part] if self._channels else (part.channel,)
        if len(choices) == 1:
            return choices[0]
        for channel in (*(c for c in choices if c not in self._freed), *self._freed):
            if channel not in self._wheel_owners:
                return channel
        channel, oldest = next(iter(self._wheel_owners.items()))
        self._end(next(note for note, key in self._held.items() if key is oldest), time_s, None)
        return channel

    def _end(self, note: Note, time_s: float, pitch: float | None) -> None:
        if key := self._held.pop(note, None):
            key.holders -= 1
            if not key.holders:
                taken_over = pitch is not None and key.number != note.number
                if taken_over:  # An end is dated back, perhaps to before this key's start.
                    time_s, pitch = max(time_s, key.onset_s + SHORTEST_NOTE_S), float(key.number)
                self._lift(key, time_s, pitch)

    def _lift(self, key: _Key, time_s: float, pitch: float | None) -> None:
        del self._down[key.channel, key.number]
        time_s = self._lifted_s[key.channel, key.number] = max(time_s, key.onset_s)
        if self._wheel_owners.get(key.channel) is key:
            del self._wheel_owners[key.channel]
            self._freed[key.channel] = self._freed.pop(key.channel, None)
        off = mido.Message("note_off", skip_checks=True, channel=key.channel, note=key.number)
        self._out.append(Event(time_s, off, pitch))

    def _bend(self, key: _Key, part: Part, time_s: float, pitch: float | None) -> None:
        if pitch is None:
            self._centre(self._bent & {key.channel}, time_s)
            return
        travel = (pitch - key.number) / (self._channels or part).bend_range
        self._bent.add(key.channel)
        self._out.append(Event(time_s, _wheel(key.channel, travel), pitch))

    def _express(self, key: _Key, time_s: float, expression: Expression | None) -> None:
        """A note without any, as from a keyboard, must not inherit the last one's fade."""
        key.expression = expression
        if expression:
            loudness, brightness = (round(127 * value) for value in expression)
            self._control(key.channel, time_s, (loudness, loudness, brightness))
        elif key.channel in self._expressed:
            self._control(key.channel, time_s, _NEUTRAL)

    def _control(self, channel: int, time_s: float, values: tuple[int, int, int]) -> None:
        controls = (None, EXPRESSION, BRIGHTNESS)
        before = self._expressed.get(channel, (None,) * len(controls))
        self._expressed[channel] = values
        for control, value, old in zip(controls, values, before, strict=True):
            if value != old:
                kind = "control_change" if control else "aftertouch"
                fields = {"control": control} if control else {}
                message = mido.Message(kind, channel=channel, value=value, **fields)
                self._out.append(Event(time_s, message))

    def _centre(self, channels: set[int], time_s: float) -> None:
        self._out += [Event(time_s, _wheel(channel, 0)) for channel in sorted(channels)]
        self._bent = self._bent - channels


def _wheel(channel: int, travel: float) -> mido.Message:
    """`travel` runs from -1 to 1, and is held at either end."""
    steps = min(max(round(travel * WHEEL_STEPS), -WHEEL_STEPS), WHEEL_STEPS - 1)
    return mido.Message("pitchwheel", skip_checks=True, channel=channel, pitch=steps)
