"""ABC tune books (standard 2.1)."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache

from chordwire.errors import ChordwireError
from chordwire.music.meter import Meter
from chordwire.music.names import MIDDLE_C
from chordwire.song.sheets.abc_voice import Context, Voice
from chordwire.song.sheets.bars import arranged, ending_numbers, marks_in
from chordwire.song.sheets.piece import (
    MODE_FIFTHS,
    Piece,
    Remark,
    check_size,
    checked_meter,
    key_of_signature,
    text_lines,
)
from chordwire.song.sheets.playing import play_through
from chordwire.song.sheets.symbols import LETTER_PITCH_CLASSES, parse_slash_symbol, parse_symbol

# The whole Nottingham collection, a thousand tunes, takes under half a megabyte.
MAX_BOOK_BYTES = 8 * 2**20
MAX_TUNE_CHARACTERS = 100_000
MAX_VOICES = 64
MAX_TUNES = 20_000
# Repeats multiply a short text, so what is played out has a limit of its own.
MAX_BOOK_NOTES = 5_000_000
_LONGEST_FIELD_CHARACTERS = 200

_FIELD = re.compile(r"\s*([A-Za-z+]) ?:(?![|:])(.*)")
# What a book's own header sets for all its tunes. Later lines replace earlier ones.
_SHARED = re.compile(r"[LM]:|(%%|I:)propagate-accidentals")
_SHARED_LINES = 8
_LENGTH = r"\d{0,3}(?:/\d{1,3}|/{0,3})"
_NOTE = re.compile(rf"(\^{{1,2}}|_{{1,2}}|=)?([A-Ga-g][,']{{0,5}})({_LENGTH})([ ]?-)?")
_TOKEN = re.compile(
    rf"""(?P<text>"[^"]*"|“[^”]*”)
    | (?P<field>\[[A-Za-z]:[^\]\[|]*\]|\[M:\ ?C\|\])
    | (?P<old_chord>\+(?!f+\+)(?:[\^_=]?[A-Ga-g][,']{{0,5}}[\d/]{{0,3}}){{2,12}}\+)
    | (?P<sign>![^!|"\s]{{1,24}}!|\+[^+|"\s]{{1,24}}\+|[OS])
    | (?P<line>:*(?:\[?\|(?:[|:]*\|)?\]?)(?::+(?![|:]))?|::+)
    | (?P<ending>(?:\[|(?<=\|)|(?<=\|\ ))\d[\d,-]*\.?)
    | (?P<tuplet>\([2-9](?::\d?){{0,2}})
    | (?P<chord>\[[^\]\[|"]{{1,80}}\]{_LENGTH}(?:\ ?-)?)
    | (?P<note>{_NOTE.pattern})
    | (?P<rest>[zx]{_LENGTH}|[ZX]\d{{0,3}})
    | (?P<broken>>{{1,3}}|<{{1,3}})
    | (?P<overlay>&)
    | (?P<comment>%.*)
    | (?P<ornament>\{{[^{{}}"]*\}}|[\s().~`$!*\\yH-Wh-w-])
    | (?P<unknown>.)""",
    re.X,
)
_MUSIC = re.compile(r'\||"[A-G][^"\s]{0,24}"[(\[^_=A-Ga-gz]')
_KEY = re.compile(
    r"(?:none|(H[Pp]|[A-Ga-g][#b]?) ?((?i:m(?![a-z])|m[ai]|[adilp][a-z]{2})[A-Za-z]*)?)?"
)
_FIFTHS = "FCGDAEB"  # the order of the sharps
_PIPE_SHARPS = {"HP": 0, "Hp": 2}


def read_book(data: bytes) -> list[Piece | Remark]:
    """Return each tune, or why it cannot be read under a `source` that names it."""
    if len(data) > MAX_BOOK_BYTES:
        raise ChordwireError(f"it is larger than {MAX_BOOK_BYTES >> 20} MB: split the book")
    lines = text_lines(data)
    starts = [n for n, line in enumerate(lines) if re.match(r"\s*[Xx] ?:(?![|:])", line)] or [0]
    if len(starts) > MAX_TUNES:
        raise ChordwireError(f"it holds more than {MAX_TUNES:,} tunes: split the book")
    numbered = list(enumerate(lines, 1))
    shared = [(n, line) for n, line in numbered[: starts[0]] if _SHARED.match(line)]
    tunes: list[Piece | Remark] = []
    played = 0
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        tune = _Tune(f"the tune at line {start + 1}")
        try:
            piece = tune.read(shared[-_SHARED_LINES:] + numbered[start:stop])
        except ChordwireError as error:
            tunes.append(Remark(tune.title, str(error)))
            continue
        tunes.append(piece)
        played += len(piece.notes) + len(piece.chords) + len(piece.meters)
        if played > MAX_BOOK_NOTES:
            raise ChordwireError(f"it plays more than {MAX_BOOK_NOTES:,} notes: split the book")
    return tunes


class _Tune:
    """Reads one tune, line by line."""

    def __init__(self, title: str) -> None:
        self.title = title
        self._titled = False
        self._in_body = False
        self._plan = ""
        self._header = Context()
        self._voices: dict[str, Voice] = {}
        self._voice_name = ""
        self._warnings: list[str] = []
        self._line_number = 0
        self._bars_of_rest = 0

    def read(self, lines: list[tuple[int, str]]) -> Piece:
        if sum(len(line) for _, line in lines) > MAX_TUNE_CHARACTERS:
            raise ChordwireError(f"it is longer than {MAX_TUNE_CHARACTERS:,} characters")
        for self._line_number, line in _without_prose(lines):
            try:
                self._read_line(line)
            except ChordwireError as error:
                raise ChordwireError(f"line {self._line_number}: {error}") from None
            except (ValueError, ZeroDivisionError):
                raise ChordwireError(f"line {self._line_number}: cannot read {line!r}") from None
        if not self._in_body:
            raise ChordwireError("it has no K: line, which ends an ABC tune's header")
        voices = {name: voice for name, voice in self._voices.items() if voice.finish()}
        bars = Voice.merged(list(voices.values()))
        if self._plan and any(bar.letter for bar in bars):
            if (planned := arranged(bars, self._plan)) is None:
                self._warnings.append(f"P:{self._plan} does not list its parts, so it is ignored")
            bars = planned or bars
        names = [voice.label or name for name, voice in voices.items()]
        return play_through(self.title, bars, names, self._warnings)

    @property
    def _voice(self) -> Voice:
        if self._voice_name not in self._voices:
            if len(self._voices) == MAX_VOICES:
                raise ChordwireError(f"it has more than {MAX_VOICES} voices")
            self._voices[self._voice_name] = Voice()
        voice = self._voices[self._voice_name]
        if self._in_body:
            voice.begin(self._header)
        return voice

    def _read_line(self, line: str) -> None:
        if directive := re.match(r"(?:%%|I:)propagate-accidentals (\w+)", line):
            self._header.accidental_reach = directive[1]
        elif field := _FIELD.match(line):
            name = field[1] if self._in_body else field[1].upper()
            self._read_field(name, re.sub(r"(?<!\\)%.*", "", field[2]).strip())
        elif self._in_body:
            for token in _TOKEN.finditer(line):
                self._read_token(token.lastgroup or "", token[0])
        elif "|" in line.partition("%")[0]:
            raise ChordwireError("music stands before the K: line, which ends a tune's header")

    def _read_field(self, name: str, value: str) -> None:
        if name == "T" and value and not self._titled:
            self.title, self._titled = value, True
        elif name == "V" and value:
            self._voice_name = value.split()[0]
            if label := re.search(r'\b(?:name|nm)="([^"]*)"', value):
                self._voice.label = label[1]
        elif name == "P" and self._in_body:
            self._voice.open_section(value)
        elif name == "P" and re.fullmatch(r"[A-Z\d(). ]+", value):
            self._plan = value
        elif name == "s":
            for symbol in filter(parse_symbol, re.findall(r'"([^"]*)"', value)):
                self._warn(f"{symbol!r} is left out: put it before its note, not in an s: line")
        elif name in "KLMQ":
            _set_field(self._voice.context if self._in_body else self._header, name, value)
            if name == "K" and not self._in_body:
                self._in_body = True
                self._voice_name = next(iter(self._voices), "1")

    def _read_token(self, kind: str, token: str) -> None:
        voice = self._voice
        if kind == "text":
            self._read_text(token[1:-1].strip())
        elif kind == "field":
            self._read_field(token[1], token[3:-1].strip())
        elif kind == "sign":
            voice.mark(marks_in({"O": "coda", "S": "segno"}.get(token, token)))
        elif kind == "line":
            voice.bar_line(token)
        elif kind == "ending":
            voice.open_ending(ending_numbers(token))
        elif kind == "tuplet":
            voice.open_tuplet(token)
        elif kind in ("note", "chord", "old_chord"):
            self._read_notes(token)
        elif kind == "rest" and token[0] in "ZX":
            self._bars_of_rest += int(token[1:] or 1)
            check_size(bars=self._bars_of_rest)
            voice.rest_for_bars(int(token[1:] or 1))
        elif kind == "rest":
            voice.sound([], _units(token[1:]))
        elif kind == "broken":
            voice.break_rhythm(token)
        elif kind == "overlay":
            voice.overlay()
        elif kind == "unknown":
            cause = "a quotation mark is not closed" if token in '"“' else f"{token!r} is not ABC"
            raise ChordwireError(cause)

    def _read_text(self, text: str) -> None:
        if marks := marks_in(text.lstrip("^_<>@")):
            self._voice.mark(marks)
        elif text and text[0] not in "^_<>@":
            first, *others = re.split(r";|(?<=\S) ?(?=\([A-G])", text)
            if text.startswith("(") and self._voice.has_waiting_chord:
                first, others = "", [text]
            for other in others:
                self._warn(f"the alternative chord {other!r} is left out")
            if first and (chord := parse_slash_symbol(first)) is not None:
                self._voice.add_chord(chord)
            elif first:
                self._warn(f"{first!r} is not a chord symbol and is left out")
                if re.match(r"[A-H](?![a-z]{3})", first):  # a mistyped chord and not a word
                    self._voice.add_chord(None)

    def _read_notes(self, token: str) -> None:
        inside, _, after = token.rpartition("]") if token[0] == "[" else (token, "", "")
        notes = _NOTE.findall(re.sub(r"![^!]*!", "", inside))
        if not notes:
            raise ChordwireError(f"{token!r} holds no note")
        context = self._voice.context
        pitches = [
            (self._voice.pitch(name, sign, *_pitches(sign, name, context.sharps)), name, tie)
            for sign, name, _, tie in notes
        ]
        heads = [(midi, name, bool(tie) or after.endswith("-")) for midi, name, tie in pitches]
        self._voice.sound(heads, _units(notes[0][2]) * _units(after.rstrip(" -")))

    def _warn(self, text: str) -> None:
        self._warnings.append(f"line {self._line_number}: {text}")


def _without_prose(lines: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Drop text blocks, and the free text that may follow an empty line.

    By the standard an empty line ends a tune, but people also leave one between its parts.
    """
    after_gap = in_text = False
    for number, line in lines:
        in_text = line.startswith("%%begin") or (in_text and not line.startswith("%%end"))
        after_gap = after_gap or not line.strip()
        if not in_text and (not after_gap or _MUSIC.search(line) or _FIELD.match(line)):
            yield number, line


def _set_field(context: Context, name: str, value: str) -> None:
    if len(value) > _LONGEST_FIELD_CHARACTERS:
        raise ChordwireError(f"{name}: is longer than {_LONGEST_FIELD_CHARACTERS} characters")
    if name == "K":
        _set_key(context, value)
    elif name == "M":
        context.meter = _meter(value)
    elif name == "L":
        context.unit_quarters = 4 * _fraction(value)
        if not 0 < context.unit_quarters <= 16:
            raise ChordwireError(f"L:{value} is not a note length")
    elif rate := re.search(r"(\d+/\d+[\d/ ]*)= *(\d+)|^\d+$", value):
        # A bare number has no agreed unit; most programs count quarter notes.
        quarters = 4 * sum(map(_fraction, rate[1].split())) if rate[1] else 1
        context.tempo = quarters * int(rate[2] or rate[0])


def _fraction(text: str) -> float:
    above, _, below = text.partition("/")
    return int(above) / int(below or 1)


def _meter(value: str) -> Meter | None:
    text = value.upper().replace(" ", "")
    if text in ("", "NONE"):
        return None
    above, below = {"C": "4/4", "C|": "2/2"}.get(text, text).split("/")
    return checked_meter(sum(map(int, above.strip("()").split("+"))), int(below))


def _set_key(context: Context, value: str) -> None:
    words = value.replace("♯", "#").replace("♭", "b").split()
    clefs = re.compile(r"\w+=|(treble|bass|alto|tenor|perc)")
    text = " ".join(word for word in words if not clefs.match(word))
    match = _KEY.match(text)
    tonic, mode = (match[1], (match[2] or "").lower()) if match else (None, "")
    changes = text[match.end() if match else 0 :].replace("exp", "").replace(" ", "")
    if not re.fullmatch(r"([\^_=]{1,2}[A-Ga-g])*", changes) or mode[:3] not in (
        "",
        "m",
        "exp",
        *MODE_FIFTHS,
    ):
        raise ChordwireError(f"K:{value} is not a key")
    if tonic in _PIPE_SHARPS:
        context.sharps, context.key = _PIPE_SHARPS[tonic], None
    elif tonic and "exp" not in text:
        mode = {"": "maj", "m": "min"}.get(mode, mode[:3])
        fifths = _FIFTHS.index(tonic[0].upper()) - 1 + 7 * {"": 0, "#": 1, "b": -1}[tonic[1:]]
        context.sharps = fifths - MODE_FIFTHS[mode]
        context.key = key_of_signature(context.sharps, mode)
    elif text:
        context.sharps, context.key = 0, None
    if text:
        context.altered = {
            letter.upper(): sign.count("^") - sign.count("_")
            for sign, letter in re.findall(r"([\^_=]+)(\w)", changes)
        }


@lru_cache(maxsize=4096)
def _pitches(sign: str, name: str, sharps: int) -> tuple[int, int]:
    """Return a note's MIDI number as a natural, and with its own accidental or the key's."""
    letter = name[0].upper()
    octaves = name[0].islower() + name.count("'") - name.count(",")
    natural = MIDDLE_C + LETTER_PITCH_CLASSES[letter] + 12 * octaves
    in_key = (sharps + 6 - _FIFTHS.index(letter)) // 7
    return natural, natural + (sign.count("^") - sign.count("_") if sign else in_key)


@lru_cache(maxsize=256)
def _units(length: str) -> float:
    """Return a length such as "3/2" as a multiple of the unit note length."""
    above, *below = length.split("/")
    units = int(above or 1) / math.prod(int(number or 2) for number in below)
    if units <= 0:
        raise ChordwireError(f"a note has the length {length}")
    return units
