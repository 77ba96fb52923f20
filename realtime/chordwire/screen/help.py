"""The list of keys that `?` shows."""

from rich.cells import set_cell_size
from rich.segment import Segment

from chordwire.screen.palette import ACCENT, PLAIN, Row
from chordwire.screen.view import View

_KEYS = (
    ("p P", "next or last preset"),
    ("s S", "next or last style"),
    ("r R", "next or last pattern"),
    ("← →", "hear fewer or more notes"),
    ("↓ ↑", "transpose"),
    ("k K", "fix the key; then up or down"),
    ("a", "find the key by ear again"),
    ("[ ]", "plainer or richer chords"),
    ("c", "chords on or off"),
    ("h", "hold the chord"),
    ("m", "mute"),
    ("t", "tap the tempo"),
    ("b", "click on or off"),
    ("v", "make the last verse the song"),
    ("enter", "start or stop the song"),
    ("l", "loop this section, or leave it"),
    ("x", "go on without the song"),
    ("n", "save this take, and start anew"),
    ("space", "end every note"),
    ("?", "close this list"),
    ("q", "quit"),
)


def help(view: View, width: int, height: int) -> list[Row]:
    """Every key, in two columns."""
    half = (len(_KEYS) + 1) // 2
    rows: list[Row] = [[] for _ in range(half)]
    for index, (key, text) in enumerate(_KEYS):
        text = set_cell_size(text, max(width // 2 - 7, 0))
        rows[index % half] += [Segment(f"{key:>5}  ", ACCENT), Segment(text, PLAIN)]
    return [[]] * ((height - half) // 2) + rows
