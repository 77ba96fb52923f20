"""One part of a MusicXML score, measure by measure: what sounds, and when.

All else is engraving, so an accidental's shape or a sign that is not known here does no harm.
"""

import math
import re
from bisect import bisect_right
from xml.etree.ElementTree import Element

from chordwire.music.chords import KINDS, NO_CHORD, Chord
from chordwire.music.keys import Key
from chordwire.song.sheets.bars import Bar, WrittenNote
from chordwire.song.sheets.piece import (
    COMMON_TIME,
    DEFAULT_VELOCITY,
    checked_meter,
    key_of_signature,
)
from chordwire.song.sheets.symbols import (
    LETTER_PITCH_CLASSES,
    kind_of,
    over,
    parse_symbol,
    with_degree,
)

_OTHER_KINDS = {
    "dominant-11th": "11",
    "major-11th": "maj11",
    "minor-11th": "m11",
    "dominant-13th": "13",
    "major-13th": "maj13",
    "minor-13th": "m13",
    "half-diminished-seventh": "m7b5",
    "minor-major-seventh": "mM7",
    "suspended-fourth-seventh": "7sus4",
    "Neapolitan": "",
    "Italian": "7",
    "French": "7b5",
    "German": "7",
    "Tristan": "m7b5",
}
# Spread over the range that players use.
_VELOCITIES = {
    "pppp": 32, "ppp": 37, "pp": 47, "p": 57, "mp": 67, "mf": 77,
    "f": 92, "fp": 97, "sf": 107, "ff": 107, "fff": 112, "ffff": 117,
}  # fmt: skip
_QUARTERS = {"breve": 8, "whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25}
# No song has more verses under one staff.
_MOST_VERSES = 32


class PartReader:
    """Adds a part's measures to the bars. Raises ValueError for a value that means nothing."""

    def __init__(self, part: int, remarks: list[str]) -> None:
        self.bar_number = "1"
        self._part, self._remarks = part, remarks
        self._divisions = 1.0
        self._meter = COMMON_TIME
        self._key: Key | None = None
        self._shift = 0  # from written to sounding pitch
        self._levels = [(-1.0, DEFAULT_VELOCITY)]  # in this bar, by offset
        self._offset = self._note_offset = 0.0
        self._notes: list[WrittenNote] = []

    def read(self, measure: Element, bar: Bar) -> None:
        self.bar_number = measure.get("number", "?")[:8]
        self._offset = self._note_offset = 0.0
        self._levels, self._notes = [(-1.0, self._levels[-1][1])], []
        has_words = bool(bar.verses)
        for element in measure:
            if element.tag == "note" and element.find("grace") is None:
                self._read_note(element, bar)
                if not has_words:
                    _read_words(element, bar)
            elif element.tag == "backup":
                self._offset = max(self._offset - self._quarters(element, "duration"), 0.0)
            elif element.tag == "forward":
                self._offset += max(self._quarters(element, "duration"), 0.0)
                bar.length = max(bar.length, self._offset)
            elif element.tag == "attributes":
                self._read_attributes(element)
            elif element.tag in ("direction", "sound"):
                self._read_direction(element, bar)
            elif element.tag == "harmony":
                self._read_harmony(element, bar)
        self._levels.sort(key=lambda level: level[0])
        for note in self._notes:
            velocity = self._levels[bisect_right(self._levels, (note.offset, 128)) - 1][1]
            bar.notes.append(note._replace(velocity=velocity))
        if self._part == 0:
            bar.meter, bar.key = self._meter, self._key

    def _quarters(self, element: Element, name: str) -> float:
        return _number(element, name) / self._divisions

    def _read_note(self, note: Element, bar: Bar) -> None:
        length = max(self._quarters(note, "duration"), 0.0)
        if note.find("chord") is None:
            self._note_offset, self._offset = self._offset, self._offset + length
        bar.length = max(bar.length, round(self._note_offset + length, 9))
        # Cue notes, rhythm slashes and drum strokes take time and have no pitch.
        pitch = note.find("pitch")
        silent = note.find("cue") is not None or note.findtext("notehead") == "slash"
        if pitch is None or silent or not length:
            return
        step = pitch.findtext("step", "").strip().upper()
        if step not in LETTER_PITCH_CLASSES:
            raise ValueError(f"{step[:8]!r} is no note name")
        octave = int(pitch.findtext("octave", "4"))
        number = round(LETTER_PITCH_CLASSES[step] + _number(pitch, "alter")) + 12 * (octave + 1)
        ties = note.findall("tie") or note.findall("notations/tied")
        tied = any(tie.get("type") in ("start", "continue") for tie in ties)
        self._notes.append(
            WrittenNote(self._note_offset, length, number + self._shift, 0, self._part, tied)
        )

    def _read_attributes(self, attributes: Element) -> None:
        if attributes.find("divisions") is not None:
            self._divisions = _number(attributes, "divisions")
            if self._divisions <= 0:
                raise ValueError("its divisions are not above 0")
        if (transpose := attributes.find("transpose")) is not None:
            octaves = _number(transpose, "octave-change")
            self._shift = round(_number(transpose, "chromatic") + 12 * octaves)
        if (key := attributes.find("key[fifths]")) is not None:
            sharps = round(_number(key, "fifths")) + 7 * self._shift
            self._key = key_of_signature(sharps, key.findtext("mode", "").strip())
        if (time := attributes.find("time[beats]")) is not None:
            # A sum such as 3/8 + 2/4 is counted in its shortest unit.
            units = [int(unit.text or "") for unit in time.findall("beat-type")] or [4]
            counts = [
                sum(map(int, re.findall(r"\d+", e.text or ""))) for e in time.findall("beats")
            ]
            beats = sum(n * max(units) // unit for n, unit in zip(counts, units, strict=False))
            self._meter = checked_meter(beats, max(units))

    def _read_direction(self, direction: Element, bar: Bar) -> None:
        offset = self._offset + self._quarters(direction, "offset")
        for sign in direction.findall("direction-type/dynamics/*"):
            if sign.tag in _VELOCITIES:
                self._levels.append((max(offset, 0.0), _VELOCITIES[sign.tag]))
        if mark := direction.findtext("direction-type/rehearsal", "").strip():
            bar.letter = " ".join(mark.split())
        if rate := _tempo(direction):
            bar.tempos.append((offset, rate))

    def _read_harmony(self, harmony: Element, bar: Bar) -> None:
        if (symbol := _harmony(harmony)) is None:
            text = " ".join("".join(harmony.itertext()).split())
            self._remarks.append(f"bar {self.bar_number}: the chord {text!r} is left out")
        bar.chords.append(
            (
                round(self._offset + self._quarters(harmony, "offset"), 6),
                symbol and symbol.transposed(self._shift),
            )
        )


def _number(element: Element, name: str) -> float:
    text = element.findtext(name, "").strip() or "0"
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:16]!r} is no {name}")
    return number


