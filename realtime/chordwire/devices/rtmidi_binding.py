"""RtMidi through python-rtmidi or, on Pythons for which that has no wheels, supriya-midi."""

import contextlib
import ctypes
import sys
from enum import IntEnum
from typing import Any

from chordwire.errors import ChordwireError

# RtMidi drops what does not fit. This holds a 10 s stall of clock, bends and pressure.
_INPUT_QUEUE_MESSAGES = 8192

USES_SUPRIYA = sys.version_info >= (3, 13)


class Api(IntEnum):
    """The MIDI systems, by RtMidi's own numbers, in the order in which we prefer them."""

    CORE_MIDI = 1
    WINDOWS = 4
    ALSA = 2
    JACK = 3


def _prefer_system_jack() -> None:
    """supriya-midi's own libjack is too old for today's servers. A global one is found first."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            ctypes.CDLL("libjack.so.0", ctypes.RTLD_GLOBAL)


class Binding:
    """The few calls in which the two bindings differ. Their clients are otherwise alike."""

    def __init__(self) -> None:
        try:
            if USES_SUPRIYA:
                _prefer_system_jack()
                import supriya_midi as module

                compiled = module.get_compiled_apis()
            else:
                import rtmidi as module

                compiled = module.get_compiled_api()
        except ImportError as error:
            raise ChordwireError(
                f"MIDI ports need ALSA's library ({error}). On Debian or Ubuntu run "
                "`sudo apt install libasound2`. The file commands work without it"
            ) from None
        self._module = module
        self._apis = {int(api): api for api in compiled}
        # supriya-midi lets the exceptions of C++ through as RuntimeError.
        self.errors: tuple[type[Exception], ...] = (module.RtMidiError, RuntimeError)
        # Left to itself, RtMidi passes over a system with no ports yet, and may end at its dummy.
        self.native_api = next(api for api in Api if api in self._apis)

    def display_name(self, api: Api) -> str:
        """Return the name that a MIDI system goes by."""
        return str(self._module.get_api_display_name(self._apis[api]))

    def input(self, api: Api, name: str) -> Any:
        """Return a new client for listening."""
        return self._module.MidiIn(self._apis[api], name, _INPUT_QUEUE_MESSAGES)

    def output(self, api: Api, name: str) -> Any:
        """Return a new client for sending."""
        return self._module.MidiOut(self._apis[api], name)

    def port_names(self, client: Any) -> list[str]:
        """Return a name for each port number; it is empty for a port that is just leaving."""
        # RtMidi gives UTF-8, which python-rtmidi by default reads as Mac Roman or Latin-1.
        names = client.get_ports() if USES_SUPRIYA else client.get_ports("utf-8")
        return [name or "" for name in names]
