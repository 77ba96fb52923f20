"""Note and frame scores against labels, by the MIREX rules that mir_eval implements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import mir_eval
import numpy as np
from numpy.typing import NDArray

from chordwire.music.rates import HOP_S
from chordwire_training.evaluation.hearing import HeardNote

# Rows of onset and offset in seconds, MIDI pitch, and velocity (0 when unknown).
Labels = NDArray[np.floating[Any]]

# mir_eval refuses notes of no length.
_SHORTEST_S = 1e-3
# Fewer pairs than this correlate by chance.
_FEWEST_VELOCITIES = 3


class Match(NamedTuple):
    """How well two sets agree. Accuracy is hits over hits, misses and false alarms."""

    precision: float
    recall: float
    f1: float
    accuracy: float

    @classmethod
    def of(cls, *, hits: int, found: int, labelled: int) -> "Match":
        """Return the scores for these counts; each is 0 where there is nothing to count."""
        return cls(
            hits / max(found, 1),
            hits / max(labelled, 1),
            2 * hits / max(found + labelled, 1),
            hits / max(found + labelled - hits, 1),
        )


@dataclass(frozen=True)
class Comparison:
    """One recording's scores. `pairs` are the (label, heard note) indices of the right notes."""

    scores: dict[str, float]
    pairs: list[tuple[int, int]]
    delays_s: list[float]
    velocities: list[tuple[float, int]]


def match_notes(labels: Labels, found: Labels, *, ends: bool = False) -> list[tuple[int, int]]:
    """Pair notes within 50 ms and 50 cents; with `ends`, offsets within 20 % or 50 ms too."""
    if not len(labels) or not len(found):
        return []
    pairs = []
    # mir_eval compares all with all, so a long take is matched between its gaps.
    for in_labels, in_found in _groups_of_near_onsets(labels[:, 0], np.maximum(found[:, 0], 0)):
        matched = mir_eval.transcription.match_notes(
            *_intervals_and_hz(labels[in_labels]),
            *_intervals_and_hz(found[in_found]),
            offset_ratio=0.2 if ends else None,
        )
        pairs += [(int(in_labels[label]), int(in_found[note])) for label, note in matched]
    return pairs


def note_match(labels: Labels, found: Labels, *, ends: bool = False) -> Match:
    """Score `found`, whose rows start with onset, offset and pitch, note by note."""
    hits = len(match_notes(labels, found, ends=ends))
    return Match.of(hits=hits, found=len(found), labelled=len(labels))


def frame_match(labels: Labels, found: Labels) -> Match:
    """Score the pitches that sound in each 10 ms frame, within 50 cents."""
    frame_count = round(max(labels[:, 1].max(initial=0), found[:, 1].max(initial=0)) / HOP_S)
    labelled, heard = (_pitches_by_frame(notes, frame_count) for notes in (labels, found))
    hits = mir_eval.multipitch.compute_num_true_positives(labelled, heard).sum()
    return Match.of(hits=int(hits), found=sum(map(len, heard)), labelled=sum(map(len, labelled)))


def compare(labels: Labels, notes: Sequence[HeardNote]) -> Comparison:
    """Score one recording in every way."""
    sent, bent, settled = (
        np.array([(n.onset_s, n.offset_s, getattr(n, pitch)) for n in notes]).reshape(-1, 3)
        for pitch in ("pitch", "bent_pitch", "settled_pitch")
    )
    pairs = match_notes(labels, sent)
    onsets = Match.of(hits=len(pairs), found=len(notes), labelled=len(labels))
    frames = frame_match(labels, bent)
    scores = {
        "precision": onsets.precision,
        "recall": onsets.recall,
        "f1": onsets.f1,
        "f1_off": note_match(labels, sent, ends=True).f1,
        "f1_bent": note_match(labels, bent).f1,
        "f1_settled": note_match(labels, settled).f1,
        "frame_precision": frames.precision,
        "frame_recall": frames.recall,
        "frame_f1": frames.f1,
    }
    return Comparison(
        scores,
        pairs,
        delays_s=[notes[note].sent_s - float(labels[label, 0]) for label, note in pairs],
        velocities=[(labels[i, 3], notes[j].velocity) for i, j in pairs if labels[i, 3] > 0],
    )


def summarize(comparisons: Sequence[Comparison]) -> dict[str, float]:
    """Average the scores over recordings; pool the right notes for delay and velocity.

    A figure that the material cannot give, such as velocity without labelled ones, is left out.
    """
    summary = {
        name: float(np.mean([each.scores[name] for each in comparisons]))
        for name in comparisons[0].scores
    }
    velocities = np.array([pair for each in comparisons for pair in each.velocities])
    if len(velocities) >= _FEWEST_VELOCITIES and velocities.std(axis=0).all():
        summary["velocity_r"] = float(np.corrcoef(velocities.T)[0, 1])
    if delays_s := [delay for each in comparisons for delay in each.delays_s]:
        median_ms, late_ms = (1000 * np.percentile(delays_s, [50, 95])).tolist()
        summary |= {"delay_ms": median_ms, "delay_p95_ms": late_ms}
    return summary


def _groups_of_near_onsets(
    labelled_s: Labels, found_s: Labels
) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Split both lists wherever no onset falls for longer than the tolerance."""
    onsets_s = np.concatenate([labelled_s, found_s])
    order = np.argsort(onsets_s, kind="stable")
    # mir_eval rounds its distances to 0.1 ms before it compares them with 50 ms.
    groups = np.split(order, np.flatnonzero(np.diff(onsets_s[order]) > 0.051) + 1)
    count = len(labelled_s)
    sides = [(group[group < count], group[group >= count] - count) for group in groups]
    return [(labels, found) for labels, found in sides if len(labels) and len(found)]


def _intervals_and_hz(notes: Labels) -> tuple[Labels, Labels]:
    onsets_s = np.maximum(notes[:, 0], 0)
    offsets_s = np.maximum(notes[:, 1], onsets_s + _SHORTEST_S)
    return np.column_stack([onsets_s, offsets_s]), mir_eval.util.midi_to_hz(notes[:, 2])


def _pitches_by_frame(notes: Labels, frame_count: int) -> list[NDArray[np.float64]]:
    frames: list[set[float]] = [set() for _ in range(frame_count)]
    for onset_s, offset_s, pitch in notes[:, :3].tolist():
        for frame in frames[max(round(onset_s / HOP_S), 0) : max(round(offset_s / HOP_S), 0)]:
            frame.add(pitch)
    return [np.array(sorted(frame)) for frame in frames]
