"""Raczyński and Vincent's harmonization model as they give it: told the key, over 351 labels.

The live model in `chordwire.chords` grew from this one, which stays as its yardstick. To add a
submodel, write a class and list it in `SUBMODELS`.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chordwire.chords.frames import Place
from chordwire.kernel import Doubles
from chordwire.music.chords import LABELS, NO_CHORD, Chord
from chordwire.music.keys import KEYS
from chordwire_training.harmonization.songs import Song
from chordwire_training.interpolation import fit_linear, fit_log_linear, mix_log_linear

Indices = NDArray[np.int64]

# Decoding keeps this many of the best paths. The other labels hold almost no probability.
BEAM_WIDTH = 24

_INDEX = {label: index for index, label in enumerate(LABELS)}
_TRANSPOSED = np.array([[_INDEX[label.transposed(up)] for label in LABELS] for up in range(12)])


class Frames(NamedTuple):
    """Parallel arrays, one item a frame. `melodies` has a bit for each pitch class sung."""

    melodies: Indices
    keys: Indices
    before: Indices  # the label of the frame before
    labels: Indices
    beats: Indices

    def transposed(self, up: int) -> "Frames":
        """Return the same music `up` semitones higher."""
        melodies = (self.melodies << up | self.melodies >> 12 - up) % 2**12
        keys = self.keys - self.keys % 12 + (self.keys + up) % 12
        before, labels = _TRANSPOSED[up, [self.before, self.labels]]
        return Frames(melodies, keys, before, labels, self.beats)


def frames_of(song: Song, frame_beats: int) -> Frames:
    """Group a song's beats from its first downbeat. A frame takes its longest chord."""
    places = [frame.metre.places[0][0] for frame in song.frames]
    downbeat = places.index(Place.DOWNBEAT) if Place.DOWNBEAT in places else 0
    edges = sorted({0, *range(downbeat % frame_beats, len(places), frame_beats)})
    sung = [sum({1 << int(tone.pitch) % 12 for tone in frame.sounding}) for frame in song.frames]
    labels = [
        _INDEX[Counter(song.chords[start:end]).most_common(1)[0][0]]
        for start, end in zip(edges, [*edges[1:], None], strict=True)
    ]
    return Frames(
        melodies=np.bitwise_or.reduceat(sung, edges),
        keys=song.states[edges, :2] @ np.array([12, 1]),
        before=np.array([_INDEX[NO_CHORD], *labels[:-1]]),
        labels=np.array(labels),
        beats=np.diff([*edges, len(places)]),
    )


def joined(songs: Sequence[Frames]) -> Frames:
    """Put songs end to end."""
    return Frames(*map(np.concatenate, zip(*songs, strict=True)))


class Submodel(ABC):
    """P(label | context), for a context that is a small part of all that is known."""

    contexts: ClassVar[int]

    @abstractmethod
    def context(self, frames: Frames) -> Indices:
        """Return the row of the table for each frame."""

    def table(self, frames: Frames) -> Doubles:
        """Count `frames` in all twelve keys, which ties the states that differ only in key."""
        counts = np.zeros((self.contexts, len(LABELS)))
        for moved in map(frames.transposed, range(12)):
            np.add.at(counts, (self.context(moved), moved.labels), 1)
        # A context that was never seen says no more than the unigram.
        counts[~counts.any(axis=1)] = counts.sum(axis=0)
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))


class Melody(Submodel):
    """The set of pitch classes in the frame."""

    contexts = 2**12

    def context(self, frames: Frames) -> Indices:
        return frames.melodies


class Tonality(Submodel):
    """The key."""

    contexts = len(KEYS)

    def context(self, frames: Frames) -> Indices:
        return frames.keys


class Bigram(Submodel):
    """The chord before."""

    contexts = len(LABELS)

    def context(self, frames: Frames) -> Indices:
        return frames.before


