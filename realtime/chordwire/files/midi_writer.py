"""A standard MIDI file that grows. It keeps a few bytes a message, where mido keeps hundreds."""

import bisect
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import mido
from mido.midifiles.meta import encode_variable_int, meta_charset

from chordwire.music.keys import Key, note_name
from chordwire.music.meter import Meter
from chordwire.music.midi import DEFAULT_BPM
from chordwire.music.parts import MELODY
from chordwire.output.events import Event

# Half a millisecond at the default tempo, and the resolution of most DAWs.
_TICKS_PER_QUARTER = 960
_CLOCKS_PER_QUARTER = 24
_SLOWEST_TEMPO_US = 0xFFFFFF
_ON_THE_BAR_S = 0.005
_CONDUCTOR = "Chordwire"


class Tempo(NamedTuple):
    """The tempo and metre from `start_s` on. `bpm` counts the metre's own beats."""

    start_s: float
    bpm: float
    meter: Meter


def steady_tempo(bpm: float | None, meter: Meter | None, downbeat_s: float = 0.0) -> list[Tempo]:
    """Return one tempo with a bar line at `downbeat_s`, after a lead-in bar of an odd length."""
    meter = meter or Meter()
    bpm = bpm or DEFAULT_BPM / meter.quarters_per_beat
    sixteenth_s = 60 / bpm / meter.quarters_per_beat / 4
    bar_s = 60 / bpm * meter.beats_per_bar
    lead_in_s = downbeat_s % bar_s
    if min(lead_in_s, bar_s - lead_in_s) < _ON_THE_BAR_S:
        return [Tempo(0.0, bpm, meter)]
    if lead_in_s < sixteenth_s and downbeat_s > bar_s:
        lead_in_s += bar_s  # and not a sliver of a bar at a wild tempo
    lead_in = Meter(max(round(lead_in_s / sixteenth_s), 1), 16)
    lead_in_bpm = 60 * lead_in.beats_per_bar / lead_in_s
    return [Tempo(0.0, lead_in_bpm, lead_in), Tempo(lead_in_s, bpm, meter)]


def signature_and_programs(key: Key | None, programs: Mapping[int, int]) -> list[Event]:
    """Return what tells a notation program the key, and each channel's instrument."""
    messages = [
        mido.Message("program_change", channel=channel, program=program)
        for channel, program in programs.items()
    ]
    if key:
        # A MIDI file knows no modes, so one is written as the key with its signature.
        plain = Key(7 * (key.sharps + 3 * key.minor) % 12, key.minor)
        name = note_name(plain.tonic, plain) + "m" * plain.minor
        messages.append(mido.MetaMessage("key_signature", key=name))
    return [Event(0.0, message) for message in messages]


@dataclass
class _Track:
    data: bytearray = field(default_factory=bytearray)
    tick: int = 0

    def append(self, tick: int, message: mido.Message) -> None:
        self.data += bytes(encode_variable_int(max(tick - self.tick, 0)) + message.bytes())
        self.tick = max(tick, self.tick)

    def copy(self) -> "_Track":
        return _Track(self.data.copy(), self.tick)


@dataclass
class _Conductor:
    """The track of meta messages. It is encoded afresh only if one comes out of order."""

    timed: list[tuple[int, mido.MetaMessage]] = field(default_factory=list)
    _track: _Track = field(default_factory=_Track)
    _encoded: int = 0

    def track(self) -> _Track:
        if any(tick < self._track.tick for tick, _ in self.timed[self._encoded :]):
            self._track, self._encoded = _Track(), 0
        for tick, message in sorted(self.timed[self._encoded :], key=lambda entry: entry[0]):
            self._track.append(tick, message)
        self._encoded = len(self.timed)
        return self._track

    def copy(self) -> "_Conductor":
        return _Conductor(self.timed.copy(), self.track().copy(), self._encoded)


