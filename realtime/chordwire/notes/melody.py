"""Which key a singer's next note is likely to land on, from the notes that they have sung.

A note's first moments do not say where its scoop will end. Four submodels of the next pitch are
interpolated, as in Raczyński and Vincent: one knows nothing, one the key and its tuning, one the
pitches sung lately, and one what followed the same notes earlier in the song (after Cleary and
Witten's prediction by partial matching, 1984). Their weights follow how well each has foretold this
singer, so a steady singer is trusted and a loose one is not.
"""

import math

import numpy as np

from chordwire.evidence.outputs import FIRE, ONSET
from chordwire.kernel import Doubles, Floats, kernel
from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT

# Pitch classes are counted in fifths of a semitone, so that key and tuning are one variable.
_STEPS = 5
_CLASSES = np.arange(12 * _STEPS) / _STEPS
# How often a melody in a major key, or its relative minor, is on each semitone above the tonic.
_DEGREES = np.array([19, 0.4, 15, 0.8, 19, 9, 0.8, 17, 0.8, 12, 0.8, 6]) / 100.6
_SPREAD_SEMITONES = 0.22
# From one note to the next, this much is kept of the belief in a key, of the pitches, and of the
# submodels' record.
_KEY_KEPT, _PITCHES_KEPT, _RECORD_KEPT = 0.93, 0.95, 0.93
_OUTLIER_SHARE = 0.15
_FIRST_RECORD = (2.5, 1.0, 1.0, 1.0)
# A verse and a chorus are remembered. A place in them counts double for each note that matches the
# latest ones, up to five, and a note matches within about this distance.
_REMEMBERED_NOTES = 256
_LONGEST_MATCH_WEIGHT = 30.0
_MATCH_SEMITONES = 0.4
_UNMATCHED_WEIGHT = 0.3
# A shorter note is mostly glide.
_SHORTEST_S = 0.1
# A `prior_weight` of 0.2 takes the prediction at its word.
_SAY_PER_WEIGHT = 5.0
# The first class above each border between two keys, and the weights of those beside a border.
_BORDERS = LOWEST_PITCH + np.arange(1, PITCH_COUNT) - 0.4
_BORDER_STEPS = np.arange(_STEPS)
_BORDER_WEIGHTS = np.exp(-_BORDER_STEPS / 2.0)
# Keys this near compete for one onset, if it is at all likely.
_RIVAL_KEYS = 2
_LEAST_LOG_ODDS = -4.0
# The keys' chances are learnt apart, so what one key is given may pass 1.
_SUREST = 0.98
# Where the prediction agrees, the likeliest key grows surer and starts sooner. With all of that
# gain, notes go out before their scoops show.
_SURER_SHARE = 0.5


def _near(pitch: float) -> Doubles:
    """Return a density over the classes, with a mean of 1, around `pitch`."""
    bump = np.exp(-0.5 * (((_CLASSES - pitch + 6) % 12 - 6) / _SPREAD_SEMITONES) ** 2)
    return np.asarray(bump / bump.mean())


_MAJOR = _DEGREES @ [_near(degree) for degree in range(12)]
_IN_KEY = np.array([np.roll(_MAJOR, tonic) for tonic in range(len(_CLASSES))])  # [tonic, class]


class MelodyPrior:
    """`leanings` holds log-odds for each key, which count only against its neighbours'."""

    def __init__(self, weight: float) -> None:
        self.leanings = np.zeros(PITCH_COUNT, np.float32)
        self._say = _SAY_PER_WEIGHT * weight
        self._key_scores, self._pitches = np.zeros(len(_CLASSES)), np.full(len(_CLASSES), 0.1)
        self._record = np.array(_FIRST_RECORD)
        # The newest first: each pitch, its density, and how well the notes up to it match.
        self._sung, self._matches = np.zeros((2, _REMEMBERED_NOTES))
        self._sung_densities = np.zeros((_REMEMBERED_NOTES, len(_CLASSES)))
        self._densities = np.ones((len(self._record), len(_CLASSES)))

    def hear(self, pitch: float, lasting_s: float, tuning_semitones: float) -> None:
        """Take in a note's settled pitch. The keys are those of the player's tuning."""
        if lasting_s < _SHORTEST_S or not self._say:
            return
        place = round(pitch * _STEPS) % len(_CLASSES)
        shares = self._record * self._densities[:, place]  # online expectation-maximisation
        self._record = _RECORD_KEPT * self._record + shares / shares.sum() + 0.02
        fits = _OUTLIER_SHARE + (1 - _OUTLIER_SHARE) * _IN_KEY[:, place]
        self._key_scores = _KEY_KEPT * self._key_scores + np.log(fits)
        self._pitches = _PITCHES_KEPT * self._pitches + _near(pitch)
        belief = np.exp(self._key_scores - self._key_scores.max())
        lately = self._pitches / self._pitches.mean()
        following = self._following(pitch) + _UNMATCHED_WEIGHT * lately
        self._densities[1:] = belief @ _IN_KEY / belief.sum(), lately, following / following.mean()
        density = self._record @ self._densities / self._record.sum()
        # Two keys vie for a pitch near the border between them, so that is where to compare.
        borders = np.rint((_BORDERS + tuning_semitones) * _STEPS).astype(int)[:, None]
        below, above = (
            density.take(places, mode="wrap") @ _BORDER_WEIGHTS
            for places in (borders - 1 - _BORDER_STEPS, borders + _BORDER_STEPS)
        )
        self.leanings[1:] = self._say * np.cumsum(np.log(above / below))

    def _following(self, pitch: float) -> Doubles:
        """Remember `pitch`, and sum the notes that came after the places where it matches."""
        alike = np.exp(-0.5 * np.minimum(abs(self._sung - pitch) / _MATCH_SEMITONES, 8) ** 2)
        self._matches = alike * (1 + np.minimum(2 * self._matches, _LONGEST_MATCH_WEIGHT))
        self._sung = np.append(pitch, self._sung[:-1])
        self._sung_densities = np.vstack([_near(pitch), self._sung_densities[:-1]])
        return np.asarray(self._matches @ self._sung_densities)


@kernel
def _log_odds(chance: float) -> float:
    return math.log(chance / (1 - chance + 1e-6))


@kernel
def lean(evidence: Floats, leanings: Floats, leaned: Floats) -> None:
    """Copy `evidence`, with each onset shared among its keys anew."""
    for key in range(PITCH_COUNT):
        for output in range(evidence.shape[1]):
            leaned[key, output] = evidence[key, output]
        if evidence[key, ONSET] < _LEAST_LOG_ODDS:
            continue
        before = after = most_before = most_after = 0.0
        for near in range(max(key - _RIVAL_KEYS, 0), min(key + _RIVAL_KEYS + 1, PITCH_COUNT)):
            chance = 1 / (1 + math.exp(-float(evidence[near, ONSET])))
            weighed = chance * math.exp(leanings[near] - leanings[key])
            before, most_before = before + chance, max(most_before, chance)
            after, most_after = after + weighed, max(most_after, weighed)
        chance = 1 / (1 + math.exp(-float(evidence[key, ONSET])))
        moved = min(chance * before / after, max(chance, _SUREST))
        most_moved = min(most_after * before / after, max(most_before, _SUREST))
        surer = _log_odds(most_moved) - _log_odds(most_before)
        shift = _log_odds(moved) - _log_odds(chance) - (1 - _SURER_SHARE) * surer
        leaned[key, ONSET] += shift
        leaned[key, FIRE] += shift
