import numpy as np
import pytest

from chordwire.doctor.diagnoses import diagnose_device, diagnose_engine, diagnose_sound
from support.sounds import claps, hum, line, mix, pink_noise, pluck, sing

RATE = 16_000
NOTES = [45, 52, 57, 61]


def playing(make=pluck, cents=0, notes=NOTES, **options):
    return line(make, [note + cents / 100 for note in notes], 0.9, RATE, **options)


def diagnosed(*channels, room=None, channel=1):
    """Return the findings that are not "ok", by topic, for these channels over a faint hiss."""
    seconds = 7
    room = pink_noise(seconds, RATE, level=1e-4) + (0 if room is None else room(seconds))
    heard = [room + mix([(2.5, sound)], RATE, seconds=seconds) for sound in channels]
    quiet, played = np.split(np.stack(heard, axis=1), [round(2.5 * RATE)])
    findings, _ = diagnose_sound(quiet, played, RATE, channel=channel)
    return {finding.topic: finding for finding in findings if finding.verdict != "ok"}


@pytest.mark.parametrize("make", [pluck, sing])
@pytest.mark.parametrize("level", [0.03, 0.9])
def test_a_good_signal_raises_nothing(make, level):
    assert diagnosed(playing(make, level=level)) == {}


def test_a_dc_offset_is_neither_signal_nor_noise():
    assert diagnosed(playing(), room=lambda _: 0.2) == {}
    assert list(diagnosed(0 * playing(), room=lambda _: 0.2)) == ["Signal"]


def test_a_knock_is_not_playing():
    knock = mix([(1, claps(0.3, RATE))], RATE, seconds=6)
    assert diagnosed(knock)["Signal"].verdict == "fault"


def test_the_players_channel_is_named_and_then_judged():
    sound = playing(cents=-30)
    found = diagnosed(0 * sound, 0 * sound, sound, channel=2)
    assert found["Channel"].verdict == "fault"
    assert "--channel 3" in found["Channel"].cure
    assert "flat" in found["Tuning"].detail


def test_bleed_is_told_from_a_stereo_pair():
    sound = playing()
    assert "--channel 2" in diagnosed(sound / 30, sound)["Channel"].cure
    assert diagnosed(sound / 3, sound) == {}


@pytest.mark.parametrize("ceiling", [1.0, 0.2])
def test_clipping_is_found_also_below_full_scale(ceiling):
    found = diagnosed(np.clip(playing(sing, level=2 * ceiling), -ceiling, ceiling))
    assert "clips" in found["Level"].detail


def test_a_quiet_input_is_told_how_much_gain_it_needs():
    assert "by about 28 dB" in diagnosed(playing(level=0.01))["Level"].cure


@pytest.mark.parametrize(("mains_hz", "named"), [(50, 50), (49.9, 50), (60, 60), (60.1, 60)])
def test_hum_is_named_by_its_mains(mains_hz, named):
    found = diagnosed(playing(), room=lambda seconds: hum(mains_hz, seconds, RATE, level=0.01))
    assert list(found) == ["Hum"]
    assert found["Hum"].detail.startswith(f"{named} Hz")


@pytest.mark.parametrize("drone_hz", [49.0, 61.74])  # G1 and B1
def test_a_ringing_bass_string_is_not_hum(drone_hz):
    assert "Hum" not in diagnosed(playing(), room=lambda s: hum(drone_hz, s, RATE, level=0.005))


def test_a_loud_room_is_noise():
    found = diagnosed(playing(sing), room=lambda seconds: pink_noise(seconds, RATE, level=0.02))
    assert list(found) == ["Noise"]


@pytest.mark.parametrize(("a4_hz", "way"), [(432, "flat"), (446, "sharp")])
def test_tuning_is_read_from_lines_and_chords(a4_hz, way):
    cents = 1200 * np.log2(a4_hz / 440)
    chords = sum(playing(cents=cents, notes=[n + step for n in NOTES]) for step in (0, 4, 7)) / 2
    for sound in (playing(cents=cents), chords):
        finding = diagnosed(sound)["Tuning"]
        assert way in finding.detail
        assert int(finding.detail.split()[2]) == pytest.approx(a4_hz, abs=1)


def test_an_orchestras_pitch_is_no_cause_for_a_warning():
    assert diagnosed(playing(cents=1200 * np.log2(444.5 / 440))) == {}


def test_a_slow_device_a_headset_and_dropouts_are_warnings():
    def topics(rate, latency_s, dropouts):
        found = diagnose_device(rate, latency_s=latency_s, dropouts=dropouts, platform="win32")
        return {finding.topic: finding.cure for finding in found if finding.verdict != "ok"}

    assert topics(48_000, 0.005, 0) == {}
    assert "WASAPI" in topics(44_100, 0.09, 0)["Delay"]
    assert list(topics(16_000, 0.005, 2)) == ["Rate", "Dropouts"]


def test_no_notes_and_a_heavy_load_are_warnings():
    assert {f.verdict for f in diagnose_engine([], preset="bass", load=0.8)} == {"warning"}
    assert {f.verdict for f in diagnose_engine(["E1"], preset="bass", load=0.1)} == {"ok"}
