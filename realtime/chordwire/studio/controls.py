"""Each setting as a control for the page to draw, in a musician's words.

Limits and fixed choices come from `Settings`. A setting with no row here still gets a control.
"""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from chordwire.errors import ChordwireError
from chordwire.music.keys import BLUES, DORIAN, KEYS, MIXOLYDIAN, parse_key
from chordwire.music.names import note_name
from chordwire.settings import DEFAULT_STYLE, PRESET_NAMES, PROGRAMS, Settings
from chordwire.song.sheets.reading import read_song
from chordwire.studio.library import Library
from chordwire.studio.spelling import with_signs

_KEYS = (*KEYS, *(mode.transposed(up) for mode in (DORIAN, MIXOLYDIAN, BLUES) for up in range(12)))
_BARS = re.compile(r"\d{1,6}(\D{1,4}\d{1,6})?")
_METERS = ("4/4", "3/4", "2/4", "2/2", "5/4", "6/8", "7/8", "9/8", "12/8")


class _Row(NamedTuple):
    group: str
    label: str
    hint: str = ""
    unset: str = "Automatic"  # what None is called
    ends: tuple[str, ...] = ()  # of a slider
    unit: str = ""


# The group "" is for those that have a place of their own on the page.
_ROWS = {
    "song": _Row("Song", "Song", unset="None: follow my melody"),
    "loop": _Row("Song", "Loop", "Bars, as in 5-12, or a section", unset="Play it through"),
    "key": _Row("Song", "Key", unset="Find it by ear"),
    "bpm": _Row("Song", "Tempo", unset="Follow me", unit="BPM"),
    "meter": _Row("Song", "Time signature", unset="Find it by ear"),
    "transpose": _Row("Song", "Transpose", unit="semitones"),
    "click": _Row("Song", "Click"),
    "count_in": _Row("Song", "Count-in", "Needs a tempo", unit="bars"),
    "chords": _Row("Band", "Play along"),
    "style": _Row("Band", "Chord style"),
    "pattern": _Row("Band", "Groove", unset="The style's own"),
    "richness": _Row("Band", "Richness", ends=("Triads", "Sevenths and more")),
    "brightness": _Row("Band", "Mood", ends=("Minor", "Major")),
    "change_rate": _Row("Band", "Changes", ends=("Seldom", "Often")),
    "timing": _Row("Band", "Timing", "Follow waits for your note"),
    "chords_db": _Row("Mixer", "Chords", unit="dB"),
    "bass_db": _Row("Mixer", "Bass", unit="dB"),
    "drums_db": _Row("Mixer", "Drums", unit="dB"),
    "mute_chords": _Row("", "Mute the chords"),
    "mute_bass": _Row("", "Mute the bass"),
    "mute_drums": _Row("", "Mute the drums"),
    "sound": _Row("Mixer", "Built-in sound", "Through your speakers"),
    "play_as": _Row("Mixer", "My notes as", unset="Not played back"),
    "soundfont": _Row(
        "Mixer", "SoundFont", "From the SoundFonts folder", unset="The built-in band"
    ),
    "preset": _Row("Input", "Instrument"),
    "sensitivity": _Row("Input", "Sensitivity", ends=("Only clear notes", "Every touch")),
    "response": _Row("Input", "Response", "Sooner, or surer"),
    "tuning": _Row("Input", "Tuning", unset="Follow me", unit="Hz"),
    "pitch_range": _Row("Input", "Range", "As in E2-E6", unset="The instrument's"),
    "speech": _Row("Input", "Hear talk", "Let speech start notes too"),
    "chord_preset": _Row("Input", "Chords from", "Played into a second input", unset="My melody"),
    "split": _Row(
        "MIDI", "Keyboard split", "Keys below it set the chord", unset="None, or as in C4"
    ),
    "scale": _Row("MIDI", "Keep to a scale", "As in D dorian, or C D E G A", unset="Any note"),
    "bend": _Row("MIDI", "Pitch bend"),
    "bend_range": _Row("MIDI", "Bend range", unit="semitones"),
    "expression": _Row("MIDI", "Expression", "A held note's loudness and tone, as controllers"),
    "legato": _Row("MIDI", "Legato", "Notes overlap, so that a synth glides"),
    "velocity_curve": _Row("MIDI", "Velocity", ends=("Softer", "Louder")),
    "mpe": _Row("MIDI", "MPE", "A channel and a bend for each note"),
    "channels": _Row("MIDI", "Channels", "Notes, chords, bass, drums"),
    "programs": _Row("MIDI", "Send programs", "Tell the synth the band's sounds"),
    "hold": _Row("", "Hold"),
    "mute": _Row("", "Mute"),
}
# Settings whose None is no choice of its own, and what the page shows for it.
_OPEN_IS = {"style": DEFAULT_STYLE, "chords": True}
# How the terminal's advice reads in a window.
_ADVICE = (
    (r"\. The file commands work without \w+", ""),
    (r": try another --preset or more --sensitivity", ""),  # Takes has no such controls.
    (r"check --input and --channel, and any", "choose another input, or check any"),
    (r"Add --channel (\d+).*", r"Choose input \1."),
    (r"Run `chordwire live (--\w+ \S+) --save` once.*", r"Add \1."),
    (r"Use --backend jack", "Use JACK"),
    (r"run `chordwire devices` to see it", "look again"),
    (r"`chordwire devices`", "the list"),
    (r"Add --takes FOLDER to .*|Choose a folder with --takes", "Start the studio with `--takes`."),
    (r"`chordwire live[^`]*`", "Play"),
    (r"`chordwire doctor`", "the sound check"),
)
# Options that are no settings, but have controls.
_OPTIONS = {
    "input": "Microphone",
    "channel": "Input",
    "midi_in": "Keyboard or pedals",
    "midi_out": "Send notes to",
    "latency": "Extra latency",
    "buffer": "Buffer",
    "base": "Start from",
}


