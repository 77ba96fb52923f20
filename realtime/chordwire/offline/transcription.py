"""One recording through the engine, in memory that hardly grows with its length."""

from array import array
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chordwire.files.audio import Recording
from chordwire.files.decoders import CutOffError
from chordwire.files.midi_writer import MidiWriter, steady_tempo
from chordwire.output.settle import FINAL_AFTER_S, Grid, Settler
from chordwire.session import Session
from chordwire.settings import Settings

# Settling sorts what is pending, so it is done this seldom.
_SETTLE_EVERY_S = 2.0


@dataclass(frozen=True)
class Transcription:
    """What a recording held. `damage` says why it may not be all of it."""

    midi: bytes
    notes: NDArray[np.float64]  # [notes, 4]: onset, offset, note number and velocity
    duration_s: float
    damage: str | None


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
    bend = False if settings.scale else settings.bend
    notes_only = {"chords": False, "bpm": None, "bend": bend}
    session = Session(recording.sample_rate, **dict(settings) | notes_only)
    settler = Settler(grid=Grid(step_s, downbeat_s) if step_s else None, one_note=session.one_note)
    writer = MidiWriter(steady_tempo(settings.bpm, settings.meter, downbeat_s), {})
    rows = array("d")

    def keep(known_s: float) -> None:
        events, notes = settler.take(known_s)
        writer.add(events)
        for note in notes:
            rows.extend((note.onset_s, note.offset_s, note.note, note.velocity))

    damage = None
    settled_s = 0.0
    try:
        for block in recording.blocks(levelled=True):
            settler.add(session.process(block))
            if session.time - settled_s >= _SETTLE_EVERY_S:
                settled_s = session.time
                keep(settled_s - FINAL_AFTER_S)
                if progress and recording.duration_s:
                    progress(min(settled_s / recording.duration_s, 1.0))
    except CutOffError as error:
        if not session.time:
            raise
        damage = str(error)
    settler.add(session.flush())
    keep(np.inf)
    notes = np.frombuffer(rows).reshape(-1, 4)
    in_order = notes[np.lexsort((notes[:, 2], notes[:, 0]))]
    return Transcription(writer.to_bytes(), in_order, session.time, damage)
