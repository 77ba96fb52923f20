"""A song to follow, a singer for it, and a record of what the band did."""

import mido
import numpy as np

from chordwire import Event
from chordwire.music.chords import parse_harte
from support.scores import abc

# Two bars of intro, eight of verse, a break of two and four to end. No two phrases are alike.
SHEET = abc(
    'P:Intro\n"C"z4|"G"z4|\nP:Verse\n"C"CEGE|"F"AAc2|"G"BGFD|"Am"E3z|'
    '"Dm"DFAF|"Em"G>FE2|"F"cAGF|"G/B"D3z|\nP:Break\n"Am"z4|"G"z4|\n'
    'P:End\n"F"cdcA|"C"G2EG|"G7"FDB,D|"C"C4|]',
    more="Q:1/4=120\n",
)
CHART = "Round\nG major, 4/4, 120 BPM\n\n| G | Em | C D | G |\n"
STEP_S = 0.02


def sing(song, first=0.0, last=np.inf, *, at_s=1.0, beat_s=0.5, up=0.0, seed=0):
    """Return rows of onset, offset, pitch and beat, with `first` at `at_s`, sung a little off."""
    rng = np.random.default_rng(seed)
    starts, lengths, pitches = song.melody[
        (song.melody[:, 0] >= first) & (song.melody[:, 0] < last)
    ].T
    onsets = at_s + (starts - first) * beat_s + rng.normal(0, 0.015, len(starts))
    sung = pitches + up + rng.normal(0, 0.15, len(starts))
    return np.column_stack([onsets, onsets + 0.85 * lengths * beat_s, sung, starts])


class Played:
    """Feeds `notes` 60 ms late, and keeps the chord, place and beat of each step."""

    def __init__(self, harmonizer, notes=(), until_s=None, actions=()):
        due = []
        for onset_s, offset_s, pitch, *_ in notes:
            for time_s, kind in ((onset_s, "note_on"), (offset_s, "note_off")):
                due.append(Event(time_s, mido.Message(kind, note=round(pitch)), pitch))
        due.sort(key=lambda event: event.time)
        actions = sorted(actions, key=lambda action: action[0])
        self.events, self._steps = [], []
        for step in range(round((until_s or due[-1].time + 1) / STEP_S) + 1):
            now, heard = step * STEP_S, []
            while due and due[0].time + 0.06 <= now:
                heard.append(due.pop(0))
            while actions and actions[0][0] <= now + 1e-9:
                actions.pop(0)[1]()
            self.events += harmonizer.process(heard, now)
            self._steps.append(
                (harmonizer.chord, harmonizer.place, harmonizer.beat, harmonizer.cue)
            )
        self.events += harmonizer.flush()

    def chord(self, time_s):
        return parse_harte(self._steps[round(time_s / STEP_S)][0])

    def place(self, time_s):
        return self._steps[round(time_s / STEP_S)][1]

    def beat(self, time_s):
        return self._steps[round(time_s / STEP_S)][2]

    def cue(self, time_s):
        return self._steps[round(time_s / STEP_S)][3]

    def symbols(self, times_s):
        return " ".join(self.chord(time_s).symbol for time_s in times_s)

    def right(self, song, notes, up=0):
        """The share of `notes` that have their written chord a fifth of a second in."""
        written = (song.chord_at(beat + 0.3).transposed(up) for beat in notes[:, 3])
        return np.mean(
            [self.chord(s + 0.2) == c for s, c in zip(notes[:, 0], written, strict=True)]
        )
