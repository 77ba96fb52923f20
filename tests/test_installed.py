"""What a wheel could leave out. `.ci/newest-python` runs this on an installed copy."""

import subprocess
import sys
import urllib.request
from pathlib import Path

import chordwire
import chordwire_presets

SOURCE = Path(__file__).parents[1]


def files_in(folder):
    found = (path for path in folder.rglob("[!.]*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in found if path.is_file()}


def test_every_file_of_the_engine_and_the_presets_is_installed():
    assert files_in(SOURCE / "realtime/chordwire") <= files_in(Path(chordwire.__file__).parent)
    [presets] = set(chordwire_presets.__path__)
    missing = files_in(SOURCE / "presets") - files_in(Path(presets))
    assert {path.suffix for path in missing} <= {".md"}


def test_the_studio_serves_its_page():
    command = [sys.executable, "-P", "-m", "chordwire", "studio", "--no-browser"]
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as studio:
        try:
            page = browser.open(studio.stdout.readline().strip(), timeout=60).read()
        finally:
            studio.terminate()
    assert page == (SOURCE / "realtime/chordwire/studio/page/index.html").read_bytes()
