import numpy as np
import pytest

from chordwire_training.evidence.recordings import with_levels, with_pitch_curves
from chordwire_training.synthesis.remix import Labelled, remix
from chordwire_training.synthesis.sampler import Played
from support.performances import RATE, TUNE, melody, play
from support.sounds import mix, pink_noise, sing


def level_db(audio, note):
    """Measure a note's fundamental, just after its onset."""
    sound = audio[round((note.onset_s + 0.02) * RATE) :][: RATE // 10]
    turns = 440 * 2 ** ((note.pitch - 69) / 12) * np.arange(len(sound)) / RATE
    return 20 * np.log10(abs(np.mean(sound * np.hanning(len(sound)) * np.exp(2j * np.pi * turns))))


@pytest.mark.parametrize("one_note", [True, False])
def test_remixed_labels_keep_their_pitch_time_and_level(one_note):
    rows = melody(TUNE * 3)
    source = Labelled(play(rows), [Played(*row[:3]) for row in rows])
    usual_db = np.median([level_db(source.audio, note) for note in source.notes])
    rng, errors_db, pitches, overlaps = np.random.default_rng(0), [], set(), 0
    for _ in range(20):
        audio, notes = remix(rng, [source], 8 * RATE, one_note=one_note)
        whole = [note for note in notes if note.sure and note.onset_s < 7.8]
        errors_db += [level_db(audio, note) - note.level_db - usual_db for note in whole]
        pitches |= {round(note.pitch) for note in whole}
        starts_s, ends_s = np.array(sorted((note.onset_s, note.offset_s) for note in notes)).T
        overlaps += (starts_s[1:] < ends_s[:-1]).any()
    assert np.percentile(np.abs(errors_db), 90) < 3.5
    assert len(pitches) > 2 * len(set(TUNE))
    assert bool(overlaps) != one_note


def test_a_short_recording_and_a_long_silence_can_be_remixed():
    audio, notes = play(np.array([[0.05, 0.2, 60, 64]])), [Played(0.05, 0.2, 60)]
    sources = [Labelled(audio[:4000], notes), Labelled(np.pad(audio, (0, 20 * RATE)), notes)]
    rng = np.random.default_rng(0)
    for chosen in [sources[:1], sources] * 10:
        assert np.isfinite(remix(rng, chosen, 8 * RATE, one_note=False).audio).all()


def test_velocities_set_the_levels_apart_and_the_sound_sets_their_middle():
    def levels_db(rows, level):
        return np.array([n.level_db for n in with_levels(play(rows, level=level), rows, 0).notes])

    rows = melody()
    alike = levels_db(rows, 0.25)
    rows[::2, 3] += 20
    loud, soft = levels_db(rows, 0.25), levels_db(rows, 0.025)
    assert loud[::2] - loud[1::2] == pytest.approx(10)
    assert loud.mean() == pytest.approx(alike.mean(), abs=3)
    assert loud - soft == pytest.approx(20, abs=1)


def test_a_sung_label_moves_to_the_pitch_that_sounds():
    audio = mix([(0.2, sing(57.4, 0.5, RATE))], RATE, seconds=1.5) + pink_noise(
        1.5, RATE, level=1e-3
    )
    sung, silent = with_pitch_curves(
        Labelled(audio, [Played(0.2, 0.7, 58), Played(1.0, 1.4, 60)])
    ).notes
    assert sung.pitch == pytest.approx(57.4, abs=0.06)
    assert (sung.sure, silent.sure) == (True, False)
