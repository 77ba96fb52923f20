"""Trains a preset on most of the material, and tests it beside its base on the rest."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from chordwire.errors import ChordwireError
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.notes.instrument import Instrument
from chordwire.presets import store
from chordwire.transcriber import Transcriber
from chordwire_training.dictionary.factorising import explained_share
from chordwire_training.evaluation.hearing import CARD_RATE_HZ, LONG_BLOCK_SAMPLES, hear
from chordwire_training.evaluation.notes import note_match
from chordwire_training.evidence import adapt
from chordwire_training.evidence.guessing import guess_notes
from chordwire_training.features import spectrogram
from chordwire_training.instrument.atoms import FRAME_STRIDE, learn_dictionary
from chordwire_training.instrument.clip import Clip
from chordwire_training.instrument.singles import phrase

_HELD_BACK_SHARE = 0.2
_FEWEST_TO_HOLD_WHOLE = 4
# Notes that already ring where a take is cut would sound newly struck, so the test hears a little
# of what came before, and does not count it.
_RUN_UP_S = 1.5
_ONSET_TOLERANCE_S = 0.05
# A shorter take has no fifth worth testing on.
_SHORTEST_TO_CUT_S = 5.0
# With fewer, one note more or less would decide.
_FEWEST_TEST_NOTES = 10
_EXPLAINING_UPDATES = 30
# From less playing, the model would only learn its own mistakes by heart.
_SHORTEST_TO_GUESS_S = 60.0
# Stopping a little short of the fitted weights does better on other pieces (Wortsman et al.,
# "Robust fine-tuning of zero-shot models", 2022).
_FITTED_SHARE = 0.85

NOTE_F1 = "note F1"
EXPLAINED = "share of the sound explained"

Progress = Callable[[str, int, int], None]


class Score(NamedTuple):
    """One measure on the held-back material. Higher is better."""

    new: float
    base: float


class HeldBack(NamedTuple):
    """Sound that training does not see from `start_s` on."""

    take: Clip
    start_s: float = 0.0


@dataclass(frozen=True)
class Trained:
    """New tables, the keys that were heard, and `scores` by measure, the deciding one first."""

    tables: store.Tables
    played: list[int]
    adapted: bool  # whether the evidence model learned from labels
    scores: dict[str, Score]
    guessed: bool = False  # whether it learned, after the test, from the notes that its base heard

    @property
    def is_worse(self) -> bool:
        """Whether the base did better."""
        return any(score.new < score.base for score in list(self.scores.values())[:1])


def train_instrument(
    takes: Sequence[Clip],
    base: Instrument,
    *,
    seed: int = 0,
    progress: Progress = lambda stage, done, total: None,
) -> Trained:
    """Learn a dictionary, and adapt the evidence model to the notes that are known or guessed."""
    rng = np.random.default_rng(seed)
    kept, held = hold_back(rng, takes, one_note=base.settings.one_note)

    def adapted(
        start: Instrument, takes: Sequence[Clip], stage: str, *, guessed: bool = False
    ) -> Instrument:
        if not (labelled := [take for take in takes if len(take.notes)]):
            return start
        show = partial(progress, f"Adapting the evidence model{stage}")
        model = adapt.adapt_evidence(start, labelled, rng=rng, guessed=guessed, progress=show)
        return replace(start, model=model)

    def learn(start: Instrument, takes: Sequence[Clip], stage: str) -> tuple[Instrument, list[int]]:
        show = partial(progress, f"Learning the dictionary{stage}")
        (atoms, pitches), played = learn_dictionary(takes, base, show)
        return adapted(replace(start, atoms=atoms, atom_pitches=pitches), takes, stage), played

    new, played = learn(base, kept, "")
    scores = _test(_tempered(new, base), base, held, partial(progress, "Testing"))
    trained = Trained(_tempered(new, base), played, new.model is not base.model, scores)
    if played and trained.is_worse:
        return trained
    if held:
        # What was held back may hold pitches that the rest lacks, as the top of a scale does.
        new, played = learn(new, takes, " on everything")
    if not played:
        raise ChordwireError(f"no note in the range of {base.path.stem} was heard in the takes")
    # Guesses teach through the notes that a remix masks, and one voice has none.
    enough = sum(take.duration_s for take in takes) >= _SHORTEST_TO_GUESS_S
    if enough and not trained.adapted and not base.settings.one_note:
        guesses = [_with_guessed_notes(take, base.path) for take in takes]
        new = adapted(new, guesses, " to guessed notes", guessed=True)
    guessed = not trained.adapted and new.model is not base.model
    return replace(trained, tables=_tempered(new, base), played=played, guessed=guessed)


def _with_guessed_notes(take: Clip, preset: Path) -> Clip:
    notes = [
        (n.onset_s, n.offset_s, n.pitch, 0) for n in guess_notes(take.audio, preset).notes if n.sure
    ]
    return take._replace(notes=np.reshape(notes, (-1, 4)))


def hold_back(
    rng: Generator, takes: Sequence[Clip], *, one_note: bool
) -> tuple[list[Clip], list[HeldBack]]:
    """Keep back a fifth of the labelled recordings, of the plain ones and of the single notes."""
    kept, held = list[Clip](), list[HeldBack]()
    for labelled in (True, False):
        alike = [take for take in takes if not take.single and bool(len(take.notes)) == labelled]
        # The end of a piece repeats its start and flatters the new preset, so whole takes come
        # first. The longest always stays, lest one take be most of the material.
        alike.sort(key=lambda take: take.duration_s)
        if len(alike) >= _FEWEST_TO_HOLD_WHOLE:
            chosen = rng.permutation(len(alike) - 1)[: round(_HELD_BACK_SHARE * len(alike))]
            kept += [take for index, take in enumerate(alike) if index not in chosen]
            held += [HeldBack(alike[index]) for index in chosen]
            continue
        for take in alike:
            cut_s = (1 - _HELD_BACK_SHARE) * take.duration_s
            head = take.part(0, cut_s)
            if take.duration_s < _SHORTEST_TO_CUT_S or (labelled and not len(head.notes)):
                kept.append(take)
            else:
                kept.append(head)
                held.append(HeldBack(take.part(cut_s - _RUN_UP_S, take.duration_s), _RUN_UP_S))

    singles = [take for take in takes if take.single]
    pitches = sorted({take.notes[0, 2] for take in singles})
    unseen = rng.permutation(pitches)[: round(_HELD_BACK_SHARE * len(pitches))]
    kept += [take for take in singles if take.notes[0, 2] not in unseen]
    if tested := [take for take in singles if take.notes[0, 2] in unseen]:
        held.append(HeldBack(phrase(rng, tested, one_note=one_note)))
    return kept, held


def save_instrument(path: Path, base: Instrument, tables: store.Tables, description: str) -> None:
    """Write `tables` with the base's settings, whole.

    Evidence weights belong with the settings that they were trained for, so the preset must not
    follow a base that a later release retrains.
    """
    fields = base.settings.model_dump(mode="json") | {"description": description}
    if fields["pitch_model"].lower() not in store.factory_names("pitch-model"):
        model = store.locate("pitch-model", fields["pitch_model"], base.path.parent)
        fields["pitch_model"] = str(model.resolve())
    store.save("instrument", path, fields, tables)


def _tempered(new: Instrument, base: Instrument) -> store.Tables:
    return replace(new, model=base.model.towards(new.model, _FITTED_SHARE)).tables


def _test(
    tables: store.Tables,
    base: Instrument,
    held: Sequence[HeldBack],
    progress: Callable[[int, int], None],
) -> dict[str, Score]:
    scores = {}
    labelled = [each for each in held if len(each.take.notes)]
    if sum(np.sum(take.notes[:, 0] >= from_s) for take, from_s in labelled) >= _FEWEST_TEST_NOTES:
        with tempfile.TemporaryDirectory() as folder:
            save_instrument(trial := Path(folder, "trial.yaml"), base, tables, "")
            new = _note_f1(trial, labelled)
        progress(1, 2)
        scores[NOTE_F1] = Score(new, _note_f1(base.path, labelled))
    parts = (take.part(start_s, take.duration_s).audio for take, start_s in held)
    spectra = [spectrogram(audio, ANALYSIS_RATE_HZ)[::FRAME_STRIDE] for audio in parts]
    if spectra:
        explained = partial(explained_share, np.vstack(spectra), updates=_EXPLAINING_UPDATES)
        scores[EXPLAINED] = Score(explained(tables["atoms"]), explained(base.atoms))
    progress(2, 2)
    return scores


def _note_f1(preset: Path, held: Sequence[HeldBack]) -> float:
    """Score the takes as one, so that each note counts alike."""
    labels, found, offset_s = [], [], 0.0
    for take, start_s in held:
        transcriber = Transcriber(preset, CARD_RATE_HZ)
        hearing = hear(transcriber, take.audio, ANALYSIS_RATE_HZ, block_samples=LONG_BLOCK_SAMPLES)
        heard = np.array([note[:3] for note in hearing.notes]).reshape(-1, 3)
        shift = np.array([offset_s, offset_s, 0])
        labels.append(take.notes[take.notes[:, 0] >= start_s, :3] + shift)
        found.append(heard[heard[:, 0] >= start_s - _ONSET_TOLERANCE_S] + shift)
        offset_s += take.duration_s + 1
    return note_match(np.vstack(labels), np.vstack(found)).f1
