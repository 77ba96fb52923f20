"""Cutting one note out of a microphone's stream, and judging whether it can be learned from."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from chordwire.music.pitch import hz_to_pitch, pitch_to_hz
from chordwire.spectrum.measures import LEVEL_FRAME_S, Audio, is_clipped, levels_db

# Time to find the note on the instrument.
WAIT_S = 8.0
NOTE_S = 2.0

# Well clear of the room's own ups and downs, and the least that is worth learning from.
_START_RISE_DB = 18.0
_FAINTEST_DB = -60.0
# A note is over when it has fallen this far below the level that would start one.
_END_MARGIN_DB = 10.0
# The last note may still be ringing. A new one rises this much within the frames of an attack.
_ATTACK_DB = 9.0
_ATTACK_FRAMES = 6
_LEAD_IN_FRAMES = 2
# The top notes of a piano last little longer than this; a knock is shorter.
_SHORTEST_FRAMES = 4
# Three periods of the piano's lowest note.
_PITCH_FRAME_S = 0.11
# The top of a piano has a dozen samples a period, so lags are read more finely than samples.
_LAGS_PER_S = 192_000
# A lag counts as the period if it repeats this nearly as well as the best one.
_NEARLY_AS_WELL = 0.93
_LEAST_CLARITY = 0.8
_LEAST_STEADY_SHARE = 0.6


class Verdict(NamedTuple):
    """The fractional MIDI pitch, if one was steady, and what spoils the take, if anything does."""

    pitch: float | None
    flaw: str = ""


def catch_note(record: Callable[[float], Audio], rate: int, *, room_db: float) -> Audio | None:
    """Return the next note from `record(seconds)`, or None if none starts within `WAIT_S`."""
    start_db = max(room_db + _START_RISE_DB, _FAINTEST_DB)
    frames: list[Audio] = []
    levels: list[float] = []
    onset = None
    while onset is not None or len(frames) * LEVEL_FRAME_S < WAIT_S:
        frames.append(record(LEVEL_FRAME_S))
        levels.append(levels_db(frames[-1], rate)[0])
        if onset is None:
            # A bow or a breath can swell too slowly for an attack, but it starts from silence.
            attacked = levels[-1] > min(levels[-_ATTACK_FRAMES:]) + _ATTACK_DB
            swelled = min(levels) < start_db - _END_MARGIN_DB
            if levels[-1] > start_db and (attacked or swelled):
                onset = len(frames) - 1
            continue
        length = len(frames) - onset
        ended = levels[-1] < start_db - _END_MARGIN_DB
        if ended and length <= _SHORTEST_FRAMES:
            onset = None
        elif ended or length * LEVEL_FRAME_S >= NOTE_S:
            return np.concatenate(frames[max(onset - _LEAD_IN_FRAMES, 0) :])
    return None


def judge_note(note: Audio, rate: int, *, near: float | None = None) -> Verdict:
    """Judge a take. Knowing the pitch that it should be `near` helps past a hammer's thump."""
    pitches = _frame_pitches(note, rate, 0.0 if near is None else pitch_to_hz(near - 5))
    clear = pitches[np.isfinite(pitches)]
    pitch = float(np.sort(clear)[len(clear) // 2]) if len(clear) else None
    # A singer's vibrato reaches most of a semitone to either side.
    if pitch is None or np.mean(np.abs(pitches - pitch) < 1) < _LEAST_STEADY_SHARE:
        return Verdict(None, "That was not one steady note. Let nothing else ring.")
    if is_clipped(note):
        return Verdict(pitch, "That clipped. Turn the gain down.")
    return Verdict(pitch)


def _frame_pitches(note: Audio, rate: int, lowest_hz: float) -> Audio:
    """Return the pitch of each loud frame above `lowest_hz`, or NaN where it has none.

    The first strong peak of the autocorrelation, corrected for the window (Boersma, 1993). A lower
    note still shows at its own pitch, through its overtones.
    """
    length = round(_PITCH_FRAME_S * rate)
    frames = sliding_window_view(note - note.mean(), length)[:: length // 2]
    window = np.hanning(length)
    power = np.abs(np.fft.rfft(frames * window, 2 * length)) ** 2
    power[:, np.fft.rfftfreq(2 * length, 1 / rate) < lowest_hz] = 0
    energies = power.sum(axis=1)
    power = power[energies > 0.01 * energies.max()]  # Within 20 dB of the loudest.
    lags = length * -(-_LAGS_PER_S // rate)
    usable = slice(round(0.4 * lags))  # Further out, the window's correction blows up.
    taper = np.fft.irfft(np.abs(np.fft.rfft(window, 2 * length)) ** 2, 2 * lags)[usable]
    likeness = np.fft.irfft(power, 2 * lags)[:, usable] / taper
    pitches = np.full(len(likeness), np.nan, np.float32)
    for frame, curve in enumerate(likeness / likeness[:, :1]):
        crests = np.flatnonzero((curve[1:-1] > curve[:-2]) & (curve[1:-1] >= curve[2:])) + 1
        crests = crests[crests > np.argmax(curve < 0)]
        if len(crests) and curve[crests].max() > _LEAST_CLARITY:
            lag = crests[np.argmax(curve[crests] > _NEARLY_AS_WELL * curve[crests].max())]
            pitches[frame] = hz_to_pitch(rate * lags / length / lag)
    return pitches
