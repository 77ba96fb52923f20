import re
from pathlib import Path

import pytest

from chordwire.settings import Settings
from support.recordings import write_audio
from support.sounds import line, sing

README = Path(__file__).resolve().parents[1] / "README.md"
DOCS = README.with_name("docs")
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
    example, _ = re.findall(
        r"```yaml\n(.*?)```", (DOCS / "reference/presets.md").read_text("utf-8"), re.S
    )
    (tmp_path / "mine.yaml").write_text(example)
    status, out, _ = command("presets", tmp_path / "mine.yaml")
    assert status == 0
    assert "high_pitch: 76" in out


def links_of(page):
    """Yield the file and the anchor of each link within the repository."""
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        yield (page.parent / target).resolve() if target else page, anchor


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in [README, *DOCS.rglob("*.md")]
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(DOCS.rglob("*.md")) - {target for target, _ in links_of(README)} == set()
