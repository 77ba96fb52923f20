"""Measure the band: `python tests/benchmarks/band.py [FOLDER]`.

With no folder, each pattern's CPU time, beside that of `arpeggio` in the same run. With a folder of
sung recordings, how steady the drums are with no tempo given, beside the tracked beat that they
lean on. A jump is the change in length from one beat to the next, and one over 5 % is a stumble.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from chordwire import Session
from chordwire.files.audio import find_recordings, read_audio
from chordwire.music.chords import parse_harte
from chordwire.music.position import BeatPosition
from chordwire.music.rates import HOP_S
from chordwire.voicing.band import Band
from chordwire.voicing.patterns import DEFAULT_PATTERNS

STUMBLE = 0.05
CHORDS = [parse_harte(name) for name in ("C:maj", "A:min7", "D:min", "G:7")]


def cost(pattern, seconds=120):
    """Return CPU seconds a second, and the slowest hop in a thousand."""
    band, start = Band(pattern=pattern, lead_s=HOP_S), BeatPosition(0, 4, 120, 1, True)
    hops_s = []
    for hop in range(round(seconds / HOP_S)):
        began_s, now_s = time.thread_time(), hop * HOP_S
        if hop % 200 == 0:
            band.play(CHORDS[hop // 200 % 4], now_s, 67)
        band.advance(now_s, start.after(now_s))
        hops_s.append(time.thread_time() - began_s)
    return sum(hops_s) / seconds, np.percentile(hops_s, 99.9)


def heard(path):
    """Return the time, the tracked beat and the chord at each hop."""
    audio, rate = read_audio(path)
    session, size, rows = Session(rate, style="pop"), round(HOP_S * rate), []
    for start in range(0, len(audio), size):
        session.process(audio[start : start + size])
        if (status := session.status()).beat:
            rows.append((session.time, status.beat, status.chord))
    return rows


def runs_of_beats(rows):
    """Yield the times at which whole beats pass, for each stretch in which there is a beat."""
    beats_s, last = [], None
    for now_s, position in [*rows, (0, None)]:
        if position is None:
            if len(beats_s) > 2:
                yield np.array(beats_s)
            beats_s = []
        elif last and position.beat % 1 < last.beat % 1 - 0.5:
            beats_s.append(now_s - position.beat % 1 * 60 / position.bpm)
        last = position


def steadiness(songs):
    played = {"drums": [], "tracker": []}
    for rows in songs:
        band, sounding = Band(pattern="pop", lead_s=HOP_S), "N"
        for now_s, position, chord in rows:
            if chord != sounding:
                band.play(parse_harte(sounding := chord), now_s)
            band.advance(now_s, position, given=False)
            played["drums"].append((now_s, band.pulse))
            played["tracker"].append((now_s, position if position.playing else None))
        for each in played.values():
            each.append((0, None))
    for name, rows in played.items():
        runs = [np.diff(beats_s) for beats_s in runs_of_beats(rows)]
        jumps = np.abs(np.concatenate([[0], *(np.diff(run) / run[:-1] for run in runs)]))
        print(
            f"{name:8} plays {np.mean([position is not None for _, position in rows]):.0%} of the "
            f"time, in {len(runs)} runs of {np.mean([len(run) for run in runs] or 0):.0f} beats; "
            f"jumps: mean {jumps.mean():.1%}, largest {jumps.max():.1%}, "
            f"{(jumps > STUMBLE).sum()} stumbles in {len(jumps)} beats"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    if folder := parser.parse_args().folder:
        steadiness(map(heard, find_recordings(folder)))
        return
    peer, _ = cost("arpeggio")
    for name, pattern in DEFAULT_PATTERNS.items():
        if pattern.groove:
            mean, slowest_s = cost(name)
            print(
                f"{name:11} {mean:.4f} s/s, {mean / peer:.1f} x arpeggio, "
                f"99.9 % of hops under {slowest_s * 1e3:.2f} ms"
            )


if __name__ == "__main__":
    main()
