import mido
import numpy as np
import pytest

from chordwire.live.clock import ClockFollower, ClockSender
from chordwire.music.position import BeatPosition
from support.host_clock import HostSong

TICK = mido.Message("clock")


def follow(follower, timed_messages):
    heard = (follower.hear(time_s, message) for time_s, message in timed_messages)
    return [beat for beat in heard if beat]


def test_the_count_holds_through_ten_minutes_of_jitter_a_ramp_a_stop_and_a_loop():
    song = HostSong(jitter_s=0.002).play(200, bpm=100).play(32, bpm=100, to_bpm=140).stop(3.0)
    song.play(60, bpm=140).jump(bar=8).play(20, bpm=140)
    playing = [beat for beat in follow(ClockFollower(), song.messages) if beat.playing]

    assert song.time_s > 600
    true_s, true_beats, true_bpm = np.array(song.ticks).T
    assert [beat.beat for beat in playing] == pytest.approx(true_beats)
    errors_s = np.abs([beat.time for beat in playing] - true_s)
    assert errors_s.max() <= 0.004
    assert np.median(errors_s) < 0.0005  # The ticks' own is 0.001.
    assert np.abs([beat.bpm for beat in playing] / true_bpm - 1)[24:].max() < 0.03


def test_ticks_before_a_start_give_the_tempo_and_no_place():
    follower = ClockFollower()
    assert not follow(follower, [(tick / 30, TICK) for tick in range(30)])
    (first,) = follow(follower, [(1.01, mido.Message("start")), (1.012, TICK)])
    assert first == pytest.approx((1.012, 0, 75, True))


def test_a_host_that_falls_silent_has_stopped():
    follower, song = ClockFollower(), HostSong().play(1, bpm=120)
    follow(follower, song.messages)
    assert follower.wait(song.time_s + 0.1) is None
    assert not follower.wait(song.time_s + 1).playing


def lead(sender, position_at, seconds):
    sent = []
    for time_s in np.arange(0, seconds, 0.05):
        sender.follow(time_s, position_at(time_s))
        sent += [(event.time, event.message) for event in sender.until(time_s + 0.05)]
    return sent


def test_a_steady_tempo_goes_out_exactly_and_starts_on_a_downbeat():
    steady = BeatPosition(0, 3, 93, 1, True)
    sent = lead(ClockSender(first_beat=3), steady.after, 60)
    ticks_s = [time_s for time_s, message in sent if message.type == "clock"]
    assert ticks_s == pytest.approx(np.arange(len(ticks_s)) * 60 / 93 / 24, abs=1e-6)
    assert [message.type for _, message in sent if message.type != "clock"] == ["start"]
    assert follow(ClockFollower(), sent)[0] == pytest.approx((3 * 60 / 93, 0, 93, True))


def test_a_follower_regains_our_bar_line_after_the_beat_slips_or_is_lost():
    def position_at(time_s):
        slip = 0 if time_s < 10 else 1.3
        return BeatPosition(2 * time_s + slip, 4, 120, 1, not 20 < time_s < 23)

    sent = lead(ClockSender(), position_at, 30)
    beats = follow(ClockFollower(), sent)
    for start_s, end_s in ((3, 10), (15, 20), (26, 30)):
        within = [beat for beat in beats if start_s < beat.time < end_s]
        apart = [(beat.beat - position_at(beat.time).beat + 2) % 4 - 2 for beat in within]
        assert np.abs(apart).max() < 0.01
    assert not [beat for beat in beats if 20.2 < beat.time < 23]
    assert [message.type for _, message in sent].count("start") == 1  # It would rewind the DAW.
    gaps_s = np.diff([time_s for time_s, message in sent if message.type == "clock"])
    assert np.abs(gaps_s * 48 - 1).max() < 0.101
