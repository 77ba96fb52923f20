"""How well the drums join a guitarist who gives no tempo: `band_played.py DATA`.

Every fourth of GuitarSet's comping takes is played as MIDI. Each starts on a downbeat, in 4/4, at
the tempo in its name.
"""

import argparse
import math
from pathlib import Path

import numpy as np

from chordwire import Harmonizer
from chordwire_training.played import material

STEP_S, LONGEST_S = 0.02, 36
NEAR_BEATS = 0.2


def judged(path):
    """Yield, for each step, whether the drums play, are on the beat, and keep the backbeat."""
    notes, bpm = material.guitar_take(path).notes, int(path.stem.split("-")[1])
    harmonizer, waiting = Harmonizer(pattern="pop"), material.events_of(notes.tolist())[::-1]
    for now_s in np.arange(STEP_S, min(notes[:, 0].max(), LONGEST_S), STEP_S).tolist():
        due = []
        while waiting and waiting[-1].time_s <= now_s:
            due.append(waiting.pop())
        harmonizer.step(due, now_s)
        pulse = harmonizer._band.pulse
        if pulse and abs(pulse.bpm / bpm - 1) < 0.06:
            off = pulse.beat - now_s * bpm / 60
            beat, backbeat = (abs(math.remainder(off, span)) < NEAR_BEATS for span in (1, 2))
            yield True, beat, backbeat and pulse.beats_per_bar == 4
        else:
            yield bool(pulse), False, False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    paths = sorted(parser.parse_args().data.glob("training/midi/guitarset/*comp.mid"))[::4]
    plays, beat, backbeat = np.mean([row for path in paths for row in judged(path)], axis=0)
    print(
        f"{len(paths)} takes: drums play {plays:.0%} of the time; of that, {beat / plays:.0%} on "
        f"the beat and {backbeat / plays:.0%} with the backbeat"
    )


if __name__ == "__main__":
    main()
