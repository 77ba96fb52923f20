import numpy as np
import pytest

from chordwire import ChordwireError
from chordwire.music.pitch import hz_to_pitch
from chordwire.music.rates import ANALYSIS_RATE_HZ, HOP_SAMPLES
from chordwire.spectrum.analyser import LONG, MIDDLE, NOVEL, Analyser
from chordwire.spectrum.axis import BIN_PITCHES
from chordwire.spectrum.resampler import Resampler
from support.sounds import hertz, pluck


def sine(hz, seconds, rate=ANALYSIS_RATE_HZ):
    return np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate).astype(np.float32)


def analysed(audio, tuning_ratio=1.0):
    analyser = Analyser()
    for hop in audio.reshape(-1, HOP_SAMPLES):
        analyser.step(hop, tuning_ratio)
    return analyser


@pytest.mark.parametrize("rate", [8000, 22_050, 44_100, 48_000, 44_056, 192_000])
def test_a_sine_comes_out_of_the_resampler_exactly_its_delay_late(rate):
    resampler = Resampler(rate)
    out = resampler.process(sine(997, 3, rate))
    assert len(out) == 3 * ANALYSIS_RATE_HZ
    times = np.arange(len(out)) / ANALYSIS_RATE_HZ - resampler.delay_s
    assert np.abs(out - np.sin(2 * np.pi * 997 * times))[100:].max() < 0.005


def test_sound_above_the_analysis_band_does_not_fold_back():
    assert np.abs(Resampler(48_000).process(sine(12_000, 0.5, 48_000))[100:]).max() < 0.001


@pytest.mark.parametrize("rate", [0, 4000, 384_000, float("nan")])
def test_a_rate_out_of_range_is_refused(rate):
    with pytest.raises(ChordwireError, match="8000 to 192000"):
        Resampler(rate)


@pytest.mark.parametrize("pitch", [33, 45, 60, 69 + 1 / 3, 88, 108])
def test_a_sine_peaks_in_its_own_bin(pitch):
    power = analysed(sine(hertz(pitch), 0.3)).power[LONG]
    assert BIN_PITCHES[power.argmax()] == pytest.approx(pitch, abs=0.34 if pitch < 40 else 0.01)


def test_the_axis_moves_with_the_tuning():
    assert BIN_PITCHES[analysed(sine(415, 0.3), 415 / 440).power[LONG].argmax()] == 69


def test_a_steady_tone_is_not_novel_but_a_restruck_one_is():
    tone = sine(440, 0.4)
    restruck = np.concatenate([tone[: -2 * HOP_SAMPLES], -tone[-2 * HOP_SAMPLES :]])
    steady, struck = (analysed(audio).power for audio in (tone, restruck))
    assert steady[NOVEL].max() < 1e-3 * steady[MIDDLE].max()
    assert struck[NOVEL].max() > 0.05 * struck[MIDDLE].max()


@pytest.mark.parametrize("pitch", [28.2, 40.37, 57.81, 84.45])
def test_the_partials_place_a_pitch_within_three_cents(pitch):
    analyser = analysed(pluck(pitch, 1, ANALYSIS_RATE_HZ)[: 30 * HOP_SAMPLES])
    assert hz_to_pitch(analyser.refine_hz(float(hertz(pitch + 0.2)))) == pytest.approx(
        pitch, abs=0.03
    )
