"""Reads the notes of a struck instrument off a dictionary's coefficients.

A molecule runs on through a repeated note and through the sound that follows the damper. So a note
starts where its coefficient leaps, and ends at the knee where a slow decay turns into a fast one.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d

from chordwire.kernel import Flags, Floats
from chordwire.music.rates import HOP_S
from chordwire_training.dictionary.coding import code_molecules
from chordwire_training.dictionary.factorising import factorise
from chordwire_training.dictionary.learning import SMOOTHING_FRAMES, Atoms, Levelled

# Lower than in learning, where a doubtful molecule would spoil an atom. Here it must still leap.
_MOLECULE_START = 0.1
_MOLECULE_END = 0.02

# The long window takes this long to fill with a new note, and as long to let go of an old one.
_RISE_FRAMES = 8
# A leap is this share of the frame's level, beyond what beating strings can add.
_LEAP = 0.15
_BEATING = 1.3
# A thump leaps too, but a note is still there after this long.
_HELD_FRAMES = 18
_HELD = 0.15
_LONGEST_FRAMES = 500

# Strings lose up to 40 dB a second by themselves. A damper takes 10 dB within a tenth of a second.
_DAMPED_FRAMES = 6
_DAMPED_RATIO = 3.0
_INAUDIBLE = 0.005
_ENVELOPE_FLOOR = 0.005
_KNEE_FRAMES = 10
# How far the long window's knee trails the sound's.
_END_LAG_FRAMES = 4
_ENVELOPE_UPDATES = 15


def read_notes(levelled: Levelled, atoms: Atoms) -> NDArray[np.float64]:
    """Return rows of onset, offset and MIDI number. Atoms of one key count as one."""
    keys = np.unique(np.rint(atoms.pitches))
    members = np.rint(atoms.pitches)[:, None] == keys
    frames, levels = levelled.frames, levelled.levels
    sparse = code_molecules(
        frames,
        atoms.spectra,
        threshold=_MOLECULE_START,
        floor=_MOLECULE_END,
        smoothing_frames=SMOOTHING_FRAMES,
    )
    peaks = [_leaps(column * levels, levels) for column in (sparse @ members).T]
    # The sparse code drops a fading note as soon as a louder one comes. This one follows it down.
    allowed = _after(peaks, len(frames)) @ members.T
    gains, _ = factorise(frames, atoms.spectra, updates=_ENVELOPE_UPDATES, allowed=allowed)
    notes = []
    for key, own, envelope in zip(keys, peaks, (gains @ members).T * levels, strict=True):
        for peak, following in zip(own, [*own[1:], len(frames) + _RISE_FRAMES], strict=False):
            stop = min(following - _RISE_FRAMES + 2, peak + _LONGEST_FRAMES)
            end = peak + _knee(envelope[peak : max(stop, peak + 1)]) - _END_LAG_FRAMES
            notes.append((max(peak - _RISE_FRAMES, 0) * HOP_S, end * HOP_S, key))
    return np.array(sorted(notes), np.float64).reshape(-1, 3)


def _leaps(envelope: Floats, levels: Floats) -> list[int]:
    """Return the frame at the top of each note's leap."""
    after = uniform_filter1d(envelope, 3)
    before = np.pad(after, (_RISE_FRAMES, 0))[: len(after)]
    leaps = (after - _BEATING * before) / levels
    tops = (leaps > _LEAP) & (leaps == maximum_filter1d(leaps, 2 * _RISE_FRAMES - 1))
    return [
        top
        for top in np.flatnonzero(tops).tolist()
        if np.median(after[top : top + _HELD_FRAMES]) > max(_HELD * levels[top], before[top])
    ]


def _after(peaks: list[list[int]], frame_count: int) -> Flags:
    """Return [frames, keys]: where a note may still sound."""
    possible = np.zeros((frame_count, len(peaks)), bool)
    for column, own in zip(possible.T, peaks, strict=True):
        for peak in own:
            column[max(peak - _RISE_FRAMES, 0) : peak + _LONGEST_FRAMES] = True
    return possible


def _knee(envelope: Floats) -> int:
    """Return the frame at which a note's envelope is damped or dies, or else its length."""
    shares = uniform_filter1d(envelope, 3) / (envelope[:_KNEE_FRAMES].max() or 1)
    shares = np.pad(shares, (0, _DAMPED_FRAMES), mode="edge") + _ENVELOPE_FLOOR
    # Another note's attack can dent the envelope for a moment.
    reach = _DAMPED_FRAMES // 2
    later = median_filter(shares, 2 * reach + 1, origin=-reach, mode="nearest")[_DAMPED_FRAMES:]
    falls = shares[:-_DAMPED_FRAMES] / later
    ended = np.flatnonzero((falls > _DAMPED_RATIO) | (later < _INAUDIBLE + _ENVELOPE_FLOOR))
    if not len(ended) or ended[0] + 2 * _DAMPED_FRAMES > len(envelope):
        return len(envelope)
    steepest = ended[0] + np.argmax(falls[ended[0] :][:_DAMPED_FRAMES])
    first = max(steepest - _KNEE_FRAMES, 0)
    bend = np.log(shares[first : steepest + _DAMPED_FRAMES])
    return int(first + np.argmax(bend - np.linspace(bend[0], bend[-1], len(bend))))
