"""The band: it counts in, comes in on a pulse, plays its groove bar by bar, and ends."""

import math
import random
from collections.abc import Mapping
from enum import Enum, auto

from chordwire.music.chords import NO_CHORD, Chord
from chordwire.music.cue import NO_CUE, Cue
from chordwire.music.note import NoteEvent
from chordwire.music.parts import DRUMS
from chordwire.music.position import BeatPosition
from chordwire.voicing.accompanist import LATEST_STROKE_S, Accompanist
from chordwire.voicing.bars import Arranger, Bar, Hit
from chordwire.voicing.dynamics import Dynamics
from chordwire.voicing.groove import load_grooves
from chordwire.voicing.patterns import DEFAULT_PATTERN, DEFAULT_PATTERNS, GROOVES, Pattern
from chordwire.voicing.progression import Progression
from chordwire.voicing.rhythm_section import SAME_BEAT, RhythmSection
from chordwire.voicing.timekeeper import BY_EAR, BY_SONG, Timekeeper

SEED = 0
# A bar is laid out this long before it starts, since a stroke may be early.
PLAN_AHEAD_S = 0.03
# A drum stroke any later than this is a stumble, and is better left out.
LATEST_DRUM_S = 0.02
# A beat that moves further than this is a host's loop or a new bar line.
JUMP_BEATS = 0.5
# After a count-in, the drums wait this long for the first chord.
MOST_INTRO_BARS = 4
LAST_CHORD_S = 2.0
COUNT_VELOCITIES = (96, 80)


class _State(Enum):
    OUT = auto()  # chords are held, if there are any
    PLAYING = auto()
    ENDING = auto()  # the player has stopped, and the band plays on to the bar line
    OVER = auto()


