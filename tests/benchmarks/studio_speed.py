"""Measure the studio in real Chromium: what it adds to the delay, and how quick its page is.

    export PYTHONPATH=realtime:offline_training:tests
    python tests/benchmarks/studio_speed.py AUDIO [--preset guitar] [--only live|take]

AUDIO plays through a JACK server that does not wait for late clients, so use a quiet machine.
The added delay is measured as in `live_delay.py`, and `chordwire live` is its peer in the same run.
The frame rate's peer is the same browser with nothing to draw.
"""

import argparse
import gc
import json
import os
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import soxr
from live_delay import added_delays_ms
from playwright.sync_api import expect

from chordwire.files.audio import read_audio
from support.jack_command import Stage
from support.jack_server import RATE, JackServer, left_hanging, note_ons
from support.scores import midi
from support.singers import TWINKLE
from support.studio import Studio, chromium, visit

NOTES = 10_000
# Notes the moment of each picture, and of the first picture after each new chord.
WATCH = """(scroll) => {
    Object.assign(window, { pictures: [], chords: [] });
    let shown = "";
    const note = () => {
        const now = performance.timeOrigin + performance.now();
        const chord = document.getElementById("chord")?.textContent;
        pictures.push(now);
        if (chord !== shown) chords.push(now);
        shown = chord;
        if (scroll) document.getElementById("scroller").scrollLeft += scroll;
        requestAnimationFrame(note);
    };
    note();
}"""

DRAWN = """(text) => new Promise(function look(done) {
    if (document.getElementById("facts").textContent.includes(text)) {
        requestAnimationFrame(() => setTimeout(done));
    } else setTimeout(look, 5, done);
})"""


def report(what, text):
    print(f"{what:24} {text} (load {os.getloadavg()[0]:.1f})", flush=True)


def spread(values_ms):
    median, high = np.percentile(values_ms, [50, 95])
    return f"median {median:.2f} ms, 95th percentile {high:.2f} ms, of {len(values_ms)}"


def frame_rate(page):
    steps_ms = np.diff(page.evaluate("pictures"))
    return f"{1000 / steps_ms.mean():.1f} a second; between two: {spread(steps_ms)}"


def script_ms_per_frame(page, seconds):
    """Return the page's own CPU time for a picture, which other programs hardly change."""
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def reading():
        metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
        return np.array([1000 * metrics["TaskDuration"], page.evaluate("pictures.length")])

    before = reading()
    time.sleep(seconds)
    busy_ms, pictures = reading() - before
    return f"{busy_ms / pictures:.1f} ms of the page's thread a picture"


def measure_live(browser, audio, preset, folder):
    with JackServer("delay", period=128, synchronous=False) as server:
        with Stage(server, folder) as stage:
            stage.start("jack", "--preset", preset, "--record", "--chords", "--no-sound")
            stage.player.play(audio)
            stage.player.wait()
            stage.stop()
            report("Added delay, no page", spread(added_delays_ms(stage, audio, preset)[0]))

        devices = {"backend": "jack", "input": "player:out", "midi_out": "recorder:in"}
        settings = {"preset": preset, "chords": True}
        (folder / "config/chordwire").mkdir(parents=True)
        (folder / "config/chordwire/studio.json").write_text(
            json.dumps({"format": 1, "devices": devices, "settings": settings})
        )
        with (
            Stage(server, folder) as stage,
            Studio(folder, server.env) as studio,
            visit(browser, studio.address) as page,
        ):
            page.get_by_role("button", name="Start").click()
            expect(page.locator("#stage")).to_be_visible()
            page.evaluate(WATCH, 0)
            stage.player.play(audio)
            cost = script_ms_per_frame(page, len(audio) / RATE)
            stage.player.wait()
            frame_zero_ms = 1000 * (time.time() - server.control.frame_time / RATE)
            report("Live roll", f"{frame_rate(page)}; {cost}")
            shown_ms = np.array(page.evaluate("chords")) - frame_zero_ms
            page.get_by_role("button", name="Stop").click()
            expect(page.locator("#last-take")).to_be_visible()
            (take,) = studio.takes.glob("take-*.mid")
            played = SimpleNamespace(**vars(stage), take=take)
            report("Added delay, page open", spread(added_delays_ms(played, audio, preset)[0]))
            assert not left_hanging(stage.recorder.messages)

            # The engine decides a period or two before JACK sends, so a chord can show first.
            struck = [on.time for on in note_ons(stage.recorder.messages) if on.channel in (1, 2)]
            late_ms = shown_ms[:, None] - 1000 * np.array(struck) / RATE
            late_ms = np.where(late_ms > -20, late_ms, np.inf).min(axis=1)
            report("From chord to picture", spread(late_ms[late_ms < 1000]))


def measure_take(browser, folder):
    laps = range(NOTES // len(TWINKLE) + 1)
    rows = [(24 * lap + at / 2, n / 2, key) for lap in laps for at, n, key in TWINKLE][:NOTES]
    (source := folder / "long.mid").write_bytes(midi(("Tune", rows)))
    with Studio(folder) as studio, visit(browser, f"{studio.address}#takes") as page:

        def drawn_after(began, text):
            page.evaluate(DRAWN, text)
            return f"{time.monotonic() - began:.2f} s"

        time.sleep(10)  # as long as it takes to find a file
        with page.expect_file_chooser() as dialog:
            page.get_by_role("button", name="Choose a file").click()
        began = time.monotonic()
        dialog.value.set_files(source)
        report("New take: its notes", drawn_after(began, f"{NOTES:,} notes"))
        report("New take: its chords", drawn_after(began, "BPM"))
        page.keyboard.press("ArrowRight")
        began = time.monotonic()
        page.keyboard.press("Delete")
        report("An edit, saved and shown", drawn_after(began, f"{NOTES - 1:,} notes"))
    with Studio(folder) as studio, visit(browser, f"{studio.address}#takes") as page:
        time.sleep(10)
        began = time.monotonic()
        page.get_by_role("link", name="long").click()
        report("Opened on another day", drawn_after(began, "BPM"))
        page.evaluate(WATCH, 30)
        cost = script_ms_per_frame(page, 5)
        report("Scrolling it", f"{frame_rate(page)}; {cost}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audio", type=Path)
    parser.add_argument("--preset", default="guitar")
    parser.add_argument("--only", choices=("live", "take"))
    options = parser.parse_args()

    audio = soxr.resample(*read_audio(options.audio), RATE)
    audio = np.pad(np.rint(audio * (0.9 / np.abs(audio).max()) * 2**23) / 2**23, RATE)
    gc.disable()  # A collection would stall the player and the recorder.
    with chromium() as browser:
        with visit(browser, "about:blank") as page:
            page.evaluate(WATCH, 0)
            time.sleep(3)
            report("An empty page", frame_rate(page))
        if options.only != "take":
            with tempfile.TemporaryDirectory() as folder:
                measure_live(browser, audio, options.preset, Path(folder))
        if options.only != "live":
            with tempfile.TemporaryDirectory() as folder:
                measure_take(browser, Path(folder))


if __name__ == "__main__":
    main()
