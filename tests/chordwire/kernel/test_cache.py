import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import chordwire
from chordwire.compiling import when_compiling
from chordwire.kernel import kernel

PROBE = """
from chordwire.compiling import when_compiling
from chordwire.kernel import kernel
from chordwire.music.pitch import LOWEST_PITCH

@kernel
def lowest():
    return LOWEST_PITCH

with when_compiling(lambda: print("compiled", end=" ")):
    print(lowest())
"""


@pytest.fixture
def install(tmp_path):
    """A copy of the engine, with one more kernel that takes a constant from another file."""
    folder = tmp_path / "site" / "chordwire"
    shutil.copytree(Path(chordwire.__file__).parent, folder, ignore=lambda *_: ["__pycache__"])
    (folder / "probe.py").write_text(PROBE)
    return folder


def probe(install, home):
    places = ("HOME", "XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
    environment = os.environ | dict.fromkeys(places, str(home)) | {"NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-c", "import chordwire.probe"]
    return subprocess.check_output(command, cwd=install.parent, env=environment, text=True).strip()


def test_an_upgrade_of_a_constant_in_another_file_compiles_afresh(install, tmp_path):
    assert probe(install, tmp_path) == "compiled 21"
    pitch = install / "music" / "pitch.py"
    pitch.write_text(f"{pitch.read_text('utf-8')}\nLOWEST_PITCH = 23\n", "utf-8")
    assert probe(install, tmp_path) == "compiled 23"


def test_a_read_only_install_caches_at_home_or_else_not_at_all(install, tmp_path):
    # Permissions do not stop root, but a file in a folder's place does.
    (install / "__pycache__").touch()
    (tmp_path / "locked").touch()
    assert probe(install, tmp_path / "locked") == "compiled 21"
    assert probe(install, tmp_path / "home") == "compiled 21"
    assert probe(install, tmp_path / "home") == "21"


def third(values):
    return values[2]


def call_anew(function, *arguments):
    """Return a kernel's result as a new process would get it, and whether it was compiled."""
    compiled = []
    with when_compiling(lambda: compiled.append(True)):
        return kernel(function)(*arguments), bool(compiled)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:500] + bytes(500) + content[1000:],
    ],
    ids=["empty", "cut off", "zeroed"],
)
def test_a_damaged_file_is_compiled_afresh_and_replaced(cache, damage):
    assert call_anew(third, np.arange(4)) == (2, True)
    [path] = cache.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert call_anew(third, np.arange(4)) == (2, True)
    assert call_anew(third, np.arange(4)) == (2, False)


def test_each_type_of_argument_has_its_own_code(cache):
    for compiles in (True, False):
        assert call_anew(third, np.arange(4)) == (2, compiles)
        assert call_anew(third, np.arange(4) / 4) == (0.5, compiles)


def test_kernels_that_capture_different_values_are_not_confused(cache):
    def adding(amount):
        return lambda value: value + amount

    assert [call_anew(adding(amount), 1)[0] for amount in (1, 2)] == [2, 3]
