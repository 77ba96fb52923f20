"""Keeps our own sound, coming back through the microphone, from being heard as melody.

The predicted echo is subtracted. What is left of a chord is still a tone that a transcriber could
follow, so the input is also muted while it holds nothing that the playback could not explain.
"""

import numpy as np

from chordwire.kernel import Floats, Ints, fft, kernel
from chordwire.kernel.reductions import max_of, sum_of
from chordwire.music.rates import HOP_SAMPLES
from chordwire.sound.echo_path import FIT_HOPS, PARTITIONS, TINY, Complexes, EchoPath, late_window

# 32 ms, and the bins below 4 kHz.
WINDOW_SAMPLES = 512
BINS = 128
# The delay from playback to microphone is looked for up to 280 ms.
DELAYS = 28
# In an attack, a bin within 25 dB of the top triples in two hops, over its peak in the five before.
ATTACK_HOPS = 2
PEAK_HOPS = 5
ATTACK_RISE = 0.5
FAINTEST_ATTACK = 0.003
# Evidence for the delay fades over about twenty chords, so that a change of device is followed.
ATTACKS_REMEMBERED = 1000.0
DELAY_CERTAINTY = 1.5
# A room's response falls by 4 dB in this many hops. This share of it may lie anywhere.
ROOM_HOPS = 3.0
STRAY_SHARE = 0.08

# Reverberation falls by 60 dB in 0.6 s at the slowest.
REVERB_MEMORY = 0.8
# A room lifts single partials this far over the mean power gain, after the subtraction.
ROOM_PEAKS = 3.6
# Playback may be ringing in full at any delay that is a quarter as likely as the best. A drum then
# hides the singer only while its echo is there.
DELAY_MARGIN = 4.0
# At first neither the delay nor the gain is known. So every delay counts, and the gain may be
# twice what has been found. That doubt fades with this much playing.
FIRST_HOPS = 250
# A small speaker loses the bass, which holds most of the band's power. So the gain is also taken
# around each bin, over some 2 s.
GAIN_REACH_BINS = 6
GAIN_MEMORY = 0.995
# A partial that has sounded for a second or so is learnt, and leaves only this share. The
# playback is known in mono, and most of what is left is the difference between its channels.
LEARNT_SHARE = 0.4
LEARNING_RATE = 0.015
# Unexplained power, as a share of the echo's, that opens the input, and that keeps it open. A
# small speaker's distortion lies below both.
OPEN_SHARE = 0.02
STAY_OPEN_SHARE = 0.008
# The input stays open over a dip this long.
HOLD_HOPS = 5
# Once nothing has been played for this long, its echo is over and the input is left alone.
QUIET_HOPS = 100
# The singer has been silent for as long as a fit looks back.
ALONE_HOPS = 13
# Subtracting is given up while it makes the input this much louder.
HARMFUL_RATIO = 1.2
# Memory of the powers that say whether subtracting helps.
LEVEL_MEMORY = 0.8

# Rows of `spectra`: the ringing and the learnt playback, the latest of each signal, and scratch.
_RINGING, _LEARNT, _PLAYBACK, _MIC, _REST, _ECHO, _MIC_RISES = range(7)
# And the long-term powers of the playback and of its predicted echo.
_PLAYED, _ECHOED = 7, 8
# Places in `state`.
_ATTACKS, _HOLD, _MIC_LEVEL, _REST_LEVEL, _OPENING, _SUBTRACTED = range(6)


