"""Counts a style's tables on songs."""

from collections.abc import Iterable

import numpy as np

from chordwire.chords.counts import SHAPES
from chordwire.chords.filter import lead_note
from chordwire.chords.submodels import SUBMODELS
from chordwire.kernel import Floats
from chordwire.music.chords import KINDS, plain_kind
from chordwire_training.harmonization.songs import UNLABELLED, Song

Counts = dict[str, Floats]

# A song's repeats say little that is new, so a longer song counts as if it were this long.
SONG_BEATS = 160


def count(songs: Iterable[Song]) -> Counts:
    """Return every table of a style, in beats."""
    counts = {name: np.zeros(shape, np.float32) for name, shape in SHAPES.items()}
    for song in songs:
        for name, cells in _cells(song).items():
            if cells:
                *index, weights = np.array(cells).T
                scale = min(1.0, SONG_BEATS / len(song.frames))
                np.add.at(counts[name], tuple(np.array(index, int)), scale * weights)
    return counts


def blend(*parts: tuple[float, Counts]) -> Counts:
    """Add up counts, each times its weight. A table that a part lacks counts as empty."""
    empty = {name: np.zeros(shape, np.float32) for name, shape in SHAPES.items()}
    return {
        name: sum((np.float32(weight) * counts.get(name, zeros) for weight, counts in parts), zeros)
        for name, zeros in empty.items()
    }


def _cells(song: Song) -> dict[str, list[tuple[float, ...]]]:
    """For each table, the index of each cell that the song adds to, then the amount."""
    cells: dict[str, list[tuple[float, ...]]] = {name: [] for name in SHAPES}
    states = song.states.tolist()
    for frame, chord, (mode, tonic, degree), (last_mode, last_tonic, last_degree) in zip(
        song.frames, song.chords, states, [(*states[0][:2], UNLABELLED), *states], strict=False
    ):
        cells["key_changes"].append((last_mode, mode, (tonic - last_tonic) % 12, 1))
        for row, lead in filter(None, {lead_note(frame, "follow"), lead_note(frame, "ahead")}):
            cells["continuation"] += [
                (row, mode, (lead.pitch - tonic) % 12, (tone.pitch - tonic) % 12, tone.share)
                for tone in frame.sounding
            ]
        if degree == UNLABELLED:
            continue
        cells["tonality"].append((mode, degree, 1))
        cells["kinds"].append((mode, degree, KINDS.index(plain_kind(chord.kind)), 1))
        if last_degree != UNLABELLED and (last_mode, last_tonic) == (mode, tonic):
            cells["bigram"].append((frame.metre.places[0][0], mode, last_degree, degree, 1))
        for name, submodel in SUBMODELS.items():
            for context, heard, weight in submodel.cues(frame):
                step = (heard.pitch - tonic) % 12 if heard else 0
                cells[name].append((context, step, mode, degree, weight))
    return cells
