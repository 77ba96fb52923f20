from types import SimpleNamespace

import numpy as np
import pytest

from chordwire import Event, Session
from chordwire.live.host import Host
from chordwire.music.parts import BASS
from support.host_clock import HostSong

RATE = 8000


@pytest.fixture(autouse=True)
def _no_microphone(monkeypatch):
    """The melody comes as MIDI here, and analysing ten minutes of silence would only cost time."""
    deaf = SimpleNamespace(first_frame=None, step=lambda *_: [], tuning=440.0, pitch=None)
    monkeypatch.setattr("chordwire.session.engine.Transcriber", lambda **_: deaf)


def test_chords_stay_on_the_hosts_bar_lines_through_jitter_a_ramp_a_stop_and_a_loop():
    song = HostSong(start_s=1.3, jitter_s=0.002).play(130, bpm=72).play(16, bpm=72, to_bpm=100)
    song.stop(3.0).play(40.5, bpm=100).jump(bar=8).play(12, bpm=100)
    session = Session(RATE, timing="ahead")
    host, sent, counted = Host(session), [], []
    for time_s, message in sorted(song.messages + song.melody(), key=lambda timed: timed[0]):
        sent += session.process(np.zeros(round((time_s - session.time) * RATE), np.float32))
        host.wait(time_s)
        if message.type.startswith("note"):
            session.hear(message)
            if message.type == "note_off":
                counted.append(session.status().beat)
        else:
            host.hear(Event(time_s, message))

    assert song.time_s > 600
    bass = [e for e in sent if e.message.type == "note_on" and e.message.channel == BASS.channel]
    changes_s = np.array([event.time for event in bass])[1:]
    beats, late_s = song.beats_at(changes_s)
    assert np.count_nonzero(np.abs(late_s) > 0.015) <= 2  # one for each return of the host
    for part in np.array_split(beats, 8):
        assert len(part) > 10
        assert np.bincount(part.astype(int) % 4).argmax() == 0
    released = [beat + 5 / 6 for _, beat, _ in song.ticks if beat % 1 == 0]
    assert [position.beat for position in counted] == pytest.approx(released, abs=0.02)


def transport(**fields):
    plain = {"time_s": 0.0, "rolling": True, "song_s": 3.0, "counts": None}
    return SimpleNamespace(**plain | fields)


def position_under(transport, **settings):
    session = Session(RATE, **settings)
    Host(session).follow_jack(transport)
    session.process(np.zeros(RATE, np.float32))
    return session.status().beat[:3]


def test_a_timebase_master_gives_the_place_the_tempo_and_the_metre():
    jig = transport(counts=15, counts_per_minute=270, counts_per_bar=6, count_value=8)
    assert position_under(jig, bpm=60) == pytest.approx((5 + 1.5, 2, 90))


def test_a_transport_without_bars_is_counted_at_the_players_tempo():
    assert position_under(transport(), bpm=80, meter="3/4") == pytest.approx((4 + 4 / 3, 3, 80))


def test_a_song_counts_the_hosts_quarter_notes_in_its_own_beats(tmp_path):
    (tmp_path / "jig.txt").write_text("6/8\n| D | G | A | D |")
    plain = transport(counts=6, counts_per_minute=90, counts_per_bar=4, count_value=4)
    assert position_under(plain, song=tmp_path / "jig.txt") == pytest.approx((4 + 1, 2, 60))


def test_midi_clock_is_counted_in_a_metre_that_is_set_while_it_runs():
    session = Session(RATE)
    host = Host(session)
    session.update(meter="6/8")
    for time_s, message in HostSong().play(2, bpm=120).messages:
        host.hear(Event(time_s, message))
    session.process(np.zeros(RATE, np.float32))
    assert session.status().beat.bpm == pytest.approx(80, abs=0.1)


def test_the_players_later_tempo_and_metre_outlast_the_host():
    session = Session(RATE)
    host = Host(session)
    host.play(0.0, 0.0, 120.0, (5, 4))
    session.update(meter="3/4", bpm=70)
    host.play(0.1, 0.2, 120.0, (5, 4))
    host.stop(0.2)
    host.wait(1.0)
    assert (session.settings.meter, session.settings.bpm) == ((3, 4), 70)
