"""The screen under Textual's pilot, with the test in the engine's place."""

import asyncio
import json
import re
import socket
from contextlib import asynccontextmanager

import pytest

from chordwire.live.protocol import Frame, Stroke
from chordwire.music.chart import chart_of
from chordwire.music.song import SongPlace
from chordwire.screen import app
from chordwire.screen.lettering import large
from chordwire.song.sheets.reading import read_song
from support.snapshots import snapshot

SINGING = {
    "time_s": 10.0,
    "peak": 0.125,
    "pitch": 69.2,
    "chord": "A:min7",
    "next_chord": "F:maj",
    "key": "C major",
    "beat": 5.5,
    "bpm": 96.0,
    "delay_s": 0.048,
    "load": 0.06,
    "dropouts": 3,
    "input_name": "Scarlett 2i2",
    "output_name": "Chordwire",
    "preset": "voice",
    "style": "general",
    "pattern": "held",
    "choices": {
        "preset": ("voice", "guitar", "piano"),
        "style": ("general", "jazz"),
        "pattern": ("held", "arpeggio"),
    },
}


class Engine:
    def __init__(self, end, pilot):
        self.end = end
        self.pilot = pilot

    async def show(self, strokes=(), taken=0, **changes):
        view, shown = self.pilot.app.view, snapshot(**SINGING | changes)
        self.end.sendall(Frame(shown, strokes, taken).encode(view.snapshot))
        await self.until(lambda: view.snapshot == shown)
        return await self.lines()

    async def until(self, condition):
        async with asyncio.timeout(20):
            while not condition():
                await asyncio.sleep(0.01)

    async def lines(self):
        await self.pilot.pause(0.01)
        return [strip.text for strip in self.pilot.app.screen._compositor.render_strips()]

    async def press(self, *keys):
        await self.pilot.press(*keys)
        return [tuple(json.loads(line)) for line in self.end.recv(65_536).splitlines()]


@asynccontextmanager
async def running(size=(80, 24)):
    ours, theirs = socket.socketpair()
    ours.settimeout(5)
    with ours:
        async with app.Stage(theirs).run_test(size=size) as pilot:
            yield Engine(ours, pilot)


def holds_large(lines, name, height):
    drawn = [row for row in large(name, 80, height) if row.strip()]
    return len(drawn) > 1 and any(
        all(row in line for row, line in zip(drawn, lines[top : top + len(drawn)], strict=True))
        for top in range(len(lines) - len(drawn))
    )


def test_everything_shows_at_80_by_24():
    async def scenario():
        async with running() as engine:
            await engine.show(time_s=8.0, chord="G:7")
            return await engine.show([Stroke(0, 69, 9.0)])

    lines = asyncio.run(scenario())
    text = "\n".join(lines)
    for wanted in (
        *("Scarlett 2i2 → Chordwire", "delay 48 ms", "load 6%", "dropouts 3", "-18 dB"),
        *("A4 ", "+20¢", "A=440", "before G7", "key C major", "bpm 96", "█ 2 █"),
        *("p preset voice", "s style general", "r pattern held", "←→ sensitivity 50%"),
        *("↑↓ transpose 0", "c chords", "h hold", "t tap", "m mute", "space panic", "q quit"),
    ):
        assert wanted in text
    assert holds_large(lines, "Am7", 8)
    assert holds_large(lines, "F", 4)
    assert any(line.rstrip().endswith(("▀" * 8, "▄" * 8)) for line in lines[-11:-2])


def test_a_long_notice_shows_whole_and_goes_again():
    notice = "The microphone is silent. " * 5 + "Allow it in System Settings."

    async def scenario():
        async with running() as engine:
            before = await engine.show()
            during = await engine.show(notice=notice)
            return before, during, await engine.show()

    before, during, after = asyncio.run(scenario())
    assert notice in " ".join("".join(during).split())
    assert after == before


