"""What the networks should say of a rendering, for each hop and key."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from chordwire.evidence.outputs import (
    AGE,
    DETUNE,
    HINDSIGHT_LAG_S,
    LEVEL,
    LEVEL_UNIT_DB,
    ONSET,
    ONSET_PEAK_HALF_WIDTH_S,
    SOUNDING,
)
from chordwire.kernel import Doubles, Floats, kernel
from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT
from chordwire.music.rates import HOP_S
from chordwire_training.synthesis.performances import Pedal
from chordwire_training.synthesis.sampler import Played

# [hop, key, column], in steps of 1 / TARGET_STEPS. The live network's columns come first.
Targets = NDArray[np.int16]
PAST_ONSET, PAST_SOUNDING, PAST_PEDAL = range(DETUNE + 1, DETUNE + 4)
TARGET_COUNT = PAST_PEDAL + 1
TARGET_STEPS = 4096
UNASKED = -32768

# A note cannot be heard in its first moments, nor its end at once: no answer is asked for there.
_UNHEARD_S = 0.012
_FADE_S = 0.035
# Between two keys, an onset passes from one to the other over this many semitones.
_CROSSOVER_SEMITONES = 0.25
# A note sounds at the key nearest to where it is now. The next key may say so too, up to here.
_EITHER_KEY_SEMITONES = 0.72
# The keys that place a note's pitch: with one note at a time, all that a scoop passes.
_DETUNE_SEMITONES = (1.3, 2.5)
# The windows give the pitch of this many hops ago.
_PITCH_LAG_HOPS = 1
_LARGEST_TARGET = 3.0


@kernel
def _hops(start_s: float, end_s: float, count: int) -> tuple[int, int]:
    return max(int(start_s / HOP_S), 0), min(max(int(end_s / HOP_S), 0), count)


@kernel
def _steps(value: float) -> int:
    if np.isnan(value):
        return UNASKED
    return round(min(max(value, -_LARGEST_TARGET), _LARGEST_TARGET) * TARGET_STEPS)


@kernel
def _excuse(targets: Targets, span: tuple[int, int], key: float, reach: float, column: int) -> None:
    for hop in range(*span):
        for near in range(
            max(int(np.ceil(key - reach)), 0), min(int(key + reach) + 1, PITCH_COUNT)
        ):
            if targets[hop, near, column] == 0:
                targets[hop, near, column] = UNASKED


@kernel
def _mark_onset(
    targets: Targets,
    key: float,
    onset_s: float,
    slack_s: float,
    window_s: float,
    level_db: float,
    reference_db: Floats,
) -> None:
    count, peak_s = len(targets), onset_s + HINDSIGHT_LAG_S
    for near in range(max(int(key), 0), min(int(key) + 2, PITCH_COUNT)):
        share = min(0.5 + (0.5 - abs(key - near)) / _CROSSOVER_SEMITONES, 1)
        if share <= 0:
            continue
        for hop in range(*_hops(onset_s + _UNHEARD_S + slack_s / 2, onset_s + window_s, count)):
            targets[hop, near, ONSET] = _steps(share)
            targets[hop, near, AGE] = _steps(((hop + 1) * HOP_S - onset_s) / window_s)
            targets[hop, near, LEVEL] = _steps((level_db - reference_db[hop]) / LEVEL_UNIT_DB)
        reach_s = ONSET_PEAK_HALF_WIDTH_S
        for hop in range(*_hops(peak_s - reach_s, peak_s + reach_s, count)):
            height = share * (1 - abs((hop + 1) * HOP_S - peak_s) / reach_s)
            targets[hop, near, PAST_ONSET] = max(_steps(height), targets[hop, near, PAST_ONSET])


@kernel
def _mark_sound(
    targets: Targets, keys: Doubles, span_s: Doubles, sure: bool, known: bool, reach: float
) -> None:
    """`keys` is the note's pitch at each hop, which is `known` or only its mean."""
    onset_s, offset_s, slack_s, early_s = span_s
    count, first = len(targets), int(onset_s / HOP_S)
    for column, lag_s, fade_s in ((SOUNDING, _UNHEARD_S, _FADE_S), (PAST_SOUNDING, 0.02, 0.03)):
        held = _hops(onset_s + lag_s + slack_s, offset_s + lag_s - slack_s - early_s, count)
        lag = _PITCH_LAG_HOPS if column == SOUNDING else round(HINDSIGHT_LAG_S / HOP_S)
        for hop in range(*_hops(onset_s - slack_s, offset_s + fade_s + 2 * slack_s, count)):
            key = keys[min(max(hop - first - lag, 0), len(keys) - 1)]
            _excuse(targets, (hop, hop + 1), key, _EITHER_KEY_SEMITONES if sure else reach, column)
            if sure and held[0] <= hop < held[1] and 0 <= round(key) < PITCH_COUNT:
                targets[hop, round(key), column] = TARGET_STEPS
    for hop in range(*_hops(onset_s + 2 * HOP_S + slack_s, offset_s * (sure and known), count)):
        key = keys[min(hop - first - _PITCH_LAG_HOPS, len(keys) - 1)]
        for near in range(
            max(int(np.ceil(key - reach)), 0), min(int(key + reach) + 1, PITCH_COUNT)
        ):
            old = targets[hop, near, DETUNE]
            if old == UNASKED or abs(_steps(key - near)) < abs(old):
                targets[hop, near, DETUNE] = _steps(key - near)


def mark(
    targets: Targets,
    notes: Sequence[Played],
    pedal: Pedal | None,
    reference_db: Floats,
    window_s: float,
    *,
    one_note: bool,
) -> None:
    """Fill `targets`. An onset counts as recent for `window_s`."""
    blank = np.full(TARGET_COUNT, UNASKED, np.int16)
    blank[[ONSET, SOUNDING, PAST_ONSET, PAST_SOUNDING]] = 0
    targets[0] = blank
    targets[1:] = targets[0]
    for note in sorted(notes, key=lambda note: note.onset_s):
        key, onset_s, slack_s = note.pitch - LOWEST_PITCH, float(note.onset_s), float(note.slack_s)
        reach = _DETUNE_SEMITONES[one_note] if note.sure else _EITHER_KEY_SEMITONES + one_note / 2
        span = _hops(onset_s - slack_s, onset_s + window_s + _FADE_S + slack_s, len(targets))
        _excuse(targets, span, float(key), 0.63 if note.sure else reach, ONSET)
        if note.sure:
            level_db = float(note.level_db)
            _mark_onset(targets, float(key), onset_s, slack_s, window_s, level_db, reference_db)
        else:
            _excuse(targets, span, float(key), reach, PAST_ONSET)
        span_s, known = (
            np.array([onset_s, note.offset_s, slack_s, note.early_s]),
            len(note.bend) > 1 or not slack_s,
        )
        _mark_sound(targets, key + note.bend, span_s, bool(note.sure), known, reach)
    if pedal is not None:
        times_s = (np.arange(len(targets))[:, None] + 1) * HOP_S - HINDSIGHT_LAG_S
        down = np.asarray(((pedal[:, 0] < times_s) & (times_s < pedal[:, 1])).any(axis=1))
        hops, keys = np.nonzero(targets[:, :, PAST_SOUNDING] > 0)
        targets[hops, keys, PAST_PEDAL] = down[hops] * TARGET_STEPS
