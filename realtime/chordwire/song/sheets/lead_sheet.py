"""From a piece to a song: one melody, its chords and its keys, timed in beats."""

from collections import Counter

import numpy as np

from chordwire.kernel import Doubles
from chordwire.music.key_finding import infer_keys
from chordwire.music.keys import Key
from chordwire.music.song import Song, WrittenChord
from chordwire.song.sheets import parts
from chordwire.song.sheets.midi_tracks import played_chords, plays_broken_chords
from chordwire.song.sheets.piece import Piece


def melody_and_chords(
    piece: Piece, melody_track: str | int | None = None, chord_track: str | int | None = None
) -> tuple[Doubles, tuple[WrittenChord, ...]]:
    """Return the melody's rows of start, length and pitch, and the chords. Either may be empty."""
    sounding = parts.sounding_parts(piece)
    harmony = None
    if chord_track is not None and not piece.chords:
        harmony = parts.chosen_part(piece, chord_track)
    if melody_track is not None:
        tunes = [parts.chosen_part(piece, melody_track)]
    elif parts.has_melody(piece, sounding):
        tunes = [
            parts.melody_part(piece, [part for part in sounding if part != harmony] or sounding)
        ]
    else:
        tunes = []
    others = [part for part in sounding if part not in tunes]
    if harmony is None and piece.performed and others:
        harmony = parts.chord_part(piece, others)
    chords = piece.chords
    if harmony is not None:
        broken = plays_broken_chords(parts.notes_of(piece, harmony))
        band = parts.notes_of(piece, harmony, *parts.named(piece, others, parts.BASS_NAMES))
        chords = played_chords(band, piece, broken=broken)
    return parts.top_line(parts.notes_of(piece, *tunes)), chords


def song_of(piece: Piece, melody: Doubles, chords: tuple[WrittenChord, ...]) -> Song:
    """Return the song with this melody and these chords, which are timed as `piece` is."""
    plain = [key and Key(key.tonic, key.minor) for key in piece.written_keys]
    keys = infer_keys(melody, chords, piece.bar_lines, plain)
    warnings = list(piece.warnings)
    written = {written.sharps: written for written in piece.written_keys if written}
    if written and not len(melody):  # a chart's key is typed on purpose, and not left as it was
        keys = [stated or found for stated, found in zip(piece.written_keys, keys, strict=True)]
    elif written and not written.keys() & {found.sharps for found in keys}:
        name, found = next(iter(written.values())).name, Counter(keys).most_common(1)[0][0]
        warnings.append(f"it is marked as {name} but sounds in {found.name}, which is used")

    beats_per_quarter = np.array([1 / meter.quarters_per_beat for meter in piece.meters])
    lines = np.r_[0, np.cumsum(np.diff(piece.bar_lines) * beats_per_quarter)]

    def in_beats(times: Doubles) -> tuple[Doubles, Doubles]:
        first, last = np.interp([times[:, 0], times.sum(axis=1)], piece.bar_lines, lines).round(9)
        return first, last - first

    chord_times = in_beats(np.array([span[:2] for span in chords]).reshape(-1, 2))
    meter = Counter(piece.meters).most_common(1)[0][0]
    tempos = piece.tempos[:, 1]
    return Song(
        title=piece.title,
        melody=np.column_stack([*in_beats(melody[:, :2]), melody[:, 2]]),
        chords=tuple(
            span._replace(start=float(start), length=float(length))
            for start, length, span in zip(*chord_times, chords, strict=True)
        ),
        bars=lines[:-1].round(9),
        end=float(lines[-1].round(9)),
        meter=meter,
        bpm=float(np.median(tempos)) / meter.quarters_per_beat if len(tempos) else None,
        keys=tuple((float(lines[n]), k) for n, k in enumerate(keys) if not n or k != keys[n - 1]),
        sections=piece.sections,
        words=piece.words,
        stamps=piece.stamps,
        warnings=tuple(warnings),
    )
