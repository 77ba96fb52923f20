"""MusicXML scores and lead sheets.

music21 times the notes, voices, signatures and directions. Chord symbols and repeat signs are read
from the tree, because it drops the kinds that it does not know and gives up on untidy repeats.
"""

import re
import warnings
from bisect import bisect_right
from xml.etree.ElementTree import Element, SubElement

from music21 import chord, dynamics, expressions, key, meter, note, stream, tempo
from music21.musicxml.xmlToM21 import MusicXMLImporter

from chordwire.errors import ChordwireError
from chordwire.music.chords import KINDS, NO_CHORD, Chord
from chordwire_training.corpora.bars import Bar, WrittenNote, ending_numbers, marks_in
from chordwire_training.corpora.piece import (
    COMMON_TIME,
    DEFAULT_VELOCITY,
    MAX_NOTES,
    Piece,
    check_size,
    checked_meter,
    key_of_signature,
)
from chordwire_training.corpora.playing import play_through
from chordwire_training.corpora.symbols import (
    LETTER_PITCH_CLASSES,
    kind_of,
    parse_symbol,
    with_degree,
)
from chordwire_training.corpora.xml_file import score_tree

# All else is engraving, which takes most of music21's time and causes most of its failures.
_TIMED = {"note", "backup", "forward", "attributes", "direction", "sound", "harmony"}
_KEPT = {
    "note": {"chord", "pitch", "rest", "duration", "voice", "tie"},
    "attributes": {"divisions", "key", "time"},
    "direction": {"direction-type", "offset", "sound"},
}
_SOUND_MARKS = {"dacapo": "da capo", "dalsegno": "dal segno", "tocoda": "coda", "fine": "fine"}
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
_CHORD_TEXT = "chord symbol "
_LONGEST_ENDING_BARS = 8
# Bounds the work of music21, which takes as long over an empty bar or a sign as over a note.
MAX_SIGNS = 2 * MAX_NOTES


def read_musicxml(data: bytes) -> Piece:
    """Read a score, at sounding pitch."""
    root = score_tree(data)
    parts = [part for part in root.findall("part") if part.find("measure") is not None]
    check_size(
        bars=max(map(len, parts), default=0),
        notes=sum(len(measure.findall("note")) for part in parts for measure in part),
    )
    if sum(1 + len(measure) for part in parts for measure in part) > MAX_SIGNS:
        raise ChordwireError(f"it holds more than {MAX_SIGNS:,} bars, notes and signs in its parts")
    title = root.findtext("work/work-title") or root.findtext("movement-title") or ""
    names = {p.get("id"): p.findtext("part-name", "") for p in root.findall("part-list/score-part")}
    bars = [Bar() for _ in range(max((len(p.findall("measure")) for p in parts), default=0))]
    remarks: list[str] = []
    for number, part in enumerate(parts):
        try:
            _read_part(part.findall("measure"), number, bars, remarks)
        except ChordwireError:
            raise
        except Exception as error:  # music21 lets errors of every type through
            cause = " ".join(str(error).split())
            raise ChordwireError(f"part {number + 1} is not valid MusicXML ({cause})") from None
    for bar in bars:
        bar.length = bar.length or bar.meter.quarters
    labels = [" ".join(names.get(part.get("id"), "").split()) for part in parts]
    return play_through(title, bars, labels, remarks)


def _read_part(measures: list[Element], part: int, bars: list[Bar], remarks: list[str]) -> None:
    if part == 0:
        _read_repeats(measures, bars)
    symbols: list[Chord | None] = []
    shifts, shift = [], 0
    for measure, bar in zip(measures, bars, strict=False):
        bar.marks |= _signposts(measure)
        if (transpose := measure.find("attributes/transpose")) is not None:
            octaves = int(transpose.findtext("octave-change", "0"))
            shift = round(float(transpose.findtext("chromatic", "0"))) + 12 * octaves
        shifts.append(shift)
        _simplify(measure, symbols, remarks)
    velocity, in_meter, in_key = DEFAULT_VELOCITY, COMMON_TIME, None
    for imported, bar, shift in zip(_import(measures), bars, shifts, strict=False):
        flat = imported.flatten()
        levels = [(-1.0, velocity)]
        for item in flat:
            offset = float(flat.elementOffset(item))
            if isinstance(item, dynamics.Dynamic):
                levels.append((offset, _velocity(item)))
            elif isinstance(item, meter.TimeSignature):
                in_meter = checked_meter(item.numerator, item.denominator)
            elif isinstance(item, key.KeySignature) and item.sharps is not None:
                in_key = key_of_signature(item.sharps + 7 * shift, getattr(item, "mode", None))
            elif isinstance(item, tempo.MetronomeMark) and (rate := item.getQuarterBPM()):
                bar.tempos.append((offset, rate))
            elif isinstance(item, expressions.TextExpression):
                symbol = symbols[int(item.content.removeprefix(_CHORD_TEXT))]
                bar.chords.append((offset, symbol and symbol.transposed(shift)))
            elif isinstance(item, note.GeneralNote):
                length = float(item.quarterLength)
                bar.length = max(bar.length, offset + length)
                level = levels[bisect_right(levels, (offset, 128)) - 1][1]
                for head in item.notes if isinstance(item, chord.Chord) else [item]:
                    if isinstance(head, note.Note) and length > 0:
                        tied = head.tie is not None and head.tie.type in ("start", "continue")
                        pitch = round(head.pitch.ps) + shift
                        bar.notes.append(WrittenNote(offset, length, pitch, level, part, tied))
        velocity = levels[-1][1]
        if part == 0:
            bar.meter, bar.key = in_meter, in_key


