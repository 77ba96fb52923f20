"""Recordings as streams of mono blocks, in memory that does not grow with their length."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chordwire.disk import read_opening
from chordwire.errors import ChordwireError
from chordwire.files.decoders import CutOffError, Decoder
from chordwire.music.rates import HIGHEST_RATE_HZ, LOWEST_RATE_HZ

_SUFFIXES = (
    *(".aif", ".aifc", ".aiff", ".au", ".bwf", ".caf", ".rf64", ".w64", ".wav", ".wave"),
    *(".aac", ".amr", ".flac", ".m4a", ".mka", ".mp3", ".oga", ".ogg", ".opus", ".wma", ".wv"),
    *(".3gp", ".mkv", ".mov", ".mp4", ".webm"),
)
MOST_CHANNELS = 128  # twice what a large mixing desk records

# A channel 40 dB below the loudest is an unused input, which would only add its noise.
_UNUSED_POWER_RATIO = 1e-4
# Spaced microphones correlate weakly either way; a reversed cable correlates strongly.
_REVERSED_CORRELATION = -0.5
# Float files may pass full scale, but a value far beyond it is damage and must not set the mix.
_LOUDEST_SAMPLE = 1e5
# A loud MP3 overshoots full scale by less. Fewer overs than this share are clicks or damage.
_OVER_SAMPLE = 1.5
_LEAST_OVER_SHARE = 1e-4
# -6 dBFS, which leaves the loudest notes different velocities.
_LOUD_PEAK = 0.5
# -30 dBFS. Below it velocities are too low to hear on a synth, and then notes go missing.
_FAINT_PEAK = 0.0316
# 40 dB. A file that needs more holds only the noise of its converter.
_MOST_GAIN = 100.0


class Recording:
    """An audio file. Raises ChordwireError, naming the cause, if it cannot be read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if os.path.isdir(path):
            raise ChordwireError(f"{path}: this folder holds no recordings")
        if os.access(path, os.F_OK) and not os.path.isfile(path):
            raise ChordwireError(f"{path}: this is a pipe or a device: save the sound as a file")
        read_opening(path, 1)
        self._decoder = Decoder(path)
        self.sample_rate = self._decoder.sample_rate
        self.duration_s = self._decoder.duration_s  # as the header states it, if it does
        if not LOWEST_RATE_HZ <= self.sample_rate <= HIGHEST_RATE_HZ:
            raise ChordwireError(
                f"{path}: its sample rate of {self.sample_rate} Hz is outside "
                f"{LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz: export it at 48000 Hz"
            )
        if not 1 <= (count := self._decoder.channels) <= MOST_CHANNELS:
            raise ChordwireError(f"{path}: it has {count} channels, not 1 to {MOST_CHANNELS}")

    def blocks(self, *, levelled: bool = False) -> Iterator[NDArray[np.float32]]:
        """Yield the sound as mono blocks. A damaged file raises CutOffError after its good part.

        `levelled` brings a very faint recording, or one far over full scale, to where the engine
        hears well. Recorders that write floats have no gain control, and make both.
        """
        weights = np.ones(1, np.float32)
        if levelled or self._decoder.channels > 1:
            weights, gain = self._survey()
            weights *= gain if levelled else 1
        heard = False
        for frames in self._decoder.frames():
            heard = True
            yield _finite(frames).dot(weights)
        if not heard:
            raise ChordwireError(f"{self.path}: the file holds no sound that can be read")

    def _survey(self) -> tuple[NDArray[np.float32], float]:
        """Return the mix and the gain. This reads it all: a channel may be silent for an hour."""
        products = np.zeros((self._decoder.channels,) * 2)
        peak, overs, samples = 0.0, 0, 0
        with suppress(CutOffError):
            for frames in map(_finite, self._decoder.frames()):
                sizes = np.abs(frames)
                peak = max(peak, float(sizes.max()))
                overs += int(np.count_nonzero(sizes > _OVER_SAMPLE))
                samples += sizes.size
                if len(products) > 1:
                    centred = frames - frames.mean(axis=0, dtype=np.float64)
                    products += centred.T @ centred
        too_loud = overs > _LEAST_OVER_SHARE * samples
        wanted_peak = _LOUD_PEAK if too_loud else max(peak, _FAINT_PEAK)
        return mix_weights(products), wanted_peak / max(peak, _FAINT_PEAK / _MOST_GAIN)


def mix_weights(products: NDArray[np.float64]) -> NDArray[np.float32]:
    """Add the channels in use, at about the loudest's level, turning over any that would cancel it.

    `products[i, j]` is the sum of channel i times channel j.
    """
    power = products.diagonal()
    loudest = power.argmax()
    ratios = power / power[loudest] if power[loudest] else np.ones_like(power)
    used = ratios >= _UNUSED_POWER_RATIO
    reversed_ = products[loudest] < _REVERSED_CORRELATION * np.sqrt(power * power[loudest])
    return np.asarray(np.where(reversed_, -1, 1) * used / np.sqrt(ratios[used]).sum(), np.float32)


def _finite(frames: NDArray[np.float32]) -> NDArray[np.float32]:
    usable = np.abs(frames) <= _LOUDEST_SAMPLE
    return frames if usable.all() else np.where(usable, frames, np.float32(0))


def read_audio(path: Path) -> tuple[NDArray[np.float32], int]:
    """Return a whole recording as mono samples, and its sample rate."""
    recording = Recording(path)
    return np.concatenate(list(recording.blocks())), recording.sample_rate


def find_recordings(folder: Path) -> list[Path]:
    """Return the audio files in and below `folder`, without hidden ones such as macOS's `._`."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and not os.path.isdir(path)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
