"""The two audio decoders: libsndfile for uncompressed files and FFmpeg for the rest."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import soundfile
from numpy.typing import NDArray

from chordwire.errors import ChordwireError

if TYPE_CHECKING:
    from av.container import InputContainer

_BLOCK_FRAMES = 32_768
_UNCOMPRESSED = ("AIFF", "AU", "CAF", "RF64", "W64", "WAV", "WAVEX")
# Playlists are left out, because FFmpeg would open the files and addresses that they name.
_CONTAINERS = "aac,aiff,amr,asf,caf,flac,matroska,mov,mp3,ogg,wav,wv"
# Encoders pad and trim by a frame or two, so a header's length is only this exact.
_LENGTH_SLACK_S = 0.25
# A recorder that writes to a pipe cannot know the length, and claims about 2 GB or more.
_UNKNOWN_LENGTH_BYTES = 0x7F00_0000


class CutOffError(ChordwireError):
    """A recording ends early or is damaged. All the sound before that point has been read."""

    def __init__(self, path: Path, at_s: float) -> None:
        super().__init__(f"{path}: the recording is cut off or damaged at {at_s:.1f} s")


class SndfileDecoder:
    """Reads WAV, AIFF and their kin."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            self.format: str = sound.format
            self.sample_rate: int = sound.samplerate
            self.channels: int = sound.channels
            self.duration_s: float | None = sound.frames / sound.samplerate
            log: str = sound.extra_info
        # libsndfile reads a short file without complaint, and says so only in its log.
        short = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", log)
        self._cut_off = short is not None and int(short[2]) < int(short[1]) < _UNKNOWN_LENGTH_BYTES

    def frames(self) -> Iterator[NDArray[np.float32]]:
        """Yield blocks of shape [frames, channels]."""
        with self._path.open("rb") as file, soundfile.SoundFile(file) as sound:
            while len(block := sound.read(_BLOCK_FRAMES, dtype="float32", always_2d=True)):
                yield block
            if self._cut_off:
                raise CutOffError(self._path, sound.frames / self.sample_rate)


class FfmpegDecoder:
    """Reads FLAC, Ogg, MP3, AAC and the sound of a video."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as container:
            stream = container.streams.audio[0]
            self.sample_rate: int = stream.rate
            self.channels: int = stream.channels
            self.duration_s: float | None = None
            if stream.duration and stream.time_base:
                self.duration_s = float(stream.duration * stream.time_base)
            # Bare MP3 and AAC streams state no length, so FFmpeg guesses it from the bit rate.
            self._length_is_exact = container.format.name not in ("mp3", "aac", "amr")

    @contextmanager
    def _open(self) -> Iterator["InputContainer"]:
        import av

        try:
            with (
                self._path.open("rb") as file,
                av.open(
                    file, "r", options={"format_whitelist": _CONTAINERS}, metadata_errors="ignore"
                ) as container,
            ):
                if not container.streams.audio or not container.streams.audio[0].codec_context:
                    raise ChordwireError(f"{self._path}: the file holds no sound that can be read")
                yield container
        except (av.FFmpegError, OSError):
            raise ChordwireError(
                f"{self._path}: this is not audio in a known format, or its header is cut off: "
                "use WAV, AIFF, FLAC, Ogg, MP3 or M4A"
            ) from None

    def frames(self) -> Iterator[NDArray[np.float32]]:
        """Yield blocks of shape [frames, channels]."""
        import av

        count = 0
        damaged = False
        with self._open() as container:
            as_floats = av.AudioResampler("flt", frame_size=_BLOCK_FRAMES)
            try:
                for frame in container.decode(audio=0):
                    for block in as_floats.resample(frame):
                        count += block.samples
                        yield np.asarray(block.to_ndarray(), np.float32).reshape(block.samples, -1)
            except (av.FFmpegError, ValueError):
                damaged = True
            for block in as_floats.resample(None):
                count += block.samples
                yield np.asarray(block.to_ndarray(), np.float32).reshape(block.samples, -1)
        heard_s = count / self.sample_rate
        if damaged or (
            self._length_is_exact and heard_s < (self.duration_s or 0) - _LENGTH_SLACK_S
        ):
            raise CutOffError(self._path, heard_s)


def open_decoder(path: Path) -> SndfileDecoder | FfmpegDecoder:
    """Choose by what the file holds, whatever its name says."""
    try:
        if path.stat().st_size == 0:
            raise ChordwireError(f"{path}: the file is empty")
        with suppress(soundfile.LibsndfileError):
            decoder = SndfileDecoder(path)
            if decoder.format in _UNCOMPRESSED:
                return decoder
    except OSError as error:
        raise ChordwireError(f"{path}: {error.strerror}") from None
    return FfmpegDecoder(path)
