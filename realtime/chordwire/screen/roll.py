"""The scrolling piano roll: two pitches to a line of text, with the present at the right."""

import math
from functools import cache
from itertools import groupby

from rich.segment import Segment
from rich.style import Style

from chordwire.music.names import MIDDLE_C
from chordwire.screen.palette import BACKGROUND, BLUE, CYAN, PLAIN, WHITE, Row
from chordwire.screen.view import View

# A sixteenth note at 120 BPM.
COLUMN_S = 0.125

_LABEL_COLUMNS = 4


class Roll:
    """Keeps the player's notes in sight, moving only when one would fall off the edge."""

    def __init__(self) -> None:
        self._lowest = MIDDLE_C - 5
        self._semitones_per_lane = 1
        self._drawn: tuple[object, ...] = ()
        self._rows: list[Row] = []

    def draw(self, view: View, width: int, height: int) -> list[Row]:
        now = int(view.snapshot.time_s / COLUMN_S)
        newest_ended = view.ended[-1] if view.ended else None
        state = now, view.sounding, newest_ended, width, height
        if state != self._drawn and height:
            self._drawn = state
            self._rows = self._draw(view, now, width - _LABEL_COLUMNS, 2 * height)
        return self._rows

    def _draw(self, view: View, now: int, columns: int, lanes: int) -> list[Row]:
        first = now - columns + 1
        strokes = [s for s in view.ended if (s.end_s or 0) > first * COLUMN_S] + view.sounding
        self._follow([stroke.note for stroke in strokes if view.is_played(stroke)], lanes)
        grid = [[BACKGROUND] * columns for _ in range(lanes)]
        # A line of text covers several pitches, so it is named after the one played last.
        labels: dict[int, int] = {}
        for stroke in sorted(strokes, key=view.is_played):
            lane = (stroke.note - self._lowest) // self._semitones_per_lane
            if not 0 <= lane < lanes:
                continue
            start = min(int(stroke.start_s / COLUMN_S), now) - first
            end = columns if stroke.end_s is None else int(stroke.end_s / COLUMN_S) - first
            colour = BLUE
            if view.is_played(stroke):
                colour, labels[lane // 2] = CYAN, stroke.note
            for column in range(max(start, 0), min(max(end, start + 1), columns)):
                # A white head keeps repeated notes apart.
                grid[lane][column] = WHITE if colour == CYAN and column == start else colour
        rows = []
        for lane in range(lanes - 2, -1, -2):
            label = view.note_name(labels[lane // 2]) if lane // 2 in labels else ""
            runs = groupby(zip(grid[lane + 1], grid[lane], strict=True))
            cells = (_cells(upper, lower, len(list(run))) for (upper, lower), run in runs)
            rows.append([Segment(label.ljust(_LABEL_COLUMNS), PLAIN), *cells])
        return rows

    def _follow(self, notes: list[int], lanes: int) -> None:
        if not notes:
            return
        low, high = min(notes), max(notes)
        needed = math.ceil((high - low + 1) / lanes)
        span = lanes * needed
        in_sight = self._lowest <= low and high < self._lowest + span
        if needed != self._semitones_per_lane or not in_sight:
            self._semitones_per_lane = needed
            self._lowest = max(low - (span - (high - low + 1)) // 2, 0)


def _cells(upper: str, lower: str, count: int) -> Segment:
    if upper == BACKGROUND:
        return Segment((" " if lower == BACKGROUND else "▄") * count, _style(lower, upper))
    return Segment(("█" if lower == upper else "▀") * count, _style(upper, lower))


@cache
def _style(ink: str, paper: str) -> Style:
    return Style(color=ink, bgcolor=paper)
