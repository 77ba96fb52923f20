"""Gives a song the chords that it lacks: in a sheet's open bars, or under a verse just sung."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chordwire.beat.offline import track_take
from chordwire.chords.key_filter import KeyFilter
from chordwire.chords.offline import harmonize_take, sung_notes
from chordwire.chords.played.offline import are_all_played, played_spans
from chordwire.chords.style import Style
from chordwire.errors import ChordwireError
from chordwire.music.chords import ChordSpan
from chordwire.music.grid import BeatGrid
from chordwire.music.meter import Meter
from chordwire.music.note import Kind, Note, NoteEvent
from chordwire.music.parts import MELODY
from chordwire.music.song import Song, WrittenChord
from chordwire.settings import DEFAULT_STYLE, Settings
from chordwire.song.from_take import grid_of, song_of_take
from chordwire.song.sheets.reading import read_song

VERSE_TITLE = "Your verse"
LOOP_TITLE = "Your chords"
# Fewer notes than this are a phrase, and the place in them could not be told.
FEWEST_VERSE_NOTES = 8
_SHEET_BPM, _SHEET_VELOCITY = 100.0, 80


def load_song(song: str | Path | Song, style: Style, settings: Settings) -> Song:
    """Read `song` if it is a path, and harmonize whole bars of its melody that have no chords."""
    song = song if isinstance(song, Song) else read_song(song)
    sung = {song.bar_at(start) for start in song.melody[:, 0].tolist()}
    ends = ((song.bar_lines[bar] + 0.01, song.bar_lines[bar + 1] - 0.01) for bar in sung - {0})
    if song.chords and all(song.chord_at(start) or song.chord_at(end) for start, end in ends):
        return song
    grid, beat_s = grid_of(song, _SHEET_BPM), 60 / _SHEET_BPM
    events = []
    for start, length, pitch in song.melody.tolist():
        note = Note(MELODY, round(pitch), _SHEET_VELOCITY)
        events += [note.on(start * beat_s, pitch), note.off((start + length) * beat_s, pitch)]
    fixed = [
        ChordSpan(a * beat_s, (a + length) * beat_s, chord) for a, length, chord in song.chords
    ]
    found = harmonize_take(events, style, grid=grid, fixed=fixed, **_dials(settings))
    times = (np.array([span[:2] for span in found]).reshape(-1, 2) / beat_s).round(6).tolist()
    chords = (WrittenChord(a, b - a, span.chord) for (a, b), span in zip(times, found, strict=True))
    return replace(song, chords=tuple(chords))


def song_from_verse(
    events: Sequence[NoteEvent], settings: Settings, grid: BeatGrid | None = None
) -> Song:
    """Harmonize a verse as a whole, or loop the chords played. With no `grid`, find its beat."""
    sung = sung_notes(events)
    if sum(event.kind is Kind.ON for event in events) < FEWEST_VERSE_NOTES or not sung:
        raise ChordwireError("there is no verse to keep yet: sing one first")
    # The melody loses its drift but stays in the singer's tuning, so that a next verse at the same
    # pitch is far from being heard in the key a semitone away.
    drift = np.round([belief.tuning_semitones for belief in KeyFilter().review(sung)], 2)
    notes, tuning = np.array(sung), float(np.median(drift).clip(-0.5, 0.5))
    notes[:, 2] += tuning - drift
    grid = grid or track_take(
        notes[:, 0].tolist(), notes[:, 2].tolist(), beats_per_bar=settings.beats_per_bar
    )
    meter = settings.meter or grid.meter
    if are_all_played(played := played_spans(events, grid), events):
        return _loop(played, grid, meter)
    style = settings.style or DEFAULT_STYLE
    spans = harmonize_take(events, style, grid=grid, key=settings.key, **_dials(settings))
    if not spans:
        raise ChordwireError("no tune was heard in the last verse: sing it again")
    song = song_of_take(VERSE_TITLE, spans, grid, meter, notes)
    return replace(song, stamps=(), tuning_semitones=tuning)


def _loop(spans: list[ChordSpan], grid: BeatGrid, meter: Meter) -> Song:
    """The first chord starts a bar, and the loop is the nearest whole number of bars long."""
    first, last = np.rint(grid.beats_at([spans[0].start_s, spans[-1].end_s]))
    size = grid.beats_per_bar
    beats = np.arange(max(round((last - first) / size), 1) * size + 1)
    bars = BeatGrid(grid.seconds_at(first + beats), beats % size, size, grid.swung)
    end_s = float(bars.times_s[-1])
    inside = [s._replace(end_s=min(s.end_s, end_s)) for s in spans if s.start_s < end_s]
    return replace(song_of_take(LOOP_TITLE, inside, bars, meter), stamps=(), is_loop=True)


def _dials(settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in ("richness", "brightness", "change_rate")}
