"""Tables for docs/methods/chord-model.md: `python -m chordwire_training.papers.chord_tables DIR`.

DIR holds lead sheets. They are split into songs to count, to fit weights on and to score.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from pathlib import Path

from chordwire_training.corpora.collection import split
from chordwire_training.corpora.sheets import read_lead_sheets
from chordwire_training.harmonization.scoring import accuracy
from chordwire_training.harmonization.songs import Song, songs_of
from chordwire_training.papers import labelled, references

SEED = 0
SHARES = (0.8, 0.1, 0.1)
FRAME_BEATS = (1, 2, 4, 8, 16)

CROSS_ENTROPY = "Bits a frame / a beat, log-linear"
GAIN = "Bits a frame that log-linear saves over linear"
ACCURACY = "Root / weighted root / triad accuracy, %"


def measure(songs: Sequence[Song], frame_lengths: Sequence[int]) -> Iterator[tuple[str, str, str]]:
    """Yield each figure with its table and row, in order of frame length."""
    parts = split(songs, SHARES, SEED)
    written = [chord for song in parts[-1] for chord in song.chords]
    names = list(labelled.SUBMODELS)
    for frame_beats in frame_lengths:
        training, validation, tested = (
            [labelled.frames_of(song, frame_beats) for song in part] for part in parts
        )
        tables = labelled.Tables(labelled.joined(training), labelled.joined(validation))
        frames, played = labelled.joined(tested), {}
        for chosen in chain(*(combinations(names, size + 1) for size in range(len(names)))):
            name, model = "".join(chosen), labelled.LogLinear(tables, chosen)
            bits, linear = model.bits(frames), labelled.Linear(tables, chosen).bits(frames)
            yield CROSS_ENTROPY, name, f"{bits.mean():.2f} / {bits.sum() / len(written):.2f}"
            yield GAIN, name, f"{linear.mean() - bits.mean():.2f}"
            played[name] = [model.decode(song) for song in tested]
        if frame_beats == frame_lengths[0]:
            played["One held triad"] = [references.held_triad(song) for song in parts[-1]]
            played["Preference rules"] = [references.preference_rules(song) for song in parts[-1]]
        for name, chords in played.items():
            scores = accuracy(written, list(chain(*chords))).values()
            yield ACCURACY, name, " / ".join(f"{100 * score:.0f}" for score in scores)


def markdown(songs: Sequence[Song], frame_lengths: Sequence[int] = FRAME_BEATS) -> str:
    """Return the three tables, with a column for each frame length."""
    tables: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for title, row, figure in measure(songs, frame_lengths):
        tables[title][row].append(figure)
    columns, lines = 1 + len(frame_lengths), []
    for title, rows in tables.items():
        heading = ["Beats a frame", *map(str, frame_lengths)]
        body = ([name, *row, *[""] * columns][:columns] for name, row in rows.items())
        cells = (f"| {' | '.join(row)} |" for row in (heading, ["---"] * columns, *body))
        lines += [f"{title}:", "", *cells, ""]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the melody, tonality and bigram submodels.")
    parser.add_argument("songs", type=Path)
    parser.add_argument("--frame-beats", type=int, nargs="+", default=FRAME_BEATS)
    arguments = parser.parse_args()
    if min(arguments.frame_beats) < 1:
        parser.error("a frame lasts at least one beat")
    songs = songs_of(read_lead_sheets([arguments.songs]).items)
    if len(songs) < len(SHARES):
        parser.error(f"{arguments.songs} holds fewer than {len(SHARES)} lead sheets")
    print(markdown(songs, arguments.frame_beats))


if __name__ == "__main__":
    main()
