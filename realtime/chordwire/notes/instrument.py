"""An instrument preset: its range, how eagerly it decides, its dictionary and networks."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import pydantic
from pydantic import BeforeValidator, Field

from chordwire.errors import ChordwireError
from chordwire.evidence.model import Description, Model, read_model
from chordwire.kernel import Floats, Ints
from chordwire.music.names import parse_note
from chordwire.music.pitch import HIGHEST_PITCH, LOWEST_PITCH, PITCH_COUNT
from chordwire.presets import store
from chordwire.settings import PresetName
from chordwire.spectrum.axis import BIN_COUNT

# Several times what any recipe makes, and still quicker than real time.
_MOST_ATOMS = 8 * PITCH_COUNT

_Pitch = Annotated[
    int,
    Field(ge=LOWEST_PITCH, le=HIGHEST_PITCH),
    BeforeValidator(lambda pitch: parse_note(pitch) if isinstance(pitch, str) else pitch),
]
_Probability = Annotated[float, Field(ge=0.01, le=0.99)]


class InstrumentSettings(store.Document):
    """The YAML side of the preset. docs/reference/presets.md explains each setting."""

    # What `train instrument` plays for practice while it adapts the evidence.
    family: PresetName = "piano"
    model: Description
    low_pitch: _Pitch
    high_pitch: _Pitch
    one_note: bool = False
    narrow_gate: bool = False
    gate_semitones: int = Field(default=1, ge=1, le=12)
    bend_alone: bool = False
    # The evidence weights were trained for this window: change one only with the other.
    onset_window_ms: float = Field(ge=50, le=140)
    start_probability: _Probability = 0.5
    wait_log_odds: float = Field(default=0, ge=-5, le=5)
    deadline_ms: float = Field(default=60, ge=0, le=140)
    latest_ms: float = Field(default=140, ge=30, le=140)
    sure_probability: float = Field(default=0.9, ge=0.01, le=0.9999)
    patience_ms: float = Field(default=30, ge=0, le=140)
    rest_patience_ms: float = Field(default=0, ge=0, le=140)
    late_start_probability: float = Field(default=0.95, ge=0.01, le=0.9999)
    quietest_db: float = Field(default=-40, ge=-70, le=-10)
    softest_playing_db: float = Field(default=-38, ge=-70, le=-10)
    end_probability: _Probability = 0.5
    start_lag_ms: float = Field(default=0, ge=-20, le=20)
    end_lag_ms: float = Field(default=30, ge=-50, le=50)
    hold_ms: float = Field(default=10, ge=0, le=50)
    bridge_dropouts: bool = False
    shortest_repeat_ms: float = Field(default=65, ge=40, le=500)
    talk_probability: _Probability = 0.8
    file_probability: _Probability = 0.4
    file_end_probability: _Probability = 0.5
    treble_velocity_db: float = Field(default=0, ge=-12, le=12)
    pitch_model: str = "pitch"
    prior_weight: float = Field(default=0.2, ge=0, le=1)

    @pydantic.model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.low_pitch > self.high_pitch:
            raise ValueError("low_pitch is above high_pitch")
        return self

    @property
    def narrow_semitones(self) -> int:
        """What the key gate is narrowed to, or 0 where it is wide."""
        return self.gate_semitones * (self.one_note and self.narrow_gate)

    @property
    def keys(self) -> range:
        """The range, counted from the piano's lowest key."""
        return range(self.low_pitch - LOWEST_PITCH, self.high_pitch - LOWEST_PITCH + 1)


@dataclass(frozen=True)
class Instrument:
    """A checked preset. `atoms` holds magnitude spectra, and `atom_pitches` their MIDI numbers."""

    path: Path
    settings: InstrumentSettings
    atoms: Floats
    atom_pitches: Ints
    model: Model

    @property
    def tables(self) -> store.Tables:
        """All its tables, under the names that a preset stores them by."""
        return {"atoms": self.atoms, "atom_pitches": self.atom_pitches} | self.model.tables


def load_instrument(name: str | Path) -> Instrument:
    """Read the instrument with this factory name or YAML path, and check every table."""
    factory = str(name).lower() in store.factory_names("instrument")
    return _load_factory(str(name).lower()) if factory else _load(name)


@cache
def _load_factory(name: str) -> Instrument:
    """Switching presets on stage must not wait for the disk."""
    return _load(name)


def _load(name: str | Path) -> Instrument:
    stored = store.load("instrument", name)
    settings = stored.document(InstrumentSettings)
    atoms = stored.table("atoms", (None, BIN_COUNT))
    pitches = np.rint(stored.table("atom_pitches", (len(atoms),)))
    if not 0 < len(atoms) <= _MOST_ATOMS:
        raise ChordwireError(f"{stored.path}: has {len(atoms)} atoms, not 1 to {_MOST_ATOMS}")
    if atoms.min() < 0:
        raise ChordwireError(f"{stored.path}: 'atoms' holds negative magnitudes")
    if pitches.min() < LOWEST_PITCH or pitches.max() > HIGHEST_PITCH:
        raise ChordwireError(
            f"{stored.path}: 'atom_pitches' must lie from {LOWEST_PITCH} to {HIGHEST_PITCH}"
        )
    model = read_model(stored, settings.model)
    return Instrument(stored.path, settings, atoms, pitches.astype(np.int32), model)
