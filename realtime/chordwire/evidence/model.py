"""An instrument's networks, and how its preset describes and stores them."""

from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pydantic
from pydantic import AfterValidator, Field

from chordwire.errors import ChordwireError
from chordwire.evidence import talk
from chordwire.evidence.matrix import LANES
from chordwire.evidence.network import DENSE_LAYERS, Weights, weight_shapes
from chordwire.evidence.outputs import OUTPUT_COUNT
from chordwire.evidence.stack import GROUPS, feature_count
from chordwire.music.pitch import PITCH_COUNT
from chordwire.presets import store

# Several times what any recipe makes, and still quicker than real time.
_MOST_UNITS = 256
# Trained weights stay below 100. Far larger ones would overflow inside the model.
_LARGEST_VALUE = 1e4


def _known_group(name: str) -> str:
    if name not in GROUPS:
        raise ValueError(f"there are no features named {name!r}: choose from {', '.join(GROUPS)}")
    return name


_Units = Annotated[int, Field(gt=0, le=_MOST_UNITS, multiple_of=LANES)]


class Layers(pydantic.BaseModel):
    """The widths of one network."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)

    dense: list[_Units] = Field(default=[], max_length=len(DENSE_LAYERS))
    recurrent: _Units
    head: _Units


class Description(pydantic.BaseModel):
    """The `model` field of an instrument preset."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)

    hop_ms: Literal[10]  # the only hop that this release steps by
    features: list[Annotated[str, AfterValidator(_known_group)]] = Field(
        min_length=1, max_length=len(GROUPS)
    )
    live: Layers
    hindsight: Layers | None = None
    talk: Layers | None = None

    def shapes(self) -> dict[str, dict[str, tuple[int, int]]]:
        """Return the shapes of the tables of each network."""
        inputs = feature_count(self.features)
        joined = (inputs, *self.live.dense)[-1] + self.live.recurrent
        sides = {
            "live": (inputs, OUTPUT_COUNT, PITCH_COUNT),
            "hindsight": (joined, OUTPUT_COUNT, 1),
            "talk": (talk.FEATURE_COUNT, 1, 1),
        }
        return {
            name: weight_shapes(inputs, each.dense, each.recurrent, each.head, outputs, keys)
            for name, (inputs, outputs, keys) in sides.items()
            if (each := getattr(self, name))
        }

    @pydantic.field_validator("live")
    @classmethod
    def _check_live(cls, live: Layers) -> Layers:
        if not live.dense:
            raise ValueError("the live network needs a dense layer")
        return live


class Model(NamedTuple):
    """`live` reads the groups of `evidence.stack` that `features` names.

    `hindsight` reads what the live network's head read, backwards in time, for whole files. `talk`
    tells speech from music. A preset may lack either, and then it is empty.
    """

    features: tuple[str, ...]
    live: Weights
    hindsight: Weights
    talk: Weights

    @property
    def networks(self) -> dict[str, Weights]:
        """Those that are present, by name."""
        return {name: getattr(self, name) for name in self._fields[1:] if getattr(self, name)}

    @property
    def field(self) -> dict[str, Any]:
        """The `model` field of a preset that holds this model."""
        widths = {
            name: {
                "dense": [weights[layer].shape[1] for layer in DENSE_LAYERS if layer in weights],
                "recurrent": len(weights["recurrent"]),
                "head": weights["head"].shape[1],
            }
            for name, weights in self.networks.items()
        }
        return {"hop_ms": 10, "features": list(self.features)} | widths

    @property
    def tables(self) -> store.Tables:
        """The weights as a preset stores them. Half precision is finer than the products'."""
        return {
            f"{name}_{layer}": table.astype(np.float16)
            for name, weights in self.networks.items()
            for layer, table in weights.items()
        }

    def towards(self, other: "Model", share: float) -> "Model":
        """Return the model that lies `share` of the way to `other`."""
        moved = {
            name: {k: old + share * (other.networks[name][k] - old) for k, old in weights.items()}
            for name, weights in self.networks.items()
        }
        return Model(self.features, *(moved.get(name, {}) for name in self._fields[1:]))


def read_model(stored: store.Stored, description: Description) -> Model:
    """Return the networks that `description` promises, with every table checked."""
    networks = {
        name: {layer: stored.table(f"{name}_{layer}", shape) for layer, shape in shapes.items()}
        for name, shapes in description.shapes().items()
    }
    if any(np.abs(t).max() > _LARGEST_VALUE for each in networks.values() for t in each.values()):
        raise ChordwireError(f"{stored.path}: a network's weight is above {_LARGEST_VALUE:g}")
    return Model(tuple(description.features), *(networks.get(n, {}) for n in Model._fields[1:]))
