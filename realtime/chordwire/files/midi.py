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
from chordwire.files.midi_keys import Keys, MidiNote
from chordwire.files.midi_writer import DEFAULT_BPM, MidiWriter, Tempo, steady_tempo
from chordwire.files.reading import MEGABYTE, read_bytes
from chordwire.output import channels
from chordwire.settings import Meter

MIDI_SUFFIXES = frozenset((".mid", ".midi", ".kar", ".smf"))

# Two hours of singing with bends is under 3 MB; a piano sonata is under 0.2 MB.
LARGEST_FILE_BYTES = 4 * MEGABYTE
LONGEST_FILE_S = 12 * 3600

_BAND_TRACKS = {CHORD_CHANNEL: "Chords", BASS_CHANNEL: "Bass"}


def write_midi(
    path: Path,
    events: Iterable[Event],
    *,
    bpm: float | None = None,
    meter: Meter | None = None,
    tempos: Sequence[Tempo] = (),
    tracks: Mapping[int, str] = _BAND_TRACKS,
    markers: Sequence[tuple[float, str]] = (),
    overwrite: bool = False,
) -> None:
    """Write events at their times in seconds. Live ones go through `output.settle` first.

    Time 0 is a downbeat, and `tempos` takes the place of a steady `bpm` and `meter`. `markers` are
    (seconds, text) for the DAW's timeline.
    """
    writer = MidiWriter(tempos or steady_tempo(bpm, meter), tracks)
    writer.add(Event(time, mido.MetaMessage("marker", text=text)) for time, text in markers)
    writer.add(sorted(events, key=lambda event: event.time))
    with written_whole(path, overwrite=overwrite) as temporary:
        temporary.write_bytes(writer.to_bytes())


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
    keyboard = Keys(score.notes)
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
