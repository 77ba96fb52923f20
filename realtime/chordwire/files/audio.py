"""Recordings as streams of mono blocks, in memory that does not grow with their length."""

import functools
import os
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chordwire.disk import read_opening
from chordwire.errors import ChordwireError
from chordwire.files.decoders import CutOffError, Decoder
from chordwire.music.rates import HIGHEST_RATE_HZ, LOWEST_RATE_HZ

AUDIO_SUFFIXES = (
    *(".aif", ".aifc", ".aiff", ".au", ".bwf", ".caf", ".rf64", ".w64", ".wav", ".wave"),
    *(".aac", ".amr", ".flac", ".m4a", ".mka", ".mp3", ".oga", ".ogg", ".opus", ".wma", ".wv"),
    *(".3gp", ".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"),
    *(".ac3", ".m4b", ".mp2", ".ogv", ".webm", ".wmv"),
)
_MOST_TRACKS = 16  # each of which is read to see whether it sounds
_BLOCK_SAMPLES = 32_768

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
# A tap on the microphone is 10 dB or more above the music, and dies away in a fifth of a second.
_TAP_RATIO = 3.0
_PEAK_WINDOW_S = 0.05
_TAP_WINDOWS = 5
_MOST_TAPS = 4


class _Survey(NamedTuple):
    """What one reading of a whole track shows."""

    weights: NDArray[np.float32]  # of its channels in the mix
    peak: float  # apart from taps
    gain: float
    energy: float


class Recording:
    """An audio file. Raises ChordwireError, naming the cause, if it cannot be read.

    `track` is the name or number of one of a video's audio tracks, and by default the first that
    sounds. `channel`, counted from 1, takes the place of the mix of all.
    """

    def __init__(
        self, path: str | Path, *, track: str | None = None, channel: int | None = None
    ) -> None:
        self.path = path = Path(path)
        self._channel = channel
        if os.path.isdir(path):
            raise ChordwireError(f"{path}: this folder holds no recordings")
        if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110
            raise ChordwireError(f"{path}: this is a pipe or a device: save the sound as a file")
        read_opening(path, 1)
        self._decoder = Decoder(path)
        self._notices: list[str] = []
        if track is not None:
            if index := choose_track(path, track, self._decoder.tracks):
                self._decoder = Decoder(path, index)
        elif len(self._decoder.tracks) > 1:
            self._decoder = self._sounding_track()
        self.sample_rate = self._decoder.sample_rate
        self.duration_s = self._decoder.duration_s  # as the header states it, if it does
        if not LOWEST_RATE_HZ <= self.sample_rate <= HIGHEST_RATE_HZ:
            raise ChordwireError(
                f"{path}: its sample rate of {self.sample_rate} Hz is outside "
                f"{LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz: export it at 48000 Hz"
            )
        if channel is not None and not 1 <= channel <= (count := self._decoder.channels):
            raise ChordwireError(f"{path}: it has no channel {channel}, only {count}")

    @property
    def notices(self) -> list[str]:
        """What its owner should know of how the file was read, once it has been."""
        gaps_s = self._decoder.gaps_s
        gaps = [
            f"sound is missing at {at_s:.1f} s: later notes keep their times" for at_s in gaps_s
        ]
        return [f"{self.path}: {notice}" for notice in (*self._notices, *gaps[:1])]

    def blocks(self, *, levelled: bool = False) -> Iterator[NDArray[np.float32]]:
        """Yield the sound as mono blocks. A damaged file raises CutOffError after its good part.

        `levelled` brings a very faint recording, or one far over full scale, to where the engine
        hears well. Recorders that write floats have no gain control, and make both.
        """
        weights, ceiling = np.ones(1, np.float32), None
        if levelled or self._decoder.channels > 1:
            weights, peak, gain, _ = self._surveyed
            if levelled and gain != 1:
                # A tap that the gain has lifted far above the music would deafen the engine.
                weights, ceiling = weights * gain, _TAP_RATIO * peak * gain if gain > 1 else None
        heard = False
        for frames in _blocks(self._decoder, self._channel):
            heard, block = True, frames.dot(weights)
            yield block.clip(-ceiling, ceiling) if ceiling else block
        if not heard:
            raise ChordwireError(f"{self.path}: the file holds no sound that can be read")

    @functools.cached_property
    def _surveyed(self) -> _Survey:
        return _survey(self._decoder, self._channel)

    def _sounding_track(self) -> Decoder:
        names = listed_tracks(self._decoder.tracks[:_MOST_TRACKS])
        decoders = [Decoder(self.path, index) for index in range(len(names))]
        surveys = [_survey(decoder, None) for decoder in decoders]
        least = _UNUSED_POWER_RATIO * max(survey.energy for survey in surveys)
        # A screen recorder writes one sound to several tracks.
        distinct = {each.energy: index for index, each in reversed([*enumerate(surveys)])}
        sounding = sorted(index for energy, index in distinct.items() if energy >= least)
        if len(sounding) > 1:
            self._notices.append(
                f"tracks {', '.join(names[index] for index in sounding)} hold sound, and "
                f"{names[sounding[0]]} was heard: --track chooses another"
            )
        return decoders[sounding[0]]


