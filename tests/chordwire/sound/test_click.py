import numpy as np
import pytest

from chordwire import Session
from chordwire.music.position import BeatPosition
from chordwire.sound.click import Click
from support.sounds import line, sing

RATE = 16_000


def click_times(sound):
    """The start of each click in seconds, and its peak."""
    loud = np.flatnonzero(np.abs(sound) > 0.01)
    starts = loud[np.diff(loud, prepend=-RATE) > RATE // 20]
    return starts / RATE, np.array([np.abs(sound[start : start + 200]).max() for start in starts])


def test_the_click_is_on_each_beat_and_marks_the_bar():
    click, start = Click(RATE), BeatPosition(0, 3, 93, 1, True)
    blocks = [click.render(131, start.after(at / RATE)) for at in range(0, 4 * RATE, 131)]
    times_s, peaks = click_times(np.concatenate(blocks))
    assert times_s == pytest.approx(np.arange(7) * 60 / 93, abs=0.0003)
    assert np.flatnonzero(peaks > peaks.mean()).tolist() == [0, 3, 6]


def test_a_count_in_clicks_one_bar_and_holds_the_chords_back():
    session = Session(RATE, bpm=120, meter="3/4", count_in=1)
    events, sound = [], []
    for block in np.split(line(sing, [60, 64, 67, 64, 60, 64], 0.5, RATE)[: 3 * RATE], 300):
        events += session.process(block)
        sound.append(session.render(len(block)))
    assert click_times(np.concatenate(sound))[0] == pytest.approx([0, 0.5, 1], abs=0.001)
    chords = [e.time for e in events if e.message.type == "note_on" and e.message.channel == 1]
    assert chords[0] == pytest.approx(1.5, abs=0.02)