class Unigram(Submodel):
    """Nothing at all."""

    contexts = 1

    def context(self, frames: Frames) -> Indices:
        return np.zeros_like(frames.labels)


SUBMODELS: dict[str, Submodel] = {"M": Melody(), "T": Tonality(), "B": Bigram()}


class Tables:
    """Every submodel counted on `training`, and smoothed to fit `validation`."""

    def __init__(self, training: Frames, validation: Frames) -> None:
        self.validation = validation
        self.counted = {name: submodel.table(training) for name, submodel in SUBMODELS.items()}
        zerogram = np.full(len(LABELS), 1 / len(LABELS))
        self._simpler = np.vstack([Unigram().table(training), zerogram])
        self.smoothed_logs = {}
        for name, table in self.counted.items():
            own, *simpler = fit_linear(self.likelihoods([name], validation))
            self.smoothed_logs[name] = np.log(own * table + simpler @ self._simpler)

    def likelihoods(self, names: Sequence[str], frames: Frames) -> Doubles:
        """Return the written label's odds by each named submodel, the unigram and the zerogram."""
        named = [self.counted[n][SUBMODELS[n].context(frames), frames.labels] for n in names]
        return np.vstack([*named, self._simpler[:, frames.labels]]).T


class Linear:
    """A weighted sum of the named submodels, the unigram and the zerogram."""

    def __init__(self, tables: Tables, names: Sequence[str]) -> None:
        self._tables, self._names = tables, names
        self.weights = fit_linear(tables.likelihoods(names, tables.validation))

    def bits(self, frames: Frames) -> Doubles:
        """Return the surprise at each written label, given the one before."""
        return -np.log2(self._tables.likelihoods(self._names, frames) @ self.weights)


class LogLinear:
    """A weighted product of the named submodels, each smoothed on its own."""

    def __init__(self, tables: Tables, names: Sequence[str]) -> None:
        self._tables, self._names = tables, names
        # Frames with the same contexts are one case, which makes the fit several times faster.
        frames = tables.validation
        contexts = np.array([SUBMODELS[name].context(frames) for name in names]).T
        _, firsts, cases = np.unique(contexts, axis=0, return_index=True, return_inverse=True)
        counts = np.zeros((len(firsts), len(LABELS)))
        np.add.at(counts, (cases.ravel(), frames.labels), 1)
        self.weights = fit_log_linear(self._logs(Frames(*np.array(frames)[:, firsts])), counts)

    def _logs(self, frames: Frames) -> Doubles:
        logs = [self._tables.smoothed_logs[n][SUBMODELS[n].context(frames)] for n in self._names]
        return np.stack(logs, axis=1)

    def log_probabilities(self, frames: Frames) -> Doubles:
        """Return the log-probability of every label in each frame."""
        return mix_log_linear(self._logs(frames), self.weights)

    def bits(self, frames: Frames) -> Doubles:
        """Return the surprise at each written label, given the one before."""
        logs = self.log_probabilities(frames)[np.arange(len(frames.labels)), frames.labels]
        return np.asarray(-logs / np.log(2))

    def decode(self, song: Frames) -> list[Chord]:
        """Return the likeliest chord for each beat of one song, by the Viterbi algorithm."""
        labels, scores, trail = np.array([_INDEX[NO_CHORD]]), np.zeros(1), []
        for frame in np.array(song).T:
            paths = Frames(*np.repeat(frame[:, None], len(labels), axis=1))._replace(before=labels)
            logs = scores[:, None] + self.log_probabilities(paths)
            labels = np.argsort(-logs.max(axis=0))[: BEAM_WIDTH if "B" in self._names else 1]
            scores = logs[:, labels].max(axis=0)
            trail.append((labels, logs[:, labels].argmax(axis=0)))
        best, decoded = 0, []
        for labels, parents in reversed(trail):
            decoded.append(labels[best])
            best = parents[best]
        return [LABELS[label] for label in np.repeat(decoded[::-1], song.beats)]
