"""A WAV file of a melody with its accompaniment, in memory that does not grow with its length."""

import itertools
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
from chordwire.settings import Settings
from chordwire.sound.limiter import Limiter
from chordwire.sound.sequencer import Sequencer

SYNTH_RATE_HZ = 44_100
# A voice at this level stands about 5 dB over the band.
VOICE_RMS = 0.12
# This leaves room for the band under full scale.
VOICE_PEAK = 0.6
# The mean fourth power of a sung vowel, over its squared mean power.
_VOICE_KURTOSIS = 2.5
# The room has died away by then, and a cymbal nearly.
RING_OUT_S = 2.0
FADE_OUT_S = 0.3
# Under full scale by enough for the peaks between samples.
MIX_CEILING = 0.94
_BLOCK_FRAMES = 1 << 15
_FULL_SCALE = 32_767

Tunings = Sequence[tuple[float, float]]


class Player:
    """Renders events in stereo. `tunings` holds times, and semitones above A = 440 Hz."""

    def __init__(
        self,
        events: Sequence[NoteEvent],
        tunings: Tunings,
        sample_rate: int,
        settings: Settings | None = None,
    ) -> None:
        self._sequencer = Sequencer(sample_rate, settings or Settings())
        self._sequencer.play(sorted(events, key=lambda event: event.time_s))
        self._sequencer.tuning_semitones = tunings[0][1] if tunings else 0.0
        self._tunings = deque((round(time_s * sample_rate), up) for time_s, up in tunings)
        self._fade_frames = FADE_OUT_S * sample_rate
        last_s = max((event.time_s for event in events), default=0.0)
        self._end = round((last_s + RING_OUT_S) * sample_rate)

    def render(self, frames: int) -> Floats:
        """Return the next `frames`, as [frame, channel]."""
        sequencer, pieces = self._sequencer, []
        start, stop = sequencer.frame, sequencer.frame + frames
        while self._tunings and self._tunings[0][0] < stop:
            frame, semitones = self._tunings.popleft()
            pieces.append(sequencer.render(max(frame - sequencer.frame, 0)))
            sequencer.tuning_semitones = semitones
        sound = np.concatenate([*pieces, sequencer.render(stop - sequencer.frame)])
        if stop > self._end - self._fade_frames:
            sound *= np.clip((self._end - np.arange(start, stop)) / self._fade_frames, 0, 1)[
                :, None
            ]
        return sound

    def rest(self) -> Iterator[Floats]:
        """Yield what is left, until the last note has rung out."""
        while (frames := self._end - self._sequencer.frame) > 0:
            yield self.render(min(_BLOCK_FRAMES, frames))


def synthesised(events: Sequence[NoteEvent], settings: Settings | None = None) -> Iterator[Floats]:
    """Yield the events as the built-in sound plays them, at `SYNTH_RATE_HZ`."""
    return Player(events, (), SYNTH_RATE_HZ, settings).rest()


def balance(recording: Recording) -> tuple[float, float]:
    """Return the gains for a recording and for the band under it."""
    peak, weighted, total = 0.0, 0.0, 0.0
    for block in recording.blocks():
        # Weighting each moment by its own power leaves the rests out of the mean.
        powers = np.square(block, dtype=np.float64)
        peak = max(peak, float(np.abs(block).max(initial=0)))
        weighted, total = weighted + float(powers @ powers), total + float(powers.sum())
    rms = math.sqrt(weighted / total / _VOICE_KURTOSIS)
    voice_gain = min(VOICE_RMS / rms, VOICE_PEAK / peak)
    return voice_gain, voice_gain * rms / VOICE_RMS


def mixed(
    recording: Recording,
    band: Sequence[NoteEvent],
    tunings: Tunings,
    settings: Settings | None = None,
) -> Iterator[Floats]:
    """Yield the recording with the band around it, balanced and in the singer's tuning."""
    voice_gain, band_gain = balance(recording)
    player = Player(band, tunings, recording.sample_rate, settings)
    for block in recording.blocks():
        yield voice_gain * block[:, None] + band_gain * player.render(len(block))
    for block in player.rest():
        yield band_gain * block


def write_wav(path: Path, blocks: Iterable[Floats], sample_rate: int, *, overwrite: bool) -> None:
    """Write mono or [frame, channel] sound in stereo at 16 bits, with its peaks limited."""
    limiter = Limiter(sample_rate, MIX_CEILING)
    early = limiter.delay_frames
    with (
        written_whole(path, overwrite=overwrite) as temporary,
        temporary.open("wb") as raw,
        wave.open(raw, "wb") as file,
    ):
        file.setparams((2, 2, sample_rate, 0, "NONE", ""))
        for block in itertools.chain(blocks, [np.zeros(early, np.float32)]):
            sound = np.empty((len(block), 2), np.float32)
            sound.T[:] = block.T
            limiter.process(sound)
            file.writeframesraw(np.rint(sound[early:] * _FULL_SCALE).astype("i2").tobytes())
            early = max(early - len(sound), 0)
