"""What the beat clock tells the other stages."""

from typing import NamedTuple


class BeatPosition(NamedTuple):
    """A moment in musical time. `beat % beats_per_bar` is its place in the bar, 0 on a downbeat.

    `confidence` is the probability that this reading of the melody is right, and 1 for a tempo that
    was given. `swung` says that beats divide in three, as in a jig or a shuffle.
    """

    beat: float
    beats_per_bar: int
    bpm: float
    confidence: float
    playing: bool
    swung: bool = False

    def after(self, seconds: float) -> "BeatPosition":
        """Return the position `seconds` later, if the tempo holds."""
        return BeatPosition(self.beat + seconds * self.bpm / 60, *self[1:])
