"""An instrument that plays chords beside the singer, on a channel of its own."""

import numpy as np

from chordwire.kernel import Floats
from chordwire.music.note import NoteEvent
from chordwire.transcriber import Transcriber


class SecondInput:
    """Transcribes on the session's clock, on which it begins at `start_s`. No preset, no notes."""

    def __init__(self, sample_rate: int, preset: str | None, start_s: float) -> None:
        self._transcriber = Transcriber(preset, sample_rate, bend=False) if preset else None
        self._start_s = start_s

    def step(self, block: Floats | None, playback: Floats | None, frames: int) -> list[NoteEvent]:
        """Take the next `frames`. A block that is left out is silence."""
        if not self._transcriber:
            return []
        block = np.zeros(frames, np.float32) if block is None else block
        return self._dated(self._transcriber.step(block, playback))

    def tune(self, tuning_hz: float | None) -> None:
        """Name notes in this tuning, as the first input does. None follows the player."""
        if self._transcriber:
            self._transcriber.update(tuning=tuning_hz)

    def release(self) -> list[NoteEvent]:
        """End whatever sounds."""
        return self._dated(self._transcriber.release()) if self._transcriber else []

    def _dated(self, events: list[NoteEvent]) -> list[NoteEvent]:
        return [event._replace(time_s=event.time_s + self._start_s) for event in events]
