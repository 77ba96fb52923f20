"""A soft electric piano, made of a few decaying partials a note."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Floats, kernel
from chordwire.music.note import Kind, NoteEvent
from chordwire.music.pitch import CONCERT_A_HZ, CONCERT_A_PITCH

# Five notes sounding, five dying away, and room for a melody and a fast pattern.
MOST_NOTES = 24

# For each partial: its multiple of the fundamental, level, decay time and the share that sustains.
# Upper partials die first, as on a tine. The second, 3 cents sharp, beats slowly with the first.
PARTIALS = np.array(
    [
        (1.0, 1.00, 1.6, 0.35),
        (1.0017, 0.16, 2.0, 0.35),
        (2.0, 0.50, 1.1, 0.28),
        (3.0, 0.22, 0.7, 0.20),
        (4.0, 0.12, 0.5, 0.14),
        (5.0, 0.06, 0.35, 0.08),
        (6.0, 0.035, 0.25, 0.04),
        (8.0, 0.03, 0.08, 0.01),
    ]
)
LANES = len(PARTIALS)
# Five notes at velocity 64 to 74 peak near -8 dBFS.
NOTE_LEVEL = 0.13
# Small speakers lose what is below this pitch (A3), so lower notes are made brighter.
BRIGHTER_BELOW = 57
ATTACK_S = 0.003
RELEASE_S = 0.05
SILENT_LEVEL = 1e-5
# Slow enough to be a reference for the singer, and not a mirror.
GLIDE_CENTS_PER_S = 4.0
# Tuning and the end of notes are seen to this often, counted from the first sample.
CONTROL_FRAMES = 256
# Above this level the output bends towards full scale and never clips.
KNEE = 0.7

# Rows of the oscillator bank, which has one column for each partial of each sounding note.
_COS, _SIN, _TURN_COS, _TURN_SIN, _RADIANS, _GAIN, _LEVEL, _FLOOR, _DECAY, _KEY = range(10)
_ROWS = 10
_RELEASED = -1.0
# Places in the state vector.
_USED, _FRAME, _TUNING, _WANTED_TUNING, _GLIDE, _ATTACK = range(6)


class Keyboard:
    """Plays note events of any part. Call it from one thread.

    Set `tuning_hz` to the A4 wanted. A silent keyboard takes it at once; a sounding one glides.
    """

    def __init__(self, sample_rate: float) -> None:
        self.tuning_hz = CONCERT_A_HZ
        self._rate = sample_rate
        self._bank = np.zeros((_ROWS, MOST_NOTES * LANES), np.float32)
        self._state = np.zeros(6)
        self._state[_GLIDE] = 2 ** (GLIDE_CENTS_PER_S * CONTROL_FRAMES / sample_rate / 1200)
        self._state[_ATTACK] = 1 / (ATTACK_S * sample_rate)
        self.render(0)

    def play(self, events: Iterable[NoteEvent]) -> None:
        """Start and end notes, from the next frame that is rendered."""
        for _, kind, note, *_ in events:
            if kind in (Kind.ON, Kind.OFF):
                key = note.part.channel * 128 + note.number
                self._release(key)
                if kind is Kind.ON:
                    self._strike(key, note.number, note.velocity / 127)

    def render(self, frames: int) -> Floats:
        """Return the next `frames` of mono sound."""
        sound = np.empty(frames, np.float32)
        self._state[_WANTED_TUNING] = self.tuning_hz / CONCERT_A_HZ
        _render(self._bank, self._state, sound)
        return sound

    def _release(self, key: int) -> None:
        lanes = np.flatnonzero(self._bank[_KEY, : int(self._state[_USED])] == key)
        if len(lanes):
            note = self._bank[:, lanes[0] : lanes[0] + LANES]
            note[_FLOOR], note[_DECAY], note[_KEY] = 0, 1 / (RELEASE_S * self._rate), _RELEASED

    def _strike(self, key: int, pitch: int, force: float) -> None:
        first = int(self._state[_USED])
        if not first:
            self._state[_TUNING] = self.tuning_hz / CONCERT_A_HZ
        if first == self._bank.shape[1]:
            first = LANES * int(self._bank[_LEVEL, ::LANES].argmin())  # the faintest gives way
        else:
            self._state[_USED] += LANES
        multiples, levels, decays_s, sustains = PARTIALS.T
        hz = multiples * CONCERT_A_HZ * 2 ** ((pitch - CONCERT_A_PITCH) / 12)
        tilt = 0.8 * (force - 0.5) + max(BRIGHTER_BELOW - pitch, 0) / 40
        levels = levels * multiples**tilt * (hz < 0.45 * self._rate)
        levels *= NOTE_LEVEL * force**1.5 / max(math.hypot(*levels), 1.0)
        radians = 2 * np.pi * hz / self._rate
        # Partials that start out of phase with each other peak lower.
        phases = np.arange(LANES) ** 2 * 0.4 + pitch
        turns = radians * self._state[_TUNING]
        note = self._bank[:, first : first + LANES]
        note[: _RADIANS + 1] = np.cos(phases), np.sin(phases), np.cos(turns), np.sin(turns), radians
        note[_GAIN], note[_LEVEL], note[_FLOOR] = 0, levels, levels * sustains
        note[_DECAY], note[_KEY] = 1 / (decays_s * self._rate), key


@kernel
def _render(bank: Floats, state: NDArray[np.float64], sound: Floats) -> None:
    cos, sin, turn_cos, turn_sin = bank[_COS], bank[_SIN], bank[_TURN_COS], bank[_TURN_SIN]
    gain, level, floor, decay = bank[_GAIN], bank[_LEVEL], bank[_FLOOR], bank[_DECAY]
    attack, used, frame = np.float32(state[_ATTACK]), int(state[_USED]), int(state[_FRAME])
    for index in range(len(sound)):
        if frame == 0:
            used = _control(bank, state, used)
        frame = (frame + 1) % CONTROL_FRAMES
        total = np.float32(0)
        for lane in range(used):
            turned = cos[lane] * turn_cos[lane] - sin[lane] * turn_sin[lane]
            sin[lane] = cos[lane] * turn_sin[lane] + sin[lane] * turn_cos[lane]
            cos[lane] = turned
            level[lane] += (floor[lane] - level[lane]) * decay[lane]
            gain[lane] += (level[lane] - gain[lane]) * attack
            total += gain[lane] * sin[lane]
        over = abs(total) - KNEE
        if over > 0:
            total = np.float32(math.copysign(KNEE + over / (1 + over / (1 - KNEE)), total))
        sound[index] = total
    state[_USED], state[_FRAME] = used, frame


@kernel
def _control(bank: Floats, state: NDArray[np.float64], used: int) -> int:
    """Drop the notes that have died away, glide the tuning, and return the lanes still in use."""
    for first in range(used - LANES, -1, -LANES):
        if bank[_KEY, first] == _RELEASED and bank[_LEVEL, first] < SILENT_LEVEL:
            used -= LANES
            for row in range(_ROWS):
                for lane in range(LANES):
                    bank[row, first + lane] = bank[row, used + lane]
    before = state[_TUNING]
    tuning = min(max(state[_WANTED_TUNING], before / state[_GLIDE]), before * state[_GLIDE])
    state[_TUNING] = tuning
    for lane in range(used):
        # Rounding makes a turning phasor grow or shrink; one Newton step puts it back.
        scale = 1.5 - 0.5 * (bank[_COS, lane] ** 2 + bank[_SIN, lane] ** 2)
        bank[_COS, lane] *= scale
        bank[_SIN, lane] *= scale
        if tuning != before:
            bank[_TURN_COS, lane] = math.cos(bank[_RADIANS, lane] * tuning)
            bank[_TURN_SIN, lane] = math.sin(bank[_RADIANS, lane] * tuning)
    return used
