"""Public-domain pieces of two or three voices, for the dictionary experiment."""

from typing import Any

import music21
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

# Voices are in music21's tiny notation: C is the octave below middle c, digits are note values.
_JOY = (
    "e4 e f g g f e d c c d e e4. d8 d2 e4 e f g g f e d c c d e d4. c8 c2 "
    "d4 d e c d e8 f e4 c d e8 f e4 d c d G2 e4 e f g g f e d c c d e d4. c8 c2"
)
_JOY_BASS = "C1 GG AA2 FF GG1 C GG AA2 FF GG C GG C GG C GG GG# AA4 D GG2 C1 GG AA2 FF GG C"
_JOY_MIDDLE = "G1 B E2 A G BB G1 B E2 A F E B G B G B B E4 F# BB2 G1 B E2 A F E"
_MINUET = (
    "d'4 g8 a b c' d'4 g g e' c'8 d' e' f'# g'4 g g c' d'8 c' b a b4 c'8 b a g f#4 g8 a b g a2. "
    "d'4 g8 a b c' d'4 g g e' c'8 d' e' f'# g'4 g g c' d'8 c' b a b4 c'8 b a g a4 b8 a g f# g2."
)
_MINUET_BASS = (
    "G2 A4 B2. c B A G d4 B G d D8 c B A B2 A4 G B G c2. B4 c8 B A G A2 F#4 G2 B4 c d D G2 GG4"
)
_JACQUES = "f4 g a f f g a f a b- c'2 a4 b- c'2 c'8 d' c' b- a4 f c'8 d' c' b- a4 f f c f2 f4 c f2"
_JACQUES_LOW = "F4 G A F F G A F A B- c2 A4 B- c2 c8 d c B- A4 F c8 d c B- A4 F F C F2 F4 C F2"

_WRITTEN = {
    "Ode to Joy, 2 voices": (120, [_JOY, _JOY_BASS]),
    "Ode to Joy, 3 voices": (120, [_JOY, _JOY_MIDDLE, _JOY_BASS]),
    "Minuet in G, 2 voices": (112, [_MINUET, _MINUET_BASS]),
    "Frere Jacques, 2 voices": (108, [_JACQUES, f"r1 r1 {_JACQUES_LOW}"]),
}
# From music21's corpus: the outer voices, or those and the alto.
_CHORALES = {"bwv269": (0, 3), "bwv347": (0, 1, 3), "bwv66.6": (0, 3), "bwv253": (0, 1, 3)}
# No constant of the method was chosen on these.
FURTHER_CHORALES = {"bwv255": (0, 3), "bwv281": (0, 1, 3), "bwv294": (0, 3), "bwv396": (0, 1, 3)}
_CHORALE_BPM = 76

# A pianist lifts each key a little before the next, and no two strokes are equally strong.
_GAP_S = 0.04
_VELOCITIES = (70, 95)
_LEAD_IN_S = 0.5


def pieces(rng: Generator) -> dict[str, NDArray[np.float64]]:
    """Return each piece's notes as rows of onset, offset (seconds), pitch and velocity."""
    return {title: written(title, rng) for title in _WRITTEN} | chorales(_CHORALES, rng)


def written(title: str, rng: Generator) -> NDArray[np.float64]:
    """Return the notes of one of the pieces that are written out above."""
    bpm, voices = _WRITTEN[title]
    return _play([music21.converter.parse(f"tinyNotation: {voice}") for voice in voices], bpm, rng)


def chorales(voices: dict[str, tuple[int, ...]], rng: Generator) -> dict[str, NDArray[np.float64]]:
    """Return the notes of some voices of Bach's chorales, as `pieces` does."""
    played = {}
    for name, numbers in voices.items():
        chorale = music21.corpus.parse(f"bach/{name}").getElementsByClass("Part")
        title = f"Chorale BWV {name.removeprefix('bwv')}, {len(numbers)} voices"
        played[title] = _play([chorale[number] for number in numbers], _CHORALE_BPM, rng)
    return played


def _play(
    parts: list[Any],
    bpm: float,
    rng: Generator,
) -> NDArray[np.float64]:
    beat_s = 60 / bpm
    strokes = sorted(
        (float(note.offset), float(note.offset + note.quarterLength), note.pitch.midi)
        for part in parts
        for note in part.stripTies().flatten().getElementsByClass(music21.note.Note)
    )
    # Two voices on one key make one note, which a later stroke cuts short.
    notes: list[list[float]] = []
    for start, end, pitch in strokes:
        for held in notes:
            if held[2] == pitch and held[1] > start:
                end, held[1] = max(end, held[1]), start
        notes.append([start, end, pitch, int(rng.integers(*_VELOCITIES))])
    table = np.array([note for note in notes if note[1] > note[0]])
    table[:, :2] = _LEAD_IN_S + table[:, :2] * beat_s - [0, _GAP_S]
    return table
