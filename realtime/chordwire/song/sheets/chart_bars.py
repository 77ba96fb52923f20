"""A chart's line of bars, such as "|: C . G/B . | % | Am F :| x3"."""

import re
from dataclasses import replace

from chordwire.errors import ChordwireError
from chordwire.music.chart import OPEN
from chordwire.music.chords import Chord
from chordwire.music.meter import Meter
from chordwire.song.sheets.bars import Bar, ending_numbers
from chordwire.song.sheets.piece import check_size, checked_meter
from chordwire.song.sheets.symbols import parse_slash_symbol

SAME_CHORD = (".", "/", "-")
# A bar line, with its repeat dots, the dot of a final bar and the number of an ending.
BAR_LINE = re.compile(r"(:?\|+(?::|\]|\.(?=\s|$)(?!.*\|)|\d(?:,\d)*[.>]?(?![\d/]))?)")
TIMES = re.compile(
    r"\(?(?:[x\u00d7] ?(\d{1,2})|(\d{1,2}) ?[x\u00d7]|repeat (\d{1,2}) times)\)?", re.I
)
_METER = re.compile(r"\(?(\d{1,2})/(\d{1,2})\)?")
# Words after the last bar line, such as "(softly)". A repeat that is not understood is no remark.
_REMARK = re.compile(r"\((?!.*(?:repeat|twice|times))[a-z ]{4,}\)", re.I)
# Word processors make one sign of three full stops.
_SIGNS = str.maketrans({"\u2026": "...", "\u2013": "-", "\u2014": "-", "\u00b7": "."})


def cells_of(text: str) -> list[str]:
    """Cut what stands in a bar into chords and signs, also where dots are typed with no spaces."""
    cells = []
    for word in text.translate(_SIGNS).split():
        word = word[1:-1] if word[0] + word[-1] == "[]" else word.rstrip("*,") or word
        if parse_slash_symbol(word):
            cells.append(word)
        else:
            cells += re.findall(
                r"N\.C\.|\.|^-|(?<=-)-|/(?![A-Ga-g\d])|(?:[^./]|/(?=[A-Ga-g\d]))+", word
            )
    return cells


def symbol_of(word: str) -> Chord:
    """Return the chord, or raise."""
    if (symbol := parse_slash_symbol(word)) is None:
        hint = "write B for H" if word[0] == "H" else "write it like C, F#m7 or Bb/D"
        raise ChordwireError(f"{word[:24]!r} is not a chord: {hint}")
    return symbol


def times_in(text: str) -> int | None:
    """Read "x3" or "repeat 3 times"."""
    found = TIMES.search(text)
    return max(int(found[1] or found[2] or found[3]), 1) if found else None


class Bars:
    """The bars of a chart so far, and what holds for the next one."""

    def __init__(self) -> None:
        self.bars: list[Bar] = []
        self.next = Bar()  # gathers the signs that come before its chords
        self.semitones = 0  # from the written chords to those that sound
        self.bpm: float | None = None  # a tempo that the next bar brings
        self._sounding: Chord | None = None
        self._copies: list[Bar] = []  # what a sign for two bars still has to repeat

    def add(self, cells: list[str], *, meter: Meter | None = None, words: str = "") -> None:
        """Add a bar that its cells divide evenly. One with no cells is left open."""
        if cells and (stated := _METER.fullmatch(cells[0])):
            meter, cells = checked_meter(int(stated[1]), int(stated[2])), cells[1:]
        meter = meter or self.next.meter
        if cells and cells[0] in ("%", "%%"):
            if len(cells[0]) > len(self.bars):
                raise ChordwireError(f"{cells[0]!r} has no bar before it to repeat")
            self._copies = self.bars[-len(cells[0]) :]
        elif any(cell not in SAME_CHORD for cell in cells):
            self._copies = []
        if self._copies:
            source = self._copies.pop(0)
            self._append(source.meter, list(source.chords), words)
            return
        chords: list[tuple[float, Chord | None]] = []
        for offset, cell in zip(_offsets(cells or [OPEN], meter), cells or [OPEN], strict=True):
            if cell not in SAME_CHORD:
                chords.append(
                    (offset, None if cell == OPEN else symbol_of(cell).transposed(self.semitones))
                )
            elif not chords:
                chords.append((offset, self._sounding))
        self._append(meter, chords, words)

    def add_line(self, text: str, *, cut_short: bool = False) -> None:
        """Add the bars of a line. With `cut_short`, a bar with too few beats is that short."""
        pieces = BAR_LINE.split(text)
        first, times = len(self.bars), None
        if TIMES.fullmatch(pieces[-1].strip()):
            times = times_in(pieces.pop())
        elif _REMARK.fullmatch(pieces[-1].strip()) and not parse_slash_symbol(pieces[-1]):
            pieces.pop()
        closed = False
        for index, piece in enumerate(pieces):
            if index % 2:
                closed = self._bar_line(piece)
            elif (cells := cells_of(piece)) or (0 < index < len(pieces) - 1 and not closed):
                meter = self.next.meter
                short = cut_short and "." in cells and len(cells) < meter.beats_per_bar
                count = len(cells) * meter.numerator // meter.beats_per_bar
                self.add(cells, meter=meter._replace(numerator=count) if short else None)
        if times and closed:
            self.bars[-1].plays = times
        elif times:
            self.repeat(self.bars[first:], times - 1)

    def repeat(self, bars: list[Bar], times: int = 1) -> None:
        """Add copies of `bars`."""
        check_size(bars=len(self.bars) + times * len(bars))
        for turn in range(times):
            for index, bar in enumerate(bars):
                name = self.next.letter if index == turn == 0 else ""
                self.bars.append(replace(bar, letter=name, tempos=[], opens_section=not index))
                self._sounding = bar.chords[-1][1]
                self.next = Bar(meter=self.next.meter, key=self.next.key)

    def _bar_line(self, line: str) -> bool:
        """Take its signs, and return whether it closes a repeat."""
        if line[0] == ":" and self.bars:
            self.bars[-1].plays = 2
        if line != "|":
            self.next.endings = ending_numbers(line)
            self.next.opens_repeat |= line[-1] == ":"
        return line[0] == ":"

    def _append(self, meter: Meter, chords: list[tuple[float, Chord | None]], words: str) -> None:
        bar = replace(self.next, length=meter.quarters, meter=meter, chords=chords)
        bar.verses = [words] if words else []
        if self.bpm:
            bar.tempos, self.bpm = [(0.0, self.bpm * self.next.meter.quarters_per_beat)], None
        self.bars.append(bar)
        self._sounding = chords[-1][1]
        self.next = Bar(meter=self.next.meter, key=bar.key, endings=bar.endings)


def _offsets(cells: list[str], meter: Meter) -> list[float]:
    """Return where each cell starts. Bare chords that do not divide the bar favour the first."""
    count, beats = len(cells), meter.beats_per_bar
    if beats % count == 0 or count % beats == 0:
        return [index * meter.quarters / count for index in range(count)]
    if count > beats or any(cell in SAME_CHORD for cell in cells):
        raise ChordwireError(
            f"the bar {' '.join(cells)[:40]!r} has {count} beats, where {meter} has {beats}: "
            f"mend it, or start it with its own metre, such as {count}/{meter.denominator}"
        )
    return [0.0] + [(beats - count + n) * meter.quarters_per_beat for n in range(1, count)]
