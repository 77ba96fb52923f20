"""One recording as notes, bars and a key, and the files that are made of them."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import mido
import numpy as np
from numpy.typing import NDArray

from chordwire.errors import ChordwireError
from chordwire.files.audio import Recording
from chordwire.files.chart import main_key
from chordwire.files.midi_writer import MidiWriter, signature_and_programs, steady_tempo
from chordwire.music.chords import ChordSpan
from chordwire.music.grid import BeatGrid
from chordwire.music.instruments import FAMILIES
from chordwire.music.keys import Key
from chordwire.music.midi import SUSTAIN_PEDAL
from chordwire.music.notation import LeadSheet
from chordwire.music.note import in_order
from chordwire.music.parts import MELODY
from chordwire.offline.listening import Heard, PackedNote, Progress, listen
from chordwire.offline.quantize import Quantizing, quantized
from chordwire.offline.sheet import key_of, lead_sheet
from chordwire.offline.sung import key_of_line
from chordwire.offline.tempo import FEWEST_NOTES, as_rows
from chordwire.offline.timeline import Timeline, given_timeline, heard_timeline
from chordwire.output.channels import Channels
from chordwire.output.events import Event
from chordwire.output.settle import Settler
from chordwire.settings import Settings

# Notes are made into MIDI this many at a time, since a message takes far more memory than a bend.
_BATCH_NOTES = 64


@dataclass(frozen=True)
class Transcription:
    """What a recording held. `timeline` and `key` are None where it has too few notes to tell."""

    midi: bytes
    played: list[PackedNote]
    heard: Heard
    timeline: Timeline | None
    key: Key | None
    notices: list[str]

    @property
    def notes(self) -> NDArray[np.float64]:
        """Rows of onset, offset, note number and velocity."""
        return as_rows(self.played)

    def sheet(self, title: str) -> LeadSheet:
        """Return the notes as they are written down, with chord symbols."""
        if not self.played:
            raise ChordwireError(f"{title}: there are no notes to write on a sheet")
        grid, meter = (self.timeline or given_timeline(self.heard.duration_s))[:2]
        family, one_note, spans = self.heard.family, self.heard.one_note, self._chords(grid)
        # The chords say where the key changes, but the take has only one main key.
        main = main_key(spans)
        spans = [s._replace(key=self.key or main) if s.key == main else s for s in spans]
        return lead_sheet(
            title, self.played, grid, meter, spans, family=family, one_note=one_note, key=self.key
        )

    def _chords(self, grid: BeatGrid) -> list[ChordSpan]:
        """Return the chords that were played, and under a single line those that suit it."""
        # This takes a while to import, and only a sheet needs it.
        from chordwire.chords.offline import harmonize_take

        events = in_order([event for note in self.played for event in note.events()])
        return [] if self.heard.family == "bass" else harmonize_take(events, grid=grid)


def transcribe_recording(
    source: Path | Recording,
    settings: Settings,
    *,
    as_live: bool = False,
    quantizing: Quantizing | None = None,
    downbeat_s: float = 0.0,
    progress: Progress = lambda share: None,
) -> Transcription:
    """Transcribe with `settings`. Without their tempo it is found, and then so is the downbeat.

    `as_live` gives exactly the notes of a live run, in place of the whole-file pass.
    """
    recording = source if isinstance(source, Recording) else Recording(source)
    # A bend in a scale only corrects a wrong start, which a settled note does not have.
    settings = settings.changed({"bend": False} if settings.scale else {})
    heard = listen(recording, settings, as_live=as_live, as_sent=True, progress=progress)
    notes, notices = heard.notes, recording.notices
    timeline: Timeline | None
    if settings.bpm:
        timeline = given_timeline(heard.duration_s, settings.bpm, settings.meter, downbeat_s)
    else:
        timeline = heard_timeline(notes, settings.meter, heard.family)
    if quantizing and notes:
        if not timeline:
            raise ChordwireError(f"{recording.path}: too few notes to find a tempo: add --bpm")
        notes = quantized(notes, *timeline[:2], quantizing, one_note=heard.one_note)
    # Notes that were moved to a beat need its bar lines, however doubtful.
    has_bars = timeline and (timeline.is_sure or quantizing)
    tempos = timeline.tempos if timeline and has_bars else steady_tempo(None, settings.meter)
    is_tune = heard.one_note and heard.family != "bass"
    key = (key_of_line if is_tune else key_of)(notes) if len(notes) >= FEWEST_NOTES else None
    midi = _midi(MidiWriter(tempos, {}), notes, heard, key, Channels.of(settings))
    return Transcription(midi, notes, heard, timeline, key, notices)


def _midi(
    writer: MidiWriter, notes: list[PackedNote], heard: Heard, key: Key | None, channels: Channels
) -> bytes:
    programs = dict.fromkeys(channels.by_part[MELODY], FAMILIES[heard.family].program)
    writer.add(signature_and_programs(key, programs))
    writer.add(midi_events(notes, heard.pedal, channels))
    return writer.to_bytes()


def midi_events(
    notes: Sequence[PackedNote], pedal: Sequence[tuple[float, float]], channels: Channels
) -> Iterator[Event]:
    """Yield the messages of the notes and the sustain pedal, in order of time."""
    streams = _encoded(notes, channels), _pedalling(pedal, channels)
    yield from heapq.merge(*streams, key=lambda event: event.time)


def _encoded(notes: Sequence[PackedNote], channels: Channels) -> Iterator[Event]:
    settler = Settler(channels)
    for first in range(0, len(notes), _BATCH_NOTES):
        batch = notes[first : first + _BATCH_NOTES]
        settler.add(event for note in batch for event in note.unpacked().events())
        yield from settler.take(batch[-1].onset_s)[0]
    yield from settler.take()[0]


def _pedalling(pedal: Sequence[tuple[float, float]], channels: Channels) -> Iterator[Event]:
    """An MPE zone takes the pedal on its first channel."""
    channel = channels.in_use[0] if channels.mpe else channels.by_part[MELODY][0]
    for down_and_up in pedal:
        for time_s, value in zip(down_and_up, (127, 0), strict=True):
            message = mido.Message(
                "control_change", channel=channel, control=SUSTAIN_PEDAL, value=value
            )
            yield Event(time_s, message)
