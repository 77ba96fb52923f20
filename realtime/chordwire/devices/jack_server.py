"""Reaching a JACK server, or PipeWire in its place, and learning when it has gone."""

import contextlib
import ctypes

from chordwire.devices.stream import DeviceLostError
from chordwire.errors import ChordwireError


class JackConnection:
    """A client of a server that is already running. `client` is a `jack.Client`."""

    def __init__(self, name: str) -> None:
        try:
            import jack
        except (ImportError, OSError):
            raise ChordwireError(
                "the JACK library is missing. Install `pipewire-jack` or `jackd2`"
            ) from None
        jack.set_error_function(lambda _: None)  # Its five lines say less than the one below.
        try:
            self.client = jack.Client(name, no_start_server=True)
        except jack.JackOpenError:
            raise ChordwireError(
                "no JACK server is running. Start one, or under PipeWire put `pw-jack` before "
                "the command"
            ) from None
        self.alive = True
        self.in_use: list[object] = []
        """The callbacks and memory that JACK's threads were given."""
        self.client.set_shutdown_callback(self._on_shutdown)

    def _on_shutdown(self, _status: object, _reason: str) -> None:
        self.alive = False

    def check(self) -> None:
        """Raise if the server has gone."""
        if not self.alive:
            raise DeviceLostError("the JACK server stopped. Start it again, and then Chordwire")

    def close(self) -> None:
        """Leave the server. Safe to call twice."""
        import jack

        # JACK2 deadlocks if a client closes while it is taking the news that another has left.
        # Activating is answered only once all earlier news has been taken.
        if self.alive and self.client._ptr:
            with contextlib.suppress(jack.JackError):
                self.client.activate()
        if self.alive:
            self.client.close()
        else:
            # Closing can hang on the thread that brought the news. There is no server to leave,
            # so the client is only marked as closed.
            self.client._ptr = jack._ffi.NULL
            # Its threads run on, even through Python's exit, so what they call is never freed.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
