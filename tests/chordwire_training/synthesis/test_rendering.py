from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire_training.evaluation.notes import note_match
from chordwire_training.recipes.instrument_stock import RECIPES
from chordwire_training.synthesis import fretboard, invented, players, rooms
from chordwire_training.synthesis.players import Part, Stock, check_sound
from chordwire_training.synthesis.rendering import Studio, render
from chordwire_training.synthesis.sequencer import with_sequencer
from support.listening import hear


def studio_of(rng, name, player=None):
    recipe = RECIPES[name]
    stock = Stock(recipe.span, {next(iter(recipe.inventors))(rng, recipe.span): 1})
    return Studio(player or recipe.player, stock, (15, 20), recipe.one_note)


def renderings_of(name, seed, count):
    rng = np.random.default_rng(seed)
    studio = studio_of(rng, name)
    return [render(rng, studio) for _ in range(count)]


@pytest.mark.parametrize("name", RECIPES)
def test_the_labels_of_a_rendering_are_the_notes_in_its_sound(name):
    scores = []
    for audio, notes, *_ in renderings_of(name, seed=3, count=3):
        assert np.abs(audio).max() <= 1
        labels = np.array([(n.onset_s, n.offset_s, n.pitch) for n in notes]).reshape(-1, 3)
        assert (labels[:, 1] > labels[:, 0]).all()
        heard = hear(name, audio, ANALYSIS_RATE_HZ, tuning=440)
        found = np.array([(n.onset_s, n.offset_s, n.settled or n.number) for n in heard]).reshape(
            -1, 3
        )
        scores.append(note_match(labels, found).f1 * bool(notes))
    assert max(scores) > 0.7


def test_a_seed_gives_one_rendering():
    (first,), (again,), (other,) = (renderings_of("guitar", seed, 1) for seed in (1, 1, 2))
    assert np.array_equal(first.audio, again.audio)
    assert not np.array_equal(first.audio, other.audio)


def test_a_sound_check_plays_lone_notes_over_the_whole_range():
    rng = np.random.default_rng(0)
    stock = studio_of(rng, "piano").stock
    parts = [Part([], next(iter(stock.timbres)), dying=True)]
    checks = [check_sound(rng, stock, parts, one_note=True)[0].notes for _ in range(200)]
    pitches = [note.pitch for notes in checks for note in notes]
    assert min(pitches) < 26 < 100 < max(pitches)
    assert all(a.offset_s < b.onset_s for notes in checks for a, b in pairwise(notes))


def test_a_slide_is_labelled_at_the_fret_where_it_ends():
    rng = np.random.default_rng(1)
    slides = [
        note
        for _ in range(30)
        for note in fretboard.riff(rng, (45, 76), 9, rings=False)
        if len(note.followers) > 2
    ]
    assert slides
    for note in slides:
        assert [each.sure for each in note.followers[-2:]] == [False, True]
        assert note.pitch + note.bend[-12] == pytest.approx(note.followers[-1].pitch, abs=1.3)


def test_a_sequencer_plays_chords_at_one_instant_on_a_synthesiser():
    rng, span = np.random.default_rng(0), (40, 80)
    tone = invented.tone_timbre(rng, span, dying=True)
    stock = players.Stock(span, {tone: 1.0, invented.string_timbre(rng, span, hammered=True): 9.0})
    parts = [with_sequencer(players.pianist, 1.0)(rng, stock)[0] for _ in range(12)]
    assert {part.timbre for part in parts} == {tone}
    assert all(40 <= note.pitch <= 80 for part in parts for note in part.notes)
    sizes = {n for part in parts for n in Counter(note.onset_s for note in part.notes).values()}
    assert sizes == {1, 2, 3, 4}


def test_dropouts_are_shorter_than_a_consonant():
    audio = np.ones(160_000, np.float32)
    rooms.drop_buffers(np.random.default_rng(0), audio)
    gaps = np.diff(np.flatnonzero(np.diff(audio)))[::2]
    assert len(gaps) >= 3
    assert 0.004 < gaps.min() / 16_000 < gaps.max() / 16_000 < 0.04
