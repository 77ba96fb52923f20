"""The band behind chords that are played, with a tempo and without."""

import numpy as np
import pytest

from chordwire import Harmonizer, Session
from support.synth import off, on

BEAT_S, START_S = 0.6, 2.4
G, D, EM, C = (43, 55, 59, 62), (50, 54, 57, 62), (40, 52, 55, 59), (48, 52, 55, 60)


def behind(bars, beats_per_bar=4, **settings):
    """Strike each bar's chord just after every beat. Returns (beat, note) by channel."""
    harmonizer, band = Harmonizer(pattern="country", **settings), {1: [], 2: [], 9: []}
    for hop in range(len(bars) * beats_per_bar * 30):
        now_s, (beat, step) = START_S + hop / 50, divmod(hop, 30)
        make = {2: on, 29: off}.get(step)
        keys = [make(now_s, key) for key in bars[beat // beats_per_bar]] if make else []
        for time_s, message, _ in harmonizer.process(keys, now_s):
            if message.type == "note_on":
                band[message.channel].append(((time_s - START_S) / BEAT_S, message.note))
    return band


def bass_around(band, beat):
    return [note % 12 for at, note in band[2] if abs(at - beat) < 0.5]


def test_a_progression_that_comes_round_again_is_played_on_the_beat():
    band = behind([G, D, EM, C] * 2 + [G], bpm=100)
    assert bass_around(band, 8) == [2, 4]  # nothing told it, the first time
    assert [bass_around(band, beat) for beat in (24, 28, 32)] == [[4], [0], [7]]


def test_a_change_that_does_not_come_is_taken_back():
    band = behind([G, D, EM, C, G, D, D], bpm=100)
    assert bass_around(band, 24) == [4, 2]


def test_a_held_chord_is_not_left_for_a_change_that_is_due():
    band = behind([G, D, EM, C] * 2, bpm=100, hold=True)
    assert len({note % 12 for _, note in band[2]}) == 2  # a root and its fifth


@pytest.mark.parametrize("bar", [4, 3])
def test_with_no_tempo_the_drums_take_the_bar_line_from_the_changes(bar):
    band = behind([G, D, EM, C] * 3, bar)
    kicks = np.array([at for at, note in band[9] if note == 36 and at > 8 * bar - 0.1])
    assert all(np.abs(kicks - bar * number).min() < 0.15 for number in range(8, 12))


def test_changes_that_keep_to_no_bar_bring_no_drums():
    lengths = (5, 2, 7, 3, 6, 5, 2, 7)
    beats = [chord for chord, n in zip([G, D, EM, C] * 2, lengths, strict=True) for _ in range(n)]
    assert not behind(beats, 1)[9]


def test_a_second_input_is_named_in_the_given_tuning():
    rate = 16_000
    times_s = np.arange(rate) / rate
    strum = sum(
        0.05 / k * np.sin(2 * np.pi * 415 * 2 ** ((key - 69) / 12) * k * times_s)
        for key in (48, 52, 55, 60, 64)
        for k in range(1, 7)
    )
    sound = np.pad(strum * np.exp(-2 * times_s), (rate // 4, 0)).astype(np.float32)
    session = Session(rate, chord_preset="guitar", tuning=415)
    session.process(np.zeros_like(sound), None, sound)
    assert session.status().chord.startswith("C:")
