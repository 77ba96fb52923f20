"""Memory of the song so far.

When a passage comes back, its smoothed chords from last time, which knew how it goes on, predict
it now. This is a cache model (Kuhn and De Mori, 1990) in which each earlier beat counts by how
closely the melody that led to it matches the melody just heard.
"""

import numpy as np

from chordwire.chords.counts import normalised
from chordwire.chords.frames import Frame
from chordwire.chords.states import ALL_KEYS, SHAPE, from_c
from chordwire.kernel import Floats

# Reaches back from a second chorus to the first, at 64 bars of four.
BEATS = 256
# A match is summed over about the last two beats, and over about the last two bars.
FADES = np.array([[0.5], [0.88]], np.float32)
# The share of two beats' melody that must agree for them to count as alike.
ALIKE = 0.5

_LAGS = np.arange(1, BEATS + 1)
_TINY = np.float32(1e-30)


def profile(frame: Frame) -> Floats:
    """Return the share of the beat that the melody spends on each pitch class."""
    shares = (tone.share * normalised(frame.likelihoods(tone)) for tone in frame.sounding)
    return sum(shares, np.zeros(12, np.float32))


def _on_beat(frame: Frame) -> Floats:
    tone = frame.struck or frame.held
    return normalised(frame.likelihoods(tone)) if tone else np.zeros(12, np.float32)


def _likeness(earlier: Floats, now: Floats) -> Floats:
    """Positive where melodies agree, negative where they differ, and 0 between two rests."""
    shared = np.sqrt(earlier) @ np.sqrt(now)
    return np.asarray(shared - ALIKE * np.maximum(earlier.sum(axis=1), now.sum()))


class SongMemory:
    """The melody of the latest beats and their smoothed chords, newest first."""

    def __init__(self) -> None:
        self._stored = 0
        # Each beat is written twice, so that any window of the ring is one slice.
        self._melodies = np.zeros((2 * BEATS, 2, 12), np.float32)
        self._chords = np.zeros((2 * BEATS, len(ALL_KEYS), SHAPE[2]), np.float32)
        self._matches = np.zeros((len(FADES), BEATS), np.float32)

    @property
    def _window(self) -> slice:
        newest = -self._stored % BEATS
        return slice(newest, newest + min(self._stored, BEATS))

    @property
    def profiles(self) -> Floats:
        """The `profile` of each remembered beat."""
        return self._melodies[self._window, 0]

    def store(self, frame: Frame, posteriors: Floats) -> None:
        """Add a finished beat, with revised beliefs for it and the few before it, newest first."""
        melody = profile(frame)
        likeness = _likeness(self.profiles, melody)
        self._matches *= FADES
        self._matches[:, : len(likeness)] += likeness
        self._stored += 1
        slots = (np.arange(len(posteriors)) - self._stored) % BEATS
        # Chords are kept for each key apart, since the key is often learnt only later.
        within_key = from_c(posteriors) / (posteriors.sum(axis=3, keepdims=True) + _TINY)
        for copy in (slots, slots + BEATS):
            self._melodies[copy[0]] = melody, _on_beat(frame)
            self._chords[copy] = within_key.reshape(len(copy), len(ALL_KEYS), -1)

    def chords(self, keys: Floats) -> Floats:
        """Return each remembered beat's chords, named from C, given today's odds of each key."""
        return keys.ravel() @ self._chords[self._window]

    def resemblances(self, frame: Frame, onset_heard: bool) -> Floats:
        """Return what each remembered beat shares with `frame`, in the order of `MemoryWeights`."""
        on_beat = self._melodies[self._window, 1]
        lags = _LAGS[: len(on_beat)]
        bars = frame.metre.beats_per_bar
        return np.array(
            [
                np.ones(len(lags)),
                *self._matches[:, : len(lags)],
                _likeness(on_beat, _on_beat(frame)) * onset_heard,
                *(lags % (bars * span) == 0 for span in (1, 2, 4)),
                np.log(lags),
            ],
            np.float32,
        )
