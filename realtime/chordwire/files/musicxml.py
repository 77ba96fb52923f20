"""Writes a lead sheet as MusicXML 4.0."""

import bisect
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from chordwire.music.chords import Chord
from chordwire.music.keys import Key, note_name
from chordwire.music.notation import (
    BEAT_TICKS,
    Bar,
    LeadSheet,
    Staff,
    WrittenNote,
    signature_alter,
    spell,
    spelled_root,
    tied_values,
    triplet_beats,
)

MUSICXML_SUFFIXES = (".musicxml", ".xml")

_PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE score-partwise PUBLIC '
    '"-//Recordare//DTD MusicXML 4.0 Partwise//EN" "http://www.musicxml.org/dtds/partwise.dtd">\n'
)
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
# By length in quarter notes.
_TYPES = {
    Fraction(2) ** power: name
    for power, name in enumerate(
        ("64th", "32nd", "16th", "eighth", "quarter", "half", "whole", "breve"), -4
    )
}
_CLEFS = {
    "treble": ("G", 2, 0),
    "tenor": ("G", 2, -1),
    "bass": ("F", 4, 0),
    "double bass": ("F", 4, -1),
}
_ACCIDENTALS = {-1: "flat", 0: "natural", 1: "sharp"}
# Where the chord model's name is not the standard's.
_KINDS = {
    "dominant-seventh": "dominant",
    "minor-major": "major-minor",
    "augmented-ninth": "augmented-seventh",
    "minor-eleventh": "minor-11th",
    "dominant-eleventh": "dominant-11th",
    "major-thirteenth": "major-13th",
    "dominant-thirteenth": "dominant-13th",
}


class _Value(NamedTuple):
    """One written value of `whole`, which may be tied from several."""

    note: WrittenNote
    whole: WrittenNote
    towards: int | None  # the next note of the line
    quarters: Fraction  # as it looks, without its dot or its triplet
    dotted: bool
    triplet: bool


def musicxml(sheet: LeadSheet) -> bytes:
    """Return the whole file."""
    score = Element("score-partwise", version="4.0")
    _add(_add(score, "work"), "work-title", _NOT_IN_XML.sub(" ", sheet.title))
    _add(_add(_add(score, "identification"), "encoding"), "software", "Chordwire")
    listed = _add(_add(score, "part-list"), "score-part", id="P1")
    _add(listed, "part-name", sheet.instrument, **{"print-object": "no"})
    _add(_add(listed, "score-instrument", id="I1"), "instrument-name", sheet.instrument)
    _add(_add(listed, "midi-instrument", id="I1"), "midi-program", sheet.program + 1)
    part = _add(score, "part", id="P1")
    has_pickup = sheet.start > sheet.bars[0].start
    staves = [_bars_of(staff, sheet) for staff in sheet.staves]
    chord_ticks = sorted(sheet.chords)
    for index, (bar, *contents) in enumerate(zip(sheet.bars, *staves, strict=True)):
        measure = _add(part, "measure", number=str(index + 1 - has_pickup))
        _attributes(measure, sheet, bar, sheet.bars[index - 1] if index else None)
        if not index:
            measure.attrib |= {"implicit": "yes"} if has_pickup else {}
            _tempo(measure, sheet)
        for number, values in enumerate(contents, 1):
            if number > 1:
                _add(_add(measure, "backup"), "duration", bar.end - values[0].note.start)
            _staff(measure, sheet, bar, number, values, chord_ticks)
    _add(_add(measure, "barline", location="right"), "bar-style", "light-heavy")
    indent(score)
    return (_PROLOGUE + tostring(score, "unicode") + "\n").encode()


