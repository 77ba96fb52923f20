"""Standard MIDI files: writing events, and reading notes as they sound."""

import io
import itertools
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import mido

from chordwire.errors import ChordwireError
from chordwire.events import BASS_CHANNEL, CHORD_CHANNEL, Event
from chordwire.files.atomic import written_whole
from chordwire.files.reading import MEGABYTE, read_bytes
from chordwire.output import channels
from chordwire.settings import Meter

MIDI_SUFFIXES = frozenset((".mid", ".midi", ".kar", ".smf"))

# Two hours of singing with bends is under 3 MB; a piano sonata is under 0.2 MB.
LARGEST_FILE_BYTES = 4 * MEGABYTE
LONGEST_FILE_S = 12 * 3600

DEFAULT_BPM = 120.0  # what a file without a tempo means
_TICKS_PER_QUARTER = 960
_CLOCKS_PER_QUARTER = 24
_BAND_TRACKS = {CHORD_CHANNEL: "Chords", BASS_CHANNEL: "Bass"}


def write_midi(
    path: Path,
    events: Iterable[Event],
    *,
    bpm: float | None = None,
    meter: Meter | None = None,
    tracks: Mapping[int, str] = _BAND_TRACKS,
    markers: Sequence[tuple[float, str]] = (),
    overwrite: bool = False,
) -> None:
    """Write a type 1 file whose events fall at their times in seconds, with time 0 on a downbeat.

    Pass live events through `output.settle.settle` first. `bpm` counts the metre's own beats.
    `tracks` gives channels a named track of their own, and the rest share one called Notes.
    `markers` are (seconds, text) for the DAW's timeline.
    """
    meter = meter or Meter()
    tempo_us = mido.bpm2tempo(bpm * meter.quarters_per_beat if bpm else DEFAULT_BPM)
    signature = mido.MetaMessage(
        "time_signature",
        numerator=meter.numerator,
        denominator=meter.denominator,
        clocks_per_click=round(_CLOCKS_PER_QUARTER * meter.quarters_per_beat),
    )
    conductor = [(0.0, mido.MetaMessage("set_tempo", tempo=tempo_us)), (0.0, signature)]
    conductor += [(time, mido.MetaMessage("marker", text=text)) for time, text in markers]
    parts: dict[str, list[tuple[float, mido.Message]]] = {"Notes": []}
    for time, message, _ in events:
        name = tracks.get(getattr(message, "channel", 0), "Notes")
        parts.setdefault(name, []).append((time, message))

    file = mido.MidiFile(type=1, ticks_per_beat=_TICKS_PER_QUARTER, charset="utf-8")
    for name, timed in {"Chordwire": conductor, **parts}.items():
        track = file.add_track(name)
        written = 0
        for time, message in sorted(timed, key=lambda pair: pair[0]):
            # Each tick comes from the absolute time, so that rounding cannot pile up.
            tick = max(mido.second2tick(time, _TICKS_PER_QUARTER, tempo_us), written)
            track.append(message.copy(skip_checks=True, time=tick - written))
            written = tick
    with written_whole(path, overwrite=overwrite) as temporary:
        file.save(temporary)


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


@dataclass
class MidiScore:
    """A MIDI file's pitched notes in order of onset. Changes are listed as (quarters, value)."""

    notes: list[MidiNote] = field(default_factory=list)
    track_names: list[str] = field(default_factory=list)
    tempos: list[tuple[float, float]] = field(default_factory=list)  # quarter notes a minute
    meters: list[tuple[float, Meter]] = field(default_factory=list)
    keys: list[tuple[float, str]] = field(default_factory=list)  # as mido spells them: "F#m"


def read_midi(path: Path, *, pedal: bool = True) -> MidiScore:
    """Read the notes as they sound, without drums. `pedal=False` ignores the sustain pedal."""
    file = open_midi(path)
    score = MidiScore(track_names=[track.name for track in file.tracks])
    keyboard = _Keys(score.notes)
    time_s = quarters = 0.0
    tempo_us = mido.bpm2tempo(DEFAULT_BPM)
    last_tick = 0
    for tick, track, message in _in_order(file):
        if file.ticks_per_beat > 0:
            step_quarters = (tick - last_tick) / file.ticks_per_beat
            step_s = step_quarters * tempo_us / 1e6
        else:
            step_s = (tick - last_tick) / _timecode_ticks_per_s(file.ticks_per_beat)
            step_quarters = step_s * 1e6 / tempo_us
        time_s, quarters, last_tick = time_s + step_s, quarters + step_quarters, tick
        if message.type == "set_tempo" and message.tempo:
            tempo_us = message.tempo
            score.tempos.append((quarters, mido.tempo2bpm(tempo_us)))
        elif message.type == "time_signature" and message.numerator:
            score.meters.append((quarters, Meter(message.numerator, message.denominator)))
        elif message.type == "key_signature":
            score.keys.append((quarters, message.key))
        elif message.type == "sysex":
            keyboard.set_drum_part(message.data)
        elif not message.is_meta and (pedal or not message.is_cc(channels.SUSTAIN_PEDAL)):
            keyboard.play(message, track, time_s, quarters)
    keyboard.end_all(time_s, quarters)
    if any(note.offset_s > LONGEST_FILE_S for note in score.notes):
        raise ChordwireError(
            f"{path}: it plays for over the limit of {LONGEST_FILE_S // 3600} hours"
        )
    return score


def open_midi(path: Path) -> mido.MidiFile:
    """Parse a file within the size limit, or raise ChordwireError with the cause."""
    content = read_bytes(path, limit=LARGEST_FILE_BYTES)
    if not content.startswith(b"MThd"):
        raise ChordwireError(f"{path}: this is not a standard MIDI file")
    try:
        file = mido.MidiFile(file=io.BytesIO(b"".join(_known_chunks(content))), clip=True)
    except EOFError:
        raise ChordwireError(f"{path}: the MIDI file is cut off, or an event in it is") from None
    except (OSError, ValueError, LookupError, mido.KeySignatureError) as error:
        raise ChordwireError(f"{path}: the MIDI file is damaged: {error}") from None
    if file.ticks_per_beat & 0xFF == 0 and file.ticks_per_beat <= 0:
        raise ChordwireError(f"{path}: the MIDI file is damaged: its ticks have no length")
    return file


def _known_chunks(content: bytes) -> Iterator[bytes]:
    """The standard has readers skip chunks that they do not know, where mido would stop."""
    start = 0
    while start + 8 <= len(content):
        name, length = struct.unpack_from(">4sI", content, start)
        if name in (b"MThd", b"MTrk"):
            yield content[start : start + 8 + length]
        start += 8 + length


def _timecode_ticks_per_s(division: int) -> float:
    """A negative division holds minus the frame rate, in which 29 means 29.97, and the ticks."""
    frame_rate = -(division >> 8)
    return (30_000 / 1001 if frame_rate == 29 else frame_rate) * (division & 0xFF)


def _in_order(file: mido.MidiFile) -> list[tuple[int, int, mido.Message]]:
    """Return (tick, track, message). Tracks play together, but in type 2 one after another."""
    timed: list[tuple[int, int, mido.Message]] = []
    for index, track in enumerate(file.tracks):
        start = timed[-1][0] if timed and file.type == 2 else 0
        ticks = itertools.accumulate(message.time for message in track)
        timed += (
            (start + tick, index, message) for tick, message in zip(ticks, track, strict=True)
        )
    return sorted(timed, key=lambda entry: entry[0])


class _Keys:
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
