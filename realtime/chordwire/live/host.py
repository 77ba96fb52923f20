"""Keeping a session on its host's beat, whether that comes by MIDI clock or JACK transport."""

import contextlib
from typing import TYPE_CHECKING

from chordwire.live.clock import TICKS_PER_QUARTER, ClockFollower, HostBeat
from chordwire.music.meter import Meter, parse_meter
from chordwire.output.events import Event
from chordwire.settings import Settings

if TYPE_CHECKING:
    from chordwire.devices.jack_stream import Transport
    from chordwire.session import Session

# Hosts jump to a loop's start by a stop and a restart, well inside this. After a longer stop the
# beat is the player's again, so that a singer beside a stopped DAW still gets chords.
_REALLY_STOPPED_S = 0.5


def ticks_per_beat(settings: Settings) -> int:
    """Return the MIDI clock ticks in one of our beats: 36 in 6/8, where it is a dotted quarter."""
    return round(TICKS_PER_QUARTER * (settings.meter or Meter()).quarters_per_beat)


class Host:
    """Called by the worker thread."""

    def __init__(self, session: "Session") -> None:
        self._session = session
        self._given = session.settings
        self._clock = ClockFollower(ticks_per_beat(session.settings))
        self._last: HostBeat | None = None
        self._signature: tuple[int, int] | None = None
        self.place_unknown = False
        """Ticks have come, but no Start or Continue to count them from."""
        self._ever_played = False

    def hear(self, event: Event) -> None:
        """Take a message from the clock's port."""
        self._sync(self._clock.hear(event.time, event.message))
        self.place_unknown = event.message.type == "clock" and not self._ever_played

    def follow(self, transport: "Transport") -> None:
        """Take JACK's transport. Without a timebase master it has no bars, and needs --bpm."""
        if not transport.rolling:
            if self._last and self._last.playing:
                self._sync(self._last._replace(time=transport.time_s, playing=False))
        elif transport.counts is not None:
            meter = self._meter((transport.counts_per_bar, transport.count_value))
            counts_per_beat = meter.quarters_per_beat * transport.count_value / 4
            beat, bpm = transport.counts, transport.counts_per_minute
            self._sync(
                HostBeat(transport.time_s, beat / counts_per_beat, bpm / counts_per_beat, True)
            )
        elif bpm := self._given.bpm or 0.0:
            self._sync(HostBeat(transport.time_s, transport.song_s * bpm / 60, bpm, True))

    def _meter(self, signature: tuple[int, int]) -> Meter:
        """Take on the host's metre, unless the player gave one or we cannot play in it."""
        if self._given.meter is None and signature != self._signature:
            self._signature = signature
            with contextlib.suppress(ValueError):
                self._session.update(meter=parse_meter(signature))
        return self._session.settings.meter or Meter()

    def wait(self, now_s: float) -> None:
        """Notice a host that has gone quiet or stays stopped."""
        self._sync(self._clock.wait(now_s))
        if self._last and not self._last.playing and now_s - self._last.time > _REALLY_STOPPED_S:
            self._last = None
            self._session.update(bpm=self._given.bpm)

    def _sync(self, beat: HostBeat | None) -> None:
        if beat:
            self._last, self._ever_played = beat, True
            self._session.sync(*beat)
