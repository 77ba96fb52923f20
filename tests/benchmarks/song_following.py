"""Follow a real voice through its own scores, and time a song of 500 bars.

    python tests/benchmarks/song_following.py DATA

DATA/training/pjs holds the PJS corpus. Each recording is played three semitones lower, and so 19 %
slower, than its score, which is the song. The peer for the cost is the harmonizer with no song.
"""

import argparse
import csv
import time
from pathlib import Path

import numpy as np
import soundfile

from chordwire import Harmonizer, Session
from chordwire.music.chords import Chord
from chordwire.music.keys import Key
from chordwire.music.meter import Meter, parse_meter
from chordwire.music.note import Note, in_order
from chordwire.music.parts import MELODY
from chordwire.music.song import Song, WrittenChord

DOWN_SEMITONES = 3
SLOWER = 2 ** (DOWN_SEMITONES / 12)
LONG_BARS = 500


def song_of(melody, meter, bpm, chords=()):
    size = meter.beats_per_bar
    bars = np.arange(0, melody[-1, :2].sum() - 0.01, size)
    keys = ((0.0, Key(0)),)
    end = bars[-1] + size
    return Song(
        title="", bars=bars, end=end, chords=chords, keys=keys, meter=meter, bpm=bpm, melody=melody
    )


def real_voice(folder, row):
    """Return the shares of the time after the first bar in the right bar, and in the right key."""
    bpm, meter = float(row["bpm"]), parse_meter(row["meter"])
    onsets, offsets, pitches, _ = np.loadtxt(
        folder / f"{row['clip']}.score.csv", delimiter=",", skiprows=1
    ).T
    melody = np.column_stack([onsets * bpm / 60, (offsets - onsets) * bpm / 60, pitches]).round(3)
    song = song_of(melody, meter, bpm)
    sound, rate = soundfile.read(folder / f"{row['clip']}.ogg", dtype="float32")
    session, right = Session(rate / SLOWER, song=song), []
    for block in np.array_split(sound, len(sound) * 20 // rate):
        session.process(block)
        beat, place = session.time / SLOWER * bpm / 60, session.status().song
        if melody[0, 0] + meter.beats_per_bar <= beat < melody[-1, :2].sum():
            in_bar = place.state == "playing" and place.bar == song.bar_at(beat)
            right.append((in_bar, place.semitones == -DOWN_SEMITONES))
    return np.mean(right, axis=0)


def long_song():
    rng = np.random.default_rng(0)
    lengths = rng.choice([0.25, 0.5, 0.5, 1.0], 8 * LONG_BARS)
    starts = np.cumsum(lengths) - lengths
    degrees = np.cumsum(rng.integers(-2, 3, len(starts))) % 7
    melody = np.column_stack([starts, lengths, 60 + np.array(Key(0).scale)[degrees]])
    roots = rng.choice([0, 5, 7], LONG_BARS).tolist()
    chords = tuple(WrittenChord(4 * bar, 4, Chord(root, "major")) for bar, root in enumerate(roots))
    return song_of(melody[starts < 4 * LONG_BARS - 1], Meter(), 120.0, chords)


def cost(harmonizer, song, seconds=120):
    """Return CPU seconds a second, and the slowest hop's, for a singer who starts at bar 200."""
    rng, events = np.random.default_rng(1), []
    for start, length, pitch in song.melody[song.melody[:, 0] >= 800].tolist():
        note, onset_s, sung = (
            Note(MELODY, round(pitch), 80),
            (start - 799) / 2,
            pitch + rng.normal(2, 0.3),
        )
        events += [note.on(onset_s, sung), note.off(onset_s + 0.45 * length, sung)]
    events, hops_s = in_order(events)[::-1], []
    for hop in range(100 * seconds):
        due = []
        while events[-1].time_s + 0.06 <= hop / 100:
            due.append(events.pop())
        began = time.process_time()
        harmonizer.step(due, hop / 100)
        hops_s.append(time.process_time() - began)
    return sum(hops_s) / seconds, max(hops_s[100:])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data / "training" / "pjs"
    song = long_song()
    cost(Harmonizer(), song, 3)
    (ours, slowest), (peer, _) = (cost(Harmonizer(song=s), song) for s in (song, None))
    print(
        f"{LONG_BARS} bars, {len(song.melody)} notes: {ours:.4f} CPU s a second, "
        f"{ours / peer:.2f} times that with no song; slowest hop {1000 * slowest:.1f} ms"
    )
    with (folder / "index.csv").open() as index:
        shares = np.array([real_voice(folder, row) for row in csv.DictReader(index)])
    bar, key = shares.mean(axis=0)
    print(
        f"{len(shares)} songs: right bar {bar:.3f} (worst {shares[:, 0].min():.2f}), key {key:.3f}"
    )


if __name__ == "__main__":
    main()
