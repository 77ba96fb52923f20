"""Time signatures."""

import re
from typing import NamedTuple


class Meter(NamedTuple):
    """A time signature. In compound time a beat is a dotted note, so 6/8 has two."""

    numerator: int = 4
    denominator: int = 4

    @property
    def compound(self) -> bool:
        return self.numerator in (6, 9, 12) and self.denominator >= 8

    @property
    def beats_per_bar(self) -> int:
        return self.numerator // 3 if self.compound else self.numerator

    @property
    def quarters(self) -> float:
        """The length of a bar."""
        return 4 * self.numerator / self.denominator

    @property
    def quarters_per_beat(self) -> float:
        return self.quarters / self.beats_per_bar

    def of_beats(self, beats: int) -> "Meter":
        """Return the signature of a bar with that many of this one's beats."""
        return Meter(beats * self.numerator // self.beats_per_bar, self.denominator)

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"


def parse_meter(text: object) -> Meter:
    """Read "3/4", "6/8", or a plain number of quarter-note beats, or raise ValueError."""
    written = "/".join(map(str, text)) if isinstance(text, tuple | list) else str(text)
    found = re.fullmatch(r"(1[0-6]|[1-9])(?:/(2|4|8|16))?", written.replace(" ", ""))
    if not found:
        raise ValueError(f"{written!r} is not a metre: write it as 4/4 or 6/8, with 1 to 16 beats")
    return Meter(int(found[1]), int(found[2] or 4))
