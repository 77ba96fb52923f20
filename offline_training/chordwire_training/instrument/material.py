"""Reads whatever a musician has into takes, and says what is wrong with any of it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from chordwire.errors import ChordwireError
from chordwire.files.audio import Recording
from chordwire.files.decoders import CutOffError
from chordwire.kernel import Floats
from chordwire.music.names import note_name
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.spectrum.measures import is_clipped, peak_db, tuning_cents
from chordwire.spectrum.resampler import Resampler
from chordwire_training.features import spectrogram
from chordwire_training.instrument import singles
from chordwire_training.instrument.clip import NO_NOTES, Clip, Notes
from chordwire_training.instrument.labels import (
    OwnTranscriptionError,
    fit_labels,
    labelled_recordings,
    read_notes_file,
)

# All of it is held in memory at once, and the tables have stopped changing long before.
MOST_MINUTES = 20
_SHORTEST_S = 0.2
_SILENT_DB = -60.0
# A few flat tops leave the spectrum as it was. More add partials that the instrument lacks.
_MOST_CLIPPED_SHARE = 0.01
_TUNING_S = 60.0
_TUNING_RANGE_DB = 40.0
# Sound far from any label is more likely unlabelled playing than silence.
_LABEL_MARGIN_S = 1.0

Tell = Callable[[str], None]


def gather(
    paths: Sequence[Path],
    span: tuple[int, int],
    *,
    tell: Tell,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Clip]:
    """Return the takes in these files and folders, tuned to A = 440 Hz, with labels inside `span`.

    `tell` gets a line for each file that is left out, mended or doubtful.
    """
    recordings, takes = labelled_recordings(paths), list[Clip]()
    candidates: dict[Path, list[singles.Candidate]] = defaultdict(list)
    left_s = 60.0 * MOST_MINUTES
    for done, (path, labels) in enumerate(recordings.items(), 1):
        if left_s < _SHORTEST_S:
            tell(f"{path}: left out: the limit of {MOST_MINUTES} minutes of sound is reached")
            continue
        notes = _notes_in(labels, tell) if labels else NO_NOTES
        try:
            take = _read(path, left_s, tell)
        except ChordwireError as error:
            tell(f"{error}: left out")
            continue
        if labels and len(notes):
            takes.append(_labelled(take, notes, labels, tell))
        elif found := singles.candidate(take, path.stem):
            candidates[path.parent].append(found)
            take = found.take
        else:
            takes.append(_in_tune(take, tell))
        left_s -= take.duration_s
        progress(done, len(recordings))
    for folder, named in candidates.items():
        takes += singles.settle(named, str(folder), tell)
    takes = [kept for take in takes if (kept := _within(take, span, tell))]
    if not takes:
        raise ChordwireError("none of the recordings can be learned from")
    return takes


def _notes_in(labels: Path, tell: Tell) -> Notes:
    """Labels that cannot be read stop the training: their owner would rather mend them."""
    try:
        notes = read_notes_file(labels)
    except OwnTranscriptionError as error:
        tell(f"{error}: the recording is used without it")
        return NO_NOTES
    if not len(notes):
        tell(f"{labels}: it holds no notes: the recording is used without it")
    return notes


def _read(path: Path, longest_s: float, tell: Tell) -> Clip:
    recording, blocks, samples = Recording(path), list[Floats](), 0
    resampler, clipping = Resampler(recording.sample_rate), _Clipping()
    try:
        for block in recording.blocks():
            clipping.add(block)
            blocks.append(resampler.process(block))
            samples += len(blocks[-1])
            if samples > longest_s * ANALYSIS_RATE_HZ:
                tell(f"{path}: the rest after {longest_s:.0f} s is over the {MOST_MINUTES} minutes")
                break
    except CutOffError as error:
        tell(f"{error}: the part before is used")
    if samples < _SHORTEST_S * ANALYSIS_RATE_HZ:
        raise ChordwireError(f"{path}: shorter than {_SHORTEST_S} s")
    audio = np.concatenate(blocks)
    if peak_db(audio) < _SILENT_DB:
        raise ChordwireError(f"{path}: silent")
    if clipping.share > _MOST_CLIPPED_SHARE:
        raise ChordwireError(f"{path}: badly clipped (record it with less gain)")
    if clipping.share:
        tell(f"{path}: clipped now and then (record with less gain): used as it is")
    return Clip(str(path), audio)


class _Clipping:
    """Counts flat tops at the file's own rate, since resampling rounds them off."""

    def __init__(self) -> None:
        self._flat = self._all = 0

    def add(self, block: Floats) -> None:
        self._all += len(block)
        if len(block) and is_clipped(block):
            self._flat += int(np.count_nonzero(np.abs(block) > 0.999 * np.abs(block).max()))

    @property
    def share(self) -> float:
        # A normalised file has one sample at its peak, and is not clipped.
        return self._flat / self._all if self._flat > 2 else 0.0


def _in_tune(take: Clip, tell: Tell) -> Clip:
    middle = take.part((take.duration_s - _TUNING_S) / 2, (take.duration_s + _TUNING_S) / 2).audio
    cents = tuning_cents(middle, ANALYSIS_RATE_HZ, above_db=peak_db(middle) - _TUNING_RANGE_DB)
    if cents is None or abs(cents / 100) < singles.LEAST_RETUNING_SEMITONES:
        return take
    tell(f"{take.name}: detuned, {singles.detuning(cents / 100)}: retuned for learning")
    return take.lowered(cents / 100)


def _labelled(take: Clip, notes: Notes, labels: Path, tell: Tell) -> Clip:
    take = take._replace(notes=notes)
    # Labels between the keys already say how the take is tuned.
    if (notes[:, 2] % 1 == 0).all():
        take = _in_tune(take, tell)
    fit = fit_labels(spectrogram(take.audio, ANALYSIS_RATE_HZ), take.notes)
    if fit is None:
        tell(f"{labels}: these notes are not in time with the recording: it is used without them")
        return take._replace(notes=NO_NOTES)
    if fit.lag_s:
        side = "before" if fit.lag_s > 0 else "after"
        tell(f"{labels}: the notes come {abs(fit.lag_s):.2f} s {side} their sound: moved to it")
    if fit.semitones:
        tell(f"{labels}: the notes sound {singles.interval(fit.semitones)}: learned as heard")
    notes = take.notes + np.array([fit.lag_s, fit.lag_s, fit.semitones, 0])
    first_s, last_s = notes[:, 0].min() - _LABEL_MARGIN_S, notes[:, 1].max() + _LABEL_MARGIN_S
    return take._replace(notes=notes).part(first_s, last_s)


def _within(take: Clip, span: tuple[int, int], tell: Tell) -> Clip | None:
    inside = np.abs(take.notes[:, 2] - np.clip(take.notes[:, 2], *span)) < 0.5
    if inside.all():
        return take
    tell(
        f"{take.name}: {np.count_nonzero(~inside)} of {len(inside)} notes left out: the base "
        f"hears only {note_name(span[0])} to {note_name(span[1])} (see --base)"
    )
    return take._replace(notes=take.notes[inside]) if inside.any() else None
