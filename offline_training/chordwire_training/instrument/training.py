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
from chordwire_training.instrument.atoms import learn_dictionary
from chordwire_training.instrument.clip import Clip, Notes
from chordwire_training.instrument.ends import with_ends_kept
from chordwire_training.instrument.guesses import guessed_notes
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
# Stopping about half way to the fitted weights does better on other pieces (Wortsman et al.,
# "Robust fine-tuning of zero-shot models", 2022).
_FITTED_SHARE = 0.55
# This much playing shows how a preset ends its notes.
_SAMPLED_S, _MOST_SAMPLED_TAKES = 120.0, 12


@dataclass(frozen=True)
class Trained:
    """A new preset, the keys that were heard, and how it did on what was held back."""

    instrument: Instrument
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

    def learn(takes: Sequence[Clip], stage: str) -> tuple[Instrument, list[int]]:
        show = partial(progress, f"Learning the dictionary{stage}")
        (atoms, pitches), played = learn_dictionary(takes, base, show)
        new = replace(base, atoms=atoms, atom_pitches=pitches)
        if adapts and (labelled := [take for take in takes if len(take.notes)]):
            show = partial(progress, f"Learning the notes{stage}")
            model = adapt.adapt_evidence(new, labelled, rng=rng, progress=show)
            new = replace(new, model=base.model.towards(model, _FITTED_SHARE))
        return new, played

    new, played = learn(kept, "")
    if adapts:
        new = _with_base_ends(new, base, kept)
    tested = [each for each in held if len(each.take.notes)]
    examples = [each.take for each in tested] or takes[:1]
    progress("Testing", 0, 1)
    before, after = _heard(base, examples), _heard(new, examples)
    scores = judge(tested, after, before) if tested else []
    if held and not (played and verdict_of(scores) == "worse"):
        # What was held back may hold pitches that the rest lacks, as the top of a scale does.
        # Starting from the base again, the result strays no further from it than what was tested.
        whole, played = learn(takes, " on everything")
        new = replace(whole, settings=new.settings, model=new.model.towards(whole.model, 0.5))
    if not played:
        raise ChordwireError(f"no note in the range of {base.path.stem} was heard in the takes")
    return Trained(new, played, adapts, guessed, scores, examples[0], (before[0], after[0]))


def _with_guessed_notes(takes: Sequence[Clip], preset: Path, progress: Progress) -> Iterator[Clip]:
    for done, take in enumerate(takes):
        progress("Finding the notes", done, len(takes))
        yield take._replace(notes=guessed_notes(take, preset))


def _with_base_ends(new: Instrument, base: Instrument, takes: Sequence[Clip]) -> Instrument:
    playing = [take for take in takes if not take.single][:_MOST_SAMPLED_TAKES]
    sample = [take.part(0, _SAMPLED_S / len(playing)) for take in playing]
    settings = with_ends_kept(
        new.settings, _heard(base, sample), lambda each: _heard(replace(new, settings=each), sample)
    )
    return replace(new, settings=settings)


def _heard(instrument: Instrument, takes: Sequence[Clip]) -> list[Notes]:
    with tempfile.TemporaryDirectory() as folder:
        save_instrument(trial := Path(folder, "trial.yaml"), instrument, "")
        return [heard_live(take, trial) for take in takes]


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


def save_instrument(path: Path, instrument: Instrument, description: str) -> None:
    """Write the tables with all their settings.

    Evidence weights belong with the settings that they were trained for, so the preset must not
    follow a base that a later release retrains.
    """
    fields = instrument.settings.model_dump(mode="json") | {"description": description}
    if fields["pitch_model"].lower() not in store.factory_names("pitch-model"):
        model = store.locate("pitch-model", fields["pitch_model"], instrument.path.parent)
        fields["pitch_model"] = str(model.resolve())
    store.save("instrument", path, fields, instrument.tables)
