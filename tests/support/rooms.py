"""What a laptop's microphone hears of its own speakers."""

import numpy as np
import scipy.signal


def echo_of(playback, rate, *, delay_s=0.03, reverb_s=0.0, drive=0.0, seed=0):
    """Return `playback` after `delay_s`, at the same level.

    With `reverb_s` it passes through a small speaker and a room that is 6 dB under the direct
    sound. `drive` overloads the speaker: 0.5 gives distortion about 30 dB down.
    """
    sound = playback
    if drive:
        scale = drive / (2 * playback.std())
        sound = np.tanh(scale * playback) / scale
    response = np.ones(1)
    if reverb_s:
        times = np.arange(round(reverb_s * rate)) / rate
        response = np.random.default_rng(seed).normal(size=len(times)) * 1e-3 ** (times / reverb_s)
        response *= 0.5 / np.linalg.norm(response)
        response[0] = 1
        speaker = scipy.signal.butter(2, 250, "highpass", fs=rate, output="sos")
        response = scipy.signal.sosfilt(speaker, response)
    response = np.concatenate([np.zeros(round(delay_s * rate)), response])
    echo = scipy.signal.fftconvolve(sound, response)[: len(playback)]
    return (echo * playback.std() / echo.std()).astype(np.float32)
