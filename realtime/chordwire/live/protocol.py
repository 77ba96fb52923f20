"""What the engine and a display say to each other: lines of JSON, on a loopback socket.

The terminal's screen and the studio are its two clients. A display dials the engine's address and
sends the secret in it. It then gets a `Frame` every `FRAME_S`, and may send a `Command` at any
time. Every setting and every field of `Session.status()` travels under its own name, so a new one
needs no code here.
"""

import dataclasses
import json
import socket
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, Self

from chordwire.music.keys import Key, parse_key
from chordwire.music.parts import BAND
from chordwire.music.pitch import CONCERT_A_HZ

# A beat light looks late at a lower rate. A change of chord does not wait for its turn.
FRAME_S = 0.05
# Far above a first frame with a long song's chart and every note of every channel in it.
MAX_FRAME_BYTES = 1 << 22
LOOPBACK = "127.0.0.1"
# Holds the screen's address. Other users can read a command line, but not the environment.
ADDRESS_VARIABLE = "CHORDWIRE_LINK"

_BAND_CHANNELS = tuple(part.channel for part in BAND)
_NOTHING: Mapping[str, Any] = MappingProxyType({})
_SECTIONS = ("status", "settings", "implied", "choices")


class Snapshot(NamedTuple):
    """A run at one moment. A display gets records as dictionaries, and sequences as lists."""

    time_s: float = 0.0  # On the input's sample clock, like the events.
    peak: float = 0.0  # The largest input sample since the last snapshot; 1 is full scale.
    delay_s: float | None = None  # From a sound's start to its note-on leaving.
    load: float = 0.0  # The share of real time that the analysis takes.
    dropouts: int = 0
    input_name: str = ""
    output_name: str = ""
    take_name: str = ""  # The file in which the run is being kept.
    notice: str = ""  # A fault that the player should see, for as long as it is set.
    accompaniment_channels: Sequence[int] = _BAND_CHANNELS
    status: Mapping[str, Any] = _NOTHING  # the fields of `Status`
    settings: Mapping[str, Any] = _NOTHING  # the fields of `Settings`, as they were given
    implied: Mapping[str, Any] = _NOTHING  # what some of the settings that may be None come to
    choices: Mapping[str, Sequence[str]] = _NOTHING  # the names that a setting can take

    def setting(self, name: str) -> Any:
        """Return the value that is in force."""
        return self.implied.get(name, self.settings.get(name))

    @property
    def chord(self) -> str:
        """In Harte syntax."""
        return self.status.get("chord") or "N"

    @property
    def key(self) -> Key | None:
        """In which the run's names are spelt."""
        return parse_key(name) if (name := self.status.get("key")) else None

    @property
    def pulse(self) -> Mapping[str, Any] | None:
        """The fields of `BeatPosition`, while there is a beat."""
        beat = self.status.get("beat")
        return beat if beat and beat["playing"] else None

    @property
    def reference_hz(self) -> float:
        """The tuner's A4. One that followed the player would call any string in tune."""
        return self.settings.get("tuning") or CONCERT_A_HZ


class Command(NamedTuple):
    """A setting and its value; "update" and a dictionary of them; or an action of `LiveLoop`."""

    name: str
    value: Any = None

    def encode(self) -> bytes:
        return _line(self)


class Stroke(NamedTuple):
    """A note on the piano roll. `end_s` is None while it sounds."""

    channel: int
    note: int
    start_s: float
    end_s: float | None = None


class Frame(NamedTuple):
    """One line from the engine. It holds only what differs from the snapshot `before` it."""

    snapshot: Snapshot
    strokes: Sequence[Stroke] = ()  # All that sound, and those that ended since the last frame.
    commands_taken: int = 0
    curve: Sequence[tuple[float, float | None]] = ()  # Times and pitches since the last frame.

    def encode(self, before: Snapshot) -> bytes:
        now, old = self.snapshot._asdict(), before._asdict()
        sections = {name: changes(old.pop(name), now.pop(name)) for name in _SECTIONS}
        return _line([_plain(changes(old, now) | sections), *self[1:]])

    @classmethod
    def decode(cls, line: bytes, before: Snapshot) -> Self:
        fields, strokes, commands_taken, curve = json.loads(line)
        fields |= {name: {**getattr(before, name), **fields[name]} for name in _SECTIONS}
        strokes = [Stroke(*stroke) for stroke in strokes]
        return cls(before._replace(**fields), strokes, commands_taken, curve)


def changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """Return the entries of `new` that `old` lacks. A large one that is kept costs no time."""
    return {
        name: value
        for name, value in new.items()
        if name not in old or (old[name] is not value and old[name] != value)
    }


def dial(address: str) -> socket.socket:
    """Connect a display to the engine whose `Link.address` this is."""
    port, secret = address.split()
    engine = socket.create_connection((LOOPBACK, int(port)))
    engine.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    engine.sendall(secret.encode())
    return engine


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


def _line(value: object) -> bytes:
    # NumPy's scalars are not JSON, but each converts to a Python number.
    return json.dumps(value, default=lambda scalar: scalar.item()).encode() + b"\n"
