"""A pool of renderings as frames and targets, and batches of crops drawn from it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation

from chordwire.evidence.frame import BAND_RISES, FRAME_SIZE, RISE, SALIENCE
from chordwire.kernel import Flags, Ints
from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT
from chordwire.music.rates import HOP_S
from chordwire_training.evidence.targets import TARGET_COUNT, mark
from chordwire_training.features import Frames
from chordwire_training.synthesis.rendering import RENDERING_S, Rendering

CROP_HOPS = 80
# A crop's keys read mostly the same lines of memory, and are the ones to be told apart.
CROP_KEYS = 4
_SLOT_HOPS = round(RENDERING_S / HOP_S)

# Most keys at most times are plainly silent, so crops are drawn where the mistakes are: at an
# onset, a note's end, a noise, or anywhere.
_MOMENT_SHARES = (0.64, 0.08, 0.14, 0.14)
_MOMENTS = 128  # of each kind, for each rendering
# Their keys are that of the note, one that starts soon after it, a relative, one that the NMF finds
# salient or rising, or any.
_KEY_SHARES = (0.17, 0.3, 0.22, 0.17, 0.14)
_RELATIVES = (12, 12, 12, -12, -12, 19, 19, 24, 1, -1, 1, -1, 1, -1, 2, -2, 7, -7, -5, -19, 28)
_SALIENCE_SPREAD_STEPS = 9.0  # 5 dB
_DECOY_RISE_STEPS = 60  # 8 dB in 20 ms, across a band
_DECOY_CLEARANCE_HOPS = 5
# A crop that goes on where it stopped teaches the model to remember further back than one.
_GO_ON_SHARE = 0.3
# The key gate may wake a key only as its note starts.
_LATE_WAKING_SHARE = 0.08


class Example(NamedTuple):
    """A rendering as the front end heard it, for one of the instruments that are trained."""

    rendering: Rendering
    frames: Frames
    instrument: int
    keys: range
    window_s: float
    one_note: bool


class Batch(NamedTuple):
    """A crop of one key's history in each row."""

    starts: Ints  # hops of the pool
    keys: Ints
    instruments: Ints
    fresh: Flags  # false where the row goes on from the batch before


