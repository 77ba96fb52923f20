"""Labels real recordings with the whole-file pass, for the live network to learn from.

A remix hides and disturbs notes that were plain to hear, so a model learns from its own guesses
(Xie et al., "Self-training with noisy student", 2020).
"""

from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

from chordwire.kernel import Doubles, Floats
from chordwire.music.note import Kind, Note, NoteEvent
from chordwire.music.pitch import CONCERT_A_HZ, LOWEST_PITCH
from chordwire.music.rates import ANALYSIS_RATE_HZ, HOP_S
from chordwire.offline.whole_file import FileTranscriber
from chordwire_training.evidence.recordings import with_levels
from chordwire_training.features import hops
from chordwire_training.synthesis.remix import Labelled
from chordwire_training.synthesis.sampler import Played

_SURE_PROBABILITY = 0.55
_SLACK_S = 0.006
# An onset that started no note leaves its key in doubt for this long.
_DOUBT_S = 0.3
# A labelled onset moves to a heard one that is this near.
_SNAP_S = 0.07
# A note has ended once its power is this far down: 20 dB.
_FADED_SHARE = 0.01


def _hear(audio: Floats, preset: Path) -> tuple[list[NoteEvent], Doubles]:
    """Return the events, and rows of each possible onset's time, pitch and probability."""
    transcriber = FileTranscriber(
        preset, ANALYSIS_RATE_HZ, tuning=CONCERT_A_HZ, bend=True, speech=True
    )
    onsets: list[tuple[float, float, float]] = []
    transcriber.on_onset = lambda time_s, key, p: onsets.append((time_s, key + LOWEST_PITCH, p))
    return transcriber.step(audio) + transcriber.release(), np.reshape(onsets, (-1, 3))


def guess_notes(audio: Floats, preset: Path) -> Labelled:
    """Label `audio` with what `preset` hears in it. Doubtful notes are there, but not sure."""
    events, onsets = _hear(audio, preset)
    lives: dict[Note, list[NoteEvent]] = {}
    for event in events:
        lives.setdefault(event.note, []).extend([event] * (event.kind is not Kind.REST))
    rows = [(life[0].time_s, life[-1].time_s, life[-1].pitch, 0) for life in lives.values()]
    notes, unused = (
        with_levels(audio, np.array(rows, float).reshape(-1, 4), _SLACK_S).notes,
        set(range(len(onsets))),
    )
    for note, (record, life) in zip(notes, lives.items(), strict=True):
        own = (abs(onsets[:, 0] - note.onset_s) < 2 * HOP_S) & (onsets[:, 1] == record.number)
        note.sure = bool(not len(onsets) or onsets[own, 2].max(initial=0) > _SURE_PROBABILITY)
        unused -= set(np.flatnonzero(own))
        times_s, pitches = np.array([(event.time_s, event.pitch) for event in life[:-1]]).T
        hops_s = np.arange(note.onset_s, note.offset_s + HOP_S, HOP_S) + 2 * HOP_S
        note.bend = pitches[np.maximum(np.searchsorted(times_s, hops_s) - 1, 0)] - note.pitch
    doubts = [Played(t, t + _DOUBT_S, p, sure=False) for t, p, _ in onsets[sorted(unused)].tolist()]
    return Labelled(audio, notes + doubts)


def snapped(audio: Floats, rows: Doubles, preset: Path) -> Doubles:
    """Return one voice's labelled rows, with the onsets that `preset` hears, and no late ends."""
    heard_s = _hear(audio, preset)[1][:, 0]
    if not len(heard_s):
        return rows
    offsets_s = heard_s[np.abs(heard_s - rows[:, :1]).argmin(axis=1)] - rows[:, 0]
    near = np.abs(offsets_s) < 2 * _SNAP_S
    lag_s = np.median(offsets_s[near]) if near.any() else 0.0
    moved = rows.copy()
    moved[:, 0] += np.where(np.abs(offsets_s - lag_s) < _SNAP_S, offsets_s, lag_s)
    moved[:, 1] = np.minimum(moved[:, 1] + lag_s, np.append(moved[1:, 0], np.inf))
    moved = moved[moved[:, 1] > moved[:, 0] + 3 * HOP_S]
    powers = uniform_filter1d((hops(audio, ANALYSIS_RATE_HZ) ** 2).mean(axis=1), 3)
    for row in moved:
        own = powers[max(round(row[0] / HOP_S), 0) : round(row[1] / HOP_S)]
        if len(loud := np.flatnonzero(own > _FADED_SHARE * own.max(initial=0))):
            row[1] = row[0] + (loud[-1] + 1) * HOP_S
    return moved
