"""Lead sheets: one melody, its chords and its keys, timed in beats."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path

from chordwire.errors import ChordwireError
from chordwire.music.song import Song
from chordwire.song.sheets.lead_sheet import melody_and_chords, song_of
from chordwire.song.sheets.piece import Piece, without_basses
from chordwire.song.sheets.screening import misfit
from chordwire_training.corpora.collection import Collection, Progress, collect


@dataclass(frozen=True, eq=False, kw_only=True)
class LeadSheet(Song):
    """A song with both a melody and chords, and the file that it came from."""

    source: str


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
    melody, chords = melody_and_chords(piece, melody_track, chord_track)
    if not len(melody):
        warnings.clear()  # how its chords were timed no longer matters
        raise ChordwireError("it has chords but no melody to learn from")
    if not any(span.chord.intervals for span in chords):
        if not piece.performed:
            raise ChordwireError("it has no chord symbols")
        if len(piece.parts) == 1:
            raise ChordwireError("it has one track, and a style needs a melody and a chord track")
        raise ChordwireError("it plays no chords")
    if reason := misfit(melody, chords):
        raise ChordwireError(reason)
    song = song_of(piece, melody, without_basses(chords))
    warnings += song.warnings[len(piece.warnings) :]
    return LeadSheet(source=source, **{f.name: getattr(song, f.name) for f in fields(song)})
