"""Decodes the sound of an audio or video file with FFmpeg."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from chordwire.errors import ChordwireError

if TYPE_CHECKING:
    from av.container import InputContainer

_BLOCK_FRAMES = 32_768
# Playlists are left out, because FFmpeg would open the files and addresses that they name.
_CONTAINERS = "aac,aiff,amr,asf,au,caf,flac,matroska,mov,mp3,ogg,w64,wav,wv"
# Encoders pad and trim by a frame or two, so a header's length is only this exact.
_LENGTH_SLACK_S = 0.25
# A recorder that writes to a pipe cannot know the length, and claims about 2 GB or more.
_UNKNOWN_LENGTH_BYTES = 0x7F00_0000


class CutOffError(ChordwireError):
    """A recording ends early or is damaged. All that could be read has been."""

    def __init__(self, path: Path, at_s: float) -> None:
        super().__init__(f"{path}: the recording is cut off or damaged at {at_s:.1f} s")


class Decoder:
    """Reads a file by what it holds, whatever its name says."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as container:
            stream, kind = container.streams.audio[0], container.format.name
            self.sample_rate: int = stream.rate
            self.channels: int = stream.channels
            self.duration_s = float((stream.duration or 0) * (stream.time_base or 0)) or None
            # Without a tag that also states the encoder's delay, FFmpeg guesses from the bit rate.
            guessed = kind in ("mp3", "aac", "amr") and not stream.start_time
            self._stated_s = 0.0 if guessed else self.duration_s or 0.0
            self._unfinished = kind in _UNFINISHED and _UNFINISHED[kind](path)

    @contextmanager
    def _open(self) -> Iterator["InputContainer"]:
        import av

        # "file:" keeps a name with a colon in it from being taken for an address.
        name = f"file:{self._path}"
        limits = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
        try:
            with av.open(name, "r", options=limits, metadata_errors="ignore") as container:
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
        count = lost = 0
        damaged_at: int | None = None
        with self._open() as container:
            for frames in self._decode(container):
                if isinstance(frames, int):
                    lost += frames if count else 0
                    continue
                # Silence stands in for a bad stretch, so that later notes keep their times. Junk
                # before or after all the sound is only a tag that the decoder does not know.
                if lost and damaged_at is None:
                    damaged_at = count
                for start in range(0, lost, _BLOCK_FRAMES):
                    yield np.zeros((min(lost - start, _BLOCK_FRAMES), self.channels), np.float32)
                count, lost = count + lost + len(frames), 0
                yield frames
        if damaged_at is not None:
            raise CutOffError(self._path, damaged_at / self.sample_rate)
        if self._unfinished or 0 < count / self.sample_rate < self._stated_s - _LENGTH_SLACK_S:
            raise CutOffError(self._path, count / self.sample_rate)

    def _decode(self, container: "InputContainer") -> Iterator[NDArray[np.float32] | int]:
        """Yield each packet's sound, or the number of frames lost with a bad one."""
        import av

        stream, as_floats, packet_frames = container.streams.audio[0], av.AudioResampler("flt"), 0
        with suppress(av.FFmpegError):  # the rest is unreadable, which the length then shows
            for packet in container.demux(stream):
                # FFmpeg takes 24-bit samples in 4 bytes for a rare kind of float.
                if stream.codec_context.name == "pcm_f24le" and packet.size:
                    yield _padded_samples(bytes(packet), self.channels)
                    continue
                try:
                    decoded = packet.decode()
                except av.FFmpegError:
                    yield packet_frames
                    continue
                for frame in decoded:
                    if (frame.rate, frame.layout.nb_channels) != (self.sample_rate, self.channels):
                        raise ChordwireError(
                            f"{self._path}: its sample rate or channels change part of the way "
                            "through: export it afresh"
                        )
                    for block in as_floats.resample(frame):
                        packet_frames = block.samples
                        yield np.asarray(block.to_ndarray(), np.float32).reshape(packet_frames, -1)


def _padded_samples(content: bytes, channels: int) -> NDArray[np.float32]:
    """WAV pads a sample at the bottom, and arecord's S24_LE at the top."""
    samples = np.frombuffer(content, "<i4", len(content) // (4 * channels) * channels)
    samples = samples << 8 if (samples & 0xFF).any() else samples
    return np.asarray(samples / 2**31, np.float32).reshape(-1, channels)


def _ogg_is_unfinished(path: Path) -> bool:
    """Ogg states no length, but flags its last page (RFC 3533), which is 64 KB at most."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2**16, 0))
        return re.search(rb"OggS\x00[\x04-\x07]", file.read()) is None


def _wav_is_unfinished(path: Path) -> bool:
    """FFmpeg shortens a WAV's stated length to what is there, without a word."""
    with path.open("rb") as file:
        header = struct.Struct(">4sI" if file.read(12).startswith(b"RIFX") else "<4sI")
        while len(chunk := file.read(header.size)) == header.size:
            name, size = header.unpack(chunk)
            if name == b"data":
                return bool(path.stat().st_size - file.tell() < size < _UNKNOWN_LENGTH_BYTES)
            file.seek(size + size % 2, 1)
    return False


_UNFINISHED = {"ogg": _ogg_is_unfinished, "wav": _wav_is_unfinished}
