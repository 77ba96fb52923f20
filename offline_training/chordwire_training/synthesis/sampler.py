"""Plays notes on a timbre, colouring each a little so that no two strokes are alike."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from chordwire.kernel import Floats, kernel
from chordwire.music.pitch import pitch_to_hz
from chordwire.music.rates import ANALYSIS_RATE_HZ, HOP_SAMPLES
from chordwire_training.synthesis.chance import log_uniform
from chordwire_training.synthesis.timbres import SAMPLE_RATE_HZ, Timbre

# A damped note is rendered until it is 60 dB down.
_TAIL_TIME_CONSTANTS = 7
# A slow attack is heard to start about 10 dB below its peak (Vos and Rasch, "The perceptual onset
# of musical tones", 1981).
_HEARD_SHARE = 0.3
# From the softest layer to the loudest. The right layer is worth a sample this far off in pitch.
_LAYERS_SPAN_DB = 24.0
_LAYERS_SPAN_SEMITONES = 4.0


def _flat() -> NDArray[np.float64]:
    return np.zeros(1)


@dataclass
class Played:
    """A note as it is played, which is also its label. Curves hold a value a hop, then the last."""

    onset_s: float
    offset_s: float
    pitch: float
    level_db: float = 0.0
    attack_s: float = 0.0005
    release_s: float = 0.04  # the time constant of the fade after `offset_s`
    skip_s: float = 0.0  # a slurred note starts this far into its sample
    bend: NDArray[np.float64] = field(default_factory=_flat)  # semitones
    swell_db: NDArray[np.float64] = field(default_factory=_flat)
    masked_s: float = 0.0  # the note before rings on, and is the louder for this long
    touch_s: float = 0.0  # the pick meets the string this long before it lets go
    sure: bool = True  # false where a listener could write this note down or leave it out
    slack_s: float = 0.0  # how far the true onset may lie from the labelled one
    early_s: float = 0.0  # how much sooner than labelled it may truly end
    # The notes that one stroke goes on to, by a slide or a hammer-on. `bend` holds the way there.
    followers: list["Played"] = field(default_factory=list)


@kernel
def _play(
    source: Floats,
    position: float,
    speeds: NDArray[np.float64],
    gains: NDArray[np.float64],
    attack: int,
    held: int,
    fade: float,
    out: Floats,
) -> None:
    damper = 1.0
    for index in range(len(out)):
        whole = int(position)
        if whole + 3 >= len(source):
            break
        # Catmull-Rom interpolation.
        a, b, c, d = source[whole], source[whole + 1], source[whole + 2], source[whole + 3]
        x = position - whole
        value = b + 0.5 * x * (c - a + x * (2 * a - 5 * b + 4 * c - d + x * (3 * (b - c) + d - a)))
        hop, share = index // HOP_SAMPLES, index % HOP_SAMPLES / HOP_SAMPLES
        position += speeds[hop] + share * (speeds[hop + 1] - speeds[hop])
        if index >= held:
            damper *= fade
        gain = gains[hop] + share * (gains[hop + 1] - gains[hop])
        out[index] = value * gain * damper * min((index + 1) / attack, 1.0)


@kernel
def _colour(note: Floats, echo_lag: int, echo: float, pole: float, treble: float) -> None:
    """A short echo reweights the partials one by one; a shelf makes the note duller or brighter."""
    for index in range(len(note) - 1, echo_lag - 1, -1):
        note[index] += echo * note[index - echo_lag]
    low = 0.0
    for index in range(len(note)):
        low += (1 - pole) * (note[index] - low) + 1e-20
        note[index] = low + treble * (note[index] - low)


def _touch(rng: Generator, sound: Floats, before: Floats, touch_s: float) -> None:
    """The pick sets the string ringing faintly, or just the short piece of it up to the bridge."""
    speed = 1.0 if rng.random() < 0.5 else log_uniform(rng, 1.0, 7.0)
    length = min(round(touch_s * ANALYSIS_RATE_HZ), len(before), int(len(sound) / speed))
    ring = np.interp(np.arange(length) * speed, np.arange(len(sound)), sound)
    fade = np.exp(-np.arange(length) / (ANALYSIS_RATE_HZ * log_uniform(rng, 0.008, 0.1)))
    before[len(before) - length :] += ring * fade * 10 ** (rng.uniform(-32, -13) / 20)


def _held_out(curve: NDArray[np.float64], length: int) -> NDArray[np.float64]:
    return curve[np.minimum(np.arange(length), len(curve) - 1)]


def render(
    rng: Generator, timbre: Timbre, notes: list[Played], out: Floats, *, dying: bool
) -> None:
    """Add `notes` to `out`. A note that outlasts its sample is shortened, label and all."""
    pitches = np.array([sample.pitch for sample in timbre.samples])
    # Borrowing a neighbour's sample moves the body's resonances: in effect, another instrument.
    borrowed, variety = rng.normal(0, 1.5), rng.uniform(0.1, 0.7)
    extra_decay_db_per_s = max(rng.normal(2, 7), -3) * dying
    # A smooth spectrum tells a bright note from an octave, so some timbres must keep theirs.
    plain = timbre.plain or (dying and timbre.electronic and rng.random() < 0.8)
    loudest_db = max((note.level_db for note in notes), default=0.0)
    strengths, force = np.array([s.strength for s in timbre.samples]), rng.uniform(0.5, 1.2)
    layered = np.ptp(strengths) > 0
    for note in notes:
        wanted = note.pitch + borrowed + rng.normal(0, 0.7)
        strength = force + (note.level_db - loudest_db) / _LAYERS_SPAN_DB
        misfit = np.abs(pitches - wanted) + _LAYERS_SPAN_SEMITONES * np.abs(strengths - strength)
        sample = timbre.samples[int(np.argmin(misfit + rng.uniform(0, 0.1, len(misfit))))]
        speed = 2 ** ((note.pitch - sample.pitch) / 12) * SAMPLE_RATE_HZ / ANALYSIS_RATE_HZ
        lasts_s = (len(sample.audio) - note.skip_s * SAMPLE_RATE_HZ) / speed / ANALYSIS_RATE_HZ
        if note.offset_s > note.onset_s + 0.85 * lasts_s:
            note.offset_s = note.onset_s + 0.85 * lasts_s
            note.release_s = min(note.release_s, 0.04 * lasts_s)
        held = round((note.offset_s - note.onset_s) * ANALYSIS_RATE_HZ)
        release = note.release_s * ANALYSIS_RATE_HZ
        place = out[round(note.onset_s * ANALYSIS_RATE_HZ) :][
            : held + int(_TAIL_TIME_CONSTANTS * release)
        ]
        hops = len(place) // HOP_SAMPLES + 2
        times_s = np.arange(hops) * HOP_SAMPLES / ANALYSIS_RATE_HZ
        gains_db = note.level_db + _held_out(note.swell_db, hops) - extra_decay_db_per_s * times_s
        sound = np.zeros(len(place), np.float32)
        _play(
            sample.audio,
            note.skip_s * SAMPLE_RATE_HZ,
            speed * 2 ** (_held_out(note.bend, hops) / 12),
            10 ** (gains_db / 20),
            max(round(note.attack_s * ANALYSIS_RATE_HZ), 1),
            held,
            float(np.exp(-1 / release)),
            sound,
        )
        corner_hz = min(pitch_to_hz(note.pitch) * log_uniform(rng, 1.5, 5) + 200, 5000)
        dullness = 0.15 if layered else 0.5  # of soft notes, which layers have of themselves
        treble_db = dullness * (note.level_db - loudest_db) + rng.normal(3 - 2 * layered, 3)
        pole = float(np.exp(-2 * np.pi * corner_hz / ANALYSIS_RATE_HZ))
        echo = rng.uniform(-variety, variety)
        if not plain:
            _colour(sound, int(rng.integers(6, 64)), echo, pole, 10 ** (treble_db / 20))
        place += sound
        if note.touch_s:
            _touch(rng, sound, out[: round(note.onset_s * ANALYSIS_RATE_HZ)], note.touch_s)
        unheard_s = max(_HEARD_SHARE * note.attack_s, note.masked_s)
        note.onset_s += min(unheard_s, _HEARD_SHARE * (note.offset_s - note.onset_s))
