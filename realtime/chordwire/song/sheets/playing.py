"""Lay written bars end to end: repeats played, ties joined, pickups put before a downbeat."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

import numpy as np

from chordwire.errors import ChordwireError
from chordwire.music.chords import Chord
from chordwire.music.song import Section, WrittenChord
from chordwire.song.sheets.bars import Bar, play_order
from chordwire.song.sheets.piece import (
    FASTEST_TEMPO,
    NOTE,
    SAME_TIME_QUARTERS,
    SLOWEST_TEMPO,
    Notes,
    Piece,
    check_size,
)

# A symbol that would last longer than this stands before a passage that nobody labelled.
_LONGEST_CHORD_BARS = 8
_MIDI_PITCHES = range(128)


def play_through(title: str, bars: list[Bar], parts: list[str], warnings: Iterable[str]) -> Piece:
    """Return the piece that `bars` spell."""
    if not any(bar.notes or bar.chords for bar in bars):
        raise ChordwireError("it holds no pitched notes and no chords")
    remarks = list(dict.fromkeys(warnings))
    order = play_order(bars)
    if order is None:
        order = list(range(len(bars)))
        remarks.append("its repeats cannot be followed, so it is read as written")
    played = [bars[index] for index in order]
    check_size(
        notes=sum(len(bar.notes) + len(bar.chords) + len(bar.tempos) for bar in played),
        quarters=sum(max(bar.length, bar.meter.quarters) for bar in played),
    )
    placed, downbeats, end = _place(played, order)
    tempos = [
        (max(start + offset, 0), rate)
        for start, bar in placed
        for offset, rate in bar.tempos
        if SLOWEST_TEMPO <= rate <= FASTEST_TEMPO
    ]
    lines = [start for start, _ in downbeats]
    return Piece(
        title=" ".join(title.split()),
        notes=_join_ties(placed),
        parts=tuple(parts),
        chords=tuple(_chord_spans(placed, end)),
        bar_lines=np.array([*lines, end]),
        meters=tuple(bar.meter for _, bar in downbeats),
        written_keys=tuple(bar.key for _, bar in downbeats),
        tempos=np.array(sorted(tempos)).reshape(-1, 2),
        warnings=tuple(remarks),
        sections=tuple(_sections(placed, order, lines)),
        words=_words(placed, order, lines),
    )


_Placed = list[tuple[float, Bar]]


def _place(played: list[Bar], order: list[int]) -> tuple[_Placed, _Placed, float]:
    """Return where each bar starts, where each downbeat falls, and the end.

    Two short bars that fit into one, as around a repeat sign, share a downbeat. Any other short
    bar is filled with silence: in front if it opens a section, and otherwise behind.
    """
    placed: _Placed = []
    downbeats: _Placed = []
    filled, end = 0.0, 0.0
    for turn, (index, bar) in enumerate(zip(order, played, strict=True)):
        if downbeats and bar.length <= end - filled + SAME_TIME_QUARTERS:
            start = filled
        else:
            downbeats.append((end, bar))
            room = max(bar.meter.quarters - bar.length, 0.0)
            opens = turn == 0 or index != order[turn - 1] + 1 or played[turn - 1].plays > 1
            leads_on = turn + 1 < len(played) and not bar.endings and bar.plays == 1
            before_section = leads_on and played[turn + 1].opens_repeat
            pickup = leads_on and (opens or bar.opens_section or bar.opens_repeat or before_section)
            start = end + (room if pickup else 0.0)
            end += bar.length + room
        placed.append((start, bar))
        filled = start + bar.length
    return placed, downbeats, end


def _sections(placed: _Placed, order: list[int], lines: list[float]) -> Iterator[Section]:
    """Yield the named and the marked-off passages. One with a pickup starts at its downbeat."""
    names: dict[int, str] = {}
    for turn, (start, bar) in enumerate(placed):
        jumped = turn > 0 and order[turn] <= order[turn - 1]
        if bar.letter or bar.opens_section or bar.opens_repeat or jumped:
            number = bisect_left(lines, start - SAME_TIME_QUARTERS)
            names[number] = bar.letter or names.get(number, "")
    return (Section(number, name) for number, name in names.items() if number < len(lines))


def _words(placed: _Placed, order: list[int], lines: list[float]) -> tuple[str, ...]:
    words, sung = [""] * len(lines), Counter[int]()
    for index, (start, bar) in zip(order, placed, strict=True):
        if bar.verses:
            words[bisect_right(lines, start) - 1] += bar.verses[sung[index] % len(bar.verses)]
            sung[index] += 1
    return tuple(text.strip() for text in words) if any(words) else ()


def _join_ties(placed: _Placed) -> Notes:
    rows: list[list[float]] = []
    held: dict[tuple[int, int], list[float]] = {}
    for bar_start, bar in placed:
        for note in sorted(bar.notes):
            if note.pitch not in _MIDI_PITCHES:
                raise ChordwireError(f"a note lies outside MIDI's range, at pitch {note.pitch}")
            start, voice = bar_start + note.offset, (note.part, note.pitch)
            row = held.get(voice)
            if row and abs(row[0] + row[1] - start) < SAME_TIME_QUARTERS:
                held.pop(voice)[1] += note.length
            else:
                row = [start, note.length, note.pitch, note.velocity, note.part]
                rows.append(row)
            if note.tied:
                held[voice] = row
    return np.array([tuple(row) for row in rows], dtype=NOTE)


def _chord_spans(placed: _Placed, end: float) -> Iterator[WrittenChord]:
    changes = [
        (start + at, chord, start, bar) for start, bar in placed for at, chord in _spread(bar)
    ]
    stops = [*(change[0] for change in changes), end][1:]
    for (start, chord, bar_start, bar), stop in zip(changes, stops, strict=True):
        if stop - start > _LONGEST_CHORD_BARS * bar.meter.quarters:
            stop = max(bar_start + bar.length, start + bar.meter.quarters)
        if chord is not None:
            yield WrittenChord(start, stop - start, chord)


def _spread(bar: Bar) -> Iterator[tuple[float, Chord | None]]:
    """Yield a bar's symbols; several over one note share the time until the next."""

    def place(symbol: tuple[float, Chord | None]) -> float:
        return symbol[0] if 0 <= symbol[0] < bar.length else 0.0 if symbol[0] < 0 else last

    # A symbol that is pushed past the bar line belongs to the bar's last moment.
    last = max(bar.length - 0.5, bar.length / 2)
    stacks = [
        (offset, [chord for chord, _ in groupby(chord for _, chord in symbols)])
        for offset, symbols in groupby(sorted(bar.chords, key=place), key=place)
    ]
    for (offset, chords), (stop, _) in pairwise([*stacks, (bar.length, [])]):
        for turn, chord in enumerate(chords):
            yield offset + (stop - offset) * turn / len(chords), chord
