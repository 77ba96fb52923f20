"""From the odds of each chord to the one that is played.

The likeliest chord is not always the one to play. An accompanist also wants the melody note in the
chord, changes on strong beats, and adds a seventh only for a reason. Each wish adds to a chord's
score, in nats.
"""

from typing import NamedTuple

import numpy as np

from chordwire.chords.counts import smoothed
from chordwire.chords.filter import Forecast
from chordwire.chords.frames import BarPlace, Place
from chordwire.chords.states import (
    ALL_KEYS,
    CHORDS,
    FAMILIES,
    KIND_TONES,
    MAJOR,
    MINOR,
    MODES,
    family,
    mode_of,
)
from chordwire.chords.weights import Habits
from chordwire.kernel import Floats
from chordwire.music.chords import KINDS, LABELS, Chord, plain_kind

PLAYABLE = LABELS[: 12 * len(KINDS)]  # root * len(KINDS) + kind

# What it costs to change chord, relative to the middle of the bar.
CHANGE_COST = {
    Place.DOWNBEAT: 0.1,
    Place.MIDDLE: 1.0,
    Place.SECOND_OF_TWO: 1.0,
    Place.WEAK: 3.0,
    Place.UPBEAT: 2.2,
}
# The ends of the change-rate dial scale that cost up and down by this much.
CHANGE_RANGE = 12.0
# At the ends of their dials: the score of one more tone, and of a major third over a minor one.
RICHNESS_NATS = 1.2
BRIGHTNESS_NATS = 2.0
# A ninth adds less colour than a seventh. Otherwise the richest setting plays only thirteenths.
COLOUR_BY_EXTRA_TONES = (0.0, 1.0, 1.4, 1.6)
# Roots that a songbook uses less than this are all equally rare.
RARE_ROOT_SHARE = 0.02
# A rare root is colour in a settled key. Before that, it is only a wrong chord.
SETTLED_KEY_PROBABILITY = 0.5
# A plain triad can stand for any chord of its family.
PLAIN_SHARE = 0.15
# The odds of an added tone from outside the scale, where the songbook has no example to go by.
CHROMATIC_ODDS = 0.01
# Under a voice the odds of the chords are blunt, so the notes themselves count for at least this:
# for a singer who is in tune, and for one who is not.
IN_TUNE_FIT, LOOSE_FIT = 4.0, 2.0
# A voice's bar lines are often a guess. There a change costs this much less.
GUESSED_BAR_EASE = 0.2
# For the tonic chord, at the end of a song.
HOME_NATS = 6.0
# The sevenths on a blues's fourth and fifth bring these degrees.
BLUES_CHORD_TONES = (3, 11)

# A root or a third from outside the key is a wrong chord; any other tone is half of one.
_TONE_WEIGHTS = np.where(np.isin(np.arange(12), (0, 3, 4)), 1.0, 0.5)
_TINY = np.float32(1e-12)
_TRIADS = [KINDS.index(kind) for kind in ("major", "minor", "major", "diminished")]
# Under an eleventh the major third is left out, so it is no home for the melody.
_PLAYED = KIND_TONES - np.outer(KIND_TONES[:, 4] * KIND_TONES[:, 5], np.eye(12)[4])
_TONES = np.array([np.roll(_PLAYED, root, axis=1) for root in range(12)], np.float32)
# A melody note a semitone above a chord tone grates against it, and so does the other third.
_CLASHES = np.array(
    [
        np.roll(
            np.maximum(np.roll(KIND_TONES, 1, 1), np.outer(KIND_TONES[:, 4], np.eye(12)[3])), r, 1
        )
        for r in range(12)
    ]
) * (1 - _TONES)
_EXTRA_TONES = np.maximum(KIND_TONES.sum(axis=1) - 3, 0)
_COLOUR = np.array(COLOUR_BY_EXTRA_TONES, np.float32)[_EXTRA_TONES.astype(int)]
_BRIGHT = KIND_TONES[:, 4] - KIND_TONES[:, 3]
# Kinds that agree on the two thirds and the diminished fifth are built on the same triad.
_QUALITIES = KIND_TONES[:, [3, 4, 6]]
_SAME_TRIAD = (_QUALITIES[:, None] == _QUALITIES).all(axis=2).astype(np.float32)
_IS_TRIAD = np.isin(np.arange(len(KINDS)), _TRIADS)


class Taste(NamedTuple):
    """The player's dials, each from 0 to 1."""

    richness: float = 0.5
    brightness: float = 0.5
    change_rate: float = 0.5


def _unseen_kinds() -> Floats:
    """Odds of each kind for each degree chord: those of its family that keep to the scale."""
    odds = np.zeros((len(MODES), CHORDS, len(KINDS)), np.float32)
    for mode, root, kind in np.ndindex(len(MODES), 12, len(KINDS) - 1):
        chord, key = Chord(root, KINDS[kind]), MODES[mode]
        own = family(chord, key)
        allowed = {*key.scale, *Chord(root, KINDS[_TRIADS[own]]).pitch_classes}
        foreign = len(set(chord.pitch_classes) - allowed)
        odds[mode, own * 12 + root, kind] = CHROMATIC_ODDS**foreign * (
            chord.kind == plain_kind(chord.kind)
        )
    return odds


