"""Charts in text: our own, ChordPro (chordpro.org), and chords typed over words.

People mix the three, so each line is read as what it looks like.
"""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

from chordwire.errors import ChordwireError
from chordwire.music.chart import FORMAT
from chordwire.music.keys import Key, parse_key
from chordwire.music.meter import parse_meter
from chordwire.song.sheets.abc_book import read_book
from chordwire.song.sheets.bars import Bar
from chordwire.song.sheets.chart_bars import (
    BAR_LINE,
    SAME_CHORD,
    TIMES,
    Bars,
    cells_of,
    symbol_of,
    times_in,
)
from chordwire.song.sheets.chart_lines import (
    INLINE,
    SECTION_NAME,
    heading,
    is_music,
    is_remark,
    reprise,
    section_label,
)
from chordwire.song.sheets.piece import Piece, check_size, text_lines
from chordwire.song.sheets.playing import play_through
from chordwire.song.sheets.symbols import parse_symbol

# A song with all its verses takes a few kilobytes, and three hours of bars 200.
MAX_CHART_BYTES = 2**20
MAX_LINE_CHARACTERS = 2000
SLOWEST_BPM, FASTEST_BPM = 20, 400

_FORMAT = re.compile(r"^\s*#\s*Chordwire chart, format (\d{1,6})\s*$", re.I)
_STAMP = re.compile(r"(\d{1,3}):(\d\d)\s*(?=\|)")
_DIRECTIVE = re.compile(r"\{\s*+(\w++)(-[\w!]++)?\s*+:?(.*)\}")
_COMMENT_LABEL = re.compile(rf"({SECTION_NAME}|[A-Z]):?( ?{TIMES.pattern})?")
_SHORT_NAMES = {
    "t": "title", "song": "title", "bpm": "tempo", "meter": "time", "metre": "time",
    "time signature": "time", "c": "comment", "ci": "comment", "cb": "comment",
    "soc": "start_of_chorus", "sov": "start_of_verse", "sob": "start_of_bridge",
    "sog": "start_of_grid", "sot": "start_of_tab", "eoc": "end_of_chorus", "eov": "end_of_verse",
    "eob": "end_of_bridge", "eog": "end_of_grid", "eot": "end_of_tab", "ns": "new_song",
}  # fmt: skip
_UNPLAYED = ("tab", "abc", "ly", "svg", "textblock")
# Less ABC than this is a riff beside the words, and not the song's tune.
_FEWEST_TUNE_BARS = 8


def read_chart(data: bytes) -> Piece:
    """Read a chart, or raise with the line that is at fault."""
    if len(data) > MAX_CHART_BYTES:
        raise ChordwireError(f"it is larger than {MAX_CHART_BYTES >> 20} MB, which no chart is")
    return _Chart([re.sub(r"\s", " ", line.expandtabs()) for line in text_lines(data)]).read()


