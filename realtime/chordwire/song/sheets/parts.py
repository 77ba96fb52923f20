"""Which part carries the melody and which the chords: by the user's choice, name or content."""

import re

import numpy as np

from chordwire.errors import ChordwireError
from chordwire.kernel import Doubles
from chordwire.song.sheets.midi_tracks import block_share, strikes
from chordwire.song.sheets.piece import SAME_TIME_QUARTERS, Notes, Piece

# "Notes" is the melody's track in our own files.
MELODY_NAMES = re.compile(r"melod|vocal|voice|\bvox|\blead\b|sing|tune|sopran|^notes$", re.I)
CHORD_NAMES = re.compile(r"chord|akkord|accord|harmon(?!ica)|accomp|\bcomp|\bpad", re.I)
BASS_NAMES = re.compile(r"\bbass\b", re.I)
# A line with fewer strikes than this share of the busiest part's is a fill, not the tune.
FILL_SHARE = 0.2
# More parts than any orchestra has: the choice by content looks at each one.
_MAX_PARTS = 256
# Notes closer than a sixty-fourth are one chord, played by hand.
_TOGETHER_QUARTERS = 0.06


def notes_of(piece: Piece, *parts: int) -> Notes:
    """Return the notes of the given parts."""
    return piece.notes[np.isin(piece.notes["part"], parts)]


def sounding_parts(piece: Piece) -> list[int]:
    """Return the parts that have notes."""
    if len(piece.parts) > _MAX_PARTS:
        raise ChordwireError(f"it has more than {_MAX_PARTS} parts")
    return [int(part) for part in np.unique(piece.notes["part"])]


def named(piece: Piece, parts: list[int], names: re.Pattern[str]) -> list[int]:
    """Return those of `parts` whose name matches."""
    return [part for part in parts if names.search(piece.parts[part])]


def chosen_part(piece: Piece, choice: str | int) -> int:
    """Return the part with this name, or this number among those with notes, counting from 1."""
    parts, text = sounding_parts(piece), str(choice).strip().casefold()
    for part in parts:
        if piece.parts[part].casefold() == text:
            return part
    if text.isdecimal() and 1 <= int(text) <= len(parts):
        return parts[int(text) - 1]
    listed = ", ".join(f"{n} {piece.parts[part]!r}" for n, part in enumerate(parts, 1))
    raise ChordwireError(f"it has no track {choice!r}, only {listed}")


def has_melody(piece: Piece, parts: list[int]) -> bool:
    """Whether any part can be the melody: a MIDI file may hold only a band's chords and bass."""
    if not piece.performed or named(piece, parts, MELODY_NAMES):
        return bool(parts)
    band = named(piece, parts, CHORD_NAMES) + named(piece, parts, BASS_NAMES)
    return any(part not in band and block_share(notes_of(piece, part)) < 1 for part in parts)


def melody_part(piece: Piece, parts: list[int]) -> int:
    """Return the part named as the melody, or else the highest single line of any length."""
    if by_name := named(piece, parts, MELODY_NAMES):
        return by_name[0]
    if not piece.performed:
        return parts[0]
    parts = [part for part in parts if not CHORD_NAMES.search(piece.parts[part])] or parts
    counts = {part: len(strikes(notes_of(piece, part))) for part in parts}

    def tunefulness(part: int) -> tuple[bool, bool, float]:
        notes = notes_of(piece, part)
        long_enough = counts[part] >= FILL_SHARE * max(counts.values())
        return block_share(notes) < 0.5, long_enough, float(notes["pitch"].mean())

    return max(parts, key=tunefulness)


def chord_part(piece: Piece, parts: list[int]) -> int:
    """Return the part named for chords, or else the one that plays the most of them."""

    def chordal_time(part: int) -> tuple[float, int]:
        notes = notes_of(piece, part)
        blocks = (strike for strike in strikes(notes) if len(strike) > 2)
        return sum(float(strike["length"].min()) for strike in blocks), len(notes)

    return max(named(piece, parts, CHORD_NAMES) or parts, key=chordal_time)


def top_line(notes: Notes) -> Doubles:
    """Return rows of start, length and pitch for the highest note at each moment it is struck."""
    rows: list[list[float]] = []
    for start, length, pitch, *_ in notes[np.lexsort((-notes["pitch"], notes["start"]))].tolist():
        if rows:
            last_start, last_length, last_pitch = rows[-1]
            together = start - last_start < _TOGETHER_QUARTERS
            outlasted = last_start + last_length > start + length + SAME_TIME_QUARTERS
            under_held_note = pitch < last_pitch and outlasted
            if pitch <= last_pitch and (together or under_held_note):
                continue
            rows[-1][1] = min(last_length, start - last_start)
            if together:
                rows.pop()
        rows.append([start, length, pitch])
    return np.array(rows).reshape(-1, 3)
