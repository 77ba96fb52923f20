"""What the player sees: a screen or the studio while one is linked, and plain lines otherwise."""

import contextlib
import os
from collections.abc import Callable
from typing import Self

from chordwire.live.link import Link
from chordwire.live.protocol import Command, Snapshot
from chordwire.live.writer import Writer
from chordwire.music.chords import Chord
from chordwire.music.keys import Key, note_with_octave
from chordwire.output.events import Event

_STDOUT = 1
# Long enough to read while playing.
_NOTICE_S = 5.0
# A paused terminal must not keep the program from ending.
_LAST_LINES_WAIT_S = 0.5


class Display:
    """Called by the worker thread, which it never keeps waiting."""

    def __init__(self, screen: Link | None, warn: Callable[[str], object]) -> None:
        self._screen, self._warn = screen, warn
        self._writer = Writer(patience_s=_LAST_LINES_WAIT_S)
        self._notice, self._notice_s, self._fault = "", 0.0, ""
        self._reader_gone = False
        self.key: Key | None = None  # in which the lines spell notes and chords alike

    @property
    def _live_screen(self) -> Link | None:
        return self._screen if self._screen and self._screen.alive else None

    def sent(self, events: list[Event], melody: list[Event]) -> None:
        """Take all that went out, and the melody's note-ons among it."""
        if screen := self._live_screen:
            screen.trace(events)
            return
        for time_s, on, _ in melody:
            name = note_with_octave(on.note, self.key)
            self._line(f"{time_s:9.2f}  note   {name:<4} velocity {on.velocity}")

    def pitch(self, time_s: float, pitch: float | None) -> None:
        """Take a point of the pitch curve."""
        if screen := self._live_screen:
            screen.trace_pitch(time_s, pitch)

    def chord(self, time_s: float, chord: Chord) -> None:
        """Take a change of chord."""
        if not self._live_screen:
            self._line(f"{time_s:9.2f}  chord  {chord.symbol_in(self.key)}")

    def notify(self, time_s: float, text: str) -> None:
        """Show `text` for a while."""
        self._notice, self._notice_s = text, time_s
        self._print_notice(text)

    def show(self, snapshot: Snapshot) -> list[Command]:
        """Show `snapshot`, whose notice is a fault that lasts. Return the player's commands."""
        if snapshot.notice and snapshot.notice != self._fault:
            self._print_notice(snapshot.notice)
        self._fault = snapshot.notice
        if not (screen := self._live_screen):
            return [Command("quit")] if self._reader_gone else []
        if self._notice and snapshot.time_s - self._notice_s < _NOTICE_S:
            snapshot = snapshot._replace(notice=self._notice)
        screen.show(snapshot)
        return screen.commands()

    def _print_notice(self, text: str) -> None:
        def print_it() -> None:
            with contextlib.suppress(OSError):
                self._warn(text)

        if not self._live_screen:
            self._writer.ask(print_it)

    def _line(self, text: str) -> None:
        def print_it() -> None:
            # Not `print`: a thread stuck inside it holds a lock that Python's exit needs.
            try:
                os.write(_STDOUT, f"{text}\n".encode())
            except OSError:
                self._reader_gone = True

        self._writer.ask(print_it)

    def __enter__(self) -> Self:
        self._writer.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.__exit__()
