"""What a line of a chart is: a heading, a section's name, chords, or words."""

import re

from chordwire.music.chart import OPEN
from chordwire.song.sheets.chart_bars import BAR_LINE, SAME_CHORD, TIMES, cells_of, times_in
from chordwire.song.sheets.symbols import parse_symbol

_FIELD_NAME = r"title|song|key|tempo|bpm|time(?: signature)?|meter|metre|capo"
_FIELD = re.compile(
    rf"({_FIELD_NAME})\s*(?:[:=]\s*|(?<=key) [-\u2013] |\s(?=\d)|(?<=key )of )(.+)", re.I
)
_HEADING_PARTS = {
    "key": re.compile(r"[A-G][#b♯♭]? (?i:m..or|dorian|phrygian|(mixo)?lydian|blues)$"),
    "time": re.compile(r"\d{1,2}/\d{1,2}(?= time$|$)", re.I),
    "tempo": re.compile(r"[\d.]+ ?bpm$|♩\.? ?= ?[\d.]+(?: ?bpm)?$", re.I),
}
_BETWEEN_FIELDS = re.compile(
    r"[,;]\s*|\s(?=(?:key|tempo|bpm|time)\s*[:=])|(?<=\S)\s+(?=\(?capo\b)", re.I
)
SECTION_NAME = (
    r"(?i:intro|verse|(?:pre|post)[- ]?chorus|chorus|refrain|bridge|solo|break|interlude|tag"
    r"|instrumental|outro|coda|ending|turnaround|hook)(?: ?\d{1,2})?"
)
_REPRISE = re.compile(
    rf"[(\[]?(?i:repeat (?:the )?)({SECTION_NAME})[)\]:]?( ?{TIMES.pattern})?[)\]]?"
)
_SECTION = re.compile(
    rf"""\[([^\]|]{{1,40}})\]
    | \(?({SECTION_NAME.replace(" ?", "[ ]?")})\)? (?:\s*: | \s*(?=\||$|\(?x[ ]?\d))
    | ([^\s:|\[][^:|\[]{{0,19}}):(?=\s|$)""",
    re.X,
)
INLINE = re.compile(r"\[([^\]\[]*)\]")
# Guitar tablature, a chord's fingering, and a rule across the page.
_DRAWING = re.compile(r"[^-]*\|[-\d]*--|.*?---.*---|.*[\s=:][x\d]{6}\b|[-=_*~]{3,}$", re.I)
_FOR_GUITAR = re.compile(r"(?:\w+ ){0,2}(?:tuning|strum\w*(?: pattern)?|chords used) ?[:(]", re.I)
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_CAPO = re.compile(rf"\(?capo\b[^\d,;]*?(\d{{1,2}}|\b(?:{'|'.join(_ROMAN)})\b)(?:[a-z. )]*)", re.I)
# "Go", "Da" and "Ad" are words sooner than the Nottingham books' chords.
_WORD = re.compile(r"[A-G][oad]")
_LIKE_A_CHORD = re.compile(r"H(m|$)|[A-H].*[\d#/]")


def heading(text: str) -> list[tuple[str, str]]:
    """Read "G major, 3/4, 93 BPM" or "Key: G, Tempo: 93", or return nothing."""
    if (field := _FIELD.fullmatch(text)) and field[1].lower() in ("title", "song"):
        return [("title", field[2])]
    fields = []
    parts = [text] if _CAPO.fullmatch(text) else _BETWEEN_FIELDS.split(text)
    for part in (part.rstrip(" |\u2022\u00b7").lstrip() for part in parts):
        bare = [(name, m[0]) for name, form in _HEADING_PARTS.items() if (m := form.match(part))]
        if capo := _CAPO.fullmatch(part):
            fret = capo[1].lower()
            fields.append(("capo", fret if fret.isdecimal() else str(_ROMAN.index(fret) + 1)))
        elif field := _FIELD.fullmatch(part):
            fields.append((field[1].lower(), field[2]))
        elif bare:
            fields.append(bare[0])
        elif part:
            return []
    return fields if text[:1] != "|" else []


def reprise(text: str) -> tuple[str, int] | None:
    """Read "Repeat chorus x2" as the section's name and how often it is played."""
    found = _REPRISE.fullmatch(text)
    return found and (found[1].capitalize(), times_in(found[2] or "") or 1)


def section_label(text: str) -> tuple[str, str] | None:
    """Split "[Chorus]" or "Intro: C G" into the name and the rest."""
    if not (found := _SECTION.match(text)):
        return None
    name, rest = (found[1] or found[2] or found[3]).strip(), text[found.end() :].strip()
    is_named = re.match(SECTION_NAME, name)
    if found[1] and not is_named:
        # "[A]" over or before bars is a rehearsal letter, and anywhere else a chord.
        is_label = rest[:1] == "|" or (not rest and (len(name) == 1 or not parse_symbol(name)))
        return (name, rest) if is_label else None
    if found[3] and not is_named and rest and not is_music(BAR_LINE.sub(" ", rest)):
        return None
    return name, rest


def is_remark(text: str) -> bool:
    """Whether a line is for the guitarist's hands, and says nothing of the song."""
    if _FOR_GUITAR.match(text):
        return True
    return bool(_DRAWING.match(text)) and not (INLINE.search(text) or is_music(text))


def is_music(text: str, *, in_bars: bool = False) -> bool:
    """Whether a line is chords, though some may be mistyped, and not words."""
    signs = (*SAME_CHORD, OPEN, "%", "%%")
    words = [cell for cell in cells_of(TIMES.sub(" ", text)) if cell not in signs]
    chords = [w for w in words if (in_bars or w.lstrip("(")[:1].isupper()) and parse_symbol(w)]
    if in_bars:  # bar lines are rare among words, so less will do
        return 3 * len(chords) >= len(words) or all(word[0].isupper() for word in words)
    sure = [chord for chord in chords if not _WORD.fullmatch(chord)]
    return 2 * len(sure) > len(words) or (
        bool(sure) and all(word in chords or _LIKE_A_CHORD.match(word) for word in words)
    )
