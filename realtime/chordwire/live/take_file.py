"""A standard MIDI file that grows: complete after every save, at a cost that does not grow.

An evening holds some 500,000 messages, which mido would take many seconds to write again. So each
track keeps the bytes of its past, and only the notes that can still change are settled afresh.
"""

import struct
from collections.abc import Iterable

import mido
from mido.midifiles.meta import encode_variable_int

from chordwire.events import Event
from chordwire.output.channels import Channels
from chordwire.output.settle import played_notes, settle
from chordwire.settings import Meter, Settings

# Half a millisecond at the default tempo, and the resolution of most DAWs.
_TICKS_PER_QUARTER = 960
_DEFAULT_BPM = 120
# Far beyond the engine's latency, so that no event still to come is dated this far back.
_FINAL_AFTER_S = 1.0
_END_OF_TRACK = bytes([0, *mido.MetaMessage("end_of_track").bytes()])


class _Track:
    def __init__(self, name: str, ticks_per_s: float, bend_range: int) -> None:
        self._bend_range = bend_range
        self._ticks_per_s = ticks_per_s
        self._past = bytearray()
        self._past_tick = 0
        self._past_s = 0.0
        self.recent: list[Event] = []
        self.append([Event(0.0, mido.MetaMessage("track_name", name=name))])

    def _encode(self, events: Iterable[Event]) -> tuple[bytes, int]:
        data, last_tick = [], self._past_tick
        for event in events:
            tick = max(last_tick, round(event.time * self._ticks_per_s))
            data += encode_variable_int(tick - last_tick) + event.message.bytes()
            last_tick = tick
        return bytes(data), last_tick

    def append(self, events: Iterable[Event]) -> None:
        """Add events that are final."""
        data, self._past_tick = self._encode(events)
        self._past += data

    def chunk(self, now_s: float) -> bytes:
        """Return the whole track, with the notes that still sound ending at `now_s`."""
        sounding: dict[tuple[int, int], Event] = {}
        for event in self.recent:
            if event.message.type in ("note_on", "note_off"):
                sounding[event.message.channel, event.message.note] = event
        held = [event for event in sounding.values() if event.message.type == "note_on"]
        ends = [Event(now_s, event.message.copy(velocity=0)) for event in held]
        events = self.recent + ends
        # A held note's pitch may yet settle elsewhere, so nothing from its start on is final.
        final_s = max(self._past_s, min([now_s - _FINAL_AFTER_S, *(e.time for e in held)]))
        fresh = [e for e in settle(events, bend_range=self._bend_range) if e.time >= self._past_s]
        self.append(event for event in fresh if event.time < final_s)
        tail, _ = self._encode(event for event in fresh if event.time >= final_s)
        self._forget_before(final_s, events)
        size = len(self._past) + len(tail) + len(_END_OF_TRACK)
        return b"".join([b"MTrk", struct.pack(">I", size), self._past, tail, _END_OF_TRACK])

    def _forget_before(self, final_s: float, events: list[Event]) -> None:
        """Keep only what the notes that reach past `final_s` are made of."""
        self._past_s = final_s
        onsets_s = (note.onset_s for note in played_notes(events) if note.offset_s >= final_s)
        kept_s = min([final_s, *onsets_s])
        self.recent = [event for event in self.recent if event.time >= kept_s]


class TakeFile:
    """Tracks for the notes, the chords and the bass, with the chords' names as markers."""

    def __init__(self, settings: Settings) -> None:
        meter = settings.meter or Meter()
        quarters_per_minute = settings.bpm * meter.quarters_per_beat if settings.bpm else None
        tempo = mido.bpm2tempo(quarters_per_minute or _DEFAULT_BPM)
        self._ticks_per_s = _TICKS_PER_QUARTER * 1e6 / tempo
        channels = Channels.of(settings)
        self._bend_range = channels.bend_range
        self._conductor = _Track("Chordwire", self._ticks_per_s, self._bend_range)
        signature = mido.MetaMessage("time_signature", **meter._asdict())
        self._conductor.append(
            [Event(0.0, mido.MetaMessage("set_tempo", tempo=tempo)), Event(0.0, signature)]
        )
        self._parts = {channels.bass: "Bass", channels.chords: "Chords"}
        self._parts.pop(channels.notes[0], None)
        self._tracks: dict[str, _Track] = {}

    def add(self, events: Iterable[Event]) -> None:
        """Take events in the order in which they were sent."""
        for event in events:
            if event.message.type == "marker":
                self._conductor.append([event])
                continue
            part = self._parts.get(event.message.channel, "Notes")
            if part not in self._tracks:
                self._tracks[part] = _Track(part, self._ticks_per_s, self._bend_range)
            self._tracks[part].recent.append(event)

    def to_bytes(self, now_s: float) -> bytes:
        """Return the file as it stands at `now_s`, which must never go back."""
        parts = [self._tracks[part] for part in ("Notes", "Chords", "Bass") if part in self._tracks]
        chunks = [track.chunk(now_s) for track in (self._conductor, *parts)]
        header = struct.pack(">4sIHHH", b"MThd", 6, 1, len(chunks), _TICKS_PER_QUARTER)
        return b"".join([header, *chunks])
