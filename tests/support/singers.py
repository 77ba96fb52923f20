"""Melodies for the harmonizer, and a record of what it answers."""

import numpy as np

from chordwire.music.chords import parse_harte
from support.rhythms import STEP_S, events_of, tune

BPM = 120
BEAT_S = 60 / BPM
# Eight bars in C major that spell out their chords: C, F, G, C, twice.
ARPEGGIOS = tune(2 * "C4 E4 G4 E4 F4 A4 C5 A4 G4 B4 D5 B4 C5 G4 E4 C4 ")
TWINKLE = tune(
    """C4 C4 G4 G4 A4 A4 G4:2 F4 F4 E4 E4 D4 D4 C4:2 G4 G4 F4 F4 E4 E4 D4:2
    G4 G4 F4 F4 E4 E4 D4:2 C4 C4 G4 G4 A4 A4 G4:2 F4 F4 E4 E4 D4 D4 C4:2"""
)


def in_time(melody, *, up=0.0, start_s=0.0):
    """Return rows of onset, offset and pitch, in strict time at `BPM`."""
    beats, lengths, pitches = np.array(melody, float).T
    return np.column_stack(
        [*(start_s + BEAT_S * np.array([beats, beats + 0.9 * lengths])), pitches + up]
    )


class Accompaniment:
    """Feeds a harmonizer every 10 ms, and keeps its events and the chord after each step."""

    def __init__(self, harmonizer, notes=(), *, events=None, until_s=None, late_s=0.0):
        waiting = (events_of(notes) if events is None else list(events))[::-1]
        self.events, self.names = [], []
        for step in range(round((until_s or waiting[0].time) / STEP_S) + 1):
            now_s, due = step * STEP_S, []
            while waiting and waiting[-1].time + late_s <= now_s + 1e-9:
                due.append(waiting.pop())
            self.events += harmonizer.process(due, now_s)
            self.names.append(harmonizer.chord)

    def at(self, time_s):
        return parse_harte(self.names[round(time_s / STEP_S)])

    def on_beats(self, beats):
        return [self.at((beat + 0.4) * BEAT_S) for beat in beats]

    @property
    def changes_s(self):
        names = np.array(["N", *self.names])
        return STEP_S * np.flatnonzero(names[1:] != names[:-1])

    def fit(self, notes):
        """The share of `notes` that are tones of the chord under them."""
        return np.mean([round(p) % 12 in self.at((a + b) / 2).pitch_classes for a, b, p in notes])


def sounding(events):
    """Return the keys that are down after `events`, none of which may strike a key that is."""
    down = set()
    for event in events:
        key = event.message.channel, event.message.note
        assert (key in down) == (event.message.type == "note_off"), event
        down ^= {key}
    return down
