"""Scores instrument presets on labelled recordings, through the live engine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np

from chordwire.errors import ChordwireError
from chordwire.files.audio import Recording, read_audio
from chordwire.transcriber import Transcriber
from chordwire_training.evaluation.hearing import CARD_RATE_HZ, Hearing, hear
from chordwire_training.evaluation.notes import Comparison, Labels, compare, summarize
from chordwire_training.instrument.labels import read_notes_file

# A recording is held in memory whole, at 48 kHz.
LONGEST_MINUTES = 30
# Starting workers takes as long as hearing this many recordings.
_FEW_RECORDINGS = 4


class Trial(NamedTuple):
    """What one preset made of one recording."""

    recording: Path
    labels: Labels
    hearing: Hearing
    comparison: Comparison


def try_presets(
    presets: Sequence[str],
    recordings: Mapping[Path, Path],
    settings: Mapping[str, Any],
    *,
    jobs: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Iterator[list[Trial] | ChordwireError]:
    """Yield, for each recording and its label file, a trial of each preset or why there is none.

    `settings` are keyword arguments for `Transcriber`.
    """
    for preset in presets:
        # This refuses a bad preset once, and compiles the kernels that the workers then load.
        Transcriber(preset, CARD_RATE_HZ, **settings)
    processes = jobs or (1 if len(recordings) < _FEW_RECORDINGS else -1)
    work = (joblib.delayed(_try)(presets, *files, settings) for files in recordings.items())
    for done, outcome in enumerate(joblib.Parallel(processes, return_as="generator")(work), 1):
        progress(done, len(recordings))
        yield outcome


def scores_of(trials: Sequence[Trial]) -> dict[str, float]:
    """Return the summary of `trials`, with their median CPU seconds a second."""
    cpu = float(np.median([trial.hearing.cpu for trial in trials]))
    return summarize([trial.comparison for trial in trials]) | {"cpu": cpu}


def _try(
    presets: Sequence[str], recording: Path, label_file: Path, settings: Mapping[str, Any]
) -> list[Trial] | ChordwireError:
    try:
        labels = read_notes_file(label_file)
        if not len(labels):
            raise ChordwireError(f"{label_file}: it holds no notes")
        if max(Recording(recording).duration_s or 0, labels[:, 1].max()) > 60 * LONGEST_MINUTES:
            raise ChordwireError(
                f"{recording}: it or its labels run over the limit of {LONGEST_MINUTES} minutes"
            )
        audio, rate = read_audio(recording)
    except ChordwireError as error:
        return error
    hearings = (hear(Transcriber(name, CARD_RATE_HZ, **settings), audio, rate) for name in presets)
    return [Trial(recording, labels, each, compare(labels, each.notes)) for each in hearings]
