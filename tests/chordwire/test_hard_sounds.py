"""Sounds that trip audio-to-MIDI tools, each with the notes that a musician would write down."""

import numpy as np
import pytest

from chordwire.notes.instrument import load_instrument
from support.listening import hear, numbers
from support.sounds import claps, hum, line, mix, pink_noise, pluck, rumble, sing

RATE = 16_000
MAKERS = {
    "voice": sing,
    "solo": sing,
    "ensemble": sing,
    "bass": pluck,
    "guitar": pluck,
    "piano": pluck,
}
RIFF = np.array([0, 3, 5, 7, 5, 10, 7, 0])
HOMES = {"voice": 57, "solo": 62, "ensemble": 55, "bass": 33, "guitar": 52, "piano": 60}


@pytest.mark.parametrize(
    ("pitch", "level", "gap_at_s"), [(50, 0.3, 1.5), (60, 0.05, 0.9), (69, 0.5, 2.2)]
)
def test_a_scooped_note_with_wide_vibrato_and_a_dropout_is_one_note(pitch, level, gap_at_s):
    def bend(times):
        vibrato = 0.7 * np.sin(2 * np.pi * 5.5 * times) * np.minimum(times / 0.3, 1)
        return vibrato - np.exp(-times / 0.04)

    voice = sing(pitch, 3.0, RATE, level=level, bend=bend)
    voice[round(gap_at_s * RATE) : round((gap_at_s + 0.025) * RATE)] = 0
    (note,) = hear("voice", mix([(0.3, voice)], RATE), RATE)
    assert note.number == pitch
    assert note.settled == pytest.approx(pitch, abs=0.25)
    assert (note.onset_s, note.offset_s) == pytest.approx((0.3, 3.3), abs=0.06)


@pytest.mark.parametrize("gap_s", [0.021, 0.032])
def test_a_steady_note_goes_on_after_a_dropout(gap_s):
    voice = sing(57, 3.0, RATE)
    for at_s in (0.7, 1.403, 2.106):
        voice[round(at_s * RATE) : round((at_s + gap_s) * RATE)] = 0
    assert numbers("voice", mix([(0.3, voice)], RATE), RATE) == [57]


@pytest.mark.parametrize(
    ("pitch", "steps"), [(48, (2, 2)), (60, (2, 1)), (71, (-2, -2)), (64, (-1, -2))]
)
def test_three_steps_on_one_vowel_are_three_notes(pitch, steps):
    def bend(times):
        return sum(
            s * np.clip((times - at) / 0.04, 0, 1) for s, at in zip(steps, (0.5, 1.0), strict=True)
        )

    audio = mix([(0.2, sing(pitch, 1.5, RATE, bend=bend))], RATE)
    assert numbers("voice", audio, RATE) == [pitch, pitch + steps[0], pitch + sum(steps)]


@pytest.mark.parametrize(("pitch", "syllable_s"), [(48, 0.4), (60, 0.3), (70, 0.5)])
def test_la_la_la_on_one_pitch_is_three_notes(pitch, syllable_s):
    voice = sing(pitch, 3 * syllable_s, RATE)
    times = np.arange(len(voice)) / RATE
    for at_s in (syllable_s, 2 * syllable_s):  # the tongue dips the level by 12 dB
        voice *= 1 - 0.75 * np.exp(-(((times - at_s + 0.03) / 0.035) ** 4))
    assert numbers("voice", mix([(0.2, voice)], RATE), RATE) == [pitch] * 3


@pytest.mark.parametrize("pitch", [50, 62, 74])
def test_a_held_wind_note_whose_vibrato_moves_its_level_is_one_note(pitch):
    def wave(times):
        return np.sin(2 * np.pi * 5.5 * times) * (times > 1)

    tone = sing(pitch, 3.0, RATE, bend=lambda times: 0.15 * wave(times))
    tone *= 10 ** (3 * wave(np.arange(len(tone)) / RATE) / 20)
    assert numbers("solo", mix([(0.2, tone)], RATE), RATE) == [pitch]


