"""Score notes with our own sound in the microphone: `python tests/benchmarks/echo.py CLIPS`.

CLIPS is a folder of FLAC files, each beside its `.notes.csv`. A session accompanies each one
through two simulated small speakers and a room. The score is note F1 (onsets within 50 ms, pitch
within 50 cents). "After" counts the notes heard in the 10 s after the player has stopped, for 6 of
which the band is told to play on. Any preset but `voice` has its own notes played instead.
"""

import argparse
import itertools
import sys
from pathlib import Path

import mir_eval
import numpy as np
import soxr

from chordwire import Session
from chordwire.files.audio import read_audio
from chordwire.music.parts import MELODY

sys.path.append(str(Path(__file__).parents[1]))
from support.listening import played_notes
from support.rooms import BAND_RMS, perform_in_room, speakers

RATE = 16_000
HELD_S, AFTER_S = 6, 10


class Player(Session):
    """Holds its chord for a while from `stops_s`, and may not be told what it played."""

    informed, stops_s = True, 0.0

    def process(self, block, playback=None):
        if (hold := 0 < self.time - self.stops_s < HELD_S) != self.settings.hold:
            self.update(hold=hold)
        return super().process(block, playback if self.informed else None)


def score(voice, labels, seed, echo_db, informed, settings):
    session = Player(RATE, sound=True, **settings)
    session.informed, session.stops_s = informed, len(voice) / RATE
    gain = 10 ** (echo_db / 20) * voice.std() / BAND_RMS
    room = speakers(RATE, delay_s=0.02 + 0.015 * (seed % 5), seed=seed)
    events, _ = perform_in_room(session, np.pad(voice, (0, AFTER_S * RATE)), gain * room)
    notes = [n for n in played_notes(events + session.flush()) if n.part == MELODY]
    found = np.array([(n.onset_s, n.offset_s, n.pitch) for n in notes]).reshape(-1, 3)
    sung = found[found[:, 0] < session.stops_s]
    pairs = [part for rows in (labels, sung) for part in (rows[:, :2], 2 ** (rows[:, 2] / 12))]
    f1 = mir_eval.transcription.precision_recall_f1_overlap(*pairs, offset_ratio=None)[2]
    return f1, len(found) - len(sung), max(found[:, 1].max(initial=0) - session.stops_s, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--seconds", type=float, default=15, help="of each clip")
    parser.add_argument("--preset", default="voice")
    parser.add_argument("--patterns", nargs="+", default=["held", "rock", "swing"])
    parser.add_argument("--echoes", nargs="+", type=float, default=[-np.inf, -10, 0], help="dB")
    parser.add_argument("--uncancelled", action="store_true", help="hide the playback from it")
    arguments = parser.parse_args()
    takes = []
    for seed, clip in enumerate(sorted(arguments.clips.glob("*.flac"))):
        voice = soxr.resample(*read_audio(clip), RATE)[: round(arguments.seconds * RATE)]
        labels = np.loadtxt(clip.with_suffix(".notes.csv"), delimiter=",", skiprows=1)
        takes.append((voice, labels[labels[:, 0] < arguments.seconds], seed))
    cases = {name: {"pattern": name, "bpm": 104} for name in arguments.patterns}
    if arguments.preset != "voice":
        cases = {"own notes": {"preset": arguments.preset, "play_as": "piano"}}
    for (name, settings), echo_db in itertools.product(cases.items(), arguments.echoes):
        rows = [score(*take, echo_db, not arguments.uncancelled, settings) for take in takes]
        f1s, after, last_s = np.transpose(rows)
        print(
            f"{name}, {echo_db:g} dB: F1 {f1s.mean():.3f}, after {after.sum():.0f}, "
            f"the last ends {last_s.max():.1f} s on",
            flush=True,
        )


if __name__ == "__main__":
    main()
