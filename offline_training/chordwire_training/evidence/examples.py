"""A pool of renderings as frames and targets, and batches of crops drawn from it.

The network hears each rendering as it comes in. Crops are then drawn where it went wrong, and
weighted to undo some of that bias (Schaul et al., "Prioritized experience replay", 2016).
Each starts from the memory that the network had there
(Kapturowski et al., "Recurrent experience replay in distributed reinforcement learning", 2019).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from chordwire.evidence.estimator import Keyboard, weigh_keys
from chordwire.evidence.frame import FRAME_SIZE, STARTING
from chordwire.evidence.gating import gate_for
from chordwire.evidence.model import Model
from chordwire.evidence.outputs import ONSET, SOUNDING
from chordwire.kernel import Floats, Ints, kernel
from chordwire.music.pitch import PITCH_COUNT
from chordwire.music.rates import HOP_S
from chordwire_training.evidence.losses import LIVE, chance
from chordwire_training.evidence.targets import TARGET_COUNT, TARGET_STEPS, UNASKED, Targets, mark
from chordwire_training.features import FRAME_STEPS, Frames
from chordwire_training.synthesis.rendering import RENDERING_S, Rendering

# Crops start and end on whole blocks.
BLOCK_HOPS = 8
_SLOT_BLOCKS = round(RENDERING_S / HOP_S) // BLOCK_HOPS
_SLOT_HOPS = _SLOT_BLOCKS * BLOCK_HOPS
# A hop counts as at least this wrong: where a note starts or sounds, since its time, level and
# pitch are to be learned there too, and anywhere, since the network may change its mind.
_LEAST_ERRORS = (0.1, 0.008)
_LEAST_ERROR = 0.0015
# A rendering's say grows as the root of its notes, of which even silence is worth this many.
_LEAST_NOTES = 20


class Crops(NamedTuple):
    """How crops are drawn."""

    blocks: int = 7
    # How many blocks may come before the one that a crop is drawn for. With none, the network
    # learns to be woken late by the key gate.
    leads: tuple[int, ...] = (1, 2)
    # At 1 the weights would undo the drawing wholly, and a few easy crops would rule each batch.
    correction: float = 0.3
    narrow_semitones: int = 1  # of the key gate, for renderings of one note at a time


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
    memories: Floats  # [row, unit]
    weights: Floats  # [hop, row]


@kernel
def _hear(
    frames: NDArray[np.int8],
    targets: Targets,
    frame: Floats,
    keyboard: tuple[Any, ...],
    memories: NDArray[np.int8],
    errors: Floats,
) -> None:
    """Fill in the context of `frames`, and each block's first `memories` and summed `errors`."""
    memory, evidence = keyboard[-1][-2:]
    steps = np.float32(FRAME_STEPS)
    for hop in range(len(frames)):
        block, row, context = hop // BLOCK_HOPS, frames[hop], frame[STARTING:]
        for place in range(STARTING):
            frame[place] = np.float32(row[place]) * (np.float32(1) / steps)
        for place in range(len(context)):
            frames[hop, STARTING + place] = np.rint(context[place] * steps)
        for key in range(PITCH_COUNT * (hop % BLOCK_HOPS == 0)):
            for unit in range(memory.shape[1]):
                memories[block, key, unit] = np.rint(memory[key, unit] * steps)
        weigh_keys(frame, keyboard)
        for key in range(PITCH_COUNT):
            for output in (ONSET, SOUNDING):
                wanted, said = targets[hop, key, output], evidence[key, output]
                if wanted != UNASKED and (wanted > 0 or said > -7):
                    error = LIVE[output, 3] * abs(chance(said) - wanted / TARGET_STEPS)
                    errors[block, key] += error + _LEAST_ERRORS[output] * (wanted > 0)


