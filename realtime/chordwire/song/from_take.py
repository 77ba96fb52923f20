"""Between a take, in seconds, and a song, in beats."""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from chordwire.kernel import Doubles
from chordwire.music.chords import NO_CHORD, ChordSpan
from chordwire.music.grid import BeatGrid
from chordwire.music.keys import Key
from chordwire.music.meter import Meter
from chordwire.music.song import Section, Song, WrittenChord

# A note this little before a bar line was meant to be on it.
_EARLY_BEATS = 0.2


def song_of_take(
    title: str,
    spans: Sequence[ChordSpan],
    grid: BeatGrid,
    meter: Meter,
    notes: Doubles | None = None,
    sections: Sequence[tuple[float, str]] = (),
) -> Song:
    """Return the bars that hold `spans`, which must not be empty. A chord takes the nearest beat.

    `notes` has rows of onset and offset in seconds, and pitch, one note at a time. `sections` are
    seconds and names.
    """
    edges = np.rint(grid.beats_at([span[:2] for span in spans])).astype(np.intp).clip(0)
    first, last = int(edges[0, 0]), max(int(edges.max()), int(edges[0, 0]) + 1)
    size = grid.beats_per_bar
    downbeats = [*grid.downbeats[:-1].tolist(), *range(grid.downbeats[-1], last + size, size)]
    bars = [(start, end) for start, end in pairwise(downbeats) if end > first and start < last]
    start, end = bars[0][0], bars[-1][1]
    chords, opening_key = [NO_CHORD] * (end - start), spans[0].key or Key(0)
    keys = {0: opening_key}
    for span, (low, high) in zip(spans, (edges - start).tolist(), strict=True):
        high = end - start if span is spans[-1] else high
        chords[low:high] = [span.chord] * (high - low)
        if span.key and span.key != keys[max(keys)]:
            keys[low] = span.key
    changes = [n for n, chord in enumerate(chords) if not n or chord != chords[n - 1]]
    melody = np.zeros((0, 3))
    if notes is not None:
        onsets, offsets = grid.beats_at(notes[:, :2].T) - start
        inside = (onsets > -_EARLY_BEATS) & (onsets < end - start)
        onsets, offsets = onsets.clip(0), offsets.clip(0, end - start)
        melody = np.column_stack([onsets, offsets - onsets, notes[:, 2]])[inside]
    seconds = grid.seconds_at([low for low, _ in bars]).clip(0).astype(int)
    lines = [low for low, _ in bars]
    named = {
        bisect(lines, grid.beats_at(time_s) + _EARLY_BEATS) - 1: name for time_s, name in sections
    }
    return Song(
        title=title,
        bars=np.array([low - start for low, _ in bars], np.float64),
        end=float(end - start),
        chords=tuple(
            WrittenChord(low, high - low, chords[low])
            for low, high in pairwise([*changes, len(chords)])
        ),
        keys=tuple(keys.items()),
        meter=meter,
        bpm=grid.bpm,
        melody=melody,
        sections=tuple(Section(bar, name) for bar, name in named.items() if bar >= 0),
        stamps=tuple(enumerate(seconds.tolist())),
    )


def grid_of(song: Song, bpm: float) -> BeatGrid:
    """Return the song's bars at a steady tempo, from time 0."""
    bars = [np.arange(start, end - 0.01) for start, end in pairwise(song.bar_lines)]
    beats = np.r_[np.concatenate(bars), song.end]
    places = np.r_[np.concatenate([np.arange(len(bar)) for bar in bars]), 0]
    size = song.beats_per_bar
    return BeatGrid(beats * 60 / bpm, places % size, size, song.compound)
