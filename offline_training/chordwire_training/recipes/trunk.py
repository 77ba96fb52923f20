"""The trunk: one model of all the instruments, from which each factory preset is trained on."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from chordwire.evidence.model import Model
from chordwire.evidence.network import weight_shapes
from chordwire.evidence.outputs import OUTPUT_COUNT
from chordwire.evidence.stack import GROUPS, feature_count
from chordwire.kernel import Doubles
from chordwire.music.pitch import PITCH_COUNT
from chordwire_training.evidence.examples import Pool
from chordwire_training.evidence.fit import BATCH_ROWS, Report, blank_weights, fit
from chordwire_training.evidence.rehearsal import mixed, rehearse
from chordwire_training.recipes.instrument_data import Data
from chordwire_training.recipes.instrument_stock import RECIPES

SEED = 2027
_FEATURES = tuple(GROUPS)
_DENSE, _RECURRENT, _HEAD = (160, 96), 96, 32
_HINDSIGHT_RECURRENT = 64
_STEPS = 22_000
_RATE = 0.005
# New renderings replace the old ones before the model can learn them by heart.
POOL_SLOTS = 400
FIRST_RENDERINGS = 80
STEPS_A_RENDERING = 4.0
_CHECKPOINT_STEPS = 500


def checkpoints(name: str, save: Callable[[Model], None]) -> Report:
    """Return a report that prints the errors and saves the model now and then."""

    def report(step: int, errors: Doubles, model: Model) -> None:
        if step % _CHECKPOINT_STEPS == 0:
            shown = np.round(1000 * errors.ravel(), 2).tolist()
            print(f"{name}: step {step}, {time.process_time():.0f} s, errors {shown}", flush=True)
            save(model)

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


def branch(trunk: Model, name: str) -> Model:
    """Return the trunk with the key biases of one instrument."""
    biases = np.split(trunk.live["dense0_bias"], len(RECIPES))[list(RECIPES).index(name)]
    return trunk._replace(live=trunk.live | {"dense0_bias": biases})


def train_trunk(data: Data) -> Model:
    """Return the trunk, from `data.work` if it has been trained before."""
    if (path := data.work / "trunk.npz").is_file():
        return load_model(path)
    rng, sources = np.random.default_rng(SEED), {}
    for index, (name, recipe) in enumerate(RECIPES.items()):
        examples = rehearse(rng, *data.studio(rng, name), recipe.window_s, index)
        sources[examples] = recipe.trunk_share
    pool = Pool(rng, POOL_SLOTS)
    batches = pool.batches(BATCH_ROWS, mixed(rng, sources), FIRST_RENDERINGS, STEPS_A_RENDERING)
    inputs, keys = feature_count(_FEATURES), len(RECIPES) * PITCH_COUNT
    live = weight_shapes(inputs, _DENSE, _RECURRENT, _HEAD, OUTPUT_COUNT, keys)
    joined = _DENSE[-1] + _RECURRENT
    hindsight = weight_shapes(joined, (), _HINDSIGHT_RECURRENT, _HEAD, OUTPUT_COUNT)
    start = Model(_FEATURES, blank_weights(rng, live), blank_weights(rng, hindsight), {})
    report = checkpoints("trunk", lambda model: save_model(data.work / "trunk so far.npz", model))
    trunk = fit(start, pool, batches, steps=_STEPS, rate=_RATE, report=report, blank=True)
    save_model(path, trunk)
    return trunk
