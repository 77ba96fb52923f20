"""Written music as a player would play it."""

import numpy as np

from chordwire.music.parts import MELODY
from chordwire.output.settle import PlayedNote


def played(written, bpm=100, *, spread_s=0.0, held=0.9, seed=0):
    """Return notes for rows of start and length in beats, and pitch, in order of onset."""
    rng, notes = np.random.default_rng(seed), []
    for start, length, pitch in written:
        onset_s = max(start * 60 / bpm + rng.normal(0, spread_s), 0)
        offset_s = onset_s + held * length * 60 / bpm
        notes.append(PlayedNote(onset_s, offset_s, pitch, 80, MELODY, pitch))
    return sorted(notes, key=lambda note: note.onset_s)


def one_after_another(lengths, pitches, start=0):
    """Return rows for `played`. A pitch of None is a rest."""
    starts = start + np.r_[0, np.cumsum(lengths)]
    return [row for row in zip(starts, lengths, pitches, strict=False) if row[2]]
