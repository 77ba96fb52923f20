import numpy as np
import pytest

from chordwire.evidence import frame as places
from chordwire.evidence.estimator import Estimator, Keyboard, weigh_keys
from chordwire.evidence.gating import gate_for
from chordwire.evidence.network import Network, padded, weight_shapes
from chordwire.evidence.outputs import AGE, FIRE, ONSET, SOUNDING
from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.notes.instrument import load_instrument
from chordwire_training import features
from chordwire_training.evidence import adapt, losses, targets
from chordwire_training.evidence.examples import BLOCK_HOPS, Crops, Example, Pool
from chordwire_training.evidence.fit import Schedule, blank_weights
from chordwire_training.evidence.gradients import Unrolled
from chordwire_training.instrument.clip import Clip
from chordwire_training.synthesis.rendering import RENDERING_S, Rendering
from chordwire_training.synthesis.sampler import Played
from support.sounds import line, pluck

RATE = ANALYSIS_RATE_HZ
HOPS, ROWS = 12, 8


def plainly(weights, inputs):
    """The network in double precision, for [hop, row, input]."""

    def squash(x):
        return x / np.sqrt(1 + x * x)

    def layer(name, x):
        return x @ weights[name] + weights[f"{name}_bias"]

    dense = np.maximum(layer("dense1", np.maximum(layer("dense0", inputs), 0)), 0)
    states = [np.zeros((ROWS, len(weights["recurrent"])))]
    for gates in layer("gates", dense):
        new, old = np.split(gates, 3, 1), np.split(states[-1] @ weights["recurrent"], 3, 1)
        reset, keep = (0.5 + 0.5 * squash(new[gate] + old[gate]) for gate in (0, 1))
        states.append(keep * states[-1] + (1 - keep) * squash(new[2] + reset * old[2]))
    return layer("output", np.maximum(layer("head", np.dstack([dense, states[1:]])), 0))


@pytest.fixture
def small():
    rng = np.random.default_rng(0)
    weights = padded(blank_weights(rng, weight_shapes(64, (48, 32), 16, 16, 6)))
    return weights, rng.normal(size=(HOPS, ROWS, 64)).astype(np.float32)


def test_the_engine_and_the_trainer_compute_the_same_network(small):
    weights, inputs = small
    network, engine = Network(weights, ROWS), []
    for hop in inputs:
        network.inputs[:] = hop
        network.step(np.arange(ROWS, dtype=np.int32))
        engine.append(network.outputs.copy())
    memory = np.zeros((ROWS, 16), np.float32)
    trainer = Unrolled(weights, HOPS, ROWS).run(inputs.reshape(-1, 64), memory)
    np.testing.assert_allclose(engine, plainly(weights, inputs), atol=0.02)
    np.testing.assert_allclose(engine, trainer.reshape(HOPS, ROWS, -1), atol=0.005)


def test_the_slopes_are_those_of_finite_differences(small):
    weights, inputs = small
    unrolled = Unrolled(weights, HOPS, ROWS)
    said = unrolled.run(inputs.reshape(-1, 64), np.zeros((ROWS, 16), np.float32))
    prices = np.random.default_rng(1).normal(size=said.shape).astype(np.float32)
    unrolled.run_back(prices.copy())
    for name, slope in unrolled.slopes.items():
        moved = weights | {name: weights[name] + 1e-7 * slope.astype(float)}
        rise = (
            plainly(moved, inputs.astype(float)) - plainly(weights, inputs.astype(float))
        ).ravel()
        assert rise @ prices.ravel() / 1e-7 == pytest.approx((slope**2).sum(), rel=0.05), name


def marked(notes, hops=100):
    table = np.zeros((hops, PITCH_COUNT, targets.TARGET_COUNT), np.int16)
    targets.mark(table, notes, None, np.zeros(hops, np.float32), 0.1, one_note=False)
    return table


def test_a_note_is_labelled_at_its_key_and_time():
    table = marked([Played(0.2, 0.6, 45)]) / targets.TARGET_STEPS
    key = table[:, 45 - LOWEST_PITCH]
    assert np.flatnonzero(key[:, ONSET] == 1).tolist() == list(range(21, 30))
    assert np.flatnonzero(key[:, SOUNDING] == 1).tolist() == list(range(21, 61))
    assert key[24, AGE] == pytest.approx(0.5, abs=0.01)
    assert key[:, targets.PAST_ONSET].argmax() == 22
    assert not np.delete(table, 45 - LOWEST_PITCH, axis=1)[:, :, [ONSET, SOUNDING]].any()


def test_a_bent_note_sounds_where_it_is_and_starts_once():
    table = marked([Played(0.1, 0.9, 60, bend=np.linspace(0, 2, 40))])
    assert table[[15, 32, 70], :, SOUNDING].argmax(axis=1).tolist() == [39, 40, 41]
    assert np.flatnonzero(table[:, :, ONSET].max(axis=0) > 0).tolist() == [39]


