"""The output stage: scale, transposition and muting, for the melody and the band alike."""

from collections.abc import Iterable

from chordwire.music.names import HIGHEST_NOTE
from chordwire.music.note import Kind, Note, NoteEvent
from chordwire.music.parts import MELODY
from chordwire.music.scale import CHROMATIC, parse_scale
from chordwire.settings import Settings

OUTPUT_SETTINGS = ("scale", "transpose", "mute", "mpe", "bend_range", "channels")

# A voice must be this much nearer to another note of the scale to move there; vibrato is not.
_SCALE_HYSTERESIS_SEMITONES = 0.5
# The furthest from a note that a pitch still rounds to it.
_HALF_STEP = 0.499


class OutputStage:
    """Maps the engine's notes to those that are sent, and remembers enough to end them all.

    An ending note's pitch rounds to the note on which the player settled, in their own tuning.
    Call it from one thread.
    """

    def __init__(self, settings: Settings) -> None:
        self._band_resting = False
        self._band: dict[Note, None] = {}  # what it holds, heard or not
        self._sent: dict[Note, Note] = {}
        self._scale_notes: dict[Note, int] = {}  # where bends have taken them, untransposed
        self.configure(settings, 0.0)

    def process(self, events: Iterable[NoteEvent]) -> list[NoteEvent]:
        """Return what to send for these events of the transcriber or the harmonizer."""
        out = []
        for event in events:
            if event.kind is Kind.BEND:
                out += self._bend(event)
            elif event.kind is Kind.ON:
                if event.note.part != MELODY:
                    self._band[event.note] = None
                out += self._start(event)
            elif event.kind is Kind.OFF:
                self._band.pop(event.note, None)
                out += self._end(event)
            else:
                out.append(event)
        return out

    def release(self, time_s: float, *, for_good: bool = False) -> list[NoteEvent]:
        """End every note. Unless `for_good`, `configure` strikes the band's chord again."""
        if for_good:
            self._band.clear()
        return [end for note in list(self._sent) for end in self._end(note.off(time_s))]

    def configure(self, settings: Settings, time_s: float) -> list[NoteEvent]:
        """Take new settings after a `release`, and strike the held chord under them."""
        self._scale = parse_scale(settings.scale) if settings.scale else None
        self._transpose, self._muted = settings.transpose, settings.mute
        return [start for note in self._band for start in self._start(note.on(time_s))]

    def rest_band(self, resting: bool, time_s: float) -> list[NoteEvent]:
        """Keep the band silent, or bring it in on the chord that it holds."""
        if resting == self._band_resting:
            return []
        self._band_resting = resting
        if resting:
            return [end for note in self._band for end in self._end(note.off(time_s))]
        return [start for note in self._band for start in self._start(note.on(time_s))]

    def _start(self, event: NoteEvent) -> list[NoteEvent]:
        note, pitch, bent_to, up = event.note, event.pitch, event.bent_to, self._transpose
        number = note.number
        if self._scale and number % 12 not in self._scale.pitch_classes:
            sung = number if pitch is None else pitch - event.tuning_semitones
            number = self._scale.nearest(sung)
        resting = self._band_resting and note.part != MELODY
        if self._muted or resting or not 0 <= number + up <= HIGHEST_NOTE:
            return []
        sent = self._sent[note] = Note(note.part, number + up, note.velocity)
        self._scale_notes[note] = number
        if pitch is not None:
            pitch = float(sent.number) if self._scale else pitch + up
        bent_to = None if bent_to is None or self._scale else bent_to + up
        return [NoteEvent(event.time_s, Kind.ON, sent, pitch, bent_to)]

    def _bend(self, event: NoteEvent) -> list[NoteEvent]:
        """With a scale, the bend only steps between its notes, to correct a start that was off."""
        pitch = event.pitch
        if event.note not in self._sent or pitch is None:
            return []
        if self._scale:
            sung = pitch - event.tuning_semitones
            present, nearest = self._scale_notes[event.note], self._scale.nearest(sung)
            if abs(sung - present) - abs(sung - nearest) < _SCALE_HYSTERESIS_SEMITONES:
                return []
            pitch = self._scale_notes[event.note] = nearest
        return [self._sent[event.note].bend(event.time_s, float(pitch + self._transpose))]

    def _end(self, event: NoteEvent) -> list[NoteEvent]:
        if event.note not in self._sent:
            return []
        del self._scale_notes[event.note]
        if (pitch := event.pitch) is not None:
            note = (self._scale or CHROMATIC).nearest(pitch - event.tuning_semitones)
            nearby = note if self._scale else min(max(pitch, note - _HALF_STEP), note + _HALF_STEP)
            pitch = float(nearby + self._transpose)
        return [self._sent.pop(event.note).off(event.time_s, pitch)]
