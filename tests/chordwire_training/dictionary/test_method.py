import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import nnls

from chordwire.spectrum.axis import BIN_COUNT, BIN_PITCHES
from chordwire_training.dictionary import learning
from chordwire_training.dictionary.coding import code_molecules
from chordwire_training.dictionary.factorising import explained_share, factorise
from chordwire_training.dictionary.harmonics import comb, dominant_pitches
from chordwire_training.evaluation.notes import frame_match, note_match
from chordwire_training.features import spectrogram
from chordwire_training.papers.coefficients import read_notes
from chordwire_training.synthesis.dictionaries import generic, harmonic_atom
from support.performances import BASS, RATE, TUNE, duet, melody, play
from support.sounds import pink_noise

FONT = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")


def unit(spectra):
    return (spectra / np.linalg.norm(spectra, axis=-1, keepdims=True)).astype(np.float32)


def learned(audio):
    levelled = learning.level(spectrogram(audio, RATE))
    return levelled, learning.learn(levelled.frames)


def code(frames, atoms):
    frames = frames.astype(np.float32)
    return code_molecules(frames, atoms, threshold=0.15, floor=0.02, smoothing_frames=5)


@pytest.mark.parametrize("pitch", [40.0, 52.15, 60.85, 69.2, 83.5, 100.0])
def test_a_pitch_is_detected_more_finely_than_a_bin(pitch):
    found = dominant_pitches(harmonic_atom(pitch)[None], (21, 108)).pitches[0]
    assert found == pytest.approx(pitch, abs=0.1)  # a bin is 0.33


def test_a_chord_is_not_taken_for_its_common_subharmonic():
    chord = sum(harmonic_atom(pitch) for pitch in (60, 64, 67))
    assert round(dominant_pitches(chord[None], (21, 108)).pitches[0]) in (60, 64, 67)


def test_the_comb_passes_partials_and_stops_what_lies_between():
    passed = comb(69)[np.searchsorted(BIN_PITCHES, [57, 69, 72, 76, 81, 85, 88])]
    assert passed.tolist() == [False, True, False, False, True, False, True]


def test_a_molecule_follows_a_fading_note_and_leaves_a_click_alone():
    atoms = unit(np.array([harmonic_atom(pitch) for pitch in (48, 60, 66)]))
    truth = np.zeros((80, 3))
    truth[10:60, 0] = np.geomspace(1, 0.04, 50)  # ends far below the threshold
    truth[20:40, 1] = 0.7  # the octave
    clicked = truth.copy()
    clicked[70, 2] = 0.6
    assert code(clicked @ atoms, atoms) == pytest.approx(truth, abs=0.01)


def test_the_code_is_the_least_squares_fit_of_the_atoms_that_it_uses():
    rng = np.random.default_rng(0)
    atoms = unit(rng.random((12, BIN_COUNT)) ** 8)
    frames = np.repeat(rng.random((6, 12)) ** 4, 8, axis=0) @ atoms
    frames += rng.uniform(0, 0.01, frames.shape)
    coefficients = code(frames, atoms)
    assert 0 < np.count_nonzero(coefficients) < coefficients.size
    for frame, row in zip(frames, coefficients, strict=True):
        assert row[row > 0] == pytest.approx(nnls(atoms[row > 0].T, frame)[0], abs=0.005)


@pytest.mark.parametrize(("level", "semitones"), [(0.25, 0), (0.002, 0.2)])
def test_a_duet_is_transcribed_from_no_dictionary(level, semitones):
    levelled, atoms = learned(play(duet(), level=level, semitones=semitones))
    assert atoms.pitches == pytest.approx(np.unique(TUNE + BASS) + semitones, abs=0.15)
    for spectrum, pitch in zip(*atoms, strict=True):
        assert not spectrum[~comb(pitch)].any()
    notes = read_notes(levelled, atoms)
    assert note_match(duet(), notes).accuracy >= 0.94
    assert frame_match(duet(), notes).accuracy >= 0.8


def test_a_voice_that_never_dominates_is_found_in_the_residual():
    hidden = np.array([[0.3, 0.9, 78, 0], [1.3, 1.9, 78, 0]])
    loud = hidden - [0, 0, 18, 0]
    alone = np.array([[2.3, 2.9, 60, 0]])
    audio = play(np.vstack([loud, alone]))
    soft = play(hidden, level=0.06)
    audio[: len(soft)] += soft
    assert np.rint(learned(audio)[1].pitches).tolist() == [60, 78]


def test_each_stroke_of_a_repeated_note_is_read():
    notes = melody([62] * 6)
    assert note_match(notes, read_notes(*learned(play(notes)))).accuracy == 1


@pytest.mark.parametrize("audio", [np.zeros(RATE, np.float32), pink_noise(2, RATE)])
def test_silence_and_noise_give_no_atom_and_no_note(audio):
    levelled, atoms = learned(audio)
    assert len(atoms.pitches) == len(read_notes(levelled, atoms)) == 0


def test_nmf_keeps_an_atom_silent_where_it_is_not_allowed_and_learns_its_shape():
    true = np.array([harmonic_atom(pitch, 2.0) for pitch in (55, 62)])
    played = np.repeat([[1, 0], [1, 1], [0, 1]], 5, axis=0).astype(np.float32)
    start = np.array([harmonic_atom(pitch, 0.5) for pitch in (55, 62)])
    gains, atoms = factorise(played @ true, start, updates=30, allowed=played > 0, learn=True)
    assert gains == pytest.approx(played, abs=0.05)
    assert np.abs(atoms - true).sum(axis=1).max() < 0.1 < np.abs(start - true).sum(axis=1).min()


def test_the_right_timbre_explains_more_than_another_and_that_more_than_wrong_pitches():
    frames = spectrogram(play(melody([60, 62, 64]), slope=2), RATE)
    dictionaries = generic((60, 64), [2]), generic((60, 64), [0]), generic((68, 70), [2])
    right, other, wrong = (explained_share(frames, d.atoms, updates=30) for d in dictionaries)
    assert 1 > right > other > wrong


@pytest.mark.skipif(not (FONT.is_file() and shutil.which("fluidsynth")), reason="no sound font")
def test_ode_to_joy_on_a_sound_font_is_read_better_than_by_free_nmf():
    from chordwire_training.papers.dictionary_tables import score_clip
    from chordwire_training.papers.pieces import written
    from chordwire_training.papers.sound_font import play_piano

    notes = written("Ode to Joy, 3 voices", np.random.default_rng(0))
    harmonic, free = score_clip(spectrogram(play_piano(FONT, notes), 22_050), notes).values()
    assert min(harmonic[:2]) >= 0.9
    assert harmonic[2] > free[2]
