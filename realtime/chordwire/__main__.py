"""Where `chordwire` and `python -m chordwire` start."""

import signal
import sys


def start() -> None:
    """Load the commands and run one. Ctrl-C is quiet while they load too."""
    try:
        from chordwire.cli.main import main

        main()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    start()
