import numpy as np
import pytest
from scipy.special import logit

from chordwire.evidence.outputs import ONSET, OUTPUT_COUNT
from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT
from chordwire.notes.melody import MelodyPrior, lean

E_MAJOR = np.array([64, 66, 68, 69, 71, 73, 71, 68, 64, 63, 64, 66] * 2)


def after(pitches):
    prior = MelodyPrior(0.2)
    for pitch in pitches:
        prior.hear(pitch, 0.4, 0.0)
    return prior


def chances(prior, by_pitch):
    evidence = np.full((PITCH_COUNT, OUTPUT_COUNT), -30, np.float32)
    keys, given = np.array(list(by_pitch)) - LOWEST_PITCH, np.array(list(by_pitch.values()))
    evidence[keys, ONSET], leaned = np.log(given / (1 - given)), np.empty_like(evidence)
    lean(evidence, prior.leanings, leaned)
    return 1 / (1 + np.exp(-leaned[keys, ONSET]))


def test_a_steady_singers_doubtful_note_falls_in_key_and_is_no_likelier_for_it():
    g, g_sharp = chances(after(E_MAJOR + 0.05), {67: 0.55, 68: 0.35})
    assert g_sharp > 2 * g
    assert 0.74 < g + g_sharp < 0.9


def test_a_note_that_was_foretold_grows_surer_by_half_of_what_the_sharing_gives():
    prior = after(E_MAJOR + 0.05)
    odds = 0.55 / 0.35 * np.exp(prior.leanings[68 - 21] - prior.leanings[67 - 21])
    shared = 0.9 * odds / (1 + odds)
    g_sharp = chances(prior, {67: 0.35, 68: 0.55})[1]
    assert logit(g_sharp) == pytest.approx((logit(0.55) + logit(shared)) / 2, abs=0.01)


def test_a_clear_note_out_of_key_stays():
    assert chances(after(E_MAJOR), {67: 0.97, 68: 0.01})[0] > 0.7


def test_a_loose_singer_is_taken_as_heard():
    loose = after(E_MAJOR + np.random.default_rng(0).normal(0, 0.7, len(E_MAJOR)))
    assert np.diff(loose.leanings).std() < np.diff(after(E_MAJOR).leanings).std() / 2


def test_a_phrase_that_comes_again_foretells_its_next_note():
    verse = [64, 66, 68, 69, 73, 71, 66, 68, 64, 73, 69]
    for heard, likelier in ((2, 0), (3, 1)):  # G sharp comes after two notes, and A after three
        g_sharp_and_a = chances(after(verse * 3 + verse[:heard]), {68: 0.45, 69: 0.45})
        assert g_sharp_and_a[likelier] > 2 * g_sharp_and_a[1 - likelier]
