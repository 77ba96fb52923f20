"""Measuring the round trip, from a sound's frame to its return at the input, by playing chirps."""

import time

import numpy as np

from chordwire.devices.stream import POLL_S, AudioStream
from chordwire.kernel import Floats

# The band that every speaker and microphone passes. A sweep's likeness to itself has one peak.
_LOWEST_HZ, _HIGHEST_HZ = 400.0, 3500.0
_CHIRP_S = 0.06
_LEVEL = 0.25
_CHIRPS = 3
# Bluetooth takes up to 0.4 s.
LONGEST_ROUND_TRIP_S = 0.6
# Noise alone peaks at 6 to 7 times its median.
_CLEAR_PEAK = 12.0
# A reflection can be stronger than the direct sound, which comes first.
_FIRST_PEAK_SHARE = 0.6
_AGREEMENT_S = 0.002


def _chirp(sample_rate: int) -> Floats:
    times_s = np.arange(round(_CHIRP_S * sample_rate)) / sample_rate
    cycles = times_s * (_LOWEST_HZ + (_HIGHEST_HZ - _LOWEST_HZ) * times_s / (2 * _CHIRP_S))
    return (_LEVEL * np.hanning(len(times_s)) * np.sin(2 * np.pi * cycles)).astype(np.float32)


def measure_round_trip(stream: AudioStream) -> float | None:
    """Return the seconds that a started stream's sound takes to come back, if it is heard."""
    chirp = _chirp(stream.sample_rate)
    turn = np.pad(chirp, (0, round(LONGEST_ROUND_TRIP_S * stream.sample_rate)))
    # A silent turn comes first, while the devices wake.
    heard = _play_and_record(stream, np.concatenate([0 * turn, *[turn] * _CHIRPS]))
    spectra = np.fft.rfft(heard.reshape(-1, len(turn))[1:]) * np.conj(np.fft.rfft(turn))
    likenesses = np.abs(np.fft.irfft(spectra, len(turn)))
    delays_s = [
        int(np.argmax(likeness > _FIRST_PEAK_SHARE * likeness.max())) / stream.sample_rate
        for likeness in likenesses
        if likeness.max() > _CLEAR_PEAK * np.median(likeness)
    ]
    middle_s = float(np.median(delays_s or [0.0]))
    agreeing = sum(abs(delay_s - middle_s) < _AGREEMENT_S for delay_s in delays_s)
    return middle_s if 2 * agreeing > _CHIRPS else None


def _play_and_record(stream: AudioStream, sound: Floats) -> Floats:
    heard, frames = [], 0
    while frames < len(sound):
        if (block := stream.read()) is None:
            time.sleep(POLL_S)
            continue
        heard.append(block[: len(sound) - frames, 0])
        stream.played(len(heard[-1]))
        stream.play(sound[frames : frames + len(block)])
        frames += len(block)
    return np.nan_to_num(np.concatenate(heard))