def choose_track(path: Path, track: str, names: Sequence[str]) -> int:
    """Return the index of the track that has this name, or else this number."""
    for choices in (names, map(str, range(1, len(names) + 1))):
        for index, choice in enumerate(choices):
            if choice.casefold() == track.strip().casefold():
                return index
    known = ", ".join(listed_tracks(names))
    raise ChordwireError(f"{path}: it has no track {track!r}, only {known}")


def listed_tracks(names: Sequence[str]) -> list[str]:
    """Return each track's number, with its name if it has one."""
    return [f"{number} ({name})" if name else str(number) for number, name in enumerate(names, 1)]


def _blocks(decoder: Decoder, channel: int | None) -> Iterator[NDArray[np.float32]]:
    """Join the decoder's packets, which are too short to work on one by one."""
    packets, count, damage = list[NDArray[np.float32]](), 0, None
    try:
        for frames in decoder.frames():
            packets.append(frames[:, channel - 1 : channel] if channel else frames)
            count += frames.size
            if count >= _BLOCK_SAMPLES:
                yield _finite(np.concatenate(packets))
                packets, count = [], 0
    except CutOffError as error:
        damage = error
    if count:
        yield _finite(np.concatenate(packets))
    if damage:
        raise damage


def _survey(decoder: Decoder, channel: int | None) -> _Survey:
    """This reads it all: a channel may be silent for an hour."""
    products = np.zeros((1 if channel else decoder.channels,) * 2)
    peaks, overs, samples = array("f", [0]), 0, 0
    with suppress(CutOffError):
        for frames in _blocks(decoder, channel):
            sizes = np.abs(frames).ravel()
            window = max(round(_PEAK_WINDOW_S * decoder.sample_rate), 1) * len(products)
            peaks.extend(np.maximum.reduceat(sizes, range(0, len(sizes), window)))
            overs += int(np.count_nonzero(sizes > _OVER_SAMPLE))
            samples += sizes.size
            centred = frames - frames.mean(axis=0, dtype=np.float64)
            products += centred.T @ centred
    peak = _peak_without_taps(np.array(peaks))
    if overs > _LEAST_OVER_SHARE * samples and peak > _OVER_SAMPLE:
        gain = _LOUD_PEAK / peak
    else:
        gain = max(peak, _FAINT_PEAK) / max(peak, _FAINT_PEAK / _MOST_GAIN)
    return _Survey(mix_weights(products), peak, gain, float(products.trace()))


def _peak_without_taps(peaks: NDArray[np.float32]) -> float:
    """Return the greatest of the windows' `peaks`, less a few that are brief and far above it."""
    peaks = np.pad(peaks, (1, _TAP_WINDOWS))
    peak = last = float(peaks.max())
    for _ in range(_MOST_TAPS):
        at = int(peaks.argmax())
        if _TAP_RATIO * peaks[at + _TAP_WINDOWS // 2] >= peaks[at]:
            break
        peaks[at - 1 : at + _TAP_WINDOWS] = 0
        rest = float(peaks.max())
        peak = rest if _FAINT_PEAK / _MOST_GAIN < rest < last / _TAP_RATIO else peak
        last = rest
    return peak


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


def read_audio(path: str | Path) -> tuple[NDArray[np.float32], int]:
    """Return a whole recording as mono samples, and its sample rate."""
    recording = Recording(path)
    return np.concatenate(list(recording.blocks())), recording.sample_rate


def find_recordings(folder: Path) -> list[Path]:
    """Return the audio files in and below `folder`, without hidden ones such as macOS's `._`."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in AUDIO_SUFFIXES
        and not os.path.isdir(path)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
