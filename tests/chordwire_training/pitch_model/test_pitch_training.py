from dataclasses import replace

import numpy as np
import pytest

from chordwire import ChordwireError
from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT
from chordwire.music.rates import HOP_S
from chordwire.notes.pitch_model import BIGRAM, PitchModel, load_pitch_model
from chordwire.notes.prior import PitchPrior
from chordwire.notes.submodels import SUBMODELS, Submodel
from chordwire_training.papers.thresholding import accuracies, clip_of, decode
from chordwire_training.pitch_model import tables
from chordwire_training.pitch_model.frames import frames_of
from chordwire_training.pitch_model.scoring import (
    cross_entropies,
    score_pitch_model,
    submodel_pictures,
)
from chordwire_training.pitch_model.training import USUAL_SUBMODELS, train_pitch_model
from chordwire_training.pitch_model.weights import fit_weights
from support.scores import blocks, score_of, study

STUDIES = [study(seed) for seed in range(14)]
FRAMES = [frames_of(score, "sixth") for score in STUDIES]
TRAINING, VALIDATION, TEST = FRAMES[:10], FRAMES[10:12], FRAMES[12:]
TABLES = tables.smoothed(tables.count(TRAINING), tables.count(VALIDATION))


def bits(model, pieces=TEST):
    return cross_entropies(model, pieces)["cross_entropy"]


def fitted(*names, interpolation="log-linear"):
    return fit_weights(names, TABLES, VALIDATION, interpolation)


@pytest.mark.parametrize(("clock", "frames"), [("sixth", 6), ("hop", 50)])
def test_counts_are_of_frames_on_either_clock(clock, frames):
    counts = tables.count([frames_of(score_of([(0, 2, 60), (1, 1, 62)]), clock)])
    # Two onsets, and two offsets in one last frame of silence.
    assert counts["duration"][:, 1].tolist() == [2, 3 * frames - 2]
    assert counts["duration"][1, 0] == 2
    assert counts["voice"][[2, 25], 1].tolist() == [1, 1]
    assert counts["polyphony"][:3, 1].tolist() == [2 * frames, frames, 0]
    assert counts["neighbour"][:, 1].tolist() == [2 * frames, 0, frames, 0]
    assert counts["bernoulli"].sum() == PITCH_COUNT * (2 * frames + 1)


def test_harmony_and_the_bigram_are_tied_over_the_roots():
    major, minor = TABLES["harmony"].reshape(2, 12)
    assert set(np.argsort(major)[-3:]) == {0, 4, 7}
    assert set(np.argsort(minor)[-3:]) == {0, 3, 7}
    moves = TABLES[BIGRAM].reshape(4, 12).sum(axis=0)
    assert np.argsort(moves)[-3:].tolist() == [2, 5, 0]
    assert all(table.min() > 0 for table in TABLES.values())


def test_a_score_without_chords_is_labelled_from_its_notes():
    voicings = [(48, 64, 67), (45, 60, 64), (50, 57, 65), (43, 59, 62)]
    frames = frames_of(score_of([*blocks(voicings), (1, 0.5, 74), (6, 0.5, 71)]), "sixth")
    by_bar = np.repeat(frames.chords, frames.lengths)[:-1].reshape(4, -1)
    assert (by_bar.T == [0, 12 + 9, 12 + 2, 7]).all()


def test_cross_entropy_is_that_of_the_formulas():
    model = PitchModel({"duration": 1}, {**TABLES, "duration": np.array([0.125, 0.5])})
    scores = cross_entropies(model, [frames_of(score_of([(0, 1, 60)]), "sixth")])
    silence = (7 * PITCH_COUNT - 7) * -np.log2(0.875)
    assert scores == pytest.approx(
        {
            "cross_entropy": (3 + 5 + 1 + silence) / (7 * PITCH_COUNT),
            "contextual_cross_entropy": 2,
            "onset_cross_entropy": 3,
            "offset_cross_entropy": 1,
            "note_cross_entropy": 8 / 6,
        },
        rel=1e-4,
    )


def test_submodels_add_up_and_do_so_best_log_linearly():
    ranked = [
        fitted("bernoulli"),
        fitted("register"),
        fitted("duration"),
        fitted(*USUAL_SUBMODELS, interpolation="linear"),
        fitted(*USUAL_SUBMODELS),
    ]
    assert (np.diff([bits(model) for model in ranked]) < 0).all()


def test_no_nearby_weights_fit_the_validation_pieces_better():
    model = fitted("harmony", "voice", "polyphony")
    best = bits(model, VALIDATION)
    for name, weight in model.weights.items():
        for step in (-0.05, 0.05):
            moved = replace(model, weights={**model.weights, name: weight + step})
            assert bits(moved, VALIDATION) > best


def test_one_small_class_adds_a_submodel(monkeypatch):
    class Octave(Submodel):
        name, letter, rows = "octave", "O", 2

        def row(self, memory, distance):
            return (distance == 12).astype(np.int32)

    monkeypatch.setitem(SUBMODELS, Octave.name, Octave())
    leaps = [score_of([(n, 1, low + n % 2 * 12) for n in range(16)]) for low in range(50, 54)]
    plain, added = (
        train_pitch_model(leaps, submodels=names, clock="sixth").scores["cross_entropy"]
        for names in (["duration", "bernoulli"], ["duration", "bernoulli", "octave"])
    )
    assert added < 0.8 * plain


def test_training_is_repeatable_and_beats_the_base_on_its_own_kind_of_music():
    short = [study(seed, bars=4) for seed in range(5)]
    first, again = (train_pitch_model(short, base=load_pitch_model("pitch")) for _ in range(2))
    assert (first.model.weights, first.scores) == (again.model.weights, again.scores)
    assert not first.is_worse


def test_two_pieces_are_too_few():
    with pytest.raises(ChordwireError, match="three pieces or more"):
        train_pitch_model(STUDIES[:2])


def test_the_factory_model_prefers_music_to_the_same_notes_detuned():
    music, detuned = STUDIES[0], STUDIES[0].notes.copy()
    detuned["pitch"] += np.random.default_rng(0).integers(-1, 2, len(detuned))
    tonal, random = (
        score_pitch_model("pitch", [score])["note_cross_entropy"]
        for score in (music, replace(music, notes=detuned))
    )
    assert tonal < random
    assert all(np.isfinite(p).all() and p.ndim == 2 for p in submodel_pictures("pitch").values())


def noisy_clip(score, rng):
    labels = score.timed()
    saliences = np.full((round(labels[:, 1].max() / HOP_S) + 5, PITCH_COUNT), 0.03)
    for onset_s, offset_s, pitch, _ in labels:
        hops = slice(round(onset_s / HOP_S) + 5, round(offset_s / HOP_S) + 5)
        saliences[hops, int(pitch) - LOWEST_PITCH] = 1
    clip = clip_of(saliences, labels)
    assert (decode(PitchPrior(), clip.salience_db, -6, 0) == clip.sounding).mean() > 0.995
    return clip._replace(salience_db=clip.salience_db + rng.normal(0, 8, clip.sounding.shape))


def test_the_model_mends_a_threshold_on_noisy_saliences():
    rng = np.random.default_rng(0)
    clips = [noisy_clip(study(seed, bars=2, bpm=125), rng) for seed in (20, 21)]
    threshold, model = (
        accuracies(fitted(*names), clips) for names in (["bernoulli"], USUAL_SUBMODELS)
    )
    assert model["frames"].f1 > threshold["frames"].f1 + 0.05
    assert model["notes"].f1 > threshold["notes"].f1 + 0.1
