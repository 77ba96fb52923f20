"""Bars as they are written, and the order in which a player goes through them."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from chordwire.music.chords import Chord
from chordwire.music.keys import Key
from chordwire.music.meter import Meter
from chordwire.song.sheets.piece import COMMON_TIME, check_size

_MARKS = {
    "da capo": re.compile(r"\bd\.? ?c\b|\bda ?capo", re.I),
    "dal segno": re.compile(r"\bd\.? ?s\b|\bdal ?segno", re.I),
    "fine": re.compile(r"^\W*(\d+x )?fine\W*$", re.I),
    "segno": re.compile(r"^\W*segno\W*$", re.I),
    "coda": re.compile(r"^\W*((to|da|al) ?)?coda\W*$", re.I),
}
_JUMPS = {"da capo", "dal segno"}


class WrittenNote(NamedTuple):
    """A note at `offset` quarter notes into its bar. `tied` joins it to the next one."""

    offset: float
    length: float
    pitch: int
    velocity: int
    part: int
    tied: bool


@dataclass
class Bar:
    """What stands between two bar lines, in all parts.

    A chord of None is a symbol that could not be read. `plays` is how often the passage that this
    bar closes is played. `endings` are the passes on which the bar is played; none means all.
    `opens_section` marks a double bar, to which a repeat without a start sign goes back, and
    `letter` names the section that starts here.
    """

    length: float = 0.0
    meter: Meter = COMMON_TIME
    key: Key | None = None
    notes: list[WrittenNote] = field(default_factory=list)
    chords: list[tuple[float, Chord | None]] = field(default_factory=list)
    tempos: list[tuple[float, float]] = field(default_factory=list)
    opens_repeat: bool = False
    opens_section: bool = False
    letter: str = ""
    plays: int = 1
    endings: frozenset[int] = frozenset()
    marks: set[str] = field(default_factory=set)
    verses: list[str] = field(default_factory=list)  # the words, for each time that it is sung


def marks_in(text: str) -> set[str]:
    """Return the signposts that a direction such as "D.S. al Coda" sets."""
    return {mark for mark, pattern in _MARKS.items() if pattern.search(text)}


def ending_numbers(text: str) -> frozenset[int]:
    """Read the passes of a numbered ending: "1", "1, 3" or "1-3"."""
    spans = re.findall(r"(\d{1,2})(?:-(\d{1,2}))?", text)
    return frozenset(n for low, high in spans for n in range(int(low), int(high or low) + 1))


def arranged(bars: list[Bar], plan: str) -> list[Bar] | None:
    """Return the lettered sections in the order of a plan such as "A2(BC)2", if it names all."""
    sections: dict[str, list[Bar]] = {"": []}
    letter = ""
    for bar in bars:
        letter = bar.letter or letter
        sections.setdefault(letter, []).append(bar)
    groups = [""]
    for sign, times in re.findall(r"([A-Z()])(\d{0,2})", plan):
        if sign == "(":
            groups.append("")
            continue
        last = groups.pop() if sign == ")" and len(groups) > 1 else sign
        check_size(bars=len(groups[-1]) + len(last) * int(times or 1))
        groups[-1] += last * int(times or 1)
    letters = ["", *groups[0]]
    if set(letters) != sections.keys():
        return None
    check_size(bars=sum(len(sections[letter]) for letter in letters))
    return [bar for letter in letters for bar in sections[letter]]


def play_order(bars: list[Bar]) -> list[int] | None:
    """Return the bars' indices as played, or None where the signs do not lead through them all."""
    last_passes = _last_passes(bars)
    order = _with_repeats(bars, last_passes)
    jump = next((index for index, bar in enumerate(bars) if bar.marks & _JUMPS), None)
    if jump in order and jump is not None:
        again = _after_jump(bars, jump, last_passes)
        if again is None:
            return None
        leave = len(order) - order[::-1].index(jump)
        order = order[:leave] + again + order[leave:]
    return order if len(set(order)) == len(bars) else None


def _last_passes(bars: list[Bar]) -> list[int]:
    """For each bar under an ending, the highest pass among that run of endings."""
    last = [max(bar.endings, default=0) for bar in bars]
    for index in range(len(bars) - 2, -1, -1):
        if last[index] and not bars[index + 1].opens_repeat:
            last[index] = max(last[index], last[index + 1])
    return last


def _with_repeats(bars: list[Bar], last_passes: list[int]) -> list[int]:
    order: list[int] = []
    index, start, turn, signed = 0, 0, 1, False
    while index < len(bars):
        bar = bars[index]
        if index != start and not bar.endings and bars[index - 1].endings:
            start, turn, signed = index, 1, False
        if turn == 1 and (bar.opens_repeat or (bar.opens_section and not (signed or bar.endings))):
            start, signed = index, bar.opens_repeat
        if bar.endings and turn not in bar.endings:
            index += 1
            continue
        order.append(index)
        check_size(bars=len(order))
        if bar.plays > 1 and turn < (max(last_passes[index], 2) if bar.endings else bar.plays):
            index, turn = start, turn + 1
            continue
        index += 1
        if bar.plays > 1 and not bar.endings:
            start, turn, signed = index, 1, False
    return order


def _after_jump(bars: list[Bar], jump: int, last_passes: list[int]) -> list[int] | None:
    """Return the bars from a D.C. or D.S. to the fine or coda sign, with last endings only."""
    signs = (index for index in range(jump + 1) if "segno" in bars[index].marks)
    start = next(signs, None) if "dal segno" in bars[jump].marks else 0
    if start is None:
        return None
    again = []
    for index in range(start, jump + 1):
        bar = bars[index]
        first_ending = bar.endings and max(last_passes[index], 2) not in bar.endings
        if first_ending and "fine" not in bar.marks:
            continue
        again.append(index)
        if bar.marks & {"fine", "coda"}:
            break
    return again
