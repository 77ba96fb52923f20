"""From a recording and a driver's figures to what is wrong, and the cure. No device is touched."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from chordwire.live.levels import silence_cure
from chordwire.music.pitch import CONCERT_A_HZ
from chordwire.spectrum.measures import (
    Audio,
    is_clipped,
    levels_db,
    mains_hum,
    peak_db,
    tuning_cents,
)

# Playing is at least this much louder than the room, whose own level wanders by a few dB.
PLAYING_RISE_DB = 10.0

# Crosstalk between the channels of an interface stays below this.
_FAINTEST_PLAYING_DB = -70.0
# A spaced pair of microphones differs by less; a pair with one unplugged by far more.
_STRONGER_CHANNEL_DB = 20.0
# Soft notes lie 20 dB under the loudest, and the engine is built for levels down to -42 dB.
_LOW_PEAK_DB = -36.0
# A held note decays by about this much before the player lets it go.
_CLEAR_OF_HUM_DB = 40.0
_CLEAR_OF_NOISE_DB = 20.0
# Six seconds of a player who is in tune can read 17 cents off. Orchestras go as far as A = 445 Hz.
_OFF_PITCH_CENTS = 20.0
# Half as much again as the engine's own delay; players feel it.
_SLOW_INPUT_S = 0.020
# Headsets on Bluetooth's telephone profile record at 8 to 24 kHz.
_HEADSET_RATE_HZ = 24_000
# Less than the spread of a good player around a click.
_UNNOTICED_MS = 5.0
# Past this share of one core, a busy moment causes a dropout.
_HIGH_LOAD = 0.5

_FASTER_INPUTS = {
    "darwin": "Use a wired audio interface; built-in and Bluetooth microphones are slow.",
    "win32": "Choose the device's WASAPI entry from `chordwire devices`.",
    "linux": "Use --backend jack with a period of 128 frames, or the card's `hw:` entry from "
    "`chordwire devices`.",
}


class Finding(NamedTuple):
    """One line of the report. Chordwire works despite a warning, and not despite a fault."""

    verdict: Literal["ok", "warning", "fault"]
    topic: str
    detail: str
    cure: str = ""


def diagnose_sound(
    quiet: Audio, played: Audio, rate: int, *, channel: int
) -> tuple[list[Finding], int | None]:
    """Judge `channel`, counted from 1, of two [frames, channels] recordings: the room, and playing.

    Also return the channel that the player is on, if any. If that is another one, it is the one
    judged, so that one run finds everything.
    """
    if not (quiet.any() or played.any()):
        return [Finding("fault", "Signal", "the input gives exact zeros", silence_cure())], None
    levels = [_Levels.of(room, take, rate) for room, take in zip(quiet.T, played.T, strict=True)]
    playing = {number: level for number, level in enumerate(levels, 1) if level.is_playing}
    if not playing:
        nothing = Finding(
            "fault",
            "Signal",
            f"nothing rose above the background of {levels[channel - 1].room_db:.0f} dB",
            "Keep quiet and then play, each when asked. Check the cable, the gain and a "
            "condenser's phantom power, or choose another --input from `chordwire devices`.",
        )
        return [nothing, *_hum(quiet[:, channel - 1], rate, levels[channel - 1])], None
    findings = []
    best = max(playing, key=lambda number: playing[number].playing_db)
    lead_db = playing[best].playing_db - levels[channel - 1].playing_db
    if channel not in playing or lead_db > _STRONGER_CHANNEL_DB:
        findings.append(
            Finding(
                "warning" if channel in playing else "fault",
                "Channel",
                f"the sound is on channel {best}, not {channel}",
                f"Add --channel {best}; `chordwire live --save` remembers it.",
            )
        )
        channel = best
    room, take, level = quiet[:, channel - 1], played[:, channel - 1], levels[channel - 1]
    background = list(_hum(room, rate, level)) or [_background(room, level)]
    return [*findings, _level(take), *background, *_tuning(take, rate, level)], channel


def diagnose_device(
    rate: int, *, latency_s: float, dropouts: int, platform: str
) -> Iterator[Finding]:
    """Judge what the driver reported during the recording."""
    delay = f"the driver adds {latency_s * 1000:.0f} ms"
    if latency_s > _SLOW_INPUT_S:
        cure = _FASTER_INPUTS.get(platform, _FASTER_INPUTS["linux"])
        yield Finding("warning", "Delay", f"{delay}, which is slow", cure)
    else:
        yield Finding("ok", "Delay", delay)
    if rate <= _HEADSET_RATE_HZ:
        yield Finding(
            "warning",
            "Rate",
            f"{rate} Hz is the rate of a Bluetooth headset, whose delay drivers do not report",
            "Use a wired microphone, or set the device to 48000 Hz.",
        )
    if dropouts:
        yield Finding(
            "warning",
            "Dropouts",
            f"{dropouts} while listening",
            "Close other programs, plug the computer in, or raise the device's buffer size.",
        )


def diagnose_round_trip(measured_s: float | None, reported_s: float, *, given_ms: float) -> Finding:
    """Compare the time that our sound took to come back with what a take is moved by."""
    if measured_s is None:
        detail = f"the chirps were not heard; takes allow for {reported_s * 1000 + given_ms:.0f} ms"
        return Finding("ok", "Latency", detail)
    detail = f"the sound comes back after {measured_s * 1000:.0f} ms"
    extra_ms = (measured_s - reported_s) * 1000
    if abs(extra_ms - given_ms) < _UNNOTICED_MS:
        return Finding("ok", "Latency", f"{detail}, which takes allow for")
    side = "behind" if extra_ms > given_ms else "ahead of"
    return Finding(
        "warning",
        "Latency",
        f"{detail}, so takes would lie {abs(extra_ms - given_ms):.0f} ms {side} the click",
        f"Run `chordwire live --latency {round(extra_ms)} --save` once, with these devices.",
    )


def diagnose_engine(notes: list[str], *, preset: str, load: float) -> Iterator[Finding]:
    """Judge the notes that `preset` found in the playing, and its share of one core."""
    if notes:
        yield Finding("ok", "Notes", f"{preset} heard {' '.join(notes)}")
    else:
        yield Finding(
            "warning",
            "Notes",
            f"{preset} heard none",
            "Play long, clear notes, and choose the --preset for your instrument.",
        )
    if load > _HIGH_LOAD:
        cure = "Plug the computer in and turn power saving off."
        yield Finding("warning", "Load", f"the engine needs {load:.0%} of a core", cure)
    else:
        yield Finding("ok", "Load", f"the engine needs {load:.0%} of a core")


class _Levels(NamedTuple):
    room_db: float
    playing_db: float

    @classmethod
    def of(cls, room: Audio, take: Audio, rate: int) -> "_Levels":
        # Percentiles, so that a knock is not playing and a note begun early is not the room.
        during = levels_db(take, rate)
        room_db = min(np.percentile(levels_db(room, rate), 25), np.median(during))
        return cls(float(room_db), float(np.percentile(during, 90)))

    @property
    def is_playing(self) -> bool:
        return self.playing_db > max(self.room_db + PLAYING_RISE_DB, _FAINTEST_PLAYING_DB)


def _level(take: Audio) -> Finding:
    if is_clipped(take):
        cure = "Turn the gain down at the first stage, until the loudest notes peak near -12 dB."
        return Finding("warning", "Level", "the input clips, which adds false overtones", cure)
    peak = peak_db(take)
    if peak < _LOW_PEAK_DB:
        cure = f"Turn the gain up by about {-12 - peak:.0f} dB, or move closer."
        return Finding("warning", "Level", f"peaks of {peak:.0f} dB are very quiet", cure)
    return Finding("ok", "Level", f"peaks at {peak:.0f} dB")


def _hum(room: Audio, rate: int, level: _Levels) -> Iterator[Finding]:
    hum = mains_hum(room, rate)
    if hum and hum.level_db > max(level.playing_db - _CLEAR_OF_HUM_DB, _FAINTEST_PLAYING_DB):
        yield Finding(
            "warning",
            "Hum",
            f"{hum.mains_hz} Hz mains hum at {hum.level_db:.0f} dB",
            "Power everything from one socket, use a balanced cable or a DI box with ground lift, "
            "and move away from power supplies and dimmers. Never remove a mains earth.",
        )


def _background(room: Audio, level: _Levels) -> Finding:
    if not room.any():
        return Finding(
            "warning",
            "Noise",
            "the pauses are exact zeros: a noise gate, unless the source is digital",
            "Turn off noise suppression, Voice Isolation or audio enhancements, which cut held "
            "notes short.",
        )
    clearance_db = level.playing_db - level.room_db
    if clearance_db < _CLEAR_OF_NOISE_DB:
        cure = "Move closer to the microphone and away from fans and speakers, or plug in directly."
        return Finding("warning", "Noise", f"only {clearance_db:.0f} dB below the playing", cure)
    return Finding("ok", "Noise", f"{clearance_db:.0f} dB below the playing")


def _tuning(take: Audio, rate: int, level: _Levels) -> Iterator[Finding]:
    cents = tuning_cents(take, rate, above_db=level.room_db + PLAYING_RISE_DB)
    if cents is None:
        return
    a4_hz = CONCERT_A_HZ * 2 ** (cents / 1200)
    if abs(cents) <= _OFF_PITCH_CENTS:
        yield Finding("ok", "Tuning", f"A = {a4_hz:.0f} Hz")
        return
    yield Finding(
        "warning",
        "Tuning",
        f"A = {a4_hz:.0f} Hz, {abs(cents):.0f} cents {'sharp' if cents > 0 else 'flat'}",
        "To play with others, tune up with the tuner in `chordwire live --tuning 440`. To stay "
        f"there, add --tuning {a4_hz:.0f} so that the first notes are right too.",
    )
