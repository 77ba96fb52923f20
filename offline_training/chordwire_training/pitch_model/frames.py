"""Scores as frames of sounding pitches, each under a triad."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Doubles, Flags
from chordwire.music.key_finding import best_path, time_in_spans
from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT
from chordwire.music.rates import HOP_S
from chordwire.notes.submodels import AFTER_SILENCE, CHORD_COUNT, FARTHEST_SEMITONES, Scan
from chordwire_training.corpora.scores import Score

# The engine's hop, or the slides' sixth of a beat.
Clock = Literal["hop", "sixth"]
Indices = NDArray[np.intp]

UNLABELLED = CHORD_COUNT
_SIXTHS_PER_QUARTER = 6
# A longer stillness is a gap between pieces, or a stuck note, and teaches nothing more.
_LONGEST_RUN_FRAMES = 1000
# A chord changes when another explains this much more of the notes, in whole beats.
_CHANGE_COST_BEATS = 0.35
_TRIADS = np.array(
    [np.roll(np.isin(range(12), (0, third, 7)), root) for third in (4, 3) for root in range(12)]
)


@dataclass(frozen=True)
class Frames:
    """Runs of equal frames. Each has the same pitches, the same frame before and the same chord.

    `sounding` is [run, pitch]. A frame in which anything changes is a run by itself.
    """

    sounding: Flags
    lengths: Indices
    chords: Indices

    @property
    def sounded(self) -> Flags:
        """The frame before each run's frames."""
        return np.vstack([np.zeros((1, PITCH_COUNT), bool), self.sounding[:-1]])

    def contexts(self, scan: Scan) -> Indices:
        """Return [run, pitch] indices into an array of `scan.shape`, flattened."""
        states = np.zeros((PITCH_COUNT, len(self.sounding)), np.intp)
        steps, columns = scan.steps.ravel(), np.ascontiguousarray(self.sounding.T)
        for pitch in range(1, PITCH_COUNT):
            states[pitch] = steps[2 * states[pitch - 1] + columns[pitch - 1]]
        return np.asarray(states.T * scan.shape[1] + _distances(self.sounded))


def frames_of(score: Score, clock: Clock) -> Frames:
    """Cut a score into frames, from its first note on."""

    def frame(quarters: Doubles) -> Indices:
        exact = (
            score.seconds(quarters) / HOP_S if clock == "hop" else quarters * _SIXTHS_PER_QUARTER
        )
        return np.round(exact).astype(np.intp)

    notes = score.notes
    onsets = frame(notes["start"])
    offsets = np.maximum(frame(notes["start"] + notes["length"]), onsets + 1)
    chord_times, labels = _written_triads(score) if score.chords else _likely_triads(score)
    chord_frames = frame(chord_times)
    changes = np.unique(np.r_[onsets, offsets, chord_frames].clip(onsets.min(), offsets.max()))
    starts = np.union1d(changes, changes + 1)

    keys = notes["pitch"].astype(np.intp) - LOWEST_PITCH
    playable = (keys >= 0) & (keys < PITCH_COUNT)
    held = np.zeros((len(starts), PITCH_COUNT), np.int32)
    for edges, sign in ((onsets, 1), (offsets, -1)):
        np.add.at(held, (np.searchsorted(starts, edges[playable]), keys[playable]), sign)
    return Frames(
        sounding=held.cumsum(axis=0, dtype=np.int32)[:-1] > 0,
        lengths=np.minimum(np.diff(starts), _LONGEST_RUN_FRAMES),
        chords=np.r_[UNLABELLED, labels][np.searchsorted(chord_frames, starts[:-1], side="right")],
    )


def _written_triads(score: Score) -> tuple[Doubles, Indices]:
    """Return when the triad changes and to what. A chord without a third has no triad."""
    times, labels = [], []
    for start, length, chord in score.chords:
        thirds = {3, 4} & set(chord.intervals)
        times += [start, start + length]
        labels += [(chord.root or 0) + 12 * (3 in thirds) if thirds else UNLABELLED, UNLABELLED]
    return np.maximum.accumulate(times), np.array(labels)


def _likely_triads(score: Score) -> tuple[Doubles, Indices]:
    """Label each quarter note of a score that has no chords with the triad that holds its notes."""
    notes, lines = score.notes, np.arange(np.ceil(score.end) + 1)
    heard = time_in_spans(notes["start"], notes["length"], notes["pitch"] % 12, 12, lines)
    shares = heard / np.maximum(heard.sum(axis=1, keepdims=True), 1)
    path = best_path(shares @ _TRIADS.T, np.full(len(shares), _CHANGE_COST_BEATS))
    return lines[:-1], np.array(path)


def _distances(sounded: Flags) -> NDArray[np.int16]:
    pitches = np.arange(PITCH_COUNT, dtype=np.int16)
    below = np.maximum.accumulate(np.where(sounded, pitches, -PITCH_COUNT), axis=1)
    above = np.minimum.accumulate(np.where(sounded, pitches, 2 * PITCH_COUNT)[:, ::-1], axis=1)
    nearest = np.minimum(pitches - below, above[:, ::-1] - pitches).clip(max=FARTHEST_SEMITONES)
    return np.where(sounded.any(axis=1, keepdims=True), nearest, np.int16(AFTER_SILENCE))