def _tempo(direction: Element) -> float | None:
    """Return quarter notes a minute, from the printed mark or else from the one for playback."""
    mark = direction.find("direction-type/metronome")
    if mark is not None and (rate := re.search(r"\d+\.?\d*", mark.findtext("per-minute", ""))):
        dotted = 2 - 0.5 ** len(mark.findall("beat-unit-dot"))
        return float(float(rate[0]) * _QUARTERS.get(mark.findtext("beat-unit", ""), 1) * dotted)
    rates = (sound.get("tempo") for sound in direction.iter("sound"))
    return next((float(rate) for rate in rates if rate), None)


def _read_words(note: Element, bar: Bar) -> None:
    for turn, lyric in enumerate(note.findall("lyric")):
        number = re.search(r"\d{1,2}$", lyric.get("number", ""))
        verse = min(max(int(number[0]) - 1, 0) if number else turn, _MOST_VERSES)
        bar.verses += [""] * (verse + 1 - len(bar.verses))
        joined = lyric.findtext("syllabic") in ("begin", "middle")
        bar.verses[verse] += " ".join(lyric.findtext("text", "").split()) + ("" if joined else " ")


def _harmony(element: Element) -> Chord | None:
    """Return the label for a chord symbol, or None if it names no root or no known kind."""
    kind = element.find("kind")
    name = "" if kind is None else (kind.text or "").strip()
    if name == "none":
        return NO_CHORD
    if name in KINDS:
        plain: Chord | None = Chord(0, name)
    else:
        suffix = _OTHER_KINDS.get(name, name)
        if kind is not None and name in ("", "other"):
            suffix = kind.get("text", name)
        plain = parse_symbol(f"C {suffix}")
    if plain is None or plain.root != 0:
        return None
    tones = set(plain.pitch_classes)
    try:
        root = _pitch_class(element, "root")
        for degree in element.findall("degree"):
            tones = with_degree(
                tones,
                int(degree.findtext("degree-value", "")),
                round(float(degree.findtext("degree-alter") or 0)),
                degree.findtext("degree-type", "add").strip(),
            )
        bass = _pitch_class(element, "bass") if element.find("bass") is not None else None
    except (KeyError, ValueError, OverflowError):
        return None
    return over(Chord(root, kind_of(tones)), bass)


def _pitch_class(harmony: Element, tone: str) -> int:
    step = harmony.findtext(f"{tone}/{tone}-step", "").strip().upper()
    return (LETTER_PITCH_CLASSES[step] + round(_number(harmony, f"{tone}/{tone}-alter"))) % 12
