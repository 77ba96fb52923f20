"""Recorded timbres: folders of single notes, and programs of General MIDI sound fonts."""

import csv
import re
from dataclasses import dataclass, replace
from pathlib import Path

import mido
import numpy as np
import soundfile
from scipy import signal
from scipy.ndimage import uniform_filter1d

from chordwire.errors import ChordwireError
from chordwire.kernel import Floats
from chordwire.music.midi import ALL_SOUND_OFF
from chordwire.music.pitch import pitch_to_hz
from chordwire.spectrum.analyser import Analyser
from chordwire_training.features import hops
from chordwire_training.fluidsynth import render

SAMPLE_RATE_HZ = 22_050
# Below the analysis rate's 8 kHz, with room to transpose up a tone before anything folds back.
_ANTI_ALIAS = signal.butter(8, 7_000, fs=SAMPLE_RATE_HZ, output="sos")

# As Debian's fluid-soundfont-gm, musescore-general-soundfont-lossless and timgm6mb-soundfont
# install them.
FONTS = ("FluidR3_GM.sf2", "MuseScore_General_Full.sf2", "TimGM6mb.sf2")
_FONT_HOLD_S = 3.0
_FONT_SLOT_S = 3.25
_FONT_STEP_SEMITONES = 3
_FONT_VELOCITIES = (45, 100)
_NOTE_FILE = re.compile(r"(\d+)(?:_v(\d+)r\d+)?\.(?:flac|ogg)")


@dataclass(frozen=True)
class Sample:
    """One note that starts at its first sample and has an RMS of 1 where it is loudest."""

    pitch: float
    audio: Floats
    strength: float = 1.0  # from 0 for the softest layer to 1


@dataclass(frozen=True, eq=False)
class Timbre:
    """An instrument that the sampler can play."""

    name: str
    samples: list[Sample]
    electronic: bool = False
    plain: bool = False  # played with no change of colour from note to note

    @property
    def span(self) -> tuple[int, int]:
        """The lowest and highest pitch that it can be stretched to."""
        pitches = [sample.pitch for sample in self.samples]
        return round(min(pitches)) - 4, round(max(pitches)) + 4


def make_sample(pitch: float, audio: Floats, strength: float = 1.0) -> Sample:
    """Cut a recording to start where it reaches a seventh of its attack, and level it."""
    audio = signal.sosfilt(_ANTI_ALIAS, audio)
    attack = np.abs(audio[: SAMPLE_RATE_HZ // 3])
    start = max(int(np.argmax(attack > attack.max() / 7)) - SAMPLE_RATE_HZ // 1000, 0)
    power = uniform_filter1d(audio[start : start + SAMPLE_RATE_HZ // 2] ** 2, SAMPLE_RATE_HZ // 20)
    return Sample(pitch, (audio[start:] / np.sqrt(power.max())).astype(np.float32), strength)


def _retuned(sample: Sample) -> Sample:
    """Replace the nominal pitch by the measured one: some recordings are 30 cents out."""
    analyser, nominal_hz, found_hz = Analyser(), pitch_to_hz(sample.pitch), []
    for hop in hops(sample.audio[: SAMPLE_RATE_HZ * 2 // 3] / np.float32(8), SAMPLE_RATE_HZ):
        analyser.step(hop)
        found_hz.append(analyser.refine_hz(nominal_hz))
    error = 12 * np.log2(np.median(found_hz[len(found_hz) // 4 :]) / nominal_hz)
    return replace(sample, pitch=sample.pitch + float(error))


def folder_timbre(folder: Path) -> Timbre:
    """Read notes named like `60.flac`, or `60_v2r1.ogg` for a layer and a take of it.

    A `pitches.csv` may give the pitch of each. Pianos keep their stretched tuning.
    """
    names = {path: _NOTE_FILE.fullmatch(path.name) for path in sorted(folder.glob("*"))}
    layers = {path: (int(n[1]), int(n[2] or 1)) for path, n in names.items() if n}
    pitches = {}
    if (table := folder / "pitches.csv").is_file():
        pitches = dict(csv.reader(table.read_text("utf-8").splitlines()))
    samples, loudest = [], max((layer for _, layer in layers.values()), default=1)
    for path, (pitch, layer) in layers.items():
        audio, rate_hz = soundfile.read(path, dtype="float32")
        audio = signal.resample_poly(audio, SAMPLE_RATE_HZ, rate_hz)
        strength = (layer - 1) / (loudest - 1) if loudest > 1 else 1.0
        sample = make_sample(float(pitches.get(path.stem, pitch)), audio, strength)
        samples.append(sample if "piano" in folder.name else _retuned(sample))
    if not samples:
        raise ChordwireError(f"{folder} holds no single notes named like 60.flac")
    return Timbre(folder.name, samples)


def font_timbres(font: Path, programs: dict[int, tuple[int, int]]) -> list[Timbre]:
    """Render each program (counted from 0) over its range of pitches, with FluidSynth."""
    slots = [
        (program, pitch, velocity)
        for program, (low, high) in programs.items()
        for layer, velocity in enumerate(_FONT_VELOCITIES)
        for pitch in range(low + layer, high + 1, _FONT_STEP_SEMITONES)
    ]
    ticks_per_s = 2 * mido.MidiFile().ticks_per_beat
    hold, rest = (
        round(_FONT_HOLD_S * ticks_per_s),
        round((_FONT_SLOT_S - _FONT_HOLD_S) * ticks_per_s),
    )
    track = mido.MidiTrack()
    for program, pitch, velocity in slots:
        track.append(mido.Message("program_change", program=program))
        track.append(mido.Message("note_on", note=pitch, velocity=velocity))
        track.append(mido.Message("control_change", control=ALL_SOUND_OFF, time=hold))
        track.append(mido.Message("note_off", note=pitch, time=rest))
    audio = render(font, mido.MidiFile(tracks=[track]).save, SAMPLE_RATE_HZ)[:, 0]
    found: dict[int, list[Sample]] = {program: [] for program in programs}
    for slot, (program, pitch, velocity) in enumerate(slots):
        start = round(slot * _FONT_SLOT_S * SAMPLE_RATE_HZ)
        note = audio[start : start + round(_FONT_HOLD_S * SAMPLE_RATE_HZ)]
        if np.abs(note).max() > 1e-4:  # some programs are silent at the ends of the range
            found[program].append(make_sample(pitch, note, velocity / max(_FONT_VELOCITIES)))
    return [Timbre(f"{font.stem}:{program}", samples) for program, samples in found.items()]
