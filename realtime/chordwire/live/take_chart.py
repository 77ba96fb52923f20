"""The chords of a take, in the bars that its file has."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from chordwire.files.midi_writer import Tempo
from chordwire.music.chords import Chord, ChordSpan
from chordwire.music.grid import BeatGrid
from chordwire.music.keys import Key
from chordwire.music.meter import Meter
from chordwire.music.song import Song
from chordwire.song.from_take import song_of_take

Change = tuple[float, Chord, Key | None]


def song_played(
    title: str, changes: Sequence[Change], tempos: Sequence[Tempo], end_s: float
) -> Song | None:
    """Return the chords from the first to the last that sounded, or None if none did."""
    stops_s = [*(time_s for time_s, *_ in changes[1:]), end_s]
    spans = [
        ChordSpan(start_s, stop_s, chord, key)
        for (start_s, chord, key), stop_s in zip(changes, stops_s, strict=False)
        if chord.intervals and stop_s > start_s
    ]
    if not spans:
        return None
    bars: list[tuple[float, float, Meter]] = []
    for tempo, stop_s in zip(tempos, [*(t.start_s for t in tempos[1:]), None], strict=True):
        bar_s = 60 / tempo.bpm * tempo.meter.beats_per_bar
        stop_s = (
            tempo.start_s + bar_s * (max(end_s - tempo.start_s, 0) // bar_s + 1)
            if stop_s is None
            else stop_s
        )
        if stop_s > tempo.start_s:
            lines_s = np.linspace(
                tempo.start_s, stop_s, max(round((stop_s - tempo.start_s) / bar_s), 1) + 1
            )
            bars += ((low, high, tempo.meter) for low, high in pairwise(lines_s.tolist()))
    heard = [bar for bar in bars if bar[1] > spans[0].start_s and bar[0] < spans[-1].end_s] or bars
    # The file fills the time between two whole bars with an odd one in sixteenths.
    meters = Counter(meter for *_, meter in heard if meter.denominator < 16)
    meter = meters.most_common(1)[0][0] if meters else tempos[-1].meter
    usual_s = [high - low for low, high, own in heard if own == meter] or [
        bars[-1][1] - bars[-1][0]
    ]
    size = meter.beats_per_bar
    beat_s = float(np.median(usual_s)) / size
    times_s, places = [], []
    for low, high, own in bars:
        beats = size if own == meter else max(round((high - low) / beat_s), 1)
        times_s += np.linspace(low, high, beats, endpoint=False).tolist()
        places += [beat % size for beat in range(beats)]
    grid = BeatGrid(np.array([*times_s, bars[-1][1]]), np.array([*places, 0]), size)
    return replace(song_of_take(title, spans, grid, meter), bpm=60 / beat_s)
