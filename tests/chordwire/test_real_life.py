"""What a room and a real player bring: buzz, talk, bends, slides, picks, drive and soft voices."""

import numpy as np
import pytest
from scipy import signal

from chordwire import ChordwireError, Session, Transcriber
from chordwire.music.note import Kind
from support.listening import hear, numbers
from support.sounds import hertz, line, mix, pink_noise, pluck, sing
from support.talk import talk

RATE = 16_000
MAKERS = {"voice": sing, "solo": sing, "guitar": pluck, "piano": pluck}
TUNE = np.array([0, 4, 7, 5, 2, 9, 7, 0])


def buzz(hz, seconds, level):
    times = np.arange(round(seconds * RATE)) / RATE
    tone = sum(np.sin(2 * np.pi * k * hz * times) / k for k in (1, 2, 3, 4))
    return (tone * level / tone.std()).astype(np.float32)


def in_a_quiet_room(audio, level=2e-4):
    return audio + pink_noise(len(audio) / RATE + 1, RATE, level=level)[: len(audio)]


def ease(times, start_s, length_s):
    return np.sin(np.pi / 2 * np.clip((times - start_s) / length_s, 0, 1)) ** 2


@pytest.mark.parametrize(
    ("preset", "hz"),
    [
        ("voice", 100),
        ("voice", 147),
        ("voice", 233),
        ("solo", 120),
        ("guitar", 196),
        ("piano", 147),
    ],
)
def test_a_faint_buzz_is_no_note_after_the_song(preset, hz):
    song = line(MAKERS[preset], 55 + TUNE, 0.4, RATE)
    audio = mix([(0, song), (0, buzz(hz, 25, song.std() / 30))], RATE, seconds=25)
    notes = hear(preset, in_a_quiet_room(audio), RATE)
    # Until the song starts, nothing says that the buzz is not a soft note.
    assert [note.number for note in notes if note.offset_s > 0.3] == list(55 + TUNE)
    assert max(note.offset_s for note in notes) < 4


@pytest.mark.parametrize(("preset", "pitch"), [("voice", 57), ("solo", 58), ("ensemble", 50)])
def test_a_note_that_is_held_on_purpose_sounds_to_its_end(preset, pitch):
    song = line(sing, 55 + TUNE, 0.4, RATE)
    audio = mix([(0, song), (4, buzz(hertz(pitch), 38, song.std()))], RATE)
    *_, before, held = hear(preset, in_a_quiet_room(audio), RATE)
    assert (before.number, held.number) == (55, pitch)
    assert (held.onset_s, held.offset_s) == pytest.approx((4, 42), abs=0.1)


@pytest.mark.parametrize(
    ("preset", "pitch", "level"),
    [
        ("voice", 45, 0.3),
        ("voice", 47, 0.02),
        ("solo", 56, 0.2),
        ("guitar", 45, 0.2),
        ("piano", 52, 0.1),
    ],
)
def test_talk_starts_almost_no_notes(preset, pitch, level):
    transcriber = Transcriber(preset, RATE)
    audio = in_a_quiet_room(talk(15, RATE, pitch=pitch, level=level, seed=pitch))
    starts, talking = 0, []
    for block in np.split(audio[: 15 * RATE], 150):
        starts += sum(event.kind is Kind.ON for event in transcriber.step(block))
        talking.append(transcriber.talking)
    assert starts <= 10  # of some 60 syllables
    assert np.mean(talking) > 0.75


def test_every_preset_judges_talk_alike_whatever_its_dictionary():
    audio, beliefs = in_a_quiet_room(talk(1, RATE)), []
    for preset in ("voice", "piano", "bass"):
        transcriber = Transcriber(preset, RATE, 440)
        transcriber.step(audio)
        beliefs.append(transcriber._stages.estimator.talk_log_odds.item())
    assert np.ptp(beliefs) < 0.01


def test_talk_is_still_talk_after_a_setting_changes():
    transcriber, audio = Transcriber("voice", RATE), in_a_quiet_room(talk(5, RATE, seed=47))
    transcriber.step(audio[: 4 * RATE])
    transcriber.update(expression=True)
    transcriber.step(audio[4 * RATE : round(4.05 * RATE)])
    assert transcriber.talking


def test_a_string_that_slides_out_of_a_narrowed_range_starts_no_note_there():
    string = pluck(60, 1.5, RATE, bend=lambda times: 6 * ease(times, 0.3, 0.6))
    assert max(numbers("guitar", mix([(0.3, string)], RATE), RATE)) > 62
    assert max(numbers("guitar", mix([(0.3, string)], RATE), RATE, pitch_range=(55, 62))) <= 62


def test_a_setting_lets_talk_through():
    assert len(hear("voice", in_a_quiet_room(talk(10, RATE)), RATE, speech=True)) > 15


