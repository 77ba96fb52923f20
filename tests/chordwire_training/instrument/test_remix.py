import numpy as np
import pytest

from chordwire.notes.instrument import load_instrument
from chordwire_training.instrument import remix
from chordwire_training.instrument.clip import Clip
from support.performances import RATE, TUNE, melody, play

PIANO = load_instrument("piano")


def level_db(take, note):
    """Measure a note's fundamental, just after its onset."""
    sound = take.part(note[0] + 0.02, note[0] + 0.12).audio
    turns = 440 * 2 ** ((note[2] - 69) / 12) * np.arange(len(sound)) / RATE
    return 20 * np.log10(abs(np.mean(sound * np.hanning(len(sound)) * np.exp(2j * np.pi * turns))))


@pytest.mark.parametrize("one_note", [True, False])
def test_remixed_labels_keep_their_pitch_time_and_level(one_note):
    notes = melody(TUNE * 3)
    takes = [Clip("", play(notes), notes * [1, 1, 1, 0])]
    usual_db = np.median([level_db(takes[0], note) for note in notes])
    rng, errors_db, pitches, overlaps = np.random.default_rng(0), [], set(), 0
    for _ in range(20):
        mix = remix.remix(rng, takes, one_note=one_note)
        whole = mix.notes[(mix.notes[:, 0] > 0) & (mix.notes[:, 0] < mix.duration_s - 0.2)]
        errors_db += [level_db(mix, note) - note[3] - usual_db for note in whole]
        pitches |= set(whole[:, 2])
        starts_s, ends_s = mix.notes[mix.notes[:, 0].argsort(), :2].T
        overlaps += (starts_s[1:] < ends_s[:-1]).any()
        if np.abs(mix.audio[:80]).max() > 0.01:  # a note rings at the cut, and is no silence
            assert starts_s[0] < 0.005
    assert np.percentile(np.abs(errors_db), 90) < 3
    assert len(pitches) > 2 * len(set(TUNE))
    assert bool(overlaps) != one_note


def test_a_short_take_and_a_long_silence_can_be_remixed():
    notes = np.array([[0.05, 0.2, 60, -20]])
    takes = [
        Clip("", play(notes)[:4000], notes),
        Clip("", np.pad(play(notes), (0, 20 * RATE)), notes),
    ]
    rng = np.random.default_rng(0)
    for chosen in [takes[:1], takes] * 10:
        assert np.isfinite(remix.remix(rng, chosen, one_note=False).audio).all()


def test_velocities_set_the_levels_apart_and_the_sound_sets_their_middle():
    notes = melody()
    alike = remix.with_levels(Clip("", play(notes), notes), PIANO).notes[:, 3]
    notes[::2, 3] += 20
    loud, soft = (
        remix.with_levels(Clip("", play(notes, level=level), notes), PIANO).notes[:, 3]
        for level in (0.25, 0.025)
    )
    as_sent = loud + PIANO.settings.treble_velocity_db * (notes[:, 2] - 60) / 12
    assert as_sent[::2] - as_sent[1::2] == pytest.approx(10)
    assert loud.mean() == pytest.approx(np.nanmean(alike), abs=3)
    assert loud - soft == pytest.approx(20, abs=3)
