"""How well `transcribe` finds a file's tempo, beats and bars, and whether it knows when it has not.

    python tests/benchmarks/file_tempo.py DATA

DATA holds the recordings `audio/guitar` and `audio/karaoke`, and the written music
`training/midi/guitarset`, `scores/pop` and `songs/standards`, which is played with a human's timing
and a transcriber's mistakes. None of it was trained on.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import mir_eval
import numpy as np

from chordwire.files.audio import Recording
from chordwire.music.parts import MELODY
from chordwire.offline.listening import listen
from chordwire.offline.tempo import as_rows
from chordwire.offline.timeline import heard_timeline
from chordwire.output.settle import PlayedNote
from chordwire.settings import Settings
from chordwire_training.corpora.collection import collect
from chordwire_training.recipes.accents import music_of
from chordwire_training.synthesis.timing import in_free_time, perform

PASSAGE_S = 30
PIECES = 50
# POP909's files all say 100 BPM. Its songs lie about here.
POP_BPM = (62, 115)


def recorded(data):
    """Yield each set's name, and a take's family, notes, beats and downbeats."""
    for path in sorted((data / "audio" / "guitar").glob("*.flac")):
        notes = as_rows(listen(Recording(path), Settings(preset="guitar")).notes)
        beats_s = np.arange(200) * 60 / int(path.stem.split("-")[1])
        yield "guitar, recorded", "guitar", notes, beats_s, beats_s[::4]
    for path in sorted((data / "audio" / "karaoke").glob("*.beats.csv")):
        sound = Recording(str(path).replace(".beats.csv", ".ogg"))
        beats_s, places = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1)).T
        notes = as_rows(listen(sound, Settings()).notes)
        yield "amateur singers, recorded", "voice", notes, beats_s, beats_s[places == 1]


def melody(piece, *rest):
    """Leave out the second part, which only spells the chords."""
    notes = piece.notes[piece.notes["part"] == piece.notes["part"].min()]
    return music_of(replace(piece, notes=notes), *rest)


def pop_song(piece, *rest):
    """POP909's files start on any beat of a bar, so the bar lines come from its labelled chords.

    A song is left out unless they change on one beat of nearly every bar, and less on any other.
    """
    changes = np.unique(piece.notes["start"][piece.notes["part"] > piece.notes["part"].min()])
    if not len(changes) or set(piece.meters) != {(4, 4)}:
        return []
    shares = np.array([np.isclose(changes % 4, beat).sum() for beat in range(4)])
    shares = shares / (np.ptp(changes) / 4)
    if shares.max() < 0.9 or np.sort(shares)[-2] > 0.8:
        return []
    return [each._replace(bars=each.bars + shares.argmax()) for each in melody(piece, *rest)]


def written(data):
    rng = np.random.default_rng(0)
    for name, family, pattern, convert in (
        ("guitar comping", "guitar", "training/midi/guitarset/05_*comp.mid", music_of),
        ("guitar solos", "guitar", "training/midi/guitarset/05_*solo.mid", music_of),
        ("pop piano", "piano", "scores/pop/*", pop_song),
        ("jazz melodies", "solo", "songs/standards/*", melody),
    ):
        read = collect(sorted(data.glob(pattern))[: 3 * PIECES], convert, jobs=1).items
        for music in [found[0] for found in read if found][:PIECES]:
            if family == "piano":
                music = music._replace(bpm=rng.uniform(*POP_BPM), played=False)
            notes, beats_s, downbeats_s = perform(rng, music, PASSAGE_S)
            yield name, family, notes, beats_s, downbeats_s
            if rng.random() < 0.3:
                yield "free time", family, in_free_time(rng, notes), None, None


def score(family, rows, beats_s, downbeats_s):
    """Return whether it is sure, the tempo right, right but for an octave, and both F-measures."""
    notes = [PlayedNote(a, b, round(p), v, MELODY, p) for a, b, p, v in rows.tolist() if a >= 0]
    timeline = heard_timeline(notes, None, family)
    if not timeline or beats_s is None:
        return bool(timeline and timeline.is_sure), 0, 0, 0, 0

    def inside(times_s):
        return times_s[(times_s > rows[0, 0] - 0.07) & (times_s < rows[-1, 0] + 0.07)]

    grid = timeline.grid
    octaves = np.log2(grid.bpm * np.median(np.diff(inside(beats_s))) / 60)
    return (
        timeline.is_sure,
        abs(octaves) < 0.057,
        abs(octaves - round(octaves)) < 0.057,
        mir_eval.beat.f_measure(inside(beats_s), inside(grid.times_s)),
        mir_eval.beat.f_measure(inside(downbeats_s), inside(grid.times_s[grid.downbeats])),
    )


def show(takes):
    sets = {}
    for name, *take in takes:
        sets.setdefault(name, []).append(score(*take))
    print(f"{'':26} takes  tempo octave  beats   bars |  sure, then: octave  beats   bars")
    for name, rows in sets.items():
        rows = np.array(rows, float)
        sure = rows[rows[:, 0] > 0]
        every = "".join(f"{value:7.2f}" for value in rows[:, 1:].mean(axis=0))
        then = "".join(f"{value:7.2f}" for value in sure[:, 2:].mean(axis=0)) if len(sure) else ""
        print(f"{name:26} {len(rows):5}{every} | {rows[:, 0].mean():5.2f}      {then}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    show([*recorded(data), *written(data)])


if __name__ == "__main__":
    main()
