"""Any sheet or chart as a song, by the end of its file's name."""

import os
from dataclasses import replace
from pathlib import Path

from chordwire.disk import read_bytes
from chordwire.errors import ChordwireError
from chordwire.music.song import Song
from chordwire.song.sheets.abc_book import read_book
from chordwire.song.sheets.chart import read_chart
from chordwire.song.sheets.lead_sheet import melody_and_chords, song_of
from chordwire.song.sheets.midi_score import MIDI_SUFFIXES
from chordwire.song.sheets.midi_tracks import read_midi_piece
from chordwire.song.sheets.musicxml import read_musicxml
from chordwire.song.sheets.piece import Piece, Remark
from chordwire.song.sheets.screening import written_below
from chordwire.song.sheets.xml_file import MAX_XML_BYTES

XML_SUFFIXES = frozenset((".xml", ".musicxml", ".mxl"))
CHART_SUFFIXES = frozenset((".txt", ".cho", ".chopro", ".chordpro", ".chord", ".crd", ".pro"))
SUFFIXES = MIDI_SUFFIXES | XML_SUFFIXES | CHART_SUFFIXES | {".abc"}
# What other programs save, and musicians will try.
_OTHER_SUFFIXES = frozenset(
    (".pdf", ".doc", ".docx", ".rtf", ".odt", ".mscz", ".sib", ".musx", ".gp", ".gp5", ".html")
)
_TITLES_LISTED = 5


def read_pieces(path: Path) -> list[Piece | Remark]:
    """Return the file's piece, or for a book each tune or why it cannot be read."""
    suffix = path.suffix.lower()
    if suffix in MIDI_SUFFIXES:
        return [read_midi_piece(path)]
    if suffix in _OTHER_SUFFIXES:
        raise ChordwireError("export it as MusicXML, ABC, MIDI, ChordPro or plain text")
    data = read_bytes(path, limit=MAX_XML_BYTES)
    if suffix == ".abc":
        return read_book(data)
    return [read_musicxml(data) if suffix in XML_SUFFIXES else read_chart(data)]


def split_tune(name: str | Path) -> tuple[Path, str]:
    """Return the file that `name` means, and the tune that it picks, if any."""
    path = Path(os.path.expanduser(name))
    if "#" not in path.name or os.path.lexists(path):
        return path, ""
    book, _, choice = path.name.partition("#")
    return path.parent / book, choice


def read_song(name: str | Path) -> Song:
    """Read a lead sheet or a chart. "book.abc#Title" or "book.abc#3" picks a tune from a book."""
    path, choice = split_tune(name)
    try:
        piece = _chosen(read_pieces(path), choice, path.name)
        melody, chords = melody_and_chords(piece)
        if not len(melody) and not any(span.chord.intervals for span in chords):
            raise ChordwireError("it holds no chords and no melody")
        if up := written_below(melody, chords):
            chords = tuple(span._replace(chord=span.chord.transposed(up)) for span in chords)
            warning = f"its chords are moved up {up} semitones, where they fit its notes"
            piece = replace(piece, warnings=(*piece.warnings, warning))
        return song_of(replace(piece, title=piece.title or path.stem), melody, chords)
    except ChordwireError as error:
        raise ChordwireError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None


def _chosen(tunes: list[Piece | Remark], choice: str, book: str) -> Piece:
    titles = [tune.source if isinstance(tune, Remark) else tune.title for tune in tunes]
    wanted = choice.strip().casefold()
    if wanted.isdecimal():
        found = [n for n in range(len(tunes)) if str(n + 1) == wanted]
    else:
        found = [n for n, title in enumerate(titles) if wanted == title.casefold()][:1]
        found = found or [n for n, title in enumerate(titles) if wanted in title.casefold()]
    if len(found) != 1:
        listed = ", ".join(
            f"{n + 1} {titles[n]!r}" for n in (found or range(len(tunes)))[:_TITLES_LISTED]
        )
        fault = (
            f"{len(found) or 'no'} tunes match {choice!r}"
            if wanted
            else f"it holds {len(tunes)} tunes"
        )
        raise ChordwireError(f"{fault}: name one as '{book}#TITLE' or by number, such as {listed}")
    if isinstance(tune := tunes[found[0]], Remark):
        raise ChordwireError(tune.reason)
    return tune
