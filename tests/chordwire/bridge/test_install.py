import sys

import pytest

from chordwire.bridge.install import plugin_folder
from chordwire.cli.main import main
from chordwire.devices.config import config_path


@pytest.fixture
def built(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    folder = tmp_path / "built"
    (folder / "Chordwire.lv2").mkdir(parents=True)
    (folder / "Chordwire.lv2/Chordwire.so").write_text("first")
    (folder / "Chordwire.clap").write_text("first")
    return folder


def status_of(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(["plugin", *map(str, arguments)])
    return ended.value.code


def test_install_copies_what_was_built_and_records_this_engine(built):
    assert status_of("install", "--from", built) == 0
    assert (plugin_folder("lv2") / "Chordwire.lv2/Chordwire.so").read_text() == "first"
    assert [path.name for path in plugin_folder("clap").iterdir()] == ["Chordwire.clap"]
    assert not plugin_folder("vst3").exists()
    record = config_path().with_name("plugin-engine.txt").read_text().splitlines()
    assert record[:2] == ["format 1", sys.executable]


def test_installing_again_leaves_a_loaded_library_as_it_is(built):
    status_of("install", "--from", built)
    (built / "Chordwire.clap").write_text("second")
    installed = plugin_folder("clap") / "Chordwire.clap"
    with installed.open() as loaded:
        assert status_of("install", "--from", built) == 0
        assert (loaded.read(), installed.read_text()) == ("first", "second")


def test_with_nothing_built_it_says_how_to_build(built, capsys):
    assert status_of("install", "--from", built / "elsewhere") == 2
    assert "make plugin" in capsys.readouterr().err


def test_a_folder_that_cannot_be_made_is_named(built, capsys):
    plugin_folder("lv2").parent.mkdir(parents=True)
    plugin_folder("lv2").write_text("a file in the way")
    assert status_of("install", "--from", built) == 2
    assert "Chordwire.lv2" in capsys.readouterr().err


def test_a_faulty_own_preset_is_refused_in_the_terminal(built, capsys):
    (built / "mine.yaml").write_text("base: guitar\nlow_pich: 50\n")
    assert status_of("use", "--preset", built / "mine.yaml") == 2
    assert "low_pich" in capsys.readouterr().err
    assert not config_path().with_name("plugin-own.json").exists()
