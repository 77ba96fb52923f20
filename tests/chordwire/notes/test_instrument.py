import numpy as np
import pytest

from chordwire import ChordwireError
from chordwire.notes.instrument import load_instrument
from chordwire.presets import store
from support.listening import numbers
from support.sounds import line, pluck

GUITAR = store.load("instrument", "guitar").tables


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
        ({}, {"evidence_taps": GUITAR["evidence_taps"][:, :-1]}, "multiple of 16"),
        ({}, {"evidence_gates": GUITAR["evidence_gates"][:16]}, "'evidence_gates' has shape"),
        ({}, {"evidence_head": GUITAR["evidence_head"] * np.nan}, "not finite"),
        ({}, {"evidence_head": GUITAR["evidence_head"] * 1e20}, "weight is above"),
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
