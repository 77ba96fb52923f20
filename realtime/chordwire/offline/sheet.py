"""From played notes and chords to a lead sheet that a musician can read."""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from chordwire.disk import written_whole
from chordwire.files.chart import main_key
from chordwire.files.chordpro import CHORDPRO_SUFFIXES, chordpro
from chordwire.files.musicxml import MUSICXML_SUFFIXES, musicxml
from chordwire.music.chords import NO_CHORD, Chord, ChordSpan
from chordwire.music.grid import BeatGrid
from chordwire.music.instruments import FAMILIES, Family
from chordwire.music.key_finding import infer_keys
from chordwire.music.keys import Key
from chordwire.music.meter import Meter
from chordwire.music.names import MIDDLE_C
from chordwire.music.notation import (
    BEAT_TICKS,
    HALF_BEAT_TICKS,
    QUARTER_BEAT_TICKS,
    THIRD_BEAT_TICKS,
    Bar,
    Clef,
    LeadSheet,
    Staff,
    WrittenNote,
)
from chordwire.offline.hands import left_hand_counts
from chordwire.offline.rhythm import Ticks, find_rhythm
from chordwire.offline.sung import as_meant
from chordwire.output.settle import PlayedNote
from chordwire.song.sheets.parts import top_line
from chordwire.song.sheets.piece import NOTE

SHEET_SUFFIXES = (*MUSICXML_SUFFIXES, *CHORDPRO_SUFFIXES)

_Placed = tuple[int, float, PlayedNote]  # with the ticks of its written start and its played end

# A drone counts as no more than a long note.
_LONGEST_WEIGHT_S = 1.0
# A shorter visit to another key is written with accidentals.
_FEWEST_BARS_IN_A_KEY = 8
# Triplets that only ever delay the off-beat are swing, if this share of divided beats have them.
_SWUNG_SHARE = 0.5
_FEWEST_SWUNG_BEATS = 4
_SWUNG_TICK = 2 * THIRD_BEAT_TICKS
# Lines whose middle lies below these notes would need too many ledger lines in the clef above.
_LOWEST_IN_TREBLE, _LOWEST_IN_TENOR = 62, 50


