"""Groups notes into strums, and describes each by pitch class. The trainer runs the same code."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from chordwire.kernel import Floats
from chordwire.music.note import Kind, Note, NoteEvent

# A brisk strum crosses six strings in this time, and sixteenths at 160 BPM stay apart.
STRUM_S = 0.075
# Chroma vectors fade over a beat, over a bar and over a verse; the last stands for the key.
_MEMORIES_S = np.array([0.5, 2.0, 20.0])[:, None]
_FADED = 0.05
# A bass note is kept in mind while the chord above it is struck again.
_BASS_MEMORY_S = 1.0
# Notes pass from the middle of a texture to its bass around the A below middle C.
_BASS_PITCH = 57
_BASS_SPREAD_SEMITONES = 4
# Both hands and the pedal seldom hold more, and a note that never ends must not stay for ever.
_MOST_HELD = 24

# Rows of a strum's chroma vectors.
_STRUCK, _LOWEST, _HIGHEST, _HELD, _LOWEST_HELD, _BASS, _FADING = range(7)
CHROMA_COUNT = _FADING + len(_MEMORIES_S)
OVERALL_COUNT = 7


class Strum(NamedTuple):
    """Notes that start together; one note alone is a strum too."""

    onset_s: float
    chroma: Floats  # [CHROMA_COUNT, 12]
    overall: Floats  # [OVERALL_COUNT]: what belongs to no pitch class, each scaled to about 1

    @property
    def unplayed(self) -> Floats:
        """1 for each pitch class that neither sounds nor was struck in the last bar or so."""
        lately = self.chroma[[_STRUCK, _HELD, _FADING + 1]].max(axis=0)
        return np.asarray(lately < _FADED, np.float32)


class Strums:
    """Feed it notes in the order of their arrival, and read the latest strum as it grows."""

    def __init__(self) -> None:
        self.onset_s = -math.inf
        self.overlapped = False  # whether two notes have ever sounded together
        self._gap_s = math.inf
        self._struck: list[int] = []
        self._sounding: dict[Note, int] = {}
        self._held: list[int] = []  # from before this strum
        self._fading = np.zeros((len(_MEMORIES_S), 12))
        self._bass = np.zeros(12)

    @property
    def sounding(self) -> bool:
        """Whether any note still sounds."""
        return bool(self._sounding)

    def hear(self, event: NoteEvent) -> Strum | None:
        """Take an event. If it starts a new strum, return the one before, which is now whole."""
        if event.kind is Kind.OFF:
            self._sounding.pop(event.note, None)
        if event.kind is not Kind.ON or not math.isfinite(event.time_s):
            return None
        whole = None
        if event.time_s - self.onset_s > STRUM_S:
            whole = self.latest() if self._struck else None
            self._begin(event.time_s, whole)
        self._struck.append(event.note.number)
        del self._struck[_MOST_HELD:]
        self._held = [number for number in self._held if number in self._sounding.values()]
        self._sounding[event.note] = event.note.number
        self.overlapped |= len(self._sounding) > 1
        if len(self._sounding) > _MOST_HELD:
            del self._sounding[next(iter(self._sounding))]
        return whole

    def _begin(self, onset_s: float, before: Strum | None) -> None:
        self._gap_s, self.onset_s = onset_s - self.onset_s, onset_s
        if before:
            struck, lowest = before.chroma[_STRUCK], before.chroma[_LOWEST]
            self._fading = (self._fading + struck) * np.exp(-self._gap_s / _MEMORIES_S)
            self._bass = (self._bass + lowest) * math.exp(-self._gap_s / _BASS_MEMORY_S)
        self._struck, self._held = [], list(self._sounding.values())

    def latest(self) -> Strum:
        """Return the strum so far. There must have been a note."""
        struck, held = self._struck, self._held
        lowest, floor = min(struck), min(struck + held)
        chroma = np.zeros((CHROMA_COUNT, 12), np.float32)
        for row, numbers in ((_STRUCK, struck), (_HELD, held)):
            for number in numbers:  # a doubled note says more, but not twice as much
                chroma[row, number % 12] += 1 - 0.5 * chroma[row, number % 12]
        depth = 1 / (1 + math.exp((lowest - _BASS_PITCH) / _BASS_SPREAD_SEMITONES))
        chroma[_LOWEST, lowest % 12] = depth
        chroma[_HIGHEST, max(struck) % 12] = chroma[_LOWEST_HELD, floor % 12] = 1
        chroma[_BASS] = np.minimum(self._bass, 2)
        chroma[_FADING:] = self._fading / (self._fading.max(axis=1, keepdims=True) + 1)
        overall = (
            math.log(min(self._gap_s, _MEMORIES_S[1, 0])),
            len(struck) > 1,
            min(len({number % 12 for number in struck}), 5) / 3,
            min(len({number % 12 for number in struck + held}), 5) / 3,
            lowest == floor,
            depth,
            min(max(struck + held) - floor, 36) / 18,
        )
        return Strum(self.onset_s, chroma, np.array(overall, np.float32))


def strums_of(events: Iterable[NoteEvent]) -> Iterator[Strum]:
    """Yield the strums of a whole take."""
    strums = Strums()
    yield from filter(None, map(strums.hear, events))
    if math.isfinite(strums.onset_s):
        yield strums.latest()
