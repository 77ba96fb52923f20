"""Chords, and how they are written.

The 351 labels are those of Raczyński and Vincent's harmonization model: 13 roots by 27 kinds, with
"none" among both.
"""

from collections.abc import Iterable
from typing import NamedTuple

from chordwire.music.keys import Key, note_name, parse_key


class _Kind(NamedTuple):
    harte: str
    suffix: str
    intervals: tuple[int, ...]


# MusicXML's names. Lead sheets use two names each for the dominant seventh and for the minor triad
# with a major seventh; the model's vocabulary keeps both. Simpler kinds come first.
_KINDS = {
    "major": _Kind("maj", "", (0, 4, 7)),
    "minor": _Kind("min", "m", (0, 3, 7)),
    "dominant": _Kind("7", "7", (0, 4, 7, 10)),
    "diminished": _Kind("dim", "dim", (0, 3, 6)),
    "half-diminished": _Kind("hdim7", "m7b5", (0, 3, 6, 10)),
    "augmented": _Kind("aug", "aug", (0, 4, 8)),
    "power": _Kind("5", "5", (0, 7)),
    "suspended-second": _Kind("sus2", "sus2", (0, 2, 7)),
    "suspended-fourth": _Kind("sus4", "sus4", (0, 5, 7)),
    "major-sixth": _Kind("maj6", "6", (0, 4, 7, 9)),
    "minor-sixth": _Kind("min6", "m6", (0, 3, 7, 9)),
    "major-seventh": _Kind("maj7", "maj7", (0, 4, 7, 11)),
    "minor-seventh": _Kind("min7", "m7", (0, 3, 7, 10)),
    "dominant-seventh": _Kind("7", "7", (0, 4, 7, 10)),
    "diminished-seventh": _Kind("dim7", "dim7", (0, 3, 6, 9)),
    "augmented-seventh": _Kind("aug(b7)", "7#5", (0, 4, 8, 10)),
    "major-ninth": _Kind("maj9", "maj9", (0, 4, 7, 11, 14)),
    "minor-ninth": _Kind("min9", "m9", (0, 3, 7, 10, 14)),
    "dominant-ninth": _Kind("9", "9", (0, 4, 7, 10, 14)),
    "augmented-ninth": _Kind("aug(b7,9)", "9#5", (0, 4, 8, 10, 14)),
    "minor-eleventh": _Kind("min11", "m11", (0, 3, 7, 10, 14, 17)),
    "dominant-eleventh": _Kind("11", "11", (0, 4, 7, 10, 14, 17)),
    "major-minor": _Kind("minmaj7", "m(maj7)", (0, 3, 7, 11)),
    "minor-major": _Kind("minmaj7", "m(maj7)", (0, 3, 7, 11)),
    # Players leave out the eleventh, which clashes with the major third.
    "major-thirteenth": _Kind("maj13", "maj13", (0, 4, 7, 11, 14, 21)),
    "dominant-thirteenth": _Kind("13", "13", (0, 4, 7, 10, 14, 21)),
    "none": _Kind("", "", ()),
}
KINDS = tuple(_KINDS)
# How Harte syntax names a bass note, by its semitones above the root.
_DEGREES = ("1", "b2", "2", "b3", "3", "4", "b5", "5", "b6", "6", "b7", "7")


def _bass_name(root: int, bass: int, key: Key | None) -> str:
    """A major third is spelt as its chord has it: D/F# even in F major."""
    is_sharp = (bass - root) % 12 == 4 and "b" not in note_name(root, key)
    return note_name(bass, parse_key("B") if is_sharp else key)


class Chord(NamedTuple):
    """A root pitch class (0 is C) and one of `KINDS`. Without either, it is no chord.

    `bass` is the pitch class under it, where that is not the root.
    """

    root: int | None
    kind: str
    bass: int | None = None

    @property
    def intervals(self) -> tuple[int, ...]:
        """Semitones above the root, ascending; ninths and above lie past the octave."""
        return () if self.root is None else _KINDS[self.kind].intervals

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        """The chord's tones, root first."""
        return tuple(((self.root or 0) + interval) % 12 for interval in self.intervals)

    @property
    def harte(self) -> str:
        """The name in the syntax of Harte et al. (ISMIR 2005): "A:min7", or "N"."""
        return self.harte_in(None)

    @property
    def symbol(self) -> str:
        """The name on a chart: "Am7", or "N.C."."""
        return self.symbol_in(None)

    def harte_in(self, key: Key | None) -> str:
        """`harte`, with the root spelt for `key`."""
        if self.root is None or not self.intervals:
            return "N"
        degree = "" if self.bass is None else "/" + _DEGREES[(self.bass - self.root) % 12]
        return f"{note_name(self.root, key)}:{_KINDS[self.kind].harte}{degree}"

    def symbol_in(self, key: Key | None) -> str:
        """`symbol`, with the root spelt for `key`."""
        if self.root is None or not self.intervals:
            return "N.C."
        bass = "" if self.bass is None else "/" + _bass_name(self.root, self.bass, key)
        return note_name(self.root, key) + _KINDS[self.kind].suffix + bass

    def transposed(self, semitones: int) -> "Chord":
        """The same chord, moved up."""
        root, bass = (None if n is None else (n + semitones) % 12 for n in (self.root, self.bass))
        return Chord(root, self.kind, bass)


class ChordSpan(NamedTuple):
    """A chord and when it sounds, with the key that it is heard in."""

    start_s: float
    end_s: float
    chord: Chord
    key: Key | None = None


NO_CHORD = Chord(None, "none")
LABELS = tuple(Chord(root, kind) for root in (*range(12), None) for kind in KINDS)


def nearest_kind(intervals: Iterable[int]) -> str:
    """Return the kind that sounds most like these semitones above a root."""
    tones = {interval % 12 for interval in intervals} | {0}

    def distance(kind: str) -> float:
        own = {interval % 12 for interval in _KINDS[kind].intervals}
        # The third decides a chord's colour and the plain fifth is often left out. Adding a tone
        # that was not written is worse than dropping one.
        weight = {3: 3.0, 4: 3.0, 7: 0.4, 10: 1.2, 11: 1.2}
        return sum(weight.get(tone, 1.0) * (1.5 if tone in own else 1.0) for tone in own ^ tones)

    return min(KINDS[:-1], key=distance)


def parse_harte(name: str) -> Chord:
    """Read back a name that `Chord.harte` or `Chord.harte_in` wrote."""
    if name == "N":
        return NO_CHORD
    root, _, quality = name.partition(":")
    quality, _, degree = quality.partition("/")
    tonic, kind = parse_key(root).tonic, next(k for k in KINDS if _KINDS[k].harte == quality)
    return Chord(tonic, kind, (tonic + _DEGREES.index(degree)) % 12 if degree else None)


def plain_kind(kind: str) -> str:
    """Return the first of the names that `kind` goes by: "dominant" for "dominant-seventh"."""
    return next(name for name in KINDS if _KINDS[name] == _KINDS[kind])
