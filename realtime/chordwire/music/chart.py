"""A song's bars as a chart spells them."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from chordwire.music.song import Section, Song

SAME_CHORD = "."
OPEN = "?"
# The version of a stored chart. One with no such line is older, or was typed.
FORMAT = 1
FORMAT_LINE = f"# Chordwire chart, format {FORMAT}"


class Chart(NamedTuple):
    """Each bar has a cell for each beat, or each half of one: a chord, `SAME_CHORD` or `OPEN`."""

    title: str
    key: str
    meter: str
    bpm: float | None
    bars: tuple[tuple[str, ...], ...]
    sections: tuple[Section, ...]
    words: tuple[str, ...]  # for each bar, or none
    has_melody: bool
    has_pickup: bool  # the first bar only leads to the second


def line_starts(bars: int, sections: Iterable[int], has_pickup: bool, per_line: int) -> list[int]:
    """Return the first bar of each line. A section starts one, and a pickup has its own."""
    edges = sorted({0, int(has_pickup), *sections, bars})
    return [bar for first, last in pairwise(edges) for bar in range(first, last, per_line)]


def chart_of(song: Song, semitones: int = 0) -> Chart:
    """Return the chart, `semitones` above the written key."""
    halved = {song.bar_at(span.start) for span in song.chords if abs(span.start % 1 - 0.5) < 0.2}
    spelt: dict[object, str] = {}
    bars = []
    for number, (start, end) in enumerate(pairwise(song.bar_lines)):
        count = max(math.ceil(end - start - 0.01), 1) * (2 if number in halved else 1)
        key, names = song.key_at(start).transposed(semitones), []
        for cell in range(count):
            chord = song.chord_at(start + (cell + 0.5) * (end - start) / count)
            if (chord, key) not in spelt:
                spelt[chord, key] = chord.transposed(semitones).symbol_in(key) if chord else OPEN
            names.append(spelt[chord, key])
        later = (SAME_CHORD if name == before else name for before, name in pairwise(names))
        bars.append((names[0], *later))
    starts = [span.start for span in song.chords if span.chord.intervals][:1]
    opening = min([*starts, *song.melody[:1, 0]], default=0.0)
    return Chart(
        title=song.title,
        key=song.key.transposed(semitones).name,
        meter=str(song.meter),
        bpm=song.bpm,
        bars=tuple(bars),
        sections=song.sections,
        words=song.words,
        has_melody=bool(len(song.melody)),
        has_pickup=bool(song.bar_lines[1] <= 2 * opening < 2 * song.bar_lines[1]),
    )
