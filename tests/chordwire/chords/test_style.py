import numpy as np
import pytest

from chordwire import ChordwireError, Harmonizer
from chordwire.chords.counts import SHAPES
from chordwire.chords.style import LARGEST_COUNT_BEATS, load_style
from chordwire.chords.submodels import SUBMODELS
from chordwire.chords.weights import LARGEST_WEIGHT
from chordwire.presets import store
from support.singers import BPM, TWINKLE, Accompaniment, in_time


def saved(folder, fields=None, tables=None):
    path = folder / "mine.yaml"
    store.save("style", path, {"base": "general"} | (fields or {}), tables or {})
    return path


def play(style):
    return Accompaniment(Harmonizer(style, BPM), in_time(TWINKLE[:14]))


def test_the_factory_styles_credit_their_sources():
    assert store.factory_names("style") == ["folk", "general", "jazz", "pop"]
    assert all(load_style(name).settings.sources for name in store.factory_names("style"))


def test_a_few_lines_change_a_style(tmp_path):
    path = tmp_path / "slow.yaml"
    path.write_text("base: general\nhabits: {steadiness: 20}\n")
    assert len(play(path).changes_s) < len(play("general").changes_s)


def test_a_submodel_that_is_not_listed_is_off(tmp_path):
    style = load_style(saved(tmp_path, {"weights": {"submodels": {"melody": {}}}}))
    assert style.model.counts.keys() & SUBMODELS.keys() == {"melody"}
    assert play(tmp_path / "mine.yaml").events


@pytest.mark.parametrize(
    ("fields", "tables", "cause"),
    [
        ({"weights": {"submodels": {"melodie": {}}}}, None, "no submodel named 'melodie'"),
        ({"weights": {"submodels": {"melody": {"filter": 99}}}}, None, "filter"),
        ({"habits": {"fit": -1}}, None, "habits.fit"),
        ({"pattern": "tango"}, None, "no pattern named"),
        (None, {"bigram": np.ones((3, 3))}, "has shape"),
        (None, {"tonality": -np.ones(SHAPES["tonality"])}, "not counts"),
    ],
)
def test_a_damaged_style_is_refused_with_its_cause(tmp_path, fields, tables, cause):
    with pytest.raises(ChordwireError, match=cause):
        load_style(saved(tmp_path, fields, tables))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("share", [0, 0.05])
def test_the_most_extreme_style_that_loads_still_plays(tmp_path, share):
    rng, most = np.random.default_rng(0), LARGEST_WEIGHT
    tables = {
        name: LARGEST_COUNT_BEATS * (rng.random(shape) < share) for name, shape in SHAPES.items()
    }
    submodel = {"smoothing": 1, "filter": most, "follow": most}
    bigram = {"smoothing": 1, "weight": most, "follow": most}
    weights = {"submodels": dict.fromkeys(SUBMODELS, submodel), "bigram": bigram, "memory": {}}
    assert play(saved(tmp_path, {"weights": weights}, tables)).events
