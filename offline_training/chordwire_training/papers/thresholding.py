"""The slides' test of a pitch model: how much it adds to a threshold on NMF saliences."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import mir_eval
import numpy as np

from chordwire.kernel import Doubles, Flags, Floats
from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT
from chordwire.music.rates import HOP_S
from chordwire.notes.pitch_model import PitchModel
from chordwire.notes.prior import SILENT_LOG_RATIO, PitchPrior
from chordwire_training.evaluation.notes import Match

# A sixth of a beat at 125 beats a minute.
FRAME_HOPS = 8
# A salience describes the sound of about this long ago, by the window and the NMF's smoothing.
_LAG_HOPS = 5
# 0 dB is a clip's strongest salience in its loud frames.
_LOUD_PERCENTILE = 90
_QUIETEST_DB = -80.0
# The grid on which each model is given its best setting.
_THRESHOLDS_DB = np.arange(-32, -5, 2.0)
_WEIGHTS_DB_PER_NAT = (0.25, 0.5, 1.0, 1.5, 2.0, 3.0)
# About one pitch in twenty sounds. Odds are taken against that, so that a weight moves the best
# threshold little.
_USUAL_LOG_ODDS = -3.0


class Clip(NamedTuple):
    """Arrays by [frame, pitch]: the salience, whether a note sounds and whether one starts."""

    salience_db: Floats
    sounding: Flags
    onsets: Flags


def clip_of(saliences: Floats, labels: Doubles) -> Clip:
    """Pool saliences by hop into frames, and lay labels (onset, offset, pitch) on those."""
    count = (len(saliences) - _LAG_HOPS) // FRAME_HOPS
    pooled = saliences[_LAG_HOPS:][: count * FRAME_HOPS].reshape(count, FRAME_HOPS, -1).mean(axis=1)
    ratios = pooled / np.percentile(pooled.max(axis=1), _LOUD_PERCENTILE)
    sounding, onsets = np.zeros((2, count, PITCH_COUNT), bool)
    for onset_s, offset_s, pitch in labels[:, :3]:
        first, last = (round(time_s / (FRAME_HOPS * HOP_S)) for time_s in (onset_s, offset_s))
        key = round(pitch) - LOWEST_PITCH
        sounding[first : max(last, first + 1), key] = onsets[first : first + 1, key] = True
    return Clip(20 * np.log10(np.maximum(ratios, 10 ** (_QUIETEST_DB / 20))), sounding, onsets)


def decode(prior: PitchPrior, salience_db: Floats, threshold_db: float, weight: float) -> Flags:
    """Return which pitches sound in each frame, as the live filter decides them."""
    # Scaled so that the filter takes no salience as too weak to consider.
    scale = SILENT_LOG_RATIO / _QUIETEST_DB
    evidence = (scale * (salience_db - threshold_db)).astype(np.float32)
    found, sounding = np.empty(evidence.shape, bool), np.zeros(PITCH_COUNT, bool)
    prior.reset()
    for frame, ratios in enumerate(evidence):
        prior.decide(ratios, scale * weight, sounding)
        found[frame] = sounding
    return found


def accuracies(model: PitchModel, clips: Sequence[Clip]) -> dict[str, Match]:
    """Score "frames", and "notes" by their onsets to within a frame.

    Each clip is decoded with the threshold and weight that are best on all the other clips.
    """
    prior = PitchPrior(model)
    prior.reference_log_odds[:] = _USUAL_LOG_ODDS
    tallies = np.array(
        [
            [_tally(clip, decode(prior, clip.salience_db, *setting)) for clip in clips]
            for setting in product(_THRESHOLDS_DB, _WEIGHTS_DB_PER_NAT)
        ]
    )
    scores = {}
    for index, name in enumerate(("frames", "notes")):
        own = tallies[:, :, index]
        others = own.sum(axis=1, keepdims=True) - own
        best = (others[..., 0] / np.maximum(others[..., 1:].sum(axis=-1), 1)).argmax(axis=0)
        hits, found, labelled = own[best, np.arange(len(clips))].sum(axis=0).tolist()
        scores[name] = Match.of(hits=hits, found=found, labelled=labelled)
    return scores


def _tally(clip: Clip, found: Flags) -> list[list[int]]:
    """Count hits, found and labelled: for frames, and then for onsets."""
    starts = np.diff(found.astype(np.int8), axis=0, prepend=0) > 0
    # Laid out pitch after pitch, with a gap, onsets of different pitches never match.
    labelled, heard = (
        np.flatnonzero(np.pad(roll.T, ((0, 0), (0, 1)))) for roll in (clip.onsets, starts)
    )
    hits = len(mir_eval.util.match_events(labelled, heard, 1))
    return [
        [int(roll.sum()) for roll in (found & clip.sounding, found, clip.sounding)],
        [hits, len(heard), len(labelled)],
    ]
