from itertools import pairwise

import numpy as np
import pytest

from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.notes.instrument import load_instrument
from chordwire_training.evaluation.notes import note_match
from chordwire_training.recipes.instrument_stock import RECIPES
from chordwire_training.synthesis.takes import Stock, checking_sound, make_take
from support.listening import hear


def takes_of(name, seed, count):
    rng, recipe, settings = (
        np.random.default_rng(seed),
        RECIPES[name],
        load_instrument(name).settings,
    )
    span = (settings.low_pitch, settings.high_pitch)
    stock = Stock(span, {next(iter(recipe.inventors))(rng, span): 1})
    return [make_take(rng, recipe.player, stock, (15, 20)) for _ in range(count)]


@pytest.mark.parametrize("name", RECIPES)
def test_the_labels_of_a_take_are_the_notes_in_its_sound(name):
    scores = []
    for take in takes_of(name, seed=3, count=2):
        assert np.abs(take.audio).max() <= 1
        labels = np.array([(n.onset_s, n.offset_s, n.pitch) for n in take.notes]).reshape(-1, 3)
        assert (labels[:, 1] > labels[:, 0]).all()
        heard = hear(name, take.audio, ANALYSIS_RATE_HZ, tuning=440)
        found = np.array([(n.onset_s, n.offset_s, n.settled) for n in heard]).reshape(-1, 3)
        scores.append(note_match(labels, found).f1)
    assert max(scores) > 0.7


def test_a_seed_gives_one_take():
    (first,), (again,), (other,) = (takes_of("guitar", seed, 1) for seed in (1, 1, 2))
    assert np.array_equal(first.audio, again.audio)
    assert not np.array_equal(first.audio, other.audio)


def test_a_sound_check_plays_short_takes_of_lone_notes_over_the_whole_range():
    rng, recipe, span = np.random.default_rng(0), RECIPES["piano"], (21, 108)
    stock = Stock(span, {next(iter(recipe.inventors))(rng, span): 1})
    player = checking_sound(recipe.player, one_note=True)
    wired = [part for _ in range(40) for part in player(rng, stock) if part.wired]
    pitches = [note.pitch for part in wired for note in part.notes]
    assert min(pitches) < 26 < 100 < max(pitches)
    assert all(a.offset_s < b.onset_s for part in wired for a, b in pairwise(part.notes))
    take = make_take(rng, lambda *_: wired[:1], stock, recipe.direct_db, length_s=2)
    assert 0 < max(note.offset_s for note in take.notes) < len(take.audio) / ANALYSIS_RATE_HZ < 2.5
