"""A WAV file of a melody with its accompaniment, in memory that does not grow with its length."""

import math
import wave
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from chordwire.disk import written_whole
from chordwire.files.audio import Recording
from chordwire.kernel import Floats
from chordwire.music.note import NoteEvent
from chordwire.music.pitch import CONCERT_A_PITCH, pitch_to_hz
from chordwire.sound.keyboard import Keyboard

SYNTH_RATE_HZ = 44_100
# A voice at this level stands about 5 dB over the keyboard's chords.
VOICE_RMS = 0.12
# This leaves room for the chords under full scale.
VOICE_PEAK = 0.6
# The mean fourth power of a sung vowel, over its squared mean power.
_VOICE_KURTOSIS = 2.5
RING_OUT_S = 0.4
_BLOCK_FRAMES = 1 << 15
_FULL_SCALE = 32_767


class _Player:
    """Renders events to the sample. `tunings` holds times, and semitones above A = 440 Hz."""

    def __init__(
        self, events: Sequence[NoteEvent], tunings: Sequence[tuple[float, float]], sample_rate: int
    ) -> None:
        self._keyboard = Keyboard(sample_rate)
        self._events = deque(sorted(events, key=lambda event: event.time_s))
        self._tunings = deque(tunings)
        self._rate = sample_rate
        self._frame = 0
        last_s = max((event.time_s for event in events), default=0.0)
        self._end = round((last_s + RING_OUT_S) * sample_rate)

    def render(self, frames: int) -> Floats:
        parts, stop = [], self._frame + frames
        while self._events and (due := round(self._events[0].time_s * self._rate)) < stop:
            parts.append(self._keyboard.render(max(due - self._frame, 0)))
            self._frame = max(due, self._frame)
            event = self._events.popleft()
            while len(self._tunings) > 1 and self._tunings[1][0] <= event.time_s:
                self._tunings.popleft()
            if self._tunings:
                self._keyboard.tuning_hz = pitch_to_hz(CONCERT_A_PITCH + self._tunings[0][1])
            self._keyboard.play([event])
        parts.append(self._keyboard.render(stop - self._frame))
        self._frame = stop
        return np.concatenate(parts)

    def rest(self) -> Iterator[Floats]:
        while self._frame < self._end:
            yield self.render(min(_BLOCK_FRAMES, self._end - self._frame))


def synthesised(events: Sequence[NoteEvent]) -> Iterator[Floats]:
    """Yield the events as the built-in keyboard plays them, at `SYNTH_RATE_HZ`."""
    return _Player(events, (), SYNTH_RATE_HZ).rest()


def mixed(
    recording: Recording, band: Sequence[NoteEvent], tunings: Sequence[tuple[float, float]]
) -> Iterator[Floats]:
    """Yield the recording with the keyboard under it, balanced and in the singer's tuning."""
    peak, weighted, total = 0.0, 0.0, 0.0
    for block in recording.blocks():
        # Weighting each moment by its own power leaves the rests out of the mean.
        powers = np.square(block, dtype=np.float64)
        peak = max(peak, float(np.abs(block).max(initial=0)))
        weighted, total = weighted + float(powers @ powers), total + float(powers.sum())
    rms = math.sqrt(weighted / total / _VOICE_KURTOSIS)
    voice_gain = min(VOICE_RMS / rms, VOICE_PEAK / peak)
    band_gain = voice_gain * rms / VOICE_RMS
    player = _Player(band, tunings, recording.sample_rate)
    for block in recording.blocks():
        yield voice_gain * block + band_gain * player.render(len(block))
    for block in player.rest():
        yield band_gain * block


def write_wav(path: Path, blocks: Iterable[Floats], sample_rate: int, *, overwrite: bool) -> None:
    """Write mono sound at 16 bits."""
    with (
        written_whole(path, overwrite=overwrite) as temporary,
        temporary.open("wb") as raw,
        wave.open(raw, "wb") as file,
    ):
        file.setparams((1, 2, sample_rate, 0, "NONE", ""))
        for block in blocks:
            file.writeframesraw(np.rint(block.clip(-1, 1) * _FULL_SCALE).astype("i2").tobytes())
