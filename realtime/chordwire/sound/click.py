"""The metronome, for a count-in or a whole song."""

import math

import numpy as np

from chordwire.kernel import Floats
from chordwire.music.position import BeatPosition

# A woodblock: above a singer's range, and too short to be taken for a note.
DOWNBEAT_HZ = 2100.0
BEAT_HZ = 1570.0
DOWNBEAT_LEVEL = 0.3
BEAT_LEVEL = 0.2
RISE_S = 0.0003
DECAY_S = 0.005
LENGTH_S = 0.05
# A beat that a correction of the clock stepped over still clicks, if it is no later than this.
LATEST_S = 0.03
# One that a correction stepped back across does not click again.
SHORTEST_GAP_BEATS = 0.5


def counting_in(position: BeatPosition, bars: int) -> bool:
    """Whether `position` lies in a count-in of `bars`, which starts at beat 0."""
    return position.playing and 0 <= position.beat < bars * position.beats_per_bar


class Click:
    """Renders a click on each beat, to the sample. Call it from one thread."""

    def __init__(self, sample_rate: float) -> None:
        self._rate = sample_rate
        times = np.arange(round(LENGTH_S * sample_rate)) / sample_rate
        envelope = np.exp(-times / DECAY_S) - np.exp(-times / RISE_S)
        self._downbeat, self._beat = (
            (level * envelope * np.sin(2 * np.pi * hz * times)).astype(np.float32)
            for hz, level in ((DOWNBEAT_HZ, DOWNBEAT_LEVEL), (BEAT_HZ, BEAT_LEVEL))
        )
        self._tail: Floats = self._beat[:0]
        self._frames_since = math.inf

    def render(
        self, frames: int, position: BeatPosition | None, *, until_beat: float = math.inf
    ) -> Floats:
        """Return `frames` of sound, of which the first is at `position`.

        No click starts without a position, while it is not playing, or from `until_beat` on.
        """
        sound = np.zeros(frames, np.float32)
        self._ring(sound, 0, self._tail)
        if position and position.playing:
            beat_frames = 60 / position.bpm * self._rate
            beat = math.ceil(position.beat - LATEST_S * self._rate / beat_frames)
            while (start := max(round((beat - position.beat) * beat_frames), 0)) < frames:
                is_new = self._frames_since + start > SHORTEST_GAP_BEATS * beat_frames
                if is_new and beat < until_beat:
                    is_downbeat = beat % position.beats_per_bar == 0
                    self._ring(sound, start, self._downbeat if is_downbeat else self._beat)
                    self._frames_since = -start
                beat += 1
        self._frames_since += frames
        return sound

    def _ring(self, sound: Floats, start: int, click: Floats) -> None:
        """Add as much of `click` as fits from `start`, and keep the rest for the next block."""
        room = len(sound) - start
        sound[start : start + len(click)] += click[:room]
        self._tail = click[room:]