def _foreignness() -> Floats:
    """How far each of `PLAYABLE` lies outside each key, from 0 to 1."""
    outside = np.array([~np.isin(np.arange(12), key.scale) for key in ALL_KEYS], np.float32)
    for row, key in zip(outside, ALL_KEYS, strict=True):
        row[[(key.tonic + step) % 12 for step in BLUES_CHORD_TONES if key.mode == "blues"]] = 0
    weights = np.array([np.roll(_PLAYED * _TONE_WEIGHTS, root, axis=1) for root in range(12)])
    return np.minimum(outside @ weights.reshape(-1, 12).T, 1).astype(np.float32)


_UNSEEN_KINDS = _unseen_kinds()
_FOREIGN = _foreignness()


def risks(forecast: Forecast) -> Floats:
    """Return the probability that each of `PLAYABLE` lies outside the key."""
    own = (forecast.keys.ravel() @ _FOREIGN).reshape(12, -1)
    # A suspension would dodge every doubt about the third, but it promises a triad.
    return np.asarray(np.maximum(own, own[:, _TRIADS].min(axis=1, keepdims=True)).ravel())


class Chooser:
    """Weighs every playable chord for one beat."""

    def __init__(self, kind_counts: Floats, habits: Habits) -> None:
        self._habits = habits
        kinds = smoothed(kind_counts, _UNSEEN_KINDS).reshape(len(MODES), len(FAMILIES), 12, -1)
        plain = np.eye(len(KINDS), dtype=np.float32)[_TRIADS][:, None]
        self._kinds = (1 - PLAIN_SHARE) * kinds + PLAIN_SHARE * plain
        roots = smoothed(kind_counts.reshape(len(MODES), len(FAMILIES), 12, -1).sum(axis=(1, 3)))
        self._rarity = -np.log(roots + RARE_ROOT_SHARE)[..., None]

    def odds(self, forecast: Forecast) -> Floats:
        """Return the probability of each root and kind."""
        key = forecast.key
        kinds = np.roll(self._kinds[mode_of(key)], key.tonic, axis=1)
        return np.asarray(np.einsum("fr,frk->rk", forecast.chords.reshape(-1, 12) + _TINY, kinds))

    def score(self, forecast: Forecast, taste: Taste) -> Floats:
        """Return the score of each of `PLAYABLE`, before the cost of changing."""
        habits = self._habits
        # Brightness tilts the odds, so it moves to the key's own minor chords before foreign ones.
        odds = self.odds(forecast) * np.exp(BRIGHTNESS_NATS * (taste.brightness - 0.5) * _BRIGHT)
        roots = odds.sum(axis=1, keepdims=True)
        with np.errstate(divide="ignore"):
            score = np.log(roots) + habits.convention * np.log(odds / roots)
        triads = odds @ _SAME_TRIAD
        score += habits.caution * np.log(triads / triads.max(axis=1, keepdims=True) + _TINY)
        key = forecast.key
        variety = habits.variety * (forecast.keys.max() > SETTLED_KEY_PROBABILITY)
        score += variety * np.roll(self._rarity[mode_of(key)], key.tonic, axis=0)
        voice = 1 - forecast.exactness
        least_fit = (voice - forecast.looseness) * IN_TUNE_FIT + forecast.looseness * LOOSE_FIT
        fit = max(habits.fit, least_fit)
        score += fit * (_TONES @ forecast.melody)
        score -= habits.clash * (_CLASHES @ forecast.melody)
        score += RICHNESS_NATS * (2 * taste.richness - 1) * _COLOUR
        score -= habits.plainness * _EXTRA_TONES
        score -= habits.safety * voice * risks(forecast).reshape(score.shape)
        # A song that ends on a note of its tonic chord ends on that chord.
        home = _TRIADS[MINOR if key.minor else MAJOR]
        closing = _TONES[key.tonic, home] @ forecast.closing
        score[key.tonic] += HOME_NATS * closing * _SAME_TRIAD[home]
        if taste.richness == 0:
            score[:, ~_IS_TRIAD] = -np.inf
        return np.asarray(score.ravel(), np.float32)

    def change_cost(self, metre: BarPlace, taste: Taste) -> float:
        """Return what a change of chord costs on this beat."""
        cost = sum(odds * CHANGE_COST[place] for place, odds in metre.places)
        return float(self._habits.steadiness * cost * CHANGE_RANGE ** (1 - 2 * taste.change_rate))

    def choose(self, forecast: Forecast, metre: BarPlace, sounding: Chord, taste: Taste) -> Chord:
        """Return the chord for a beat, which may be the `sounding` one."""
        score = self.score(forecast, taste)
        if sounding.root is not None:
            index = sounding.root * len(KINDS) + KINDS.index(sounding.kind)
            is_guessed = len(metre.places) > 1
            eased = 1 - GUESSED_BAR_EASE * is_guessed * (1 - forecast.exactness)
            score[index] += eased * self.change_cost(metre, taste)
        return PLAYABLE[int(score.argmax())]