def test_a_song_is_heard_straight_after_talk():
    audio = mix([(0, talk(5, RATE)), (5.3, line(sing, 55 + TUNE, 0.5, RATE))], RATE)
    assert numbers("voice", in_a_quiet_room(audio), RATE)[-7:] == list(55 + TUNE[1:])


@pytest.mark.parametrize(
    ("pitch", "semitones", "rise_s"), [(55, 1, 0.15), (62, 2, 0.15), (67, 2, 0.35), (74, 3, 0.25)]
)
def test_a_bent_string_is_one_note_that_bends_all_the_way(pitch, semitones, rise_s):
    string = pluck(pitch, 1.1, RATE, bend=lambda times: semitones * ease(times, 0.2, rise_s))
    transcriber = Transcriber("guitar", RATE, 440)
    events = transcriber.step(mix([(0.3, string)], RATE)) + transcriber.release()
    assert [event.note.number for event in events if event.kind is Kind.ON] == [pitch]
    bends = [event.pitch for event in events if event.kind is Kind.BEND]
    assert np.median(bends[-3:]) == pytest.approx(pitch + semitones, abs=0.2)
    assert next(e.time_s for e in events if e.kind is Kind.OFF) == pytest.approx(1.4, abs=0.08)


@pytest.mark.parametrize(
    ("settings", "keys"), [({"mpe": True}, [64]), ({"bend_range": 3}, [64]), ({}, [64, 66])]
)
def test_past_the_bend_range_a_new_note_takes_over(settings, keys):
    string = pluck(64, 1.1, RATE, bend=lambda times: 3 * ease(times, 0.2, 0.25))
    session = Session(sample_rate=RATE, preset="guitar", tuning=440, **settings)
    events = session.process(mix([(0.3, string)], RATE))
    struck = [event.message.note for event in events if event.message.type == "note_on"]
    assert struck == pytest.approx(keys, abs=len(keys) - 1)
    assert [e.pitch for e in events if e.message.type == "pitchwheel" and e.pitch][-1] > 66.7


def sounding_at(time_s, notes):
    """Return the pitches that a synth plays then, if the last bend of each note is in force."""
    return [round(n.number + [0, *n.bends][-1]) for n in notes if n.onset_s < time_s < n.offset_s]


@pytest.mark.parametrize(
    ("pitch", "step", "fret_s"), [(52, 1, 0.04), (60, 1, 0.07), (69, -1, 0.03)]
)
def test_a_slide_leaves_only_its_last_note_sounding_and_lets_it_ring(pitch, step, fret_s):
    def frets(times):
        return sum(step * ease(times, 0.3 + fret * fret_s, 0.008) for fret in range(5))

    notes = hear(
        "guitar", mix([(0.2, pluck(pitch, 2.0, RATE, bend=frets))], RATE), RATE, tuning=440
    )
    assert sounding_at(1.0, notes) == sounding_at(1.7, notes) == [pitch + 5 * step]
    assert max(note.onset_s for note in notes) < 1.0


@pytest.mark.parametrize(("pitch", "rubs_hz"), [(52, 5.0), (60, 6.5), (69, 4.0)])
def test_a_ringing_string_that_a_finger_keeps_going_is_struck_once(pitch, rubs_hz):
    times = np.arange(9 * RATE) / RATE
    phase = 2 * np.pi * np.cumsum(hertz(pitch + 0.1 * np.sin(2 * np.pi * rubs_hz * times))) / RATE
    rub = np.floor(times * rubs_hz).astype(int)
    rng, string = np.random.default_rng(pitch), 0
    for order in range(1, 9):  # each rub on the fret gives every partial a new size
        sizes = signal.lfilter([0.01], [1, -0.99], rng.lognormal(0, 0.5, rub[-1] + 1)[rub])
        size = np.exp(-(1 + 0.3 * order) * times) + 0.02 * sizes * np.exp(-0.1 * times)
        string += size / order * np.sin(order * phase + order**2)
    audio = mix([(0.3, 0.15 * string * ease(times, 0, 0.002) * ease(times[::-1], 0, 0.02))], RATE)
    (note,) = hear("guitar", in_a_quiet_room(audio, 3e-5), RATE)
    assert note.number == pitch
    assert 5 < note.offset_s < 9.4  # by then it is 40 dB under the stroke


@pytest.mark.parametrize(("pitch", "touch_s"), [(45, 0.06), (55, 0.03), (64, 0.045), (79, 0.05)])
def test_the_touch_of_the_pick_is_no_note_and_sets_no_velocity(pitch, touch_s):
    string = pluck(pitch, 0.6, RATE)
    times = np.arange(round(touch_s * RATE)) / RATE
    click = np.random.default_rng(pitch).normal(0, 0.02, len(times)) * np.exp(-times / 0.004)
    touch = click + string[: len(times)] / 16 * np.exp(-times / 0.03)
    plain = [(0.1, pluck(60, 0.4, RATE)), (1.0, string)]
    _, clean = hear("guitar", in_a_quiet_room(mix(plain, RATE)), RATE)
    _, note = hear("guitar", in_a_quiet_room(mix([*plain, (1.0 - touch_s, touch)], RATE)), RATE)
    assert note.number == pitch
    assert note.onset_s == pytest.approx(1.0, abs=0.02)
    assert note.velocity == pytest.approx(clean.velocity, abs=8)


