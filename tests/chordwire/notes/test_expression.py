import numpy as np
import pytest

from chordwire import Session, Transcriber
from chordwire.output.settle import settle

RATE = 16_000
TIMES_S = np.arange(2 * RATE) / RATE


def bowed(hz, level_db, tilt):
    """A held note whose level and spectral slope follow the given curves."""
    partials = np.arange(1, 11)[:, None]
    sizes = partials ** -np.broadcast_to(tilt, TIMES_S.shape)
    tone = (sizes * np.sin(2 * np.pi * hz * partials * TIMES_S)).sum(axis=0)
    tone *= 10 ** (level_db / 20) / np.sqrt((sizes**2).sum(axis=0) / 2)
    return np.pad(tone * np.minimum(TIMES_S / 0.02, 1), RATE // 2).astype(np.float32)


def controller(events, number):
    """Return its value at 1 s and at 2.3 s."""
    sent = [event for event in events if event.message.is_cc(number)]
    return [[e.message.value for e in sent if e.time <= at_s][-1] for at_s in (1, 2.3)]


def played(sound, block=RATE, **settings):
    session = Session(RATE, preset="solo", **settings)
    blocks = np.split(sound, range(block, len(sound), block))
    return [event for block in blocks for event in session.process(block)] + session.flush()


@pytest.mark.parametrize("hz", [110, 440])
def test_a_swell_moves_loudness_by_its_decibels_and_leaves_brightness(hz):
    events = played(bowed(hz, -36 + 10 * TIMES_S, 1.0), expression=True)
    assert controller(events, 11) == pytest.approx([81, 107], abs=5)
    assert np.ptp(controller(events, 74)) <= 4
    assert max(e.message.value for e in events if e.message.type == "aftertouch") > 100
    assert controller(settle(events), 11) == controller(events, 11)


def test_a_tone_that_opens_up_moves_brightness_and_leaves_loudness():
    events = played(bowed(220, -24, 2.5 - TIMES_S), expression=True)
    assert np.diff(controller(events, 74)) > 30
    assert np.ptp(controller(events, 11)) <= 4


def test_expression_is_off_unless_asked_for_and_does_not_depend_on_blocks():
    sound = bowed(330, -36 + 10 * TIMES_S, 1.0)
    assert not any(event.message.is_cc(11) for event in played(sound))
    assert played(sound, 77, expression=True) == played(sound, expression=True)


def test_a_flush_in_a_quiet_note_leaves_the_synth_at_full_level():
    transcriber = Transcriber("solo", RATE, expression=True)
    transcriber.process(bowed(220, -36, 1.0)[: 2 * RATE])
    assert [e.message.value for e in transcriber.flush() if e.message.is_cc(11)] == [127]
