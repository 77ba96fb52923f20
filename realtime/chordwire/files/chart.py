"""Writing a chord chart in plain text. `song.sheets.chart` reads it back."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from chordwire.music.chart import FORMAT_LINE, chart_of, line_starts
from chordwire.music.chords import ChordSpan
from chordwire.music.keys import Key
from chordwire.music.song import Song

BARS_PER_LINE = 4


def main_key(spans: Sequence[ChordSpan]) -> Key | None:
    """Return the key that lasts longest."""
    lasting: dict[Key, float] = defaultdict(float)
    for span in spans:
        if span.key:
            lasting[span.key] += span.end_s - span.start_s
    return max(lasting, key=lasting.__getitem__, default=None)


def chart_text(song: Song) -> str:
    """Return the title, a heading such as "G major, 3/4, 93 BPM", the format and the bars.

    A line such as "0:08 | G . . | C . D7 |" starts with its time in the recording. A pickup bar
    stands on a line of its own, so that phrases of four bars line up.
    """
    chart, stamps = chart_of(song), dict(song.stamps)
    names = {section.bar: section.name for section in song.sections}
    cells = []
    for bar, (start, end) in zip(chart.bars, pairwise(song.bar_lines), strict=True):
        count = round((end - start) * song.meter.numerator / song.beats_per_bar)
        own_meter = [f"{count}/{song.meter.denominator}"] * (count != song.meter.numerator)
        cells.append(" ".join([*own_meter, *bar]))
    width = max(map(len, cells))
    heading = f"{chart.key}, {chart.meter}" + (f", {song.bpm:.0f} BPM" if song.bpm else "")
    lines = [song.title, heading, FORMAT_LINE]
    starts = line_starts(len(cells), names, chart.has_pickup, BARS_PER_LINE)
    for first, last in pairwise([*starts, len(cells)]):
        lines += [f"[{names[first]}]"] if names.get(first) else []
        stamp = "{:3}:{:02} ".format(*divmod(stamps[first], 60)) if first in stamps else ""
        lines.append(f"{stamp}| {' | '.join(cell.ljust(width) for cell in cells[first:last])} |")
    return "\n".join(lines) + "\n"
