import numpy as np

from chordwire_training.corpora.sheets import read_lead_sheets
from chordwire_training.harmonization.sung_crops import crop_of, tune_of
from support.scores import abc


def test_a_crop_has_its_notes_over_their_chords_in_the_right_scale(tmp_path):
    (path := tmp_path / "a.abc").write_text(abc(6 * '"F"FAcA|"Bb"_Bdfd|"C"CEGE|"F"FAcF|' + "]"))
    tune, rng = tune_of(read_lead_sheets([path]).items[0]), np.random.default_rng(0)
    crops = [crop_of(tune, rng) for _ in range(20)]
    beats, chords = (np.concatenate([crop[part] for crop in crops]) for part in (0, 2))
    assert {*chords} == {-1, 0, 5, 7}
    right, wrong = beats[chords == 7, :, :12].mean(axis=0)
    assert right[[7, 11, 2]].sum() > 0.6 * right.sum() > wrong[[7, 11, 2]].sum()
