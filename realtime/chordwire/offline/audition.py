"""An arrangement's sound from any point, in pieces, with the recording, notes and band apart."""

import itertools
import tempfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Literal, get_args

import av
import numpy as np
from numpy.typing import NDArray

from chordwire.files.audio import Recording
from chordwire.kernel import Floats
from chordwire.music.note import Kind, NoteEvent, in_order
from chordwire.offline import mixdown
from chordwire.offline.arrangement import Arrangement

RATE_HZ = 48_000
PEAKS_PER_S = 100

Stem = Literal["original", "notes", "band"]

_FULL_SCALE = 32_767
# However softly it was recorded, the tune has to stand out from the band.
_LOUDEST_VELOCITY = 112
# 36 dB. Beside a keyboard the microphone heard only the room, which must not be brought up.
_MOST_GAIN = 64.0
_PEAK_FRAMES = RATE_HZ // PEAKS_PER_S
_BLOCK_FRAMES = 100 * _PEAK_FRAMES
# Where a piece holds each stem.
_CHANNELS = dict(zip(get_args(Stem), (slice(0, 1), slice(1, 3), slice(3, 5)), strict=True))


class Original:
    """A recording at `RATE_HZ` and at its level in the mix, decoded once to be read anywhere."""

    def __init__(self, recording: Recording) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it goes with this object)
        sounds = any(block.any() for block in recording.blocks())
        gain, self.band_gain = mixdown.balance(recording) if sounds else (1.0, 1.0)
        gain = min(gain, _MOST_GAIN)
        resampler = av.AudioResampler("flt", "mono", RATE_HZ)
        for block in itertools.chain(recording.blocks(), [None]):  # None drains the resampler.
            frame = None
            if block is not None:
                frame = av.AudioFrame.from_ndarray(gain * block[None], "flt", "mono")
                frame.sample_rate = recording.sample_rate
            for piece in resampler.resample(frame):
                samples = np.rint(piece.to_ndarray().clip(-1, 1) * _FULL_SCALE)
                self._file.write(samples.astype(np.int16).tobytes())
        self.frames = self._file.tell() // 2

    def read(self, start: int, frames: int) -> Floats:
        """Return mono sound, with silence past the end."""
        self._file.seek(2 * start)
        samples = np.frombuffer(self._file.read(2 * frames).ljust(2 * frames, b"\0"), np.int16)
        return np.asarray(samples / _FULL_SCALE, np.float32)

    def peaks(self) -> NDArray[np.uint8]:
        """Return the waveform's outline, in which the loudest moment is 255."""
        blocks = (self.read(at, _BLOCK_FRAMES) for at in range(0, self.frames + 1, _BLOCK_FRAMES))
        peaks = np.concatenate([np.abs(b).reshape(-1, _PEAK_FRAMES).max(axis=1) for b in blocks])
        return np.asarray(255 * peaks / (peaks.max() or 1), np.uint8)


class Audition:
    """A piece that starts where the last one ended joins it without a seam."""

    def __init__(self, arrangement: Arrangement, original: Original | None) -> None:
        self._arrangement, self._original = arrangement, original
        notes = arrangement.tune.notes
        lift = max(_LOUDEST_VELOCITY - max(note.velocity for note in notes), 0)
        lifted = (replace(note, velocity=note.velocity + lift) for note in notes)
        self._lead = in_order([event for note in lifted for event in note.events()])
        self._players: list[mixdown.Player] = []
        self._frame = -1

    def piece(self, start: int, frames: int) -> Floats:
        """Return [channel, frame]: the recording, then the notes and the band in stereo."""
        if start != self._frame:
            self._players = self._players_from(start / RATE_HZ)
        self._frame = start + frames
        piece = np.zeros((5, frames), np.float32)
        piece[1:] = np.hstack([player.render(frames) for player in self._players]).T
        if self._original:
            piece[0] = self._original.read(start, frames)
            piece[1:] *= self._original.band_gain
        return piece

    def mix(self, stems: Collection[Stem], length_s: float) -> Iterator[Floats]:
        """Yield these stems together from the start, as [frame, channel]."""
        end = round(length_s * RATE_HZ)
        for start in range(0, end, _BLOCK_FRAMES):
            piece = self.piece(start, min(_BLOCK_FRAMES, end - start))
            mixed = np.zeros((2, piece.shape[1]), np.float32)
            for stem in stems:
                mixed += piece[_CHANNELS[stem]]
            yield mixed.T

    def _players_from(self, start_s: float) -> list[mixdown.Player]:
        tune = self._arrangement.tune
        drifts = zip(tune.notes, tune.drift_semitones, strict=True)
        tunings = [(note.onset_s - start_s, up) for note, up in drifts if note.offset_s > start_s]
        parts = self._lead, self._arrangement.band
        return [mixdown.Player(_from(events, start_s), tunings, RATE_HZ) for events in parts]


def _from(events: Sequence[NoteEvent], start_s: float) -> list[NoteEvent]:
    """Return what follows `start_s`, as from time 0. A note that sounds then is struck again."""
    left = {event.note for event in events if event.kind is Kind.OFF and event.time_s > start_s}
    return [e._replace(time_s=max(e.time_s - start_s, 0.0)) for e in events if e.note in left]
