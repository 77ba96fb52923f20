"""Follows the loudness and brightness of each note that sounds, by its own partials."""

import math

import numpy as np

from chordwire.kernel import Floats
from chordwire.music.note import Expression, Kind, Note, NoteEvent
from chordwire.notes.velocity import db_to_velocity
from chordwire.spectrum.analyser import LONG, MIDDLE
from chordwire.spectrum.axis import BIN_COUNT, BIN_PITCHES, BINS_PER_SEMITONE

_PARTIALS = np.arange(1, 13)
# Each partial's bin above the fundamental's, with its two neighbours.
_PARTIAL_BINS = np.rint(12 * BINS_PER_SEMITONE * np.log2(_PARTIALS)).astype(int)[:, None] + (
    -1,
    0,
    1,
)
# Below C3 only the long window keeps partials apart.
_LOWEST_MIDDLE_WINDOW_PITCH = 48
# The spectral centroid, in octaves above the fundamental, of a sawtooth with a little to spare.
_BRIGHTEST_OCTAVES = 2.5
# Fifty times a second passes a tremolo, and leaves a MIDI cable room for the notes.
_EVERY_HOPS = 2
# A dB, or as much of the brightness: less is inaudible.
_LEAST_CHANGE = 2 / 127


class ExpressionFollower:
    """Reads the analyser's `power`. Loudness is on the scale of velocities."""

    def __init__(self, power: Floats) -> None:
        self._power = power
        self._pitches: dict[Note, float] = {}
        self._sent: dict[Note, Expression] = {}
        self._hops = 0

    def step(
        self, events: list[NoteEvent], now_s: float, tuning_semitones: float
    ) -> list[NoteEvent]:
        """Return a hop's `events` with each start's expression, and then the changes."""
        out = []
        for event in events:
            if event.kind is Kind.OFF:
                self._pitches.pop(event.note, None)
                self._sent.pop(event.note, None)
            elif event.pitch is not None:
                self._pitches[event.note] = event.pitch
            if event.kind is Kind.ON:
                # The windows have not filled yet, so the velocity knows the level better.
                heard = self._measure(self._pitches[event.note] - tuning_semitones)
                self._sent[event.note] = heard._replace(loudness=event.note.velocity / 127)
                event = event._replace(expression=self._sent[event.note])
            out.append(event)
        self._hops += 1
        for note, sent in self._sent.items() if self._hops % _EVERY_HOPS == 0 else ():
            heard = self._measure(self._pitches[note] - tuning_semitones)
            if max(abs(now - then) for now, then in zip(heard, sent, strict=True)) >= _LEAST_CHANGE:
                self._sent[note] = heard
                out.append(NoteEvent(now_s, Kind.EXPRESSION, note, expression=heard))
        return out

    def silence(self) -> None:
        """Forget the notes: their ends have been sent."""
        self._pitches.clear()
        self._sent.clear()

    def _measure(self, pitch: float) -> Expression:
        bins = _PARTIAL_BINS + round((pitch - BIN_PITCHES[0]) * BINS_PER_SEMITONE)
        spectrum = self._power[MIDDLE if pitch >= _LOWEST_MIDDLE_WINDOW_PITCH else LONG]
        powers = spectrum.take(bins, mode="clip").max(axis=1) * (bins[:, 1] < BIN_COUNT) + 1e-18
        sizes = np.sqrt(powers)
        # A sine's mean square is half its peak's.
        level_db = 10 * math.log10(powers.sum() / 2)
        octaves = math.log2(sizes @ _PARTIALS / sizes.sum())
        return Expression(db_to_velocity(level_db) / 127, min(octaves / _BRIGHTEST_OCTAVES, 1.0))