class MidiWriter:
    """Writes type 1 files in which each event falls at its time in seconds.

    `tempos` must start at 0. `tracks` gives channels a named track, and the rest share one.
    """

    def __init__(self, tempos: Sequence[Tempo], tracks: Mapping[int, str]) -> None:
        self._names = dict(tracks)
        self._tracks: dict[str, _Track] = {}
        self._starts_s: list[float] = []
        self._spans: list[tuple[int, int]] = []  # the first tick and the tempo from there
        self._conductor = _Conductor()
        self._meter: Meter | None = None
        for tempo in tempos:
            self.change(tempo)

    def change(self, tempo: Tempo) -> None:
        """Add a change of tempo or metre, later than every change and event added so far."""
        tick, start_s = 0, 0.0
        if self._spans:
            # The change falls on a whole tick, and later times count from where it really is.
            tick = self._tick(tempo.start_s)
            first_tick, tempo_us = self._spans[-1]
            elapsed_s = mido.tick2second(tick - first_tick, _TICKS_PER_QUARTER, tempo_us)
            start_s = self._starts_s[-1] + elapsed_s
        quarters = tempo.meter.quarters_per_beat
        tempo_us = min(max(mido.bpm2tempo(tempo.bpm * quarters), 1), _SLOWEST_TEMPO_US)
        self._starts_s.append(start_s)
        self._spans.append((tick, tempo_us))
        self._conductor.timed.append((tick, mido.MetaMessage("set_tempo", tempo=tempo_us)))
        if tempo.meter != self._meter:
            self._meter = tempo.meter
            clocks = round(_CLOCKS_PER_QUARTER * quarters)
            signature = tempo.meter._asdict() | {"clocks_per_click": clocks}
            self._conductor.timed.append((tick, mido.MetaMessage("time_signature", **signature)))

    def _tick(self, time: float) -> int:
        """Each tick comes from the absolute time, so that rounding cannot pile up."""
        span = max(bisect.bisect_right(self._starts_s, time) - 1, 0)
        first_tick, tempo_us = self._spans[span]
        ticks = (time - self._starts_s[span]) * 1e6 / tempo_us * _TICKS_PER_QUARTER
        return max(first_tick + round(ticks), 0)

    def add(self, events: Iterable[Event]) -> None:
        """Take events in order of time. Markers and other meta messages may come in any order."""
        self._add(events, self._tracks, self._conductor)

    def _add(
        self, events: Iterable[Event], tracks: dict[str, _Track], conductor: _Conductor
    ) -> None:
        for time, message, _ in events:
            if message.is_meta:
                conductor.timed.append((self._tick(time), message))
                continue
            name = self._names.get(getattr(message, "channel", 0), MELODY.name)
            if name not in tracks:
                tracks[name] = _Track()
            tracks[name].append(self._tick(time), message)

    def to_bytes(self, tail: Iterable[Event] = ()) -> bytes:
        """Return the whole file. `tail` holds later events for this copy of it only."""
        tracks = {name: past.copy() for name, past in self._tracks.items()}
        with meta_charset("utf-8"):
            conductor = self._conductor.copy()
            self._add(tail, tracks, conductor)
            chunks = [_chunk(_CONDUCTOR, conductor.track())]
            tracks.setdefault(self._names.get(MELODY.channel, MELODY.name), _Track())
            names = dict.fromkeys([MELODY.name, *self._names.values()])
            chunks += [_chunk(name, tracks[name]) for name in names if name in tracks]
        header = struct.pack(">4sIHHH", b"MThd", 6, 1, len(chunks), _TICKS_PER_QUARTER)
        return header + b"".join(chunks)


def _chunk(name: str, track: _Track) -> bytes:
    opening = bytes([0, *mido.MetaMessage("track_name", name=name).bytes()])
    closing = bytes([0, *mido.MetaMessage("end_of_track").bytes()])
    length = len(opening) + len(track.data) + len(closing)
    return struct.pack(">4sI", b"MTrk", length) + opening + track.data + closing
