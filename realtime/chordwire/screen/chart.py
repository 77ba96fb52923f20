"""The song's chart, with a cursor on the bar that is being played."""

import bisect
import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from rich.cells import set_cell_size
from rich.segment import Segment

from chordwire.music.chart import SAME_CHORD, line_starts
from chordwire.screen.palette import ACCENT, GOOD, LIT, PLAIN, STRONG, Row
from chordwire.screen.panels import cut_text
from chordwire.screen.view import View

_BARS_PER_LINE = 4
_MARGIN = 5  # for a bar's number
_NARROWEST_BAR = 10
_STATES = {
    "counting": "counting in",
    "ended": "ended; enter starts it again",
    "waiting": "enter starts it",
}


def chart(view: View, width: int, height: int) -> list[Row]:
    """The title and the state, and then the lines from the cursor's on."""
    song, place = view.snapshot.status["chart"], view.snapshot.status["song"]
    count = _BARS_PER_LINE if width >= _MARGIN + _BARS_PER_LINE * _NARROWEST_BAR else 2
    names = {section["bar"]: section["name"] for section in song["sections"]}
    starts = line_starts(len(song["bars"]), names, song["has_pickup"], count)
    line = bisect.bisect_right(starts, place["bar"]) - 1
    # With room to spare the line before stays in sight, so that the eye does not lose its place.
    first = max(line - (height >= 5 * (1 + bool(song["words"]))), 0)
    cell = max((width - _MARGIN - 1) // count - 1, 1)
    rows = [_title(song, place, width)]
    for low, high in pairwise([*starts, len(song["bars"])][first : first + height + 1]):
        if names.get(low) and low > place["bar"]:
            rows.append([Segment(" " * _MARGIN + cut_text(names[low], width - _MARGIN), ACCENT)])
        rows.append(_chords(song, place, range(low, high), cell))
        if any(words := song["words"][low:high]):
            texts = (set_cell_size("  " + cut_text(text, cell - 1), cell + 1) for text in words)
            rows.append([Segment(" " * _MARGIN + "".join(texts), PLAIN)])
    return rows[:height]


def _title(song: Mapping[str, Any], place: Mapping[str, Any], width: int) -> Row:
    state = _STATES.get(place["state"], f"bar {place['bar'] + 1} of {len(song['bars'])}")
    if place["state"] == "waiting" and song["has_melody"]:
        state = "sing, or enter plays it from the top"
    loop = f", looping {place['loop'][0] + 1}-{place['loop'][1]}" if place["loop"] else ""
    right = f"  {state}{loop}"
    section = cut_text(f"  {place['section']}" if place["section"] else "", width // 4)
    title = cut_text(song["title"], max(width - len(right) - len(section), 0))
    return [Segment(title, STRONG), Segment(section, ACCENT), Segment(right, PLAIN)]


def _chords(song: Mapping[str, Any], place: Mapping[str, Any], bars: range, cell: int) -> Row:
    loop = range(*place["loop"]) if place["loop"] else range(len(song["bars"]))
    row = [Segment(f"{bars[0] + 1:>{_MARGIN - 1}} ", PLAIN)]
    for bar in bars:
        cells = song["bars"][bar]
        text = " ".join(name.ljust(math.floor((cell - 1) / len(cells)) - 1) for name in cells)
        if len(text) >= cell:
            text = " ".join(name for name in cells if name != SAME_CHORD)
        is_here = bar == place["bar"] and place["state"] != "ended"
        lit = LIT if place["state"] == "playing" else GOOD
        style = lit if is_here else STRONG if bar in loop else PLAIN
        text = (">" if is_here else " ") + cut_text(text, cell - 1)
        row += [Segment("│", PLAIN), Segment(set_cell_size(text, cell), style)]
    return [*row, Segment("│", PLAIN)]
