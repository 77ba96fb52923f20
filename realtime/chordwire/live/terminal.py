"""Lends the terminal to the screen's process, and puts it right if that process cannot."""

import os
import sys
import tempfile
from contextlib import suppress
from typing import IO

if sys.platform != "win32":
    import termios

_STDIN, _STDOUT, _STDERR = 0, 1, 2

# Undoes what Textual sets (xterm's ctlseqs): the kitty keyboard protocol, synchronised output,
# resize and focus reports, bracketed paste and the alternate screen; wrapping, cursor and colour.
_RESET = b"\x1b[<u\x1b[?2026l\x1b[?2048l\x1b[?1004l\x1b[?2004l\x1b[?1049l\x1b[?7h\x1b[?25h\x1b[0m"

# An audio library can complain all evening; the last page says as much as the whole.
_REPLAYED_BYTES = 8192


class BorrowedTerminal:
    """Remembers the terminal's modes from before the screen starts."""

    def __init__(self) -> None:
        self._held: dict[int, tuple[int, IO[bytes]]] = {}
        if sys.platform != "win32":
            self._modes = termios.tcgetattr(_STDIN) if os.isatty(_STDIN) else None

    def hold_output(self) -> None:
        """Divert this process's output: ALSA and JACK print from C, right across the screen."""
        if sys.platform == "win32":
            return  # Python cannot print to a console handle that has been swapped for a file.
        _flush()
        for descriptor in (_STDOUT, _STDERR):
            store = tempfile.TemporaryFile()  # noqa: SIM115 (`take_back` closes it)
            self._held[descriptor] = os.dup(descriptor), store
            os.dup2(store.fileno(), descriptor)

    def take_back(self, *, reset: bool) -> None:
        """Print what was held back, after a `reset` if the screen did not tidy up."""
        _flush()
        for descriptor, (original, _) in self._held.items():
            os.dup2(original, descriptor)
            os.close(original)
        if reset:
            self._reset()
        for descriptor, (_, store) in self._held.items():
            # Writing fails once the terminal's window is closed.
            with store, suppress(OSError):
                store.seek(max(0, store.seek(0, os.SEEK_END) - _REPLAYED_BYTES))
                os.write(descriptor, store.read())

    def _reset(self) -> None:
        with suppress(OSError):
            os.write(_STDOUT, _RESET)
        if sys.platform != "win32" and self._modes:
            with suppress(termios.error):
                termios.tcsetattr(_STDIN, termios.TCSAFLUSH, self._modes)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
