"""Where `chordwire` and `python -m chordwire` start."""

import atexit
import gc
import signal
import sys

# Imports make this many objects and hardly any garbage. Python's default is 700 or 2,000.
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def start() -> None:
    """Load the commands and run one. Ctrl-C is quiet while they load too."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Python's last collections would hold up the exit.
    try:
        from chordwire.cli.main import main

        main()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    start()
