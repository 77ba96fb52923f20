"""A recurrent network's opinion of the chords under a voice.

The submodels are counted on written notes, and each sees a note or two. This network (gated
recurrent units: Cho et al., 2014) is trained on melodies with a singer's errors, and sees whole
phrases. It runs once for each of the twelve major scales, which stands for its relative minor too.
The functions take NumPy or `jax.numpy` as `xp`, so that the trainer fits the very code that runs.
"""

import math
from collections.abc import Sequence
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple, get_args

import numpy as np

from chordwire.chords.counts import normalised
from chordwire.chords.frames import ON_BEAT_BEATS, BarPlace, Frame, Place, Tone
from chordwire.chords.key_filter import KeyBelief, pitch_class_shares
from chordwire.chords.states import CHORDS, COUNTED_MODES, from_c
from chordwire.chords.weights import Songbook
from chordwire.kernel import Doubles, Floats
from chordwire.music.keys import Key
from chordwire.presets import store

Array = Any  # NumPy's or JAX's
SONGBOOKS: tuple[Songbook, ...] = get_args(Songbook)

UNITS = 64
# A note is its odds of each degree, how well it suits the scale, the step to it, and a 1.
_NOTE = 15
_METRE = len(Place) + 2
# A beat has what sounds and what is struck in each of its halves.
_BEAT = 4 * _NOTE + _METRE
# As a beat starts, its note is known, and whether that is struck or held.
_OPENING = _NOTE + 1 + _METRE
_WIDEST_STEP_SEMITONES = 7
_USUAL_BEAT_S = 0.7
# A whole take is read in stretches about as long as those of the training, with a margin each side.
_STRETCH_BEATS, _MARGIN_BEATS = 96, 24

# Its share of the belief in a whole take's scale, beside the key filter's.
SCALE_SAY = 0.5
_TINY = np.float32(1e-12)

_TONICS = np.arange(12)
_PITCH_CLASSES = (_TONICS[:, None] + np.arange(12)) % 12  # by tonic and degree
_SCALES = np.array([_TONICS, (_TONICS + 3) % 12])  # of each major and minor key
_RELATIVE_MINORS = (_TONICS + 9) % 12


class Weights(NamedTuple):
    """The first axis of the first three is for reading forwards and backwards."""

    inputs: Array
    recurrent: Array
    bias: Array
    live: Array  # from the beats before, and the opening of this one
    take: Array  # from both directions
    songbooks: Array
    chords: Array  # live, and with the whole take in view
    scales: Array


SHAPES = Weights(
    (2, _BEAT, 3 * UNITS),
    (2, UNITS, 3 * UNITS),
    (2, 3 * UNITS),
    (UNITS + _OPENING, 2 * UNITS),
    (2 * UNITS, 2 * UNITS),
    (len(SONGBOOKS), 2 * UNITS),
    (2, 2 * UNITS, CHORDS),
    (2, 2 * UNITS),
)
FORWARDS, BACKWARDS = LIVE, TAKE = range(2)


@cache
def load_weights() -> Weights:
    """Return the factory's weights."""
    stored = store.load("singer", "network")
    return Weights(*map(stored.table, Weights._fields, SHAPES))


@cache
def _degree_shares() -> Floats:
    return (pitch_class_shares(Key(0)) + pitch_class_shares(Key(9, True))) / 2


def describe_notes(likelihoods: Floats, steps: Doubles, tonics: Array = _TONICS) -> Floats:
    """Return [tonic, note, feature], from each note's likelihood of each pitch class."""
    meant = likelihoods[:, _PITCH_CLASSES[tonics]].swapaxes(0, 1) * _degree_shares()
    densities = meant.sum(axis=2, keepdims=True)
    notes = np.ones((*meant.shape[:2], _NOTE), np.float32)
    notes[..., :12] = meant / densities
    notes[..., 12:13] = np.log(12 * densities / likelihoods.sum(axis=1, keepdims=True))
    notes[..., 13] = np.tanh(steps / _WIDEST_STEP_SEMITONES)
    return notes


def describe_metre(metre: BarPlace, length_s: float) -> Floats:
    """Return the odds of each place in the bar, whether it is in three, and the tempo."""
    row = np.zeros(_METRE, np.float32)
    for place, odds in metre.places:
        row[place] = odds
    row[-2:] = metre.beats_per_bar % 3 == 0, math.log(length_s / _USUAL_BEAT_S)
    return row


def describe_beats(notes: Floats, onsets: Doubles, offsets: Doubles, metres: Floats) -> Floats:
    """Return [beat, tonic, feature], for notes that are timed in beats from the first."""
    edges = np.arange(2 * len(metres) + 1)[:, None] / 2 - ON_BEAT_BEATS
    sounding = np.maximum(np.minimum(offsets, edges[1:]) - np.maximum(onsets, edges[:-1]), 0)
    struck = (onsets >= edges[:-1]) & (onsets < edges[1:])
    halves = np.hstack([2 * sounding, struck], dtype=np.float32).reshape(4 * len(metres), -1)
    beats = np.empty((len(metres), len(notes), _BEAT), np.float32)
    beats[..., :-_METRE] = (halves @ notes).reshape(len(notes), len(metres), -1).swapaxes(0, 1)
    beats[..., -_METRE:] = metres[:, None]
    return beats


