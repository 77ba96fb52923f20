"""The oscillators and the noise that play the notes of `patches`."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Floats, Ints, kernel
from chordwire.sound.patches import (
    BANDS,
    COLOUR_HZ,
    EDGES_HZ,
    ENVELOPES,
    KNOTS_S,
    PARTIALS,
    Zones,
    band_shape,
)

# Envelopes move in straight lines over blocks this long, counted from the first frame.
BLOCK_FRAMES = 32
# A partial below this (-94 dBFS) is skipped, and a voice ends with its last one.
SILENT_LEVEL = 2e-5
# A partial that a bend takes past this share of the sample rate would alias.
HIGHEST_TURN = 0.47
# Bends come once a hop. This joins them into a curve.
BEND_S = 0.008

VOICE = np.dtype(
    [
        ("sounding", "?"),
        ("zone", "i4"),
        ("colour", "i4"),
        ("age", "i4"),  # in blocks
        ("knot", "i4"),  # the next one
        ("ratio", "f4"),  # of its frequencies to the zone's
        ("wanted_ratio", "f4"),
        ("fade", "f4"),  # 1 until it is released
        ("release", "f4"),  # what `fade` is multiplied by in each block
        ("pans", "f4", 2),  # of the even and of the odd partials
        ("turns", "f4", PARTIALS),  # in each frame, at a ratio of 1
        ("phases", "f4", PARTIALS),
        ("levels", "f4", ENVELOPES),
        ("steps", "f4", ENVELOPES),  # what `levels` are multiplied by in each block
        ("gains", "f4", PARTIALS),  # where the last block ended
    ],
    align=True,
)
Voices = NDArray[Any]

_NOISE_SEED = 0
# Each band's loop has a length of its own, so the whole is not heard to repeat.
_LOOP_FRAMES = 36 * 1024
_LOOP_STEP_FRAMES = 512
_NEPERS_PER_DB = math.log(10) / 20
# Rows of `blocks`, after the left and the right.
_EVEN, _ODD = 2, 3
# Rows of `bands`, each [colour, channel, band]: this block's powers, and the last one's gains.
_POWER, _GAIN = range(2)
# Places in `clock`.
_FRAME, _BLOCK = range(2)


class VoiceBank:
    """Renders `voices`, whose fields the caller sets between calls. Call it from one thread."""

    def __init__(self, sample_rate: float, zones: Zones, count: int) -> None:
        self.voices = np.zeros(count, VOICE)
        self.block_s = BLOCK_FRAMES / sample_rate
        self.tuning_ratio = 1.0
        self._levels_db = zones.levels_db
        places = np.arange(len(KNOTS_S))
        # At a low rate the first knots would share a block.
        knots = np.maximum.accumulate(np.rint(KNOTS_S / self.block_s) - places) + places
        self._knots = knots.astype(np.int32)
        self._noise = noise_loops(sample_rate, zones.colours_db)
        self._bands = np.zeros((2, len(self._noise), 2, BANDS), np.float32)
        self._blocks = np.zeros((4, BLOCK_FRAMES), np.float32)
        self._clock = np.array([BLOCK_FRAMES, 0], np.int64)

    def render(self, frames: int) -> Floats:
        """Return the next `frames`, as [frame, channel]."""
        sound = np.empty((frames, 2), np.float32)
        _render(
            self.voices,
            self._levels_db,
            self._knots,
            self.tuning_ratio,
            1 - math.exp(-self.block_s / BEND_S),
            self._noise,
            self._bands,
            self._blocks,
            self._clock,
            sound,
        )
        return sound


def noise_loops(sample_rate: float, colours_db: Floats) -> Floats:
    """Return [colour, band, frame], each with an RMS of 1 if all of its band is below Nyquist."""
    phases = np.exp(2j * np.pi * np.random.default_rng(_NOISE_SEED).random(_LOOP_FRAMES))
    noise = np.zeros((len(colours_db), BANDS, _LOOP_FRAMES), np.float32)
    colours = 10 ** (colours_db / 20)
    for band in range(BANDS):
        frames = _LOOP_FRAMES - _LOOP_STEP_FRAMES * band
        bins = np.arange(*np.ceil(EDGES_HZ[[band, band + 2]] * frames / sample_rate).astype(int))
        hz = bins * sample_rate / frames
        sizes = band_shape(band, hz) * [np.interp(hz, COLOUR_HZ, colour) for colour in colours]
        sizes *= frames / np.sqrt(2 * np.square(sizes).sum(axis=1, keepdims=True))
        kept = bins < frames // 2
        spectra = np.zeros((len(colours), frames // 2 + 1), np.complex64)
        spectra[:, bins[kept]] = sizes[:, kept] * np.roll(phases, 1000 * band)[bins[kept]]
        noise[:, band, :frames] = np.fft.irfft(spectra)
    return noise


@kernel
def _render(
    voices: Voices,
    levels_db: Floats,
    knots: Ints,
    tuning_ratio: float,
    bend_share: float,
    noise: Floats,
    bands: Floats,
    blocks: Floats,
    clock: NDArray[np.int64],
    sound: Floats,
) -> None:
    for frame in range(len(sound)):
        if clock[_FRAME] == BLOCK_FRAMES:
            for index in range(BLOCK_FRAMES):
                blocks[0, index] = blocks[1, index] = 0
            for voice in voices:
                if voice.sounding:
                    _advance(voice, levels_db, knots, bend_share)
                    _add_voice(voice, np.float32(voice.ratio * tuning_ratio), bands, blocks)
            for colour in range(len(noise)):
                _add_noise(noise, colour, clock[_BLOCK], bands, blocks)
            clock[_FRAME], clock[_BLOCK] = 0, clock[_BLOCK] + 1
        sound[frame, 0], sound[frame, 1] = blocks[0, clock[_FRAME]], blocks[1, clock[_FRAME]]
        clock[_FRAME] += 1


@kernel
def _advance(voice: Any, levels_db: Floats, knots: Ints, bend_share: float) -> None:
    """Move a voice's envelopes and its bend on by one block."""
    knot = voice.knot
    if knot < len(knots) and voice.age == knots[knot]:
        after = min(knot + 1, len(knots) - 1)
        scale = _NEPERS_PER_DB / max(knots[after] - knots[knot], 1)
        for index in range(ENVELOPES):
            rise_db = levels_db[voice.zone, after, index] - levels_db[voice.zone, knot, index]
            voice.steps[index] = math.exp(scale * rise_db)
        voice.knot += 1
    audible = 0
    voice.fade *= voice.release
    for index in range(ENVELOPES):
        voice.levels[index] *= voice.steps[index]
        audible += voice.levels[index] * voice.fade > np.float32(SILENT_LEVEL)
    voice.ratio += bend_share * (voice.wanted_ratio - voice.ratio)
    voice.age += 1
    voice.sounding = audible > 0


