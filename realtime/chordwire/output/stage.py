"""The output stage: scale, transposition and the mixer, for the melody and the band alike."""

from collections.abc import Collection, Iterable

from chordwire.music.names import HIGHEST_NOTE
from chordwire.music.note import Kind, Note, NoteEvent
from chordwire.music.parts import BAND, DRUMS, MELODY, Part
from chordwire.music.scale import CHROMATIC, parse_scale
from chordwire.settings import Settings

OUTPUT_SETTINGS = (
    "scale",
    "transpose",
    "mute",
    "mpe",
    "bend_range",
    "channels",
    "programs",
    "expression",
)

# A voice must be this much nearer to another note of the scale to move there; vibrato is not.
_SCALE_HYSTERESIS_SEMITONES = 0.5
# The furthest from a note that a pitch still rounds to it.
_HALF_STEP = 0.499
# A note that starts this soon after another ends is slurred to it, and overlaps it for as long.
_SLUR_S = 0.01
# At the ends of its dial the velocity curve is a power of 3, or of a third.
_STEEPEST_CURVE = 3.0
# General MIDI's loudness goes with the square of the velocity.
_DB_PER_DECADE_OF_VELOCITY = 40


class OutputStage:
    """Maps the engine's notes to those that are sent, and remembers enough to end them all.

    An ending note's pitch rounds to the note on which the player settled, in their own tuning.
    Call it from one thread.
    """

    def __init__(self, settings: Settings) -> None:
        self._resting: Collection[Part] = ()
        self._gains: dict[Part, float] = {}  # of velocities; 0 for a part that is muted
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
                if event.note.part not in (MELODY, DRUMS):
                    self._band[event.note] = None
                out += self._start(event)
            elif event.kind is Kind.OFF:
                self._band.pop(event.note, None)
                out += self._end(event)
            elif event.kind is Kind.REST:
                out.append(event)
            elif event.note in self._sent:
                out.append(event._replace(note=self._sent[event.note]))
        return _slurred(out) if self._legato else out

    def release(self, time_s: float, *, for_good: bool = False) -> list[NoteEvent]:
        """End every note. Unless `for_good`, `configure` strikes the band's chord again."""
        if for_good:
            self._band.clear()
        return [end for note in list(self._sent) for end in self._end(note.off(time_s))]

    def configure(self, settings: Settings, time_s: float) -> list[NoteEvent]:
        """Take new settings after a `release`, and strike the held chord under them."""
        self._scale = parse_scale(settings.scale) if settings.scale else None
        self._transpose, self._muted = settings.transpose, settings.mute
        self._take_levels(settings)
        return [start for note in self._band for start in self._start(note.on(time_s))]

    def mix(self, settings: Settings, time_s: float) -> list[NoteEvent]:
        """Take the mixer's settings. A mute acts at once, and a level from the next note on."""
        self._take_levels(settings)
        return self._follow_mutes(time_s)

    def _take_levels(self, settings: Settings) -> None:
        self._gains, self._legato = _gains(settings), settings.legato
        self._velocity_power = _STEEPEST_CURVE ** (1 - 2 * settings.velocity_curve)

    def rest_band(self, resting: bool, time_s: float, *, drums: bool = True) -> list[NoteEvent]:
        """Keep the band silent, perhaps but for its `drums`, or bring it in on its chord."""
        parts = tuple(part for part in BAND if resting and (drums or part != DRUMS))
        if parts == self._resting:
            return []
        self._resting = parts
        return self._follow_mutes(time_s)

    def _follow_mutes(self, time_s: float) -> list[NoteEvent]:
        out = []
        for note in self._band:
            if self._is_silent(note.part):
                out += self._end(note.off(time_s))
            elif note not in self._sent:
                out += self._start(note.on(time_s))
        return out

    def _is_silent(self, part: Part) -> bool:
        return self._muted or part in self._resting or self._gains.get(part) == 0

    def _start(self, event: NoteEvent) -> list[NoteEvent]:
        note, pitch, bent_to, up = event.note, event.pitch, event.bent_to, self._transpose
        number = note.number
        if note.part == DRUMS:  # its keys are drums, not pitches
            up = 0
        elif self._scale and number % 12 not in self._scale.pitch_classes:
            sung = number if pitch is None else pitch - event.tuning_semitones
            number = self._scale.nearest(sung)
        if self._is_silent(note.part) or not 0 <= number + up <= HIGHEST_NOTE:
            return []
        velocity = min(max(round(note.velocity * self._gains.get(note.part, 1)), 1), 127)
        if note.part == MELODY:
            velocity = max(round(127 * (velocity / 127) ** self._velocity_power), 1)
        sent = self._sent[note] = Note(note.part, number + up, velocity, note.program)
        self._scale_notes[note] = number
        if pitch is not None:
            pitch = float(sent.number) if self._scale else pitch + up
        bent_to = None if bent_to is None or self._scale else bent_to + up
        return [NoteEvent(event.time_s, Kind.ON, sent, pitch, bent_to, expression=event.expression)]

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


def _gains(settings: Settings) -> dict[Part, float]:
    levels_db = (settings.chords_db, settings.bass_db, settings.drums_db)
    mutes = (settings.mute_chords, settings.mute_bass, settings.mute_drums)
    return {
        part: 0.0 if muted else 10 ** (level_db / _DB_PER_DECADE_OF_VELOCITY)
        for part, level_db, muted in zip(BAND, levels_db, mutes, strict=True)
    }


def _slurred(events: list[NoteEvent]) -> list[NoteEvent]:
    """Start each slurred note before the last one ends, so that a synth glides to it."""
    for index in range(1, len(events)):
        end, start = events[index - 1 : index + 1]
        if (
            (end.kind, start.kind) == (Kind.OFF, Kind.ON)
            and end.note.part == start.note.part == MELODY
            and end.note.number != start.note.number
            and abs(start.time_s - end.time_s) <= _SLUR_S
        ):
            events[index - 1 : index + 1] = start, end._replace(time_s=start.time_s + _SLUR_S)
    return events
