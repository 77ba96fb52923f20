"""MIDI files: their parts and bars, and the chords that a part plays."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from chordwire.errors import ChordwireError
from chordwire.kernel import Doubles
from chordwire.music.keys import Key, parse_key
from chordwire.music.meter import Meter
from chordwire.music.song import WrittenChord
from chordwire.song.sheets.midi_score import MidiScore, read_midi
from chordwire.song.sheets.piece import (
    COMMON_TIME,
    NOTE,
    SAME_TIME_QUARTERS,
    Notes,
    Piece,
    check_size,
    checked_meter,
)
from chordwire.song.sheets.symbols import name_played_chord

# A strum or a rolled chord takes less than this; a sixteenth note takes more.
_STRIKE_QUARTERS = 0.2
# Below this share of strikes with several notes, a part breaks its chords into single notes.
_BLOCK_SHARE = 0.6
# A chord stays in force through a rest in the rhythm, but not through a break.
_LONGEST_REST_QUARTERS = 4.0


def read_midi_piece(path: Path) -> Piece:
    """Read the notes as they sound. Each channel of each track is a part."""
    score = read_midi(path)
    if not score.notes:
        raise ChordwireError("it holds no pitched notes")
    end = max(1.0, *(note.offset_quarters for note in score.notes))
    check_size(notes=len(score.notes), quarters=end)
    sources = sorted({(note.track, note.channel) for note in score.notes})
    parts = {source: number for number, source in enumerate(sources)}
    one_track = len(sources) > 1 and sources[0][0] == sources[-1][0]
    rows = [
        (
            note.onset_quarters,
            note.offset_quarters - note.onset_quarters,
            note.pitch,
            note.velocity,
            parts[note.track, note.channel],
        )
        for note in score.notes
    ]
    starts, meters, keys = zip(*_bars(score, end), strict=True)
    return Piece(
        title="",
        notes=np.array(rows, dtype=NOTE),
        parts=tuple(
            # Where one track holds several channels and all the music, its name is the song's.
            f"channel {channel + 1}" if one_track else score.track_names[track].strip()
            for track, channel in sources
        ),
        chords=(),
        bar_lines=np.array([*starts, starts[-1] + meters[-1].quarters]),
        meters=meters,
        written_keys=keys,
        tempos=np.array(score.tempos).reshape(-1, 2),
        performed=True,
    )


def _bars(score: MidiScore, end: float) -> Iterator[tuple[float, Meter, Key | None]]:
    """Yield each bar. A new time signature starts one, which is how DAWs write a pickup."""
    changes = {0.0: COMMON_TIME} | {
        start: checked_meter(meter.numerator, meter.denominator) for start, meter in score.meters
    }
    keys, key, count = score.keys[::-1], None, 0
    for (start, meter), (stop, _) in pairwise([*changes.items(), (end, COMMON_TIME)]):
        while start < min(stop, end) - SAME_TIME_QUARTERS:
            while keys and keys[-1][0] < start + meter.quarters / 2:
                key = parse_key(keys.pop()[1])
            yield start, meter, key
            start, count = start + meter.quarters, count + 1
            check_size(bars=count)


def strikes(notes: Notes) -> list[Notes]:
    """Group notes that start together, or as nearly together as a hand plays them."""
    ordered = np.sort(notes, order="start")
    cuts, first = [], -np.inf
    for index, start in enumerate(ordered["start"].tolist()):
        if start - first >= _STRIKE_QUARTERS:
            cuts.append(index)
            first = start
    return [ordered[low:high] for low, high in pairwise([*cuts, len(ordered)])]


def block_share(notes: Notes) -> float:
    """Return the share of a part's strikes that hold several notes."""
    return float(np.mean([len(strike) > 1 for strike in strikes(notes)]))


def played_chords(notes: Notes, piece: Piece, *, broken: bool) -> tuple[WrittenChord, ...]:
    """Name the chords in `notes`: strike by strike, or by the half bar where they are `broken`."""
    notes = np.sort(notes, order="start")
    starts, ends = notes["start"], notes["start"] + notes["length"]
    if broken:
        cuts = _half_bars(piece)
    else:
        cuts = np.array([*(strike["start"][0] for strike in strikes(notes)), ends.max()])
    firsts = np.searchsorted(starts, cuts - (_STRIKE_QUARTERS / 2 if broken else 0))
    chords: list[WrittenChord] = []
    held = np.zeros(0, dtype=int)
    for (start, stop), (first, last) in zip(pairwise(cuts.tolist()), pairwise(firsts), strict=True):
        held = np.r_[held[ends[held] > (start + stop) / 2], first:last]
        chord = name_played_chord(notes["pitch"][held].tolist())
        if len(held) and stop - ends[held].max() > _LONGEST_REST_QUARTERS:
            stop = float(ends[held].max())
        touches = chords and chords[-1].start + chords[-1].length > start - SAME_TIME_QUARTERS
        if touches and len(held) and chord in (None, chords[-1].chord):
            chords[-1] = chords[-1]._replace(length=stop - chords[-1].start)
        elif chord is not None:
            chords.append(WrittenChord(start, stop - start, chord))
    return tuple(chords)


def plays_broken_chords(notes: Notes) -> bool:
    """Whether a part plays arpeggios, or bass and chord by turns."""
    return block_share(notes) < _BLOCK_SHARE


def _half_bars(piece: Piece) -> Doubles:
    """Return the bar lines, and the middle of each bar that has four beats or more in pairs."""
    middles = [
        (start + stop) / 2
        for (start, stop), meter in zip(pairwise(piece.bar_lines), piece.meters, strict=True)
        if meter.beats_per_bar % 2 == 0 and (meter.beats_per_bar > 2 or meter.compound)
    ]
    return np.sort(np.r_[piece.bar_lines, middles])
