"""A recording through the engine: its instrument, and then its notes."""

from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from chordwire.files.audio import Recording
from chordwire.files.decoders import CutOffError
from chordwire.kernel import Floats
from chordwire.music.instruments import ANY_PRESET
from chordwire.music.note import Expression
from chordwire.notes.instrument import load_instrument
from chordwire.offline.recognition import recognise
from chordwire.offline.whole_file import FileTranscriber
from chordwire.output.settle import FINAL_AFTER_S, PlayedNote, Settler
from chordwire.output.stage import OutputStage
from chordwire.settings import Settings
from chordwire.transcriber import Transcriber

# Settling sorts what is pending, so it is done this seldom.
_SETTLE_EVERY_S = 2.0

Progress = Callable[[float], None]


@dataclass(slots=True)
class PackedNote(PlayedNote):
    """A note whose bends take a tenth of the memory, and stretch with it if it is moved.

    `curve` holds the share of the note's length and the pitch of each bend in turn, and `shape`
    the same for its expression.
    """

    curve: "array[float]" = field(default_factory=lambda: array("f"))
    shape: tuple[tuple[float, Expression], ...] = ()

    @classmethod
    def of(cls, note: PlayedNote) -> "PackedNote":
        start_s, end_s = note.onset_s, note.offset_s
        points = (((at_s - start_s) / (end_s - start_s), pitch) for at_s, pitch in note.bends)
        curve = array("f", chain.from_iterable(points))
        shaped = [((at_s - start_s) / (end_s - start_s), to) for at_s, to in note.expressions]
        plain = start_s, end_s, note.note, note.velocity, note.part, note.pitch
        return cls(*plain, curve=curve, shape=tuple(shaped))

    def unpacked(self) -> PlayedNote:
        """Return the note with its `bends` and `expressions`."""
        length_s, points = self.offset_s - self.onset_s, iter(self.curve)
        bends = [(self.onset_s + share * length_s, next(points)) for share in points]
        expressions = [(self.onset_s + share * length_s, to) for share, to in self.shape]
        return replace(self, bends=bends, expressions=expressions)


@dataclass(frozen=True)
class Heard:
    """A recording's notes in order of onset. `damage` says why they may not be all."""

    notes: list[PackedNote]
    preset: str
    family: str
    one_note: bool
    duration_s: float
    damage: str | None
    pedal: list[tuple[float, float]]  # when a piano's sustain pedal went down and came up


def preset_for(recording: Recording, settings: Settings) -> str:
    """Return the settings' preset, or the factory preset for what plays if that is left open."""
    if settings.preset.lower() != ANY_PRESET:
        return settings.preset

    def good_part() -> Iterator[Floats]:
        with suppress(CutOffError):
            yield from recording.blocks(levelled=True)

    return recognise(good_part(), recording.sample_rate)


def listen(
    recording: Recording,
    settings: Settings,
    *,
    as_live: bool = False,
    as_sent: bool = False,
    progress: Progress = lambda share: None,
) -> Heard:
    """Return the settled notes, at the times when they were played.

    `as_live` gives exactly the notes of a live run, in place of the whole-file pass.
    `as_sent` takes them through the output stage. `progress` is told the share that is done.
    """
    settings = settings.changed({"preset": preset_for(recording, settings)})
    transcriber = (Transcriber if as_live else FileTranscriber)(
        sample_rate=recording.sample_rate, live=False, **settings.for_notes
    )
    send = OutputStage(settings).process if as_sent else list
    settler, notes = Settler(), list[PackedNote]()
    heard_s, settled_s, damage = 0.0, 0.0, None
    try:
        for block in recording.blocks(levelled=True):
            settler.add(send(transcriber.step(block)))
            heard_s += len(block) / recording.sample_rate
            if heard_s - settled_s >= _SETTLE_EVERY_S:
                settled_s, known_s = heard_s, heard_s - transcriber.latency - FINAL_AFTER_S
                notes += map(PackedNote.of, settler.final_notes(known_s))
                progress(heard_s / max(heard_s, recording.duration_s or np.inf))
    except CutOffError as error:
        if not heard_s:
            raise
        damage = str(error)
    settler.add(send(transcriber.release()))
    notes += map(PackedNote.of, settler.final_notes())
    notes.sort(key=lambda note: (note.onset_s, note.note))
    family = load_instrument(settings.preset).settings.family
    pedal = transcriber.pedal if isinstance(transcriber, FileTranscriber) else []
    return Heard(notes, settings.preset, family, transcriber.one_note, heard_s, damage, pedal)
