"""The system's MIDI ports through RtMidi: CoreMIDI, Windows, ALSA, or else JACK."""

import contextlib
import math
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
from chordwire.devices.rtmidi_binding import Api, Binding
from chordwire.devices.stream import DeviceLostError
from chordwire.errors import ChordwireError
from chordwire.output.events import Event

# Closing a port on Windows or ALSA can cut off what the driver has not delivered yet.
_DELIVERY_S = 0.02
_INPUT_NAME = f"{PORT_NAME} In"


class MidiSystem:
    """Lists and opens ports, and closes them all when it is closed."""

    def __init__(self) -> None:
        self._rtmidi = Binding()
        self._api = self._rtmidi.native_api
        self._jack: JackConnection | None = None
        self._ports: list[_Input | _Output] = []
        if self._api is Api.ALSA:
            self._choose_linux_api()
        self.name = self._rtmidi.display_name(self._api)
        self._windows = self._api is Api.WINDOWS

    def _choose_linux_api(self) -> None:
        with contextlib.suppress(ChordwireError), self._client("MidiOut"):
            return
        self._api = Api.JACK
        try:
            # RtMidi never notices a dead server, and spins for ever once its queue is full.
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
        make = self._rtmidi.input if kind == "MidiIn" else self._rtmidi.output
        try:
            with _muted_stderr():
                return make(self._api, name)
        except self._rtmidi.errors as error:
            raise ChordwireError(f"cannot reach the MIDI system: {error}") from None

    @contextlib.contextmanager
    def _client(self, kind: str) -> Iterator[Any]:
        client = self._new_client(kind, "midi-list")
        try:
            yield client
        finally:
            client.delete()

    def inputs(self) -> list[str]:
        """Return the names of the ports that can be listened to."""
        with self._client("MidiIn") as client:
            return list(filter(None, self._rtmidi.port_names(client)))

    def outputs(self) -> list[str]:
        """Return the names of the ports that can be sent to."""
        with self._client("MidiOut") as client:
            return list(filter(None, self._rtmidi.port_names(client)))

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
        port = _Input(client, name or _INPUT_NAME, self._api, ours=name is None)
        self._ports.append(port)
        return port

    def open_output(self, wanted: str | None = None) -> MidiOutput:
        """Send to the port with `wanted` in its name, or from a new one called Chordwire."""
        name = self._choose(wanted or VIRTUAL, self.outputs(), "MIDI output", PORT_NAME)
        client = self._new_client("MidiOut", PORT_NAME)
        self._connect(client, name, PORT_NAME)
        port = _Output(client, name or PORT_NAME, self._rtmidi, self._jack, ours=name is None)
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
        errors: tuple[type[Exception], ...] = (*self._rtmidi.errors, ValueError)
        try:
            if name is None:
                client.open_virtual_port(own_name)
            else:
                client.open_port(self._rtmidi.port_names(client).index(name), own_name)
        except errors as error:
            client.delete()
            raise ChordwireError(
                f"cannot open the MIDI port {name or own_name!r} ({error}). "
                "Another program may hold it"
            ) from None

    def check(self) -> None:
        """Raise if the server or a port in use has gone, which RtMidi itself never reports."""
        if self._jack:
            self._jack.check()
        for port in self._ports:
            if port.ours or not port.client:
                continue
            try:
                names = self._rtmidi.port_names(port.client)
            except self._rtmidi.errors:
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
    def __init__(self, client: Any, name: str, api: Api, *, ours: bool) -> None:
        self.client, self.name, self.ours = client, name, ours
        self._in_packets = api is Api.CORE_MIDI
        self._polled_s = -math.inf

    def receive(self, now_s: float) -> list[Event]:
        polled_s, self._polled_s = min(self._polled_s, now_s), now_s
        # Each message carries the time since the one before, so a backlog keeps its spacing.
        arrived = list(iter(self.client.get_message, None))
        events = []
        for data, gap_s in reversed(_unpacked(arrived) if self._in_packets else arrived):
            if (message := parse_message(data)) is not None:
                events.append(Event(max(now_s, polled_s), message))
            now_s -= gap_s
        return events[::-1]

    def close(self) -> None:
        self.client.delete()


def _unpacked(arrived: list[tuple[list[int], float]]) -> list[tuple[list[int], float]]:
    """On CoreMIDI every message of a packet has the packet's gap. Leave it to the first.

    Gaps are in nanoseconds, so equal ones are of one packet, until a steady clock ticks again.
    """
    messages, packet_gap_s = [], None
    packet: list[list[int]] = []
    for data, gap_s in arrived:
        if gap_s != packet_gap_s or data in packet:
            packet, packet_gap_s = [], gap_s
        messages.append((data, 0.0 if packet else gap_s))
        packet.append(data)
    return messages


class _Output(MidiOutput):
    def __init__(
        self, client: Any, name: str, rtmidi: Binding, jack: JackConnection | None, *, ours: bool
    ) -> None:
        super().__init__(name)
        self.client, self.ours = client, ours
        self._rtmidi, self._jack = rtmidi, jack

    def _write(self, data: list[int], time_s: float) -> None:
        if self._jack and not self._jack.alive:
            return
        try:
            self.client.send_message(data)
        except self._rtmidi.errors as error:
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
