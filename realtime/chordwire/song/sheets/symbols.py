"""Chord symbols as charts spell them, and chords as a track plays them."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from chordwire.music.chords import KINDS, NO_CHORD, Chord, nearest_kind

LETTER_PITCH_CLASSES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
# Semitones above the root of each unaltered degree. A bare 7 means the minor seventh.
DEGREE_SEMITONES = {1: 0, 2: 2, 3: 4, 4: 5, 5: 7, 6: 9, 7: 10, 9: 2, 11: 5, 13: 9}

_SIGNS = str.maketrans(
    {"♯": "#", "♭": "b", "♮": "", "\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "°": "o", "º": "o"}
    | {"△": "Δ", "∆": "Δ", "^": "Δ", "Ø": "ø"}
)
_PUNCTUATION = re.compile(r"[ (),]")
_NO_CHORD = re.compile(r"n[./]?c\.?|nochord|tacet", re.I)
# The root takes its accidental first, so "Bb7" is never B with a flat seventh.
_ROOT = re.compile(r"[ (]*([A-Ga-g])(#{1,2}|b{0,2})(.*)")
# The Nottingham Music Database writes "d" and "a" for diminished and augmented, and "f+" for an
# F sharp in the bass.
_SUFFIX = re.compile(
    r"""(?P<quality>(?i:min(?:or)?|mi|dim|aug|dom) | m(?!a(?!dd)) | a(?!dd|lt) | [-+odø])?
    (?P<major>(?i:maj(?:or)?)|[Mm]a(?!dd)|/?M|/maj|Δ)?
    (?P<number>6/?9|13|11|[245679](?:43)?)?
    (?P<changes>(?:sus[24]?|alt|aug|\+|(?:add|no|omit|/)?[-+\#b]?(?:13|11|[2345679])){0,6})
    (?:/[A-Ga-g][-+\#b]{0,2})?""",
    re.X,
)
_BASS = re.compile(r"/ ?([A-Ga-g])([-+#b]{0,2})[ )]*$")
_CHANGE = re.compile(r"(add|no|omit)?([-+#b]?)(13|11|[2345679])|(sus[24]?|alt|aug|\+)")
_TRIADS = {
    **dict.fromkeys(("", "dom"), (0, 4, 7)),
    **dict.fromkeys(("m", "mi", "min", "minor", "-"), (0, 3, 7)),
    **dict.fromkeys(("d", "dim", "o", "ø"), (0, 3, 6)),
    **dict.fromkeys(("a", "aug", "+"), (0, 4, 8)),
}
_EXTENSIONS = {"7": (), "9": (2,), "11": (2, 5), "13": (2, 9)}
_LONGEST_SYMBOL = 24  # characters; "F#maj13(#11,b9)/C#" has 18


def parse_slash_symbol(text: str) -> Chord | None:
    """Return `parse_symbol`'s chord over the bass that follows its slash."""
    chord, slash = parse_symbol(text), _BASS.search(text.translate(_SIGNS))
    if not (chord and chord.intervals and slash):
        return chord
    alter = sum((sign in "#+") - (sign in "b-") for sign in slash[2])
    return over(chord, (LETTER_PITCH_CLASSES[slash[1].upper()] + alter) % 12)


def over(chord: Chord, bass: int | None) -> Chord:
    """Return `chord` with this pitch class under it."""
    return chord._replace(bass=None if bass == chord.root else bass)


@lru_cache(maxsize=4096)
def parse_symbol(text: str) -> Chord | None:
    """Return the nearest label to a symbol such as "F#m7b5/C", or None if it is not one."""
    plain = text.translate(_SIGNS)
    if _NO_CHORD.fullmatch(_PUNCTUATION.sub("", plain)):
        return NO_CHORD
    root = _ROOT.fullmatch(plain) if len(plain) <= _LONGEST_SYMBOL else None
    if not (root and (match := _SUFFIX.fullmatch(_PUNCTUATION.sub("", root[3])))):
        return None
    tones = _core_tones((match["quality"] or "").lower(), match["major"], match["number"] or "")
    for verb, sign, degree, word in _CHANGE.findall(match["changes"]):
        if word.startswith("sus"):
            tones = tones - {3, 4} | {2 if word == "sus2" else 5}
        elif word:
            tones = tones - {7} | ({8, 10} if word == "alt" else {8})
        elif verb in ("no", "omit"):
            tones = with_degree(tones, int(degree), 0, "subtract")
        else:
            alter = (sign in ("#", "+")) - (sign in ("b", "-") and degree != "7")
            tones = with_degree(tones, int(degree), alter, "add" if verb else "alter")
    pitch_class = LETTER_PITCH_CLASSES[root[1].upper()] + root[2].count("#") - root[2].count("b")
    return Chord(pitch_class % 12, kind_of(tones))


def _core_tones(quality: str, major: str | None, number: str) -> set[int]:
    """Return the triad with its sixth, seventh or extensions."""
    tones = set(_TRIADS[quality])
    if number == "743":  # figured bass for a seventh whose fourth resolves to the third
        return {0, 5, 7, 10}
    if not number and (major == "Δ" or quality in ("ø", "dom")):
        number = "7"
    if number in _EXTENSIONS:
        seventh = 11 if major else 9 if quality in ("d", "dim", "o") else 10
        return tones | {seventh, *_EXTENSIONS[number]}
    if number == "5":
        return {0, 7} if not quality else tones - {7} | {6} if quality == "-" else tones
    if number in ("2", "4"):
        return tones - {3, 4} | {DEGREE_SEMITONES[int(number)]}
    return tones | {9} if number.startswith("6") else tones


def kind_of(tones: set[int]) -> str:
    """Return the label's kind for these semitones above the root."""
    # With a fourth in the third's place, a second is a ninth and not another suspension.
    return nearest_kind(tones - {2} if 5 in tones and not tones & {3, 4} else tones)


def with_degree(tones: set[int], degree: int, alter: int, change: str) -> set[int]:
    """Apply one of MusicXML's degree changes: "add", "alter" or "subtract"."""
    plain = DEGREE_SEMITONES[degree]
    if change == "subtract":
        return tones - {3: {3, 4}, 7: {10, 11}}.get(degree, {plain})
    if degree == 9 and alter == 1:
        return tones  # a sharp ninth would pass for a minor third, and no label has one
    return (tones - {plain} if change == "alter" else tones) | {(plain + alter) % 12}


def name_played_chord(pitches: Iterable[int]) -> Chord | None:
    """Name the chord that these MIDI notes make, or return None for a single pitch class."""
    notes = sorted(pitches)
    if len({note % 12 for note in notes}) < 2:
        return None
    bass = notes[0] % 12
    return _name_above_c(frozenset((note - bass) % 12 for note in notes)).transposed(bass)


@cache
def _name_above_c(tones: frozenset[int]) -> Chord:
    def misfit(chord: Chord) -> float:
        own = set(chord.pitch_classes)
        fifth = ((chord.root or 0) + 7) % 12
        missing = sum(0.4 if tone == fifth else 1.0 for tone in own - tones)
        # A root in the bass settles ties, such as C6 against Am7.
        return missing + len(tones - own) + (0.3 if chord.root else 0)

    return min((Chord(root, kind) for kind in KINDS[:-1] for root in sorted(tones)), key=misfit)
