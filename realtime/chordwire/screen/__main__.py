"""The screen's process, which `ScreenLink` starts with the number of its socket."""

import os
import signal
import socket
import sys

# Ctrl-C during start-up is for the engine, which then closes the link.
signal.signal(signal.SIGINT, signal.SIG_IGN)
if sys.platform != "win32":
    os.nice(5)  # With a single free core, the engine and the DAW come first.

from chordwire.screen.app import Stage  # noqa: E402 (slow, so it comes after both)

stage = Stage(socket.socket(fileno=int(sys.argv[1])))
stage.run(mouse=False)
sys.exit(stage.return_code)
