"""The causal forward filter over key and chord, one beat at a time."""

from collections import deque
from typing import Literal, NamedTuple

import numpy as np

from chordwire.chords.counts import normalised, smoothed
from chordwire.chords.frames import Frame, Place, Tone
from chordwire.chords.key_filter import KeyBelief
from chordwire.chords.memory import SongMemory
from chordwire.chords.model import ChordModel
from chordwire.chords.network import LiveNetwork
from chordwire.chords.states import SHAPE, degree_chord, from_c, likeliest_key, mode_of
from chordwire.kernel import Floats
from chordwire.music.chords import Chord
from chordwire.music.keys import Key

Timing = Literal["follow", "ahead"]

# Later melody than this hardly changes the posterior of a beat.
SMOOTHING_LAG_BEATS = 6
# A remembered chord is weighed against the present belief raised to this power.
SECOND_OPINION = 0.3
# The key filter's share of the belief about a voice's key, on each beat.
KEY_FILTER_SAY = 0.9
_LEAST_SAY = 0.01
_ALL_BUT_NEVER = np.float32(1e-6)
_TINY = np.float32(1e-20)


class Forecast(NamedTuple):
    """What is expected of a beat: its chord (named from C), its melody and the key."""

    chords: Floats
    melody: Floats  # the share of the beat on each pitch class
    key: Key
    keys: Floats  # the probability of each mode and tonic
    exactness: float = 1.0  # as in `KeyBelief`
    looseness: float = 0.0
    closing: Floats = np.zeros(12, np.float32)  # the odds that the song ends on each pitch class

    def under(self, heard: KeyBelief | None) -> "Forecast":
        """Return this forecast for the kind of singer that was `heard`."""
        return (
            self._replace(exactness=heard.exactness, looseness=heard.looseness) if heard else self
        )


def allowed_keys(key: Key | None) -> Floats:
    """Return a mask for beliefs that leaves only `key`, or every key."""
    mask = np.full((*SHAPE[:2], 1), key is None, np.float32)
    if key:
        mask[mode_of(key), key.tonic] = 1
    return mask


def reweighting(belief: Floats, heard: KeyBelief | None) -> Floats:
    """Return the factor for each key that brings `belief` into line with the key that is `heard`.

    The chords' own evidence of the key is sharp, and right for exact notes. From a voice it would
    chase every slip, so there the key filter has most of the say.
    """
    if heard is None:
        return np.ones((*SHAPE[:2], 1), np.float32)
    own = belief.sum(axis=2, keepdims=True)
    say = np.float32(KEY_FILTER_SAY * (1 - heard.exactness))
    return np.asarray(((heard.keys[..., None] + _TINY) / (own + _TINY)) ** say)


def is_advised(model: ChordModel, heard: KeyBelief) -> bool:
    """Whether the network has any say, which it has only under a voice."""
    return model.weights.network.weight * (1 - heard.exactness) > _LEAST_SAY


def lead_note(frame: Frame, timing: Timing) -> tuple[int, Tone] | None:
    """Return the row of the continuation table for the latest note known, and that note."""
    if timing == "follow" and (tone := frame.struck or frame.held):
        return int(tone is frame.held), tone
    return (2, frame.before) if frame.before else None


