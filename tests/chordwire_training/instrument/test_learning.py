from dataclasses import replace

import numpy as np
import pytest

from chordwire.notes.instrument import load_instrument
from chordwire_training.instrument import training
from chordwire_training.instrument.atoms import learn_dictionary
from chordwire_training.instrument.clip import NO_NOTES, Clip
from chordwire_training.synthesis.dictionaries import generic, harmonic_atom
from support.performances import BASS, TUNE, duet, melody, play

BRIGHT, DULL = 0.0, 2.0


@pytest.fixture(scope="module")
def bright_base():
    piano = load_instrument("piano")
    atoms, pitches = generic((45, 96), [BRIGHT])
    settings = piano.settings.model_copy(update={"low_pitch": 45, "high_pitch": 96})
    return replace(piano, settings=settings, atoms=atoms, atom_pitches=pitches)


def single(pitch):
    notes = np.array([[0.1, 0.7, pitch, 0]])
    return Clip(str(pitch), play(notes), notes, single=True)


@pytest.mark.parametrize("labels", [duet(), NO_NOTES], ids=["labelled", "plain"])
def test_played_pitches_and_their_neighbours_take_the_players_timbre(bright_base, labels):
    takes = [Clip("duet", play(duet(), slope=DULL), labels)] * 3
    (atoms, pitches), played = learn_dictionary(takes, bright_base, lambda done, total: None)
    assert played == sorted({*TUNE, *BASS})
    assert pitches.tolist() == list(range(45, 97))

    def distance(pitch, slope):
        return np.abs(atoms[pitch - 45] - harmonic_atom(pitch, slope)).sum()

    for pitch in (48, 67, 74, 68, 65):  # the last two were not played
        apart = np.abs(harmonic_atom(pitch, BRIGHT) - harmonic_atom(pitch, DULL)).sum()
        assert distance(pitch, DULL) < 0.6 * apart
    assert distance(96, BRIGHT) < 0.01  # too far from any that was


def test_what_is_held_back_is_not_trained_on():
    recording = Clip("tune", play(melody()), melody())
    takes = [recording, *(single(pitch) for pitch in [*range(60, 70), 60, 65])]
    kept, (tail, phrase) = training.hold_back(np.random.default_rng(0), takes, one_note=False)
    tested = tail.take.notes[tail.take.notes[:, 0] >= tail.start_s]
    assert [*kept[0].notes[:, 2], *tested[:, 2]] == list(TUNE)
    assert kept[0].duration_s == pytest.approx(0.8 * recording.duration_s, abs=0.01)
    unseen = set(phrase.take.notes[:, 2])
    assert len(unseen) == 2
    assert {take.notes[0, 2] for take in kept[1:]} == set(range(60, 70)) - unseen


def test_the_seed_picks_the_single_notes_to_hold_back():
    takes = [single(pitch) for pitch in range(60, 70)]

    def kept(seed):
        return [
            t.name for t in training.hold_back(np.random.default_rng(seed), takes, one_note=True)[0]
        ]

    assert kept(1) == kept(1) != kept(2)


def test_of_many_recordings_whole_ones_are_held_back():
    takes = [Clip(str(seed), play(melody(seed=seed)), melody(seed=seed)) for seed in range(5)]
    kept, [(tested, start_s)] = training.hold_back(np.random.default_rng(0), takes, one_note=False)
    assert sorted(take.name for take in [*kept, tested]) == list("01234")
    assert (start_s, {len(take.notes) for take in [*kept, tested]}) == (0, {len(TUNE)})
