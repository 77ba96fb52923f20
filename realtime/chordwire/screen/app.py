"""The Textual application: layout, keys, and the screen's end of the link."""

import asyncio
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from chordwire.live.protocol import MAX_FRAME_BYTES, Command, Frame
from chordwire.music.keys import KEYS, parse_key
from chordwire.screen import panels
from chordwire.screen.chart import chart
from chordwire.screen.help import help
from chordwire.screen.palette import BACKGROUND, PLAIN, Row
from chordwire.screen.roll import Roll
from chordwire.screen.view import View

# Shift steps backwards through a list; the other keys ignore it, and so Caps Lock too.
_ACTIONS = {
    "p": "choose('preset', 1)",
    "P": "choose('preset', -1)",
    "s": "choose('style', 1)",
    "S": "choose('style', -1)",
    "r": "choose('pattern', 1)",
    "R": "choose('pattern', -1)",
    "right": "turn('sensitivity', 0.05)",
    "left": "turn('sensitivity', -0.05)",
    "right_square_bracket": "turn('richness', 0.1)",
    "left_square_bracket": "turn('richness', -0.1)",
    "k": "key(1)",
    "K": "key(-1)",
    "a,A": "send('key')",
    "b,B": "switch('click')",
    "v,V": "send('verse')",
    "x,X": "send('song')",
    "l,L": "send('section')",
    "n,N": "send('take')",
    "enter": "send('start')",
    "question_mark,f1": "help",
    "up": "transpose(1)",
    "down": "transpose(-1)",
    "c,C": "switch('chords')",
    "h,H": "switch('hold')",
    "m,M": "switch('mute')",
    "t,T": "send('tap')",
    "space": "send('panic')",
    "q,Q,ctrl+c,ctrl+q": "quit",
}

_MAX_TRANSPOSE_SEMITONES = 24
# Twenty missed frames; loading a preset takes far less.
_STALL_S = 1.0


class Panel(Widget):
    """Shows the rows that `draw` returns, and repaints only those that changed."""

    def __init__(self, draw: Callable[[View, int, int], list[Row]], view: View, name: str) -> None:
        super().__init__(id=name)
        self._draw = draw
        self._view = view
        self._rows: list[Row] = []

    def redraw(self) -> None:
        width, height = self.size
        before, self._rows = self._rows, self._draw(self._view, width, height)
        if len(before) != len(self._rows) and self.styles.is_auto_height:
            self.refresh(layout=True)
        for y in range(height):
            if before[y : y + 1] != self._rows[y : y + 1]:
                self.refresh(Region(0, y, width, 1))

    def on_resize(self) -> None:
        self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return max(len(self._rows), 1)

    def render_line(self, y: int) -> Strip:
        row = self._rows[y] if y < len(self._rows) else []
        return Strip(row).adjust_cell_length(self.size.width, PLAIN)


