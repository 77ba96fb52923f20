"""Feeds a plugin's blocks to a session, and stamps the events with the frame they are due at."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from chordwire.bridge.controls import EmptyRangeError, read_outs, settings_for
from chordwire.bridge.own import OwnPresets
from chordwire.bridge.protocol import CHANNELS, Block, Link, ReadOuts, State
from chordwire.bridge.transport import follow
from chordwire.errors import ChordwireError
from chordwire.files.audio import mix_weights
from chordwire.live.host import Host
from chordwire.music.rates import HIGHEST_RATE_HZ, LOWEST_RATE_HZ
from chordwire.output.events import Event
from chordwire.session import Session

# Wiring does not change within a phrase, and neither should the mix.
_MIX_MEMORY_S = 10.0
# As often as a host redraws its editor.
_SHOW_EVERY_S = 0.03


class Engine:
    """One instance's engine. `complain` is given the reason when settings are refused."""

    def __init__(self, link: Link, complain: Callable[[object], None]) -> None:
        self._link = link
        self._complain = complain
        self._own = OwnPresets(link)
        self._player: _Player | None = None
        self._set: dict[str, object] = {}
        self._last: Block | None = None

    def hear(self, block: Block) -> None:
        """Send the block's events, and let the plugin have the block back."""
        last, self._last = self._last, block
        if not last or last.epoch != block.epoch or bytes(last.controls) != bytes(block.controls):
            self._follow_change(last, block)
        if self._player:
            self._player.play(block)
        self._link.finish()

    def _follow_change(self, last: Block | None, block: Block) -> None:
        if last and last.epoch != block.epoch:
            # A bounce must not depend on what was played before it.
            if block.offline or block.sample_rate != last.sample_rate:
                self._player = None
            elif self._player:
                self._player.session.flush()  # The plugin has sent the note-offs itself.
                self._player.session.panic()  # What it dropped may have stated the bend range.
        try:
            if last and block.controls.take_own and not last.controls.take_own:
                self._own.take_offered()
            settings = settings_for(block.controls, self._own)
            if self._player:
                # Naming a song again would start it again.
                changed = {name: new for name, new in settings.items() if new != self._set[name]}
                self._player.session.update(**changed)
            else:
                self._player = _Player(self._link, Session(block.sample_rate, **settings))
            self._set = settings
        except ChordwireError as error:
            self._complain(error)
            if self._player:
                self._player.stop(block)
            self._player = None
            self._link.show(ReadOuts())
            if not LOWEST_RATE_HZ <= block.sample_rate <= HIGHEST_RATE_HZ:
                self._link.report(State.REFUSES_RATE)
            elif isinstance(error, EmptyRangeError):
                self._link.report(State.REFUSES_RANGE)
            else:
                self._link.report(State.REFUSES_PRESET)
        else:
            self._link.report(State.LISTENING)


class _Player:
    """A session, and what ties it to the plugin's clock and the host's beat."""

    def __init__(self, link: Link, session: Session) -> None:
        self.session = session
        self._link = link
        self._host = Host(session, restart_s=0.0)
        self._shown_s = -math.inf
        self._products = np.zeros((CHANNELS, CHANNELS))

    def play(self, block: Block) -> None:
        follow(self._host, block.transport, self.session.time)
        self._send(self.session.process(self._mono(block)), block, block.frame + block.frames)
        if self.session.time - self._shown_s >= _SHOW_EVERY_S:
            self._shown_s = self.session.time
            self._link.show(read_outs(self.session.status()))

    def stop(self, block: Block) -> None:
        self._send(self.session.flush(), block, block.frame)

    def _mono(self, block: Block) -> NDArray[np.float32]:
        audio = self._link.audio(block)
        products = audio.T @ audio
        if math.isfinite(products.trace()):
            self._products *= math.exp(-block.frames / block.sample_rate / _MIX_MEMORY_S)
            self._products += products
        weights = mix_weights(self._products)
        # Which channel is turned over must not change with which is the louder.
        return audio @ (-weights if weights[0] < 0 else weights)

    def _send(self, events: list[Event], block: Block, now_frame: int) -> None:
        origin = now_frame - round(self.session.time * block.sample_rate) + block.delay_frames
        soonest = block.frame + block.frames + block.lead_frames
        for time, message, _ in events:
            due = max(origin + round(time * block.sample_rate), soonest)
            self._link.send(block, due, message.bytes())
