"""A draft as the Takes view draws it: transposed, named and cut into bars already."""

import bisect
from itertools import pairwise
from typing import Any

import numpy as np

from chordwire.files.chart import main_key
from chordwire.music.chords import ChordSpan
from chordwire.music.grid import BeatGrid
from chordwire.music.keys import Key, note_with_octave, parse_key
from chordwire.music.names import HIGHEST_NOTE
from chordwire.offline import drafting
from chordwire.offline.draft import Draft, History
from chordwire.offline.mixdown import RING_OUT_S
from chordwire.settings import Settings
from chordwire.studio.controls import as_typed
from chordwire.studio.spelling import chord_name, with_signs

# Less of a chord than this in a bar is the rounding of its edge.
_SLIVER_S = 0.03


def view_of(history: History, *, names_family: bool) -> dict[str, Any]:
    """Return the fields of the page's `Take` that follow from the draft."""
    draft = history.draft
    up, spans = drafting.semitones_up(draft), drafting.spans_of(draft)
    grid, meter, *_ = drafting.timeline_of(draft)
    key = main_key(spans)
    settings = Settings().changed(draft.settings).model_dump(mode="json")
    settings["key"] = settings["key"] and parse_key(settings["key"]).transposed(up).name
    settings["preset"] = draft.settings.get("preset")
    facts = [key and with_signs(key.name), str(meter), f"{grid.bpm:.0f} BPM"]
    if names_family:
        facts.insert(0, draft.family.capitalize())
    if draft.chords is None:
        facts = ["Finding the beat and the chords…"]
    notes = sorted(draft.notes.items(), key=lambda numbered: numbered[1])
    lines = _bar_lines(grid, draft.length_s) if draft.bars else []
    return {
        "title": draft.title,
        "facts": " · ".join(filter(None, [*facts, f"{len(notes):,} note{'s' * (len(notes) > 1)}"])),
        "length_s": length_s(draft),
        "notes": [(n, *note[:2], drafting.shown_key(note, up), note.velocity) for n, note in notes],
        "note_names": [with_signs(note_with_octave(n, key)) for n in range(HIGHEST_NOTE + 1)],
        "beats_s": grid.seconds_at(np.arange(lines[0], lines[-1])).tolist() if lines else [],
        "bars_s": grid.seconds_at(lines).tolist(),
        "bar_1": _bar_1(grid, lines, notes[0][1].onset_s),
        "cells": None if draft.chords is None else _cells(draft, spans, grid, lines),
        "settings": as_typed(settings),
        "undo": history.undo[-1].label if history.undo else None,
        "redo": history.redo[-1].label if history.redo else None,
    }


def length_s(draft: Draft) -> float:
    """Return how long it sounds, with its last chord rung out."""
    return max(draft.length_s, draft.chords[-1].end_s if draft.chords else 0.0) + RING_OUT_S


def key_at(draft: Draft, time_s: float) -> Key | None:
    """Return the key in which a chord at `time_s` is spelt."""
    spans = drafting.spans_of(draft)
    place = bisect.bisect_right(spans, time_s, key=lambda span: span.start_s)
    return spans[max(place - 1, 0)].key if spans else None


def _bar_lines(grid: BeatGrid, end_s: float) -> list[int]:
    """Return the downbeats, from the last one at or before time 0 to the first past `end_s`."""
    bar, end = grid.beats_per_bar, float(grid.beats_at(end_s))
    lines = grid.downbeats.tolist()
    lines = [*range(lines[0] - bar, int(np.floor(grid.beats_at(0.0))) - bar, -bar)][::-1] + lines
    lines += range(lines[-1] + bar, int(end) + 2 * bar, bar)
    first = bisect.bisect_right(lines, grid.beats_at(_SLIVER_S)) - 1
    return list(lines[max(first, 0) : bisect.bisect_left(lines, end) + 1])


def _bar_1(grid: BeatGrid, lines: list[int], first_note_s: float) -> int:
    """Return which bar is numbered 1, as on the lead sheet: that of the first note, or the next."""
    middles = [(start + end) / 2 for start, end in pairwise(lines)]
    return bisect.bisect_right(middles, grid.beats_at(first_note_s + _SLIVER_S))


def _cells(
    draft: Draft, spans: list[ChordSpan], grid: BeatGrid, lines: list[int]
) -> list[dict[str, Any]]:
    """Cut the take at each bar line and each change. Where no chord sounds, a cell has no name."""
    edges = {*grid.seconds_at(lines).clip(0).tolist(), *(s for span in spans for s in span[:2])}
    starts_s = [span.start_s for span in spans]
    cells: list[dict[str, Any]] = []
    for start_s, end_s in pairwise(sorted(edges)):
        if end_s - start_s < _SLIVER_S:
            continue
        centre_s = (start_s + end_s) / 2
        place = bisect.bisect_right(starts_s, centre_s) - 1
        span = spans[place] if place >= 0 and centre_s < spans[place].end_s else None
        name = chord_name(span.chord, span.key) if span else ""
        first, last = np.rint(grid.beats_at([start_s, end_s])).tolist()
        middle = first + (last - first + 1) // 2
        cells.append(
            {
                "start_s": start_s,
                "end_s": end_s,
                "middle_s": float(grid.seconds_at(middle)) if first < middle < last else None,
                "name": name,
                "continues": bool(cells) and cells[-1]["name"] == name,
                "chosen": bool(span and draft.chords and draft.chords[place].chosen),
            }
        )
    return cells
