"""The two audio decoders: libsndfile for uncompressed files and FFmpeg for the rest."""

import os
import re
import stat
import sys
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
# How AIFF, AU, CAF, Wave64 and the kinds of WAV begin.
_UNCOMPRESSED = (b"FORM", b".snd", b"caff", b"riff", b"RF64", b"RIFF", b"RIFX")
# Playlists are left out, because FFmpeg would open the files and addresses that they name.
_CONTAINERS = "aac,aiff,amr,asf,caf,flac,matroska,mov,mp3,ogg,wav,wv"
# Encoders pad and trim by a frame or two, so a header's length is only this exact.
_LENGTH_SLACK_S = 0.25
# A recorder that writes to a pipe cannot know the length, and claims about 2 GB or more.
_UNKNOWN_LENGTH_BYTES = 0x7F00_0000


class CutOffError(ChordwireError):
    """A recording ends early or is damaged. All that could be read has been."""

    def __init__(self, path: Path, at_s: float) -> None:
        super().__init__(f"{path}: the recording is cut off or damaged at {at_s:.1f} s")


class SndfileDecoder:
    """Reads WAV, AIFF and their kin."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as sound:
            self.codec: str = sound.subtype
            self.sample_rate: int = sound.samplerate
            self.channels: int = sound.channels
            self.duration_s: float | None = sound.frames / sound.samplerate
            log: str = sound.extra_info
            if sound.format in ("WAV", "WAVEX") and _padded_on_top(sound):
                raise ChordwireError(
                    f"{path}: its 24-bit samples are padded to 4 bytes at the wrong end, "
                    "as by arecord's S24_LE: record as S24_3LE or S32_LE"
                )
        # libsndfile reads a short file without complaint, and says so only in its log.
        short = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", log)
        self._cut_off = short is not None and int(short[2]) < int(short[1]) < _UNKNOWN_LENGTH_BYTES

    def _open(self) -> soundfile.SoundFile:
        # By name, since Ctrl-C would be lost inside the callbacks that a Python file needs.
        name = self._path.absolute()
        return soundfile.SoundFile(name if sys.platform == "win32" else os.fsencode(name))

    def frames(self) -> Iterator[NDArray[np.float32]]:
        """Yield blocks of shape [frames, channels]."""
        count = 0
        with suppress(soundfile.LibsndfileError), self._open() as sound:
            while len(block := sound.read(_BLOCK_FRAMES, dtype="float32", always_2d=True)):
                count += len(block)
                yield block
            if not self._cut_off:
                return
        raise CutOffError(self._path, count / self.sample_rate)


def _padded_on_top(sound: soundfile.SoundFile) -> bool:
    """WAV pads samples at the bottom. Either decoder would make noise of the other way."""
    log = sound.extra_info
    if re.search(r"Bit Width +: 24", log):
        return re.search(rf"Block Align +: {4 * sound.channels}\b", log) is not None
    if not re.search(r"Valid Bits +: 24", log):
        return False
    samples = sound.read(_BLOCK_FRAMES, dtype="int32")
    return bool((samples & 0xFF).any() and np.isin(samples >> 24, (0, -1)).all())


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
            # Without a tag that also states the encoder's delay, FFmpeg guesses from the bit rate.
            guessed = container.format.name in ("mp3", "aac", "amr") and not stream.start_time
            self._stated_s = 0.0 if guessed else self.duration_s or 0.0
            self._unfinished = container.format.name == "ogg" and not _ogg_is_finished(path)

    @contextmanager
    def _open(self) -> Iterator["InputContainer"]:
        import av

        try:
            # "file:" keeps a name with a colon in it from being taken for an address.
            name = f"file:{self._path}"
            limits = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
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
        count = 0
        damaged_at: int | None = None
        lost = 0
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
        if self._unfinished or count / self.sample_rate < self._stated_s - _LENGTH_SLACK_S:
            raise CutOffError(self._path, count / self.sample_rate)

    def _decode(self, container: "InputContainer") -> Iterator[NDArray[np.float32] | int]:
        """Yield each packet's sound, or the number of frames lost with a bad one."""
        import av

        as_floats = av.AudioResampler("flt")
        packet_frames = 0
        with suppress(av.FFmpegError):  # the rest is unreadable, which the length then shows
            for packet in container.demux(container.streams.audio[0]):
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


def _ogg_is_finished(path: Path) -> bool:
    """Ogg states no length, but flags its last page (RFC 3533), which is 64 KB at most."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2**16, 0))
        return re.search(rb"OggS\x00[\x04-\x07]", file.read()) is not None


def open_decoder(path: Path) -> SndfileDecoder | FfmpegDecoder:
    """Choose by what the file holds, whatever its name says."""
    try:
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            raise ChordwireError(f"{path}: this folder holds no recordings")
        if not stat.S_ISREG(mode):
            raise ChordwireError(f"{path}: this is a pipe or a device: save the sound as a file")
        with path.open("rb") as file:
            opening = file.read(4)
    except OSError as error:
        raise ChordwireError(f"{path}: {error.strerror}") from None
    if not opening:
        raise ChordwireError(f"{path}: the file is empty")
    # soundfile takes a name that ends in .raw to mean that there is no header.
    if opening in _UNCOMPRESSED and path.suffix.lower() != ".raw":
        with suppress(soundfile.LibsndfileError):
            decoder = SndfileDecoder(path)
            # libsndfile rounds this codec otherwise than Apple, and believes the length of 0 that
            # a recorder leaves when its battery dies.
            if decoder.codec != "IMA_ADPCM" and decoder.duration_s:
                return decoder
    return FfmpegDecoder(path)
