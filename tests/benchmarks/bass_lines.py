"""Write labelled bass lines, played on single notes that the bass preset was not trained on.

    python tests/benchmarks/bass_lines.py DATA/samples/bass_electric OUT
    python tests/benchmarks/transcription.py OUT:bass

The lines are built here, with none of the trainer's code: walks, octaves and repeated eighths.
"""

import argparse
from pathlib import Path

import numpy as np
import soundfile
import soxr

RATE_HZ = 22_050
CLIPS, BARS = 10, 12
# In semitones over the root, an eighth note each; None holds the note before.
FIGURES = (
    (0, 0, 0, 0, 0, 0, 0, 0),
    (0, 12, 0, 12, 0, 12, 0, 12),
    (0, None, 4, None, 7, None, 9, None),
    (0, None, None, 7, 12, 10, 7, 5),
    (0, 1, 2, 3, 4, None, 7, 0),
)
DAMPING_S = 0.015


def note_sound(samples, pitch, seconds):
    nearest = min(samples, key=lambda recorded: abs(recorded - pitch))
    audio, rate_hz = samples[nearest]
    sound = soxr.resample(audio, rate_hz * 2 ** ((pitch - nearest) / 12), RATE_HZ)
    sound = sound[np.argmax(np.abs(sound) > 0.05 * np.abs(sound).max()) :][
        : round(seconds * RATE_HZ)
    ]
    return (
        sound
        / np.abs(sound).max()
        * np.minimum(np.arange(len(sound))[::-1] / (DAMPING_S * RATE_HZ), 1)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("samples", type=Path, help="a folder of <MIDI number>.flac")
    parser.add_argument("out", type=Path)
    options, rng = parser.parse_args(), np.random.default_rng(4)
    samples = {int(path.stem): soundfile.read(path) for path in options.samples.glob("*.flac")}
    options.out.mkdir(parents=True, exist_ok=True)
    for clip in range(CLIPS):
        eighth_s, notes = 30 / rng.uniform(80, 170), []
        for bar in range(BARS):
            root = rng.integers(28, 46)
            for place, step in enumerate(FIGURES[rng.integers(len(FIGURES))]):
                start_s = 0.3 + (8 * bar + place) * eighth_s
                if step is None:
                    notes[-1][1] += eighth_s
                else:
                    notes.append(
                        [start_s, start_s + eighth_s * rng.uniform(0.75, 1), root + step, 0]
                    )
        audio = rng.normal(0, 3e-4, round((notes[-1][1] + 0.5) * RATE_HZ))
        for onset_s, offset_s, pitch, _ in notes:
            sound = note_sound(samples, pitch, offset_s - onset_s) * rng.uniform(0.2, 0.6)
            audio[round(onset_s * RATE_HZ) :][: len(sound)] += sound
        soundfile.write(options.out / f"line{clip}.flac", audio, RATE_HZ)
        header = "onset,offset,pitch,velocity"
        np.savetxt(
            options.out / f"line{clip}.notes.csv", notes, "%g", ",", header=header, comments=""
        )


if __name__ == "__main__":
    main()