def offered(setting: str, engine: Mapping[str, Sequence[str]], library: Library) -> list[str]:
    """Return the values that `setting` is chosen among, if it is. `engine` lists its own."""
    fixed: dict[str, Iterable[str]] = {
        "key": [key.name for key in _KEYS],
        "meter": _METERS,
        "play_as": PROGRAMS,
        "chord_preset": PRESET_NAMES,
    }
    own = map(str, library.own(setting) or ())
    return list(dict.fromkeys([*fixed.get(setting, ()), *engine.get(setting, ()), *own]))


def changed(
    settings: Settings,
    values: Mapping[str, Any],
    engine: Mapping[str, Sequence[str]],
    library: Library,
) -> Settings:
    """Return `settings` with a page's `values`, which can name no file but those on offer."""
    for name, value in values.items():
        names_a_file = value is not None and library.own(name) is not None
        if names_a_file and value not in offered(name, engine, library):
            raise ChordwireError(f"that {label_of(name).lower()} is no longer in its folder")
    new = settings.changed(values, label_of)
    if new.song and new.song != settings.song:
        read_song(Path(new.song))
    if new.key is not None:
        parse_key(new.key)
    return new


def describe(engine: Mapping[str, Sequence[str]], library: Library) -> list[dict[str, Any]]:
    """Return a control for every setting, in the order in which to show them."""
    controls = []
    for name in dict.fromkeys([*_ROWS, *Settings.model_fields]):
        if (schema := _schemas().get(name)) is None:
            continue
        kinds = schema.get("anyOf", [schema])
        nullable, own = kinds[-1].get("type") == "null", kinds[0]
        nullable &= name not in _OPEN_IS
        values = offered(name, engine, library) or own.get("enum", ())
        choices = [(value, choice_label(value)) for value in values]
        kind = {"boolean": "switch", "integer": "number", "number": "number"}.get(own.get("type"))
        if kind == "switch" and nullable:
            choices = [(True, "On"), (False, "Off")]
        if own.get("type") == "number" and own.get("maximum") == 1:
            kind = "slider"
        if name.endswith("_db"):
            kind = "fader"
        elif name == "split":  # A note is typed by its name.
            kind = "text"
        is_choice = choices or library.own(name) is not None
        controls.append(
            {
                "name": name,
                **_row(name)._asdict(),
                "kind": "choice" if is_choice else kind or "text",
                "nullable": nullable,
                "choices": [{"value": value, "label": label} for value, label in choices],
                "min": own.get("minimum"),
                "max": own.get("maximum"),
            }
        )
    return controls


def as_typed(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return dumped settings as a player would type them: a metre as 3/4, a range as E2-E6."""

    def typed(name: str, value: Any) -> Any:
        if name == "split" and value is not None:
            return note_name(value)
        if not isinstance(value, list):
            return _OPEN_IS.get(name) if value is None else value
        if name == "pitch_range":
            return "-".join(map(note_name, value))
        return ("/" if name == "meter" else ", ").join(map(str, value))

    return {name: typed(name, value) for name, value in settings.items()}


def renumbered(loop: Any, by: int) -> Any:
    """Return a loop with its bars moved, or a section's name as it is.

    The page numbers bars as a sheet does, with a pickup as 0. The engine counts a pickup as 1.
    """
    if not (isinstance(loop, str) and _BARS.fullmatch(loop.strip())):
        return loop
    return re.sub(r"\d+", lambda number: str(int(number[0]) + by), loop)


def label_of(setting: str) -> str:
    """Return what the page calls a setting."""
    return _row(setting).label


def choice_label(value: str) -> str:
    """Return a name as a menu shows it. A file goes by its stem."""
    if Path(value).is_absolute():
        return Path(value).stem
    return with_signs(value[:1].upper() + value[1:].replace("-", " "))


def for_the_window(text: str) -> str:
    """Return advice that was written for the terminal, with controls in place of options."""
    for pattern, words in _ADVICE:
        text = re.sub(pattern, words, text)

    def control(option: re.Match[str]) -> str:
        add, name, value = option[1], option[2].replace("-", "_"), option[3]
        if name not in _OPTIONS and name not in Settings.model_fields:
            return option[0]
        verb = {"Add ": "Set ", "add ": "set "}.get(add, "")
        label = _OPTIONS.get(name) or label_of(name)
        return f"{verb}\u201c{label}\u201d{' to' + value if value else ''}"

    return re.sub(r"([Aa]dd )?(?<![\w/-])--([a-z][a-z-]*)( -?\d+)?", control, text)


def _row(setting: str) -> _Row:
    return _ROWS.get(setting) or _Row("Input", setting.replace("_", " ").capitalize())


@functools.cache
def _schemas() -> dict[str, Any]:
    return dict(Settings.model_json_schema()["properties"])
