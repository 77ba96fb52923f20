"""Chordwire's Windows wheels and its Windows plugin, under Wine.

    sh tests/benchmarks/wine_setup.sh FOLDER
    PYTHONPATH=realtime:tests python tests/benchmarks/wine.py FOLDER [CHECK...]

It also needs PulseAudio's programs and Chromium. It starts a sound server of its own, which Wine
offers as WASAPI devices. Wine has no MIDI ports here, and its timings mean nothing.
"""

import argparse
import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from chordwire.files.midi import read_midi
from support.jack_server import wait_until
from support.sounds import line, sing
from support.studio import Studio, button, chromium, visit
from support.terminal import Terminal

TUNE = [60, 64, 67, 64]
MICROPHONE_HZ, SPEAKERS_HZ = 44_100, 48_000
PATIENCE_S = 900

BOUNCE = """
import sys, soundfile
sys.path.insert(0, sys.argv[1])
from support.clap_host import ClapInstance
audio, rate = soundfile.read("tune.wav", dtype="float32")
with ClapInstance(sys.argv[2], rate=rate) as track:
    track.render_offline(True)
    track.run(audio)
    print(track.label("Status"))
    print([m.note for m in track.messages if m.type == "note_on" and not m.channel])
"""


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    """Runs programs under Wine, in a scratch folder that holds a sung tune."""

    def __init__(self, folder, scratch):
        self.folder, self.scratch = folder, scratch
        self.python = ["wine", str(folder / "python/python.exe")]
        self.chordwire = [*self.python, "-m", "chordwire"]
        self.env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
            "WINEPREFIX": str(folder / "wine"),
            "WINEDEBUG": "-all",
            # NumPy needs the real C runtime, and a crash must not wait for a debugger.
            "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe=d",
            "LANG": "C.UTF-8",
            "XDG_RUNTIME_DIR": str(scratch),
            "PULSE_SERVER": f"unix:{scratch}/pulse-socket",
        }
        soundfile.write(scratch / "tune.wav", line(sing, TUNE, 0.5, MICROPHONE_HZ), MICROPHONE_HZ)

    def run(self, *command):
        options = {"cwd": self.scratch, "env": self.env, "timeout": PATIENCE_S}
        ended = subprocess.run(command, input="", capture_output=True, encoding="cp1252", **options)
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    @contextlib.contextmanager
    def running(self, *command):
        with subprocess.Popen(command, cwd=self.scratch, env=self.env) as process:
            try:
                yield
            finally:
                process.terminate()

    @contextlib.contextmanager
    def singer(self):
        """Sing into the default microphone, and record the speakers in `speakers.raw`."""
        tune, _ = soundfile.read(self.scratch / "tune.wav")
        soundfile.write(self.scratch / "long.wav", np.tile(tune, 400), MICROPHONE_HZ)
        modules = [
            f"module-native-protocol-unix socket={self.scratch}/pulse-socket auth-anonymous=1",
            f"module-null-sink sink_name=speakers rate={SPEAKERS_HZ}",
            f"module-null-sink sink_name=room rate={MICROPHONE_HZ}",
            "module-remap-source source_name=microphone master=room.monitor",
        ]
        server = ["pulseaudio", "-n", "--exit-idle-time=-1", "--log-level=0", "--use-pid-file=no"]
        server += ["--realtime=no", "--high-priority=no"]
        with self.running(*server, *(word for module in modules for word in ("-L", module))):
            wait_until((self.scratch / "pulse-socket").exists, "the sound server")
            self.run("pactl", "set-default-sink", "speakers")
            self.run("pactl", "set-default-source", "microphone")
            tape = ["parec", "-d", "speakers.monitor", "--format=float32le", "speakers.raw"]
            with self.running("paplay", "-d", "room", "long.wav"), self.running(*tape):
                yield


def melody_in(path):
    return [note.pitch for note in read_midi(path).notes if note.channel == 0]


