import re
from pathlib import Path

import pytest

from chordwire.settings import Settings
from support.recordings import write_audio
from support.sounds import line, sing

DOCS = Path(__file__).parents[1] / "docs"
LIBRARY = (DOCS / "library.md").read_text("utf-8")


@pytest.mark.parametrize(
    "example",
    re.findall(r"```python\n(.*?)```", LIBRARY, re.S),
    ids=lambda code: code.split("\n")[-2],
)
def test_a_library_example_prints_what_its_last_line_says(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_audio(tmp_path / "memo.m4a", line(sing, [60, 64, 67], 0.5), 48_000)
    exec(example, {})
    assert f"# {capsys.readouterr().out}" == example.splitlines(keepends=True)[-1]


def test_every_setting_is_documented():
    assert [name for name in Settings.model_fields if f"`{name}`" not in LIBRARY] == []


def test_the_example_preset_loads(command, tmp_path):
    [example] = re.findall(r"```yaml\n(.*?)```", (DOCS / "presets.md").read_text("utf-8"), re.S)
    (tmp_path / "mine.yaml").write_text(example)
    status, out, _ = command("presets", tmp_path / "mine.yaml")
    assert status == 0
    assert "high_pitch: 76" in out
