"""Follow a real voice through its own scores, and time a song of 500 bars.

    python tests/benchmarks/song_following.py DATA

DATA/training/pjs holds the PJS corpus. Each recording is played three semitones lower, and so 19 %
slower, than its score, which is the song. Songs of DATA/chords are sung by a simulated amateur.
The peer for the cost is the harmonizer with no song.
"""

import argparse
import csv
import json
import time
from pathlib import Path

import numpy as np
import soundfile

from chordwire import Harmonizer, Session
from chordwire.music.chords import NO_CHORD, Chord, parse_harte
from chordwire.music.keys import Key, parse_key
from chordwire.music.meter import Meter, parse_meter
from chordwire.music.note import Note, in_order
from chordwire.music.parts import MELODY
from chordwire.music.song import Song, WrittenChord

DOWN_SEMITONES = 3
SLOWER = 2 ** (DOWN_SEMITONES / 12)
LONG_BARS = 500
SHEETS = 30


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


def amateur(sheet, rng, *, jumps):
    """Return the share of sixteenths with the written root, under a simulated singer.

    The key is any, the tempo is up to 20 % off and swells, notes lie 35 cents off and 60 ms late,
    and one in twenty is lost or wrong. With `jumps` the singer starts at bar 5, and goes back once.
    """
    size, bpm = sheet["beats_per_bar"], sheet["bpm"] or 100.0
    chords = tuple(WrittenChord(a, length, triad(name)) for a, length, name in sheet["chords"])
    song = song_of(np.array(sheet["melody"]), Meter(size), bpm, chords)
    up, beat_s = int(rng.integers(-5, 7)), 60 / bpm * rng.uniform(0.8, 1.2)
    turn = song.end * 0.6 // size * size
    passages = [(4 * size, turn), (max(turn - 8 * size, 0), song.end)] if jumps else [(0, song.end)]
    events, moments, start_s = [], [], 1.0
    for first, last in passages:
        notes = song.melody[(song.melody[:, 0] >= first) & (song.melody[:, 0] < last)]
        beats = np.arange(first, last + 1, 1 / 8)
        times_s = start_s + np.cumsum(1 + 0.075 * np.sin(beats / 4)) * beat_s / 8
        for start, length, pitch in notes[rng.random(len(notes)) > 0.025]:
            on_s, off_s = np.interp([start, start + 0.9 * length], beats, times_s)
            on_s += rng.normal(0, 0.025)
            sung = pitch + up + rng.normal(0, 0.35) + (rng.random() < 0.025) * rng.choice([-2, 1])
            note = Note(MELODY, round(sung), 80)
            events += [
                note.on(on_s, sung + rng.normal(0, 0.45)),
                note.off(max(off_s, on_s + 0.06), sung),
            ]
        for beat, time_s in zip(beats[1::2], times_s[1::2], strict=True):
            if len(notes) and notes[0, 0] <= beat < last and (chord := song.chord_at(beat)):
                moments.append((time_s, chord.transposed(up).root))
        start_s = times_s[-1] + 1
    harmonizer, events, right, now_s = Harmonizer(song=song), in_order(events)[::-1], [], 0.0
    for time_s, root in moments:
        while now_s + 0.01 < time_s:
            now_s, due = now_s + 0.01, []
            while events and events[-1].time_s + 0.06 <= now_s:
                due.append(events.pop())
            harmonizer.step(due, now_s)
        right.append(parse_harte(harmonizer.chord).root == root)
    return np.mean(right)


def triad(harte):
    """Only the root is scored."""
    return NO_CHORD if harte in "NX" else Chord(parse_key(harte.partition(":")[0]).tonic, "major")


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
    data = parser.parse_args().data
    folder = data / "training" / "pjs"
    song = long_song()
    cost(Harmonizer(), song, 3)
    (ours, slowest), (peer, _) = (cost(Harmonizer(song=s), song) for s in (song, None))
    print(
        f"{LONG_BARS} bars, {len(song.melody)} notes: {ours:.4f} CPU s a second, "
        f"{ours / peer:.2f} times that with no song; slowest hop {1000 * slowest:.1f} ms"
    )
    for name in ("pop", "standards", "folk"):
        lines = (data / "chords" / f"{name}.jsonl").read_text().splitlines()[:SHEETS]
        for jumps in (False, True):
            rng = np.random.default_rng(0)
            root = np.mean([amateur(json.loads(line), rng, jumps=jumps) for line in lines])
            print(f"{name}{', with jumps' * jumps}: root {root:.3f}", flush=True)
    with (folder / "index.csv").open() as index:
        shares = np.array([real_voice(folder, row) for row in csv.DictReader(index)])
    bar, key = shares.mean(axis=0)
    print(
        f"{len(shares)} songs: right bar {bar:.3f} (worst {shares[:, 0].min():.2f}), key {key:.3f}"
    )


if __name__ == "__main__":
    main()
