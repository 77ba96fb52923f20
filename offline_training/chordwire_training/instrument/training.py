"""Trains a preset on most of the material, and tests it beside its base on the rest."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from chordwire.errors import ChordwireError
from chordwire.notes.instrument import Instrument
from chordwire.presets import store
from chordwire_training.evidence import adapt
from chordwire_training.evidence.guessing import guess_notes
from chordwire_training.instrument.atoms import learn_dictionary
from chordwire_training.instrument.clip import Clip, Notes
from chordwire_training.instrument.judging import HeldBack, heard_live, judge
from chordwire_training.instrument.singles import phrase
from chordwire_training.verdict import Progress, Score, verdict_of

_HELD_BACK_SHARE = 0.2
_FEWEST_TO_HOLD_WHOLE = 4
# Notes that already ring where a take is cut would sound newly struck, so the test hears a little
# of what came before, and does not count it.
_RUN_UP_S = 1.5
# A shorter take has no fifth worth testing on.
_SHORTEST_TO_CUT_S = 5.0
# From less playing, the model would only learn its own mistakes by heart.
_SHORTEST_TO_GUESS_S = 60.0
# Stopping a little short of the fitted weights does better on other pieces (Wortsman et al.,
# "Robust fine-tuning of zero-shot models", 2022).
_FITTED_SHARE = 0.85


@dataclass(frozen=True)
class Trained:
    """New tables, the keys that were heard, and how the tables did on what was held back."""

    tables: store.Tables
    played: list[int]
    adapted: bool  # whether the networks learned, and not only the dictionary
    guessed: bool  # whether the whole-file pass stood in for labels
    scores: list[Score]
    example: Clip
    heard: tuple[Notes, Notes]  # in the example, before and after


def train_instrument(
    takes: Sequence[Clip],
    base: Instrument,
    *,
    seed: int = 0,
    progress: Progress = lambda stage, done, total: None,
) -> Trained:
    """Learn a dictionary, and adapt the networks to the notes that are known or guessed."""
    rng = np.random.default_rng(seed)
    guessed = not any(len(take.notes) for take in takes)
    # Guesses teach through the notes that a remix masks, and one voice has none.
    enough = sum(take.duration_s for take in takes) >= _SHORTEST_TO_GUESS_S
    adapts = not guessed or (enough and not base.settings.one_note)
    if guessed:
        takes = list(_with_guessed_notes(takes, base.path, progress))
    kept, held = hold_back(rng, takes, one_note=base.settings.one_note)

    def learn(start: Instrument, takes: Sequence[Clip], stage: str) -> tuple[Instrument, list[int]]:
        show = partial(progress, f"Learning the dictionary{stage}")
        (atoms, pitches), played = learn_dictionary(takes, base, show)
        new = replace(start, atoms=atoms, atom_pitches=pitches)
        if adapts and (labelled := [take for take in takes if len(take.notes)]):
            show = partial(progress, f"Learning the notes{stage}")
            model = adapt.adapt_evidence(new, labelled, rng=rng, guessed=guessed, progress=show)
            new = replace(new, model=model)
        return new, played

    new, played = learn(base, kept, "")
    tested = [each for each in held if len(each.take.notes)]
    examples = [each.take for each in tested] or takes[:1]
    with tempfile.TemporaryDirectory() as folder:
        save_instrument(trial := Path(folder, "trial.yaml"), base, _tempered(new, base), "")
        before, after = [], []
        for done, take in enumerate(examples):
            progress("Testing", done, len(examples))
            before.append(heard_live(take, base.path))
            after.append(heard_live(take, trial))
    scores = judge(tested, after, before) if tested else []
    if held and not (played and verdict_of(scores) == "worse"):
        # What was held back may hold pitches that the rest lacks, as the top of a scale does.
        new, played = learn(new, takes, " on everything")
    if not played:
        raise ChordwireError(f"no note in the range of {base.path.stem} was heard in the takes")
    heard = before[0], after[0]
    return Trained(_tempered(new, base), played, adapts, guessed, scores, examples[0], heard)


def _with_guessed_notes(takes: Sequence[Clip], preset: Path, progress: Progress) -> Iterator[Clip]:
    for done, take in enumerate(takes):
        progress("Finding the notes", done, len(takes))
        notes = [
            (n.onset_s, n.offset_s, n.pitch, 0)
            for n in guess_notes(take.audio, preset).notes
            if n.sure
        ]
        yield take._replace(notes=np.reshape(notes, (-1, 4)))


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
