"""Take the pictures of the studio for the docs: the real program, hearing the demo through JACK.

export PYTHONPATH=realtime:offline_training:tests
python tests/benchmarks/studio_screenshots.py docs
"""

import argparse
import io
import tempfile
import time
from pathlib import Path

import soundfile
from PIL import Image
from playwright.sync_api import expect

from chordwire.offline import demo
from support.jack_server import JackServer, Player
from support.studio import Studio, button, choose_files, chromium, visit


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    audio = demo.sing()

    def shoot(name):
        page.mouse.move(0, 0)
        picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
        picture.quantize(dither=Image.Dither.NONE).save(options.folder / f"studio-{name}.png")

    with (
        tempfile.TemporaryDirectory() as home,
        chromium() as browser,
        JackServer("pictures", rate=demo.RATE_HZ) as server,
        Studio(Path(home), server.env) as studio,
    ):
        player = Player(server)
        soundfile.write(memo := Path(home, "Auld Lang Syne.flac"), audio, demo.RATE_HZ)
        with visit(
            browser, f"{studio.address}#takes", width=1360, height=820, reduced_motion="reduce"
        ) as page:
            choose_files(page, "Choose a file", memo)
            expect(page.locator("#facts")).to_contain_text("BPM")
            page.get_by_role("combobox", name="Instrument").select_option("Voice")
            expect(page.locator("#facts")).to_contain_text("Voice")
            page.get_by_role("combobox", name="Groove").select_option("Pop")
            page.locator("#takes-folder").evaluate("(note) => (note.hidden = true)")
            page.locator("#chord-lane button").nth(4).click()
            expect(page.locator("#likely button")).to_have_count(8)
            shoot("takes")
            page.keyboard.press("Escape")

            button(page, "Sing with it").click()
            page.get_by_role("radio", name="player:out").click()
            button(page, "Start").click()
            page.get_by_role("radio", name="Mixer").click()
            player.play(audio)
            time.sleep(0.6 * len(audio) / demo.RATE_HZ)
            shoot("play")
            button(page, "Stop").click()

            page.get_by_role("link", name="Train").click()
            expect(page.locator("#train-form")).to_be_visible()
            shoot("train")


if __name__ == "__main__":
    main()
