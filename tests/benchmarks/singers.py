"""Score chords and beats under real singers: `python tests/benchmarks/singers.py FOLDER`.

Each recording of a voice lies beside `NAME.chords.csv` (onset, offset, Harte name) and perhaps
`NAME.beats.csv` (time, from a downbeat, at a steady tempo in 4/4), each with a header line.

free   live, with no tempo and no key
clock  live, told the beat
whole  the whole take, from the notes that were heard live
"""

import argparse
import csv
import functools
from collections import Counter
from itertools import pairwise
from pathlib import Path

import mir_eval
import numpy as np

from chordwire import Harmonizer, Transcriber
from chordwire.beat.offline import track_take
from chordwire.chords.offline import harmonize_take, sung_notes
from chordwire.files.audio import find_recordings, read_audio
from chordwire.music.keys import Key

STEP_S, GRID_S, OPENING_S = 0.01, 0.05, 6.0


@functools.cache
def dyad(name):
    """Return a chord's root and third, or None."""
    root, bits, _ = mir_eval.chord.encode(name)
    return (root, (root + 4 - int(bits[3] and not bits[4])) % 12) if root >= 0 else None


def heard(path):
    audio, rate = read_audio(path)
    transcriber, size = Transcriber("voice", rate), round(STEP_S * rate)
    return [
        ((i + size) / rate, transcriber.step(audio[i : i + size]))
        for i in range(0, len(audio), size)
    ]


def live(steps, style, beats_s):
    harmonizer, chords, found_s, last = Harmonizer(style), [], [], 0.0
    if beats_s is not None:
        beat_s = np.diff(beats_s).mean()
        harmonizer.sync(0.0, 8 - beats_s[0] / beat_s, 60 / beat_s, True)
    for now_s, events in steps:
        harmonizer.step(events, now_s)
        chords.append((now_s, harmonizer.chord))
        place = harmonizer.beat.beat % 1
        if place < last - 0.5 and now_s > max(found_s, default=0) + 0.15:
            found_s.append(now_s)
        last = place
    return chords, np.array(found_s)


def whole(steps, style):
    events = [event for _, events in steps for event in events]
    onsets_s, _, pitches = np.array(sung_notes(events)).T
    grid = track_take(onsets_s.tolist(), pitches.tolist())
    spans = harmonize_take(events, style, grid=grid)
    return [(span.start_s, span.chord.harte) for span in spans], grid.times_s


def on_grid(changes, times_s):
    names = ["N", *(name for _, name in changes)]
    return [dyad(names[i]) for i in np.searchsorted([t for t, _ in changes], times_s, "right")]


def changes_of(chords):
    return sum(a != b for a, b in pairwise(filter(None, chords)))


def chord_scores(labels, chords):
    times_s = np.arange(float(labels[0][0]), float(labels[-1][1]), GRID_S)
    written = on_grid([(float(onset), name) for onset, _, name in labels], times_s)
    played = on_grid(chords, times_s)
    pairs = [(w, p) for w, p in zip(written, played, strict=True) if w]
    used = Counter(tone for w, _ in pairs for tone in (*w, (w[0] + 7) % 12))
    scale = max((Key(tonic).scale for tonic in range(12)), key=lambda s: sum(used[t] for t in s))
    allowed = {*scale, *(tone for tone, count in used.items() if count > 0.02 * len(pairs))}
    foreign = [not set(chord) <= allowed for chord in played if chord] or [True]
    return {
        "foreign": np.mean(foreign),
        "opening": np.mean(foreign[: round(OPENING_S / GRID_S)]),
        "root": np.mean([bool(p and p[0] == w[0]) for w, p in pairs]),
        "changes": changes_of(played) / max(changes_of(written), 1),
    }


def beat_score(beats_s, found_s):
    """The F-measure within 70 ms, at the best of the labelled, double and half tempo."""
    found_s = found_s[(found_s > beats_s[0] - 0.1) & (found_s < beats_s[-1] + 0.1)]
    halves_s = np.linspace(beats_s[0], beats_s[-1], 2 * len(beats_s) - 1)
    levels = (beats_s, halves_s, beats_s[::2], beats_s[1::2])
    return max(mir_eval.beat.f_measure(level, found_s) for level in levels)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--style", default="pop")
    arguments, rows = parser.parse_args(), {"free": [], "clock": [], "whole": []}
    for path in find_recordings(arguments.folder):
        labels = list(csv.reader(path.with_suffix(".chords.csv").read_text().splitlines()))[1:]
        steps, beats = heard(path), path.with_suffix(".beats.csv")
        beats_s = (
            np.loadtxt(beats, delimiter=",", skiprows=1, usecols=0) if beats.exists() else None
        )
        results = {
            "free": live(steps, arguments.style, None),
            "whole": whole(steps, arguments.style),
        }
        if beats_s is not None:
            results["clock"] = live(steps, arguments.style, beats_s)
        for mode, (chords, found_s) in results.items():
            beat = {} if beats_s is None else {"beat": beat_score(beats_s, found_s)}
            rows[mode].append(chord_scores(labels, chords) | beat)
    for mode, found in rows.items():
        names = dict.fromkeys(name for row in found for name in row)
        print(
            mode, *(f"{n} {np.mean([r[n] for r in found if n in r]):.3f}" for n in names), sep="; "
        )


if __name__ == "__main__":
    main()
