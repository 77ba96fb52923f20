import jax.numpy as jnp
import numpy as np
import pytest

from chordwire.evidence.network import AGE, ONSET, SOUNDING, Network
from chordwire.evidence.taps import TAPS
from chordwire.music.pitch import LOWEST_PITCH
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.notes.instrument import load_instrument
from chordwire_training import features
from chordwire_training.evidence import adapt, examples, fit, model
from chordwire_training.evidence.examples import label
from chordwire_training.evidence.mistakes import find_mistakes
from chordwire_training.instrument.clip import Clip
from chordwire_training.synthesis.sampler import Played
from support.sounds import line, pluck

RATE = ANALYSIS_RATE_HZ


def scenes_of(instrument, audio):
    return features.scenes(audio, RATE, instrument.atoms, instrument.atom_pitches)


def evidence_of(weights, scenes, keys):
    network, evidence = Network(weights), []
    for scene in scenes.values.astype(np.float32) / features.SCENE_STEPS:
        network.step(scene, np.array(keys, np.int32))
        evidence.append(network.evidence.copy())
    return np.array(evidence)


@pytest.mark.parametrize("preset", ["piano", "bass"])
def test_the_engine_and_the_trainer_compute_the_same_evidence(preset):
    instrument = load_instrument(preset)
    keys, scenes = (
        instrument.settings.keys,
        scenes_of(instrument, line(pluck, [40, 47, 52], 0.3, RATE)),
    )
    engine = evidence_of(instrument.weights, scenes, keys)[:, keys]
    seen = jnp.asarray(scenes.values[:, TAPS[keys]] / features.SCENE_STEPS, jnp.float32)
    memory = jnp.zeros((len(keys), len(instrument.weights.recurrent)))
    trainer, _ = model.run(instrument.weights._asdict(), seen, np.array(keys), memory)
    assert engine[:, :, ONSET].max() > 2
    np.testing.assert_allclose(engine, trainer, atol=0.01)


def test_a_note_is_labelled_at_its_key_and_time():
    scenes = scenes_of(load_instrument("bass"), np.zeros(RATE, np.float32))
    targets = label(scenes, [Played(0.2, 0.6, 45)], 0.1, one_note=False).targets
    key = targets[:, 45 - LOWEST_PITCH]
    assert np.flatnonzero(key[:, ONSET] == 1).tolist() == list(range(21, 30))
    assert np.flatnonzero(key[:, SOUNDING] == 1).tolist() == list(range(21, 61))
    assert key[24, AGE] == pytest.approx(0.5, abs=0.01)
    assert np.nansum(np.delete(targets, 45 - LOWEST_PITCH, axis=1)[:, :, [ONSET, SOUNDING]]) == 0


def test_mistakes_are_the_notes_invented_and_the_loud_ones_missed():
    guitar = load_instrument("guitar")
    scenes = scenes_of(guitar, line(pluck, [55, 60, 62], 0.5, RATE))
    written = [
        Played(0.2 + 0.5 * place, 0.64 + 0.5 * place, pitch, level_db=-12)
        for place, pitch in enumerate([55, 60, 66])
    ]
    examples = label(scenes, written, guitar.settings.onset_window_ms / 1000, one_note=False)
    hops, keys = find_mistakes(guitar.weights, examples, guitar.settings.keys).T
    assert set(keys + LOWEST_PITCH) == {62, 66}
    assert hops.min() >= 119


def test_adapting_learns_what_the_labels_say(monkeypatch):
    """This player's strings are labelled an octave below what the base preset hears."""
    monkeypatch.setattr(adapt, "_INVENTED_TAKES", 1)
    monkeypatch.setattr(adapt, "_REMIXED_PASSAGES", 12)
    monkeypatch.setattr(adapt, "_LEARNING_RATES", (0.01, 0.01))
    monkeypatch.setattr(adapt, "_STEPS", (50, 50))
    for module in (examples, fit):
        monkeypatch.setattr(module, "BATCH_ROWS", 32)
    base, pitches = load_instrument("bass"), np.array([45, 50, 47, 52, 48, 55])
    audio, onsets_s = line(pluck, pitches, 0.4, RATE), 0.2 + 0.4 * np.arange(6)
    notes = np.column_stack([onsets_s, onsets_s + 0.34, pitches - 12, 0 * pitches])
    takes, rng = [Clip("line", audio, notes)], np.random.default_rng(1)
    adapted = adapt.adapt_evidence(base, takes, rng=rng)
    for weights, expected in ((base.weights, pitches), (adapted, pitches - 12)):
        evidence = evidence_of(weights, scenes_of(base, audio), base.settings.keys)
        found = evidence[np.rint(100 * onsets_s + 15).astype(int), :, SOUNDING].argmax(axis=1)
        assert list(found + LOWEST_PITCH) == list(expected)
