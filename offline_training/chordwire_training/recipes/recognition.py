"""Rebuilds the table that finds a recording's instrument.

    python -m chordwire_training.recipes.recognition DATA

DATA holds `training`, `samples` and `scores`, as for the instrument presets.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np
import optax
from numpy.random import Generator
from scipy.signal import resample_poly

from chordwire.kernel import Floats
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.offline import recognition
from chordwire.offline.recognition import EXCERPT_FRAMES, INSTRUMENTS, KERNEL
from chordwire.presets import store
from chordwire_training.descent import descend
from chordwire_training.recipes.instrument_data import Data
from chordwire_training.recipes.instrument_stock import RECIPES
from chordwire_training.synthesis import rooms
from chordwire_training.synthesis.chance import pick
from chordwire_training.synthesis.players import Part, Stock
from chordwire_training.synthesis.rendering import Studio, render

SEED = 0
TAKES = 400  # of each instrument
TAKE_S = 8.0
STEPS = 2600
BATCH = 36
WIDTHS = (4, 16, 32, 48, 64)
LEARNING_RATE = 0.004
WEIGHT_DECAY = 0.05
LABEL_SMOOTHING = 0.1
# Real playing, and their share of the takes. The rest are synthesised.
RECORDED = {
    "voice": (
        ("singing/singreal*.ogg", "singing/singreal*.ogg", "singing/*.ogg", "pjs/*.ogg"),
        0.8,
    ),
    "solo": (("solo/*.ogg",), 0.2),
    "bass": (("bass/*.ogg",), 0.15),
    "guitar": (("guitar/*.ogg",), 0.45),
    "piano": (("piano/*.ogg",), 0.5),
    "ensemble": (("solo/*.ogg",), 0.15),
}
# Semitones by which a recording is sped up. Few of the singers are as high as a child.
SHIFTS = {"voice": (-2, 6), "solo": (-7, 2), "ensemble": (-17, 1)}
USUAL_SHIFTS = (-2, 2)
MIXED = ("solo", "ensemble")
# With fewer, a rendering is a sound check of lone notes: for the others, and for an ensemble.
FEWEST_NOTES = (5, 20)
SOURCES = [
    "Offered under CC BY-SA 4.0, since some of the recordings are share-alike.",
    "The recordings, notes and sound fonts of the instrument presets, whose files credit them.",
]


def _passage(rng: Generator, recordings: list[Floats], shifts: tuple[int, int]) -> Floats:
    audio, length = pick(rng, recordings), round(TAKE_S * ANALYSIS_RATE_HZ)
    speed = round(50 * 2 ** (rng.uniform(*shifts) / 12))
    needed = length * speed // 50 + 2
    start = rng.integers(max(len(audio) - needed, 1))
    passage = resample_poly(np.resize(audio[start : start + needed], needed), 50, speed)[:length]
    return np.asarray(passage / passage.std(), np.float32)


def _studio(rng: Generator, name: str, data: Data) -> Studio:
    """Return the preset's studio, less what it rehearses of other instruments."""
    recipe, stock = RECIPES[name], data.stock(rng, name)
    timbres = {
        timbre: share
        for timbre, share in stock.timbres.items()
        if ":" in timbre.name  # a sound font's program
        or (timbre.name in recipe.folders and (name in timbre.name or name in MIXED))
    }

    def play(rng: Generator, stock: Stock) -> list[Part]:
        while True:
            parts = recipe.player(rng, stock)
            is_sung = parts[0].timbre is None and not parts[0].wordless
            is_own = is_sung if name == "voice" else parts[0].timbre is not None
            if is_own and (len(parts) > 1) == (name == "ensemble"):
                return parts

    # Every instrument is heard among the same noises, so that none of them tells it.
    around = replace(data.surroundings(name), talk=(), backing=())
    return Studio(play, replace(stock, timbres=timbres), recipe.direct_db, recipe.one_note, around)


def takes_of(rng: Generator, name: str, data: Data) -> Iterator[Floats]:
    """Yield spectrograms of real and synthesised takes, in random rooms."""
    (patterns, share), studio = RECORDED[name], _studio(rng, name, data)
    while True:
        if rng.random() < share:
            voices = rng.integers(3, 5) if name == "ensemble" else 1
            recordings, shifts = data.sounds(pick(rng, patterns)), SHIFTS.get(name, USUAL_SHIFTS)
            dry = np.sum([_passage(rng, recordings, shifts) for _ in range(voices)], axis=0)
            direct_db = pick(rng, (None, *rng.uniform(3, 25, 2)))
            audio = rooms.record(rng, dry, studio.around, direct_db).audio
        else:
            audio, notes, *_ = render(rng, studio)
            onsets_s = [note.onset_s for note in notes]
            if len(notes) < FEWEST_NOTES[name == "ensemble"] or np.ptp(onsets_s) < TAKE_S - 2:
                continue
            audio = audio[round(min(*onsets_s, 1) * ANALYSIS_RATE_HZ) :]
        yield recognition.spectrogram(audio[: round(TAKE_S * ANALYSIS_RATE_HZ)]).astype(np.float16)


def _excerpt(rng: Generator, take: Floats) -> Floats:
    """Return the louder of two excerpts, through another microphone."""
    starts = rng.integers(len(take) - EXCERPT_FRAMES + 1, size=2)
    excerpts = (take[start : start + EXCERPT_FRAMES].astype(np.float32) for start in starts)
    excerpt = max(excerpts, key=lambda each: each[..., 0].max(axis=1).mean())
    bins = excerpt.shape[1]
    excerpt[..., 0] += np.interp(np.arange(bins), np.linspace(0, bins, 9), rng.normal(0, 4, 9))
    return recognition.with_context(excerpt)


def fit(rng: Generator, takes: list[list[Floats]]) -> store.Tables:
    """Return the network's weights, trained on each instrument's spectrograms."""
    weights = {"head": np.zeros((2 * WIDTHS[-1], len(takes))), "head_bias": np.zeros(len(takes))}
    for layer in range(recognition.LAYERS):
        inputs, outputs = KERNEL**2 * WIDTHS[layer], WIDTHS[layer + 1]
        weights[f"kernel{layer}"] = rng.normal(0, np.sqrt(2 / inputs), (inputs, outputs))
        weights[f"bias{layer}"] = np.zeros(outputs)
    labels = np.arange(BATCH) % len(takes)
    targets = optax.smooth_labels(jnp.eye(len(takes))[labels], LABEL_SMOOTHING)

    def loss(weights: Any, pictures: Any) -> Any:
        logits = recognition.scores(weights, pictures, jnp)
        return optax.softmax_cross_entropy(logits, targets).mean()

    batches = (
        (np.array([_excerpt(rng, pick(rng, takes[label])) for label in labels]),) for _ in count()
    )
    return descend(weights, loss, batches, STEPS, LEARNING_RATE, WEIGHT_DECAY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/sounds/sf2"))
    parser.add_argument("--work", type=Path, default=Path("build/instruments"), help="for a cache")
    factory = store.locate("recognition", "recognition")
    parser.add_argument("-o", "--output", type=Path, default=factory)
    arguments = parser.parse_args()
    data = Data(arguments.data, arguments.fonts, arguments.work)
    takes = [
        list(islice(takes_of(np.random.default_rng([SEED, index]), name, data), TAKES))
        for index, name in enumerate(INSTRUMENTS)
    ]
    fields = {"description": f"Tells apart {', '.join(INSTRUMENTS)}", "sources": SOURCES}
    store.save("recognition", arguments.output, fields, fit(np.random.default_rng(SEED), takes))


if __name__ == "__main__":
    main()
