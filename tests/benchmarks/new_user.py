"""Follow the README as a new user: install, and do each job in the terminal and in the studio.

    export PYTHONPATH=realtime:offline_training:tests
    python tests/benchmarks/new_user.py FOLDER MEMO RECORDINGS SONGBOOK [--from wheel] [--steps ...]

It installs the last commit into FOLDER with `uv tool install`, and leaves there what the commands
said and a picture of each view. MEMO is singing, RECORDINGS a folder of piano playing, and SONGBOOK
one of lead sheets. It needs uv, JACK and Chromium.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import mido
import soxr
from playwright.sync_api import expect

from chordwire.files.audio import read_audio
from chordwire.offline import demo
from support.jack_command import START_S
from support.jack_server import RATE, JackServer, MidiRecorder, Player, left_hanging, note_ons
from support.studio import Studio, button, choose_files, chromium, visit
from support.terminal import Terminal

TRAINING_S = 3600
SONG = """X:1
T:Auld Lang Syne
M:4/4
L:1/4
K:F
C | "F"F>E F A | "C7"G>F G A | "F"F>F A c | "Bb"d3 d |
"F"c>A A F | "C7"G>F G A | "Bb"F>D D C | "F"F3 |]
"""


class User:
    """Has a folder of their own, and nothing of the checkout."""

    def __init__(self, options, server):
        self.options, self.folder, self.server = options, options.folder.resolve(), server
        self.chordwire = str(self.folder / "bin/chordwire")
        self.env = {name: value for name, value in server.env.items() if "PYTHON" not in name} | {
            "UV_TOOL_DIR": str(self.folder / "tools"),
            "UV_TOOL_BIN_DIR": str(self.folder / "bin"),
            "XDG_CONFIG_HOME": str(self.folder / "config"),
            "PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}",
        }
        self.player, self.synth = Player(server), MidiRecorder(server)
        self.folder.mkdir(parents=True, exist_ok=True)

    def run(self, line, *paths, status=0):
        """Type a command, and return what it said."""
        command = [*shlex.split(line), *map(str, paths)]
        how = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        ended = subprocess.run(command, cwd=self.folder, env=self.env, input="", **how)
        with (self.folder / "said.txt").open("a") as said:
            said.write(f"$ {shlex.join(command)}\n{ended.stdout}\n")
        assert ended.returncode == status, ended.stdout
        assert "Traceback" not in ended.stdout, ended.stdout
        return ended.stdout

    def sing(self, audio, *options):
        """Return what a synth gets from `chordwire live`, on its screen."""
        command = [self.chordwire, "live", "--takes", str(self.folder / "takes"), *options]
        first = len(self.synth.messages)
        with Terminal(command, self.env) as terminal:
            terminal.wait_until(lambda: "load" in terminal.text, START_S)
            self.server.connect("player:out", "PortAudio:in_0")
            self.server.connect("Chordwire:", "recorder:in")
            self.player.play(audio)
            terminal.wait_until(lambda: self.player.position > len(audio), START_S)
            with (self.folder / "said.txt").open("a") as said:
                said.write(f"$ {shlex.join(command)}\n{terminal.text}\n")
            terminal.type("q")
            terminal.wait_until(lambda: terminal.process.poll() is not None)
        assert terminal.process.returncode == 0
        sent = self.synth.messages[first:]
        assert not left_hanging(sent)
        return sent

    def shoot(self, page, name):
        """Take a picture at a laptop's width and at a tablet's."""
        page.mouse.move(0, 0)
        for width, height in ((768, 1024), (1280, 800)):
            page.set_viewport_size({"width": width, "height": height})
            page.wait_for_timeout(300)
            page.screenshot(path=self.folder / f"{name}-{width}.png")


def sound_of(path):
    return soxr.resample(*read_audio(path), RATE)


def install(user):
    shutil.rmtree(user.folder / "clone", ignore_errors=True)
    user.run("git clone --quiet", Path(__file__).parents[2], "clone")
    package = user.folder / "clone"
    if user.options.source == "wheel":
        user.run("uv build --quiet --wheel --out-dir . clone")
        shutil.rmtree(package)
        [package] = user.folder.glob("*.whl")
    user.run("uv tool install --quiet --reinstall", package)


def files(user):
    shutil.copy(user.options.memo, memo := user.folder / f"memo{user.options.memo.suffix}")
    user.run("chordwire demo --no-sound --overwrite -o demo")
    assert "voice" in user.run("chordwire transcribe --overwrite", memo)
    user.run("chordwire transcribe --overwrite -o memo.musicxml", memo)
    user.run("chordwire harmonize --overwrite -o song.mid -o chart.txt -o mix.wav", memo)
    assert note_ons(mido.MidiFile(user.folder / "song.mid"), 1)


def live(user):
    (song := user.folder / "song.abc").write_text(SONG)
    sent = user.sing(sound_of(user.options.memo)[: 25 * RATE], "--pattern", "pop", "--bpm", "96")
    assert {on.channel for on in note_ons(sent)} == {0, 1, 2, 9}
    sent = user.sing(soxr.resample(demo.sing(), demo.RATE_HZ, RATE), "--song", str(song))
    assert {on.note % 12 for on in note_ons(sent, 2)} >= {5, 0, 10}
    piano = sound_of(min(user.options.recordings.glob("*.flac")))[: 8 * RATE]
    assert note_ons(user.sing(piano, "--preset", "piano"), 0)


def studio(user):
    with (
        chromium() as browser,
        Studio(user.folder, user.env, command=[user.chordwire]) as opened,
        visit(browser, opened.address, reduced_motion="reduce") as page,
    ):
        user.player.play(sound_of(user.options.memo), loop=True)
        page.get_by_role("radio", name="player:out").click()
        page.get_by_role("radio", name="Voice").click()
        user.shoot(page, "welcome")
        button(page, "Sound check").click()
        expect(page.locator("#findings")).to_contain_text(str(opened.takes))
        user.shoot(page, "sound-check")
        button(page, "Start").click()
        expect(page.get_by_role("img", name=re.compile("^Chord [A-G]"))).to_be_visible()
        for group in ("Song", "Band", "Mixer", "MIDI"):
            page.get_by_role("radio", name=group, exact=True).click()
            user.shoot(page, f"play-{group.lower()}")
        button(page, "Stop").click()
        user.player.play([0.0])
        page.get_by_role("link", name="Open it").click()
        expect(page.locator("#facts")).to_contain_text("BPM")
        user.shoot(page, "live-take")

        choose_files(page, "Add a file", min(user.options.recordings.glob("*.flac")))
        expect(page.locator("#facts")).to_contain_text(re.compile("Piano.*BPM"))
        user.shoot(page, "piano-take")
        page.get_by_role("radio", name="Lead sheet").click()
        page.locator("#sheet img").first.evaluate("picture => picture.decode()")
        user.shoot(page, "sheet")
        for kind in ("MIDI", "MusicXML", "ChordPro", "WAV"):
            button(page, "Export").click()
            with page.expect_download() as download:
                page.get_by_role("button", name=kind).click()
            assert download.value.path().stat().st_size

        page.get_by_role("link", name="Train").click()
        expect(page.locator("#trainer-command")).to_contain_text("uv tool install")
        user.shoot(page, "no-trainer")
    assert "Traceback" not in opened.errors, opened.errors


def trainer(user):
    said = user.run("chordwire train style -o none.yaml", user.options.songbook, status=2)
    user.run(re.search("`(.*)`", said, re.S)[1])


def train(user):
    user.run("chordwire train style --overwrite -o my-style.yaml", user.options.songbook)
    line = "chordwire train instrument --overwrite --base piano -o my-piano.yaml"
    user.run(line, user.options.recordings)
    piano = sound_of(min(user.options.recordings.glob("*.flac")))[: 8 * RATE]
    preset, style = (str(user.folder / f"my-{name}.yaml") for name in ("piano", "style"))
    assert note_ons(user.sing(piano, "--preset", preset, "--style", style), 1)


def train_in_the_studio(user):
    with (
        chromium() as browser,
        Studio(user.folder, user.env, command=[user.chordwire]) as opened,
        visit(browser, f"{opened.address}#train", reduced_motion="reduce") as page,
    ):
        page.get_by_label("Start from").select_option("Piano")
        choose_files(page, "Add files", *(material := [*user.options.recordings.iterdir()]))
        expect(page.locator("#material li")).to_have_count(len(material))
        user.shoot(page, "train")
        button(page, "Train").click()
        expect(page.locator("#train-prompt")).not_to_have_text("Getting ready")
        user.shoot(page, "training")
        ended = page.locator("#verdict:visible, #train-error:visible")
        ended.wait_for(timeout=1000 * TRAINING_S)
        assert ended.get_attribute("id") == "verdict", ended.inner_text()
        user.shoot(page, "verdict")
        button(page, "After").click()
        expect(button(page, "After").locator("progress")).not_to_have_js_property("value", 0)
        if "Worse" not in page.locator("#verdict-word").inner_text():
            button(page, "Play with it").click()
            expect(page.get_by_role("radio", name="My instrument")).to_be_checked()
    assert "Traceback" not in opened.errors, opened.errors


STEPS = {
    step.__name__: step
    for step in (install, files, live, studio, trainer, train, train_in_the_studio)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("folder", "memo", "recordings", "songbook"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--from", dest="source", choices=("clone", "wheel"), default="clone")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    options = parser.parse_args()
    with JackServer("new-user", period=1024) as server:
        user = User(options, server)
        for name in options.steps:
            STEPS[name](user)
            print(f"{name}: passed", flush=True)


if __name__ == "__main__":
    main()
