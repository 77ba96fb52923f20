"""Lead sheets: one melody, its chords and its keys, timed in beats."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from chordwire.errors import ChordwireError
from chordwire.kernel import Doubles
from chordwire.music.keys import Key
from chordwire_training.corpora import parts
from chordwire_training.corpora.collection import Collection, Progress, collect
from chordwire_training.corpora.keys import infer_keys
from chordwire_training.corpora.midi_tracks import played_chords, plays_broken_chords
from chordwire_training.corpora.piece import Piece, WrittenChord
from chordwire_training.corpora.screening import misfit


@dataclass(frozen=True, eq=False)
class LeadSheet:
    """A song with its repeats played out. Beat 0 is a downbeat, so a pickup starts after it.

    `melody` has rows of start, length and MIDI pitch, one note at a time. Where `chords` leaves a
    gap, the harmony is unknown. `bars` holds the downbeats and `end` is the last bar's end.
    `beats_per_bar` and `compound` describe the commonest meter: 6/8 has two compound beats.
    `key` is the one that lasts longest, and `keys` gives each with its first beat.
    """

    title: str
    source: str
    melody: Doubles
    chords: tuple[WrittenChord, ...]
    bars: Doubles
    end: float
    beats_per_bar: int
    compound: bool
    bpm: float | None
    key: Key
    keys: tuple[tuple[float, Key], ...]


def read_lead_sheets(
    paths: Iterable[str | Path],
    *,
    melody_track: str | int | None = None,
    chord_track: str | int | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Collection[LeadSheet]:
    """Read MusicXML, ABC and MIDI files, and folders of them.

    A track is chosen by its name, or by its number among those with notes. `jobs` defaults to
    all cores. `progress` is called with the number of files done and their total.
    """
    convert = partial(_lead_sheet, melody_track=melody_track, chord_track=chord_track)
    return collect(paths, convert, jobs=jobs, progress=progress)


def _lead_sheet(
    piece: Piece,
    source: str,
    warnings: list[str],
    *,
    melody_track: str | int | None,
    chord_track: str | int | None,
) -> LeadSheet:
    melody, chords = _melody_and_chords(piece, melody_track, chord_track)
    if reason := misfit(melody, chords):
        raise ChordwireError(reason)
    keys = infer_keys(melody, chords, piece.bar_lines, piece.written_keys)
    key = Counter(keys).most_common(1)[0][0]
    written = {written.sharps: written for written in piece.written_keys if written}
    if written and not written.keys() & {found.sharps for found in keys}:
        name = next(iter(written.values())).name
        warnings.append(f"it is marked as {name} but sounds in {key.name}, which is used")

    beats_per_quarter = np.array([1 / meter.quarters_per_beat for meter in piece.meters])
    lines = np.r_[0, np.cumsum(np.diff(piece.bar_lines) * beats_per_quarter)]

    def in_beats(starts: Doubles, lengths: Doubles) -> tuple[Doubles, Doubles]:
        first, last = np.interp([starts, starts + lengths], piece.bar_lines, lines).round(9)
        return first, last - first

    chord_times = in_beats(*np.array([(span.start, span.length) for span in chords]).T)
    meter = Counter(piece.meters).most_common(1)[0][0]
    tempos = piece.tempos[:, 1]
    return LeadSheet(
        title=piece.title,
        source=source,
        melody=np.column_stack([*in_beats(melody[:, 0], melody[:, 1]), melody[:, 2]]),
        chords=tuple(
            WrittenChord(float(start), float(length), span.chord)
            for start, length, span in zip(*chord_times, chords, strict=True)
        ),
        bars=lines[:-1].round(9),
        end=float(lines[-1].round(9)),
        beats_per_bar=meter.beats_per_bar,
        compound=meter.compound,
        bpm=float(np.median(tempos)) / meter.quarters_per_beat if len(tempos) else None,
        key=key,
        keys=tuple((float(lines[n]), k) for n, k in enumerate(keys) if not n or k != keys[n - 1]),
    )


def _melody_and_chords(
    piece: Piece, melody_track: str | int | None, chord_track: str | int | None
) -> tuple[Doubles, tuple[WrittenChord, ...]]:
    sounding = parts.sounding_parts(piece)
    harmony = None
    if chord_track is not None and not piece.chords:
        harmony = parts.chosen_part(piece, chord_track)
    if melody_track is None:
        tune = parts.melody_part(piece, [part for part in sounding if part != harmony] or sounding)
    else:
        tune = parts.chosen_part(piece, melody_track)
    others = [part for part in sounding if part != tune]
    if harmony is None and piece.performed:
        if not others:
            raise ChordwireError("it has one track, and a style needs a melody and a chord track")
        harmony = parts.chord_part(piece, others)
    chords = piece.chords
    if harmony is not None:
        broken = plays_broken_chords(parts.notes_of(piece, harmony))
        band = parts.notes_of(piece, harmony, *parts.named(piece, others, parts.BASS_NAMES))
        chords = played_chords(band, piece, broken=broken)
    if not any(span.chord.intervals for span in chords):
        raise ChordwireError("it has no chord symbols" if harmony is None else "it plays no chords")
    return parts.top_line(parts.notes_of(piece, tune)), chords