def lead_sheet(
    title: str,
    notes: Sequence[PlayedNote],
    grid: BeatGrid,
    meter: Meter,
    spans: Sequence[ChordSpan] = (),
    *,
    family: str = "voice",
    one_note: bool = True,
    key: Key | None = None,
) -> LeadSheet:
    """Write down one or more `notes`, in order of onset. `family` is that of their preset.

    `key` holds where `spans` name none. Left out, it is found.
    """
    key, kind = key or key_of(notes), FAMILIES[family]
    if one_note and any(a.onset_s + a.offset_s > 2 * b.onset_s for a, b in pairwise(notes)):
        notes = _top_line(notes, grid)
    if family == "voice":
        notes = as_meant(notes, spans, key)
    onsets_s = [note.onset_s for note in notes]
    ticks = find_rhythm(onsets_s, grid, compound=meter.compound, spread_s=kind.spread_s).ticks
    swung = set() if meter.compound else _swung_beats(ticks)
    is_late = np.isin(ticks // BEAT_TICKS, list(swung)) & (ticks % BEAT_TICKS > 0)
    ticks = ticks - (_SWUNG_TICK - HALF_BEAT_TICKS) * is_late
    ends = BEAT_TICKS * grid.beats_at([note.offset_s for note in notes])
    placed = list(zip(ticks.tolist(), ends.tolist(), notes, strict=True))

    hands = _hands(placed) if kind.staves > 1 and not one_note else [placed]
    clefs: list[Clef] = ["treble", "bass"] if len(hands) > 1 else [_clef(notes, kind)]
    staves = [
        Staff(clef, _stems(hand, meter, one_note)) for clef, hand in zip(clefs, hands, strict=True)
    ]
    first, last = int(ticks[0]), max(staff.notes[-1].end for staff in staves)
    bars = _bars(grid, meter, first, last, spans, key)
    start = max(first - first % (THIRD_BEAT_TICKS if meter.compound else BEAT_TICKS), bars[0].start)
    # A tune that enters in the first half of a bar has a rest before it, and no pickup.
    start = start if 2 * start >= bars[0].start + bars[0].end else bars[0].start
    chords = _chords(spans, grid, start, bars[-1].end)
    return LeadSheet(title, *kind[:2], grid.bpm, bool(swung), start, bars, staves, chords)


def write_sheet(path: Path, sheet: LeadSheet, *, overwrite: bool = False) -> None:
    """Write MusicXML or ChordPro, by the name's extension."""
    content = chordpro(sheet) if path.suffix.lower() in CHORDPRO_SUFFIXES else musicxml(sheet)
    with written_whole(path, overwrite=overwrite) as temporary:
        temporary.write_bytes(content)


def key_of(notes: Sequence[PlayedNote]) -> Key:
    """Return the key whose degrees best match how long each pitch class sounds."""
    rows = [(0, min(n.offset_s - n.onset_s, _LONGEST_WEIGHT_S), n.note) for n in notes]
    return infer_keys(np.array(rows), (), np.array([0, _LONGEST_WEIGHT_S]), [None])[0]


def _top_line(notes: Sequence[PlayedNote], grid: BeatGrid) -> list[PlayedNote]:
    """Return the tune of playing that has chords or a bass under it."""
    rows = np.zeros(len(notes), NOTE)
    rows["start"] = grid.beats_at([note.onset_s for note in notes])
    rows["length"] = grid.beats_at([note.offset_s for note in notes]) - rows["start"]
    rows["pitch"] = [note.note for note in notes]
    by_place = dict(zip(rows[["start", "pitch"]].tolist(), notes, strict=True))
    return [by_place[start, pitch] for start, _, pitch in top_line(rows).tolist()]


def _swung_beats(ticks: Ticks) -> set[int]:
    places = defaultdict(set)
    for tick in ticks[ticks % BEAT_TICKS > 0].tolist():
        places[tick // BEAT_TICKS].add(tick % BEAT_TICKS)
    swung = {beat for beat, found in places.items() if found == {_SWUNG_TICK}}
    return swung if len(swung) >= max(_SWUNG_SHARE * len(places), _FEWEST_SWUNG_BEATS) else set()


def _hands(placed: Sequence[_Placed]) -> list[list[_Placed]]:
    """Return the notes of the right hand and of the left, or of the only one that plays."""
    strikes = [
        sorted(group, key=lambda each: each[2].note)
        for _, group in groupby(placed, lambda each: each[0])
    ]
    counts = left_hand_counts([[note.note for *_, note in strike] for strike in strikes])
    right, left = list[_Placed](), list[_Placed]()
    for strike, count in zip(strikes, counts, strict=True):
        left += strike[:count]
        right += strike[count:]
    return [hand for hand in (right, left) if hand]


def _clef(notes: Sequence[PlayedNote], kind: Family) -> Clef:
    middle = np.median([note.note for note in notes])
    if middle < _LOWEST_IN_TENOR and kind != FAMILIES["guitar"]:
        return "double bass" if kind.sounds_lower else "bass"
    if kind.sounds_lower or (middle < _LOWEST_IN_TREBLE and kind == FAMILIES["voice"]):
        return "tenor"
    return "treble" if middle >= MIDDLE_C else "bass"


def _stems(placed: Sequence[_Placed], meter: Meter, one_note: bool) -> list[WrittenNote]:
    """Put the notes that start together on a stem, and give it a length that is easy to read."""
    groups = [(start, list(group)) for start, group in groupby(placed, lambda each: each[0])]
    in_three = {start // BEAT_TICKS for start, _ in groups if start % QUARTER_BEAT_TICKS}
    stems = []
    for (start, group), (following, _) in pairwise([*groups, (np.iinfo(np.intp).max, [])]):
        played_end = max(end for _, end, _ in group)
        notes = [note for _, _, note in group]
        notes = [_in_the_tune(notes)] if one_note else notes
        # Players let go early, by more the longer the note. Only a rest that was meant is written.
        is_long = played_end - start > 1.5 * BEAT_TICKS
        is_triple = meter.compound or played_end // BEAT_TICKS in in_three
        step = BEAT_TICKS if is_long else THIRD_BEAT_TICKS if is_triple else HALF_BEAT_TICKS
        end = max(round(played_end / step + 0.15), start // step + 1) * step
        if following - start <= BEAT_TICKS or following - end < max(step, HALF_BEAT_TICKS):
            end = following
        stems.append(WrittenNote(start, end, tuple(sorted({note.note for note in notes}))))
    return stems


def _in_the_tune(notes: Sequence[PlayedNote]) -> PlayedNote:
    """Return the top of a chord, or else the longest of notes that follow each other."""
    longest = max(notes, key=lambda note: note.offset_s - note.onset_s)
    together = (
        note
        for note in notes
        if longest.onset_s <= (note.onset_s + note.offset_s) / 2 <= longest.offset_s
    )
    return max(together, key=lambda note: note.note)


def _bars(
    grid: BeatGrid, meter: Meter, first: int, last: int, spans: Sequence[ChordSpan], key: Key
) -> list[Bar]:
    """Return the bars that hold the ticks from `first` up to `last`."""
    lines, beats = grid.downbeats.tolist(), meter.beats_per_bar
    before = range(lines[0] - beats, first // BEAT_TICKS - beats, -beats)
    lines = [
        *before[::-1],
        *lines,
        *range(lines[-1] + beats, last // BEAT_TICKS + 2 * beats, beats),
    ]
    edges = [(a, b) for a, b in pairwise(lines) if b * BEAT_TICKS > first and a * BEAT_TICKS < last]
    # A short first bar is the end of a whole one, and so is written as a pickup.
    edges[0] = min(edges[0][0], edges[0][1] - beats), edges[0][1]
    keyed = [span for span in spans if span.key]
    starts_s = [span.start_s for span in keyed]
    heard = [
        keyed[max(bisect.bisect_right(starts_s, time_s) - 1, 0)].key or key if keyed else key
        for time_s in grid.seconds_at(np.mean(edges, axis=1)).tolist()
    ]
    runs = [(each, len(list(run))) for each, run in groupby(heard)]
    lasting = [each for each, count in runs if count >= _FEWEST_BARS_IN_A_KEY]
    keys, key = list[Key](), lasting[0] if lasting else main_key(keyed) or key
    for each, count in runs:
        key = each if count >= _FEWEST_BARS_IN_A_KEY and each.sharps != key.sharps else key
        keys += [key] * count
    return [Bar(a * BEAT_TICKS, b - a, meter, key) for (a, b), key in zip(edges, keys, strict=True)]


def _chords(spans: Sequence[ChordSpan], grid: BeatGrid, start: int, end: int) -> dict[int, Chord]:
    """Put each change on its nearest beat. The chord that sounds at `start` is named there."""
    on_tick: dict[int, Chord] = {}
    for span in spans:
        first, after = (max(round(b) * BEAT_TICKS, start) for b in grid.beats_at(span[:2]).tolist())
        # The next chord takes the place of the silence, unless a gap lies between them.
        on_tick |= {first: span.chord} | ({} if span is spans[-1] else {after: NO_CHORD})
    chords, last = {}, None
    for tick, chord in on_tick.items():
        if tick < end and chord != last and (last or chord.intervals):
            chords[tick] = last = chord
    return chords
