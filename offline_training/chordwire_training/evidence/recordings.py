"""Real recordings for the trainer: each note with its level, and a line with its pitch."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from scipy import fft, signal

from chordwire.files.labels import read_labels
from chordwire.kernel import Doubles, Floats
from chordwire.music.pitch import hz_to_pitch, pitch_to_hz
from chordwire.music.rates import ANALYSIS_RATE_HZ, HOP_S
from chordwire.notes.velocity import treble_lift_db, velocity_to_db
from chordwire.spectrum.analyser import Analyser
from chordwire.spectrum.axis import BIN_PITCHES
from chordwire.spectrum.periodicity import RECENT, Periodicity, measure_periodicity
from chordwire_training.features import hops
from chordwire_training.synthesis.remix import Labelled
from chordwire_training.synthesis.sampler import Played

_LEVEL_WINDOW = signal.windows.hann(1024)
_LEVEL_PARTIALS = 10
# A singer strays this far from a labelled pitch, and a label from the singer.
_STRAY_SEMITONES = 2.6
# Below this periodicity there is no pitch to follow.
_VOICED = 0.6
# The periodicity shows a note this many hops after its onset.
_SETTLING_HOPS = 2


def read_sound(path: Path) -> Floats:
    """Return a mono file at the analysis rate."""
    audio, rate_hz = soundfile.read(path, dtype="float32")
    return np.asarray(signal.resample_poly(audio, ANALYSIS_RATE_HZ, rate_hz), np.float32)


def read_labelled(path: Path) -> tuple[Floats, Doubles]:
    """Return a recording, and the rows of the `.notes.csv` beside it."""
    return read_sound(path), read_labels(path.with_suffix(".notes.csv"))


def _level_db(audio: Floats, onset_s: float, offset_s: float, pitch: float) -> float:
    """Return the RMS of a note's partials soon after its onset, against full scale."""
    size = len(_LEVEL_WINDOW)
    start = max(round(min(onset_s + 0.02, (onset_s + offset_s) / 2) * ANALYSIS_RATE_HZ), 0)
    part = np.pad(audio[start : start + size], (0, size))[:size]
    power = np.abs(fft.rfft(part * _LEVEL_WINDOW)) ** 2 * 2 / size / (_LEVEL_WINDOW**2).sum()
    places = np.arange(1, _LEVEL_PARTIALS + 1) * pitch_to_hz(pitch) * size / ANALYSIS_RATE_HZ
    bins = np.unique(np.rint(places[:, None] + [-1, 0, 1]).astype(int))
    return float(10 * np.log10(power[bins[(bins > 0) & (bins < len(power))]].sum() + 1e-12))


def with_levels(audio: Floats, rows: Doubles, slack_s: float, treble_db: float = 0.0) -> Labelled:
    """Label `audio` with rows of onset, offset, pitch and velocity.

    Velocities say nothing of the microphone's gain, so they are centred on the measured levels.
    Where they are absent or all alike, the measured levels stand.
    """
    levels_db = np.array([_level_db(audio, *row[:3]) for row in rows])
    if len(rows) and rows[:, 3].all() and np.ptp(rows[:, 3]):
        given_db = np.array([velocity_to_db(v) - treble_lift_db(p, treble_db) for *_, p, v in rows])
        levels_db = given_db + np.median(levels_db - given_db)
    notes = [
        Played(onset_s, offset_s, pitch, level_db, slack_s=slack_s)
        for (onset_s, offset_s, pitch, _), level_db in zip(rows.tolist(), levels_db, strict=True)
    ]
    return Labelled(audio, notes)


def with_pitch_curves(line: Labelled) -> Labelled:
    """Move each note of one voice to the pitch that sounds, and end it where the voice does."""
    cut, analyser, periodicity = hops(line.audio, ANALYSIS_RATE_HZ), Analyser(), Periodicity()
    labelled, heard = np.full((2, len(cut)), np.nan)
    spans = [
        slice(round(note.onset_s / HOP_S) + _SETTLING_HOPS, round(note.offset_s / HOP_S) + 1)
        for note in line.notes
    ]
    for note, span in zip(line.notes, spans, strict=True):
        labelled[span] = note.pitch
    for index, hop in enumerate(cut):
        analyser.step(hop)
        measure_periodicity(analyser.state[0], 1.0, periodicity.state)
        near = periodicity.values[RECENT] * (abs(BIN_PITCHES - labelled[index]) < _STRAY_SEMITONES)
        if near.max() > _VOICED:
            heard[index] = hz_to_pitch(analyser.refine_hz(pitch_to_hz(BIN_PITCHES[near.argmax()])))
    notes = [_followed(note, heard[span]) for note, span in zip(line.notes, spans, strict=True)]
    return Labelled(line.audio, notes)


def _followed(note: Played, heard: Doubles) -> Played:
    voiced = np.flatnonzero(~np.isnan(heard))
    if len(voiced) < max(3, 0.4 * len(heard)):
        return replace(note, sure=False)
    curve = np.interp(np.arange(-1, voiced[-1] + 1), voiced, heard[voiced])
    pitch = float(np.median(heard[voiced[len(voiced) // 6 :]]))
    offset_s = min(note.offset_s, note.onset_s + (voiced[-1] + _SETTLING_HOPS) * HOP_S)
    return replace(note, pitch=pitch, offset_s=offset_s, bend=curve - pitch)