class Band:
    """Plays chords in any pattern. Call it from one thread.

    A groove needs a pulse, and without one its chords are held. A stroke is returned up to
    `lead_s` before its time, so that with the time between two calls none is late.
    """

    def __init__(
        self,
        patterns: Mapping[str, Pattern] = DEFAULT_PATTERNS,
        pattern: str = DEFAULT_PATTERN,
        lead_s: float = 0.0,
    ) -> None:
        self.compound: bool | None = None  # whether the metre is, if it was given
        self.progression = Progression()  # give it the chords that are played, not those found
        self._patterns, self._lead_s = patterns, lead_s
        self._accompanist = Accompanist(patterns, pattern)
        self._grooves = load_grooves()
        self._rng = random.Random(SEED)
        self._timekeeper, self._dynamics = Timekeeper(), Dynamics()
        self._section = RhythmSection(self._rng)
        self._arranger: Arranger | None = None
        self._state = _State.OUT
        self._chord = NO_CHORD
        self._hits: list[Hit] = []
        self._position: BeatPosition | None = None  # at the last call
        self._bar: int | None = None  # the last one laid out
        self._first_bar: int | None = None  # of the song, or of its section
        self._last_beat = 0.0  # of an ending
        self._is_held = True  # whether the accompanist has been given the chord
        self._time_s = 0.0

    @property
    def pattern(self) -> str:
        """The name of the pattern. A new one takes over at the next `advance`."""
        return self._accompanist.pattern

    @pattern.setter
    def pattern(self, name: str) -> None:
        self._accompanist.pattern = name

    @property
    def has_groove(self) -> bool:
        """Whether the pattern is one with drums."""
        return self._patterns[self.pattern].groove is not None

    @property
    def in_rhythm(self) -> bool:
        """Whether it is playing a groove, and so needs each chord by its beat."""
        return self._state in (_State.PLAYING, _State.ENDING)

    @property
    def pulse(self) -> BeatPosition | None:
        """The beat that the drums are playing to, if they are."""
        return self._position if self.in_rhythm else None

    def ahead_s(self, now_s: float, position: BeatPosition) -> float:
        """Return how long before a tracked beat at `position` the drummer plays it."""
        if not self.pulse:
            return 0.0
        ahead = math.remainder(self.pulse.after(now_s - self._time_s).beat - position.beat, 1)
        return ahead * 60 / position.bpm if 0 < ahead < BY_EAR.same_place_beats else 0.0

    def hear(self, velocity: int) -> None:
        """Take the start of one of the player's notes."""
        self._dynamics.hear(velocity)

    def play(
        self, chord: Chord, time_s: float, melody_pitch: float | None = None
    ) -> list[NoteEvent]:
        """Change to `chord` at `time_s`, voiced under `melody_pitch`."""
        self._chord = chord
        if chord != NO_CHORD:
            self._section.chord, self._section.melody_pitch = chord, melody_pitch
        if not self.has_groove and self._state is _State.OUT:
            return self._accompanist.play(chord, time_s, melody_pitch)
        self._is_held = False  # `advance` sees whether the groove takes it
        return self._leave(time_s) if self._state is _State.OVER and chord != NO_CHORD else []

    def advance(
        self,
        now_s: float,
        position: BeatPosition,
        wait: bool = False,
        cue: Cue = NO_CUE,
        given: bool = True,
    ) -> list[NoteEvent]:
        """Play what is due by `now_s`, at which the clock is at `position`.

        With `wait`, bass and chords hold back for a chord that is about to come. `given` says that
        the beat does not move with the singer.
        """
        pattern = self._patterns[self.pattern]
        if not pattern.groove and self._state is _State.OUT and self._is_held:
            self._position = None
            return self._accompanist.advance(now_s, position, wait)
        now_s, coast = max(now_s, self._time_s), self._state is _State.ENDING
        trust = None if given else BY_EAR if cue == NO_CUE else BY_SONG
        heard = position if given else self.progression.placed(now_s, position)
        pulse = self._timekeeper.step(now_s, heard, trust, coast=coast)
        events = []
        if pulse and pattern.groove:
            self._take(pattern, pulse, now_s)
            cue = _moved(cue, -self._timekeeper.beats_behind)
            events = self._perform(now_s, pulse, wait, self.progression.cued(cue, now_s, pulse))
        elif self.in_rhythm or not pattern.groove:
            events, self._is_held = self._leave(now_s), False
        if self._state is _State.OUT:
            if not self._is_held:
                events += self._accompanist.play(self._chord, now_s, self._section.melody_pitch)
            events += self._accompanist.advance(now_s, position, wait)
            self._is_held = True
        self._position, self._time_s = pulse if pattern.groove else None, now_s
        events += self._section.step(now_s + self._lead_s)
        return sorted(events, key=lambda event: event.time_s)

    def flush(self, time_s: float) -> list[NoteEvent]:
        """End every note at once, and rest until the next chord."""
        self._chord = self._section.chord = NO_CHORD
        self._first_bar = self._position = None
        return self._leave(time_s) + self._accompanist.flush(time_s)

    def _leave(self, time_s: float) -> list[NoteEvent]:
        self._hits, self._bar = [], None
        self._state, self._time_s = _State.OUT, max(time_s, self._time_s)
        self._section.stop(self._time_s)
        return self._section.step(self._time_s)

    def _take(self, pattern: Pattern, pulse: BeatPosition, now_s: float) -> None:
        """Fit the groove to the metre. A new groove or a jump in the beat drops the bar."""
        assert pattern.groove
        beats, last = pulse.beats_per_bar, self._position
        is_compound = pulse.swung and beats == 2 if self.compound is None else self.compound
        duple, triple, compound = GROOVES[pattern.groove]
        groove = self._grooves[compound if is_compound else duple if beats % 3 else triple]
        old = self._arranger
        is_new = not old or old.pattern is not pattern or old.groove is not groove
        if is_new:
            self._arranger = Arranger(pattern, groove, self._rng)
        moved = pulse.beat - last.after(now_s - self._time_s).beat if last else math.inf
        if is_new or abs(moved) > JUMP_BEATS or (last and last.beats_per_bar != beats):
            self._hits, self._bar = [], None
            if self._state is _State.OVER and moved < 0:
                self._state = _State.OUT
            # A host's loop may never reach the bar line that an ending was making for.
            self._last_beat = math.ceil((pulse.beat - JUMP_BEATS) / beats) * beats
        section = self._section
        section.programs, section.strum_s = pattern.programs, groove.settings.strum_s
        section.beat_s, section.beats_per_bar = 60 / pulse.bpm, beats

    def _perform(self, now_s: float, pulse: BeatPosition, wait: bool, cue: Cue) -> list[NoteEvent]:
        beats = pulse.beats_per_bar
        events: list[NoteEvent] = []
        bar = math.floor(pulse.after(PLAN_AHEAD_S).beat / beats)
        self._section.gain = self._dynamics.gain(cue.section)
        is_counting = cue.start_beat is not None and bar * beats < cue.start_beat - SAME_BEAT
        if is_counting and self._state is not _State.OUT:  # the song has gone back to its top
            events, self._is_held = self._leave(now_s), False
        has_begun = self._bar is not None and bar > self._bar
        if self._state is _State.OUT and self._comes_in(bar, pulse, cue, has_begun):
            self._state, self._bar, self._hits = _State.PLAYING, None, []
        if self._bar is None or bar > self._bar:
            self._bar = bar
            self._lay_out(bar, pulse, cue, is_counting)
        if self.in_rhythm:
            self._follow(now_s, pulse, cue)
        self._play_due(now_s, pulse, wait, cue)
        if self._state is not _State.OUT and not wait and pulse.beat >= self._bar * beats:
            events += self._accompanist.flush(now_s)
            if self.in_rhythm:
                self._section.follow_chord(pulse.beat, now_s, cue, self._hits)
        return events

    def _comes_in(self, bar: int, pulse: BeatPosition, cue: Cue, has_begun: bool) -> bool:
        """Whether the groove starts with `bar`. Before that, the drummer leads in with a fill."""
        start = bar * pulse.beats_per_bar
        if cue.start_beat is not None and start <= cue.start_beat + SAME_BEAT:
            self._first_bar, self._section.chord = bar, self._chord
            return start >= cue.start_beat - SAME_BEAT
        if self._chord == NO_CHORD:
            self._first_bar, self._hits = None, []
            return False
        if self._first_bar is None:
            self._first_bar, self._bar = round(pulse.beat / pulse.beats_per_bar), None
        return has_begun or (pulse.beat - start) * self._section.beat_s < LATEST_DRUM_S

    def _lay_out(self, bar: int, pulse: BeatPosition, cue: Cue, is_counting: bool) -> None:
        assert self._arranger
        beats, start = pulse.beats_per_bar, bar * pulse.beats_per_bar
        is_next = cue.next_section_beat < start + 1
        opened = cue.next_section_beat if is_next else cue.section_beat
        first = self._first_bar or 0 if opened is None else math.ceil(opened / beats - SAME_BEAT)
        closes = any(
            start + 1 <= beat < start + beats + 1
            for beat in (cue.next_section_beat, cue.end_beat - beats)
        )
        intensity = self._dynamics.intensity(cue.next_section if is_next else cue.section)
        plan = Bar(start, beats, self._section.beat_s, bar - first, intensity, closes)
        if self.in_rhythm:
            hits = self._arranger.hits(plan)
        elif is_counting:
            counts = (COUNT_VELOCITIES[beat > 0] for beat in range(beats))
            hits = [Hit(start + beat, DRUMS, "side-stick", v) for beat, v in enumerate(counts)]
        elif self._state is _State.OUT and self._chord != NO_CHORD:
            hits = self._arranger.fill(plan, 1)
        else:
            hits = []
        earliest = pulse.beat - LATEST_STROKE_S / plan.beat_s
        self._hits += sorted((h for h in hits if h.beat > earliest), key=lambda hit: hit.beat)

    def _follow(self, now_s: float, pulse: BeatPosition, cue: Cue) -> None:
        """Move between playing, ending and the last chord."""
        assert self._arranger
        section, beats = self._section, pulse.beats_per_bar
        if self._chord != NO_CHORD:
            self._state, last_beat = _State.PLAYING, cue.end_beat - beats
            if cue.next_chord != NO_CHORD and cue.change_beat < cue.end_beat - SAME_BEAT:
                return
        elif cue.next_chord != NO_CHORD:
            section.chord = NO_CHORD  # a written break, which the drums play through
            return
        elif section.chord == NO_CHORD:
            if pulse.beat >= ((self._first_bar or 0) + MOST_INTRO_BARS) * beats - SAME_BEAT:
                self._state, self._hits = _State.OUT, []
            return
        else:
            if self._state is _State.PLAYING:
                self._state, self._last_beat = _State.ENDING, math.ceil(pulse.beat / beats) * beats
            last_beat = self._last_beat
        if pulse.beat >= last_beat:
            left = cue.end_beat - pulse.beat if math.isfinite(cue.end_beat) else 0.0
            time_s = max(now_s - (pulse.beat - last_beat) * section.beat_s, self._time_s)
            section.finish(time_s, self._arranger.accent, max(left, LAST_CHORD_S / section.beat_s))
            self._state, self._hits, self._first_bar = _State.OVER, [], None

    def _play_due(self, now_s: float, pulse: BeatPosition, wait: bool, cue: Cue) -> None:
        beat_s, index = self._section.beat_s, 0
        # Where the last chord may fall, nothing goes ahead of it.
        last_beat = (
            self._last_beat if self._state is _State.ENDING else cue.end_beat - pulse.beats_per_bar
        )
        while index < len(self._hits):
            hit = self._hits[index]
            due_s = now_s + (hit.beat - pulse.beat) * beat_s
            if due_s > now_s + PLAN_AHEAD_S:
                return
            is_drum = hit.part == DRUMS
            # A chord may change on any beat, and a note that came early would miss it.
            may_be_early = hit.beat < last_beat and (is_drum or hit.beat % 1 > 0)
            due_s += hit.late_s if may_be_early else max(hit.late_s, 0)
            if due_s > now_s + self._lead_s * may_be_early or (wait and not is_drum):
                index += 1
                continue
            del self._hits[index]
            if self._time_s - due_s < (LATEST_DRUM_S if is_drum else LATEST_STROKE_S):
                self._section.play(hit, max(due_s, self._time_s), cue, self._hits[index:])


def _moved(cue: Cue, beats: int) -> Cue:
    """Return `cue` on a count that is `beats` higher."""
    if not beats:
        return cue
    named = cue._asdict().items()
    return cue._replace(**{k: v + beats for k, v in named if k.endswith("_beat") and v is not None})
