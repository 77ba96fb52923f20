"""What a laptop's microphone hears of its own speakers."""

import numpy as np
import scipy.fft
import scipy.signal

# About the level of the built-in sound while the band plays.
BAND_RMS = 0.055


def room(rate, *, delay_s=0.03, reverb_s=0.0, seed=0):
    """Return an impulse response of unit energy.

    With `reverb_s` it has a small speaker, and a room that is 6 dB under the direct sound.
    """
    response = np.ones(1)
    if reverb_s:
        times = np.arange(round(reverb_s * rate)) / rate
        response = np.random.default_rng(seed).normal(size=len(times)) * 1e-3 ** (times / reverb_s)
        response *= 0.5 / np.linalg.norm(response)
        response[0] = 1
        speaker = scipy.signal.butter(2, 250, "highpass", fs=rate, output="sos")
        response = scipy.signal.sosfilt(speaker, response)
    return np.concatenate([np.zeros(round(delay_s * rate)), response / np.linalg.norm(response)])


def speakers(rate, *, delay_s=0.03, reverb_s=0.3, seed=0):
    """Return the responses from a left and a right speaker, the second 25 cm further away."""
    left = room(rate, delay_s=delay_s, reverb_s=reverb_s, seed=seed)
    right = room(rate, delay_s=delay_s + 0.00075, reverb_s=reverb_s, seed=seed + 100)
    both = np.column_stack([0.8 * np.pad(left, (0, len(right) - len(left))), 0.6 * right])
    return both / np.linalg.norm(both.sum(axis=1))


def perform_in_room(session, voice, responses):
    """Close the loop from a session's sound to its microphone. Return its events and the echo.

    `responses` are the paths between them, as [tap, speaker].
    """
    hop = session.sample_rate // 100
    size = scipy.fft.next_fast_len(len(responses) + hop, real=True)
    paths = scipy.fft.rfft(np.float32(responses.T), size)
    echo, events = np.zeros(len(voice) + size, np.float32), []
    for start in range(0, len(voice) - hop + 1, hop):
        playback = session.render_stereo(hop)
        if playback.any():
            heard = scipy.fft.irfft((scipy.fft.rfft(playback.T, size) * paths).sum(axis=0), size)
            echo[start : start + size] += heard
        events += session.process(voice[start : start + hop] + echo[start : start + hop], playback)
    return events, echo[: len(voice)]
