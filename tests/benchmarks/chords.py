"""Score the chords: `python tests/benchmarks/chords.py SONGS.jsonl:STYLE --mode follow take`.

Each line of a file holds `beats_per_bar`, `bpm`, `melody` (rows of beat, length and pitch) and
`chords` (rows of beat, length and Harte name). Each melody is moved to a random key, given 12 ms of
jitter and fed every 10 ms. The chord in the middle of each sixteenth is scored.

follow, ahead  tempo and metre are given; `ahead` hears each note 70 ms late
free           neither is given, and the tempo wanders by 8 %
take           the whole take is decoded, with tempo and metre given
jump           the melody moves by a tritone after eight bars; scores the third bar from there
"""

import argparse
import functools
import json
import sys
import time
from itertools import pairwise
from pathlib import Path

import mir_eval
import numpy as np

from chordwire import Harmonizer
from chordwire.chords.offline import harmonize_take
from chordwire.music.grid import steady_grid
from support.synth import records

sys.path.append(str(Path(__file__).parents[1]))
from support.rhythms import STEP_S, events_of, perform
from support.singers import Accompaniment

JUMP_BAR = 8


@functools.cache
def read(name, up=0):
    """Return a chord's root and tones, or None."""
    root, tones, _ = mir_eval.chord.encode(name, reduce_extended_chords=True)
    return None if root < 0 else ((root + up) % 12, {*((root + up + np.flatnonzero(tones)) % 12)})


def found_at(rows, time):
    return next((value for start, length, value in rows if start <= time < start + length), None)


def performed(song, seed, wander=0.0):
    rng = np.random.default_rng(seed)
    up, bpm = int(rng.integers(-5, 7)), song["bpm"] or int(rng.integers(84, 120))
    notes, beats_s = perform(song["melody"], bpm, seed=seed, wander=wander)
    start_s = 0 if wander else beats_s[0]
    return np.maximum(notes - np.array([start_s, start_s, -up]), 0), beats_s - start_s, up, bpm


def score_song(song, seed, style, mode):
    notes, beats_s, up, bpm = performed(song, seed, 0.08 * (mode == "free"))
    melody, metre = song["melody"], song["beats_per_bar"]
    beats = np.arange(melody[0][0] // 1 + 1 / 8, sum(melody[-1][:2]), 1 / 4)
    times_s = np.interp(beats, np.arange(len(beats_s)), beats_s)
    events, started_s = events_of(notes), time.process_time()
    if mode == "take":
        spans = harmonize_take(records(events), style, grid=steady_grid(bpm, metre, beats_s[-1]))
        rows = [(span.start_s, span.end_s - span.start_s, span.chord.harte) for span in spans]
        cpu_s = time.process_time() - started_s
        played = [read(found_at(rows, time_s) or "N") for time_s in times_s]
    else:
        harmonizer = Harmonizer(style, *(() if mode == "free" else (bpm, metre, None, mode)))
        late_s = 0.07 * (mode == "ahead")
        names = Accompaniment(harmonizer, events=events, until_s=beats_s[-1], late_s=late_s).names
        cpu_s = time.process_time() - started_s
        played = [read(names[int(time_s / STEP_S)]) for time_s in times_s]
    written = [read(found_at(song["chords"], beat) or "N", up) for beat in beats]
    sung = [found_at(melody, beat) for beat in beats]
    sounding = [chord for chord in played if chord]
    return {
        "root": np.mean(
            [bool(p and p[0] == w[0]) for p, w in zip(played, written, strict=True) if w]
        ),
        "fit": np.mean(
            [bool(p and (n + up) % 12 in p[1]) for p, n in zip(played, sung, strict=True) if n]
        ),
        "changes a bar": sum(a != b for a, b in pairwise(sounding)) * 4 * metre / len(beats),
        "CPU seconds a second": cpu_s / beats_s[-1],
    }


def score_jump(song, seed, style):
    """A chord is in the new key when more of its tones lie in the new scale than in the old."""
    metre = song["beats_per_bar"]
    jump = metre * (int(song["melody"][0][0]) // metre + JUMP_BAR)
    melody = [(b, n, p + 6 * (b >= jump)) for b, n, p in song["melody"] if b < jump + 3 * metre]
    notes, _, up, bpm = performed(song | {"melody": melody}, seed)
    band = Accompaniment(
        Harmonizer(style, bpm, metre), notes, until_s=(jump + 3 * metre) * 60 / bpm
    )
    unmoved = events_of([(b, b + n, p + up) for b, n, p in song["melody"] if b < jump + 3 * metre])
    key = harmonize_take(records(unmoved), style, grid=steady_grid(60, metre, jump + 3 * metre))[
        -1
    ].key
    old, new = ({(tone + by) % 12 for tone in key.scale} for by in (0, 6))
    beats = jump + 2 * metre + np.arange(metre) + 0.5
    chords = [set(band.at(beat * 60 / bpm).pitch_classes) for beat in beats]
    return {"in the new key": all(len(tones & new) > len(tones & old) for tones in chords)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    modes = ["follow", "ahead", "free", "take", "jump"]
    parser.add_argument("sets", nargs="+", metavar="SONGS.jsonl:STYLE")
    parser.add_argument("--mode", nargs="+", choices=modes, default=modes)
    parser.add_argument("--every", type=int, default=1, help="score every Nth song")
    arguments = parser.parse_args()
    for mode in arguments.mode:
        score = score_jump if mode == "jump" else functools.partial(score_song, mode=mode)
        for path, _, style in (entry.rpartition(":") for entry in arguments.sets):
            songs = list(enumerate(map(json.loads, Path(path).read_text().splitlines())))
            rows = [score(song, seed, style) for seed, song in songs[:: arguments.every]]
            means = (f"{name} {np.mean([row[name] for row in rows]):.4f}" for name in rows[0])
            print(f"{Path(path).stem} ({len(rows)}), {mode}", *means, sep="; ", flush=True)


if __name__ == "__main__":
    main()
