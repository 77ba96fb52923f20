"""The engine's end of the screen: snapshots go out and commands come back, as lines of JSON.

Nothing here imports Textual, and nothing but `close` waits for the screen.
"""

import json
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple, Self

from chordwire.live.terminal import BorrowedTerminal
from chordwire.music.parts import BASS, CHORDS
from chordwire.output.events import Event

# How often the engine should call `show` and `commands`. A beat light looks late at a lower rate.
FRAME_S = 0.05

# Textual restores the terminal in a few tenths of a second, and in more on a busy machine.
_EXIT_WAIT_S = 1.5
# More notes than the roll has room for, kept for a screen that has stopped reading.
_MAX_UNSENT_NOTES = 512
# Room for about a thousand key presses.
_READ_BYTES = 65_536


class Snapshot(NamedTuple):
    """What the screen shows at one moment."""

    time_s: float = 0.0  # On the input's sample clock, like the events.
    peak: float = 0.0  # The largest input sample since the last snapshot; 1 is full scale.
    pitch: float | None = None  # A fractional MIDI number against A = 440 Hz.
    tuning_hz: float = 440.0  # The A4 that notes are named by, which may follow the player.
    reference_hz: float = 440.0  # The tuner's A4. One that followed would call any string in tune.
    chord: str = "N"  # Harte syntax.
    next_chord: str | None = None
    key: str | None = None
    beat: float | None = None  # 0 is a downbeat. None while there is no pulse.
    beats_per_bar: int = 4
    bpm: float | None = None
    delay_s: float | None = None  # From a sound's start to its note-on leaving.
    load: float = 0.0  # The share of real time that the analysis takes.
    dropouts: int = 0
    input_name: str = ""
    output_name: str = ""
    notice: str = ""  # A fault that the player should see, for as long as it is set.
    accompaniment_channels: tuple[int, ...] = (CHORDS.channel, BASS.channel)
    # The settings that keys change, named as in `Session.update`, and the choices for them.
    preset: str = "voice"
    style: str | None = None  # None while chords are off.
    pattern: str | None = None
    sensitivity: float = 0.5
    transpose: int = 0
    hold: bool = False
    mute: bool = False
    presets: tuple[str, ...] = ()
    styles: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()

    @property
    def chords(self) -> bool:
        return self.style is not None


class Command(NamedTuple):
    """A key press. `name` is "tap", "panic", "quit", or a setting of `Snapshot` with its value."""

    name: str
    value: str | float | bool | None = None


class Stroke(NamedTuple):
    """A note on the piano roll. `end_s` is None while it sounds."""

    channel: int
    note: int
    start_s: float
    end_s: float | None = None


class Frame(NamedTuple):
    """One line from the engine to the screen."""

    snapshot: Snapshot
    strokes: list[Stroke]  # All that sound, and those that ended since the last frame.
    commands_taken: int

    def encode(self) -> bytes:
        # NumPy's scalars are not JSON, but each converts to a Python number.
        return json.dumps(self, default=lambda scalar: scalar.item()).encode() + b"\n"

    @classmethod
    def decode(cls, line: bytes) -> Self:
        fields, strokes, commands_taken = json.loads(line)
        snapshot = Snapshot._make(tuple(f) if isinstance(f, list) else f for f in fields)
        return cls(snapshot, [Stroke(*stroke) for stroke in strokes], commands_taken)


class ScreenLink:
    """Starts the screen on this process's terminal. Call it from one thread at a time.

    What this process prints meanwhile is held back until the screen has gone. Make the link before
    raising the thread's priority, which the screen would inherit.
    """

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        self._terminal = BorrowedTerminal()
        with theirs:
            self._process = _start_screen(theirs)
        self._terminal.hold_output()
        self._sounding: dict[tuple[int, int], Stroke] = {}
        self._ended: deque[Stroke] = deque(maxlen=_MAX_UNSENT_NOTES)
        self._unsent = b""
        self._unread = b""
        self._commands_taken = 0
        self.alive = True
        """False once the screen has gone. The terminal is then back, and the music can go on."""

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

    def show(self, snapshot: Snapshot) -> None:
        """Send `snapshot`, or drop it if the screen is behind."""
        if not self._unsent:
            strokes = [*self._ended, *self._sounding.values()]
            self._unsent = Frame(snapshot, strokes, self._commands_taken).encode()
            self._ended.clear()
        try:
            self._unsent = self._unsent[self._socket.send(self._unsent) :]
        except OSError:
            return  # Full, or gone, which `commands` finds out.

    def commands(self) -> list[Command]:
        """Return the key presses since the last call."""
        try:
            received = self._socket.recv(_READ_BYTES)
        except BlockingIOError:
            return []
        except OSError:
            received = b""
        # The socket closes with the screen's process, so that `close` has nothing to wait for.
        if not received and self._process.poll() is not None:
            self.close()
        *lines, self._unread = (self._unread + received).split(b"\n")
        self._commands_taken += len(lines)
        return [Command(*json.loads(line)) for line in lines]

    def close(self) -> None:
        """End the screen and take the terminal back. Safe to call twice."""
        if not self.alive:
            return
        self.alive = False
        self._socket.close()
        try:
            self._process.wait(_EXIT_WAIT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._terminal.take_back(reset=self._process.returncode != 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _start_screen(end: socket.socket) -> subprocess.Popen[bytes]:
    # -P keeps a stray `random.py` in the player's folder out of the screen's imports.
    command = [sys.executable, "-P", "-m", "chordwire.screen", str(end.fileno())]
    if sys.platform == "win32":
        end.set_inheritable(True)
        return subprocess.Popen(command, close_fds=False)
    return subprocess.Popen(command, pass_fds=[end.fileno()])
