import contextlib
import io
import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
import typer
from rich.console import Console

from chordwire.cli import console
from chordwire.cli.main import app
from chordwire.compiling import compiling
from chordwire.extras import install_command
from support.recordings import write_audio
from support.sounds import line, sing


def command_lines(group, words=()):
    for name, member in getattr(group, "commands", {}).items():
        yield " ".join((*words, name))
        yield from command_lines(member, (*words, name))


COMMANDS = list(command_lines(typer.main.get_command(app)))


def test_the_documented_commands_exist():
    documented = (
        "demo, live, transcribe, harmonize, evaluate, presets, devices, doctor, plugin install, "
        "train instrument, train style, train pitch-model"
    )
    assert set(documented.split(", ")) <= set(COMMANDS)


@pytest.mark.parametrize("words", COMMANDS)
def test_each_command_explains_itself(command, words):
    status, out, _ = command(*words.split(), "--help")
    assert status == 0
    assert f"chordwire {words}" in out


def test_help_waits_for_no_engine_device_or_trainer():
    script = "import sys, chordwire.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"av", "jack", "jax", "numba", "rtmidi", "sounddevice", "textual"} & set(loaded)


def test_ctrl_c_is_quiet_while_the_libraries_load():
    script = """if True:
        import runpy, sys
        def interrupt(event, arguments):
            if event == "import" and arguments[0] in ("mido", "typer"):
                raise KeyboardInterrupt
        sys.addaudithook(interrupt)
        runpy.run_module("chordwire", run_name="__main__")
    """
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (ended.returncode, ended.stderr) == (130, b"")


def test_a_missing_extra_is_named_with_the_cure(command, monkeypatch):
    monkeypatch.delitem(sys.modules, "chordwire.files.piano_roll", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib.collections", None)
    status, _, err = command("transcribe", "take.wav", "--plot")
    assert status == 2
    assert "needs matplotlib" in err
    assert install_command("train") in err


@pytest.mark.parametrize(
    ("origin", "by_uv", "wanted"),
    [
        ({"url": "file:///c", "dir_info": {"editable": True}}, False, "make setup"),
        (
            {"url": "file:///c", "dir_info": {}},
            True,
            'uv tool install "chordwire[train] @ file:///c"',
        ),
        (
            {"url": "file:///c", "vcs_info": {"vcs": "git", "commit_id": "ab"}},
            False,
            'pip install "chordwire[train] @ git+file:///c@ab"',
        ),
    ],
)
def test_the_trainer_is_added_as_chordwire_was(origin, by_uv, wanted, monkeypatch, tmp_path):
    installed = SimpleNamespace(read_text=lambda _: json.dumps(origin))
    monkeypatch.setattr("importlib.metadata.distribution", lambda _: installed)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    if by_uv:
        (tmp_path / "uv-receipt.toml").touch()
    monkeypatch.setattr("chordwire.extras.find_spec", lambda _: None)
    assert install_command("train") == wanted
    monkeypatch.setattr("chordwire.extras.find_spec", lambda name: name == "fluidsynth")
    assert install_command("train") == wanted.replace("[train]", "[soundfont,train]")


@pytest.mark.parametrize("in_a_bar", [False, True])
def test_any_command_counts_its_kernels_on_a_terminal(command, monkeypatch, in_a_bar):
    screen = io.StringIO()
    monkeypatch.setattr(console, "stderr", Console(file=screen, force_terminal=True, width=100))

    def compile_two(*_, **__):
        with console.progress_bar() if in_a_bar else contextlib.nullcontext():
            for _ in range(2):
                with compiling():
                    pass
        sys.exit(0)

    monkeypatch.setattr("chordwire.cli.main.app", compile_two)
    monkeypatch.setenv("TERM", "xterm")
    assert command()[0] == 0
    assert "Compiling the engine, only this once: step 2" in screen.getvalue()


def test_transcribing_loads_nothing_that_it_does_not_use(command, tmp_path):
    write_audio(tmp_path / "memo.wav", line(sing, [60, 64], 0.3), 48_000)
    arguments = ["transcribe", str(tmp_path / "memo.wav"), "--overwrite"]
    assert command(*arguments)[0] == 0  # fills the cache
    script = f"""if True:
        import atexit, sys, chordwire.cli.main
        atexit.register(lambda: print(*sys.modules))
        chordwire.cli.main.main({arguments!r})
    """
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "chordwire.transcriber" in loaded
    assert not loaded & {"chordwire.sound.echo", "numba.np.arraymath", "scipy.linalg"}