def test_keys_send_commands_and_quick_presses_add_up():
    async def scenario():
        async with running() as engine:
            await engine.show()
            sent = await engine.press(
                "p", "p", "P", "S", "r", "up", "up", "down", "right", "right", "left"
            )
            return sent + await engine.press("h", "h", "M", "c", "t", "space", "ctrl+c")

    assert asyncio.run(scenario()) == [
        *[("preset", "guitar"), ("preset", "piano"), ("preset", "guitar")],
        *[("style", "jazz"), ("pattern", "arpeggio")],
        *[("transpose", 1), ("transpose", 2), ("transpose", 1)],
        *[("sensitivity", 0.55), ("sensitivity", 0.6), ("sensitivity", 0.55)],
        *[("hold", True), ("hold", False), ("mute", True), ("chords", False)],
        *[("tap", None), ("panic", None), ("quit", None)],
    ]


def test_keys_go_on_from_what_the_engine_really_did():
    async def scenario():
        async with running() as engine:
            await engine.show()
            await engine.press("p", "h")
            # A program change and the pedal's release have overruled both keys since.
            await engine.show(preset="piano", sensitivity=1.0, taken=2)
            return await engine.press("p", "h", "right")

    assert asyncio.run(scenario()) == [("preset", "voice"), ("hold", True), ("sensitivity", 1.0)]


def test_the_style_key_first_brings_the_chords_back():
    async def scenario():
        async with running() as engine:
            await engine.show(style=None)
            return await engine.press("s")

    assert asyncio.run(scenario()) == [("chords", True)]


def test_a_silent_engine_is_shown_and_a_closed_link_ends_the_screen(monkeypatch):
    monkeypatch.setattr(app, "_STALL_S", 0.05)

    async def scenario():
        async with running() as engine:
            await engine.show()
            await engine.until(lambda: engine.pilot.app.view.stalled)
            assert "not answering" in "".join(await engine.lines())
            engine.end.sendall(b"[[10.0, 0.1")  # Killed in the middle of a frame.
            engine.end.close()
            await engine.until(lambda: engine.pilot.app.return_code == 0)

    asyncio.run(scenario())


@pytest.mark.parametrize(("size", "chord_rows"), [((160, 48), 20), ((60, 16), 4), ((8, 5), 0)])
def test_the_chord_follows_the_size_of_the_window(size, chord_rows):
    async def scenario():
        async with running() as engine:
            await engine.show([Stroke(0, 69, 9.0)])
            await engine.pilot.resize_terminal(*size)
            return await engine.lines()

    lines = asyncio.run(scenario())
    assert len(lines) == size[1]
    assert not chord_rows or holds_large(lines, "Am7", chord_rows)


def test_the_musical_keys_send_their_commands():
    async def scenario():
        async with running() as engine:
            await engine.show(transpose=2, key="D major")
            return await engine.press(*"kkKKa][bvlxn", "enter")

    assert asyncio.run(scenario()) == [
        *(("key", name) for name in ("C major", "Db major", "C major", "B minor", None)),
        *(("richness", 0.6), ("richness", 0.5), ("click", True)),
        *((action, None) for action in ("verse", "section", "song", "take", "start")),
    ]


def test_a_song_shows_as_a_chart_whose_cursor_stays_in_sight_and_help_covers_it(tmp_path):
    (tmp_path / "a.txt").write_text(
        "[red]Air\x1b\n" + "| C | G/B |\n" * 20 + "[Coda]\n[F]the [Dm7]end"
    )
    chart = chart_of(read_song(tmp_path / "a.txt"), 2)

    async def scenario():
        async with running() as engine:
            shown = []
            for bar, section in ((1, ""), (41, "Coda")):
                place = SongPlace(bar, 4.0 * bar, section, "playing", 2)
                shown.append(await engine.show(status={"chart": chart, "song": place}))
            await engine.pilot.press("?")
            return ["\n".join(lines) for lines in (*shown, await engine.lines())]

    opening, ending, helping = asyncio.run(scenario())
    assert re.search(r"\[red\]Air +bar 2 of 42\s+1 │ D +\. +\. +\. +│>A/C# ", opening)
    assert re.search(r"41 │ G [ .]+│>Em7[ .]+│\s+the +end", ending)
    assert "make the last verse the song" in helping
    assert "Em7" not in helping
