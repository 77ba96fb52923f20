"""Finds where a model goes wrong, so that training can dwell there.

Rows drawn near notes and their relatives never show the model most of the keyboard, and it invents
notes there: a bass note in a hammer's thump, a high one in a seventh partial. Listening to whole
takes finds them (bootstrapping: Sung and Poggio, "Example-based learning for view-based human face
detection", 1998).
"""

import numpy as np

from chordwire.evidence.attention import Attention
from chordwire.evidence.network import LEVEL, LEVEL_UNIT_DB, ONSET, SOUNDING, Network, Weights
from chordwire.kernel import Floats, Ints
from chordwire_training.evidence.examples import Examples
from chordwire_training.features import SCENE_STEPS

# Below what any preset asks of a start, or of a late start, so that near misses count too.
_STARTING_LOG_ODDS = 0.0
_SOUNDING_LOG_ODDS = 2.0
# A note is missed if it is not likely within this many hops. A soft one may be truly masked.
_NOTICE_HOPS = 9
_PLAINLY_HEARD_DB = -3.0


def _listen(weights: Weights, examples: Examples, keys: range) -> Floats:
    network, attention = Network(weights), Attention(keys)
    evidence = np.empty((*examples.targets.shape[:2], 2), np.float32)
    for steps, said in zip(examples.scenes, evidence, strict=True):
        scene = steps * np.float32(1 / SCENE_STEPS)
        network.step(scene, attention.choose(scene, network.evidence))
        said[:] = network.evidence[:, : SOUNDING + 1]
    return evidence


def find_mistakes(weights: Weights, examples: Examples, keys: range) -> Ints:
    """Return rows of hop and key: each note that `weights` invent, and each loud one they miss."""
    evidence, targets = _listen(weights, examples, keys), examples.targets
    invented = np.zeros(targets.shape[:2], bool)
    for output, log_odds in ((ONSET, _STARTING_LOG_ODDS), (SOUNDING, _SOUNDING_LOG_ODDS)):
        said = evidence[:, :, output] > log_odds
        invented[1:] |= said[1:] & ~said[:-1] & (targets[1:, :, output] == 0)
    hops, own = examples.onsets[np.isin(examples.onsets[:, 1], keys)].T
    window = np.minimum(hops[:, None] + np.arange(_NOTICE_HOPS), len(targets) - 1)
    loud = (targets[window, own[:, None], LEVEL] * LEVEL_UNIT_DB > _PLAINLY_HEARD_DB).any(axis=1)
    missed = loud & (evidence[window, own[:, None], ONSET].max(axis=1) < _STARTING_LOG_ODDS)
    return np.vstack([np.argwhere(invented), np.c_[hops, own][missed]]).astype(np.int32)
