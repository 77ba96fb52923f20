"""The causal forward filter over key and chord, one beat at a time."""

from collections import deque
from typing import Literal, NamedTuple

import numpy as np

from chordwire.chords.counts import normalised, smoothed
from chordwire.chords.frames import Frame, Place
from chordwire.chords.memory import SongMemory, pitch_classes
from chordwire.chords.model import ChordModel
from chordwire.chords.states import SHAPE, degree_chord, from_c, likeliest_key
from chordwire.kernel import Floats
from chordwire.music.chords import Chord
from chordwire.music.keys import Key

Timing = Literal["follow", "ahead"]

# Later melody than this hardly changes the posterior of a beat.
SMOOTHING_LAG_BEATS = 6
# A remembered chord is weighed against the present belief raised to this power.
SECOND_OPINION = 0.3
_ALL_BUT_NEVER = np.float32(1e-6)


class Forecast(NamedTuple):
    """What is expected of a beat: its chord (named from C), its melody and the key."""

    chords: Floats
    melody: Floats  # the share of the beat on each pitch class
    key: Key
    key_probability: float = 1.0


def allowed_keys(key: Key | None) -> Floats:
    """Return a mask for beliefs that leaves only `key`, or every key."""
    mask = np.full((*SHAPE[:2], 1), key is None, np.float32)
    if key:
        mask[int(key.minor), key.tonic] = 1
    return mask


def lead_note(frame: Frame, timing: Timing) -> tuple[int, float] | None:
    """Return the row of the continuation table for the latest note known, and that note's pitch."""
    if timing == "follow" and (tone := frame.struck or frame.held):
        return int(tone is frame.held), tone.pitch
    return (2, frame.before.pitch) if frame.before else None


class ChordFilter:
    """Keeps the belief over key and chord. Work and memory for each beat are fixed."""

    def __init__(self, model: ChordModel, key: Key | None = None) -> None:
        self.model, self.key = model, key
        self.memory = SongMemory()
        self._belief = model.prior
        self._recent: deque[tuple[Floats, Floats, Floats]] = deque(maxlen=SMOOTHING_LAG_BEATS)

    def _predict(self, chord_moves: Floats) -> Floats:
        return self.model.forward(self._belief, chord_moves) * allowed_keys(self.key)

    def advance(self, frame: Frame) -> None:
        """Take in a beat that is over."""
        moves, evidence = self.model.chord_moves(frame.metre), self.model.evidence(frame, "filter")
        belief = self._predict(moves) * evidence
        self._belief = belief / belief.sum()
        self._recent.appendleft((self._belief, evidence, moves))
        posteriors, future = [], np.ones(SHAPE, np.float32)
        for belief, evidence, moves in self._recent:
            posteriors.append(belief * future)
            future = self.model.backward(future * evidence, moves)
        self.memory.store(frame, np.array(posteriors))

    def pause(self) -> None:
        """Allow that what comes after a silence may be another song, in another key."""
        keys = self._belief.sum(axis=2, keepdims=True)
        self._belief = (keys * self.model.tonality[:, None] + self.model.prior) / 2
        self._recent.clear()

    def after(self, chord: Chord, key: Key) -> Forecast:
        """Return what to expect when `chord` gives way to another root."""
        chords = np.zeros(SHAPE, np.float32)
        moves = self.model.bigram[Place.DOWNBEAT, int(key.minor), degree_chord(chord, key)]
        chords[0, key.tonic] = moves
        odds = from_c(chords).sum(axis=(0, 1))
        odds[chord.root :: 12] = _ALL_BUT_NEVER
        return Forecast(odds, np.zeros(12, np.float32), key)

    def belief(self, frame: Frame, timing: Timing) -> Floats:
        """Return the belief for a beat that is starting, before memory has its say."""
        prediction = self._predict(self.model.chord_moves(frame.metre))
        belief = prediction ** getattr(self.model.weights.bigram, timing)
        belief *= self.model.evidence(frame, timing)
        return np.asarray(belief / belief.sum())

    def opinions(self, belief: Floats) -> Floats:
        """Return the odds of each chord, named from C: by `belief`, then by each earlier beat."""
        chords = from_c(belief).sum(axis=(0, 1))
        remembered = self.memory.chords(belief.sum(axis=2)) + _ALL_BUT_NEVER
        return np.vstack([chords, normalised(remembered * chords**SECOND_OPINION)])

    def forecast(self, frame: Frame, timing: Timing) -> Forecast:
        """Return what to expect of a beat that is starting. `ahead` ignores its notes."""
        belief = self.belief(frame, timing)
        key, opinions = likeliest_key(belief), self.opinions(belief)
        melody = self._continuation(frame, timing, key)
        key_probability = float(belief.sum(axis=2).max())
        if not (memory := self.model.weights.memory):
            return Forecast(opinions[0], melody, key, key_probability)
        weights = np.array([weight for _, weight in memory], np.float32)
        logs = np.append(
            np.float32(0), weights @ self.memory.resemblances(frame, timing == "follow")
        )
        trust = normalised(np.exp(logs - logs.max()))
        melody = trust @ np.vstack([melody, self.memory.profiles])
        return Forecast(trust @ opinions, melody, key, key_probability)

    def _continuation(self, frame: Frame, timing: Timing, key: Key) -> Floats:
        if not (lead := lead_note(frame, timing)):
            return np.zeros(12, np.float32)
        row, pitch = lead
        if not frame.before:  # the first note: the key, and so how it goes on, is anyone's guess
            return pitch_classes(pitch)
        table = self.model.counts["continuation"][row, int(key.minor)]
        # A pitch between two semitones more likely means the one that the key uses.
        degrees = normalised(np.roll(pitch_classes(pitch), -key.tonic) * (table.sum(axis=1) + 1))
        return np.roll(degrees @ smoothed(table, np.eye(12, dtype=np.float32)), key.tonic)
