"""Trains the network that tells talk from music, which every factory instrument shares."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from chordwire.evidence import talk
from chordwire.evidence.frame import PERIODICITY
from chordwire.evidence.network import Weights, padded, weight_shapes
from chordwire.kernel import Floats, Ints
from chordwire.music.rates import ANALYSIS_RATE_HZ, HOP_S
from chordwire_training import features
from chordwire_training.evidence.fit import blank_weights, trimmed, whitening
from chordwire_training.evidence.gradients import Unrolled
from chordwire_training.evidence.optimiser import Optimiser, rate_share
from chordwire_training.recipes.instrument_data import Data
from chordwire_training.recipes.instrument_stock import RECIPES
from chordwire_training.synthesis import dictionaries, lines, rooms, singer
from chordwire_training.synthesis.chance import log_uniform, wander
from chordwire_training.synthesis.players import Stock
from chordwire_training.synthesis.remix import Labelled
from chordwire_training.synthesis.rendering import RENDERING_S, Studio, after_silence, render
from chordwire_training.synthesis.sampler import Played

_SEED = 2028
_DENSE, _RECURRENT, _HEAD = (96,), 64, 16
_TALK_RENDERINGS = 800
# The synthetic singer both patters through quick songs and speaks, so that only the melody of
# speech, and not the voice, tells the two apart.
_PATTER_RENDERINGS = 420
_SYLLABLE_S = (0.11, 0.22)
_GLIDE_TICK_SAMPLES = 80
# Renderings of each instrument, and the recordings that half of them are remixed from.
_MUSIC = {
    "voice": (800, ("pjs/*[05].ogg", "singing/*.ogg", "singing/[sv]*.ogg", "singing/[sv]*.ogg")),
    "solo": (130, ("solo/*.ogg",)),
    "guitar": (130, ("guitar/*.ogg",)),
    "piano": (80, ("piano/*_1.ogg",)),
    "bass": (40, ("bass/*.ogg",)),
    "ensemble": (40, ()),
}
_RECORDED_SHARE = 0.6
_STEP_S = talk.STEP_HOPS * HOP_S
_STEPS, _RATE, _ROWS, _CROP_STEPS = 5000, 0.004, 64, 128
# With shorter stretches the network learns to change its mind at one half-spoken word.
_SHORTEST_STRETCH_S = 4.0
# Streams begin often enough for the network to learn how to start.
_FRESH_SHARE = 0.15
# An answer is asked for where the sound is within 21 dB of the reference.
_LOUDNESS, _LEAST_LOUDNESS = PERIODICITY - 2, 0.7
# To swallow a song is worse than to let a few words through.
_MUSIC_WEIGHT = 1.3
# Dropping features at random keeps the network from knowing its few speakers by heart.
_DROPPED_SHARE = 0.1


def _described(audio: Floats, dictionary: dictionaries.Dictionary, label: float) -> Floats:
    """Return [step, feature], and in one more column the label: 1 for talk, or NaN for none."""
    frames = features.frames(audio, *dictionary).values[:: talk.STEP_HOPS]
    values = frames * np.float32(1 / features.FRAME_STEPS)
    rows, history = np.zeros((len(frames), talk.FEATURE_COUNT + 1), np.float32), talk.new_history()
    for step, (frame, row) in enumerate(zip(values, rows, strict=True)):
        talk.describe(frame, step, history, row)
    rows[:, -1] = np.where(values[:, _LOUDNESS] > _LEAST_LOUDNESS, label, np.nan)
    return rows


def _studio(rng: Generator, data: Data, name: str) -> Studio:
    recipe, sounds = RECIPES[name], [s for pattern in _MUSIC[name][1] for s in data.sounds(pattern)]
    stock = Stock(recipe.span, {make(rng, recipe.span): 1 for make in [*recipe.inventors] * 3})
    whole = [Labelled(s, [Played(0, len(s) / ANALYSIS_RATE_HZ, 60, sure=False)]) for s in sounds]
    around = data.surroundings(name)
    return Studio(recipe.player, stock, recipe.direct_db, True, around, whole, _RECORDED_SHARE)


def _patter(rng: Generator, *, spoken: bool) -> Floats:
    """Return a quick song with words, or if `spoken` one on no scale whose pitch never rests."""
    lowest, dry = int(rng.integers(40, 62)), np.zeros(12 * ANALYSIS_RATE_HZ, np.float32)
    notes = lines.melody(rng, (lowest, lowest + 12), 10.5, log_uniform(rng, *_SYLLABLE_S))
    notes = [note for note in notes if note.offset_s < 11.5]
    for note in notes * spoken:
        note.pitch = lowest + 3 + rng.normal(0, 1.5)
        note.offset_s = min(note.offset_s, note.onset_s + rng.uniform(0.1, 0.3))
    singer.sing(rng, notes, dry)
    ticks = round(RENDERING_S * ANALYSIS_RATE_HZ / _GLIDE_TICK_SAMPLES)
    glides = spoken * rng.uniform(1.3, 3) * wander(rng, ticks, rng.uniform(8, 20))
    places = np.cumsum(np.repeat(2 ** (glides / 12), _GLIDE_TICK_SAMPLES))
    return np.asarray(np.interp(places, np.arange(len(dry)), dry), np.float32)


def _gather(rng: Generator, data: Data) -> Floats:
    """Return [rendering, step, column]."""
    dictionary, around, found = (
        dictionaries.generic((60, 60), (1.0,)),
        data.surroundings("solo"),
        [],
    )
    length, quiet = round(RENDERING_S * ANALYSIS_RATE_HZ), replace(around, talk=())
    for index in range(_TALK_RENDERINGS + 2 * _PATTER_RENDERINGS):
        real, spoken = index < _TALK_RENDERINGS, index < _TALK_RENDERINGS + _PATTER_RENDERINGS
        dry = rooms.talking(rng, around, length) if real else _patter(rng, spoken=spoken)
        direct_db = rng.uniform(-4, 24) if rng.random() < 0.7 else None
        recorded = rooms.record(rng, dry.astype(np.float32), around if real else quiet, direct_db)
        # The music begins so, and silence must be no sign of it.
        found.append(_described(after_silence(recorded.audio), dictionary, spoken))
    for name, (count, _) in _MUSIC.items():
        studio = replace(_studio(rng, data, name), hears_talk=True)
        for _ in range(count):
            rendering = render(rng, studio)
            rows, played = _described(rendering.audio, dictionary, 0), not rendering.notes
            silent = np.full(len(rows), not played)  # a noise by itself is no talk either
            for note in rendering.notes:
                silent[round(note.onset_s / _STEP_S) : round(note.offset_s / _STEP_S)] = False
            rows[silent, -1] = np.nan
            found.append(rows)
    return np.array(found)


def _stream(rng: Generator, renderings: int, steps: int) -> Iterator[Ints]:
    """Yield crops of a stream that goes back and forth between talk and music."""
    places = np.zeros(0, np.int32)
    while True:
        while len(places) < _CROP_STEPS:
            length = int(rng.integers(round(_SHORTEST_STRETCH_S / _STEP_S), steps + 1))
            start = rng.integers(renderings) * steps + rng.integers(2) * (steps - length)
            places = np.append(places, start + np.arange(length, dtype=np.int32))
        yield places[:_CROP_STEPS]
        places = places[_CROP_STEPS:]


def _fit(rng: Generator, described: Floats) -> Weights:
    start = blank_weights(rng, weight_shapes(talk.FEATURE_COUNT, _DENSE, _RECURRENT, _HEAD, 1))
    weights, labels = padded(start), described[..., -1].ravel()
    inputs = described.reshape(len(labels), -1)[:, :-1]
    inputs = np.pad(inputs, ((0, 0), (0, len(weights["dense0"]) - talk.FEATURE_COUNT)))
    # One network serves every dictionary, so it must not read what they make of the sound.
    inputs[:, talk.SALIENCES] = 0
    centre, whiten = whitening(inputs[::37])
    network, optimiser = (
        Unrolled(weights, _CROP_STEPS, _ROWS),
        Optimiser(weights, {"dense0": whiten}),
    )
    streams = [_stream(rng, *described.shape[:2]) for _ in range(_ROWS)]
    memory = np.zeros((_ROWS, _RECURRENT), np.float32)
    for step in range(1, _STEPS + 1):
        places = np.array([next(stream) for stream in streams]).T
        memory[rng.random(_ROWS) < _FRESH_SHARE] = 0
        kept = rng.random((_ROWS, len(centre))) > _DROPPED_SHARE * (step < 0.9 * _STEPS)
        network.load(weights)
        said = network.run(((inputs[places] - centre) * kept).reshape(places.size, -1), memory)
        wanted, slopes = labels[places.ravel()], np.zeros_like(said)
        errors = np.nan_to_num(0.5 + 0.5 * np.tanh(said[:, 0] / 2) - wanted)
        slopes[:, 0] = errors * np.where(wanted == 0, _MUSIC_WEIGHT, 1)
        network.run_back(slopes)
        optimiser.step(network.slopes, _RATE * rate_share(step, _STEPS))
    weights["dense0"][talk.SALIENCES] = 0
    return trimmed(weights, start, centre)


def train_talk(data: Data) -> Weights:
    """Return the network, from `data.work` if it has been trained before."""
    if not (path := data.work / "talk.npz").is_file():
        rng = np.random.default_rng(_SEED)
        np.savez(path, allow_pickle=False, **_fit(rng, _gather(rng, data)))
    with np.load(path) as tables:
        return dict(tables)
