"""One recording through the engine, in memory that hardly grows with its length."""

from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chordwire.files.audio import Recording
from chordwire.files.decoders import CutOffError
from chordwire.files.midi_writer import MidiWriter, steady_tempo
from chordwire.output.channels import Channels
from chordwire.output.events import Event
from chordwire.output.settle import FINAL_AFTER_S, Grid, PlayedNote, Settler
from chordwire.output.stage import OutputStage
from chordwire.settings import Settings
from chordwire.transcriber import Transcriber

# Settling sorts what is pending, so it is done this seldom.
_SETTLE_EVERY_S = 2.0


@dataclass(frozen=True)
class Transcription:
    """What a recording held. `damage` says why it may not be all of it."""

    midi: bytes
    notes: NDArray[np.float64]  # [notes, 4]: onset, offset, note number and velocity
    duration_s: float
    damage: str | None


def settled_notes(
    recording: Recording, settings: Settings, *, grid: Grid | None = None, as_heard: bool = False
) -> Iterator[tuple[float, list[Event], list[PlayedNote]]]:
    """Yield the seconds heard so far, with the MIDI and the notes that have become final.

    `as_heard` leaves out the output stage. A file that is cut off raises after its last notes.
    """
    transcriber = Transcriber(sample_rate=recording.sample_rate, live=False, **settings.for_notes)
    send = list if as_heard else OutputStage(settings).process
    settler = Settler(Channels.of(settings), grid=grid, one_note=transcriber.one_note)
    frames, settled_s, damage = 0, 0.0, None
    try:
        for block in recording.blocks(levelled=True):
            settler.add(send(transcriber.step(block)))
            frames += len(block)
            if frames / recording.sample_rate - settled_s >= _SETTLE_EVERY_S:
                settled_s = frames / recording.sample_rate
                yield settled_s, *settler.take(settled_s - FINAL_AFTER_S)
    except CutOffError as error:
        damage = error
    settler.add(send(transcriber.release()))
    yield frames / recording.sample_rate, *settler.take()
    if damage:
        raise damage


def transcribe_recording(
    path: Path,
    settings: Settings,
    *,
    step_s: float | None = None,
    downbeat_s: float = 0.0,
    progress: Callable[[float], None] | None = None,
) -> Transcription:
    """Return a recording's settled notes, at the times when they were played.

    `step_s` quantizes them to a grid through `downbeat_s`. `progress` is told the share done.
    """
    recording = Recording(path)
    # A bend in a scale only corrects a wrong start, which a settled note does not have.
    settings = settings.changed({"bend": False} if settings.scale else {})
    grid = Grid(step_s, downbeat_s) if step_s else None
    writer = MidiWriter(steady_tempo(settings.bpm, settings.meter, downbeat_s), {})
    rows, heard_s, damage = array("d"), 0.0, None
    try:
        for heard_s, events, notes in settled_notes(recording, settings, grid=grid):
            writer.add(events)
            for note in notes:
                rows.extend((note.onset_s, note.offset_s, note.note, note.velocity))
            if progress and recording.duration_s:
                progress(min(heard_s / recording.duration_s, 1.0))
    except CutOffError as error:
        if not heard_s:
            raise
        damage = str(error)
    table = np.frombuffer(rows).reshape(-1, 4)
    in_order = table[np.lexsort((table[:, 2], table[:, 0]))]
    return Transcription(writer.to_bytes(), in_order, heard_s, damage)
