"""Moving what the player did back by the devices' latency, so that a take lies on its bar lines."""

from chordwire.devices.stream import AudioStream
from chordwire.kernel import Floats
from chordwire.music.note import NoteEvent
from chordwire.music.parts import BAND

# A driver's figures are known within its first blocks. After that a change would move notes apart.
_SETTLING_S = 1.0


class LatencyCompensation:
    """The player hears our beat late, and we hear the player late. The band is on time already.

    `extra_s` is the part of the round trip that the drivers do not report.
    """

    def __init__(self, stream: AudioStream, extra_s: float) -> None:
        self._stream, self._extra_s = stream, extra_s
        self._heard_late_s = self._played_late_s = 0.0
        self._frames = self._skipped = 0

    def sound(self, block: Floats) -> Floats:
        """Return the input's next `block`, less what came before the take began."""
        stream = self._stream
        if self._frames < _SETTLING_S * stream.sample_rate:
            self._heard_late_s = stream.latency_s
            self._played_late_s = stream.sound_latency_s + self._extra_s if stream.sounds else 0.0
        self._frames += len(block)
        late = round((self._heard_late_s + self._played_late_s) * stream.sample_rate)
        skip = min(max(late - self._skipped, 0), len(block))
        self._skipped += skip
        return block[skip:]

    def notes(self, events: list[NoteEvent], *, by_midi: bool) -> list[NoteEvent]:
        """Return `events` with the melody where it was meant. A keyboard has no input latency."""
        late_s = max(self._played_late_s + (0.0 if by_midi else self._heard_late_s), 0.0)
        return [
            event._replace(time_s=max(event.time_s - late_s, 0.0))
            if event.note.part not in BAND
            else event
            for event in events
        ]
