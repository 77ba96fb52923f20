"""Decodes the sound of an audio or video file with FFmpeg."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from chordwire.errors import ChordwireError

if TYPE_CHECKING:
    from av.audio import AudioStream
    from av.container import InputContainer

MOST_CHANNELS = 128  # twice what a large mixing desk records

_BLOCK_FRAMES = 32_768
# Playlists are left out, because FFmpeg would open the files and addresses that they name.
_CONTAINERS = "aac,ac3,aiff,amr,asf,au,avi,caf,flac,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav,wv"
# These date each packet, so a recorder may leave some out. In the others a gap is damage.
_DATED = ("asf", "avi", "matroska", "mov", "mpeg", "mpegts")
# Clocks jitter and drift by less. FFmpeg's own filter for keeping in step uses the same.
_SHORTEST_GAP_S = 0.1
# A longer jump is a broken or restarted clock.
_LONGEST_GAP_S = 3600.0
# Encoders pad and trim by a frame or two, so a header's length is only this exact.
_LENGTH_SLACK_S = 0.25
# A recorder that writes to a pipe cannot know the length, and claims about 2 GB or more.
_UNKNOWN_LENGTH_BYTES = 0x7F00_0000
# FFmpeg takes 24-bit samples in 4 bytes for this rare kind of float, and miscounts them.
_PADDED_CODEC = "pcm_f24le"
# How a chunk begins, or a tag that was added to the file's end.
_AFTER_WAV_DATA = re.compile(rb"ID3|TAG|APETAGEX|[\w ]{4}(....)", re.S)


class CutOffError(ChordwireError):
    """A recording ends early or is damaged. All that could be read has been."""

    def __init__(self, path: Path, at_s: float) -> None:
        super().__init__(f"{path}: the recording is cut off or damaged at {at_s:.1f} s")


class Decoder:
    """Reads one audio track of a file by what it holds, whatever its name says.

    `tracks` names all that can be read, and `track` is an index into it.
    """

    def __init__(self, path: Path, track: int = 0) -> None:
        self._path, self._track = path, track
        self._options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
        self.gaps_s: list[float] = []  # where `frames` found sound missing
        with self._open() as container:
            stream, kind = _tracks(container)[track], container.format.name.split(",")[0]
            self.tracks = [
                each.metadata.get("title") or each.metadata.get("name", "")
                for each in _tracks(container)
            ]
            self.sample_rate: int = stream.rate
            self.channels: int = stream.channels
            if not 1 <= self.channels <= MOST_CHANNELS:
                raise ChordwireError(
                    f"{path}: it has {self.channels} channels, not 1 to {MOST_CHANNELS}"
                )
            self._is_dated = kind in _DATED
            # A video's sound keeps its place against the picture.
            self._zero_s = (container.start_time or 0) / 1e6 if container.streams.video else None
            own_s = float((stream.duration or 0) * (stream.time_base or 0))
            self.duration_s = own_s or (container.duration or 0) / 1e6 or None
            # Without a tag that also states the encoder's delay, FFmpeg guesses from the bit rate.
            guessed = kind in ("mp3", "aac", "amr") and not stream.start_time
            codec = stream.codec_context.name
            self._is_padded = codec == _PADDED_CODEC
            self._stated_s = 0.0 if guessed or self._is_padded else own_s
            # Matroska states only where the last of all its tracks ends.
            self._stated_end_s = self.duration_s or 0.0 if kind == "matroska" else 0.0
        self._unfinished = kind == "ogg" and _ogg_is_unfinished(path)
        if kind == "wav":
            self._unfinished, is_longer = _check_wav_length(path)
            self._options |= {"ignore_length": str(int(is_longer)), "max_size": "65536"}
            if codec.startswith("pcm_"):
                # Looking for DTS or AC-3 in the samples again would take longer than reading them.
                self._options["max_probe_packets"] = "1"

    @contextmanager
    def _open(self) -> Iterator["InputContainer"]:
        import av

        # Before PyAV 19, which has no such option, a tag that is not UTF-8 stops the reading.
        lenient: dict[str, Any] = {"metadata_errors": "ignore"}
        if int(av.__version__.partition(".")[0]) >= 19:
            lenient.clear()
        try:
            # "file:" keeps a name with a colon in it from being taken for an address.
            name = f"file:{self._path}"
            with av.open(name, "r", options=self._options, **lenient) as container:
                if not _tracks(container):
                    raise ChordwireError(f"{self._path}: the file holds no sound that can be read")
                yield container
        except (av.FFmpegError, OSError):
            raise ChordwireError(
                f"{self._path}: this is not audio in a known format, or its header is cut off: "
                "use WAV, AIFF, FLAC, Ogg, MP3 or M4A"
            ) from None

    def frames(self) -> Iterator[NDArray[np.float32]]:
        """Yield blocks of shape [frames, channels]. Silence stands in for what is missing."""
        count, zero_s, was_bad = 0, self._zero_s, False
        damaged_s: float | None = None
        self.gaps_s, self._reached_s = [], 0.0
        with self._open() as container:
            for time_s, frames in self._decode(container):
                # Junk before or after all the sound is only a tag that the decoder does not know.
                if frames is None:
                    was_bad = count > 0
                    continue
                now_s = count / self.sample_rate
                if time_s is not None and (
                    zero_s is None or abs(time_s - zero_s - now_s) > _LONGEST_GAP_S
                ):
                    zero_s = time_s - now_s
                gap_s = 0.0 if time_s is None or zero_s is None else time_s - zero_s - now_s
                has_gap = gap_s > (_SHORTEST_GAP_S if count and not was_bad else 0)
                if damaged_s is None and (was_bad or (has_gap and not self._is_dated)):
                    damaged_s = now_s if count else None
                self.gaps_s += [now_s] * (has_gap and count > 0)
                lost = round(gap_s * self.sample_rate) * has_gap
                for start in range(0, lost, _BLOCK_FRAMES):
                    yield np.zeros((min(lost - start, _BLOCK_FRAMES), self.channels), np.float32)
                count, was_bad = count + lost + len(frames), False
                yield frames
        heard_s = count / self.sample_rate
        missing_s = max(self._stated_s - heard_s, self._stated_end_s - self._reached_s)
        if damaged_s is not None or self._unfinished or (count and missing_s > _LENGTH_SLACK_S):
            raise CutOffError(self._path, damaged_s or heard_s)

    def _decode(
        self, container: "InputContainer"
    ) -> Iterator[tuple[float | None, NDArray[np.float32] | None]]:
        """Yield the time and the sound of each packet, or no sound for a bad one."""
        import av

        stream, as_floats = _tracks(container)[self._track], av.AudioResampler("flt")
        with suppress(av.FFmpegError):  # the rest is unreadable, which the length then shows
            for packet in container.demux(() if self._stated_end_s else (stream,)):
                if self._stated_end_s and packet.pts is not None:
                    end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._reached_s = max(self._reached_s, end_s)
                if packet.stream is not stream:
                    continue
                if self._is_padded and packet.size >= 4 * self.channels:
                    yield None, _padded_samples(bytes(packet), self.channels)
                    continue
                try:
                    decoded = stream.decode(packet)
                except av.FFmpegError:
                    yield None, None
                    continue
                for frame in decoded:
                    if (frame.rate, frame.layout.nb_channels) != (self.sample_rate, self.channels):
                        raise ChordwireError(
                            f"{self._path}: its sample rate or channels change part of the way "
                            "through: export it afresh"
                        )
                    for block in as_floats.resample(frame):
                        samples = np.asarray(block.to_ndarray(), np.float32)
                        yield frame.time, samples.reshape(block.samples, -1)


def _tracks(container: "InputContainer") -> list["AudioStream"]:
    return [stream for stream in container.streams.audio if stream.codec_context]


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


def _check_wav_length(path: Path) -> tuple[bool, bool]:
    """Return whether the sound is shorter, and whether it is longer, than the header says.

    FFmpeg says neither. A recorder whose battery dies leaves the length that it last wrote.
    """
    with path.open("rb") as file:
        if file.read(12).startswith(b"RIFF"):
            while len(header := file.read(8)) == 8:
                name, size = struct.unpack("<4sI", header)
                left = path.stat().st_size - file.seek(size + size % 2, 1) + size % 2
                if name == b"data":
                    file.seek(-(size % 2), 1)  # some writers leave out the pad byte
                    chunk = _AFTER_WAV_DATA.match(file.read(16).removeprefix(b"\0" * (size % 2)))
                    fits = chunk and int.from_bytes(chunk[1] or b"", "little") <= left
                    return left < 0 and size < _UNKNOWN_LENGTH_BYTES, left > 8 and not fits
    return False, False
