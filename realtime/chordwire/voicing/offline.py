"""The band behind a whole take, in which it knows every chord before it comes."""

import bisect
import math
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from chordwire.music.chords import NO_CHORD, ChordSpan
from chordwire.music.cue import Cue
from chordwire.music.grid import BeatGrid
from chordwire.music.note import NoteEvent
from chordwire.voicing.band import LAST_CHORD_S, Band

# Patterns are played on this grid, which holds thirty-second notes and triplets.
STEPS_PER_BEAT = 24
# Keeps a stroke on its own step, whatever the rounding.
_JUST_AFTER_BEATS = 1e-6
# The drums play through a rest of up to this many bars. A longer one ends the song.
LONGEST_BREAK_BARS = 4


class MelodyNote(Protocol):
    onset_s: float
    pitch: float
    velocity: int


def play_take(
    band: Band,
    spans: Sequence[ChordSpan],
    grid: BeatGrid,
    notes: Sequence[MelodyNote],
    sections: Sequence[tuple[float, str]] = (),
) -> list[NoteEvent]:
    """Play each chord under the lowest melody note over it. `sections` are (seconds, name)."""
    onsets_s, heard, events = [note.onset_s for note in notes], 0, []
    marks = [(_beat(grid, time_s), name) for time_s, name in sections]
    for song in _songs([span for span in spans if span.chord != NO_CHORD], grid):
        for span, cue in _cued(song, grid) if band.has_groove else ((s, Cue()) for s in song):
            first = max(bisect.bisect_right(onsets_s, span.start_s) - 1, 0)
            over = notes[first : max(bisect.bisect_left(onsets_s, span.end_s), first + 1)]
            lowest = min((note.pitch for note in over), default=None)
            if not band.has_groove:
                events += band.advance(span.start_s, grid.position(span.start_s), wait=True)
            events += band.play(span.chord, span.start_s, lowest)
            start, end = np.rint(grid.beats_at([span.start_s, span.end_s]) * STEPS_PER_BEAT)
            beats = np.arange(start, end) / STEPS_PER_BEAT + _JUST_AFTER_BEATS
            for time_s in grid.seconds_at(beats).tolist():
                while heard < len(notes) and onsets_s[heard] <= time_s:
                    band.hear(notes[heard].velocity)
                    heard += 1
                position = grid.position(time_s)
                events += band.advance(time_s, position, cue=_within(cue, marks, position.beat))
            if not band.has_groove:
                events += band.flush(span.end_s)
        events += band.flush(span.end_s)
    return events


def _beat(grid: BeatGrid, time_s: float) -> float:
    """The beat at `time_s` as `grid.position` counts it, to the nearest step."""
    return round(grid.position(time_s + _JUST_AFTER_BEATS).beat * STEPS_PER_BEAT) / STEPS_PER_BEAT


def _songs(spans: Sequence[ChordSpan], grid: BeatGrid) -> Iterator[list[ChordSpan]]:
    # A break must have room for an ending and a count-in, however fast the bars go by.
    bar_s = grid.beats_per_bar * 60 / grid.bpm
    longest_s, first = max(LONGEST_BREAK_BARS * bar_s, 3 * bar_s + LAST_CHORD_S), 0
    for last, span in enumerate(spans, 1):
        if last == len(spans) or spans[last].start_s - span.end_s > longest_s:
            yield list(spans[first:last])
            first = last


def _cued(song: Sequence[ChordSpan], grid: BeatGrid) -> Iterator[tuple[ChordSpan, Cue]]:
    """Yield the chords with a bar before them, the rests between, and time for the last to ring."""
    bar, bar_s = grid.beats_per_bar, grid.beats_per_bar * 60 / grid.bpm
    start = math.ceil(_beat(grid, song[0].start_s) / bar) * bar
    end = math.ceil(_beat(grid, song[-1].end_s) / bar) * bar
    lead_in = (start - _beat(grid, song[0].start_s)) - bar
    time_s = max(float(grid.seconds_at(grid.beats_at(song[0].start_s) + lead_in)), 0.0)
    known = Cue(start_beat=start, end_beat=max(end, start + bar))
    for span, after in zip(song, [*song[1:], None], strict=True):
        if span.start_s - time_s > _JUST_AFTER_BEATS:
            cue = known._replace(next_chord=span.chord, change_beat=_beat(grid, span.start_s))
            yield ChordSpan(time_s, span.start_s, NO_CHORD), cue
        if after:
            change_beat = _beat(grid, after.start_s)
            yield span, known._replace(next_chord=after.chord, change_beat=change_beat)
        else:
            yield span._replace(end_s=span.end_s + bar_s + LAST_CHORD_S), known
        time_s = span.end_s


def _within(cue: Cue, marks: Sequence[tuple[float, str]], beat: float) -> Cue:
    """Add the section that `beat` lies in, and the next."""
    index = bisect.bisect_right(marks, beat, key=lambda mark: mark[0])
    if index:
        cue = cue._replace(section_beat=marks[index - 1][0], section=marks[index - 1][1])
    if index < len(marks):
        cue = cue._replace(next_section_beat=marks[index][0], next_section=marks[index][1])
    return cue
