"""What a laptop's microphone hears of its own speakers."""

import numpy as np
import scipy.signal

# About the level of the built-in keyboard while it holds chords.
KEYBOARD_RMS = 0.055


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


def perform_in_room(session, voice, response):
    """Close the loop from a session's sound to its microphone. Return its events and the echo.

    `response` is the path between them.
    """
    hop = session.sample_rate // 100
    echo, events = np.zeros(len(voice) + len(response) + hop, np.float32), []
    for start in range(0, len(voice) - hop + 1, hop):
        playback = session.render(hop)
        if playback.any():
            heard = scipy.signal.fftconvolve(playback, response)
            echo[start : start + len(heard)] += heard
        events += session.process(voice[start : start + hop] + echo[start : start + hop], playback)
    return events, echo[: len(voice)]
