"""The note filter, on made-up evidence."""

import numpy as np
import pytest

from chordwire.evidence.outputs import AGE, DETUNE, FIRE, NEVER, ONSET, OUTPUT_COUNT, SOUNDING
from chordwire.music.pitch import PITCH_COUNT
from chordwire.music.rates import HOP_S
from chordwire.notes.filter import NO_KEY, NoteFilter
from chordwire.notes.instrument import InstrumentSettings, load_instrument
from chordwire.notes.prior import PitchPrior

WINDOW_HOPS = 8
SURE = 6.0


def silence(hops=200):
    evidence = np.zeros((hops, PITCH_COUNT, OUTPUT_COUNT), np.float32)
    evidence[:, :, [ONSET, SOUNDING, FIRE]] = NEVER
    return evidence


def strike(evidence, hop, key, *, hops=30, onset=SURE, sounding=SURE, fire=1.0, detune=0.0):
    """The first hop that holds the stroke is `hop`."""
    recent = evidence[hop : hop + WINDOW_HOPS, key]
    recent[:, ONSET], recent[:, FIRE] = onset, fire
    recent[:, AGE] = np.arange(1, WINDOW_HOPS + 1) / WINDOW_HOPS
    evidence[hop : hop + hops, key, [SOUNDING, DETUNE]] = sounding, detune
    return evidence


def starts(evidence, extra_patience_s=0.0, **settings):
    """Return the hop at which each note is sent, and its key."""
    settings = {"start_probability": 0.7, "sure_probability": 0.999, "patience_ms": 0} | settings
    model = load_instrument("guitar").settings.model
    own = InstrumentSettings(
        model=model, low_pitch=21, high_pitch=108, onset_window_ms=80, prior_weight=0, **settings
    )
    note_filter = NoteFilter(own, PitchPrior(), own.keys)
    note_filter.configure(0.5, extra_patience_s)
    return [
        (hop, to_key)
        for hop, now in enumerate(evidence)
        for from_key, to_key, _ in note_filter.step(now, -20.0, (hop + 1) * HOP_S)
        if from_key == NO_KEY
    ]


def test_a_note_starts_when_the_network_says_so_or_else_by_the_deadline():
    evidence = strike(silence(), 50, 40, onset=1.5, fire=-1.0)
    assert starts(evidence, deadline_ms=60) == [(55, 40)]
    evidence[52:58, 40, FIRE] = 1
    assert starts(evidence, deadline_ms=60) == [(52, 40)]


def test_an_unlikely_note_never_starts():
    assert starts(strike(silence(), 50, 40, onset=0.5, sounding=0.5)) == []


def test_a_fast_response_asks_for_less_certainty():
    evidence = strike(silence(), 50, 40, onset=0.6, sounding=0.6)
    assert starts(evidence, sure_probability=0.75) == []
    assert starts(evidence, -0.02, sure_probability=0.75) == [(50, 40)]


@pytest.mark.parametrize("one_note", [False, True])
def test_a_sound_between_two_keys_is_one_note_on_the_likelier(one_note):
    evidence = strike(silence(), 50, 40, onset=-0.3, sounding=-0.3, fire=-1.0, detune=0.52)
    strike(evidence, 50, 41, onset=0.2, sounding=0.2, fire=-1.0, detune=-0.48)
    assert [key for _, key in starts(evidence, one_note=one_note)] == [41]


def test_two_neighbours_that_are_each_in_tune_are_two_notes():
    assert starts(strike(strike(silence(), 50, 40), 50, 41, onset=4.0)) == [(50, 40), (50, 41)]


def test_only_a_note_after_a_rest_gets_the_added_patience():
    evidence = silence()
    for hop, key in ((50, 40), (70, 45), (90, 47), (170, 40)):
        strike(evidence, hop, key, hops=15)  # staccato
    sent = starts(evidence, rest_patience_ms=50, deadline_ms=140, start_probability=0.99)
    assert sent == [(54, 40), (70, 45), (90, 47), (174, 40)]


def test_a_note_whose_attack_was_missed_starts_late():
    assert starts(strike(silence(), 50, 40, onset=NEVER, fire=NEVER)) == [(56, 40)]


def test_a_careful_response_does_not_wait_until_the_onset_has_faded():
    evidence = strike(silence(), 50, 40, onset=1.2, sounding=1.2, fire=-1.0)
    evidence[56:58, 40, ONSET] = -1
    assert starts(evidence, 0.025, deadline_ms=50) == [(54, 40)]
