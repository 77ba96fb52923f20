"""A guitar's body, which booms at every touch and lifts the partials near its resonances.

The air in the box and the top plate ring near 100 and 200 Hz (Fletcher and Rossing, "The Physics of
Musical Instruments", chapter 9). They sound like a short G2 and G3, and must not be taken for them.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import signal

from chordwire.kernel import Floats
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire_training.synthesis.chance import log_uniform
from chordwire_training.synthesis.sampler import Played

_MODES_HZ = ((80, 130), (160, 235), (215, 300), (330, 480))
# A fingertip is soft: its push lasts a few milliseconds.
_PUSH = signal.windows.hann(48)


def add_body(rng: Generator, dry: Floats, notes: Sequence[Played]) -> None:
    """Send `dry` through a new body, which also hears the hands pluck, damp and slap."""
    damps = rng.uniform(0, 0.7)
    touches = [(note.onset_s - rng.uniform(0, 0.008), note.level_db) for note in notes]
    touches += [(n.offset_s, n.level_db - 6) for n in notes if rng.random() < damps]
    touches += [(n.onset_s + rng.uniform(-0.4, 0.4), n.level_db) for n in notes[::6]]
    times_s, levels_db = np.array(touches).T
    places = np.clip(np.rint(times_s * ANALYSIS_RATE_HZ).astype(int), 0, len(dry) - 1)
    strings, boom_db = dry.copy(), rng.uniform(-16, 3)
    for order, band_hz in enumerate(_MODES_HZ):
        centre_hz, sharpness = rng.uniform(*band_hz), log_uniform(rng, 10, 40)
        mode = signal.iirpeak(centre_hz, sharpness, ANALYSIS_RATE_HZ)
        sizes_db = levels_db + boom_db + rng.normal(-3 * order, 4) + rng.normal(0, 4, len(places))
        pushes = np.zeros(len(dry))
        pushes[places] = 10 ** (sizes_db / 20) * rng.choice((1, 1, 1, -1), len(places))
        pushes = signal.oaconvolve(pushes, _PUSH)[: len(dry)]
        unit = np.abs(signal.lfilter(*mode, np.pad(_PUSH, (0, 400)))).max()
        dry += signal.lfilter(*mode, pushes / unit + strings * rng.uniform(0, 2))
