"""Plays chords as notes: held, or in the rhythm of a pattern."""

import math
from collections.abc import Iterator, Mapping

from chordwire.errors import ChordwireError
from chordwire.music.chords import Chord
from chordwire.music.note import Note, NoteEvent
from chordwire.music.parts import BASS, CHORDS, Part
from chordwire.music.position import BeatPosition
from chordwire.voicing.leading import Voicing, voice
from chordwire.voicing.patterns import (
    BASS_PARTS,
    DEFAULT_PATTERN,
    DEFAULT_PATTERNS,
    Hand,
    Pattern,
    Stroke,
)

HELD_VELOCITY = {"chord": 64, "root": 74}
# A stroke that was waited for, or that the beat jumped over, is still worth playing this late.
LATEST_STROKE_S = 0.15
# A note is not struck twice within this time: jitter in the beat would be heard as a flam.
SHORTEST_REPEAT_S = 0.09
# A pattern needs a beat to rely on. It starts and stops at different levels, so as not to flicker.
STEADY_CONFIDENCE = 0.5
LOST_CONFIDENCE = 0.2


class Accompanist:
    """Turns chords into notes of the chord and bass parts. Call it from one thread.

    Without a steady beat it holds each chord, whatever the pattern.
    """

    def __init__(
        self, patterns: Mapping[str, Pattern] = DEFAULT_PATTERNS, pattern: str = DEFAULT_PATTERN
    ) -> None:
        self._patterns = patterns
        self._voicing: Voicing | None = None
        self._resting = True
        self._ends_s: dict[tuple[Part, int], float] = {}  # of each sounding (part, number)
        self._notes: dict[tuple[Part, int], Note] = {}
        self._struck_s: dict[tuple[Part, int], float] = {}
        self._parts: tuple[Hand, ...] = ()  # those in rhythm just now; the others are held
        self._beat: float | None = None  # strokes up to here are done
        self._time_s = 0.0
        self.pattern = pattern

    @property
    def pattern(self) -> str:
        """The name of the pattern. A new one takes over at the next `advance`."""
        return self._name

    @pattern.setter
    def pattern(self, name: str) -> None:
        if name not in self._patterns:
            known = ", ".join(self._patterns)
            raise ChordwireError(f"no pattern named {name!r}: choose from {known}")
        self._name, self._pattern = name, self._patterns[name]
        strokes = [] if self._pattern.groove else self._pattern.strokes  # those are the band's
        hands = {"root" if s.play in BASS_PARTS else "chord" for s in strokes}
        self._pattern_parts: tuple[Hand, ...] = tuple(p for p in ("root", "chord") if p in hands)

    def play(
        self, chord: Chord, time_s: float, melody_pitch: float | None = None
    ) -> list[NoteEvent]:
        """Change to `chord` at `time_s`, voiced under `melody_pitch`."""
        events = self.flush(time_s)
        if voicing := voice(chord, self._voicing, melody_pitch):
            self._voicing, self._resting = voicing, False
            self._struck_s.clear()
            self._beat = None
            events += self._hold()
        return events

    def advance(self, now_s: float, position: BeatPosition, wait: bool = False) -> list[NoteEvent]:
        """Play what the pattern has due by `now_s`, at which the beat is at `position`.

        With `wait`, due strokes are kept back, so that they play a chord that is about to come.
        """
        if not self._pattern_parts and not self._parts:
            return []
        self._time_s = max(self._time_s, now_s)
        needed = LOST_CONFIDENCE if self._parts else STEADY_CONFIDENCE
        steady = position.playing and position.confidence >= needed
        parts = self._pattern_parts if steady else ()
        events = []
        if parts != self._parts:
            self._parts = parts
            events += self._hold()
        if self._parts and not self._resting and not wait:
            events += self._strokes(position)
        events += self._end([key for key, end_s in self._ends_s.items() if end_s <= now_s])
        return events

    def flush(self, time_s: float) -> list[NoteEvent]:
        """End every note, and rest until the next chord."""
        self._time_s = max(self._time_s, time_s)
        self._resting = True
        return self._end(list(self._ends_s))

    def _hold(self) -> list[NoteEvent]:
        """Sound, until further notice, each hand that is not playing in rhythm."""
        events = []
        for part in ("root", "chord"):
            if part not in self._parts and not self._resting:
                keys = self._keys(part)
                silent = [key for key in keys if key not in self._ends_s]
                events += self._strike(silent, HELD_VELOCITY[part], math.inf)
                self._ends_s.update(dict.fromkeys(keys, math.inf))
        return events

    def _strokes(self, position: BeatPosition) -> list[NoteEvent]:
        beat_s = 60 / position.bpm
        is_new_chord, done = self._beat is None, self._beat
        since = position.beat - LATEST_STROKE_S / beat_s
        if done is not None and done - position.beat < LATEST_STROKE_S / beat_s:
            since = max(since, done)  # a small step back is jitter, and a large one a loop
        self._beat = max(since, position.beat)
        events = []
        for start, stroke in self._passed(position):
            left_s = (start + stroke.length - position.beat) * beat_s
            # A chord that arrives in mid-stroke takes over what is left of it.
            if start > since or (is_new_chord and left_s > LATEST_STROKE_S):
                keys = self._keys(stroke.play)
                held = [k for k, end in self._ends_s.items() if end == math.inf and k not in keys]
                events += self._end([key for key in held if key[0] == keys[0][0]])
                events += self._strike(keys, stroke.velocity, max(left_s, SHORTEST_REPEAT_S))
        if is_new_chord and not self._ends_s:
            # Between strokes, the bass at least marks the change.
            events += self._strike(self._keys("root"), HELD_VELOCITY["root"], beat_s)
        return events

    def _passed(self, position: BeatPosition) -> Iterator[tuple[float, Stroke]]:
        """Yield each stroke with the beat on which it was last due."""
        cycle = self._pattern.beats or position.beats_per_bar
        # A short pattern starts afresh in each bar; a long one runs across bar lines.
        span = position.beats_per_bar * math.ceil(cycle / position.beats_per_bar)
        span_start = position.beat - position.beat % span
        for stroke in self._pattern.strokes:
            if stroke.beat < cycle:
                place = stroke.beat + (1 / 6 if position.swung and stroke.beat % 1 == 0.5 else 0)
                start = position.beat - (position.beat - span_start - place) % cycle
                if start >= span_start or span % cycle == 0:
                    yield start, stroke

    def _keys(self, part: str) -> list[tuple[Part, int]]:
        assert self._voicing
        voices, root, fifth = self._voicing
        if part in BASS_PARTS:
            return [(BASS, root if part == "root" else fifth)]
        notes = {
            "chord": voices,
            "low": voices[:1],
            "middle": voices[1:-1] or voices[-1:],
            "high": voices[-1:],
        }
        return [(CHORDS, note) for note in notes[part]]

    def _strike(
        self, keys: list[tuple[Part, int]], velocity: int, length_s: float
    ) -> list[NoteEvent]:
        events = []
        for key in keys:
            is_flam = self._time_s - self._struck_s.get(key, -math.inf) < SHORTEST_REPEAT_S
            if not (is_flam and key in self._ends_s):
                events += self._end([key] if key in self._ends_s else [])
                self._notes[key] = Note(*key, velocity, self._pattern.programs[key[0]])
                events.append(self._notes[key].on(self._time_s))
                self._struck_s[key] = self._time_s
            self._ends_s[key] = self._time_s + length_s
        return events

    def _end(self, keys: list[tuple[Part, int]]) -> list[NoteEvent]:
        for key in keys:
            del self._ends_s[key]
        return [self._notes.pop(key).off(self._time_s) for key in keys]
