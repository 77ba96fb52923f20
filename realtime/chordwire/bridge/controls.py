"""From the host's parameters to a session's settings, and from its status to the host's outputs."""

import functools
import math
from typing import Any

from chordwire.bridge.own import OwnPresets
from chordwire.bridge.protocol import Controls, ReadOuts
from chordwire.errors import ChordwireError
from chordwire.music.chords import Chord, parse_harte
from chordwire.music.keys import KEYS, parse_key
from chordwire.music.names import HIGHEST_NOTE, PITCH_CLASS_NAMES
from chordwire.music.pitch import CONCERT_A_HZ
from chordwire.notes.instrument import load_instrument
from chordwire.session import Status
from chordwire.settings import PRESET_NAMES

OWN = "own"

# In the order of the lists in plugin/parameters.hpp. Projects store places: only ever append.
PRESETS = (*PRESET_NAMES, OWN)
STYLES = ("general", "pop", "jazz", "folk", OWN)
SWITCH = (None, False, True)
RESPONSES = ("fast", "balanced", "careful")
KEY_NAMES = (None, *(key.name for key in KEYS))
SCALES = (
    *(None, "major", "minor", "harmonic minor", "melodic minor", "dorian", "phrygian", "lydian"),
    *("mixolydian", "locrian", "major pentatonic", "minor pentatonic", "blues", "whole tone"),
    "chromatic",
)
PATTERNS = (
    *(None, "held", "pulse", "arpeggio", "waltz", "pop", "rock", "ballad", "country", "swing"),
    *("shuffle", "bossa", "funk", "jazz-waltz", "jig"),
)
TIMINGS = ("follow", "ahead")
CHORD_KINDS = (
    *("major", "minor", "dominant", "diminished", "half-diminished", "augmented", "power"),
    *("suspended-second", "suspended-fourth", "major-sixth", "minor-sixth", "major-seventh"),
    *("minor-seventh", "diminished-seventh", "augmented-seventh", "major-ninth", "minor-ninth"),
    *("dominant-ninth", "minor-eleventh", "major-minor", "dominant-thirteenth"),
)
_MUTED_DB = -25


class EmptyRangeError(ChordwireError):
    """The note range and the preset have no note in common."""


def settings_for(controls: Controls, own: OwnPresets) -> dict[str, Any]:
    """Return the settings that the parameters stand for; the others keep their defaults."""
    preset, style, scale = PRESETS[controls.preset], STYLES[controls.style], SCALES[controls.scale]
    preset = own.path("instrument") if preset == OWN else preset
    settings = {
        "preset": preset,
        # As on the command line, choosing a style turns chords on for any preset.
        "style": own.path("style") if style == OWN else style if controls.style else None,
        "song": own.path("song") if controls.song else None,
        "chords": SWITCH[controls.chords],
        "response": RESPONSES[controls.response],
        "key": KEY_NAMES[controls.key],
        "transpose": controls.transpose,
        "bend": SWITCH[controls.bend],
        "bend_range": controls.bend_range or None,
        "scale": scale and f"{PITCH_CLASS_NAMES[controls.scale_root]} {scale}",
        "pitch_range": _pitch_range(controls, preset),
        "pattern": PATTERNS[controls.pattern],
        "timing": TIMINGS[controls.timing],
        # In a DAW each track has its instrument already.
        "programs": False,
    }
    for name in ("mpe", "expression", "speech", "hold"):
        settings[name] = bool(getattr(controls, name))
    for name in ("sensitivity", "richness", "brightness", "change_rate"):
        settings[name] = getattr(controls, name) / 100
    for part in ("chords", "bass", "drums"):
        level_db = getattr(controls, f"{part}_db")
        settings[f"mute_{part}"] = level_db == _MUTED_DB
        settings[f"{part}_db"] = max(level_db, _MUTED_DB + 1)
    return settings


def _pitch_range(controls: Controls, preset: str) -> tuple[int, int] | None:
    """A slider passes through any value, so the range is cut to what the preset hears."""
    if (controls.lowest_note, controls.highest_note) == (0, HIGHEST_NOTE):
        return None
    heard_low, heard_high = _range_of(preset)
    low, high = max(controls.lowest_note, heard_low), min(controls.highest_note, heard_high)
    if low > high:
        raise EmptyRangeError(f"the preset hears MIDI notes {heard_low} to {heard_high}")
    return low, high


@functools.cache
def _range_of(preset: str) -> tuple[int, int]:
    settings = load_instrument(preset).settings
    return settings.low_pitch, settings.high_pitch


def read_outs(status: Status) -> ReadOuts:
    """Return the note as played, and the chord, the key and the song's bar as they are sent."""
    tuning_semitones = 12 * math.log2(status.tuning / CONCERT_A_HZ)
    return ReadOuts(
        note=0 if status.pitch is None else max(round(status.pitch - tuning_semitones), 0),
        chord=_chord_number(status.chord),
        key=_key_number(status.key) if status.key else 0,
        bar=max(status.song.bar + 1, 0) if status.song else 0,
    )


@functools.cache
def _chord_number(harte: str) -> int:
    """A kind that the host has no label for shows as the fullest one within it."""
    chord = parse_harte(harte)
    if chord.root is None:
        return 0
    tones = [set(Chord(0, kind).intervals) for kind in CHORD_KINDS]
    fullest = max(tones, key=lambda each: (each <= set(chord.intervals), len(each)))
    return 1 + 12 * tones.index(fullest) + chord.root


@functools.cache
def _key_number(name: str) -> int:
    """A mode shows as major or minor, by its third."""
    key = parse_key(name)
    return 1 + key.tonic + 12 * key.minor
