"""Opening a JACK stream, whose module cannot be imported before the library is known to load."""

import contextlib
from typing import TYPE_CHECKING

from chordwire.devices.jack_server import JackConnection

if TYPE_CHECKING:
    from chordwire.devices.jack_stream import JackStream


def open_jack(name: str, closing: contextlib.ExitStack) -> "JackStream":
    """Return the stream of a new client, not yet started. It leaves the server with `closing`."""
    server = JackConnection(name)
    closing.callback(server.close)
    from chordwire.devices.jack_stream import JackStream

    return closing.enter_context(JackStream(server))
