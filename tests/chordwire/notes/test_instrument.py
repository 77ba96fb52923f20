import shutil
from pathlib import Path

import numpy as np
import pytest

from chordwire import ChordwireError
from chordwire.notes.instrument import load_instrument
from chordwire.presets import store
from support.listening import numbers
from support.sounds import line, pluck, sing

GUITAR = store.load("instrument", "guitar").tables
MODEL = store.load("instrument", "guitar").fields["model"]


@pytest.mark.parametrize("low", ["57", "A3"])
def test_a_yaml_file_overrides_its_base(tmp_path, low):
    (tmp_path / "high.yaml").write_text(f"base: guitar\nlow_pitch: {low}\n")
    assert numbers(tmp_path / "high.yaml", line(pluck, [52, 59, 64])) == [59, 64]


@pytest.mark.parametrize(
    ("fields", "tables", "cause"),
    [
        ({"low_pitch": 90}, {}, "low_pitch is above high_pitch"),
        ({"onset_window_ms": 500}, {}, "onset_window_ms"),
        ({}, {"atoms": GUITAR["atoms"][:, :-1]}, "'atoms' has shape"),
        ({}, {"atoms": -GUITAR["atoms"]}, "negative"),
        ({}, {"atom_pitches": GUITAR["atom_pitches"] + 60}, "must lie from 21 to 108"),
        ({}, {"live_dense0": GUITAR["live_dense0"][:, :-1]}, "'live_dense0' has shape"),
        ({"model": MODEL | {"hop_ms": 5}}, {}, "hop_ms"),
        ({"model": MODEL | {"features": ["chroma"]}}, {}, "no features named 'chroma'"),
        ({"model": MODEL | {"live": MODEL["live"] | {"head": 20}}}, {}, "multiple of 16"),
        ({}, {"live_gates": GUITAR["live_gates"][:16]}, "'live_gates' has shape"),
        ({}, {"live_head": GUITAR["live_head"] * np.nan}, "not finite"),
        ({}, {"live_head": GUITAR["live_head"].astype(float) * 1e20}, "weight is above"),
    ],
)
def test_a_faulty_preset_is_refused_before_a_kernel_reads_it(tmp_path, fields, tables, cause):
    store.save("instrument", tmp_path / "bad.yaml", {"base": "guitar"} | fields, tables)
    with pytest.raises(ChordwireError, match=cause):
        load_instrument(tmp_path / "bad.yaml")


@pytest.mark.parametrize("name", store.factory_names("instrument"))
def test_a_factory_preset_is_small_and_credits_its_sources(name):
    instrument = load_instrument(name)
    assert instrument.path.with_suffix(".npz").stat().st_size < 1_000_000
    assert instrument.settings.sources
    assert instrument.settings.family == name


def test_a_format_1_network_over_a_factory_base_keeps_the_settings_that_it_was_made_for(tmp_path):
    stored = Path(__file__).parents[2] / "stored" / "format_1" / "my-voice"
    shutil.copy(stored.with_suffix(".npz"), tmp_path / "old.npz")
    (tmp_path / "old.yaml").write_text("base: voice\nhold_ms: 20\n")
    old, whole = (
        load_instrument(tmp_path / "old.yaml"),
        load_instrument(stored.with_suffix(".yaml")),
    )
    expected = whole.settings.model_dump() | {"hold_ms": 20}
    differing = {
        name for name, value in old.settings.model_dump().items() if value != expected[name]
    }
    assert differing <= {"description", "sources", "file_probability", "file_end_probability"}
    assert not old.model.hindsight
    assert numbers(tmp_path / "old.yaml", line(sing, [55, 59, 62])) == [55, 59, 62]


def test_a_migrated_preset_is_saved_in_the_present_format_and_opens_again(tmp_path):
    old = store.load("instrument", Path(__file__).parents[2] / "stored/format_1/my-piano.yaml")
    store.save("instrument", tmp_path / "new.yaml", old.fields, old.tables)
    assert "format: 2" in (tmp_path / "new.yaml").read_text()
    assert numbers(tmp_path / "new.yaml", line(pluck, [52, 59, 64])) == [52, 59, 64]