def _velocity(dynamic: dynamics.Dynamic) -> int:
    """Spread music21's loudness over the velocities that players use: p is 57, f is 92."""
    return round(22 + 100 * float(dynamic.volumeScalar))


def _import(measures: list[Element]) -> list[stream.Measure]:
    root = Element("score-partwise")
    SubElement(SubElement(root, "part-list"), "score-part", id="P")
    SubElement(root, "part", id="P").extend(measures)
    with warnings.catch_warnings(action="ignore"):
        score = MusicXMLImporter().xmlRootToScore(root)  # type: ignore[no-untyped-call]
    return list(score.parts[0].getElementsByClass(stream.Measure)) if score else []


def _read_repeats(measures: list[Element], bars: list[Bar]) -> None:
    passes: frozenset[int] = frozenset()
    for index, (measure, bar) in enumerate(zip(measures, bars, strict=False)):
        endings = measure.findall("barline/ending")
        for ending in endings:
            if ending.get("type") == "start":
                passes = ending_numbers(ending.get("number", ""))
        bar.endings = passes
        for line in measure.findall("barline[repeat]"):
            repeat = line.findall("repeat")[0]
            at_left = line.get("location") == "left"
            if repeat.get("direction") == "backward":
                bars[max(index - at_left, 0)].plays = max(int(repeat.get("times", "2")), 1)
            else:
                at_right = line.get("location") == "right" and index + 1 < len(bars)
                bars[index + at_right].opens_repeat = True
        if bar.plays > 1 or any(ending.get("type") != "start" for ending in endings):
            passes = frozenset()
    # A first ending's bracket is often drawn over only its first bar.
    for index, bar in enumerate(bars[:-1]):
        if bar.plays > 1 and bars[index + 1].endings and not bar.endings:
            earlier = bars[max(index - _LONGEST_ENDING_BARS, 0) : index + 1][::-1]
            reach = next((n for n, other in enumerate(earlier) if other.endings), 0)
            for other in earlier[:reach]:
                other.endings = earlier[reach].endings


def _signposts(measure: Element) -> set[str]:
    marks = {sign for sign in ("segno", "coda") if measure.find(f".//{sign}") is not None}
    for sound in measure.iter("sound"):
        marks |= {mark for name, mark in _SOUND_MARKS.items() if sound.get(name, "no") != "no"}
    return marks.union(*(marks_in(words.text or "") for words in measure.iter("words")))


def _simplify(measure: Element, symbols: list[Chord | None], remarks: list[str]) -> None:
    """Keep what sounds, and leave a numbered word in each chord symbol's place."""
    measure[:] = [e for e in measure if e.tag in _TIMED and e.find("grace") is None]
    for element in measure:
        if element.tag == "harmony":
            symbols.append(_harmony(element))
            if symbols[-1] is None:
                text = " ".join("".join(element.itertext()).split())
                remarks.append(f"bar {measure.get('number')}: the chord {text!r} is left out")
            element.tag, element[:] = "direction", element.findall("offset")
            words = SubElement(SubElement(element, "direction-type"), "words")
            words.text = f"{_CHORD_TEXT}{len(symbols) - 1}"
            continue
        for time in element.findall("time[beats]"):
            beats = sum(
                int(n) for e in time.findall("beats") for n in re.findall(r"\d+", e.text or "")
            )
            checked_meter(beats, int(time.findtext("beat-type", "4")))
        if element.tag == "note":
            _simplify_note(element)
        for kind in element.findall("direction-type"):
            kind[:] = [sign for sign in kind if sign.tag in ("dynamics", "metronome")]
        if element.tag in _KEPT:
            element[:] = [child for child in element if child.tag in _KEPT[element.tag]]


def _simplify_note(element: Element) -> None:
    if element.find("tie") is None and element.find("notations/tied[@type='start']") is not None:
        SubElement(element, "tie", type="start")
    # Cue notes, rhythm slashes and drum strokes take time and have no pitch.
    silent = element.find("cue") is not None or element.findtext("notehead") == "slash"
    if silent or element.find("pitch") is None:
        element[:] = [child for child in element if child.tag not in ("pitch", "rest", "tie")]
        SubElement(element, "rest")


def _harmony(element: Element) -> Chord | None:
    """Return the label for a chord symbol, or None if it names no root or no known kind."""
    kind = element.find("kind")
    name = "" if kind is None else (kind.text or "").strip()
    if name == "none":
        return NO_CHORD
    step = element.findtext("root/root-step", "").strip().upper()
    if name in KINDS:
        plain: Chord | None = Chord(0, name)
    else:
        suffix = _OTHER_KINDS.get(name, name)
        if kind is not None and name in ("", "other"):
            suffix = kind.get("text", name)
        plain = parse_symbol(f"C {suffix}")
    if step not in LETTER_PITCH_CLASSES or plain is None or plain.root != 0:
        return None
    tones = set(plain.pitch_classes)
    try:
        root = LETTER_PITCH_CLASSES[step] + round(float(element.findtext("root/root-alter") or 0))
        for degree in element.findall("degree"):
            tones = with_degree(
                tones,
                int(degree.findtext("degree-value", "")),
                round(float(degree.findtext("degree-alter") or 0)),
                degree.findtext("degree-type", "add").strip(),
            )
    except (KeyError, ValueError):
        return None
    return Chord(root % 12, kind_of(tones))
