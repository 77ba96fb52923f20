"""The system's MIDI ports through python-rtmidi: CoreMIDI, Windows, ALSA, or else JACK."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from typing import Any, Self

from chordwire.devices.jack_server import JackConnection
from chordwire.devices.midi import (
    PORT_NAME,
    VIRTUAL,
    MidiInput,
    MidiOutput,
    is_virtual,
    parse_message,
)
from chordwire.devices.names import choose_name, listed, stable_name
from chordwire.devices.stream import DeviceLostError
from chordwire.errors import ChordwireError
from chordwire.output.events import Event

# rtmidi drops what does not fit. This holds a 10 s stall of clock, bends and pressure.
_INPUT_QUEUE_MESSAGES = 8192
# Closing a port on Windows or ALSA can cut off what the driver has not delivered yet.
_DELIVERY_S = 0.02
_INPUT_NAME = f"{PORT_NAME} In"


class MidiSystem:
    """Lists and opens ports, and closes them all when it is closed."""

    def __init__(self) -> None:
        try:
            import rtmidi
        except ImportError as error:
            raise ChordwireError(
                f"MIDI ports need ALSA's library ({error}). On Debian or Ubuntu run "
                "`sudo apt install libasound2`. The file commands work without it"
            ) from None
        self._rtmidi = rtmidi
        self._api = rtmidi.API_UNSPECIFIED
        self._jack: JackConnection | None = None
        self._ports: list[_Input | _Output] = []
        if rtmidi.API_LINUX_ALSA in rtmidi.get_compiled_api():
            self._choose_linux_api()
        with self._client("MidiOut") as client:
            self.name: str = rtmidi.get_api_display_name(client.get_current_api())
            self._windows = client.get_current_api() == rtmidi.API_WINDOWS_MM

    def _choose_linux_api(self) -> None:
        self._api = self._rtmidi.API_LINUX_ALSA
        with contextlib.suppress(ChordwireError), self._client("MidiOut"):
            return
        self._api = self._rtmidi.API_UNIX_JACK
        try:
            # rtmidi never notices a dead server, and spins for ever once its queue is full.
            self._jack = JackConnection("midi-watch")
            with self._client("MidiOut"):
                return
        except ChordwireError:
            self.close()
            raise ChordwireError(
                "there is no MIDI system: ALSA has no sequencer and no JACK server answers. Run "
                "`sudo modprobe snd-seq`, or start JACK, or under PipeWire use "
                "`pw-jack chordwire live --backend jack`. The file commands work without one"
            ) from None

    def _new_client(self, kind: str, name: str) -> Any:
        extra = {"queue_size_limit": _INPUT_QUEUE_MESSAGES} if kind == "MidiIn" else {}
        try:
            with _muted_stderr():
                return getattr(self._rtmidi, kind)(self._api, name=name, **extra)
        except self._rtmidi.RtMidiError as error:
            raise ChordwireError(f"cannot reach the MIDI system: {error}") from None

    @contextlib.contextmanager
    def _client(self, kind: str) -> Iterator[Any]:
        client = self._new_client(kind, "midi-list")
        try:
            yield client
        finally:
            client.delete()

    def _names(self, client: Any) -> list[str]:
        """Return a name for each port number; it is empty for a port that is just leaving."""
        # RtMidi gives UTF-8, which python-rtmidi by default reads as Mac Roman or Latin-1.
        return [name or "" for name in client.get_ports("utf-8")]

    def inputs(self) -> list[str]:
        """Return the names of the ports that can be listened to."""
        with self._client("MidiIn") as client:
            return list(filter(None, self._names(client)))

    def outputs(self) -> list[str]:
        """Return the names of the ports that can be sent to."""
        with self._client("MidiOut") as client:
            return list(filter(None, self._names(client)))

    def open_input(self, wanted: str) -> MidiInput:
        """Listen to the port with `wanted` in its name, or to a new one for "virtual".

        Asking twice gives the same object, since Windows lets a port be opened only once.
        """
        name = self._choose(wanted, self.inputs(), "MIDI input", _INPUT_NAME)
        for port in self._ports:
            if isinstance(port, _Input) and port.name == (name or _INPUT_NAME):
                return port
        client = self._new_client("MidiIn", _INPUT_NAME)
        client.ignore_types(timing=False)
        self._connect(client, name, _INPUT_NAME)
        port = _Input(client, name or _INPUT_NAME, ours=name is None)
        self._ports.append(port)
        return port

    def open_output(self, wanted: str | None = None) -> MidiOutput:
        """Send to the port with `wanted` in its name, or from a new one called Chordwire."""
        name = self._choose(wanted or VIRTUAL, self.outputs(), "MIDI output", PORT_NAME)
        client = self._new_client("MidiOut", PORT_NAME)
        self._connect(client, name, PORT_NAME)
        port = _Output(client, name or PORT_NAME, self._jack, ours=name is None)
        self._ports.append(port)
        return port

    def _choose(self, wanted: str, names: list[str], kind: str, own_name: str) -> str | None:
        """Return the port that `wanted` means, or None for a new one of our own.

        Windows cannot make ports, so there a loopback port with our name stands in.
        """
        named_ours = wanted.strip().casefold() == own_name.casefold()
        if not (named_ours or is_virtual(wanted)):
            return names[choose_name(wanted, names, kind)]
        loopbacks = [name for name in names if stable_name(name).casefold() == own_name.casefold()]
        if loopbacks and (named_ours or self._windows):
            return loopbacks[0]
        if self._windows:
            raise ChordwireError(
                f"Windows cannot make MIDI ports. Install loopMIDI and add a port called "
                f"{own_name}, or name another port. {listed(names, kind)}"
            )
        return None

    def _connect(self, client: Any, name: str | None, own_name: str) -> None:
        try:
            if name is None:
                client.open_virtual_port(own_name)
            else:
                client.open_port(self._names(client).index(name), own_name)
        except (self._rtmidi.RtMidiError, ValueError) as error:
            client.delete()
            raise ChordwireError(
                f"cannot open the MIDI port {name or own_name!r} ({error}). "
                "Another program may hold it"
            ) from None

    def check(self) -> None:
        """Raise if the server or a port in use has gone, which rtmidi itself never reports."""
        if self._jack:
            self._jack.check()
        for port in self._ports:
            if port.ours or not port.client:
                continue
            try:
                names = self._names(port.client)
            except self._rtmidi.RtMidiError:
                continue  # The list changed while it was read; the next check sees the result.
            if stable_name(port.name) not in map(stable_name, names):
                raise DeviceLostError(
                    f"the MIDI port {port.name!r} has gone. Bring it back and start again"
                )

    def close(self) -> None:
        """Silence and close every port. Safe to call twice."""
        with contextlib.ExitStack() as closing:
            if self._jack:
                closing.callback(self._jack.close)
            while self._ports:
                closing.callback(self._ports.pop().close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Input(MidiInput):
    def __init__(self, client: Any, name: str, *, ours: bool) -> None:
        self.client, self.name, self.ours = client, name, ours

    def receive(self, now_s: float) -> list[Event]:
        # Each message carries the time since the one before, so a backlog keeps its spacing.
        events = []
        for data, gap_s in reversed(list(iter(self.client.get_message, None))):
            if (message := parse_message(data)) is not None:
                events.append(Event(now_s, message))
            now_s -= gap_s
        return events[::-1]

    def close(self) -> None:
        self.client.delete()


class _Output(MidiOutput):
    def __init__(self, client: Any, name: str, jack: JackConnection | None, *, ours: bool) -> None:
        super().__init__(name)
        self.client, self.ours = client, ours
        self._jack = jack

    def _write(self, data: list[int], time_s: float) -> None:
        import rtmidi

        if self._jack and not self._jack.alive:
            return
        try:
            self.client.send_message(data)
        except rtmidi.RtMidiError as error:
            raise DeviceLostError(
                f"the MIDI port {self.name!r} has gone ({error}). Bring it back and start again"
            ) from None

    def close(self) -> None:
        if self.client is None or (self._jack and not self._jack.alive):
            return  # Deleting would wait a second for the dead server.
        with contextlib.suppress(DeviceLostError):
            self.silence()
        time.sleep(_DELIVERY_S)
        # Only deleting removes a virtual port, and any use after that crashes.
        client, self.client = self.client, None
        with _muted_stderr():
            client.delete()


@contextlib.contextmanager
def _muted_stderr() -> Iterator[None]:
    """Hide the lines that ALSA and JACK print from C beside an error that we report ourselves."""
    sys.stderr.flush()
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)