def test_firing_early_is_worth_little_if_the_network_will_fire_soon_anyway():
    def slope_at_onset(later_log_odds):
        said, rows = np.full((60, 1, 16), -9, np.float32), np.zeros(1, np.int32)
        said[23:30, 0, FIRE], slopes = later_log_odds, np.zeros_like(said)
        losses.add_firing_slopes(said, marked([Played(0.2, 0.6, 21)]), rows, rows, 50, slopes)
        return slopes[22, 0, FIRE]

    assert 10 * slope_at_onset(-9) < 100 * slope_at_onset(9) < 0


@pytest.fixture(scope="module")
def pooled():
    """A pool of six plucks, of which the labels leave out the third."""
    bass, pitches = load_instrument("bass"), [45, 50, 47, 52, 48, 55]
    audio = np.pad(line(pluck, pitches, 0.4, RATE), (RATE, 10 * RATE))
    audio = audio[: round(RENDERING_S * RATE)].astype(np.float32)
    notes = [Played(1.2 + 0.4 * i, 1.54 + 0.4 * i, p) for i, p in enumerate(pitches) if i != 2]
    frames = features.frames(audio, bass.atoms, bass.atom_pitches)
    pool = Pool(
        np.random.default_rng(0), 1, Crops(5, correction=1), len(bass.model.live["recurrent"])
    )
    pool.add(Example(Rendering(audio, notes), frames, 0, bass.settings.keys, 0.1, True), bass.model)
    return bass, audio, pool


def test_the_trainer_sees_the_context_that_the_engine_does(pooled):
    bass, audio, pool = pooled
    gate = gate_for(bass.settings.keys, 1)
    estimator = Estimator(bass.atoms, bass.atom_pitches, bass.model, gate)
    for hop in features.hops(audio, RATE)[:220]:
        estimator.step(hop, 1.0)
    context = estimator.front_end.frame.values[places.STARTING :]
    stored = pool.frames[220, places.STARTING :] / features.FRAME_STEPS
    for each in (context, stored):
        held, lately = (each[row * PITCH_COUNT :][:PITCH_COUNT] for row in (1, 2))
        assert (np.flatnonzero(held > 0.7) + LOWEST_PITCH).tolist() == [47]
        assert (np.flatnonzero(lately > 0.7) + LOWEST_PITCH).tolist() == [45, 47, 50]


def test_crops_go_where_the_network_is_wrong_and_their_weights_undo_that(pooled):
    bass, _, pool = pooled
    batch = pool.draw(20_000)
    crops, weights = np.zeros((2, len(pool.frames) // BLOCK_HOPS, PITCH_COUNT))
    cells = (batch.starts // BLOCK_HOPS + np.arange(5)[:, None], batch.keys)
    np.add.at(crops, cells, 1)
    np.add.at(weights, cells, batch.weights[::BLOCK_HOPS])
    wrong, silent = np.s_[25:28, 47 - LOWEST_PITCH], np.s_[70:110, bass.settings.keys]
    assert crops[wrong].mean() > 20 * crops[silent].mean()
    assert weights[wrong].mean() == pytest.approx(weights[silent].mean(), rel=0.15)


def test_adapting_learns_what_the_labels_say(monkeypatch):
    """This player's strings are labelled an octave below what the base preset hears."""
    monkeypatch.setattr(adapt, "_LEARNING_RATES", (0.01, 0.01))
    monkeypatch.setattr(adapt, "_STEPS", (60, 60))
    monkeypatch.setattr(adapt, "_SCHEDULE", Schedule(0, 0, 10, 6, 12, batch_rows=64))
    base, pitches = load_instrument("bass"), np.array([45, 50, 47, 52, 48, 55])
    audio, onsets_s = line(pluck, pitches, 0.4, RATE), 0.2 + 0.4 * np.arange(6)
    notes = np.column_stack([onsets_s, onsets_s + 0.34, pitches - 12, 0 * pitches])
    adapted = adapt.adapt_evidence(base, [Clip("line", audio, notes)], rng=np.random.default_rng(1))
    frames = features.frames(audio, base.atoms, base.atom_pitches).values
    for model, expected in ((base.model, pitches), (adapted, pitches - 12)):
        keyboard, sounding = Keyboard(model, gate_for(base.settings.keys)), []
        frame = np.zeros(places.FRAME_SIZE, np.float32)
        for values in frames[:, : places.STARTING]:
            frame[: places.STARTING] = values / features.FRAME_STEPS
            weigh_keys(frame, keyboard.state)
            sounding.append(keyboard.network.outputs[:, SOUNDING].argmax() + LOWEST_PITCH)
        assert [sounding[round(100 * onset_s) + 15] for onset_s in onsets_s] == list(expected)
