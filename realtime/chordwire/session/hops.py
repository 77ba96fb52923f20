"""Where the analysis hops end, in frames at the input's own rate."""

from chordwire.music.rates import ANALYSIS_RATE_HZ, HOP_SAMPLES


class HopCounter:
    """`frames` have been heard so far."""

    def __init__(self, sample_rate: int) -> None:
        self._sample_rate = sample_rate
        self.frames = 0
        self._count_from(0)

    @property
    def frames_to_hop(self) -> int:
        return self._hop_end - self.frames

    def advance(self, frames: int, first_frame: int) -> bool:
        """Take up to `frames_to_hop`, and say whether they end a hop.

        `first_frame` is where the transcriber's hops begin, which is after any digital silence.
        """
        self.frames += frames
        if first_frame != self._first_frame:
            self._count_from(first_frame)
        if self.frames != self._hop_end:
            return False
        self._begin_hop()
        return True

    def _count_from(self, frame: int) -> None:
        self._first_frame, self._hops = frame, 0
        self._begin_hop()

    def _begin_hop(self) -> None:
        self._hops += 1
        rounded_up = -(-self._hops * HOP_SAMPLES * self._sample_rate // ANALYSIS_RATE_HZ)
        self._hop_end = self._first_frame + rounded_up
