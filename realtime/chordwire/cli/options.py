"""Options that commands share. Name each parameter as its setting, and call `settings_from`."""

import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from chordwire.settings import PROGRAMS, Settings

BAD_INPUT_EXIT = 2

_NOTES = "Notes"
_CHORDS = "Chords"
_MIXER = "Mixer"
_SOUND = "Sound"
_TIME = "Time"
_MIDI = "MIDI output"


def _option(panel: str, flag: str, metavar: str | None, help_text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help_text, rich_help_panel=panel)


def settings_from(parameters: Mapping[str, Any]) -> Settings:
    """Pick the settings out of a command's `context.params`, and check them."""
    given = {
        name: value
        for name, value in parameters.items()
        if name in Settings.model_fields and value is not None
    }
    return Settings().changed(given, _flag)


def _flag(setting: str) -> str:
    return "--" + setting.removeprefix("pitch_").replace("_", "-")


Preset = Annotated[
    str,
    _option(
        _NOTES, "--preset", "NAME", "voice, solo, bass, guitar, piano, ensemble or a YAML file."
    ),
]
Tuning = Annotated[
    float | None, _option(_NOTES, "--tuning", "HZ", "Fix A4. By default it follows the player.")
]
Sensitivity = Annotated[
    float, _option(_NOTES, "--sensitivity", "0..1", "Higher finds more notes, and more false ones.")
]
Response = Annotated[
    str | None,
    _option(_NOTES, "--response", "SPEED", "fast, balanced or careful: delay or accuracy."),
]
PitchRange = Annotated[
    str | None, _option(_NOTES, "--range", "LOW-HIGH", "Hear only these notes, as in E2-E6.")
]
Bend = Annotated[
    bool | None,
    _option(_NOTES, "--bend/--no-bend", None, "Send pitch bend. On but for piano and ensemble."),
]
Speech = Annotated[bool, _option(_NOTES, "--speech", None, "Let talk start notes too.")]

Style = Annotated[
    str | None, _option(_CHORDS, "--style", "NAME", "general, pop, jazz, folk or a YAML file.")
]
Chords = Annotated[
    bool | None,
    _option(_CHORDS, "--chords/--no-chords", None, "On for voice, and with a style or a band."),
]
Key = Annotated[
    str | None, _option(_CHORDS, "--key", "KEY", "As in G or F#m. By default the melody tells.")
]
Song = Annotated[
    str | None,
    _option(_CHORDS, "--song", "FILE", "A lead sheet or chart: MusicXML, ABC, MIDI or text."),
]
Loop = Annotated[
    str | None, _option(_CHORDS, "--loop", "BARS", "Repeat bars of the song: 5-12, Chorus or all.")
]
Timing = Annotated[
    str,
    _option(_CHORDS, "--timing", "WHEN", "follow waits for the note on the beat; ahead does not."),
]
Pattern = Annotated[
    str | None,
    _option(
        _CHORDS,
        "--pattern",
        "NAME",
        "held, pulse, arpeggio, waltz; or a band: pop, rock, ballad, country, swing, shuffle, "
        "bossa, funk, jazz-waltz, jig.",
    ),
]
Richness = Annotated[
    float, _option(_CHORDS, "--richness", "0..1", "From plain triads to sevenths and beyond.")
]
Brightness = Annotated[
    float, _option(_CHORDS, "--brightness", "0..1", "From mostly minor to mostly major.")
]
ChangeRate = Annotated[
    float, _option(_CHORDS, "--change-rate", "0..1", "How readily the chord changes.")
]
Sound = Annotated[
    bool | None,
    _option(
        _SOUND, "--sound/--no-sound", None, "Play the band, or else your notes, on the speakers."
    ),
]
PlayAs = Annotated[
    str | None,
    _option(_SOUND, "--play-as", "NAME", f"Hear your own notes as {', '.join(PROGRAMS)}."),
]
SoundFont = Annotated[
    Path | None, _option(_SOUND, "--soundfont", "FILE", "Play this .sf2 or .sf3 file's sounds.")
]

