"""Plays notes at their times, in the player's tuning, in a room, and without clipping."""

import heapq
import itertools
import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from chordwire.kernel import Floats
from chordwire.music.note import Kind, Note, NoteEvent
from chordwire.music.parts import BASS, DRUMS, MELODY
from chordwire.settings import PROGRAMS, Settings
from chordwire.sound.limiter import Limiter
from chordwire.sound.room import Room
from chordwire.sound.soundfont import SoundFont
from chordwire.sound.synth import Synth

# The rest of full scale is the click's.
CEILING = 0.75
# Slow enough to be a reference for the singer, and not a mirror.
GLIDE_SEMITONES_PER_S = 0.04
# Steps of 0.4 cents are not heard.
GLIDE_STEP_S = 0.1
# Minutes of music. More are waiting only if nobody is rendering them.
MOST_WAITING = 10_000


class Sequencer:
    """Turns note events into stereo sound, whatever the blocks. Call it from one thread.

    Set `tuning_semitones` to the A4 wanted. Silence takes it at once, and a note glides to it.
    """

    def __init__(self, sample_rate: float, settings: Settings) -> None:
        self.tuning_semitones = 0.0
        self.frame = 0  # the next to be rendered
        self._rate = sample_rate
        self._synth = Synth(sample_rate)
        self._source: Synth | SoundFont = self._synth
        self._font: str | None = None
        self._room = Room(sample_rate)
        self._limiter = Limiter(sample_rate, CEILING)
        self._tuned = 0.0
        self._glide_frames = round(GLIDE_STEP_S * sample_rate)
        self._waiting: list[tuple[int, int, NoteEvent]] = []
        self._starts: dict[Note, int] = {}  # the frames of the starts that are waiting
        self._order = itertools.count()
        self.configure(settings)
        self._sound(0)  # compiles

    def configure(self, settings: Settings) -> None:
        """Take the melody's instrument and the SoundFont, whose change cuts off what sounds."""
        if settings.soundfont != self._font:
            path = settings.soundfont and Path(os.path.expanduser(settings.soundfont))
            self._source = SoundFont(self._rate, path, self._synth) if path else self._synth
            self._font = settings.soundfont
            self._synth.silence()
            self._tune(self._tuned)
        self._programs = {MELODY: PROGRAMS[settings.play_as or "piano"], BASS: PROGRAMS["bass"]}

    def play(self, events: Iterable[NoteEvent], now_s: float = 0.0) -> None:
        """Play each event at its time, or at `now_s` if that is later."""
        for event in events:
            frame = round(event.time_s * self._rate) - self._limiter.delay_frames
            frame = max(frame, round(now_s * self._rate))
            if event.kind is Kind.ON:
                self._starts[event.note] = frame
            # A stroke is announced early, and may be called off before it is due.
            frame = max(frame, self._starts.get(event.note, frame))
            heapq.heappush(self._waiting, (frame, next(self._order), event))
        if len(self._waiting) > MOST_WAITING:
            self.skip_to(round(now_s * self._rate))

    def skip_to(self, frame: int) -> None:
        """Go on to `frame` without a sound. Of the notes before it, those still held will start."""
        if frame <= self.frame:
            return
        self.frame, passed = frame, []
        while self._waiting and self._waiting[0][0] < frame:
            passed.append(heapq.heappop(self._waiting)[2])
        ended = {event.note for event in passed if event.kind is Kind.OFF}
        for event in passed:
            if event.kind is Kind.ON and event.note in ended:
                self._starts.pop(event.note, None)
            else:
                self._perform(event)

    def render(self, frames: int) -> Floats:
        """Return the next `frames`, as [frame, channel]."""
        pieces, end, waiting = [], self.frame + frames, self._waiting
        while self.frame < end:
            while waiting and waiting[0][0] <= self.frame:
                self._perform(heapq.heappop(waiting)[2])
            stop = min(end, waiting[0][0]) if waiting else end
            if off_by := self.tuning_semitones - self._tuned:
                if self.frame % self._glide_frames == 0:
                    step = GLIDE_SEMITONES_PER_S * GLIDE_STEP_S
                    self._tune(self._tuned + min(max(off_by, -step), step))
                stop = min(stop, self.frame + self._glide_frames - self.frame % self._glide_frames)
            pieces.append(self._sound(stop - self.frame))
            self.frame = stop
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces or [self._sound(0)])

    def _sound(self, frames: int) -> Floats:
        sound = self._source.render(frames)
        self._room.process(sound)
        self._limiter.process(sound)
        return sound

    def _tune(self, semitones: float) -> None:
        self._tuned = semitones
        self._source.tune(semitones)

    def _perform(self, event: NoteEvent) -> None:
        note, source = event.note, self._source
        if event.kind is Kind.ON:
            self._starts.pop(note, None)
            if note.part == DRUMS:
                source.strike(note)
                return
            if self._tuned != self.tuning_semitones and not source.sounding:
                self._tune(self.tuning_semitones)
            program = self._programs.get(note.part, PROGRAMS["electric-piano"])
            # A bent pitch is the one that was played, and so has the tuning in it already.
            pitch = note.number if event.bent_to is None else event.bent_to - self._tuned
            source.start(note, program if note.program is None else note.program, pitch)
        elif event.kind is Kind.BEND and event.pitch is not None:
            source.bend(note, event.pitch - self._tuned)
        elif event.kind is Kind.OFF:
            source.stop(note)
