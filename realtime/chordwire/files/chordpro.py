"""Writes a lead sheet's chords as ChordPro, with a dot for each beat that a chord goes on."""

import re

from chordwire.music.chords import NO_CHORD
from chordwire.music.keys import note_name
from chordwire.music.notation import BEAT_TICKS, Bar, LeadSheet

CHORDPRO_SUFFIXES = (".cho", ".chopro", ".chordpro", ".crd")

_BARS_PER_LINE = 4
# What would end a directive, or cannot be saved.
_NOT_IN_A_TITLE = re.compile("[{}\x00-\x1f\x85\u2028\u2029\ud800-\udfff]")


def chordpro(sheet: LeadSheet) -> bytes:
    """Return the whole file, in lines such as `| [G] . . . | [C] . [D7] . |`."""
    lines = [f"{{title: {_NOT_IN_A_TITLE.sub(' ', sheet.title)}}}"]
    lines += [*_directives(sheet.bars[0]), f"{{tempo: {sheet.bpm:.0f}}}", ""]
    # A pickup stands on a line of its own, so that phrases of four bars line up.
    room = 1 if sheet.start > sheet.bars[0].start else _BARS_PER_LINE
    chord, cells = NO_CHORD, list[str]()
    for bar, following in zip(sheet.bars, [*sheet.bars[1:], sheet.bars[-1]], strict=True):
        beats = []
        for tick in range(bar.start, bar.end, BEAT_TICKS):
            chord = sheet.chords.get(tick, chord)
            is_named = tick in sheet.chords or tick == bar.start
            beats.append(f"[{chord.symbol_in(bar.key)}]" if is_named else ".")
        cells.append(" ".join(beats))
        changes = [line for line in _directives(following) if line not in _directives(bar)]
        if len(cells) == room or changes or following is bar:
            lines += [f"| {' | '.join(cells)} |", *changes]
            room, cells = _BARS_PER_LINE, []
    return "\n".join([*lines, ""]).encode()


def _directives(bar: Bar) -> list[str]:
    key = note_name(bar.key.tonic, bar.key) + "m" * bar.key.minor
    return [f"{{key: {key}}}", f"{{time: {bar.signature}}}"]
