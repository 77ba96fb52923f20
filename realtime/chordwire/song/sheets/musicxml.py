"""MusicXML scores and lead sheets: their parts, repeats and signposts."""

from xml.etree.ElementTree import Element

from chordwire.errors import ChordwireError
from chordwire.song.sheets.bars import Bar, ending_numbers, marks_in
from chordwire.song.sheets.piece import MAX_NOTES, Piece, check_size
from chordwire.song.sheets.playing import play_through
from chordwire.song.sheets.xml_file import score_tree
from chordwire.song.sheets.xml_part import PartReader

_SOUND_MARKS = {"dacapo": "da capo", "dalsegno": "dal segno", "tocoda": "coda", "fine": "fine"}
_LONGEST_ENDING_BARS = 8
# An empty bar or a sign takes as long to read as a note.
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
        measures, reader = part.findall("measure"), PartReader(number, remarks)
        try:
            if number == 0:
                _read_repeats(measures, bars)
            for measure, bar in zip(measures, bars, strict=False):
                bar.marks |= _signposts(measure)
                reader.read(measure, bar)
        except (ValueError, ArithmeticError) as error:
            raise ChordwireError(
                f"part {number + 1} is not valid MusicXML in bar {reader.bar_number} ({error})"
            ) from None
    for bar in bars:
        bar.length = bar.length or bar.meter.quarters
    labels = [" ".join(names.get(part.get("id"), "").split()) for part in parts]
    return play_through(title, bars, labels, remarks)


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
