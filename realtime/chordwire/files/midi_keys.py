"""The notes that MIDI messages make, with the sustain pedal and without drums."""

from dataclasses import dataclass

import mido

from chordwire.output import channels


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


class Keys:
    """The keys and sustain pedals of sixteen channels, as a synth would follow them."""

    def __init__(self, notes: list[MidiNote]) -> None:
        self._notes = notes
        # By channel, then by (track, pitch): parts that share a channel may double a note.
        self._down: list[dict[tuple[int, int], MidiNote]] = [{} for _ in range(16)]
        self._sustained: list[dict[tuple[int, int], MidiNote]] = [{} for _ in range(16)]
        self._pedals = [False] * 16
        self._drums = {channels.DRUM_CHANNEL}
        self._restruck: dict[tuple[int, int, int], float] = {}

    def set_drum_part(self, data: tuple[int, ...]) -> None:
        """Follow Roland GS's "use for rhythm part", in which part 0 is channel 10."""
        if len(data) == 9 and data[2:5] == (0x42, 0x12, 0x40) and data[5] >> 4 == 1:
            part = data[5] & 0xF
            channel = channels.DRUM_CHANNEL if part == 0 else part - (part <= channels.DRUM_CHANNEL)
            if data[6] == 0x15:
                (self._drums.add if data[7] else self._drums.discard)(channel)

    def play(self, message: mido.Message, track: int, time_s: float, quarters: float) -> None:
        if message.type not in ("note_on", "note_off", "control_change"):
            return
        channel = message.channel
        down, sustained = self._down[channel], self._sustained[channel]
        if message.type == "control_change":
            if message.control == channels.SUSTAIN_PEDAL:
                self._pedals[channel] = message.value >= channels.PEDAL_DOWN
            elif message.control in (channels.RESET_CONTROLLERS, channels.ALL_SOUND_OFF):
                self._pedals[channel] = False
            if (
                message.control == channels.ALL_SOUND_OFF
                or message.control >= channels.ALL_NOTES_OFF
            ):
                sustained.update(down)
                down.clear()
        elif message.type == "note_on" and message.velocity:
            key = (track, message.note)
            if key in down:
                self._restruck[channel, *key] = quarters
            if before := down.pop(key, None) or sustained.pop(key, None):
                before.offset_s, before.offset_quarters = time_s, quarters
            if channel not in self._drums:
                down[key] = MidiNote(
                    time_s,
                    time_s,
                    message.note,
                    message.velocity,
                    channel,
                    track,
                    quarters,
                    quarters,
                )
                self._notes.append(down[key])
        # Some programs write a repeated note's start just before the last one's end.
        elif self._restruck.pop((channel, track, message.note), None) != quarters and (
            released := down.pop((track, message.note), None)
        ):
            sustained[track, message.note] = released
        if not self._pedals[channel]:
            self._end(sustained, time_s, quarters)

    def end_all(self, time_s: float, quarters: float) -> None:
        """End what still sounds, and drop the notes that never did."""
        for notes in self._down + self._sustained:
            self._end(notes, time_s, quarters)
        self._notes[:] = [note for note in self._notes if note.offset_s > note.onset_s]

    @staticmethod
    def _end(notes: dict[tuple[int, int], MidiNote], time_s: float, quarters: float) -> None:
        for note in notes.values():
            note.offset_s, note.offset_quarters = time_s, quarters
        notes.clear()