@kernel
def _sine(turns: np.float32) -> np.float32:
    """Return sin(2 pi turns) within 1e-5, by a polynomial that the compiler can vectorise."""
    x = turns - np.floor(turns + np.float32(0.5))
    square = x * x
    series = np.float32(-74.470602) + square * np.float32(32.768152)
    series = np.float32(81.365437) + square * series
    series = np.float32(-41.331119) + square * series
    return np.float32(x * (np.float32(6.283054) + square * series))


@kernel
def _add_voice(voice: Any, ratio: np.float32, bands: Floats, blocks: Floats) -> None:
    """Add a voice's partials to `blocks`, and the power of its noise to `bands`."""
    for frame in range(BLOCK_FRAMES):
        blocks[_EVEN, frame] = blocks[_ODD, frame] = 0
    for partial in range(PARTIALS):
        turn, phase = voice.turns[partial] * ratio, voice.phases[partial]
        before, gain = voice.gains[partial], voice.levels[partial] * voice.fade
        if gain < SILENT_LEVEL or turn > HIGHEST_TURN:
            gain = np.float32(0)
        voice.gains[partial] = gain
        if gain or before:
            slope, row = (gain - before) / np.float32(BLOCK_FRAMES), _EVEN + partial % 2
            for frame in range(BLOCK_FRAMES):
                step = np.float32(frame)
                blocks[row, frame] += (before + slope * step) * _sine(phase + turn * step)
    for partial in range(PARTIALS):
        phase = voice.phases[partial] + voice.turns[partial] * ratio * np.float32(BLOCK_FRAMES)
        voice.phases[partial] = phase - np.floor(phase)
    # Pans take from one side what they give the other, so the mono sum does not depend on them.
    even_pan, odd_pan = voice.pans[0], voice.pans[1]
    for frame in range(BLOCK_FRAMES):
        even, odd = blocks[_EVEN, frame], blocks[_ODD, frame]
        side = even_pan * even + odd_pan * odd
        blocks[0, frame] += even + odd - side
        blocks[1, frame] += even + odd + side
    pan = (even_pan + odd_pan) / np.float32(2)
    left, right = (np.float32(1) - pan) * voice.fade, (np.float32(1) + pan) * voice.fade
    for band in range(BANDS):
        level = voice.levels[PARTIALS + band]
        bands[_POWER, voice.colour, 0, band] += (left * level) * (left * level)
        bands[_POWER, voice.colour, 1, band] += (right * level) * (right * level)


@kernel
def _add_noise(noise: Floats, colour: int, block: int, bands: Floats, blocks: Floats) -> None:
    """The powers of noises add, so all voices of a colour share one source."""
    for band in range(BANDS):
        for channel in range(2):
            before = bands[_GAIN, colour, channel, band]
            power = bands[_POWER, colour, channel, band]
            gain = np.sqrt(power) if power > SILENT_LEVEL**2 else np.float32(0)
            bands[_GAIN, colour, channel, band], bands[_POWER, colour, channel, band] = gain, 0
            if gain or before:
                # Unsigned, since an index that might count from the end cannot be vectorised.
                start = np.uint64(block * BLOCK_FRAMES % (_LOOP_FRAMES - _LOOP_STEP_FRAMES * band))
                slope = (gain - before) / np.float32(BLOCK_FRAMES)
                for frame in range(BLOCK_FRAMES):
                    source = noise[colour, band, start + np.uint64(frame)]
                    blocks[channel, frame] += (before + slope * np.float32(frame)) * source