def check_demo(windows):
    windows.run(*windows.chordwire, "demo", "--no-sound", "-o", "demo")
    assert {note.channel for note in read_midi(windows.scratch / "demo/demo.mid").notes} >= {0, 1}


def check_transcribe(windows):
    windows.run(*windows.chordwire, "transcribe", "tune.wav", "-o", "Zoë's tune.mid")
    assert melody_in(windows.scratch / "Zoë's tune.mid") == TUNE


def written(terminal):
    """Wine 8's console takes escape codes for text, and wraps them: no screen can be made of it."""
    return re.sub(r"\x1b\[K|[\r\n]|\x1b\[[\d;]*m", "", terminal.output[-20_000:].decode("latin1"))


def check_live(windows):
    takes = windows.scratch / "takes"
    command = [*windows.chordwire, "live", "--key", "C", "--takes", windows_path(takes)]
    with windows.singer(), Terminal(command, windows.env) as terminal:
        for keys, shown in (("", r"delay +\d+ ms"), ("h", "HOLD")):
            terminal.type(keys)
            terminal.wait_until(lambda shown=shown: re.search(shown, written(terminal)), PATIENCE_S)
        tape = windows.scratch / "speakers.raw"
        terminal.wait_until(lambda: np.fromfile(tape, np.float32).any(), PATIENCE_S)
        terminal.type("q")
        terminal.wait_until(lambda: terminal.process.poll() is not None, PATIENCE_S)
    assert terminal.process.returncode == 0, written(terminal)
    [take] = takes.glob("*.mid")
    assert set(melody_in(take)) & set(TUNE)


def check_studio(windows):
    folder = windows.scratch / "studio"
    folder.mkdir()
    # Under Wine 8, Python starts only if its standard streams are pipes or a terminal.
    piped = ["bash", "-c", 'exec "$@" < <(:) 2> >(cat >&2)', "-", *windows.chordwire]
    with (
        windows.singer(),
        chromium() as browser,
        Studio(folder, windows.env, command=piped) as studio,
        visit(browser, f"{studio.address}#play", reduced_motion="reduce") as page,
    ):
        page.locator(".source", has_text=re.compile("microphone|remapped", re.I)).first.click()
        page.get_by_role("radio", name="Voice").click()
        button(page, "Start").click()
        page.locator("#tuner-note", has_text=re.compile("[CEG]4")).wait_for()
        page.get_by_role("img", name=re.compile("^Chord [A-G]")).wait_for()
        button(page, "Stop").click()
        page.get_by_role("link", name="Open it").click()
        page.get_by_role("radio", name="Lead sheet").click()
        page.locator("#sheet img").first.wait_for()
        button(page, "Export").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="MIDI").click()
        assert set(melody_in(download.value.path())) & set(TUNE)
    assert "Traceback" not in studio.errors, studio.errors


def check_plugin(windows):
    # The CLAP alone: Python copies a folder, as the VST3 is, by a call that Wine 8 lacks.
    shutil.copy(windows.folder / "plugin/Chordwire.clap", windows.scratch)
    built = windows_path(windows.scratch)
    said = windows.run(*windows.chordwire, "plugin", "install", "--from", built)
    [clap] = re.findall(r"Wrote (.*\.clap)", said)
    said = windows.run(*windows.python, "-c", BOUNCE, windows_path(Path(__file__).parents[1]), clap)
    assert said.splitlines() == ["Listening", str(TUNE)], said


CHECKS = {name[6:]: check for name, check in list(globals().items()) if name.startswith("check_")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=", ".join(CHECKS))
    options = parser.parse_args()
    for name in options.checks or CHECKS:
        with tempfile.TemporaryDirectory() as scratch:
            CHECKS[name](Windows(options.folder.resolve(), Path(scratch)))
        print(f"{name}: passed", flush=True)


if __name__ == "__main__":
    main()
