"""MIDI clock, followed and sent, by the System Real Time rules of the MIDI 1.0 specification.

A quarter note has 24 ticks, and a song position counts sixteenths. Start and Continue only arm a
receiver: the next tick is the first of the music. Ticks may run on while the song stands still.
"""

import math
import statistics
from collections import deque
from typing import NamedTuple

import mido

from chordwire.music.position import BeatPosition
from chordwire.output.events import Event

TICKS_PER_QUARTER = 24
_TICKS_PER_SIXTEENTH = 6
_LAST_SONG_POSITION = 2**14 - 1

# Two quarter notes: 2 ms of jitter moves the tempo by about 0.1 %, and a ramp lags by one beat.
_FITTED_TICKS = 48
# Fewer ticks than this give a worse tempo than the one from before the host jumped.
_FEWEST_TICKS = 6
# What cables and drivers add. A tick further than this from the fitted line is a change of tempo.
_JITTER_S = 0.002
# Four ticks at 20 BPM, the slowest that hosts offer.
_SILENT_HOST_S = 0.5
_USUAL_TICK_S = 60 / 120 / TICKS_PER_QUARTER

# Receivers take the tempo from the ticks, so phase is made up gently, over about half a beat.
_CATCH_UP_TICKS = 12
_MOST_HURRY = 0.1
# Close enough to call our beat and the sent beat the same.
_IN_STEP_TICKS = 2


class HostBeat(NamedTuple):
    """The arguments of `Session.sync`."""

    time: float
    beat: float
    bpm: float
    playing: bool


class ClockFollower:
    """Counts a host's ticks, so that the place in the song cannot drift. A beat is a quarter."""

    def __init__(self) -> None:
        self._times_s: deque[float] = deque(maxlen=_FITTED_TICKS)
        self._tick_s = _USUAL_TICK_S
        self._next_tick = 0
        self._rolling = False
        self._last: HostBeat | None = None

    @property
    def playing(self) -> bool:
        """Whether the host's song is moving."""
        return self._last is not None and self._last.playing

    def hear(self, time_s: float, message: mido.Message) -> HostBeat | None:
        """Take any message from the host. Return where the song is, if this one says."""
        match message.type:
            case "clock":
                return self._tick(time_s)
            case "stop":
                self._rolling = False
                return self._halt(time_s)
            case "start":
                self._next_tick, self._rolling = 0, True
            case "continue":
                self._rolling = True
            case "songpos":
                self._next_tick = message.pos * _TICKS_PER_SIXTEENTH
            case _:
                return None
        self._times_s.clear()  # The ticks take a new phase here.
        return None

    def wait(self, now_s: float) -> HostBeat | None:
        """Return a stop if the ticks have ceased without one, as when the host crashes."""
        if self._last and now_s - self._last.time > _SILENT_HOST_S:
            return self._halt(now_s)
        return None

    def _halt(self, time_s: float) -> HostBeat | None:
        if not self._last or not self._last.playing:
            return None
        self._last = self._last._replace(time=time_s, playing=False)
        return self._last

    def _tick(self, time_s: float) -> HostBeat | None:
        times_s = self._times_s
        if times_s and time_s - times_s[-1] > _SILENT_HOST_S:
            times_s.clear()
        times_s.append(time_s)
        if len(times_s) >= _FEWEST_TICKS and time_s > times_s[0]:
            fit = statistics.linear_regression(range(1 - len(times_s), 1), times_s)
            self._tick_s = fit.slope
            time_s += max(-_JITTER_S, min(_JITTER_S, fit.intercept - time_s))
        if not self._rolling:
            return None
        bpm = 60 / (self._tick_s * TICKS_PER_QUARTER)
        self._last = HostBeat(time_s, self._next_tick / TICKS_PER_QUARTER, bpm, True)
        self._next_tick += 1
        return self._last


class ClockSender:
    """Leads a host by our beat. Ticks start with the pulse, and the song on a downbeat.

    The song starts no earlier than `first_beat`, which gives a host time to learn the tempo. When
    our beat is lost the song stops, and it goes on from its next bar line when the beat is back.
    """

    def __init__(self, ticks_per_beat: int = TICKS_PER_QUARTER, *, first_beat: float = 0) -> None:
        self._ticks_per_beat = ticks_per_beat
        self._first_beat = first_beat
        self._position: BeatPosition | None = None
        self._position_s = 0.0
        self._due_s = math.inf
        self._tick_in_beat = 0
        self._song_tick = 0
        self._rolling = False

    def follow(self, time_s: float, position: BeatPosition | None) -> None:
        """Take our own position at `time_s`."""
        if position is None or not position.playing:
            self._position = self._position and self._position._replace(playing=False)
            return
        if self._position is None:
            tick = math.ceil(position.beat * self._ticks_per_beat)
            self._tick_in_beat = tick % self._ticks_per_beat
            self._due_s = time_s + (tick / self._ticks_per_beat - position.beat) * 60 / position.bpm
        self._position, self._position_s = position, time_s

    def until(self, time_s: float) -> list[Event]:
        """Return the messages that are due by `time_s`."""
        events = []
        while self._position and self._due_s <= time_s:
            sent_s = self._due_s
            messages = [mido.Message("clock"), *self._step(self._position)]
            events += [Event(sent_s, message) for message in messages]
        return events

    def _step(self, position: BeatPosition) -> list[mido.Message]:
        """Time the next tick, and return what must be said before it."""
        per_beat = self._ticks_per_beat
        beat = position.after(self._due_s - self._position_s).beat
        behind = math.remainder(beat * per_beat - self._tick_in_beat, per_beat)
        hurry = max(-_MOST_HURRY, min(_MOST_HURRY, behind / _CATCH_UP_TICKS))
        self._due_s += 60 / position.bpm / per_beat * (1 - hurry)
        self._tick_in_beat = (self._tick_in_beat + 1) % per_beat
        self._song_tick += self._rolling

        stop = [mido.Message("stop")] if self._rolling else []
        if not position.playing:
            self._rolling = False
            return stop
        bar_ticks = position.beats_per_bar * per_beat
        downbeat = self._tick_in_beat == 0 and round(beat) % position.beats_per_bar == 0
        if not downbeat or abs(behind) > _IN_STEP_TICKS or round(beat) < self._first_beat:
            return []
        if self._rolling and self._song_tick % bar_ticks == 0:
            return []
        self._rolling, self._first_beat = True, -math.inf
        self._song_tick += -self._song_tick % bar_ticks
        sixteenths = self._song_tick // _TICKS_PER_SIXTEENTH
        if not 0 < sixteenths <= _LAST_SONG_POSITION:
            self._song_tick = 0
            return [*stop, mido.Message("start")]
        return [*stop, mido.Message("songpos", pos=sixteenths), mido.Message("continue")]
