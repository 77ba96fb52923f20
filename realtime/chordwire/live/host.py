"""Keeping a session on its host's beat, whether that comes by MIDI clock, JACK or the plugin."""

import contextlib
from typing import TYPE_CHECKING, Any

from chordwire.live.clock import TICKS_PER_QUARTER, ClockFollower, HostBeat
from chordwire.music.meter import Meter, parse_meter
from chordwire.output.events import Event

if TYPE_CHECKING:
    from chordwire.devices.jack_stream import Transport
    from chordwire.session import Session

# Hosts jump to a loop's start by a stop and a restart, well inside this. After a longer stop the
# beat is the player's again, so that a singer beside a stopped DAW still gets chords.
_RESTART_S = 0.5
# 2.5 ms at 120 BPM: below what a listener hears, and above the rounding of hosts' positions.
_SLACK_BEATS = 0.005


def _meter(session: "Session") -> Meter:
    """A song's beats are those of its own metre."""
    return (session.song or session.settings).meter or Meter()


def ticks_per_beat(session: "Session") -> int:
    """Return the MIDI clock ticks in one of our beats: 36 in 6/8, where it is a dotted quarter."""
    return round(TICKS_PER_QUARTER * _meter(session).quarters_per_beat)


class Host:
    """Call it from the session's thread. A host that stops has `restart_s` to go on."""

    def __init__(self, session: "Session", restart_s: float = _RESTART_S) -> None:
        self._session, self._restart_s = session, restart_s
        self._own_meter = session.settings.meter  # the player's
        self._set_meter = self._own_meter  # as we left it; any other is the player's doing
        self._clock = ClockFollower()
        self._last: HostBeat | None = None
        self.place_unknown = False
        """Ticks have come, but no Start or Continue to count them from."""
        self._ever_played = False

    def hear(self, event: Event) -> None:
        """Take a message from the clock's port."""
        self._sync_quarters(self._clock.hear(event.time, event.message))
        self.place_unknown = event.message.type == "clock" and not self._ever_played

    def follow_jack(self, transport: "Transport") -> None:
        """Take JACK's transport. Without a timebase master it has no bars, and needs --bpm."""
        if not transport.rolling:
            self.stop(transport.time_s)
        elif transport.counts is not None:
            quarters = 4 / transport.count_value
            place, tempo = transport.counts * quarters, transport.counts_per_minute * quarters
            self.play(
                transport.time_s, place, tempo, (transport.counts_per_bar, transport.count_value)
            )
        elif bpm := self._session.settings.bpm:
            self._sync(HostBeat(transport.time_s, transport.song_s * bpm / 60, bpm, True))

    def play(
        self, time_s: float, quarters: float, quarters_per_minute: float, signature: tuple[int, int]
    ) -> None:
        """Take the host's place, and its metre unless the player gave one or we have none such."""
        if signature != self._session.settings.meter and self._players_meter() is None:
            with contextlib.suppress(ValueError):
                self._set(meter=parse_meter(signature))
        meter, last = _meter(self._session), self._last
        beat, bpm = (value / meter.quarters_per_beat for value in (quarters, quarters_per_minute))
        if last and last.playing and last.bpm == bpm:
            error = beat - last.beat - (time_s - last.time) * bpm / 60
            # DPF's LV2 wrapper counts each new bar one block early.
            if min(abs(error), abs(error - meter.beats_per_bar)) < _SLACK_BEATS:
                return
        self._sync(HostBeat(time_s, beat, bpm, True))

    def stop(self, time_s: float) -> None:
        """Take the news that the host stands still, which ends the chord."""
        if self._last and self._last.playing:
            self._sync(self._last._replace(time=time_s, playing=False))

    def wait(self, now_s: float) -> None:
        """Notice a host that has gone quiet or stays stopped."""
        self._sync_quarters(self._clock.wait(now_s))
        if self._last and not self._last.playing and now_s - self._last.time >= self._restart_s:
            self._set(bpm=self._session.settings.bpm, meter=self._players_meter())

    def _players_meter(self) -> Meter | None:
        if self._session.settings.meter != self._set_meter:
            self._own_meter = self._set_meter = self._session.settings.meter
        return self._own_meter

    def _set(self, **settings: Any) -> None:
        self._session.update(**settings)
        self._last, self._set_meter = None, self._session.settings.meter

    def _sync_quarters(self, place: HostBeat | None) -> None:
        """MIDI clock counts quarter notes, and the metre may have changed since its last tick."""
        if place:
            quarters = _meter(self._session).quarters_per_beat
            self._sync(place._replace(beat=place.beat / quarters, bpm=place.bpm / quarters))

    def _sync(self, beat: HostBeat) -> None:
        self._last, self._ever_played = beat, True
        self._session.sync(*beat)
