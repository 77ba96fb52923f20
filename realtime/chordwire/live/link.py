"""The engine's end of the protocol. Nothing but `close` ever waits for a display."""

import contextlib
import json
import os
import secrets
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Iterable
from typing import Self

from chordwire.live.protocol import ADDRESS_VARIABLE, LOOPBACK, Command, Frame, Snapshot, Stroke
from chordwire.live.terminal import BorrowedTerminal
from chordwire.output.events import Event

# Textual restores the terminal in a few tenths of a second, and in more on a busy machine.
_EXIT_WAIT_S = 1.5
# More notes and pitches than a roll has room for, kept for a display that has stopped reading.
_MAX_UNSENT = 512
# Room for about a thousand commands, and for so few frames that a stalled display soon catches up.
_BUFFER_BYTES = 65_536
# Any program on this machine can call. Those that never say the secret make way for the next.
_MOST_CALLERS = 8


class Link:
    """Serves the one display that dials `address`. Call it from one thread at a time.

    The display dials, and is not handed a socket, because Windows lets no socket be inherited.
    """

    def __init__(self) -> None:
        self._listener = socket.create_server((LOOPBACK, 0))
        self._listener.setblocking(False)
        self._secret = secrets.token_hex(16).encode()
        self.address = f"{self._listener.getsockname()[1]} {self._secret.decode()}"
        self._callers: list[socket.socket] = []
        self._socket: socket.socket | None = None
        self._sounding: dict[tuple[int, int], Stroke] = {}
        self._ended: deque[Stroke] = deque(maxlen=_MAX_UNSENT)
        self._curve: deque[tuple[float, float | None]] = deque(maxlen=_MAX_UNSENT)
        self._shown = Snapshot()
        self._unsent = b""
        self._unread = b""
        self._commands_taken = 0
        self.alive = True
        """False once the display has gone."""

    def trace(self, events: Iterable[Event]) -> None:
        """Note the events that went out, for the piano roll of the next `show`."""
        for time_s, message, _ in events:
            if message.type not in ("note_on", "note_off"):
                continue
            key = message.channel, message.note
            if stroke := self._sounding.pop(key, None):
                self._ended.append(stroke._replace(end_s=time_s))
            if message.type == "note_on" and message.velocity:
                self._sounding[key] = Stroke(*key, time_s)

    def trace_pitch(self, time_s: float, pitch: float | None) -> None:
        """Note a point of the pitch curve. None is a gap in it."""
        self._curve.append((time_s, pitch))

    def show(self, snapshot: Snapshot) -> None:
        """Send `snapshot`, or drop it if the display is behind."""
        if not (display := self._socket or self._admit()):
            return
        if not self._unsent:
            strokes = [*self._ended, *self._sounding.values()]
            frame = Frame(snapshot, strokes, self._commands_taken, list(self._curve))
            self._unsent, self._shown = frame.encode(self._shown), snapshot
            self._ended.clear()
            self._curve.clear()
        with contextlib.suppress(OSError):  # Full, or gone, which `commands` finds out.
            self._unsent = self._unsent[display.send(self._unsent) :]

    def commands(self) -> list[Command]:
        """Return the commands since the last call."""
        try:
            received = self._socket.recv(_BUFFER_BYTES) if self._socket else b""
        except BlockingIOError:
            return []
        except OSError:
            received = b""
        if not received:
            return self._without_display()
        *lines, self._unread = (self._unread + received).split(b"\n")
        self._commands_taken += len(lines)
        return [Command(*json.loads(line)) for line in lines]

    def _without_display(self) -> list[Command]:
        """With its display gone, nobody could stop the run, and it would keep the microphone."""
        return [Command("quit")] if self._socket else []

    def _admit(self) -> socket.socket | None:
        with contextlib.suppress(OSError):
            self._callers.append(self._listener.accept()[0])
            self._callers[-1].setblocking(False)
        if len(self._callers) > _MOST_CALLERS:
            self._callers.pop(0).close()
        for caller in self._callers:
            with contextlib.suppress(OSError):
                said = caller.recv(len(self._secret), socket.MSG_PEEK)
                if secrets.compare_digest(said, self._secret):
                    caller.recv(len(said))
                    caller.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                    caller.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
                    self._socket = caller
        if self._socket:
            self._callers.remove(self._socket)
            self._stop_listening()
        return self._socket

    def _stop_listening(self) -> None:
        for each in (self._listener, *self._callers):
            each.close()
        self._callers.clear()

    def close(self) -> None:
        """Hang up. Safe to call twice."""
        self.alive = False
        self._stop_listening()
        if self._socket:
            self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class ScreenLink(Link):
    """Starts the screen on this process's terminal. Once it has gone, the music goes on.

    What this process prints meanwhile is held back until the screen has gone. Make the link before
    raising the thread's priority, which the screen would inherit.
    """

    def __init__(self) -> None:
        super().__init__()
        self._terminal = BorrowedTerminal()
        # -P keeps a stray `random.py` in the player's folder out of the screen's imports.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "chordwire.screen"],
            env=os.environ | {ADDRESS_VARIABLE: self.address},
        )
        self._terminal.hold_output()

    def _without_display(self) -> list[Command]:
        # Only once the process has ended, so that `close` has nothing to wait for.
        if self._process.poll() is not None:
            self.close()
        return []

    def close(self) -> None:
        """End the screen and take the terminal back. Safe to call twice."""
        if not self.alive:
            return
        super().close()
        try:
            self._process.wait(_EXIT_WAIT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._terminal.take_back(reset=self._process.returncode != 0)
