"""Recordings as streams of mono blocks, in memory that does not grow with their length."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chordwire.errors import ChordwireError
from chordwire.files.decoders import CutOffError, open_decoder

_UNCOMPRESSED_SUFFIXES = (".aif", ".aifc", ".aiff", ".caf", ".w64", ".wav", ".wave")
_COMPRESSED_SUFFIXES = (".aac", ".flac", ".m4a", ".mp3", ".mp4", ".oga", ".ogg", ".opus", ".webm")
AUDIO_SUFFIXES = frozenset(_UNCOMPRESSED_SUFFIXES + _COMPRESSED_SUFFIXES)
LOWEST_RATE_HZ = 8_000
HIGHEST_RATE_HZ = 192_000
MOST_CHANNELS = 128  # twice what a large mixing desk records

# A channel 40 dB below the loudest is an unused input, which would only add its noise.
_UNUSED_POWER_RATIO = 1e-4
# Spaced microphones correlate weakly either way; a reversed cable correlates strongly.
_REVERSED_CORRELATION = -0.5
# Float files may pass full scale, but a value far beyond it is damage and must not set the mix.
_LOUDEST_SAMPLE = 1e5


class Recording:
    """An audio file. Raises ChordwireError, naming the cause, if it cannot be read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._decoder = open_decoder(path)
        self.sample_rate = self._decoder.sample_rate
        self.duration_s = self._decoder.duration_s  # as the header states it, if it does
        if not LOWEST_RATE_HZ <= self.sample_rate <= HIGHEST_RATE_HZ:
            raise ChordwireError(
                f"{path}: its sample rate of {self.sample_rate} Hz is outside "
                f"{LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz: export it at 48000 Hz"
            )
        if not 1 <= (count := self._decoder.channels) <= MOST_CHANNELS:
            raise ChordwireError(f"{path}: it has {count} channels, not 1 to {MOST_CHANNELS}")

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        """Yield the sound as mono blocks. A damaged file raises CutOffError after its good part."""
        weights = self._mix_weights()
        heard = False
        for frames in self._decoder.frames():
            heard = True
            yield _finite(frames) @ weights
        if not heard:
            raise ChordwireError(f"{self.path}: the file holds no sound")

    def _mix_weights(self) -> NDArray[np.float32]:
        """Read the file through once, since a channel may be silent for its first hour."""
        channels = self._decoder.channels
        if channels == 1:
            return np.ones(1, np.float32)
        products = np.zeros((channels, channels))
        with suppress(CutOffError):
            for frames in self._decoder.frames():
                centred = _finite(frames).astype(np.float64)
                centred -= centred.mean(axis=0)
                products += centred.T @ centred
        return mix_weights(products)


def mix_weights(products: NDArray[np.float64]) -> NDArray[np.float32]:
    """Average the channels in use, turning over any that would cancel the loudest.

    `products[i, j]` is the sum of channel i times channel j.
    """
    power = products.diagonal()
    loudest = power.argmax()
    used = power >= _UNUSED_POWER_RATIO * power[loudest]
    reversed_ = products[loudest] < _REVERSED_CORRELATION * np.sqrt(power * power[loudest])
    return np.asarray(np.where(reversed_, -1, 1) * used / used.sum(), np.float32)


def _finite(frames: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.where(np.abs(frames) <= _LOUDEST_SAMPLE, frames, np.float32(0))


def read_audio(path: Path) -> tuple[NDArray[np.float32], int]:
    """Return a whole recording as mono samples, and its sample rate."""
    recording = Recording(path)
    return np.concatenate(list(recording.blocks())), recording.sample_rate


def find_recordings(folder: Path) -> list[Path]:
    """Return the audio files in and below `folder`, without hidden ones such as macOS's `._`."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in AUDIO_SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
