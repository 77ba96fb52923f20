"""The band's balance and cost: `python tests/benchmarks/sound.py SUNG.flac [--soundfont FILE]`.

For each pattern a session accompanies the clip at 48 kHz, in blocks of 128 frames. Loudness is
K-weighted, for each part played alone. FluidSynth then plays the same notes, as a peer for cost.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import scipy.signal
import soxr

from chordwire import Session
from chordwire.files.audio import read_audio
from chordwire.music.parts import BAND
from chordwire.offline.mixdown import Player
from chordwire.settings import Settings
from chordwire.voicing.patterns import DEFAULT_PATTERNS

RATE, BLOCK = 48_000, 128
# ITU-R BS.1770, at 48 kHz.
K_WEIGHTING = [
    [1.53512486, -2.69169619, 1.19839281, 1, -1.69065929, 0.73248077],
    [1, -2, 1, 1, -1.99004745, 0.99007225],
]
METERS = {"waltz": "3/4", "jazz-waltz": "3/4", "jig": "6/8"}


def loudness_lufs(sound):
    # The offset keeps the filter's state out of the denormal numbers, which are slow.
    powers = np.square(scipy.signal.sosfilt(K_WEIGHTING, sound + 1e-9, axis=0)).mean(axis=0)
    return 10 * np.log10(powers.sum() + 1e-10) - 0.691


def rendered(events, frames, **settings):
    """Return the sound, and the CPU time for a second of it."""
    player = Player(events, (), RATE, Settings(**settings))
    began = time.process_time()
    sound = player.render(frames)
    return sound, (time.process_time() - began) * RATE / frames


def perform(voice, **settings):
    """Return a session's notes, and its CPU time for a second."""
    session, events = Session(RATE, **settings), []
    session.on_notes, sounds = events.extend, session.settings.sound
    began = time.process_time()
    for block in np.array_split(voice, len(voice) // BLOCK):
        session.process(block, session.render_stereo(len(block)) if sounds else None)
    return events, (time.process_time() - began) * RATE / len(voice)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--patterns", nargs="+", default=list(DEFAULT_PATTERNS))
    parser.add_argument("--soundfont", type=Path)
    arguments = parser.parse_args()
    voice = soxr.resample(*read_audio(arguments.clip), RATE)[: round(arguments.seconds * RATE)]
    hearing_cpu = perform(voice, chords=False)[1]
    print(f"Hearing alone takes {hearing_cpu:.4f} CPU seconds a second.")
    print(
        "pattern     LUFS chords bass drums  peak   CPU: added by the band, its sound, FluidSynth"
    )
    for name in arguments.patterns:
        events, whole_cpu = perform(
            voice, sound=True, pattern=name, bpm=110, meter=METERS.get(name)
        )
        band = [event for event in events if event.note.part in BAND]
        sound, cpu = rendered(band, len(voice))
        parts = (rendered([e for e in band if e.note.part == p], len(voice))[0] for p in BAND)
        levels = " ".join(f"{loudness_lufs(each):5.1f}" for each in (sound, *parts))
        costs = f"{whole_cpu - hearing_cpu:.4f} {cpu:.4f}"
        line = f"{name:10} {levels}  {np.abs(sound).max():5.2f}   {costs}"
        if arguments.soundfont:
            font, cpu = rendered(band, len(voice), soundfont=arguments.soundfont)
            line += f" {cpu:.4f} ({loudness_lufs(font):.1f} LUFS)"
        print(line, flush=True)


if __name__ == "__main__":
    main()
