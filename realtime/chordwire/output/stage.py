"""The output stage: scale, transposition, channels and bends, for notes and chords alike."""

from collections.abc import Iterable
from dataclasses import dataclass

import mido

from chordwire.music.names import HIGHEST_NOTE
from chordwire.music.scale import CHROMATIC, parse_scale
from chordwire.output.channels import ALL_NOTES_OFF, WHEEL_STEPS, Channels, bend_message
from chordwire.output.events import BEND_RANGE_SEMITONES, CHORD_CHANNEL, NOTE_CHANNEL, Event
from chordwire.settings import Settings

OUTPUT_SETTINGS = ("scale", "transpose", "mute", "mpe", "bend_range", "channels")

# Starts this close are one attack to the ear, so they share a key and do not strike it twice.
_TOGETHER_S = 0.03
# A voice must be this much nearer to another note of the scale to move there; vibrato is not.
_SCALE_HYSTERESIS_SEMITONES = 0.5
# The furthest from a note that a pitch still rounds to it.
_HALF_STEP = 0.499


@dataclass
class _Key:
    """A key that is down on the synth. A scale or a shared channel can give it several holders."""

    channel: int
    note: int
    onset_s: float
    scale_note: int  # where the bend has taken it, before transposition
    holders: int = 1


class OutputStage:
    """Maps the engine's events to what is sent, and remembers enough to end every note.

    A note-off's pitch rounds to the note on which the player settled, in their own tuning.
    Call it from one thread.
    """

    def __init__(self, settings: Settings) -> None:
        self.tuning_semitones = 0.0  # the player's A4 above 440 Hz
        self._take(settings)
        self._announced: Channels | None = None
        self._zone_open = False
        self._band_resting = False
        self._band: dict[tuple[int, int], int] = {}  # velocities of what it holds, heard or not
        self._held: dict[tuple[int, int], _Key] = {}  # by the engine's channel and note
        self._down: dict[tuple[int, int], _Key] = {}  # by the synth's, oldest first
        self._lifted_s: dict[tuple[int, int], float] = {}
        self._wheel_owners: dict[int, _Key] = {}
        self._bent: set[int] = set()
        self._opening_bends: dict[int, tuple[float, float]] = {}  # time and pitch, by note
        self._out: list[Event] = []

    def process(self, events: Iterable[Event]) -> list[Event]:
        """Return what to send for these events of the transcriber or the harmonizer."""
        for time, message, pitch in events:
            if message.type == "pitchwheel":
                self._bend(time, message.pitch, pitch)
            elif message.type in ("note_on", "note_off"):
                source = (message.channel, message.note)
                self._band.pop(source, None)
                self._end(source, time, pitch if message.type == "note_off" else None)
                if message.type == "note_on" and message.velocity:
                    if message.channel != NOTE_CHANNEL:
                        self._band[source] = message.velocity
                    self._start(source, message.velocity, time, pitch)
        return self._drain()

    def configure(self, settings: Settings, time: float) -> list[Event]:
        """End every note under the old settings, and strike the held chord under the new."""
        self._end_all(time)
        self._take(settings)
        self._strike_band(time)
        return self._drain()

    def rest_band(self, resting: bool, time: float) -> list[Event]:
        """Keep the chords and the bass silent, or bring them in on the chord that they hold."""
        if resting != self._band_resting:
            self._band_resting = resting
            for source in self._band:
                self._end(source, time, None)
            self._strike_band(time)
        return self._drain()

    def silence(self, time: float, *, panic: bool = False) -> list[Event]:
        """End every note and centre the bends. A panic also clears notes that are not ours."""
        self._end_all(time)
        self._band.clear()
        if panic:
            self._announced = None
            for channel in self._channels.in_use:
                clear = mido.Message("control_change", channel=channel, control=ALL_NOTES_OFF)
                self._out += [Event(time, clear), Event(time, self._wheel(channel, 0))]
        return self._drain()

    def _take(self, settings: Settings) -> None:
        self._scale = parse_scale(settings.scale) if settings.scale else None
        self._transpose = settings.transpose
        self._muted = settings.mute
        self._channels = Channels.of(settings)
        self._rotation = list(self._channels.notes)  # the longest silent comes first

    def _drain(self) -> list[Event]:
        out, self._out = self._out, []
        return out

    def _strike_band(self, time: float) -> None:
        for source, velocity in self._band.items():
            self._start(source, velocity, time, None)

    def _start(
        self, source: tuple[int, int], velocity: int, time: float, pitch: float | None
    ) -> None:
        part, played = source
        is_melody = part == NOTE_CHANNEL
        # An older bend is left over from a note that was muted or cut short.
        bend_s, opening_bend = self._opening_bends.get(played, (None, 0.0))
        opens_bent = bend_s == time and not self._scale
        scale_note = played
        if self._scale and played % 12 not in self._scale.pitch_classes:
            scale_note = self._scale.nearest(
                played if pitch is None else pitch - self.tuning_semitones
            )
        note = scale_note + self._transpose
        if self._muted or (self._band_resting and not is_melody) or not 0 <= note <= HIGHEST_NOTE:
            return
        self._announce(time)
        if is_melody:
            channel = self._melody_channel(time)
        else:
            channel = self._channels.chords if part == CHORD_CHANNEL else self._channels.bass

        if key := self._down.get((channel, note)):
            self._held[source] = key
            key.holders += 1
            if time - key.onset_s < _TOGETHER_S:
                return
            self._lift(key, time, None)
        else:
            key = self._held[source] = _Key(channel, note, time, scale_note)
        # A back-dated start must not fall before the end of the last note on its key.
        key.onset_s = time = max(time, self._lifted_s.get((channel, note), time))
        self._down[channel, note] = key
        if is_melody:
            self._wheel_owners[channel] = key
            if opens_bent:
                self._bend_key(key, time, opening_bend)
            else:
                self._centre(channel, time)
        heard = None if pitch is None else float(note) if self._scale else pitch + self._transpose
        on = mido.Message(
            "note_on", skip_checks=True, channel=channel, note=note, velocity=velocity
        )
        self._out.append(Event(time, on, heard))

    def _announce(self, time: float) -> None:
        """Wait for the first note, by when the player has had time to connect a synth."""
        if self._announced != self._channels:
            messages = self._channels.announcement(after_mpe=self._zone_open)
            self._out += [Event(time, message) for message in messages]
            self._announced, self._zone_open = self._channels, self._channels.mpe

    def _melody_channel(self, time: float) -> int:
        """Under MPE, spare the release of recent notes; with no channel free, the oldest yields."""
        if not self._channels.mpe:
            return self._rotation[0]
        for channel in self._rotation:
            if channel not in self._wheel_owners:
                return channel
        channel, oldest = next(iter(self._wheel_owners.items()))
        self._end(next(source for source, key in self._held.items() if key is oldest), time, None)
        return channel

    def _end(self, source: tuple[int, int], time: float, pitch: float | None) -> None:
        if key := self._held.pop(source, None):
            key.holders -= 1
            if not key.holders:
                self._lift(key, time, None if pitch is None else self._settled(pitch))

    def _settled(self, pitch: float) -> float:
        note = (self._scale or CHROMATIC).nearest(pitch - self.tuning_semitones)
        nearby = note if self._scale else min(max(pitch, note - _HALF_STEP), note + _HALF_STEP)
        return float(nearby + self._transpose)

    def _lift(self, key: _Key, time: float, pitch: float | None) -> None:
        del self._down[key.channel, key.note]
        time = self._lifted_s[key.channel, key.note] = max(time, key.onset_s)
        if self._wheel_owners.get(key.channel) is key:
            del self._wheel_owners[key.channel]
            self._rotation.remove(key.channel)
            self._rotation.append(key.channel)
        off = mido.Message("note_off", skip_checks=True, channel=key.channel, note=key.note)
        self._out.append(Event(time, off, pitch))

    def _end_all(self, time: float) -> None:
        for source in list(self._held):
            self._end(source, time, None)
        for channel in sorted(self._bent):
            self._centre(channel, time)
        self._opening_bends.clear()

    def _bend(self, time: float, wheel: int, pitch: float | None) -> None:
        if pitch is not None:
            played = round(pitch - wheel / WHEEL_STEPS * BEND_RANGE_SEMITONES)
            if key := self._held.get((NOTE_CHANNEL, played)):
                # Without MPE a channel's one wheel follows its newest note.
                if self._wheel_owners.get(key.channel) is key:
                    self._bend_key(key, max(time, key.onset_s), pitch)
                return
            self._opening_bends[played] = time, pitch
        if not wheel:
            for channel in sorted(self._bent - self._wheel_owners.keys()):
                self._centre(channel, time)

    def _bend_key(self, key: _Key, time: float, pitch: float) -> None:
        """With a scale, the bend only steps between its notes, to correct a start that was off."""
        if self._scale:
            sung = pitch - self.tuning_semitones
            nearest = self._scale.nearest(sung)
            if abs(sung - key.scale_note) - abs(sung - nearest) < _SCALE_HYSTERESIS_SEMITONES:
                return
            pitch = key.scale_note = nearest
        heard = float(pitch + self._transpose)
        self._bent.add(key.channel)
        self._out.append(Event(time, self._wheel(key.channel, heard - key.note), heard))

    def _centre(self, channel: int, time: float) -> None:
        if channel in self._bent:
            self._bent.remove(channel)
            self._out.append(Event(time, self._wheel(channel, 0)))

    def _wheel(self, channel: int, semitones: float) -> mido.Message:
        return bend_message(channel, semitones, self._channels.bend_range)
