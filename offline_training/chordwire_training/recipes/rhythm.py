"""Rebuild the beat tracker's rhythm tables: `python -m chordwire_training.recipes.rhythm DATA`.

DATA holds `songs/pop`, `songs/standards` and `songs/traditional`. Only counts are kept.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import chordwire_presets
from chordwire.beat.rhythm import (
    CONTOUR_COUNT,
    CONTOUR_NOTES,
    GAP_CLASS_COUNT,
    GAP_CLASSES,
    LONGEST_BAR_TICKS,
    LONGEST_GAP_TICKS,
    STRENGTH_COUNT,
    TICKS_PER_BEAT,
    Feel,
    contour_of,
    strengths_in,
)
from chordwire.beat.tracker import MODERATE_BPM
from chordwire.chords.singer import load_singer
from chordwire.presets import store
from chordwire_training.corpora.sheets import LeadSheet, read_lead_sheets
from chordwire_training.harmonization.pulse import learn_pulse

SEED = 0
SOURCES = {
    "pop": "POP909 (Wang, Chen et al.), MIT",
    "standards": "OpenEWLD (Simonetta), from Wikifonia's users, MIT",
    "traditional": "The Public Domain Song Anthology (Berger, Israels), CC0",
}
# How many feels each metre has: (beats in a bar, whether they divide in three).
FEEL_COUNTS = {(4, False): 6, (3, False): 1, (2, False): 1, (2, True): 1}
CLUSTERING_ROUNDS = 20
# A gap of two beats or more ends a phrase.
PHRASE_GAP_TICKS = 2 * TICKS_PER_BEAT
# Places where fewer phrases start than this share are not tried.
RAREST_START = 0.004
# Where phrases start is worth this many songs, as a guide to where songs start.
OPENING_BACKOFF = 20
# A feel is swung when more of its notes fall on the last third of a beat than on its half.
SWUNG_TICK, STRAIGHT_TICK = 8, 6
GAPS_SHAPE = (LONGEST_BAR_TICKS, GAP_CLASS_COUNT, LONGEST_GAP_TICKS + 1)


class Song(NamedTuple):
    """A melody's distinct `cells` of the gap table, how much each counts, and its phrase starts."""

    cells: NDArray[np.intp]
    counts: NDArray[np.float64]
    starts: NDArray[np.float64]
    opening: int
    bpm: float


def count_song(ticks: NDArray[np.intp], places: NDArray[np.intp], bpm: float | None) -> Song:
    gaps = np.diff(ticks)
    before = np.concatenate([[LONGEST_GAP_TICKS], np.minimum(gaps, LONGEST_GAP_TICKS)])
    kept = gaps <= LONGEST_GAP_TICKS
    index = (places[:-1][kept], GAP_CLASSES[before[:-1][kept]], gaps[kept])
    cells, counts = np.unique(np.ravel_multi_index(index, GAPS_SHAPE), return_counts=True)
    starts = np.bincount(places[before >= PHRASE_GAP_TICKS], minlength=LONGEST_BAR_TICKS)
    # The tracker learns a song's own repeats as it listens, so they count for less here.
    return Song(cells, np.sqrt(counts), starts / starts.sum(), int(places[0]), bpm or MODERATE_BPM)


def on_ticks(sheet: LeadSheet) -> tuple[NDArray[np.intp], ...]:
    """Return each note's tick, bar, place in the bar and pitch."""
    rounded = np.round(sheet.melody[:, 0] * TICKS_PER_BEAT).astype(np.intp)
    ticks, first = np.unique(rounded, return_index=True)
    bar_lines = np.round(np.asarray(sheet.bars) * TICKS_PER_BEAT).astype(np.intp)
    bars = np.maximum(np.searchsorted(bar_lines, ticks, "right") - 1, 0)
    places = (ticks - bar_lines[bars]) % (sheet.beats_per_bar * TICKS_PER_BEAT)
    return ticks, bars, places, sheet.melody[first, 2].astype(np.intp)


def count_contours(sheets: Sequence[LeadSheet]) -> NDArray[np.float32]:
    """Count contours by the strengths of their last two notes, once a song."""
    counts = np.zeros((STRENGTH_COUNT, STRENGTH_COUNT, CONTOUR_COUNT), np.float32)
    for sheet in sheets:
        _, _, places, pitches = on_ticks(sheet)
        strengths, line = strengths_in(sheet.beats_per_bar)[places], pitches.tolist()
        ends = np.arange(CONTOUR_NOTES, len(line) + 1)
        contours = np.array([contour_of(line[end - CONTOUR_NOTES : end]) for end in ends], np.intp)
        counts[strengths[ends - 2], strengths[ends - 1], contours] += 1
    return counts


