"""The whole engine behind one object: what the commands and the plugin drive."""

from chordwire.session.engine import Session
from chordwire.session.status import Status

__all__ = ["Session", "Status"]