class _Chart:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._number = 0  # of the line in hand, from 1
        self._bars = Bars()
        self._title = ""
        self._warnings: list[str] = []
        self._stamps: list[tuple[int, int]] = []
        self._has_format = any(map(_FORMAT.match, lines))
        self._has_meter = False
        self._key: Key | None = None
        self._capo, self._transposes = 0, [0]
        self._block = ""  # the ChordPro environment that is open
        self._abc: list[str] = []
        self._section_start = 0
        self._sections: dict[str, list[Bar]] = {}
        self._section_name, self._section_times = "", 1
        # Each line's bars in this stanza and in the last verse, for a verse that has only words.
        self._stanza: list[list[Bar] | str] = []
        self._verse: list[list[Bar]] = []

    def read(self) -> Piece:
        if self._opens_with_title():
            self._title, self._number = self._lines[0].removeprefix("Title:"), 1
        while self._number < len(self._lines):
            self._number += 1
            try:
                self._read_line(self._lines[self._number - 1])
                check_size(bars=len(self._bars.bars))
            except (ChordwireError, ValueError) as error:
                raise ChordwireError(f"line {self._number}: {error}") from None
        self._open_section("")
        for tune in read_book("\n".join(self._abc).encode())[:1] if self._abc else ():
            if isinstance(tune, Piece) and tune.chords and len(tune.meters) >= _FEWEST_TUNE_BARS:
                return replace(tune, title=self._title)
        if not self._bars.bars:
            raise ChordwireError("it holds no chords: write bars such as '| C | Am | F G |'")
        self._settle_capo_key()
        piece = play_through(self._title, self._bars.bars, [], self._warnings)
        as_written = len(piece.meters) == len(self._bars.bars)
        return replace(piece, stamps=tuple(self._stamps) if as_written else ())

    def _settle_capo_key(self) -> None:
        """Beside a capo some charts name the key of the shapes, and others the key that sounds."""
        bars = [(bar, bar.key) for bar in self._bars.bars if bar.key and self._capo]

        def strays(down: int) -> int:
            return sum(
                len({*chord.pitch_classes} - {*key.transposed(-down).scale})
                for bar, key in bars
                for _, chord in bar.chords
                if chord
            )

        if strays(self._capo) < strays(0):
            for bar, key in bars:
                bar.key = key.transposed(-self._capo)

    def _read_line(self, line: str) -> None:
        text = line.strip()
        if len(text) > MAX_LINE_CHARACTERS and self._block not in _UNPLAYED:
            raise ChordwireError(f"it is longer than {MAX_LINE_CHARACTERS:,} characters")
        if text[:1] == "{" and (directive := _DIRECTIVE.fullmatch(text[:MAX_LINE_CHARACTERS])):
            self._read_directive(directive[1].lower(), directive[3].strip(), bool(directive[2]))
        elif self._block in _UNPLAYED:
            self._abc += [line] * (self._block == "abc")
        elif (stated := _FORMAT.match(text)) and int(stated[1]) > FORMAT:
            raise ChordwireError(f"the chart has format {stated[1]}: upgrade Chordwire to read it")
        elif not text:
            self._end_stanza()
        elif text[0] == "#":
            return
        elif text[0] == "{":
            raise ChordwireError("a '{' is not closed at the end of the line")
        elif fields := heading(text):
            for name, value in fields:
                self._read_directive(name, value)
        elif again := reprise(text):
            self._play_again(*again)
        elif not is_remark(text):
            self._read_music(line)

    def _opens_with_title(self) -> bool:
        """A title may look like anything, so ours is known by the full heading under it."""
        first, second = (*(line.strip() for line in self._lines[:2]), "")[:2]
        return [name for name, _ in heading(second)] == ["key", "time", "tempo"] and bool(first)

    def _read_music(self, line: str) -> None:
        text = line.strip()
        if stamp := _STAMP.match(text):
            self._stamps.append((len(self._bars.bars), 60 * int(stamp[1]) + int(stamp[2])))
            # Charts from before the format line wrote a short bar with no metre of its own.
            self._bars.add_line(text[stamp.end() :], cut_short=not self._has_format)
            return
        if self._block == "grid" and "|" in text:
            self._read_grid_line(text)
            return
        if (label := section_label(text)) is not None:
            name, text = label
            self._open_section(name, times_in(text) if TIMES.fullmatch(text) else None)
            line = text = "" if TIMES.fullmatch(text) else text
        if not text:
            return
        is_framed = text[0] == "|" and text[-1] == "|" and "[" not in text
        if is_framed or (
            "|" in text and is_music(INLINE.sub(r" \1 ", BAR_LINE.sub(" ", text)), in_bars=True)
        ):
            if (bars := self._read_bars(text)) and (words := self._words_below()):
                bars[0].verses = [words.strip()]
        elif re.search(r"\[\(?[A-Z][^\] ]*\]", text) or any(
            map(parse_symbol, INLINE.findall(text))
        ):
            self._read_inline(text)
        elif is_music(text):
            self._read_chords_over_words(line)
        elif self._bars.bars:
            self._stanza.append(text)
        else:
            self._title = self._title or text

    def _read_bars(self, text: str) -> list[Bar]:
        if not self._has_meter:  # then the dots of the first bars tell it
            dotted = [cells_of(bar) for bar in BAR_LINE.split(text)[::2]]
            counts = Counter(len(cells) for cells in dotted if set(cells) & set(SAME_CHORD))
            if counts and (beats := counts.most_common(1)[0][0]) in (3, 5, 6, 7):
                self._bars.next.meter = parse_meter("6/8" if beats == 6 else beats)
            self._has_meter = bool(counts)
        first = len(self._bars.bars)
        self._bars.add_line(text)
        return self._bars.bars[first:]

    def _read_grid_line(self, text: str) -> None:
        """ChordPro's grid has margins for a label and a remark."""
        label, *inside, remark = BAR_LINE.split(text)
        if label.strip():
            self._open_section(label.strip())
        keep = TIMES.fullmatch(remark.strip()) or is_music(remark)
        self._read_bars("".join(inside) + (remark if keep else ""))

    def _read_inline(self, text: str) -> None:
        lead, *rest = INLINE.split(text)
        if "[" in "".join([lead, *rest[1::2]]):
            raise ChordwireError("a '[' is not closed")
        changes = [["", lead]]
        for name, words in zip(rest[::2], rest[1::2], strict=True):
            name = name.strip()
            if not name or name[0] in "*|" or name in SAME_CHORD or TIMES.fullmatch(name):
                changes[-1][1] += words
            else:
                changes.append([name, words])
        if "|" in text:
            self._add_barred(text)
        else:
            self._add_line([(name, words) for name, words in changes])

    def _add_barred(self, text: str) -> None:
        """Add words whose bar lines are written among them."""
        for piece in re.split(r"\[\|+\]|\|+", text):
            names = [name for name in INLINE.findall(piece) if name and name[0] != "*"]
            if piece.strip():
                self._bars.add(names or ["."], words=INLINE.sub("", piece).strip())

    def _read_chords_over_words(self, line: str) -> None:
        found = [
            (m.start(), m[0]) for m in re.finditer(r"\([^()\s]+\)(?=\()|\S+", TIMES.sub("", line))
        ]
        chords = [
            (at, name) for at, word in found for name in cells_of(word) if name not in SAME_CHORD
        ]
        for _, name in chords:
            symbol_of(name)
        first, words = len(self._bars.bars), self._words_below()
        if "|" in words:  # the line below has the bar lines
            edges = [0, *(m.start() for m in re.finditer(r"\|+", words)), MAX_LINE_CHARACTERS]
            for low, high in pairwise(edges):
                names = [name for column, name in chords if low <= column < high]
                inside = words[low:high].strip("| ")
                if len(names) > self._bars.next.meter.beats_per_bar:
                    self._add_line([("", ""), *((name, "") for name in names)])
                elif names or inside:
                    self._bars.add(names or ["."], words=inside.strip("/_ "))
        else:
            edges = [0, *(column for column, _ in chords), MAX_LINE_CHARACTERS]
            names = ["", *(name for _, name in chords)]
            self._add_line(
                [(n, words[a:b]) for n, (a, b) in zip(names, pairwise(edges), strict=True)]
            )
        self._bars.repeat(self._bars.bars[first:], (times_in(line) or 1) - 1)

    def _words_below(self) -> str:
        """Take the next line, if it holds the words to this one."""
        below = self._lines[self._number] if self._number < len(self._lines) else ""
        text = below.strip()
        if not text or len(text) > MAX_LINE_CHARACTERS or text[0] in "#{[" or _STAMP.match(text):
            return ""
        bare = BAR_LINE.sub(" ", text)
        only_slashes = (
            "|" in text and not bare.strip("/_ ") and "|" not in self._lines[self._number - 1]
        )
        has_chords = (
            (text[0] == text[-1] == "|" and "|" in self._lines[self._number - 1])
            or is_music(bare, in_bars="|" in text)
            or INLINE.search(text)
        )
        if not only_slashes and (
            has_chords or section_label(text) or reprise(text) or heading(text) or is_remark(text)
        ):
            return ""
        self._number += 1
        return below

    def _add_line(self, changes: list[tuple[str, str]]) -> None:
        """Give each chord a bar. The first entry holds the words before the line's first chord."""
        self._warnings.append("where it has no bar lines, each chord is given one bar")
        (_, lead), *chords = changes
        first = len(self._bars.bars)
        # Words that fill most of the line are no pickup: they are sung over the chord before.
        if first and len(lead.strip()) > sum(len(words) for _, words in chords):
            chords, lead = [(".", lead), *chords], ""
        for name, words in chords:
            self._bars.add([name], words=" ".join((lead + words).split()))
            lead = ""
        self._stanza.append(self._bars.bars[first:])

    def _end_stanza(self) -> None:
        """A stanza of words alone takes the chords of the last verse, if it has as many lines."""
        stanza, self._stanza = self._stanza, []
        texts = [line for line in stanza if isinstance(line, str)]
        if (
            not texts
            and stanza
            and not self._section_name.lower().startswith(("chorus", "refrain"))
        ):
            self._verse = [line for line in stanza if not isinstance(line, str)]
        elif len(texts) == len(stanza) == len(self._verse) > 1:
            sung = [
                replace(bar, verses=[] if index else [text])
                for text, bars in zip(texts, self._verse, strict=True)
                for index, bar in enumerate(bars)
            ]
            self._bars.repeat(sung)
        if stanza:
            self._bars.next.opens_section = True

    def _open_section(self, name: str, times: int | None = None) -> None:
        """End the section in hand. One that was only named is played as when it was written out."""
        self._end_stanza()
        last = self._section_name.lower()
        kind = last.rstrip(" 0123456789")
        if bars := self._bars.bars[self._section_start :]:
            self._sections[last] = self._sections[kind] = bars
            self._bars.repeat(bars, self._section_times - 1)
        elif last:
            self._bars.repeat(
                self._sections.get(last) or self._sections.get(kind, []), self._section_times
            )
        self._section_name, self._section_times = name, times or 1
        self._section_start, self._bars.next.letter = len(self._bars.bars), name

    def _play_again(self, name: str, times: int) -> None:
        """Chords straight under "Repeat chorus" write it out. After a gap they are new."""
        self._open_section(name, times)
        if not "".join(self._lines[self._number : self._number + 1]).strip():
            self._open_section("")

    def _read_directive(self, name: str, value: str, conditional: bool = False) -> None:
        name = _SHORT_NAMES.get(name, name)
        if name == "meta":
            name, _, value = value.partition(" ")
        if name.startswith("start_of_"):
            self._block = name.removeprefix("start_of_")
            if self._block not in (*_UNPLAYED, "grid"):
                plain = re.sub(r"<[^<>]*>", "", value).removeprefix("label=").strip("\"' ")
                self._open_section(plain[:40] or self._block.capitalize())
        elif name.startswith("end_of_"):
            if self._block not in (*_UNPLAYED, "grid"):
                self._open_section("")
            self._block = ""
        elif name == "chorus":
            self._open_section("Chorus")
            self._open_section("")
        elif name == "comment" and (again := reprise(value)):
            self._play_again(*again)
        elif name == "comment" and (label := _COMMENT_LABEL.fullmatch(value)):
            self._open_section(label[1], times_in(label[2] or ""))
        elif name == "new_song" and self._bars.bars:
            raise ChordwireError("a second song starts here: keep each song in a file of its own")
        elif not conditional:
            self._set(name, value.strip())

    def _set(self, name: str, value: str) -> None:
        bars = self._bars
        number = re.search(r"[-+]?\d{1,4}(?:\.\d{1,4})?", value)
        if name == "title":
            self._title = value
        elif name == "key" and value:
            self._key = parse_key(re.sub(r"\s*\(.*", "", value))
        elif name == "time" and value:
            bars.next.meter, self._has_meter = parse_meter({"C": "4/4"}.get(value, value)), True
        elif name == "tempo" and number:
            if not SLOWEST_BPM <= float(number[0]) <= FASTEST_BPM:
                raise ChordwireError(f"a tempo lies between {SLOWEST_BPM} and {FASTEST_BPM} BPM")
            bars.bpm = float(number[0])
        elif name == "capo":
            self._capo = int(float(number[0])) if number else 0
        elif name == "transpose" and number:
            self._transposes.append(self._transposes[-1] + int(float(number[0])))
        elif name == "transpose":
            self._transposes = self._transposes[:-1] or [0]
        bars.semitones = self._capo + self._transposes[-1]
        if self._key:
            bars.next.key = self._key.transposed(bars.semitones)
