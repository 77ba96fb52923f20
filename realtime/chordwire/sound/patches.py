"""The built-in instruments as they are stored: each real note as partials and bands of noise.

This is spectral modelling synthesis (Serra and Smith, 1990). A zone is one recorded note, with an
envelope for each partial and each band. It plays the keys and velocities that are nearest to it.
"""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pydantic
from numpy.typing import NDArray

from chordwire.kernel import Doubles, Floats
from chordwire.presets import store

PARTIALS = 64
# About 1.5 critical bands apart, as the ear hears no finer detail in noise.
BAND_HZ = 229 * (10 ** (np.linspace(2.5, 41, 24) / 21.4) - 1)
BANDS = len(BAND_HZ)
EDGES_HZ = np.r_[20, BAND_HZ, 21_000]
ENVELOPES = PARTIALS + BANDS
# An envelope is straight in decibels between these times, and holds after the last. They are close
# in the attack, and then near enough to follow the beating of a piano's strings.
KNOTS_S = np.r_[0, 0.001, 0.002, 0.004, 0.007, np.linspace(0.23, 1.52, 26) ** 3, 6, 10, 20]
# The noise of a cymbal has a fine spectrum of its own, its colour. Colour 0 is flat.
COLOUR_HZ = np.arange(0.0, 20_000, 4)
# Levels are stored as bytes, in steps below full scale.
STEP_DB = 0.5
FLOOR_DB = -255 * STEP_DB
DRUM_KIT = "drums"


class Patch(pydantic.BaseModel):
    """One instrument."""

    model_config = store.Document.model_config

    programs: list[int]  # General MIDI's, counted from 0
    release_ms: float  # the damper's time constant
    tilt_db: float  # how much brighter the whole range of velocity makes it, in dB an octave
    width: float  # from 0, with all partials in one place, to 1


class SoundSettings(store.Document):
    patches: dict[str, Patch]


class Zones(NamedTuple):
    """Every zone of every patch."""

    patches: dict[str, Patch]
    patch: Floats  # its place in `patches`
    key: Floats
    velocity: Floats
    pan: Floats  # from -1 on the left to 1
    colour: Floats  # its row of `colours_db`
    hz: Floats  # [zone, partial], in tune with A = 440 Hz
    phases: Floats  # [zone, partial], in turns of a sine
    levels_db: Floats  # [zone, knot, envelope], at velocity 127: a partial's peak, a band's RMS
    colours_db: Floats  # [colour, frequency]


def band_shape(band: int, hz: NDArray[np.floating[Any]]) -> Doubles:
    """Return a band's gain at each of `hz`. The powers of all bands sum to 1."""
    gains: Doubles = np.sqrt(np.interp(hz, EDGES_HZ[band : band + 3], (0, 1, 0)))
    return gains


@cache
def load_zones(name: str | Path = "band") -> Zones:
    """Read the tables that `chordwire_training.recipes.sound` fits."""
    stored = store.load("sound", name)
    patch, key, velocity, pan, colour = stored.table("zones", (5, None))
    hz, phases = (stored.table(table, (len(key), PARTIALS)) for table in ("hz", "phases"))
    levels_db = -STEP_DB * stored.table("levels", (len(key), len(KNOTS_S), ENVELOPES))
    colours_db = stored.table("colours", (None, len(COLOUR_HZ)))
    patches = stored.document(SoundSettings).patches
    return Zones(patches, patch, key, velocity, pan, colour, hz, phases, levels_db, colours_db)