def describe_openings(notes: Floats, are_struck: Array, metres: Floats) -> Floats:
    """Return [beat, tonic, feature], given a note for each beat, or zeros where there is none."""
    openings = np.empty((len(metres), len(notes), _OPENING), np.float32)
    openings[..., :_NOTE] = notes.swapaxes(0, 1)
    openings[..., _NOTE] = are_struck[:, None]
    openings[..., -_METRE:] = metres[:, None]
    return openings


def step(weights: Weights, way: int, state: Array, beat: Array, xp: ModuleType = np) -> Array:
    """Carry `state` [..., unit] through one beat."""
    heard, kept = beat @ weights.inputs[way] + weights.bias[way], state @ weights.recurrent[way]
    gates = 0.5 + 0.5 * xp.tanh(heard[..., UNITS:] + kept[..., UNITS:])
    fresh = xp.tanh(heard[..., :UNITS] + gates[..., :UNITS] * kept[..., :UNITS])
    return state + gates[..., UNITS:] * (fresh - state)


def read_out(
    weights: Weights, use: int, parts: Sequence[Array], songbook: Array, xp: ModuleType = np
) -> tuple[Array, Array]:
    """Return the log-odds of each degree chord, and of the scale."""
    hidden = xp.concatenate(parts, axis=-1) @ (weights.live, weights.take)[use]
    hidden = xp.maximum(hidden + weights.songbooks[songbook], 0)
    return hidden @ weights.chords[use], hidden @ weights.scales[use]


class Opinion(NamedTuple):
    """A beat's odds of each chord, named from C, in each scale; and the log-odds of the scales."""

    chords: Floats
    scales: Floats

    def on_key(self, heard: KeyBelief) -> KeyBelief:
        """Pool the odds of the scales with those that were `heard`. Derived modes keep theirs."""
        own, keys = _scale_odds(heard.keys) + _TINY, heard.keys.copy()
        say = SCALE_SAY * (1 - heard.exactness)
        factors = np.exp(say * (self.scales - self.scales.max() - np.log(own)))
        factors *= own.sum() / (own @ factors)
        keys[:COUNTED_MODES] *= factors[_SCALES]
        return heard._replace(keys=keys)

    def on_chords(self, chords: Floats, heard: KeyBelief, weight: float) -> Floats:
        """Pool `chords` with the network's odds, as far as a voice in major or minor is heard."""
        scales = _scale_odds(heard.keys)
        say = weight * (1 - heard.exactness) * float(scales.sum())
        pooled = (chords + _TINY) ** (1 - say) * (scales @ self.chords + _TINY) ** say
        return normalised(np.asarray(pooled, np.float32))


def _scale_odds(keys: Floats) -> Floats:
    return np.asarray(keys[0] + keys[1, _RELATIVE_MINORS])


def _opinion(chords: Floats, scales: Floats) -> Opinion:
    return Opinion(from_c(normalised(np.exp(chords - chords.max(axis=-1, keepdims=True)))), scales)


def _notes(frame: Frame, tones: Sequence[Tone]) -> Floats:
    likelihoods = np.array([frame.likelihoods(tone) for tone in tones]).reshape(-1, 12)
    return describe_notes(likelihoods, np.array([tone.step or 0 for tone in tones]))


def _beat(frame: Frame) -> Floats:
    tones = [tone for tone in (frame.before, *frame.tones) if tone]
    onsets, offsets = np.array([(tone.onset, tone.offset) for tone in tones]).reshape(-1, 2).T
    metres = describe_metre(frame.metre, frame.length_s)[None]
    return np.asarray(describe_beats(_notes(frame, tones), onsets, offsets, metres)[0])


class LiveNetwork:
    """Reads forwards, a beat at a time."""

    def __init__(self) -> None:
        self._weights = load_weights()
        self._state = np.zeros((12, UNITS), np.float32)

    def advance(self, frame: Frame) -> None:
        """Take in a beat that is over."""
        self._state = step(self._weights, FORWARDS, self._state, _beat(frame))

    def opinion(self, frame: Frame, songbook: Songbook, *, onset_heard: bool) -> Opinion:
        """Return what to expect of a beat that is starting."""
        tone = (frame.struck or frame.held) if onset_heard else None
        opening = describe_openings(
            _notes(frame, [tone]) if tone else np.zeros((12, 1, _NOTE), np.float32),
            np.array([bool(tone and frame.struck)]),
            describe_metre(frame.metre, frame.length_s)[None],
        )
        parts = self._state, opening[0]
        return _opinion(*read_out(self._weights, LIVE, parts, SONGBOOKS.index(songbook)))


def take_opinions(frames: Sequence[Frame], songbook: Songbook) -> list[Opinion]:
    """Return what a whole take says of each beat."""
    weights, opinions = load_weights(), list[Opinion]()
    for start in range(0, len(frames), _STRETCH_BEATS):
        first = max(start - _MARGIN_BEATS, 0)
        beats = [_beat(frame) for frame in frames[first : start + _STRETCH_BEATS + _MARGIN_BEATS]]
        states = np.empty((2, len(beats), 12, UNITS), np.float32)
        for way, order in enumerate((range(len(beats)), reversed(range(len(beats))))):
            state = np.zeros((12, UNITS), np.float32)
            for index in order:
                state = states[way, index] = step(weights, way, state, beats[index])
        kept = states[:, start - first :][:, :_STRETCH_BEATS]
        opinions += map(_opinion, *read_out(weights, TAKE, [*kept], SONGBOOKS.index(songbook)))
    return opinions
