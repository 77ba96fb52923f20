"""From a player's recordings to a preset, a verdict, and a passage to hear before and after."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly
from threadpoolctl import threadpool_limits

from chordwire.music.names import note_name
from chordwire.music.note import Note, in_order
from chordwire.music.parts import CHORDS
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.notes.instrument import load_instrument
from chordwire.offline import mixdown
from chordwire_training import verdict
from chordwire_training.instrument import material
from chordwire_training.instrument.clip import Clip, Notes
from chordwire_training.instrument.training import Trained, save_instrument, train_instrument
from chordwire_training.verdict import Progress, Report, Tell

_PLAYED_S = 20.0
# The recording lies under the notes, loud enough to show one that is missing or false.
_RECORDING_PEAK = 0.15


@verdict.memory_named()
def learn_instrument(
    paths: Sequence[Path],
    output: Path,
    base: str,
    *,
    seed: int = 0,
    overwrite: bool,
    progress: Progress,
    tell: Tell,
) -> Report:
    """Write the preset at `output`. `tell` gets a line for each file that is left out or mended."""
    verdict.check_outputs(output, overwrite=overwrite)
    instrument, base_name = load_instrument(base), Path(base).stem
    span = instrument.settings.low_pitch, instrument.settings.high_pitch
    # The matrices are small, so more threads would only wait for each other.
    with threadpool_limits(1):
        takes = material.gather(
            paths, span, tell=tell, progress=lambda done, total: progress("Reading", done, total)
        )
        trained = train_instrument(takes, instrument, seed=seed, progress=progress)
    if verdict.verdict_of(trained.scores) == "worse":
        save_instrument(output, instrument, f"A copy of {base_name}")
    else:
        description = f"{base_name}, trained on {_inventory(takes)}"
        save_instrument(output, trained.instrument, description)

    play = partial(_play, trained.example, overwrite=overwrite)
    sounds = verdict.write_sounds(output, play, trained.heard, progress)
    remarks = [f"Read {_inventory(takes)}.", *_remarks(trained, base_name)]
    tested_on = "Against the whole-file pass" if trained.guessed else "On what was held back"
    return Report(output, base_name, remarks, trained.scores, tested_on, sounds)


def _inventory(takes: Sequence[Clip]) -> str:
    recordings = [take for take in takes if not take.single]
    amounts = {
        "single notes": len(takes) - len(recordings),
        "s of labelled playing": sum(take.duration_s for take in recordings if len(take.notes)),
        "s of plain playing": sum(take.duration_s for take in recordings if not len(take.notes)),
    }
    return " and ".join(f"{amount:.0f} {what}" for what, amount in amounts.items() if amount)


def _remarks(trained: Trained, base: str) -> list[str]:
    low, high = note_name(trained.played[0]), note_name(trained.played[-1])
    remarks = [
        f"Pitches heard: {len(trained.played)}, from {low} to {high}.",
        f"The others are filled from their neighbours and from {base}.",
    ]
    if not trained.adapted:
        remarks.append("Only the dictionary has learned. More playing teaches it more.")
    if trained.guessed:
        remarks.append(
            "The playing has no labels, so the notes that `transcribe` finds in it stood in for "
            "them, in learning and in the test. Labels teach it more, and test it better."
        )
    return remarks


def _play(take: Clip, notes: Notes, path: Path, overwrite: bool) -> None:
    """Write the opening of `take`, under `notes` on the built-in electric piano."""
    audio, events = take.part(0, _PLAYED_S).audio, []
    for onset_s, offset_s, pitch, velocity in notes[notes[:, 0] < _PLAYED_S].tolist():
        note = Note(CHORDS, round(pitch), round(velocity))
        events += [note.on(max(onset_s, 0)), note.off(min(offset_s, _PLAYED_S))]
    under = resample_poly(audio, mixdown.SYNTH_RATE_HZ, ANALYSIS_RATE_HZ)
    under *= _RECORDING_PEAK / (np.abs(under).max() or 1)
    player = mixdown.Player(in_order(events), (), mixdown.SYNTH_RATE_HZ)
    mix = [player.render(len(under)) + under[:, None], *player.rest()]
    mixdown.write_wav(path, mix, mixdown.SYNTH_RATE_HZ, overwrite=overwrite)
