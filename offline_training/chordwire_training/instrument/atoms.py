"""A preset's dictionary: what the takes show of each pitch, filled from neighbours and the base."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from chordwire.kernel import Floats
from chordwire.music.rates import ANALYSIS_RATE_HZ, HOP_S
from chordwire.notes.instrument import Instrument
from chordwire.spectrum.axis import BIN_COUNT, BIN_PITCHES
from chordwire_training.dictionary import learning
from chordwire_training.dictionary.factorising import factorise, summing_to_one
from chordwire_training.dictionary.harmonics import comb
from chordwire_training.features import spectrogram
from chordwire_training.instrument.clip import Clip
from chordwire_training.synthesis.dictionaries import Dictionary

# Neighbouring frames overlap by nine tenths, so every third shows as much.
FRAME_STRIDE = 3
_LABELLED_UPDATES = 25
# A note rings on in the room, and in the long window, after its key is up.
_RELEASE_S = 0.25
# An atom is heard well in a frame when it has this share of the frame's level.
_PROMINENT = 0.25

# An atom is a weighted mean, in which the base's has a weight of 1. Each second in which a pitch
# was heard well adds to the weight of what was learned of it, up to a limit.
_LABELLED_WEIGHT_PER_S = 8.0
_MOST_LABELLED_WEIGHT = 8.0
# Without labels an atom may have taken in a note that always doubles it.
_UNLABELLED_WEIGHT_PER_S = 0.25
_MOST_UNLABELLED_WEIGHT = 0.5
# Timbre changes slowly along an instrument: each semitone away keeps this share of the weight.
_NEIGHBOUR_SHARE = 0.6
_OWN_OVER_NEIGHBOUR = 2.0


class Heard(NamedTuple):
    """Magnitude spectra as the takes show them, each with its fractional pitch and its weight."""

    spectra: Floats
    pitches: Floats
    weights: Floats


class Learned(NamedTuple):
    """A whole dictionary, and the keys in it that the player's own notes shaped."""

    dictionary: Dictionary
    played: list[int]


def learn_dictionary(
    takes: Sequence[Clip], base: Instrument, progress: Callable[[int, int], None]
) -> Learned:
    """Return one atom for each pitch of the base's range."""
    progress(0, 1)
    prior = _base_dictionary(base)
    parts = [Heard(np.zeros((0, BIN_COUNT), np.float32), *np.zeros((2, 0), np.float32))]
    if labelled := [take for take in takes if len(take.notes)]:
        parts.append(_from_labels(labelled, prior))
    if plain := [take for take in takes if not len(take.notes)]:
        parts.append(_from_sound(plain, (prior.pitches[0], prior.pitches[-1]), progress))
    heard = Heard(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    played = np.unique(np.rint(heard.pitches[heard.weights > 0])).astype(int).tolist()
    return Learned(fill(heard, prior), played)


def fill(heard: Heard, prior: Dictionary) -> Dictionary:
    """Blend, for each of the prior's pitches, its own atom, its neighbours' and the prior's.

    Between the partials the prior stays: zeros there would leave hammer and breath noise to be
    explained by other pitches.
    """
    atoms = prior.atoms.copy()
    for atom, pitch in zip(atoms, prior.pitches.tolist(), strict=True):
        under = comb(pitch)
        total = summing_to_one(atom * under)
        for spectrum, own_pitch, weight in zip(*heard, strict=True):
            steps = abs(pitch - round(own_pitch))
            share = _NEIGHBOUR_SHARE**steps if steps else _OWN_OVER_NEIGHBOUR
            total += weight * share * summing_to_one(_moved(spectrum, pitch - own_pitch) * under)
        atom[under] = summing_to_one(total)[under] * atom[under].sum()
    return Dictionary(atoms, prior.pitches)


def _moved(spectrum: Floats, semitones: float) -> Floats:
    moved = np.interp(BIN_PITCHES - semitones, BIN_PITCHES, spectrum, left=0, right=0)
    return moved.astype(np.float32)


def _base_dictionary(base: Instrument) -> Dictionary:
    """Return one atom a pitch, though a base may have several, or none where its range was set."""
    pitches = np.arange(base.settings.low_pitch, base.settings.high_pitch + 1, dtype=np.int32)
    atoms = []
    for pitch in pitches:
        nearest = base.atom_pitches[np.abs(base.atom_pitches - pitch).argmin()]
        mean = summing_to_one(base.atoms[base.atom_pitches == nearest]).mean(axis=0)
        atoms.append(_moved(mean, pitch - nearest))
    return Dictionary(summing_to_one(np.array(atoms)), pitches)


def _from_labels(takes: Sequence[Clip], prior: Dictionary) -> Heard:
    """NMF in which an atom may sound only while its note is labelled (Ewert and Müller, 2012)."""
    spectra, masks = [], []
    for take in takes:
        magnitudes = spectrogram(take.audio, ANALYSIS_RATE_HZ)
        mask = np.zeros((len(magnitudes), len(prior.pitches)), bool)
        for onset_s, offset_s, pitch, _ in take.notes:
            column = np.abs(prior.pitches - pitch).argmin()
            mask[round(onset_s / HOP_S) : round((offset_s + _RELEASE_S) / HOP_S), column] = True
        # Takes count alike, however loudly each was recorded.
        spectra.append(magnitudes[::FRAME_STRIDE] / magnitudes.sum(axis=1).max())
        masks.append(mask[::FRAME_STRIDE])
    frames, allowed = np.vstack(spectra), np.vstack(masks)
    used = allowed.any(axis=0)
    gains, atoms = factorise(
        frames, prior.atoms[used], updates=_LABELLED_UPDATES, allowed=allowed[:, used], learn=True
    )
    # A masked or stray label leaves its atom little of the frame, and so earns little weight.
    shares = gains / (frames.sum(axis=1, keepdims=True) + np.finfo(np.float32).tiny)
    heard_s = np.minimum(shares / _PROMINENT, 1).sum(axis=0) * HOP_S * FRAME_STRIDE
    weights = np.minimum(heard_s * _LABELLED_WEIGHT_PER_S, _MOST_LABELLED_WEIGHT)
    return Heard(atoms, prior.pitches[used].astype(np.float32), weights)


def _from_sound(
    takes: Sequence[Clip], span: tuple[int, int], progress: Callable[[int, int], None]
) -> Heard:
    """Harmonic NN-K-SVD, with its whitening taken out again."""
    spectra = (spectrogram(take.audio, ANALYSIS_RATE_HZ) for take in takes)
    frames, bin_gains, _ = learning.level(np.vstack([each / each.max() for each in spectra]))
    atoms = learning.learn(frames, span=span, progress=progress)
    heard_s = (learning.code(frames, atoms.spectra) > _PROMINENT).sum(axis=0) * HOP_S
    weights = np.minimum(heard_s * _UNLABELLED_WEIGHT_PER_S, _MOST_UNLABELLED_WEIGHT)
    return Heard(atoms.spectra / bin_gains, atoms.pitches, weights.astype(np.float32))
