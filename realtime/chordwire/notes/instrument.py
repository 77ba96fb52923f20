"""An instrument preset: its range, how eagerly it decides, its dictionary and evidence weights."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import pydantic
from pydantic import BeforeValidator, Field

from chordwire.errors import ChordwireError
from chordwire.evidence.network import OUTPUT_COUNT, TILE_COLUMNS, Weights
from chordwire.evidence.taps import TAP_COUNT
from chordwire.kernel import Floats, Ints
from chordwire.music.names import parse_note
from chordwire.music.pitch import HIGHEST_PITCH, LOWEST_PITCH, PITCH_COUNT
from chordwire.presets import store
from chordwire.settings import PresetName
from chordwire.spectrum.axis import BIN_COUNT

# Several times what any recipe makes, and still quicker than real time.
_MOST_ATOMS = 8 * PITCH_COUNT
_MOST_UNITS = 256
# Trained weights stay below 100. Far larger ones would overflow inside the model.
_LARGEST_VALUE = 1e4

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
    low_pitch: _Pitch
    high_pitch: _Pitch
    one_note: bool = False
    # The evidence weights were trained for this window: change one only with the other.
    onset_window_ms: float = Field(ge=50, le=140)
    start_probability: _Probability = 0.5
    deadline_ms: float = Field(default=60, ge=0, le=140)
    latest_ms: float = Field(default=140, ge=30, le=140)
    sure_probability: _Probability = 0.9
    patience_ms: float = Field(default=30, ge=0, le=140)
    late_start_probability: _Probability = 0.95
    quietest_db: float = Field(default=-40, ge=-70, le=-10)
    end_probability: _Probability = 0.5
    end_lag_ms: float = Field(default=30, ge=-50, le=50)
    hold_ms: float = Field(default=10, ge=0, le=50)
    bridge_dropouts: bool = False
    shortest_repeat_ms: float = Field(default=65, ge=40, le=500)
    treble_velocity_db: float = Field(default=0, ge=-12, le=12)
    pitch_model: str = "pitch"
    prior_weight: float = Field(default=0.2, ge=0, le=1)

    @pydantic.model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.low_pitch > self.high_pitch:
            raise ValueError("low_pitch is above high_pitch")
        return self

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
    weights: Weights


def evidence_tables(weights: Weights) -> store.Tables:
    """Return `weights` under the names that a preset stores them by."""
    return {f"evidence_{name}": table for name, table in weights._asdict().items()}


def _read_weights(stored: store.Stored) -> Weights:
    dense = stored.table("evidence_taps", (TAP_COUNT, None)).shape[1]
    units = len(stored.table("evidence_recurrent", (None, None)))
    head = len(stored.table("evidence_head_bias", (None,)))
    if any(width % TILE_COLUMNS or not 0 < width <= _MOST_UNITS for width in (dense, units, head)):
        raise ChordwireError(
            f"{stored.path}: the evidence layers have {dense}, {units} and {head} units; "
            f"each needs a multiple of {TILE_COLUMNS}, up to {_MOST_UNITS}"
        )
    shapes = {
        "taps": (TAP_COUNT, dense),
        "key_bias": (PITCH_COUNT, dense),
        "gates": (dense, 3 * units),
        "gate_bias": (3 * units,),
        "recurrent": (units, 3 * units),
        "head": (dense + units, head),
        "head_bias": (head,),
        "output": (head, OUTPUT_COUNT),
        "output_bias": (OUTPUT_COUNT,),
    }
    weights = Weights(**{k: stored.table(f"evidence_{k}", shape) for k, shape in shapes.items()})
    if max(np.abs(table).max() for table in weights) > _LARGEST_VALUE:
        raise ChordwireError(f"{stored.path}: an evidence weight is above {_LARGEST_VALUE:g}")
    return weights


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
    return Instrument(stored.path, settings, atoms, pitches.astype(np.int32), _read_weights(stored))