ChordsDb = Annotated[float, _option(_MIXER, "--chords-db", "DB", "The chords' level, -24 to 6.")]
BassDb = Annotated[float, _option(_MIXER, "--bass-db", "DB", "The bass's level, -24 to 6.")]
DrumsDb = Annotated[float, _option(_MIXER, "--drums-db", "DB", "The drums' level, -24 to 6.")]
MuteChords = Annotated[bool, _option(_MIXER, "--mute-chords", None, "Leave out the chord part.")]
MuteBass = Annotated[bool, _option(_MIXER, "--mute-bass", None, "Leave out the bass.")]
MuteDrums = Annotated[bool, _option(_MIXER, "--mute-drums", None, "Leave out the drums.")]

Bpm = Annotated[float | None, _option(_TIME, "--bpm", "N", "The tempo, in beats a minute.")]
Meter = Annotated[str | None, _option(_TIME, "--meter", "N/N", "The metre, as in 3/4 or 6/8.")]
Downbeat = Annotated[
    float | None,
    _option(_TIME, "--downbeat", "SECONDS", "When a bar starts, if not at the very start."),
]
Quantize = Annotated[
    str | None,
    _option(_TIME, "--quantize", "NOTE", "Move notes to a grid: 1/8, 1/16, or 1/8t for triplets."),
]
Click = Annotated[bool, _option(_TIME, "--click", None, "Play a metronome.")]
CountIn = Annotated[
    int, _option(_TIME, "--count-in", "BARS", "Bars of click before the chords may start.")
]

Transpose = Annotated[
    int, _option(_MIDI, "--transpose", "SEMITONES", "Move everything up, or down if negative.")
]
Scale = Annotated[
    str | None, _option(_MIDI, "--scale", "SCALE", "Keep to a scale: 'D dorian' or 'C D E G A'.")
]
Expression = Annotated[
    bool, _option(_MIDI, "--expression", None, "Send loudness and brightness as controllers.")
]
VelocityCurve = Annotated[
    float, _option(_MIDI, "--velocity-curve", "0..1", "Higher makes soft playing louder.")
]
Legato = Annotated[
    bool, _option(_MIDI, "--legato", None, "Overlap slurred notes, so that a synth glides.")
]
Mpe = Annotated[bool, _option(_MIDI, "--mpe", None, "Give each note its own channel and bend.")]
BendRange = Annotated[
    int | None, _option(_MIDI, "--bend-range", "SEMITONES", "By default 2, or 48 with --mpe.")
]
Channels = Annotated[
    str | None,
    _option(_MIDI, "--channels", "N,N,N,N", "For notes, chords, bass, drums. By default 1,2,3,10."),
]
Programs = Annotated[
    bool,
    _option(_MIDI, "--programs/--no-programs", None, "Let a band choose the synth's sounds."),
]

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", "-j", min=1, metavar="N", help="Processes to use. By default one a core."
    ),
]

_BAND = {
    **{"richness": Richness, "brightness": Brightness, "change_rate": ChangeRate},
    **{"chords_db": ChordsDb, "bass_db": BassDb, "drums_db": DrumsDb},
    **{"mute_chords": MuteChords, "mute_bass": MuteBass, "mute_drums": MuteDrums},
}


def with_band(command: Callable[..., None]) -> Callable[..., None]:
    """Put the band's dials and mixer after a command's `--pattern`, for `settings_from` to find."""

    @functools.wraps(command)
    def run(**parameters: Any) -> None:
        command(**{name: value for name, value in parameters.items() if name not in _BAND})

    own = dict(inspect.signature(command).parameters)
    parameters, place = [*own.values()], [*own].index("pattern") + 1
    parameters[place:place] = (
        own["pattern"].replace(name=name, annotation=option, default=getattr(Settings(), name))
        for name, option in _BAND.items()
    )
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = command.__annotations__ | _BAND
    return run
