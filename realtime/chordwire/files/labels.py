"""Notes as CSV: `onset,offset,pitch,velocity`, in seconds and MIDI numbers."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chordwire.disk import MEGABYTE, read_bytes, written_whole
from chordwire.errors import ChordwireError
from chordwire.music.names import HIGHEST_NOTE, parse_note

COLUMNS = ("onset", "offset", "pitch", "velocity")
# About 150,000 notes, or five hours of busy piano.
LARGEST_FILE_BYTES = 4 * MEGABYTE
MOST_LINES = 200_000
_LATEST_S = 24 * 3600
_MOST_TITLE_LINES = 100
_LONGEST_HEADING_LINE = 2000
# A spreadsheet's #N/A or #REF! is a lost value, and no comment.
_COMMENT = re.compile(r"#(?![A-Z][A-Z/]|[¡¿])")
# No instrument plays MIDI notes below 10. Some editors write onset, hertz and duration.
_DURATION = re.compile(r"\d?[.,]\d+")

_HEADINGS = {
    **dict.fromkeys(("onset", "onsettime", "start", "starttime"), "onset"),
    **dict.fromkeys(("offset", "offsettime", "end", "endtime"), "offset"),
    **dict.fromkeys(("pitch", "note", "midi", "midipitch", "pitchmidi", "midinote"), "pitch"),
    **dict.fromkeys(("velocity", "vel"), "velocity"),
    **dict.fromkeys(("duration", "length"), "duration"),
}


def write_labels(path: Path, notes: Iterable[Iterable[float]], *, overwrite: bool = False) -> None:
    """Write rows of (onset, offset, pitch, velocity)."""
    with (
        written_whole(path, overwrite=overwrite) as temporary,
        temporary.open("w", encoding="utf-8") as file,
    ):
        print(*COLUMNS, sep=",", file=file)
        for onset, offset, pitch, velocity in notes:
            print(f"{onset:.4f},{offset:.4f},{pitch:g},{velocity:g}", file=file)


def read_labels(path: Path) -> NDArray[np.float64]:
    """Return [notes, 4] in the order of `COLUMNS`, sorted by onset. An unknown velocity is 0.

    Headings may come in any order and below a title; without them the order is that of `COLUMNS`.
    """
    text = read_bytes(path, limit=LARGEST_FILE_BYTES).decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise ChordwireError(f"{path}: this is not UTF-8 text: save it as CSV UTF-8")
    lines = text.splitlines()
    if len(lines) > MOST_LINES:
        raise ChordwireError(f"{path}: it has over the limit of {MOST_LINES} lines")
    start, delimiter, columns = _find_table(path, lines)
    notes = []
    for number, line in enumerate(lines[start:], start + 1):
        try:
            cells = _cells(line, delimiter)
            units = number == start + 1 and not re.search(r"[\d#]", line)
            remark = not any(cells) or units or _COMMENT.match(cells[0])
            if not remark and _headings(cells) != columns:
                if any(cells[len(columns) :]):
                    raise ValueError(f"it has {len(cells)} cells for {len(columns)} columns")
                notes.append(_note(dict(zip(columns, cells, strict=False))))
        except (ValueError, csv.Error) as error:
            raise ChordwireError(f"{path}, line {number}: {error}") from None
    return np.array(sorted(notes), np.float64).reshape(-1, len(COLUMNS))


def _cells(line: str, delimiter: str) -> list[str]:
    row = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def _headings(cells: list[str]) -> list[str]:
    """Name the columns that we read. "Onset (s)" and "start_time_s" are both `onset`."""
    bare = (re.sub(r"[ _(\[]+(s|sec|seconds|midi)[)\]]?$|[\W_]", "", c.lower()) for c in cells)
    return [_HEADINGS.get(name, "") for name in bare]


def _find_table(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """Return the first line of notes, the delimiter and the columns."""
    for index, delimiter, cells in _ways_to_split(lines):
        columns = _headings(cells)
        if {"onset", "pitch"} <= set(columns) and {"offset", "duration"} & set(columns):
            if twice := [name for name in columns if name and columns.count(name) > 1]:
                raise ChordwireError(f"{path}, line {index + 1}: two columns give the {twice[0]}")
            return index + 1, delimiter, columns
        if len(cells) >= 3 and all(re.fullmatch(r"\d*[.,]?\d+", cell) for cell in cells[:2]):
            above = [line for line in lines[:index] if sum(map(bool, line.split(delimiter))) >= 3]
            if all(line.startswith("#") for line in above) and not _DURATION.fullmatch(cells[2]):
                return index, delimiter, list(COLUMNS)
            break
    raise ChordwireError(
        f"{path}: found no table of notes: it needs the headings {','.join(COLUMNS)}, "
        "with times in seconds and pitches as MIDI numbers"
    )


def _ways_to_split(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Commas come after semicolons and tabs, beside which they are decimal marks."""
    for index, line in enumerate(lines[:_MOST_TITLE_LINES]):
        for delimiter in ";\t,| ":
            yield index, delimiter, _cells(line[:_LONGEST_HEADING_LINE], delimiter)


def _note(cells: dict[str, str]) -> tuple[float, float, float, float]:
    onset = _number(cells, "onset", _LATEST_S)
    if "offset" in cells or "duration" not in cells:
        offset = _number(cells, "offset", _LATEST_S)
    else:
        offset = onset + _number(cells, "duration", _LATEST_S)
    if offset <= onset:
        raise ValueError(
            f"the note ends at {offset:g} s, which is not after its start, {onset:g} s"
        )
    if cells.get("pitch", "")[:1].isalpha():
        pitch = float(parse_note(cells["pitch"]))
    else:
        pitch = _number(cells, "pitch", HIGHEST_NOTE)
    return onset, offset, pitch, _number(cells, "velocity", 127) if cells.get("velocity") else 0


def _number(cells: dict[str, str], column: str, highest: int) -> float:
    text = cells.get(column, "")
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value <= highest:
        raise ValueError(
            f"the {column} is {text[:40]!r}: it should be a number from 0 to {highest}"
        )
    return value
