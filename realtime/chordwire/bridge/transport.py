"""Passes a plugin host's transport on."""

import contextlib
import math

from chordwire.bridge.protocol import Transport
from chordwire.live.host import Host
from chordwire.music.meter import parse_meter


def follow(host: Host, transport: Transport, time_s: float) -> None:
    """A host that stands still or keeps no time that we know leaves the beat to the singer."""
    quarters, tempo = math.nan, transport.quarters_per_minute
    with contextlib.suppress(ValueError):
        meter = parse_meter((transport.numerator, transport.denominator))
        quarters = transport.bar * meter.quarters + transport.quarters_into_bar
    if transport.playing and math.isfinite(quarters + tempo) and tempo > 0:
        host.play(time_s, quarters, tempo, meter)
    else:
        host.stop(time_s)
        host.wait(time_s)
