"""Melodies and talk as the transcriber delivers them from a real voice."""

import numpy as np
from numpy.random import default_rng

from chordwire.chords.singer import Errors
from chordwire_training.harmonization.singers import sing

# A good singer's. They are fixed, so that the tests' melodies do not change with the presets.
ERRORS = Errors(
    spread_semitones=0.191,
    slide_semitone_s=0.076,
    stray=0.06,
    onset_spread_s=0.028,
    lost=0.101,
    lost_repeats=0.235,
    extra=0.069,
)


def sung(melody, seed, *, bpm=80, up=0.0, start_s=1.0, looseness=1.5):
    """Return `melody` as heard from a voice, with `looseness` times a good singer's spread."""
    spreads = {n: looseness * getattr(ERRORS, n) for n in ("spread_semitones", "onset_spread_s")}
    notes = sing(np.array(melody, float), bpm, ERRORS.model_copy(update=spreads), default_rng(seed))
    return notes + np.array([start_s, start_s, up])


def talk(seed, length_s, start_s=0.0):
    """Return the notes that speech gives: short, at any pitch, with holes between them."""
    rng = default_rng(seed)
    onsets_s = np.cumsum(rng.uniform(0.25, 0.8, round(4 * length_s)))
    onsets_s = start_s + onsets_s[onsets_s < length_s - 0.2]
    lengths_s, pitches = rng.uniform(0.08, 0.2, len(onsets_s)), rng.normal(52, 2.5, len(onsets_s))
    return np.column_stack([onsets_s, onsets_s + lengths_s, pitches])


def verses(melody, beats, count):
    return [(beat + verse * beats, *rest) for verse in range(count) for beat, *rest in melody]
