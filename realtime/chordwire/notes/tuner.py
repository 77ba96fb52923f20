"""Follows the player's tuning: a first-order phase-locked loop on the semitone grid."""

import math

from chordwire.music.pitch import CONCERT_A_HZ

# In seconds of playing: quick at first, then slow enough to ignore a bend or one sour note.
_FIRST_TIME_CONSTANT_S = 1.0
_TIME_CONSTANT_S = 4.0
# A player who drifts past a quarter tone still means the same notes. One who is this far out, or
# who comes back after a long rest, is better heard against the nearest concert key.
_FARTHEST_SEMITONES = 0.8
_LONG_REST_S = 5.0


class Tuner:
    """`semitones` is the player's A against 440 Hz, and `ratio` the same as a factor."""

    def __init__(self) -> None:
        self.semitones, self.ratio = 0.0, 1.0
        self._follows = True
        self._played_s = self._rested_s = 0.0

    def fix(self, tuning_hz: float | None) -> None:
        """Hold A4 at `tuning_hz`, or with None follow the player from where it stands."""
        self._follows = tuning_hz is None
        if tuning_hz is not None:
            self._move_to(12 * math.log2(tuning_hz / CONCERT_A_HZ))

    def hear(self, pitch: float, lasting_s: float) -> None:
        """Take in a fractional MIDI pitch that has sounded for `lasting_s`."""
        if not self._follows:
            return
        self._played_s += lasting_s
        self._rested_s = 0.0
        # A pitch halfway between two keys says nothing about which way to go.
        error = math.sin(math.tau * (pitch - self.semitones)) / math.tau
        time_constant_s = min(_FIRST_TIME_CONSTANT_S + self._played_s, _TIME_CONSTANT_S)
        self._move_to(self.semitones + error * lasting_s / time_constant_s)

    def rest(self, lasting_s: float) -> None:
        """Take in silence, in which the grid may jump a key without breaking a note."""
        self._rested_s += lasting_s
        if self._follows and (
            abs(self.semitones) > _FARTHEST_SEMITONES or self._rested_s > _LONG_REST_S
        ):
            self._move_to(self.semitones - round(self.semitones))
            self._played_s = 0.0

    def _move_to(self, semitones: float) -> None:
        farthest = 1.0 if self._follows else math.inf
        self.semitones = min(max(semitones, -farthest), farthest)
        self.ratio = 2 ** (self.semitones / 12)
