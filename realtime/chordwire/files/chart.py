"""A chord chart in plain text."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from chordwire.music.chords import NO_CHORD, ChordSpan
from chordwire.music.grid import BeatGrid
from chordwire.music.keys import Key
from chordwire.music.meter import Meter

BARS_PER_LINE = 4
SAME_CHORD = "."


def main_key(spans: Sequence[ChordSpan]) -> Key | None:
    """Return the key that lasts longest."""
    lasting: dict[Key, float] = defaultdict(float)
    for span in spans:
        if span.key:
            lasting[span.key] += span.end_s - span.start_s
    return max(lasting, key=lasting.__getitem__, default=None)


def heading(spans: Sequence[ChordSpan], grid: BeatGrid, meter: Meter) -> str:
    """Such as "G major, 3/4, 93 BPM"."""
    key = main_key(spans)
    return f"{key.name + ', ' if key else ''}{meter}, {grid.bpm:.0f} BPM"


def chart(spans: Sequence[ChordSpan], grid: BeatGrid) -> str:
    """Return lines such as "0:08 | G . . . | C . D7 . |", each after the time when it starts.

    A chord is written on the nearest beat. A pickup bar stands on a line of its own, so that
    phrases of four bars line up.
    """
    if not spans:
        return ""
    edges = np.rint(grid.beats_at([span[:2] for span in spans])).astype(np.intp).clip(0)
    end = max(int(edges.max()), 1)
    names = [NO_CHORD.symbol] * (end + grid.beats_per_bar)
    for span, (start, stop) in zip(spans, edges.tolist(), strict=True):
        names[start:stop] = [span.chord.symbol_in(span.key)] * (stop - start)
    downbeats = [
        *grid.downbeats[:-1].tolist(),
        *range(grid.downbeats[-1], len(names), grid.beats_per_bar),
    ]
    bars = [(a, b) for a, b in pairwise(downbeats) if b > edges[0, 0] and a < end]
    if not bars:
        return ""
    names[end:] = [names[end - 1]] * grid.beats_per_bar
    cells = [_bar(names[start:stop]) for start, stop in bars]
    width = max(map(len, cells))
    has_pickup = 2 * int(edges[0, 0]) >= sum(bars[0])
    breaks = sorted({0, *range(has_pickup, len(bars), BARS_PER_LINE), len(bars)})
    lines = []
    for first, last in pairwise(breaks):
        minutes, seconds = divmod(max(int(grid.seconds_at(bars[first][0])), 0), 60)
        line = " | ".join(cell.ljust(width) for cell in cells[first:last])
        lines.append(f"{minutes:3}:{seconds:02} | {line} |")
    return "\n".join(lines)


def _bar(names: list[str]) -> str:
    later = (SAME_CHORD if name == before else name for before, name in pairwise(names))
    return " ".join([names[0], *later])