@pytest.mark.parametrize("fundamental", [0.1, 0.0])
def test_a_low_voice_with_a_weak_or_missing_fundamental_keeps_its_octave(fundamental):
    pitches = [43, 47, 41, 50, 45]
    audio = line(sing, pitches, 0.6, RATE, fundamental=fundamental)
    assert numbers("voice", audio, RATE) == pitches


@pytest.mark.parametrize("preset", ["guitar", "piano"])
@pytest.mark.parametrize("pitch", [45, 50])
def test_a_bright_string_is_one_note_and_with_its_octave_two(preset, pitch):
    bright = pluck(pitch, 0.8, RATE, slope=0.5)
    assert numbers(preset, mix([(0.2, bright)], RATE), RATE) == [pitch]
    octave = mix([(0.2, pluck(pitch, 0.8, RATE)), (0.203, pluck(pitch + 12.03, 0.8, RATE))], RATE)
    assert sorted(numbers(preset, octave, RATE)) == [pitch, pitch + 12]


@pytest.mark.parametrize("pitch", [28, 33, 39, 50, 76, 86, 93])
def test_the_first_piano_note_brings_no_others_with_its_thump(pitch):
    thump = rumble(0.3, RATE, level=0.05, seed=pitch) + pink_noise(
        0.3, RATE, level=0.02, seed=pitch
    )
    thump *= np.exp(-np.arange(len(thump)) / RATE / 0.04)
    audio = mix([(0.5, pluck(pitch, 0.8, RATE, slope=0.7)), (0.5, thump)], RATE)
    assert numbers("piano", audio, RATE) == [pitch]


@pytest.mark.parametrize(
    ("preset", "pitch"),
    [("guitar", 45), ("guitar", 64), ("piano", 48), ("piano", 76), ("bass", 40)],
)
def test_eight_strokes_a_second_are_all_heard(preset, pitch):
    notes = hear(preset, line(pluck, [pitch] * 16, 0.125, RATE, gap_s=0), RATE)
    assert [note.number for note in notes] == [pitch] * 16
    assert [note.onset_s for note in notes] == pytest.approx(0.2 + np.arange(16) / 8, abs=0.03)


@pytest.mark.parametrize("preset", MAKERS)
def test_a_chromatic_run_from_the_first_sample_gives_each_pitch_once(preset):
    settings = load_instrument(preset).settings
    pitches = list(range(settings.low_pitch, settings.high_pitch + 1))
    assert numbers(preset, line(MAKERS[preset], pitches, 0.35, RATE, start_s=0), RATE) == pitches


@pytest.mark.parametrize("preset", MAKERS)
@pytest.mark.parametrize("peak_db", [-6, -24, -42, 6])
def test_a_riff_is_the_same_at_any_level_and_clipped(preset, peak_db):
    pitches = HOMES[preset] + RIFF
    audio = line(MAKERS[preset], pitches, 0.3, RATE, level=10 ** (peak_db / 20)).clip(-1, 1)
    assert numbers(preset, audio, RATE) == list(pitches)


@pytest.mark.parametrize(
    ("preset", "pitch"), [("guitar", 45), ("guitar", 57), ("guitar", 69), ("bass", 38)]
)
def test_a_pluck_that_sags_as_it_is_damped_is_one_note(preset, pitch):
    sound = pluck(pitch, 0.5, RATE, bend=lambda times: -np.clip((times - 0.46) / 0.02, 0, 1))
    assert numbers(preset, mix([(0.2, sound)], RATE), RATE) == [pitch]


