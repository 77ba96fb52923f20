"""Score beat tracking from the melody: `python tests/benchmarks/beats.py SONGS.jsonl[:STYLE]`.

Each line of a file holds `beats_per_bar`, `bpm` and `melody` (rows of beat, length and pitch). The
melody is performed with an unannounced start, 12 ms of jitter and a tempo that wanders by 8 %.
Beats count within 70 ms, from the first note on. A live beat is the moment when the clock, read
every 10 ms, passes a whole beat. With a style, chord changes are scored too.
"""

import argparse
import json
import sys
from pathlib import Path

import mir_eval
import numpy as np

from chordwire import Harmonizer
from chordwire.beat.offline import track_take

sys.path.append(str(Path(__file__).parents[1]))
from support.rhythms import WINDOW_S, chord_changes, live_beats, perform


def score_song(song, seed, arguments, style):
    bpm = song["bpm"] or np.random.default_rng(seed).integers(84, 120)
    notes, beats_s = perform(
        song["melody"], bpm, seed=seed, jitter_s=arguments.jitter, slips=arguments.slips
    )
    first_s, last_s = notes[0, 0] - WINDOW_S, notes[-1, 1]

    def f_measure(true_s, found_s):
        true_s, found_s = (t[(t >= first_s) & (t <= last_s)] for t in (true_s, found_s))
        return mir_eval.beat.f_measure(true_s, found_s, WINDOW_S) if len(found_s) else 0.0

    downbeats_s = beats_s[:: song["beats_per_bar"]]
    live_s, places = live_beats(notes)
    grid = track_take(notes[:, 0], notes[:, 2])
    row = {
        "live beat": f_measure(beats_s, live_s),
        "live downbeat": f_measure(downbeats_s, live_s[places == 0]),
        "offline beat": f_measure(beats_s, grid.times_s),
        "offline downbeat": f_measure(downbeats_s, grid.times_s[grid.downbeats]),
        "metronome at the true tempo": f_measure(beats_s, np.arange(beats_s[0], last_s, 60 / bpm)),
        "every note a beat": f_measure(beats_s, notes[:, 0]),
    }
    if style and len(changes_s := chord_changes(Harmonizer(style), notes)):
        distances_s = np.abs(changes_s[:, None] - beats_s).min(axis=1)
        row["chord changes on a beat"] = np.mean(distances_s <= WINDOW_S)
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", metavar="SONGS.jsonl[:STYLE]")
    parser.add_argument("--every", type=int, default=1, help="score every Nth song")
    parser.add_argument("--jitter", type=float, default=0.012, help="seconds")
    parser.add_argument("--slips", type=float, default=0.0, help="share of notes lost, and split")
    arguments = parser.parse_args()
    for entry in arguments.sets:
        path, _, style = entry.partition(":")
        songs = list(enumerate(map(json.loads, Path(path).read_text().splitlines())))
        rows = [
            score_song(song, seed, arguments, style) for seed, song in songs[:: arguments.every]
        ]
        means = {name: np.mean([row.get(name, 0) for row in rows]) for name in rows[0]}
        print(
            f"{Path(path).stem} ({len(rows)})",
            *(f"{k} {v:.3f}" for k, v in means.items()),
            sep="; ",
        )


if __name__ == "__main__":
    main()