class Pool:
    """Holds the latest `slots` examples end to end, in about 7 MB each."""

    def __init__(self, rng: Generator, slots: int, crops: Crops, units: int) -> None:
        self._rng, self._added, self._crops = rng, 0, crops
        self.frames = np.zeros((slots * _SLOT_HOPS, FRAME_SIZE), np.int8)
        self.targets = np.zeros((slots * _SLOT_HOPS, PITCH_COUNT, TARGET_COUNT), np.int16)
        self._memories = np.zeros((slots * _SLOT_BLOCKS, PITCH_COUNT, units), np.int8)
        self._weights = np.zeros((slots * _SLOT_BLOCKS, PITCH_COUNT), np.float32)
        # For each slot, the running sum of the chances of each first block and key.
        self._chances = np.zeros((slots, (_SLOT_BLOCKS - crops.blocks + 1) * PITCH_COUNT))
        self._instruments, self._shares = np.zeros(slots, np.int32), np.zeros(slots)

    def add(self, example: Example, model: Model) -> float:
        """Put `example` in the place of the oldest, and return the error of `model` for a note."""
        rendering, (values, reference_db), instrument, keys, window_s, one_note = example
        slot, self._added = self._added % len(self._shares), self._added + 1
        hops, blocks = (slice(slot * n, (slot + 1) * n) for n in (_SLOT_HOPS, _SLOT_BLOCKS))
        frames, targets, notes = self.frames[hops], self.targets[hops], rendering.notes
        frames[:] = values
        mark(targets, notes, rendering.pedal, reference_db, window_s, one_note=one_note)
        gate = gate_for(keys, one_note * self._crops.narrow_semitones)
        keyboard = Keyboard(of_instrument(model, instrument), gate)
        frame, errors = np.zeros(FRAME_SIZE, np.float32), np.zeros_like(self._weights[blocks])
        _hear(frames, targets, frame, keyboard.state, self._memories[blocks], errors)
        errors[:, : keys.start] = errors[:, keys.stop :] = 0
        error = float(errors.sum()) / (len(notes) + _LEAST_NOTES)
        errors[:, keys] += _LEAST_ERROR * BLOCK_HOPS
        firsts = np.zeros((_SLOT_BLOCKS - self._crops.blocks + 1, PITCH_COUNT))
        for lead in self._crops.leads:
            np.add.at(firsts, np.clip(np.arange(_SLOT_BLOCKS) - lead, 0, len(firsts) - 1), errors)
        firsts /= firsts.sum()
        covered = np.full(errors.shape, 1e-12)
        for block in range(self._crops.blocks):
            covered[block : block + len(firsts)] += firsts
        self._weights[blocks] = (covered * (len(notes) + _LEAST_NOTES)) ** -self._crops.correction
        self._chances[slot] = firsts.cumsum()
        self._instruments[slot], self._shares[slot] = instrument, (len(notes) + _LEAST_NOTES) ** 0.5
        return error

    def draw(self, rows: int) -> Batch:
        """Return `rows` crops."""
        rng = self._rng
        slots = rng.choice(len(self._shares), rows, p=self._shares / self._shares.sum())
        draws = rng.uniform(0, 1 - 1e-9, rows)
        cells = [
            self._chances[s].searchsorted(x, "right") for s, x in zip(slots, draws, strict=True)
        ]
        firsts, keys = np.divmod(cells, PITCH_COUNT)
        firsts += slots * _SLOT_BLOCKS
        weights = self._weights[firsts + np.arange(self._crops.blocks)[:, None], keys]
        return Batch(
            firsts * BLOCK_HOPS,
            keys,
            self._instruments[slots],
            self._memories[firsts, keys] * np.float32(1 / FRAME_STEPS),
            np.repeat(weights, BLOCK_HOPS, axis=0),
        )


def of_instrument(model: Model, instrument: int) -> Model:
    """Return a model of several instruments with the key biases of one."""
    biases = model.live["dense0_bias"][instrument * PITCH_COUNT :][:PITCH_COUNT]
    return model._replace(live=model.live | {"dense0_bias": biases})