class Stage(App[None]):
    """Draws the frames that arrive on `engine`, and ends when that socket closes."""

    TITLE = "chordwire live"
    ENABLE_COMMAND_PALETTE = False
    CSS = f"""
    Screen {{ background: {BACKGROUND}; padding: 0 1; overflow: hidden; }}
    Panel, #input {{ height: 1; }}
    #meter, #tuner, #next_chord {{ width: 1fr; }}
    #chord {{ width: 2fr; }}
    #harmony, #roll {{ height: 1fr; }}
    #chord, #next_chord {{ height: 100%; }}
    #notice {{ height: auto; }}
    #keys {{ height: 3; }}
    #help {{ height: 1fr; display: none; }}
    .helping #help {{ display: block; }}
    .helping #harmony, .helping #roll {{ display: none; }}
    """
    # With priority, no key goes to a widget first, so commands leave in the order of the presses.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(keys, action, priority=True) for keys, action in _ACTIONS.items()
    ]

    def __init__(self, engine: socket.socket) -> None:
        super().__init__()
        self.view = View()
        self._engine = engine
        self._roll = Roll()
        self._panels: list[Panel] = []
        self._sent: list[Command] = []
        self._commands_taken = 0
        self._heard_at: float | None = None

    def compose(self) -> ComposeResult:
        def panel(draw: Callable[[View, int, int], list[Row]], name: str = "") -> Panel:
            self._panels.append(Panel(draw, self.view, name or draw.__name__))
            return self._panels[-1]

        yield panel(panels.header)
        yield Horizontal(panel(panels.meter), panel(panels.tuner), id="input")
        yield panel(panels.notice)
        yield Horizontal(panel(panels.chord), panel(panels.next_chord), id="harmony")
        yield panel(panels.history)
        yield panel(panels.beat)
        yield panel(self._chart_or_roll, "roll")
        yield panel(help)
        yield panel(panels.keys)

    async def on_mount(self) -> None:
        frames, self._commands = await asyncio.open_connection(
            sock=self._engine, limit=MAX_FRAME_BYTES
        )
        self.run_worker(self._follow(frames))
        self.set_interval(_STALL_S / 2, self._watch_for_stall)

    def on_unmount(self) -> None:
        self._commands.close()

    def action_send(self, name: str, value: str | float | bool | None = None) -> None:
        self._sent.append(Command(name, value))
        self._commands.write(self._sent[-1].encode())

    def action_choose(self, setting: str, step: int) -> None:
        choices = self.view.snapshot.choices.get(setting, ())
        present = self._asked_for(setting)
        if setting == "style" and not self._asked_for("chords"):
            self.action_send("chords", True)  # Another style would change nothing that is heard.
        elif present in choices:
            self.action_send(setting, choices[(choices.index(present) + step) % len(choices)])
        elif choices and present is not None:
            self.action_send(setting, choices[0])

    def action_turn(self, dial: str, step: float) -> None:
        self.action_send(dial, min(max(round(self._asked_for(dial) + step, 2), 0.0), 1.0))

    def action_key(self, step: int) -> None:
        """Fix the key that is heard. From there go by semitones, through major and then minor."""
        if given := self._asked_for("key"):
            present = parse_key(given)
            key = KEYS[(present.tonic + 12 * present.minor + step) % len(KEYS)]
        else:  # the screen names the key as it is sent, and the setting as it is sung
            key = (self.view.key or KEYS[0]).transposed(-self._asked_for("transpose"))
        self.action_send("key", key.name)

    def action_help(self) -> None:
        self.screen.toggle_class("helping")

    def action_transpose(self, semitones: int) -> None:
        present = self._asked_for("transpose")
        if abs(present + semitones) <= max(_MAX_TRANSPOSE_SEMITONES, abs(present)):
            self.action_send("transpose", present + semitones)

    def action_switch(self, setting: str) -> None:
        self.action_send(setting, not self._asked_for(setting))

    async def action_quit(self) -> None:
        """The engine closes the link. If it hangs, leave anyway so that Ctrl-C can reach it."""
        self.action_send("quit")
        self.set_timer(_STALL_S, self.exit)

    def _chart_or_roll(self, view: View, width: int, height: int) -> list[Row]:
        return (chart if view.has_song else self._roll.draw)(view, width, height)

    def _asked_for(self, setting: str) -> Any:
        """Return a setting as it will be once the engine has taken the keys pressed so far."""
        waiting = dict(self._sent[self._commands_taken :])
        return waiting.get(setting, self.view.snapshot.setting(setting))

    async def _follow(self, frames: asyncio.StreamReader) -> None:
        with suppress(ConnectionError):
            while (line := await frames.readline()).endswith(b"\n"):
                frame = Frame.decode(line, self.view.snapshot)
                self.view.take(frame)
                self._commands_taken = frame.commands_taken
                self._heard_at = time.monotonic()
                self.view.stalled = False
                self._redraw()
        self.exit()

    def _watch_for_stall(self) -> None:
        if self._heard_at and time.monotonic() - self._heard_at > _STALL_S:
            self.view.stalled = True
            self._redraw()

    def _redraw(self) -> None:
        for panel in self._panels:
            panel.redraw()