NOISES = {
    "zeros": lambda seconds: np.zeros(seconds * RATE, np.float32),
    "offset": lambda seconds: np.full(seconds * RATE, 0.3, np.float32),
    "pink": lambda seconds: pink_noise(seconds, RATE),
    "rumble": lambda seconds: rumble(seconds, RATE),
    "claps": lambda seconds: claps(seconds, RATE),
    "hum50": lambda seconds: hum(50, seconds, RATE),
    "hum60": lambda seconds: hum(60, seconds, RATE),
}


@pytest.mark.parametrize("preset", MAKERS)
@pytest.mark.parametrize("noise", NOISES)
def test_noise_alone_gives_no_notes(preset, noise):
    assert numbers(preset, NOISES[noise](60 if preset in ("voice", "guitar") else 15), RATE) == []


@pytest.mark.parametrize("preset", ["guitar", "piano", "bass", "voice"])
@pytest.mark.parametrize("mains_hz", [50, 60])
def test_g2_and_b2_are_found_over_hum(preset, mains_hz):
    audio = line(MAKERS[preset], [43, 47], 0.8, RATE, start_s=1.0, gap_s=0.2)
    audio += hum(mains_hz, len(audio) / RATE, RATE)
    assert numbers(preset, audio, RATE) == [43, 47]


@pytest.mark.parametrize("preset", ["voice", "solo", "guitar", "piano"])
@pytest.mark.parametrize("tuning_hz", [432, 446])
def test_a_melody_off_concert_pitch_gives_the_notes_meant(preset, tuning_hz):
    pitches = HOMES[preset] + np.tile(RIFF, 2)
    audio = line(MAKERS[preset], pitches + 12 * np.log2(tuning_hz / 440), 0.4, RATE)
    assert numbers(preset, audio, RATE) == list(pitches)


@pytest.mark.parametrize("preset", ["guitar", "piano"])
@pytest.mark.parametrize("semitones", [-0.47, -0.32, 0.45])
def test_the_first_note_of_an_instrument_that_is_out_of_tune_is_one_note(preset, semitones):
    for pitch in np.arange(43, 84, 5) + semitones:
        heard = numbers(preset, line(pluck, [pitch], 0.4, RATE), RATE)
        assert heard == [pytest.approx(pitch, abs=0.6)]


@pytest.mark.parametrize(("preset", "drift"), [("voice", -0.6), ("solo", 0.6), ("guitar", -0.6)])
def test_a_melody_that_drifts_past_a_quarter_tone_gives_the_notes_meant(preset, drift):
    pitches = HOMES[preset] + np.tile(RIFF, 15)
    audio = line(MAKERS[preset], pitches + np.linspace(0, drift, len(pitches)), 0.5, RATE)
    assert numbers(preset, audio, RATE) == list(pitches)


@pytest.mark.parametrize("preset", ["voice", "solo", "bass"])
@pytest.mark.parametrize("rest_s", [0.05, 0.6])
def test_the_bend_is_at_rest_before_the_next_note(preset, rest_s):
    make, pitch = MAKERS[preset], HOMES[preset] + 7
    bent = make(pitch, 1.0, RATE, bend=lambda times: 0.8 * np.clip((times - 0.3) / 0.6, 0, 1))
    straight = make(pitch + 5, 0.5, RATE, bend=lambda times: 0 * times)
    first, second = hear(
        preset, mix([(0.2, bent), (1.2 + rest_s, straight)], RATE), RATE, tuning=440
    )
    assert (first.number, second.number) == (pitch, pitch + 5)
    assert max(first.bends) == pytest.approx(0.8, abs=0.15)
    assert second.first_bend == 0


@pytest.mark.parametrize("preset", ["voice", "piano"])
@pytest.mark.parametrize("fault", [np.nan, np.inf, -np.inf, 1e30])
def test_notes_carry_on_after_a_broken_block(preset, fault):
    pitches = HOMES[preset] + RIFF
    audio = line(MAKERS[preset], pitches, 0.4, RATE, gap_s=0.1)
    audio[round(0.92 * RATE) :][:200] = fault
    assert numbers(preset, audio, RATE) == list(pitches)
