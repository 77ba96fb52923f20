import numpy as np
import pytest

from chordwire import ChordwireError
from chordwire.notes.pitch_model import PitchModel, load_pitch_model, save_pitch_model

FACTORY = load_pitch_model("pitch")


def test_the_factory_model_has_the_five_submodels_the_right_way_up():
    for name in ("harmony", "voice", "polyphony", "neighbour"):
        assert FACTORY.weights[name] > 0
    assert "duration" in FACTORY.weights


def test_a_saved_model_comes_back(tmp_path):
    save_pitch_model(tmp_path / "a.yaml", PitchModel({"voice": 0.5}, FACTORY.tables, "linear"))
    model = load_pitch_model(tmp_path / "a.yaml")
    assert (model.weights, model.interpolation) == ({"voice": 0.5}, "linear")
    assert model.tables["voice"] == pytest.approx(FACTORY.tables["voice"])


def test_an_override_chooses_the_submodels(tmp_path):
    (tmp_path / "a.yaml").write_text("base: pitch\nsubmodels: {register: 1}")
    assert load_pitch_model(tmp_path / "a.yaml").weights == {"register": 1}


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("submodels: {melody: 1}", "no submodel 'melody'"),
        ("submodels: {voice: 99}", "voice"),
        ("submodels: {}", "submodels"),
        ("frame_s: 0.02", "train it again"),
        ("interpolation: linear", "cannot be negative"),
    ],
)
def test_impossible_settings_are_named(tmp_path, setting, cause):
    (tmp_path / "a.yaml").write_text(f"base: pitch\n{setting}")
    with pytest.raises(ChordwireError, match=cause):
        load_pitch_model(tmp_path / "a.yaml")


@pytest.mark.parametrize(
    ("table", "cause"),
    [([0.5], "shape"), ([0.5, 1.5], "not probabilities"), ([0.5, np.nan], "not finite")],
)
def test_tables_are_checked_before_a_kernel_sees_them(tmp_path, table, cause):
    tables = {**FACTORY.tables, "duration": np.array(table)}
    save_pitch_model(tmp_path / "a.yaml", PitchModel(FACTORY.weights, tables))
    with pytest.raises(ChordwireError, match=cause):
        load_pitch_model(tmp_path / "a.yaml")