def songs_in(metre: tuple[int, bool], sheets: Sequence[LeadSheet]) -> list[Song]:
    songs = []
    for sheet in sheets:
        ticks, bars, places, _ = on_ticks(sheet)
        if (sheet.beats_per_bar, sheet.compound) == metre:
            songs.append(count_song(ticks, places, sheet.bpm))
        elif metre == (2, True) and (sheet.beats_per_bar, sheet.compound) == (3, False):
            # Songs in 6/8 are few, and two bars of a waltz make one of a jig.
            bars = bars - bars[0] - (places[0] >= TICKS_PER_BEAT)  # from the first full one
            ticks, first = np.unique(ticks // 3, return_index=True)
            songs.append(count_song(ticks, (places // 3 + bars % 2 * TICKS_PER_BEAT)[first], None))
    return songs


def cluster(songs: list[Song], count: int, rng: np.random.Generator) -> list[list[Song]]:
    """Group songs by their gaps at each place in the beat: hard EM on a multinomial mixture."""
    tallies = np.zeros((len(songs), TICKS_PER_BEAT, LONGEST_GAP_TICKS + 1))
    for tally, song in zip(tallies, songs, strict=True):
        places, _, gaps = np.unravel_index(song.cells, GAPS_SHAPE)
        np.add.at(tally, (places % TICKS_PER_BEAT, gaps), song.counts)
    habits = tallies.reshape(len(songs), -1)
    groups = rng.integers(count, size=len(songs))
    for _ in range(CLUSTERING_ROUNDS):
        models = np.eye(count)[groups].T @ habits + 0.1
        groups = (habits @ np.log(models / models.sum(axis=1, keepdims=True)).T).argmax(axis=1)
    return [[songs[i] for i in np.flatnonzero(groups == group)] for group in np.unique(groups)]


def count_rhythm(sheets: Sequence[LeadSheet]) -> tuple[list[Feel], store.Tables]:
    """Return the feels that `sheets` fall into, and their tables."""
    rng = np.random.default_rng(SEED)
    feels, all_gaps, all_starts, all_openings = [], [], [], []
    for metre, count in FEEL_COUNTS.items():
        songs = songs_in(metre, sheets)
        for group in cluster(songs, count, rng) if songs else []:
            gaps = np.zeros(GAPS_SHAPE)
            for song in group:
                gaps.ravel()[song.cells] += song.counts
            starts = np.mean([song.starts for song in group], axis=0)
            in_beat = gaps.reshape(-1, TICKS_PER_BEAT, gaps[0].size).sum(axis=(0, 2))
            feel = Feel(
                beats_per_bar=metre[0],
                swung=bool(in_beat[SWUNG_TICK] > in_beat[STRAIGHT_TICK]),
                bpm=round(float(np.median([song.bpm for song in group]))),
                # The root evens out what the sizes of the corpora happen to be.
                share=round(float(np.sqrt(len(group) / len(sheets))), 3),
            )
            feels.append(feel)
            all_gaps.append(gaps)
            all_starts.append(starts * (starts >= RAREST_START))
            openings = np.bincount([song.opening for song in group], minlength=LONGEST_BAR_TICKS)
            all_openings.append(openings + OPENING_BACKOFF * all_starts[-1])
    return feels, {
        "gaps": np.array(all_gaps, np.float16),
        "openings": np.array(all_openings, np.float32),
        "contours": count_contours(sheets),
        "starts": np.array(all_starts, np.float32),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    factory = Path(chordwire_presets.__file__).parent / "rhythm" / "rhythm.yaml"
    parser.add_argument("-o", "--output", type=Path, default=factory)
    arguments = parser.parse_args()
    sheets = read_lead_sheets([arguments.data / "songs" / name for name in SOURCES]).items
    feels, tables = count_rhythm(sheets)
    tables |= learn_pulse(sheets, load_singer().settings.errors, SEED)
    fields = {
        "description": f"Rhythms of {len(sheets)} melodies, for tracking beat and bar",
        "sources": list(SOURCES.values()),
        "feels": [feel.model_dump() for feel in feels],
    }
    store.save("rhythm", arguments.output, fields, tables)


if __name__ == "__main__":
    main()
