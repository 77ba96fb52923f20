"""The beats and bars of a whole take."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chordwire.music.meter import Meter
from chordwire.music.position import BeatPosition


@dataclass(frozen=True, eq=False)
class BeatGrid:
    """The rising `times_s` of two or more beats, and their `places` in the bar, 0 on a downbeat.

    The first beat is a downbeat, which may lie before time 0. A bar may be cut short.
    """

    times_s: NDArray[np.float64]
    places: NDArray[np.intp]
    beats_per_bar: int
    swung: bool = False

    @property
    def bpm(self) -> float:
        """The median tempo."""
        return float(60 / np.median(np.diff(self.times_s)))

    @property
    def meter(self) -> Meter:
        """The time signature that such bars are usually written in."""
        return Meter(6, 8) if self.beats_per_bar == 2 and self.swung else Meter(self.beats_per_bar)

    @functools.cached_property
    def downbeats(self) -> NDArray[np.intp]:
        """The index of each bar's first beat."""
        return np.flatnonzero(self.places == 0)

    def beats_at(self, times_s: ArrayLike) -> NDArray[np.float64]:
        """Return fractional indices of beats. Beyond either end the tempo holds."""
        times_s = np.asarray(times_s, np.float64)
        index = np.searchsorted(self.times_s[1:-1], times_s, "right")
        start_s, end_s = self.times_s[index], self.times_s[index + 1]
        return np.asarray(index + (times_s - start_s) / (end_s - start_s))

    def seconds_at(self, beats: ArrayLike) -> NDArray[np.float64]:
        """The inverse of `beats_at`."""
        beats = np.asarray(beats, np.float64)
        index = np.clip(np.floor(beats), 0, len(self.times_s) - 2).astype(np.intp)
        start_s, end_s = self.times_s[index], self.times_s[index + 1]
        return np.asarray(start_s + (beats - index) * (end_s - start_s))

    def position(self, time_s: float) -> BeatPosition:
        """Return what a beat clock would say at `time_s`: a short bar skips its missing beats."""
        index = min(
            max(int(self.times_s.searchsorted(time_s, "right")) - 1, 0), len(self.places) - 2
        )
        start_s, end_s = self.times_s[index : index + 2].tolist()
        bar = int(self.downbeats.searchsorted(index, "right")) - 1
        beat = bar * self.beats_per_bar + int(self.places[index])
        start = BeatPosition(
            beat, self.beats_per_bar, 60 / (end_s - start_s), 1.0, True, self.swung
        )
        return start.after(time_s - start_s)


def steady_grid(
    bpm: float, beats_per_bar: int, end_s: float, downbeat_s: float = 0.0, *, swung: bool = False
) -> BeatGrid:
    """Return a given tempo's grid, with a bar line at `downbeat_s`, from 0 to beyond `end_s`."""
    first_s = -(-downbeat_s % (beats_per_bar * 60 / bpm))
    beats = np.arange(math.ceil((end_s - first_s) * bpm / 60) + 2)
    return BeatGrid(first_s + beats * 60 / bpm, beats % beats_per_bar, beats_per_bar, swung)
