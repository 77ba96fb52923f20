"""Live audio to MIDI, and chords that follow a singer."""

from importlib import import_module
from typing import TYPE_CHECKING

from chordwire.errors import ChordwireError

if TYPE_CHECKING:
    from chordwire.harmonizer import Harmonizer
    from chordwire.output.events import Event
    from chordwire.session import Session
    from chordwire.transcriber import Transcriber

__all__ = ["ChordwireError", "Event", "Harmonizer", "Session", "Transcriber"]


def __getattr__(name: str) -> object:
    """Load the engine on first use, so that `--help` and the screen do not wait for Numba."""
    if name in __all__:
        module = "output.events" if name == "Event" else name.lower()
        return getattr(import_module(f"chordwire.{module}"), name)
    raise AttributeError(f"module 'chordwire' has no attribute {name!r}")
