"""The pitch model as it is stored: a weight and a table for each submodel, and a chord bigram."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from chordwire.errors import ChordwireError
from chordwire.kernel import Floats
from chordwire.music.rates import HOP_S
from chordwire.notes.submodels import CHORD_COUNT, TABLE_ROWS, Duration, no_submodel
from chordwire.presets import store

Interpolation = Literal["log-linear", "linear"]

BIGRAM = "chord_bigram"
# Fitted weights stay near 1. Far larger ones would only overflow.
LARGEST_WEIGHT = 8.0
# No table may rule anything out: at 100 frames a second this is once in a day, for each pitch.
LEAST_PROBABILITY = 1e-7

_Weight = Annotated[float, Field(ge=-LARGEST_WEIGHT, le=LARGEST_WEIGHT)]


class _Document(store.Document):
    frame_s: float
    interpolation: Interpolation = "log-linear"
    submodels: dict[str, _Weight] = Field(min_length=1)


@dataclass(frozen=True)
class PitchModel:
    """`weights` names the submodels in use, and `tables[name][row]` is the chance of sounding.

    The duration table is always there, as the reference that the live filter compares with.
    `tables[BIGRAM][mode, 12 * next mode + interval]` is the chance of each next chord.
    """

    weights: Mapping[str, float]
    tables: Mapping[str, Floats]
    interpolation: Interpolation = "log-linear"


def load_pitch_model(name: str | Path) -> PitchModel:
    """Read and check a pitch model, by its factory name or its YAML file."""
    stored = store.load("pitch-model", name)
    document = stored.document(_Document)
    weights, fault = document.submodels, None
    if unknown := sorted(weights.keys() - TABLE_ROWS.keys()):
        fault = no_submodel(unknown[0])
    elif not np.isclose(document.frame_s, HOP_S):
        fault = f"it is counted for frames of {document.frame_s} s, not {HOP_S} s: train it again"
    elif document.interpolation == "linear" and (
        min(weights.values()) < 0 or not any(weights.values())
    ):
        fault = "linear weights cannot be negative, or all zero"
    if fault:
        raise ChordwireError(f"{stored.path}: {fault}")
    shapes = {name: (TABLE_ROWS[name],) for name in (*weights, Duration.name)}
    tables = {}
    for table, shape in {**shapes, BIGRAM: (2, CHORD_COUNT)}.items():
        values = stored.table(table, shape)
        if values.min() < 0 or values.max() > 1:
            raise ChordwireError(
                f"{stored.path}: {table!r} holds values that are not probabilities"
            )
        tables[table] = values.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    tables[BIGRAM] /= tables[BIGRAM].sum(axis=1, keepdims=True)
    return PitchModel(weights, tables, document.interpolation)


def save_pitch_model(
    path: Path, model: PitchModel, *, description: str = "", sources: tuple[str, ...] = ()
) -> None:
    """Write a model whose tables were counted at the engine's hop."""
    document = _Document(
        description=description,
        sources=list(sources),
        frame_s=HOP_S,
        interpolation=model.interpolation,
        submodels={name: round(weight, 4) for name, weight in model.weights.items()},
    )
    store.save("pitch-model", path, document.model_dump(), dict(model.tables))