class Pool:
    """Holds the latest `slots` examples end to end, in about 5.5 MB each."""

    def __init__(self, rng: Generator, slots: int) -> None:
        self._rng, self._added = rng, 0
        self.frames = np.zeros((slots * _SLOT_HOPS, FRAME_SIZE), np.int8)
        self.targets = np.zeros((slots * _SLOT_HOPS, PITCH_COUNT, TARGET_COUNT), np.int16)
        # [slot, kind, draw] of a hop, a key and the key of a note that starts soon after.
        self._moments = np.zeros((slots, len(_MOMENT_SHARES), _MOMENTS, 3), np.int32)
        self._ranges = np.zeros(
            (slots, 3), np.int32
        )  # instrument, lowest key, and one past highest
        self._shares = np.zeros(slots)

    def add(self, example: Example) -> None:
        """Put `example` in the place of the oldest."""
        rendering, (values, reference_db), instrument, keys, window_s, one_note = example
        slot, self._added = self._added % len(self._shares), self._added + 1
        place = slice(slot * _SLOT_HOPS, slot * _SLOT_HOPS + len(values))
        self.frames[place] = values
        notes, pedal = rendering.notes, rendering.pedal
        mark(self.targets[place], notes, pedal, reference_db, window_s, one_note=one_note)
        rows = [
            (n.onset_s / HOP_S, n.offset_s / HOP_S, n.pitch - LOWEST_PITCH + 0.5) for n in notes
        ]
        table = np.array(sorted(rows), np.int32).reshape(-1, 3)
        self._moments[slot] = self._draw_moments(table, values)
        self._ranges[slot] = instrument, keys.start, keys.stop
        self._shares[slot] = np.sqrt(len(notes) + 20)

    def _draw_moments(self, notes: Ints, values: NDArray[np.int8]) -> Ints:
        rng, hops = self._rng, len(values)
        moments = np.full((len(_MOMENT_SHARES), _MOMENTS, 3), -1, np.int32)
        moments[..., 0] = rng.integers(hops, size=moments.shape[:2])
        near_note = np.zeros(hops, bool)
        near_note[notes[:, 0].clip(0, hops - 1)] = True
        near_note = binary_dilation(near_note, iterations=_DECOY_CLEARANCE_HOPS)
        rising = values[:, BAND_RISES].max(axis=1) > _DECOY_RISE_STEPS
        if len(decoys := np.flatnonzero(rising & ~near_note)):
            moments[:3:2, :, 0] = rng.choice(decoys, (2, _MOMENTS))
        for kind in range(2 * (len(notes) > 0)):
            drawn = rng.integers(len(notes), size=_MOMENTS)
            soon = np.clip(drawn + rng.choice((-2, -1, 1, 1, 2, 3), _MOMENTS), 0, len(notes) - 1)
            moments[kind] = np.c_[notes[drawn, kind], notes[drawn, 2], notes[soon, 2]]
        return moments

    def _draw(self, crops: int) -> tuple[Ints, Ints]:
        rng, shape = self._rng, (crops, CROP_KEYS)
        slots = rng.choice(len(self._shares), crops, p=self._shares / self._shares.sum())
        kinds = rng.choice(len(_MOMENT_SHARES), crops, p=_MOMENT_SHARES)
        hops, own, soon = self._moments[slots, kinds, rng.integers(_MOMENTS, size=crops)].T
        low, high = self._ranges[slots, 1:2], self._ranges[slots, 2:]
        frames = self.frames[slots * _SLOT_HOPS + np.minimum(hops + 4, _SLOT_HOPS - 1)]
        saliences = frames[:, None, SALIENCE:RISE] + rng.gumbel(
            0, _SALIENCE_SPREAD_STEPS, (*shape, PITCH_COUNT)
        )
        every = np.arange(PITCH_COUNT)
        saliences -= 999 * ((every < low) | (every >= high))[:, None]
        rises = frames[:, None, RISE + SALIENCE : 2 * RISE]
        salient, rising = saliences.argmax(axis=2), (saliences + 0.3 * rises).argmax(axis=2)
        relative = np.where(own[:, None] < 0, -1, own[:, None] + rng.choice(_RELATIVES, shape))
        choices = [soon[:, None], relative, salient, rising, rng.integers(low, high, shape)]
        keys = np.choose(rng.choice(len(_KEY_SHARES), shape, p=_KEY_SHARES), choices)
        keys[:, 0] = own
        keys = np.where((keys >= low) & (keys < high), keys, salient)
        leads = rng.integers(8, CROP_HOPS - 26, crops)
        leads = np.where(rng.random(crops) < _LATE_WAKING_SHARE, rng.integers(-3, 3, crops), leads)
        return slots * _SLOT_HOPS + np.clip(hops - leads, 0, _SLOT_HOPS - CROP_HOPS), keys

    def batches(
        self, rows: int, examples: Iterator[Example], first: int, steps_each: float
    ) -> Iterator[Batch]:
        """Add the `first` examples, then yield batches for ever, adding one every `steps_each`."""
        for _ in range(first):
            self.add(next(examples))
        starts, keys = self._draw(rows // CROP_KEYS)
        fresh, owed = np.ones(len(starts), bool), 0.0
        while True:
            instruments = self._ranges[starts // _SLOT_HOPS, 0]
            each: Sequence[Ints] = [np.repeat(x, CROP_KEYS) for x in (starts, instruments)]
            yield Batch(each[0], keys.ravel(), each[1], np.repeat(fresh, CROP_KEYS))
            fresh = self._rng.random(len(starts)) > _GO_ON_SHARE
            fresh |= starts % _SLOT_HOPS + 2 * CROP_HOPS > _SLOT_HOPS
            owed += 1 / steps_each
            while owed >= 1:
                fresh |= starts // _SLOT_HOPS == self._added % len(self._shares)
                self.add(next(examples))
                owed -= 1
            new_starts, new_keys = self._draw(len(starts))
            starts = np.where(fresh, new_starts, starts + CROP_HOPS)
            keys = np.where(fresh[:, None], new_keys, keys)