def _add(parent: Element, tag: str, content: object = None, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    element.text = None if content is None else str(content)
    return element


def _bars_of(staff: Staff, sheet: LeadSheet) -> Iterator[list[_Value]]:
    """Yield each bar's values, with rests between the notes."""
    triplets = set() if sheet.bars[0].meter.compound else triplet_beats(staff.notes)
    line, now = [], sheet.start
    for note in [*staff.notes, WrittenNote(sheet.bars[-1].end, sheet.bars[-1].end)]:
        line += [WrittenNote(now, note.start)] * (note.start > now) + [note]
        now = note.end
    ends = [note.end for note in line]
    for bar in sheet.bars:
        values = []
        for index in range(
            bisect.bisect_right(ends, bar.start), bisect.bisect_left(ends, bar.end) + 1
        ):
            whole, following = line[index], line[index + 1].pitches
            is_silent = not whole.pitches and whole.start <= bar.start and bar.end <= whole.end
            pieces = (
                [WrittenNote(bar.start, bar.end)]
                if is_silent
                else tied_values(whole, bar, triplets)
            )
            for note in pieces:
                triplet = note.start // BEAT_TICKS in triplets
                quarters = (
                    Fraction(bar.meter.quarters_per_beat) * (note.end - note.start) / BEAT_TICKS
                )
                quarters *= Fraction(3, 2) if triplet else 1
                dotted = quarters not in _TYPES
                quarters *= Fraction(2, 3) if dotted else 1
                towards = following[-1] if following else None
                values.append(_Value(note, whole, towards, quarters, dotted, triplet))
        yield values


def _attributes(measure: Element, sheet: LeadSheet, bar: Bar, before: Bar | None) -> None:
    attributes = Element("attributes")
    if not before:
        _add(attributes, "divisions", round(BEAT_TICKS / bar.meter.quarters_per_beat))
    if not before or before.key != bar.key:
        key = _add(attributes, "key")
        _add(key, "fifths", bar.key.sharps)
        if not bar.key.mode:  # MuseScore 3 reports any but major and minor as an error
            _add(key, "mode", bar.key.mode_name)
    if not before or before.beats != bar.beats:
        time = _add(attributes, "time")
        _add(time, "beats", bar.signature.numerator)
        _add(time, "beat-type", bar.signature.denominator)
    if not before:
        _add(attributes, "staves", len(sheet.staves))
        for number, staff in enumerate(sheet.staves, 1):
            clef = _add(attributes, "clef", number=str(number))
            for tag, value in zip(
                ("sign", "line", "clef-octave-change"), _CLEFS[staff.clef], strict=True
            ):
                if value:
                    _add(clef, tag, value)
    if len(attributes):
        measure.append(attributes)


def _tempo(measure: Element, sheet: LeadSheet) -> None:
    meter = sheet.bars[0].meter
    direction = _add(measure, "direction", placement="above")
    if sheet.swing:
        _add(_add(direction, "direction-type"), "words", "Swing ", **{"font-weight": "bold"})
    metronome = _add(_add(direction, "direction-type"), "metronome")
    _add(metronome, "beat-unit", _TYPES[Fraction(8 if meter.compound else 4, meter.denominator)])
    if meter.compound:
        _add(metronome, "beat-unit-dot")
    _add(metronome, "per-minute", round(sheet.bpm))
    _add(direction, "sound", tempo=f"{sheet.bpm * meter.quarters_per_beat:.1f}")


def _staff(
    measure: Element,
    sheet: LeadSheet,
    bar: Bar,
    number: int,
    values: list[_Value],
    chord_ticks: list[int],
) -> None:
    def chords_before(tick: int) -> int:
        return bisect.bisect_left(chord_ticks, tick)

    in_force: dict[tuple[str, int], int] = {}
    for value, beams in zip(values, _beams(values), strict=True):
        note, whole = value[:2]
        if number == 1:
            for tick in chord_ticks[chords_before(note.start) : chords_before(note.end)]:
                _harmony(measure, sheet.chords[tick], bar.key, tick - note.start)
        under = chords_before(whole.start + 1)
        chord = sheet.chords[chord_ticks[under - 1]] if under else None
        ties = ["stop"] * (note.start > whole.start) + ["start"] * (note.end < whole.end)
        for index, pitch in enumerate(note.pitches or (None,)):
            element, accidental = _add(measure, "note"), None
            fills_bar = pitch is None and (note.start, note.end) == (bar.start, bar.end)
            if index:
                _add(element, "chord")
            if pitch is None:
                _add(element, "rest").attrib |= {"measure": "yes"} if fills_bar else {}
            else:
                letter, alter, octave = spell(pitch, bar.key, chord, value.towards)
                written = _add(element, "pitch")
                for tag, content in (("step", letter), ("alter", alter), ("octave", octave)):
                    _add(written, tag, content)
                usual = in_force.get((letter, octave), signature_alter(letter, bar.key))
                if alter != usual and "stop" not in ties:
                    accidental, in_force[letter, octave] = _ACCIDENTALS[alter], alter
            _add(element, "duration", note.end - note.start)
            for kind in ties if note.pitches else ():
                _add(element, "tie", type=kind)
            _add(element, "voice", 4 * number - 3)  # programs give each staff four voices
            if not fills_bar:
                _look(element, value, accidental)
            _add(element, "staff", number)
            for level, beam in enumerate(() if index else beams, 1):
                _add(element, "beam", beam, number=str(level))
            _notations(element, ties if note.pitches else [], value, is_stem=not index)


def _look(element: Element, value: _Value, accidental: str | None) -> None:
    _add(element, "type", _TYPES[value.quarters])
    if value.dotted:
        _add(element, "dot")
    if accidental:
        _add(element, "accidental", accidental)
    if value.triplet:
        modification = _add(element, "time-modification")
        _add(modification, "actual-notes", 3)
        _add(modification, "normal-notes", 2)


def _notations(element: Element, ties: list[str], value: _Value, *, is_stem: bool) -> None:
    notations = Element("notations")
    for kind in ties:
        _add(notations, "tied", type=kind)
    for kind, tick in (("start", value.note.start), ("stop", value.note.end)):
        if is_stem and value.triplet and not tick % BEAT_TICKS:
            _add(notations, "tuplet", type=kind)
    if len(notations):
        element.append(notations)


def _beams(values: list[_Value]) -> Iterator[list[str]]:
    """Yield each value's beams, which join the flagged notes of a beat."""

    def flags(value: _Value) -> int:
        return value.quarters.denominator.bit_length() - 1 if value.note.pitches else 0

    for _, group in groupby(values, lambda v: (v.note.start // BEAT_TICKS, flags(v) > 0)):
        counts = [0, *map(flags, group), 0]
        for before, count, after in zip(counts, counts[1:], counts[2:], strict=False):
            hook = "backward hook" if before else "forward hook"
            yield [
                (hook, "begin", "end", "continue")[2 * (before > level) + (after > level)]
                for level in range(count if before or after else 0)
            ]


def _harmony(measure: Element, chord: Chord, key: Key, offset: int) -> None:
    harmony, spelling = _add(measure, "harmony"), spelled_root(chord, key)
    root = _add(harmony, "root")
    if chord.root is None or not chord.intervals:
        _add(root, "root-step", "C", text="")
        _add(harmony, "kind", "none", text=chord.symbol)
    else:
        _add(root, "root-step", spelling.letter)
        if spelling.alter:  # some programs draw a natural for 0
            _add(root, "root-alter", spelling.alter)
        symbol, _, bass_name = chord.symbol_in(key).partition("/")
        suffix = symbol.removeprefix(note_name(chord.root, key))
        _add(harmony, "kind", _KINDS.get(chord.kind, chord.kind), text=suffix)
        if bass_name:
            bass = _add(harmony, "bass")
            _add(bass, "bass-step", bass_name[0])
            if bass_name[1:]:
                _add(bass, "bass-alter", bass_name.count("#") - bass_name.count("b"))
    if chord.kind == "augmented-ninth":
        degree = _add(harmony, "degree", **{"print-object": "no"})
        for tag, content in (("value", 9), ("alter", 0), ("type", "add")):
            _add(degree, f"degree-{tag}", content)
    if offset:
        _add(harmony, "offset", offset)
    _add(harmony, "staff", 1)  # without it, some programs give the symbol to every staff
