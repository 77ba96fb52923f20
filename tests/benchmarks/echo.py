"""Score notes with our own chords in the microphone: `python tests/benchmarks/echo.py CLIPS`.

CLIPS is a folder of sung FLAC files, each beside its `.notes.csv`. A session accompanies each one
through a simulated small speaker and room. The score is note F1 (onsets within 50 ms, pitch within
50 cents); "after" counts the notes heard in the 6 s after the singer has stopped.
"""

import argparse
import sys
from pathlib import Path

import mir_eval
import numpy as np
import soxr

from chordwire import Session
from chordwire.files.audio import read_audio

sys.path.append(str(Path(__file__).parents[1]))
from support.listening import played_notes
from support.rooms import KEYBOARD_RMS, perform_in_room, room

RATE = 16_000
AFTER_S = 6


class Uninformed(Session):
    """A session that is not told what it played."""

    def process(self, block, playback=None):
        return super().process(block)


def score(voice, labels, session, echo_db):
    gain = 10 ** (echo_db / 20) * voice.std() / KEYBOARD_RMS
    padded = np.pad(voice, (0, AFTER_S * RATE))
    events, _ = perform_in_room(session, padded, gain * room(RATE, reverb_s=0.3))
    notes = [n for n in played_notes(events + session.flush()) if n.part.channel == 0]
    found = np.array([(n.onset_s, n.offset_s, n.pitch) for n in notes]).reshape(-1, 3)
    sung = found[found[:, 0] < len(voice) / RATE]
    pairs = [part for rows in (labels, sung) for part in (rows[:, :2], 2 ** (rows[:, 2] / 12))]
    f1 = mir_eval.transcription.precision_recall_f1_overlap(*pairs, offset_ratio=None)[2]
    return f1, len(found) - len(sung)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--seconds", type=float, default=20, help="of each clip")
    arguments = parser.parse_args()
    takes = []
    for clip in sorted(arguments.clips.glob("*.flac")):
        voice = soxr.resample(*read_audio(clip), RATE)[: round(arguments.seconds * RATE)]
        labels = np.loadtxt(clip.with_suffix(".notes.csv"), delimiter=",", skiprows=1)
        takes.append((voice, labels[labels[:, 0] < arguments.seconds]))
    for name, kind, echo_db in (
        ("no speaker", Uninformed, -np.inf),
        ("headphones", Session, -np.inf),
        ("-10 dB, not cancelled", Uninformed, -10),
        ("-10 dB", Session, -10),
        ("0 dB, not cancelled", Uninformed, 0),
        ("0 dB", Session, 0),
    ):
        f1s, after = np.array([score(*take, kind(RATE, sound=True), echo_db) for take in takes]).T
        print(f"{name}: F1 {f1s.mean():.3f}, after {after.sum():.0f}", flush=True)


if __name__ == "__main__":
    main()
