"""The trunk: one model of all the instruments, from which each factory preset is trained on."""

import math
import time
from pathlib import Path

import numpy as np

from chordwire.evidence.model import Model
from chordwire.evidence.network import weight_shapes
from chordwire.evidence.outputs import OUTPUT_COUNT
from chordwire.evidence.stack import GROUPS, feature_count
from chordwire.music.pitch import PITCH_COUNT
from chordwire_training.evidence.examples import of_instrument
from chordwire_training.evidence.fit import Report, Schedule, blank_weights, fit
from chordwire_training.evidence.rehearsal import mixed, rehearse
from chordwire_training.recipes.instrument_data import Data
from chordwire_training.recipes.instrument_stock import RECIPES

SEED = 2027
_FEATURES = tuple(GROUPS)
_DENSE, _RECURRENT, _HEAD = (160, 96), 96, 48
_HINDSIGHT_RECURRENT = 64
# A blank network gives no context worth reading, so it first learns a little without any.
_WARM_UP = Schedule(400, 0.01, steps_a_rendering=math.inf, first_renderings=60)
_SCHEDULE = Schedule(18_000, 0.006)
_CHECKPOINT_STEPS = 1000


def checkpoints(name: str, data: Data) -> Report:
    """Return a report that prints the error and saves the model now and then."""

    def report(step: int, error: float, model: Model) -> None:
        if step % _CHECKPOINT_STEPS == 0:
            print(f"{name}: step {step}, {time.process_time():.0f} s, {error=:.3f}", flush=True)
            save_model(data.work / f"{name} so far.npz", model)

    return report


def save_model(path: Path, model: Model) -> None:
    """Keep a model between the stages of a recipe."""
    networks = {part: getattr(model, part) for part in Model._fields[1:]}
    tables = {f"{part}.{name}": t for part, each in networks.items() for name, t in each.items()}
    np.savez(path, allow_pickle=False, **tables)


def load_model(path: Path) -> Model:
    """Read what `save_model` kept."""
    model = Model(_FEATURES, {}, {}, {})
    with np.load(path) as tables:
        for name, table in tables.items():
            part, _, layer = name.partition(".")
            getattr(model, part)[layer] = table
    return model


def _before(group: str) -> tuple[str, ...]:
    return _FEATURES[: _FEATURES.index(group)]


def _reading(model: Model, features: tuple[str, ...]) -> Model:
    """Return `model` with its last groups of features cut off, or with more that weigh nothing."""
    count = feature_count(features)
    first = np.pad(model.live["dense0"], ((0, count), (0, 0)))[:count]
    return model._replace(features=features, live=model.live | {"dense0": first})


def branch(trunk: Model, name: str) -> Model:
    """Return the trunk for one instrument. Where a singer will go next is the pitch model's job."""
    model = of_instrument(trunk, list(RECIPES).index(name))
    return _reading(model, _before("repeats")) if name == "voice" else model


def train_trunk(data: Data) -> Model:
    """Return the trunk, from `data.work` if it has been trained before."""
    if (path := data.work / "trunk.npz").is_file():
        return load_model(path)
    rng, sources = np.random.default_rng(SEED), {}
    for index, (name, recipe) in enumerate(RECIPES.items()):
        examples = rehearse(rng, *data.studio(rng, name), recipe.window_s, index)
        sources[examples] = recipe.trunk_share
    examples, report = mixed(rng, sources), checkpoints("trunk", data)
    inputs, keys = feature_count(_before("context")), len(RECIPES) * PITCH_COUNT
    live = weight_shapes(inputs, _DENSE, _RECURRENT, _HEAD, OUTPUT_COUNT, keys)
    joined = _DENSE[-1] + _RECURRENT
    hindsight = weight_shapes(joined, (), _HINDSIGHT_RECURRENT, _HEAD, OUTPUT_COUNT)
    trunk = Model(_before("context"), blank_weights(rng, live), blank_weights(rng, hindsight), {})
    trunk = fit(rng, trunk, examples, _WARM_UP, report, blank=True)
    trunk = fit(rng, _reading(trunk, _FEATURES), examples, _SCHEDULE, report)
    save_model(path, trunk)
    return trunk