class ChordFilter:
    """Keeps the belief over key and chord. Work and memory for each beat are fixed."""

    def __init__(self, model: ChordModel, key: Key | None = None) -> None:
        self.model, self.key = model, key
        self.memory = SongMemory()
        self._network = LiveNetwork()
        self._belief = model.prior
        self._recent: deque[tuple[Floats, Floats, Floats]] = deque(maxlen=SMOOTHING_LAG_BEATS)

    def _predict(self, chord_moves: Floats) -> Floats:
        return self.model.forward(self._belief, chord_moves) * allowed_keys(self.key)

    def advance(self, frame: Frame, heard: KeyBelief | None = None) -> None:
        """Take in a beat that is over."""
        moves, evidence = self.model.chord_moves(frame.metre), self.model.evidence(frame, "filter")
        belief = self._predict(moves) * evidence
        belief /= belief.sum()
        belief *= reweighting(belief, heard)
        self._belief = belief / belief.sum()
        self._recent.appendleft((self._belief, evidence, moves))
        posteriors, future = [], np.ones(SHAPE, np.float32)
        for belief, evidence, moves in self._recent:
            posteriors.append(belief * future)
            future = self.model.backward(future * evidence, moves)
        self.memory.store(frame, np.array(posteriors))
        if heard and is_advised(self.model, heard):
            self._network.advance(frame)

    def pause(self) -> None:
        """Allow that what comes after a silence may be another song, in another key."""
        keys = self._belief.sum(axis=2, keepdims=True)
        self._belief = (keys * self.model.tonality[:, None] + self.model.prior) / 2
        self._recent.clear()

    def after(self, chord: Chord, last: Forecast) -> Forecast:
        """Return what to expect when `chord` gives way to another root."""
        chords, key = np.zeros(SHAPE, np.float32), last.key
        moves = self.model.bigram[Place.DOWNBEAT, mode_of(key), degree_chord(chord, key)]
        chords[0, key.tonic] = moves
        odds = from_c(chords).sum(axis=(0, 1))
        odds[chord.root :: 12] = _ALL_BUT_NEVER
        return Forecast(
            odds, np.zeros(12, np.float32), key, last.keys, last.exactness, last.looseness
        )

    def belief(self, frame: Frame, timing: Timing, heard: KeyBelief | None = None) -> Floats:
        """Return the belief for a beat that is starting, before memory has its say."""
        prediction = self._predict(self.model.chord_moves(frame.metre))
        belief = prediction ** getattr(self.model.weights.bigram, timing)
        belief *= self.model.evidence(frame, timing)
        belief /= belief.sum()
        belief *= reweighting(belief, heard)
        return np.asarray(belief / belief.sum())

    def opinions(self, belief: Floats) -> Floats:
        """Return the odds of each chord, named from C: by `belief`, then by each earlier beat."""
        chords = from_c(belief).sum(axis=(0, 1))
        remembered = self.memory.chords(belief.sum(axis=2)) + _ALL_BUT_NEVER
        return np.vstack([chords, normalised(remembered * chords**SECOND_OPINION)])

    def forecast(self, frame: Frame, timing: Timing, heard: KeyBelief | None = None) -> Forecast:
        """Return what to expect of a beat that is starting. `ahead` ignores its notes."""
        forecast = self._counted_forecast(frame, timing, heard)
        if not (heard and is_advised(self.model, heard)):
            return forecast
        # Its odds of the scales are left out: early in a song they are surer than they are right.
        network = self.model.weights.network
        opinion = self._network.opinion(frame, network.songbook, onset_heard=timing == "follow")
        heard = heard._replace(keys=forecast.keys)
        return forecast._replace(chords=opinion.on_chords(forecast.chords, heard, network.weight))

    def _counted_forecast(self, frame: Frame, timing: Timing, heard: KeyBelief | None) -> Forecast:
        belief = self.belief(frame, timing, heard)
        key, keys, opinions = likeliest_key(belief), belief.sum(axis=2), self.opinions(belief)
        melody = self._continuation(frame, timing, key)
        forecast = Forecast(opinions[0], melody, key, keys).under(heard)
        if not (memory := self.model.weights.memory):
            return forecast
        weights = np.array([weight for _, weight in memory], np.float32)
        logs = np.append(
            np.float32(0), weights @ self.memory.resemblances(frame, timing == "follow")
        )
        trust = normalised(np.exp(logs - logs.max()))
        melody = trust @ np.vstack([melody, self.memory.profiles])
        return forecast._replace(chords=trust @ opinions, melody=melody)

    def _continuation(self, frame: Frame, timing: Timing, key: Key) -> Floats:
        if not (lead := lead_note(frame, timing)):
            return np.zeros(12, np.float32)
        row, likelihoods = lead[0], frame.likelihoods(lead[1])
        if not frame.before:  # the first note: the key, and so how it goes on, is anyone's guess
            return normalised(likelihoods)
        degrees = self.model.meant(likelihoods)[mode_of(key), key.tonic]
        table = self.model.continuation[row, mode_of(key)]
        following: Floats = degrees @ smoothed(table, np.eye(12, dtype=np.float32))
        return np.roll(following, key.tonic)
