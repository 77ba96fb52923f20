"""When a finished take passed each beat of a song."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chordwire.music.note import Note
from chordwire.music.parts import MELODY
from chordwire.music.song import Song
from chordwire.song.filter import Estimate
from chordwire.song.passage import Passage
from chordwire.song.singer import Singer

# Fewer notes in a row than this were a false trail.
_FEWEST_NOTES = 4
# A take may be part of a song, or a song part of a take, so either's notes count. Real singers of
# the song have 0.85 or more of them placed, and another tune that shares a phrase 0.1 to 0.2.
_LEAST_PLACED = 1 / 3
# Between two notes of one run the tempo changes by less than this factor, pauses and all.
_SLOWEST, _FASTEST = 4.0, 0.4
# A run is taken back by this much at most, to the notes that it needed to find its place.
_MOST_BEATS_BACK = 32


class Beat(NamedTuple):
    """The song's `beat` came at `time_s`, sung `semitones` above the written key."""

    time_s: float
    beat: float
    semitones: int


def aligned_beats(song: Song, notes: Sequence[tuple[float, float, float]]) -> list[Beat]:
    """Return whole beats in order of time, from a downbeat, or none if it is another tune.

    `notes` are (onset, offset, pitch).
    """
    runs = [run for run in _runs(song, notes) if len(run) >= _FEWEST_NOTES]
    placed = [found.note for run in runs for found in run]
    if max(len(placed) / len(notes), len(set(placed)) / len(song.melody)) < _LEAST_PLACED:
        return []
    onsets_s = np.array([note[0] for note in notes])
    beats: list[Beat] = []
    sung_s = -math.inf  # the last note of the run before
    for run in runs:
        times_s, written = np.array([(found.due_s, found.beat) for found in run]).T
        period_s = float(np.median([found.period_s for found in run]))
        opening_s = onsets_s[min(int(onsets_s.searchsorted(sung_s + period_s / 4)), len(notes) - 1)]
        back = min(max(times_s[0] - opening_s, 0) / period_s, _MOST_BEATS_BACK)
        first = song.bar_lines[song.bar_at(written[0] - back + 0.25)]
        whole = np.arange(first, song.end + 0.5)
        at_s = np.interp(whole, written, times_s) + period_s * (
            whole - whole.clip(*written[[0, -1]])
        )
        while beats and beats[-1].time_s > max(at_s[0] - period_s / 2, sung_s):
            beats.pop()
        semitones = round(run[0].shift)
        fits = at_s > (beats[-1].time_s + period_s / 2 if beats else -math.inf)
        beats += (
            Beat(s, b, semitones)
            for s, b in zip(at_s[fits].tolist(), whole[fits].tolist(), strict=True)
        )
        sung_s = times_s[-1]
    return beats


def _runs(song: Song, notes: Sequence[tuple[float, float, float]]) -> list[list[Estimate]]:
    """Return the notes that were placed, cut wherever the singer jumped or changed key."""
    singer = Singer(Passage(song, None))
    runs: list[list[Estimate]] = []
    for onset_s, offset_s, pitch in notes:
        note = Note(MELODY, round(pitch), 1)
        singer.step(onset_s)
        singer.hear(note.on(onset_s, pitch))
        singer.hear(note.off(offset_s, pitch))
        singer.step(onset_s)
        if (found := singer.estimate) is None:
            continue
        found = found._replace(shift=singer.semitones)
        last = runs[-1][-1] if runs else None
        if last and found.due_s <= last.due_s:
            continue
        due_s = (found.beat - last.beat) * found.period_s if last else 0.0
        if (
            last
            and last.shift == found.shift
            and _FASTEST * due_s < found.due_s - last.due_s < _SLOWEST * due_s
        ):
            runs[-1].append(found)
        else:
            runs.append([found])
    return runs
