"""Draw docs/screen.svg: the real `chordwire live` on a terminal, hearing the demo's singer by JACK.

PYTHONPATH=realtime:tests python tests/benchmarks/screenshot.py docs/screen.svg [LIVE OPTIONS]
"""

import argparse
import tempfile
from html import escape
from itertools import groupby
from pathlib import Path

from chordwire.files.audio import read_audio
from chordwire.offline import demo
from support.jack_command import START_S, live_command
from support.jack_server import JackServer, Player
from support.terminal import Terminal

CELL_WIDTH, CELL_HEIGHT, MARGIN = 12, 24, 12
# Fonts leave gaps between block characters, so these are drawn: top, height and opacity.
BLOCKS = {"█": (0, 1, 1), "▀": (0, 0.5, 1), "▄": (0.5, 0.5, 1), "░": (0, 1, 0.5)}


def as_svg(screen):
    width, height = (
        screen.columns * CELL_WIDTH + 2 * MARGIN,
        screen.lines * CELL_HEIGHT + 2 * MARGIN,
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-size="20" '
        'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" shape-rendering="crispEdges">',
        "<title>chordwire live</title>",
        f'<rect width="{width}" height="{height}" rx="8"/>',
    ]
    for line in range(screen.lines):
        cells = [screen.buffer[line][column] for column in range(screen.columns)]
        x, y = MARGIN, MARGIN + line * CELL_HEIGHT
        for (ink, paper, bold, shape), run in groupby(cells, key=_look):
            text = "".join(cell.data for cell in run)
            box = f'<rect x="{x}" width="{len(text) * CELL_WIDTH}"'
            if paper not in ("default", "000000"):
                parts.append(f'{box} y="{y}" height="{CELL_HEIGHT}" fill="#{paper}"/>')
            if shape in BLOCKS:
                top, tall, opacity = BLOCKS[shape]
                place = f'y="{y + top * CELL_HEIGHT:g}" height="{tall * CELL_HEIGHT:g}"'
                parts.append(f'{box} {place} fill="#{ink}" opacity="{opacity}"/>')
            elif shape != " ":
                places = " ".join(str(x + place * CELL_WIDTH) for place in range(len(text)))
                style = f'fill="#{ink}" font-weight="{"bold" if bold else "normal"}"'
                parts.append(f'<text x="{places}" y="{y + 19}" {style}>{escape(text)}</text>')
            x += len(text) * CELL_WIDTH
    return "\n".join([*parts, "</svg>\n"])


def _look(cell):
    return cell.fg, cell.bg, cell.bold, cell.data if cell.data in (" ", *BLOCKS) else "text"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--audio", type=Path, help="in place of the demo's singer")
    parser.add_argument("--at", type=float, nargs="+", default=[15.1], help="seconds into it")
    arguments, options = parser.parse_known_args()
    audio, rate = read_audio(arguments.audio) if arguments.audio else (demo.sing(), demo.RATE_HZ)
    with tempfile.TemporaryDirectory() as takes, JackServer("screenshot", rate=rate) as server:
        player = Player(server)
        with Terminal(live_command(takes, "jack", *options), server.env) as terminal:
            terminal.wait_until(lambda: "load" in terminal.text, START_S)
            server.connect("player:out", "Chordwire:audio_in")
            player.play(audio)
            for at_s in arguments.at:
                terminal.wait_until(lambda at_s=at_s: player.position >= at_s * rate, START_S)
                stem = arguments.picture.stem + (f"-{at_s:g}" if len(arguments.at) > 1 else "")
                arguments.picture.with_stem(stem).write_text(as_svg(terminal.screen), "utf-8")
            terminal.type("q")
            terminal.wait_until(lambda: terminal.process.poll() is not None)


if __name__ == "__main__":
    main()
