"""The MIDI clock that a DAW sends while it plays, stops and loops a song in 4/4."""

import mido
import numpy as np


class HostSong:
    """`messages` are (seconds, message), and `ticks` the true (seconds, beat, bpm) of each."""

    def __init__(self, *, start_s=0.0, jitter_s=0.0):
        self.time_s = start_s
        self.messages, self.ticks = [], []
        self._jitter_s = jitter_s
        self._random = np.random.default_rng(0)
        self._tick = 0
        self._rolling = False

    def _say(self, kind, **fields):
        """These go just ahead of the tick to which they apply."""
        self.messages.append((self.time_s - self._jitter_s - 0.001, mido.Message(kind, **fields)))

    def play(self, bars, *, bpm, to_bpm=None):
        if not self._rolling:
            self._say("continue" if self._tick else "start")
            self._rolling = True
        for tempo in np.linspace(bpm, to_bpm or bpm, round(bars * 96)):
            late_s = self._random.uniform(-self._jitter_s, self._jitter_s)
            self.messages.append((self.time_s + late_s, mido.Message("clock")))
            self.ticks.append((self.time_s, self._tick / 24, tempo))
            self._tick += 1
            self.time_s += 60 / tempo / 24
        return self

    def stop(self, seconds):
        self._say("stop")
        self._rolling = False
        self.time_s += seconds
        return self

    def jump(self, *, bar):
        self._say("stop")
        self._say("songpos", pos=16 * bar)
        self._tick, self._rolling = 96 * bar, False
        return self

    def melody(self):
        """Return a keyboard's (seconds, message): C, F, G and C broken up, one chord a bar."""
        bars = ((60, 64, 67, 64), (65, 69, 72, 69), (67, 71, 74, 71), (72, 67, 64, 60))
        played = []
        for time_s, beat, bpm in self.ticks:
            if beat % 1 == 0:
                note = bars[int(beat // 4) % 4][int(beat % 4)]
                played.append((time_s, mido.Message("note_on", note=note)))
                played.append((time_s + 50 / bpm, mido.Message("note_off", note=note)))
        return played

    def beats_at(self, times_s):
        """Return the nearest beat of the song to each time, and the seconds since that beat."""
        beats = np.array([tick[:2] for tick in self.ticks if tick[1] % 1 == 0])
        nearest = beats[np.abs(np.subtract.outer(times_s, beats[:, 0])).argmin(axis=1)]
        return nearest[:, 1], times_s - nearest[:, 0]