@pytest.mark.parametrize(("root", "drive_db"), [(41, 12), (45, 30), (50, 15), (52, 30)])
def test_an_overdriven_power_chord_keeps_its_root_and_fifth(root, drive_db):
    clean = mix([(0.3, pluck(root, 0.9, RATE)), (0.308, pluck(root + 7.02, 0.9, RATE))], RATE)
    clipped = np.tanh(signal.resample_poly(clean, 3, 1) * 10 ** (drive_db / 20) / clean.max())
    cabinet = signal.butter(2, (80, 4500), "bandpass", fs=RATE, output="sos")
    audio = 0.2 * signal.sosfilt(cabinet, signal.resample_poly(clipped, 1, 3))
    heard = numbers("guitar", audio.astype(np.float32), RATE)
    assert {root, root + 7} <= set(heard)
    assert len(heard) <= 5  # the strongest tones that the clipping adds still pass for notes


def whistle(pitch, seconds, rate):
    times = np.arange(round(seconds * rate)) / rate
    phase = 2 * np.pi * np.cumsum(hertz(pitch + 0.1 * np.sin(2 * np.pi * 5 * times))) / rate
    return 0.2 * np.sin(phase) * ease(times, 0, 0.03) * ease(times[::-1], 0, 0.03)


@pytest.mark.parametrize(
    ("preset", "make", "lowest"),
    [
        ("voice", whistle, 86),
        ("voice", whistle, 99),
        ("voice", sing, 35),
        ("solo", sing, 89),
        ("solo", whistle, 99),
    ],
)
def test_the_ends_of_the_range_are_heard(preset, make, lowest):
    audio = in_a_quiet_room(line(make, lowest + TUNE, 0.45, RATE))
    assert numbers(preset, audio, RATE) == list(lowest + TUNE)


def test_a_range_that_a_preset_cannot_hear_is_refused():
    with pytest.raises(ChordwireError, match=r"goes beyond guitar.*B1-E6"):
        Transcriber("guitar", pitch_range=(40, 100))
    transcriber = Transcriber("piano", pitch_range=(40, 100))
    transcriber.update(preset="guitar")  # on stage, a change of preset must not be refused
    with pytest.raises(ChordwireError, match="goes beyond"):
        transcriber.update(pitch_range=(30, 60))
    transcriber.update(pitch_range=(0, 60))


@pytest.mark.parametrize(("lowest", "a_second"), [(50, 10), (58, 11), (67, 10)])
def test_each_note_of_a_fast_slurred_run_is_heard(lowest, a_second):
    run = lowest + np.array([0, 2, 4, 5, 7, 9, 11, 12, 11, 9, 7, 6, 7, 4, 2, 0])

    def fingering(times):
        return sum(
            step * ease(times, at / a_second, 0.012) for at, step in enumerate(np.diff(run), 1)
        )

    reed = sing(run[0], len(run) / a_second + 0.05, RATE, bend=fingering)
    assert numbers("solo", in_a_quiet_room(mix([(0.3, reed)], RATE)), RATE) == list(run)


@pytest.mark.parametrize(
    ("pitch", "hz", "after_s"), [(67, 6.2, 0.24), (55, 5.4, 0.4), (72, 6.8, 0.15)]
)
def test_a_wide_vibrato_that_sets_in_late_is_no_new_note(pitch, hz, after_s):
    def vibrato(times):
        return 0.6 * np.sin(2 * np.pi * hz * np.maximum(times - after_s, 0))

    assert numbers("voice", mix([(0.3, sing(pitch, 1.6, RATE, bend=vibrato))], RATE), RATE) == [
        pitch
    ]


@pytest.mark.parametrize("lowest", [45, 62])
@pytest.mark.parametrize("peak_db", [-30, -60])
def test_a_very_soft_voice_is_heard(lowest, peak_db):
    audio = line(sing, lowest + TUNE, 0.4, RATE, level=10 ** (peak_db / 20))
    assert numbers("voice", in_a_quiet_room(audio, 1e-5), RATE) == list(lowest + TUNE)


@pytest.mark.parametrize("level", [0.9, 0.01])
def test_unscaled_16_bit_values_are_refused_by_name(level):
    audio = np.rint(32767 * line(sing, [60, 62], 0.4, level=level))
    with pytest.raises(ChordwireError, match="32768"):
        hear("voice", audio)
