import numpy as np
import pytest

from chordwire.music.note import Kind
from chordwire.offline.whole_file import FileTranscriber
from support import rendered
from support.sounds import line, mix, pluck, sing
from support.talk import talk

RATE = rendered.RATE


def heard(preset, audio, block=4000, **settings):
    """Return rows of onset, offset and settled pitch, and the transcriber."""
    transcriber, events = FileTranscriber(preset, RATE, **settings), []
    for start in range(0, len(audio), block):
        events += (new := transcriber.step(audio[start : start + block]))
        assert all(start / RATE - event.time_s < transcriber.latency for event in new)
    events += transcriber.release()
    onsets = {event.note: event.time_s for event in events if event.kind is Kind.ON}
    rows = [(onsets.pop(e.note), e.time_s, e.pitch) for e in events if e.kind is Kind.OFF]
    assert not onsets, "a note was left hanging"
    return np.array(sorted(rows)).reshape(-1, 3), transcriber


@pytest.mark.parametrize(("preset", "make"), [("voice", sing), ("guitar", pluck)])
def test_each_note_is_found_once_wherever_a_stretch_ends(preset, make):
    pitches = 52 + np.arange(90) * 5 % 17
    rows, _ = heard(preset, line(make, pitches, 0.253, RATE, start_s=0, gap_s=0.05))
    assert np.rint(rows[:, 2]).tolist() == pitches.tolist()
    assert rows[:, 0] == pytest.approx(0.253 * np.arange(90), abs=0.025)
    assert rows[:, 1] - rows[:, 0] == pytest.approx(0.2, abs=0.05)


def test_the_notes_do_not_depend_on_the_blocks():
    audio = rendered.take("piano")[0][: 8 * RATE]
    assert np.array_equal(heard("piano", audio, 777)[0], heard("piano", audio, len(audio))[0])


def test_a_note_lasts_through_stretches_to_the_last_sample():
    rows, _ = heard("voice", mix([(0.5, sing(57, 13, RATE))], RATE, seconds=12))
    assert rows == pytest.approx(np.array([[0.5, 12, 57]]), abs=0.06)


@pytest.mark.parametrize("samples", [0, 1, 200, RATE])
def test_a_short_or_silent_file_has_no_notes(samples):
    for level in (0, 1e-4):
        assert not len(heard("piano", np.full(samples, level, np.float32))[0])


def test_talk_before_the_song_gives_almost_no_notes():
    audio = mix([(0, talk(6, RATE)), (7, line(sing, [55, 59, 62, 60], 0.5, RATE))], RATE)
    rows, _ = heard("voice", audio)
    assert np.rint(rows[rows[:, 0] > 2, 2]).tolist() == [55, 59, 62, 60]
    assert len(rows) < len(heard("voice", audio, speech=True)[0]) / 2


def test_the_pedal_is_down_while_an_arpeggio_rings_on_and_not_under_detached_notes():
    pitches = [43, 50, 55, 59, 62, 67, 71, 74]
    ringing = [
        (0.3 + 0.2 * n, pluck(p, 2 - 0.2 * n, RATE, level=0.1)) for n, p in enumerate(pitches)
    ]
    audio = mix([*ringing, (3, line(pluck, pitches, 0.25, RATE, gap_s=0.1, level=0.1))], RATE)
    ((down_s, up_s),) = heard("piano", audio)[1].pedal
    assert down_s < 1.2 < 2.1 < up_s < 2.5
