"""What a wheel could leave out. `.ci/newest-python` runs this on an installed copy."""

import io
import subprocess
import sys
import urllib.request
from pathlib import Path

import mido

import chordwire
import chordwire_presets
from support.studio_client import Client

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


def test_a_take_gets_chords_a_sheet_and_an_export(tmp_path):
    tune, track = [60, 64, 67, 64, 65, 69, 67, 60], mido.MidiTrack()
    for note in tune:
        track += mido.Message("note_on", note=note), mido.Message("note_off", note=note, time=480)
    mido.MidiFile(tracks=[track]).save(file=(content := io.BytesIO()))
    with Client(tmp_path) as client:
        name = client.drop("Tune.mid", content.getvalue())
        assert "C" in [cell["name"] for cell in client.take(name)["cells"]]
        assert 'class="harm"' in client.ask("engrave_take", name=name)[0]
        exported = mido.MidiFile(file=io.BytesIO(client.export(name, ".mid")))
    assert [m.note for m in exported if m.type == "note_on" and m.channel == 0] == tune
