"""A lead sheet as the chord model sees it: beats of melody, each with its key and chord."""

from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chordwire.chords.frames import Frame, MelodyNote, cut_take
from chordwire.chords.states import degree_chord
from chordwire.music.chords import NO_CHORD, Chord
from chordwire.music.keys import Key
from chordwire_training.corpora.sheets import LeadSheet

UNLABELLED = -1


@dataclass(frozen=True)
class Song:
    """Parallel sequences, one item a beat. `states` holds mode, tonic and degree chord."""

    frames: list[Frame]
    chords: list[Chord]
    states: NDArray[np.int64]

    def opening(self, beats: int) -> "Song":
        """Return the first `beats` of the song."""
        return Song(self.frames[:beats], self.chords[:beats], self.states[:beats])

    @property
    def labelled(self) -> NDArray[np.bool_]:
        """Which beats have a chord."""
        return np.asarray(self.states[:, 2] != UNLABELLED)


def chord_at(sheet: LeadSheet, beat: float) -> Chord:
    """Return the written chord at `beat`."""
    index = bisect(sheet.chords, beat, key=lambda written: written.start) - 1
    if index < 0 or beat >= sheet.chords[index].start + sheet.chords[index].length:
        return NO_CHORD
    return sheet.chords[index].chord


def key_at(sheet: LeadSheet, beat: float) -> Key:
    """Return the key at `beat`."""
    index = bisect(sheet.keys, beat, key=lambda change: change[0]) - 1
    return sheet.keys[index][1] if index >= 0 else sheet.key


def beats_of(sheet: LeadSheet) -> list[tuple[float, int]]:
    """Return each beat from the melody's first to its last, with its number in its bar."""
    first, last = sheet.melody[0, 0], sheet.melody[-1, 0] + sheet.melody[-1, 1]
    return [
        (float(beat), number)
        for start, end in zip(sheet.bars, [*sheet.bars[1:], sheet.end], strict=True)
        for number, beat in enumerate(np.arange(start, end - 1e-3))
        if first - 1 < beat < last
    ]


def song_of(sheet: LeadSheet) -> Song:
    """Cut a sheet into beats."""
    notes = [
        MelodyNote(start, start + length, pitch) for start, length, pitch in sheet.melody.tolist()
    ]
    beats = beats_of(sheet)
    starts = [beat for beat, _ in beats]
    frames = cut_take(notes, [*starts, starts[-1] + 1], [n for _, n in beats], sheet.beats_per_bar)
    # A chord pushed ahead of the beat by an eighth belongs to the next beat.
    chords = [chord_at(sheet, beat + 0.4) for beat in starts]
    keys = [key_at(sheet, beat) for beat in starts]
    states = [
        (key.minor, key.tonic, degree_chord(chord, key) if chord.intervals else UNLABELLED)
        for chord, key in zip(chords, keys, strict=True)
    ]
    return Song(frames, chords, np.array(states, np.int64))


def songs_of(sheets: Iterable[LeadSheet]) -> list[Song]:
    """Cut sheets into beats, leaving out any whose chords all lie outside its melody."""
    songs = (song_of(sheet) for sheet in sheets if beats_of(sheet))
    return [song for song in songs if song.labelled.any()]
