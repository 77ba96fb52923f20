"""A song as the source of chords, key and beat."""

import math

from chordwire.beat.clock import BeatClock
from chordwire.music.chords import NO_CHORD, Chord
from chordwire.music.cue import NO_CUE, Cue
from chordwire.music.keys import Key
from chordwire.music.note import NoteEvent
from chordwire.music.position import BeatPosition
from chordwire.music.song import Song, SongPlace
from chordwire.song.filter import USUAL_BPM
from chordwire.song.passage import Passage
from chordwire.song.singer import Singer

# A band that has waited this long for the singer lets its chord go.
_LONGEST_WAIT_S = 4.0
# A start that comes this little after a downbeat still takes that downbeat.
_LATE_BEATS = 0.25
# Against a given beat the band moves to the singer's bar only when nearly sure of it.
_SURE_OF_BAR = 0.9
# Rounding must not put a beat that lies on a bar line before it.
_JUST_AFTER = 1e-6


class SongFollower:
    """Plays a song by the clock where that is given, and otherwise by the singer.

    After each `step`, `chord` is what to play, or None where a chart leaves the bar open. Call it
    from one thread.
    """

    def __init__(self, song: Song, clock: BeatClock, *, hosted: bool = False) -> None:
        self.song = song
        self._key_setting: Key | None = None  # a key to play in, whatever is sung
        self._count_in = 0  # bars
        self.hosted = hosted  # whether the clock's beat 0 is the start of a host's timeline
        self.chord: Chord | None = NO_CHORD
        self.cue = NO_CUE
        self.position = BeatPosition(0.0, song.beats_per_bar, song.bpm or USUAL_BPM, 0.0, False)
        self._clock = clock
        self._own_clock = BeatClock()  # plays a chart at its own tempo when no other is given
        self._sung_s = -math.inf
        self._use(Passage(song, None))
        self._loop: str | None = None
        self._is_new = True
        self._state, self._beat = "waiting", 0.0
        self._stopped = False  # by the player, so that neither clock nor singing starts it
        self._origin: float | None = None  # the clock's beat at the song's beat 0
        self._clock_beat, self._now_s = 0.0, 0.0
        self._reviewed: object = None
        # What `_read` has worked out holds between these beats, in this state and key.
        self._span, self._read_for = (0.0, 0.0), ("", 0)
        self._count_offset, self._bar_beats = 0.0, song.beats_per_bar

    @property
    def semitones(self) -> int:
        """How far above the written key the song is played."""
        if key := self._key_setting:
            # A key of the other mode is taken as the relative one: A minor leaves C major alone.
            written = self.song.key
            return (key.tonic - written.tonic + 3 * (key.minor - written.minor) + 5) % 12 - 5
        return self._singer.semitones if self._singer else 0

    @property
    def key(self) -> Key:
        return self.song.key_at(self._beat).transposed(self.semitones)

    @property
    def tuning_semitones(self) -> float:
        """How far above the chords the singer is."""
        above = self._singer.tuning_semitones if self._singer else 0.0
        return min(max(self.song.tuning_semitones + above, -0.5), 0.5)

    @property
    def melody_pitch(self) -> float | None:
        return self._singer.pitch if self._singer else None

    @property
    def place(self) -> SongPlace:
        passage, beat = self._passage, self._beat
        bar = self.song.bar_at(max(beat, passage.first) + _JUST_AFTER)
        section = passage.section(beat + _JUST_AFTER)[1]
        return SongPlace(bar, beat, section, self._state, self.semitones, passage.loop)

    @property
    def next_chord(self) -> Chord:
        """While the band waits, the first."""
        if self._state == "waiting":
            return self._passage.opening_chord.transposed(self.semitones)
        return self.cue.next_chord

    def configure(self, now_s: float, key: Key | None, count_in: int, loop: str | None) -> None:
        """Take the settings, before the first `step` and whenever one changes."""
        self._key_setting, self._count_in = key, count_in
        if loop != self._loop:
            self._loop = loop
            self._set_loop(loop, now_s)
        elif self._is_new:
            self.rewind(now_s)
        self._is_new = False

    def _set_loop(self, loop: str | None, now_s: float) -> None:
        """Loop these bars, going on if the band is within them and otherwise from their start."""
        passage, beat = Passage(self.song, loop), self._beat
        goes_on = self._state == "playing" and passage.first <= beat < passage.last
        singer = self._singer
        self._use(passage)
        if singer and self._singer:
            self._singer.restart(singer.semitones, heard=singer.estimate is not None)
        if not goes_on:
            self.rewind(now_s)
        elif self._origin is not None:
            self._origin = self._clock_beat - beat
        elif self._singer:
            self._singer.lead(now_s, beat, 60 / self.position.bpm)

    def rewind(self, now_s: float, count_in: int | None = None) -> None:
        """Go to the top. A given beat starts the song on its next downbeat after the count-in."""
        self._state, self._beat, self._origin = "waiting", self._passage.first, None
        self._stopped = False
        if self._singer:
            self._singer.restart(self._singer.semitones, heard=self._singer.estimate is not None)
        if not (self._singer or self.hosted) and (self.song.bpm or count_in):
            self._own_clock.sync(now_s, 0.0, self.song.bpm or self.position.bpm, True)
        if clock := self._given(now_s):
            self._begin(clock, now_s, count_in)

    def start(self, now_s: float) -> None:
        """Count in and play from the top, with its intro."""
        bars = max(self._count_in, 1)
        self.hosted = False
        self.rewind(now_s, bars)
        if self._clock.tracking and self._singer:
            beat = self._passage.first - bars * self.song.beats_per_bar
            self._singer.lead(now_s, beat, 60 / self.position.bpm)

    def stop(self, now_s: float, *, until_started: bool = False) -> None:
        """Fall silent. Unless told to wait for `start`, the singer or the clock goes on with it."""
        if self._singer:
            self._singer.restart(self._singer.semitones, heard=self._singer.estimate is not None)
        if until_started or not self._given(now_s):
            self._state, self._beat, self._origin = "waiting", self._passage.first, None
        self._stopped |= until_started
        self.chord = NO_CHORD

    def step(self, events: list[NoteEvent], now_s: float) -> None:
        singer = None if self._stopped else self._singer
        if singer:
            for event in events:
                singer.hear(event)
            singer.step(now_s)
        clock = self._given(now_s)
        beat, count, playing = None, self.position.beat, False
        bpm, swung = self.position.bpm, self.song.compound
        if clock:
            count, bpm, playing, swung = clock.beat, clock.bpm, clock.playing, swung or clock.swung
            beat = None if self._stopped else self._by_clock(clock, now_s)
        elif singer and singer.estimate and singer.waited_s < _LONGEST_WAIT_S:
            beat, bpm, playing = singer.beat, 60 / singer.estimate.period_s, not singer.waited_s
        if not clock:
            self._origin = None
        self._now_s = now_s
        self._read(beat, count)
        if not (clock or self._singer or self._stopped):
            self._give_the_key(events, now_s)
        if beat is not None and self._state != "ended":
            count = beat + self._count_offset
        elif not clock:
            playing = False
        self.position = BeatPosition(count, self._bar_beats, bpm, float(playing), playing, swung)

    def _given(self, now_s: float) -> BeatPosition | None:
        """Return the beat of a host, of taps, of a given tempo, or else of the chart's own."""
        if not self._clock.tracking:
            return self._clock.position(now_s)
        if self._own_clock.tracking or self.hosted or self._singer:
            return None
        return self._own_clock.position(now_s)._replace(beats_per_bar=self.song.beats_per_bar)

    def _give_the_key(self, events: list[NoteEvent], now_s: float) -> None:
        """A chart with no tempo answers a singer with its first chord, until a tempo is tapped."""
        self._sung_s = now_s if events else self._sung_s
        if now_s - self._sung_s < _LONGEST_WAIT_S:
            self.chord = self._passage.opening_chord.transposed(self.semitones)

    def _use(self, passage: Passage) -> None:
        self._passage, self.has_open_bars = passage, passage.has_open_bars
        self._singer = Singer(passage) if passage.has_melody else None
        self._span = (0.0, 0.0)

    def _begin(self, clock: BeatPosition, now_s: float, count_in: int | None = None) -> None:
        bar = self.song.beats_per_bar
        downbeat = math.ceil((clock.beat - _LATE_BEATS) / bar) * bar
        if self.hosted:
            self._origin = self._count_in * bar - self._passage.first
        elif self._state == "playing":  # the singer led until now
            self._origin = round((clock.beat - self._beat) / bar) * bar
        elif count_in is None:  # a count-in runs from the clock's beat 0, and taps are one
            self._origin = max(downbeat, self._count_in * bar) - self._passage.first
        else:
            self._origin = downbeat + count_in * bar - self._passage.first
        self._clock_beat, self._now_s = clock.beat, now_s

    def _by_clock(self, clock: BeatPosition, now_s: float) -> float:
        if self._origin is None:
            self._begin(clock, now_s)
        assert self._origin is not None
        bar, singer = self.song.beats_per_bar, self._singer
        leap = clock.beat - self._clock_beat - (now_s - self._now_s) * clock.bpm / 60
        self._clock_beat = clock.beat
        if self.hosted and abs(leap) > 1:  # the host has moved, and the song lies on its timeline
            self.rewind(now_s)
        else:  # new taps count from 0 again
            self._origin += round(leap / bar) * bar
        beat = self._passage.wrapped(clock.beat - self._origin)
        if singer and singer.beat is not None and (found := singer.estimate) is not self._reviewed:
            self._reviewed, ahead = found, singer.beat - beat
            if self._passage.loop:
                ahead = math.remainder(ahead, self._passage.cycle)
            if found and found.place_probability > _SURE_OF_BAR:
                self._origin -= round(ahead / bar) * bar
                beat = self._passage.wrapped(clock.beat - self._origin)
        return beat

    def _read(self, beat: float | None, count: float) -> None:
        """Look up the state, the chord and the cue at `beat`, which was about to be `count`."""
        passage = self._passage
        if beat is None:
            self._state, self.chord, self.cue = "waiting", NO_CHORD, NO_CUE
            self._span, self._bar_beats = (0.0, 0.0), self.song.beats_per_bar
            return
        at, up = beat + _JUST_AFTER, self.semitones
        self._beat = min(beat, passage.last)
        state = "counting" if at < passage.first else "playing" if at < passage.last else "ended"
        self._state = state
        by_clock = self._origin is not None
        on_count = not by_clock or abs(beat + self._count_offset - count) < self._bar_beats
        if self._span[0] <= at < self._span[1] and self._read_for == (state, up) and on_count:
            return
        self._read_for = (state, up)
        if state == "ended":
            self.chord, self.cue, self._span = NO_CHORD, NO_CUE, (passage.last, math.inf)
            self._bar_beats = self.song.beats_per_bar
            return
        bar = self.song.bar_at(max(at, passage.first))
        start, end = self.song.bar_lines[bar : bar + 2]
        # The count runs on through loops and jumps, with a multiple of the bar on each downbeat.
        size = self._bar_beats = max(self.song.beats_per_bar, math.ceil(end - start - 0.01))
        offset = math.ceil((count - (beat - start) - size / 3) / size) * size - start
        self._count_offset = offset
        chord, (change, coming) = passage.chord(at), passage.next_chord(at)
        self._span = max(start, passage.chord_start(at)), min(end, change)
        if state == "counting":
            chord, change, coming = NO_CHORD, passage.first, chord
            self._span = -math.inf, passage.first
        self.chord = chord and chord.transposed(up)
        section_beat, section = passage.section(at)
        next_section_beat, next_section = passage.next_section(at)
        self.cue = Cue(
            next_chord=coming.transposed(up) if coming else NO_CHORD,
            change_beat=change + offset if coming else math.inf,
            section=section,
            section_beat=section_beat + offset,
            next_section=next_section,
            next_section_beat=next_section_beat + offset,
            start_beat=passage.first + offset if state == "counting" else None,
            end_beat=math.inf if passage.loop else passage.last + offset,
        )
