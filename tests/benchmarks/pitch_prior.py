"""What the pitch model costs a hop, beside the NMF: `python tests/benchmarks/pitch_prior.py`."""

import time
import timeit
from functools import partial

import numpy as np

from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT
from chordwire.nmf.factoriser import Factoriser
from chordwire.notes.prior import PitchPrior
from chordwire.spectrum.axis import BIN_COUNT

HOPS = 2000


def microseconds(step):
    step()
    return 1e6 * min(timeit.repeat(step, timer=time.process_time, number=HOPS)) / HOPS


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    ratios = rng.normal(-10, 6, PITCH_COUNT).astype(np.float32)
    prior_us = microseconds(partial(PitchPrior().decide, ratios, 0.2, np.zeros(PITCH_COUNT, bool)))
    atoms = rng.random((PITCH_COUNT, BIN_COUNT), np.float32)
    factoriser = Factoriser(atoms, LOWEST_PITCH + np.arange(PITCH_COUNT))
    nmf_us = microseconds(partial(factoriser.step, atoms[0]))
    print(f"pitch model {prior_us:.1f} µs a hop, {prior_us / nmf_us:.2f} of the NMF's time")
