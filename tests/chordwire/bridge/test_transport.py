import math

import pytest

from chordwire.bridge.protocol import Transport
from chordwire.bridge.transport import follow
from chordwire.live.host import Host
from chordwire.settings import Settings


class Follower:
    """Stands in for a session, and keeps what the host told it."""

    def __init__(self):
        self.settings, self.song, self.synced = Settings(), None, []

    def update(self, **values):
        self.settings = self.settings.changed(values)

    def sync(self, *beat):
        self.synced.append(beat)


def followed(*transports):
    session = Follower()
    host = Host(session, restart_s=0)
    for index, transport in enumerate(transports):
        follow(host, transport, 2.0 * index)
    return session


def test_six_eight_is_counted_in_dotted_quarters():
    assert followed(Transport(2, 1.5, 120, 6, 8, playing=1)).synced == [(0, 5, 80, True)]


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
    session = followed(Transport(0, 0, 120, 3, 4, playing=1), transport)
    assert [playing for *_, playing in session.synced] == [True, False]
    assert session.settings == Settings()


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
    assert len(followed(Transport(0, 0, 120, 4, 4, playing=1), later).synced) == 2 - follows
