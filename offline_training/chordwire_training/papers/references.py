"""Two harmonizers that learn nothing, to measure the others against."""

from collections import Counter

import numpy as np

from chordwire.chords.frames import Frame, Place
from chordwire.chords.states import MINOR, family
from chordwire.kernel import Doubles
from chordwire.music.chords import Chord
from chordwire.music.keys import Key
from chordwire_training.harmonization.songs import Song

# The order of each rule's preferences is Temperley and Sleator's, and the numbers are ours.
# Compatibility, by semitones above the root: 1, 5, 3, flat 3, flat 7, flat 5, flat 9.
COMPATIBILITY = {0: 1.0, 7: 0.8, 4: 0.7, 3: 0.6, 10: 0.3, 6: -0.3, 1: -0.6}
# Ornamental dissonance: any other note costs less if the melody leaves it by a step.
STEPPED_ORNAMENT, OTHER_ORNAMENT = -0.3, -1.5
# Strong beat: what it costs to start a chord there.
CHANGE_COST = {Place.DOWNBEAT: 0.2, Place.MIDDLE: 0.8, Place.SECOND_OF_TWO: 0.8}
WEAK_CHANGE_COST = 2.0
# Harmonic variance: the cost, each beat, of each fifth from the key's centre on the line of fifths.
FIFTH_COST = 0.2

_ROOTS = np.arange(12)


def held_triad(song: Song) -> list[Chord]:
    """Return the song's commonest triad, picked with hindsight, for every beat."""
    triads = Counter(
        Chord(chord.root, "minor" if chord.intervals[1] == 3 else "major")
        for chord in song.chords
        if chord.intervals
    )
    return [triads.most_common(1)[0][0]] * len(song.chords)


def _preference(frame: Frame, key: Key) -> Doubles:
    """Return how well each root suits one beat."""
    # The centre lies between the tonic and the dominant.
    scores = -FIFTH_COST * np.abs((7 * (_ROOTS - key.tonic) + 5) % 12 - 5.5)
    for tone, following in zip(frame.sounding, (*frame.sounding[1:], frame.after), strict=False):
        is_stepped = following and following.step and abs(following.step) <= 2
        ornament = STEPPED_ORNAMENT if is_stepped else OTHER_ORNAMENT
        fits = [COMPATIBILITY.get(int(tone.pitch - root) % 12, ornament) for root in range(12)]
        scores += tone.share * np.array(fits)
    return np.asarray(scores)


def preference_rules(song: Song) -> list[Chord]:
    """Return a triad for each beat, after Temperley and Sleator's four preference rules (1999).

    Their rules give only roots. Like the model, this is told the key, which supplies the thirds.
    """
    keys = [Key(tonic, bool(minor)) for minor, tonic, _ in song.states.tolist()]
    best, trail = np.zeros(12), []
    for frame, key in zip(song.frames, keys, strict=True):
        changing = best.max() - CHANGE_COST.get(frame.metre.places[0][0], WEAK_CHANGE_COST)
        trail.append(np.where(best >= changing, _ROOTS, best.argmax()))
        best = np.maximum(best, changing) + _preference(frame, key)
    root, chords = int(best.argmax()), []
    for parents, key in zip(reversed(trail), reversed(keys), strict=True):
        chords.append(
            Chord(root, "minor" if family(Chord(root, "power"), key) == MINOR else "major")
        )
        root = int(parents[root])
    return chords[::-1]
