from types import SimpleNamespace

import numpy as np

from chordwire.beat.rhythm import GAP_CLASSES, load_rhythm
from chordwire.presets import store
from chordwire_training.recipes.rhythm import count_rhythm
from support.rhythms import GRACE


def test_a_waltz_teaches_its_pickup_and_its_long_first_beat(tmp_path):
    sheet = SimpleNamespace(
        melody=np.array(GRACE[0]), bars=np.arange(0, 99, 3), beats_per_bar=3, compound=False, bpm=90
    )
    feels, tables = count_rhythm([sheet] * 30)
    fields = {"feels": [feel.model_dump() for feel in feels]}
    store.save("rhythm", tmp_path / "waltz.yaml", fields, tables)
    rhythm = load_rhythm(None, tmp_path / "waltz.yaml")
    assert [(feel.beats_per_bar, feel.swung) for feel in rhythm.feels] == [(3, False), (2, True)]
    assert rhythm.openings.argmax(axis=1).tolist() == [24, 20]
    assert rhythm.gaps[0, 0, GAP_CLASSES[12]].argmax() == 24
    assert np.allclose(rhythm.gaps.sum(axis=-1), 1, atol=1e-5)
