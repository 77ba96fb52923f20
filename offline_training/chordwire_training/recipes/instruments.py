"""Rebuilds a factory instrument's tables. Its settings are read from its YAML file and kept.

python -m chordwire_training.recipes.instruments DATA piano
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from chordwire.evidence.model import Model
from chordwire.notes.instrument import load_instrument
from chordwire.presets import store
from chordwire_training.evidence import recordings
from chordwire_training.evidence.fit import Schedule, fit
from chordwire_training.evidence.guessing import guess_notes, snapped
from chordwire_training.evidence.rehearsal import rehearse
from chordwire_training.recipes import trunk
from chordwire_training.recipes.instrument_data import SUNG_SLACK_S, Data
from chordwire_training.recipes.instrument_stock import BRANCHES, RECIPES
from chordwire_training.recipes.talk import train_talk
from chordwire_training.synthesis.dictionaries import Dictionary
from chordwire_training.synthesis.players import with_drive, with_drones
from chordwire_training.synthesis.remix import Labelled
from chordwire_training.synthesis.sequencer import with_sequencer

DEBIAN_FONTS = Path("/usr/share/sounds/sf2")
# The random gains leave a network unsure of plain notes, so it ends with a few steps without them.
_FINISH = Schedule(0, 0.0007, steps_a_rendering=3, gain_spread=0.0)
# SingReal's notes run on through the next consonant.
_LATE_ENDS_S = 0.12
_TEACHER_SETTINGS = {
    "softest_playing_db": -70,
    "file_probability": 0.4,
    "file_end_probability": 0.4,
}


def _save(
    name: str, dictionary: Dictionary, model: Model, path: Path, *, kept: bool = False
) -> None:
    """Only the finished preset has the `kept` settings, so that tuning them changes no weight."""
    recipe = RECIPES[name]
    narrow_semitones = recipe.one_note * BRANCHES[name].schedule.crops.narrow_semitones
    fields = store.load("instrument", name).fields if kept else dict(_TEACHER_SETTINGS)
    fields |= {
        "model": model.field,
        "family": name,
        "low_pitch": recipe.span[0],
        "high_pitch": recipe.span[1],
        "one_note": recipe.one_note,
        "narrow_gate": bool(narrow_semitones),
        "gate_semitones": narrow_semitones or 1,
        "onset_window_ms": round(1000 * recipe.window_s),
    }
    tables = {"atoms": dictionary.atoms, "atom_pitches": dictionary.pitches} | model.tables
    store.save("instrument", path, fields, tables)


def _label(path: Path, teacher: Path, *, sung: bool) -> Labelled:
    """Take a recording's labels from the teacher, or only their timing where it has its own."""
    if not path.with_suffix(".notes.csv").is_file():
        guessed = guess_notes(recordings.read_sound(path), teacher)
        return recordings.with_pitch_curves(guessed) if sung else guessed
    audio, rows = recordings.read_labelled(path)
    rows = snapped(audio, rows, teacher)
    line = recordings.with_pitch_curves(recordings.with_levels(audio, rows, SUNG_SLACK_S))
    return line._replace(notes=[replace(note, early_s=_LATE_ENDS_S) for note in line.notes])


def rebuild(name: str, data: Data, output: Path) -> None:
    """Train one instrument on from the trunk, which also labels the real recordings for it."""
    branch, rng = BRANCHES[name], np.random.default_rng(trunk.SEED + 1)
    start = trunk.branch(trunk.train_trunk(data), name)
    studio, dictionary = data.studio(rng, name)
    _save(name, dictionary, start, teacher := data.work / f"{name} teacher.yaml")
    labelled = list(studio.recordings)
    for pattern, copies in branch.recordings.items():
        labelled += [_label(p, teacher, sung=name == "voice") for p in data.paths(pattern)] * copies
    player = with_drive(branch.player or studio.player, branch.driven_share)
    studio = replace(
        studio,
        recordings=labelled,
        recorded_share=branch.recorded_share,
        driven_share=branch.driven_share,
        adrift_share=branch.adrift_share,
        player=with_drones(player, branch.drone_share),
    )
    window_s, report = RECIPES[name].window_s, trunk.checkpoints(name, data)
    if not (trained := data.work / f"{name}.yaml").is_file():
        examples = rehearse(rng, studio, dictionary, window_s)
        model = fit(rng, start, examples, branch.schedule, report)
        _save(name, dictionary, model, trained)
    model, rng = load_instrument(trained).model, np.random.default_rng(trunk.SEED + 2)
    studio = replace(
        studio,
        player=with_sequencer(studio.player, branch.sequenced_share),
        recorded_share=branch.recorded_share / 2,
        dropout_share=branch.dropout_share,
    )
    finish = _FINISH._replace(steps=branch.finishing_steps, crops=branch.schedule.crops)
    finished = fit(rng, model, rehearse(rng, studio, dictionary, window_s), finish, report)
    model = model.towards(finished, branch.finished_share)
    _save(name, dictionary, model._replace(talk=train_talk(data)), output, kept=True)


def main() -> None:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of samples/, scores/ and training/")
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("--fonts", type=Path, default=DEBIAN_FONTS)
    parser.add_argument("--work", type=Path, help="keeps each stage; one found there is not redone")
    parser.add_argument("-o", "--output", type=Path, help="a YAML file, not the factory preset")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (work := options.work or Path(scratch)).mkdir(parents=True, exist_ok=True)
        output = options.output or store.locate("instrument", options.name)
        rebuild(options.name, Data(options.data, options.fonts, work), output)


if __name__ == "__main__":
    main()
