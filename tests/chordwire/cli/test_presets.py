import pytest

from chordwire.presets import store

INSTRUMENTS = ["bass", "ensemble", "guitar", "piano", "solo", "voice"]
STYLES = ["folk", "general", "jazz", "pop"]


def test_the_list_has_every_instrument_and_style(command):
    status, out, _ = command("presets")
    rows = {line.split()[0]: line for line in out.splitlines() if line.strip()}
    assert status == 0
    assert set(INSTRUMENTS + STYLES) <= set(rows)
    assert "A0-C8" in rows["piano"]


@pytest.mark.parametrize("name", [*INSTRUMENTS, *STYLES, "pitch"])
def test_each_factory_preset_is_sound_small_and_credited(command, name):
    path = store.locate(store.kind_of(name), name)
    assert command("presets", name)[0] == 0
    assert sum(file.stat().st_size for file in path.parent.glob(f"{name}.*")) <= 1_000_000
    assert store.load(store.kind_of(name), name).fields["sources"]


def test_an_override_is_shown_on_top_of_its_base_and_as_text(command, tmp_path):
    (tmp_path / "mine.yaml").write_text('base: Guitar\nlow_pitch: 45\ndescription: "[red]\\e[2J"\n')
    status, out, _ = command("presets", tmp_path / "mine.yaml")
    assert status == 0
    assert all(words in out for words in ("low_pitch: 45", "high_pitch: ", "[red]"))
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("text", "default"),
    [("base: guitar\n", "quietest_db: "), ("base: folk\nhabits: {steadiness: 1.5}\n", "clash: ")],
)
def test_a_setting_that_no_file_names_is_shown_at_its_default(command, tmp_path, text, default):
    (tmp_path / "mine.yaml").write_text(text)
    assert default in command("presets", tmp_path / "mine.yaml")[1]


def test_a_bad_file_is_refused_with_its_line(command, tmp_path):
    (tmp_path / "mine.yaml").write_text("base: guitar\n\nlow_pitch: 400\n")
    status, _, err = command("presets", tmp_path / "mine.yaml")
    assert status == 2
    assert "mine.yaml, line 3: low_pitch is 400: it should be a whole number from 21 to 108" in err


def test_the_check_reaches_the_pitch_model_that_a_preset_names(command, tmp_path):
    (tmp_path / "mine.yaml").write_text("base: guitar\npitch_model: lost.yaml\n")
    status, _, err = command("presets", tmp_path / "mine.yaml")
    assert status == 2
    assert "no pitch-model named 'lost.yaml'" in err


def test_a_style_whose_base_is_mistyped_is_offered_the_styles(command, tmp_path):
    (tmp_path / "mine.yaml").write_text("base: popp\n")
    status, _, errors = command("presets", tmp_path / "mine.yaml")
    assert status == 2
    assert "mine.yaml, line 1: no preset named 'popp'" in errors
    assert "the styles folk, general, jazz, pop" in errors
