import math

import pytest

from chordwire.bridge.protocol import Transport
from chordwire.bridge.transport import host_beat


def test_six_eight_is_counted_in_dotted_quarters():
    place = host_beat(Transport(2, 1.5, 120, 6, 8, playing=1), 0.0)
    assert (place.beat, place.bpm) == (5, 80)


@pytest.mark.parametrize(
    "transport",
    [
        Transport(0, 0, 120, 4, 4, playing=0),
        Transport(0, 0, 0, 0, 0, playing=1),
        Transport(0, 0, 120, 13, 32, playing=1),
        Transport(0, math.nan, 120, 4, 4, playing=1),
    ],
)
def test_a_host_that_keeps_no_usable_time_leaves_the_beat_to_the_singer(transport):
    assert host_beat(transport, 0.0) is None


@pytest.mark.parametrize(
    ("later", "follows"),
    [
        (Transport(1, 0, 120, 4, 4, playing=1), True),
        (Transport(0, 0, 120, 4, 4, playing=1), False),
        (Transport(1, 0.1, 120, 4, 4, playing=1), False),
        (Transport(1, 0, 121, 4, 4, playing=1), False),
        (Transport(1, 1, 120, 3, 4, playing=1), False),
    ],
)
def test_a_jump_or_a_change_of_tempo_or_metre_is_noticed(later, follows):
    start = host_beat(Transport(0, 0, 120, 4, 4, playing=1), 0.0)
    assert start.leads_to(host_beat(later, 2.0)) == follows
