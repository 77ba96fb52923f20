"""From a host's transport to the harmonizer's beat."""

import math
from functools import cache
from typing import NamedTuple

from chordwire.bridge.protocol import Transport
from chordwire.music.meter import Meter, parse_meter

# 2.5 ms at 120 BPM: below what a listener hears, and above the rounding of hosts' positions.
_SLACK_BEATS = 0.005


class HostBeat(NamedTuple):
    """The host's place at `time_s`, in the beats that a musician counts. 0 is a downbeat."""

    time_s: float
    beat: float
    bpm: float
    meter: Meter

    def leads_to(self, later: "HostBeat") -> bool:
        """Whether `later` follows from this with no jump and no change of tempo or metre."""
        error = later.beat - self.beat - (later.time_s - self.time_s) * self.bpm / 60
        # DPF's LV2 wrapper counts each new bar one block early.
        error = min(abs(error), abs(error - self.meter.beats_per_bar))
        return (later.bpm, later.meter) == (self.bpm, self.meter) and error < _SLACK_BEATS


def host_beat(transport: Transport, time_s: float) -> HostBeat | None:
    """Return the host's place, or None if it is stopped or keeps no time that we can follow."""
    meter = _known_meter(transport.numerator, transport.denominator)
    if not (transport.playing and meter):
        return None
    beats_into_bar = transport.quarters_into_bar / meter.quarters_per_beat
    beat = transport.bar * meter.beats_per_bar + beats_into_bar
    bpm = transport.quarters_per_minute / meter.quarters_per_beat
    return HostBeat(time_s, beat, bpm, meter) if math.isfinite(beat + bpm) and bpm > 0 else None


@cache
def _known_meter(numerator: int, denominator: int) -> Meter | None:
    try:
        return parse_meter((numerator, denominator))
    except ValueError:
        return None