class EchoCanceller:
    """Cleans one hop at a time at the analysis rate, adding no delay. Call it from one thread."""

    def __init__(self) -> None:
        self._path = EchoPath()
        self._window = late_window(WINDOW_SAMPLES)
        self._frame = np.zeros(WINDOW_SAMPLES, np.float32)
        self._bins = np.zeros(WINDOW_SAMPLES // 2 + 1, np.complex64)
        self._spectra = np.zeros((9, BINS), np.float32)
        self._history = np.zeros((3, DELAYS, BINS), np.float32)
        self._scores = np.zeros(DELAYS, np.float32)
        self._state = np.zeros(6, np.float32)
        self._state[_OPENING] = 1
        self._cleaned = np.zeros(HOP_SAMPLES, np.float32)
        self._axes = np.zeros(1, np.int32)
        self._profile = np.zeros(PARTITIONS, np.float32)
        # For each delay, where the response's energy lies: from as early as an attack can show.
        lag = np.arange(PARTITIONS) - np.arange(DELAYS)[:, None]
        rooms = (lag >= -ATTACK_HOPS) * np.exp(-np.maximum(lag - 1, 0) / ROOM_HOPS)
        rooms = rooms / rooms.sum(axis=1, keepdims=True)
        self._rooms = ((1 - STRAY_SHARE) * rooms + STRAY_SHARE / PARTITIONS).astype(np.float32)
        self._delay_shares = np.ones(DELAYS, np.float32)
        self._doubt = 1.0
        self._hops = self._quiet_hops = 0
        while self._quiet_hops < QUIET_HOPS:  # compiles, and starts at rest
            self.step(self._cleaned, self._cleaned)
        self._doubt = 1.0

    def step(self, mic_hop: Floats, playback_hop: Floats) -> Floats:
        """Return `mic_hop` without the echo of what was played. The next call reuses the array."""
        self._quiet_hops = 0 if playback_hop.any() else self._quiet_hops + 1
        if self._quiet_hops > QUIET_HOPS:
            return mic_hop
        path = self._path
        path.predict(mic_hop, playback_hop)
        signals = (path.playback, path.mic, path.echo)
        _analyse(*signals, self._window, self._frame, self._bins, self._axes, self._spectra)
        newest = self._hops % DELAYS
        _remember(
            self._spectra, self._history, newest, self._delay_shares, self._scores, self._state
        )
        peaks = ROOM_PEAKS * (1 + self._doubt)
        _gate(path.mic, path.echo, path.gain, peaks, self._spectra, self._state, self._cleaned)
        self._hops += 1
        if path.is_due:
            self._fit()
        return self._cleaned

    def _fit(self) -> None:
        state = self._state
        _expect(self._scores, state[_ATTACKS], self._rooms, self._profile)
        self._doubt *= 1 - FIT_HOPS / FIRST_HOPS
        likely = self._profile[:DELAYS] / self._profile.max()
        np.minimum(DELAY_MARGIN * likely + self._doubt, 1, out=self._delay_shares)
        self._path.fit(self._profile, alone=bool(state[_HOLD] < -ALONE_HOPS))


@kernel
def _analyse(
    playback: Floats,
    mic: Floats,
    echo: Floats,
    window: Floats,
    frame: Floats,
    bins: Complexes,
    axes: Ints,
    spectra: Floats,
) -> None:
    start = len(mic) - WINDOW_SAMPLES
    for row in (_PLAYBACK, _MIC, _REST, _ECHO):
        source = (playback if row == _PLAYBACK else echo if row == _ECHO else mic)[start:]
        share = np.float32(row == _REST)
        for index in range(WINDOW_SAMPLES):
            frame[index] = window[index] * (source[index] - share * echo[start + index])
        fft.r2c(frame, bins, axes, True, np.float32(1), 1)
        for index in range(BINS):
            spectra[row, index] = bins[index].real ** 2 + bins[index].imag ** 2


@kernel
def _rises(past: Floats, newest: int, floor: float, rises: Floats) -> None:
    """Compare each bin with its recent peak, from -1 to 1. Leakage flickers, and must not count."""
    rises[:] = 0
    for age in range(ATTACK_HOPS, ATTACK_HOPS + PEAK_HOPS):
        then = past[(newest - age) % DELAYS]
        for index in range(BINS):
            rises[index] = max(rises[index], then[index])
    now = past[newest]
    for index in range(BINS):
        rises[index] = (now[index] - rises[index]) / (now[index] + rises[index] + floor)


@kernel
def _remember(
    spectra: Floats, history: Floats, newest: int, shares: Floats, scores: Floats, state: Floats
) -> None:
    """Note what may be ringing, and score each delay by attacks that the microphone repeats."""
    played, heard, attacks = history[0], history[1], history[2]
    ringing, mic_rises = spectra[_RINGING], spectra[_MIC_RISES]
    for index in range(BINS):
        played[newest, index], heard[newest, index] = (
            spectra[_PLAYBACK, index],
            spectra[_MIC, index],
        )
        ringing[index] = REVERB_MEMORY * ringing[index] + TINY
    _rises(played, newest, FAINTEST_ATTACK * max_of(played[newest]) + TINY, attacks[newest])
    _rises(heard, newest, TINY, mic_rises)
    fresh = 0.0
    for index in range(BINS):
        attacks[newest, index] *= attacks[newest, index] > ATTACK_RISE
        fresh += attacks[newest, index]
    kept = 1 - fresh / ATTACKS_REMEMBERED
    state[_ATTACKS] = kept * state[_ATTACKS] + fresh
    for delay in range(DELAYS):
        row, score = (newest - delay) % DELAYS, np.float32(0)
        for index in range(BINS):
            score += attacks[row, index] * mic_rises[index]
            ringing[index] = max(ringing[index], shares[delay] * played[row, index])
        scores[delay] = kept * scores[delay] + score


@kernel
def _expect(scores: Floats, attacks: float, rooms: Floats, profile: Floats) -> None:
    """Mix the rooms of all delays, each by how far its score stands out from chance."""
    profile[:] = 0
    best, total = max_of(scores), 0.0
    for delay in range(DELAYS):
        odds = np.exp(DELAY_CERTAINTY * (scores[delay] - best) / np.sqrt(attacks + 1))
        total += odds
        for index in range(PARTITIONS):
            profile[index] += odds * rooms[delay, index]
    for index in range(PARTITIONS):
        profile[index] /= total


@kernel
def _gate(
    mic: Floats,
    echo: Floats,
    gain: float,
    peaks: float,
    spectra: Floats,
    state: Floats,
    cleaned: Floats,
) -> None:
    ringing, learnt = spectra[_RINGING], spectra[_LEARNT]
    unexplained = 0.0
    for index in range(BINS):
        spectra[_PLAYED, index] = (
            GAIN_MEMORY * spectra[_PLAYED, index] + spectra[_PLAYBACK, index] + TINY
        )
        spectra[_ECHOED, index] = (
            GAIN_MEMORY * spectra[_ECHOED, index] + spectra[_ECHO, index] + TINY**2
        )
    for index in range(BINS):
        learnt[index] += LEARNING_RATE * (ringing[index] - learnt[index])
        learnt[index] = min(learnt[index], ringing[index])
        played = echoed = 0.0
        for near in range(max(index - GAIN_REACH_BINS // 2, 0), min(index + GAIN_REACH_BINS, BINS)):
            played, echoed = played + spectra[_PLAYED, near], echoed + spectra[_ECHOED, near]
        bound = (
            peaks
            * max(gain, echoed / played)
            * (ringing[index] - (1 - LEARNT_SHARE) * learnt[index])
        )
        # A wrong prediction adds to the rest, but never to the microphone.
        unexplained += max(min(spectra[_MIC, index], spectra[_REST, index]) - bound, 0)
    share = STAY_OPEN_SHARE if state[_HOLD] > 0 else OPEN_SHARE
    is_singing = unexplained >= share * gain * sum_of(ringing)
    state[_HOLD] = HOLD_HOPS if is_singing else state[_HOLD] - 1

    state[_MIC_LEVEL] = LEVEL_MEMORY * state[_MIC_LEVEL] + sum_of(spectra[_MIC]) + TINY
    state[_REST_LEVEL] = LEVEL_MEMORY * state[_REST_LEVEL] + sum_of(spectra[_REST]) + TINY
    helps = state[_REST_LEVEL] < HARMFUL_RATIO * state[_MIC_LEVEL]
    opening, subtracted = state[_OPENING], state[_SUBTRACTED]
    state[_OPENING], state[_SUBTRACTED] = state[_HOLD] > 0, helps
    start = len(mic) - HOP_SAMPLES
    for index in range(HOP_SAMPLES):
        fade = (index + 1) / HOP_SAMPLES
        rest = mic[start + index]
        rest -= (subtracted + fade * (state[_SUBTRACTED] - subtracted)) * echo[start + index]
        cleaned[index] = (opening + fade * (state[_OPENING] - opening)) * rest
