"""The screen's process, which `ScreenLink` starts."""

import os
import signal
import sys

# Ctrl-C during start-up is for the engine, which then closes the link.
signal.signal(signal.SIGINT, signal.SIG_IGN)
if sys.platform != "win32":
    os.nice(5)  # With a single free core, the engine and the DAW come first.

from chordwire.live.protocol import ADDRESS_VARIABLE, dial  # noqa: E402 (slow, so after both)
from chordwire.screen.app import Stage  # noqa: E402

try:
    engine = dial(os.environ[ADDRESS_VARIABLE])
except ConnectionError:  # The run has ended already.
    sys.exit()
stage = Stage(engine)
stage.run(mouse=False)
sys.exit(stage.return_code)
