"""`chordwire live`: listen, and send notes and chords as they happen."""

import math
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from chordwire.cli import options
from chordwire.cli.console import printable, say, stderr, warn
from chordwire.devices.config import MOST_LATENCY_MS, Config, config_path, load_config, save_config
from chordwire.errors import ChordwireError
from chordwire.settings import PROGRAMS, Settings

_DEVICES = "Devices (see `chordwire devices`)"
_RUN = "Takes and screen"
_TIME = "Time"


def _option(panel: str, flag: str, metavar: str | None, help_text: str, **limits: Any) -> Any:
    return typer.Option(flag, metavar=metavar, help=help_text, rich_help_panel=panel, **limits)


_Input = Annotated[
    str | None, _option(_DEVICES, "--input", "DEVICE", "Part of its name, or its number.")
]
_Channel = Annotated[
    int | None, _option(_DEVICES, "--channel", "N", "The input's channel. By default 1.", min=1)
]
_ChordChannel = Annotated[
    int | None,
    _option(_DEVICES, "--chord-channel", "N", "A second channel, whose chords lead.", min=0),
]
_ChordPreset = Annotated[
    str | None, _option(_DEVICES, "--chord-preset", "NAME", "What plays there. By default guitar.")
]
_Split = Annotated[
    str | None, _option(_DEVICES, "--split", "NOTE", "Keys below it, on --midi-in, play chords.")
]
_Output = Annotated[
    str | None, _option(_DEVICES, "--output", "DEVICE", "Where the built-in sound plays.")
]
_MidiOut = Annotated[
    str | None,
    _option(_DEVICES, "--midi-out", "PORT", "Send here, and not from a port called Chordwire."),
]
_MidiIn = Annotated[
    str | None,
    _option(_DEVICES, "--midi-in", "PORT", "A keyboard, track or pedal; 'virtual' makes a port."),
]
_Pedal = Annotated[
    list[str] | None,
    _option(_DEVICES, "--pedal", "JOB", "tap, mute, start, verse or take; or as in 20=tap."),
]
_Backend = Annotated[
    str | None,
    _option(_DEVICES, "--backend", "NAME", "portaudio, or jack for a native JACK client."),
]
_Buffer = Annotated[
    float | None,
    _option(_DEVICES, "--buffer", "MS", "Raise it if the driver drops audio.", min=1, max=100),
]
_Latency = Annotated[
    float | None,
    _option(
        _DEVICES,
        "--latency",
        "MS",
        "What the drivers leave out; `chordwire doctor` measures it.",
        min=-MOST_LATENCY_MS,
        max=MOST_LATENCY_MS,
    ),
]
_Save = Annotated[bool, _option(_DEVICES, "--save", None, "Remember these devices and ports.")]
_Clock = Annotated[
    str | None, _option(_TIME, "--clock", "PORT", "Follow the MIDI clock that arrives here.")
]
_SendClock = Annotated[bool, _option(_TIME, "--send-clock", None, "Send MIDI clock.")]
_Takes = Annotated[
    Path | None, _option(_RUN, "--takes", "FOLDER", "By default Chordwire in your music folder.")
]
_Record = Annotated[bool, _option(_RUN, "--record", None, "Keep the input's sound with the take.")]
_Screen = Annotated[
    bool, _option(_RUN, "--screen/--no-screen", None, "Without it, a line for each note or chord.")
]


@options.with_band
def live(
    context: typer.Context,
    preset: options.Preset = "voice",
    tuning: options.Tuning = None,
    sensitivity: options.Sensitivity = 0.5,
    response: options.Response = None,
    pitch_range: options.PitchRange = None,
    bend: options.Bend = None,
    speech: options.Speech = False,
    style: options.Style = None,
    chords: options.Chords = None,
    song: options.Song = None,
    loop: options.Loop = None,
    key: options.Key = None,
    timing: options.Timing = "follow",
    pattern: options.Pattern = None,
    sound: options.Sound = None,
    play_as: options.PlayAs = None,
    soundfont: options.SoundFont = None,
    bpm: options.Bpm = None,
    meter: options.Meter = None,
    click: options.Click = False,
    count_in: options.CountIn = 0,
    clock: _Clock = None,
    send_clock: _SendClock = False,
    transpose: options.Transpose = 0,
    scale: options.Scale = None,
    expression: options.Expression = False,
    velocity_curve: options.VelocityCurve = 0.5,
    legato: options.Legato = False,
    mpe: options.Mpe = False,
    bend_range: options.BendRange = None,
    channels: options.Channels = None,
    programs: options.Programs = True,
    input: _Input = None,
    channel: _Channel = None,
    chord_channel: _ChordChannel = None,
    chord_preset: _ChordPreset = None,
    output: _Output = None,
    midi_out: _MidiOut = None,
    midi_in: _MidiIn = None,
    pedal: _Pedal = None,
    split: _Split = None,
    backend: _Backend = None,
    buffer: _Buffer = None,
    latency: _Latency = None,
    save: _Save = False,
    takes: _Takes = None,
    record: _Record = False,
    screen: _Screen = True,
) -> None:
    """Listen and send MIDI. With no options: sing, and hear chords."""
    settings = options.settings_from(context.params)
    if clock and (bpm or send_clock):
        rival = "--bpm" if bpm else "--send-clock"
        raise ChordwireError(f"--clock takes the tempo from the host: leave out it or {rival}")
    if latency is not None and math.isnan(latency):
        raise ChordwireError("--latency takes a number of milliseconds")
    given = Config(**{name: context.params[name] for name in Config.model_fields})
    choices = given.over(load_config())
    # A tempo asked for now comes before a clock port saved earlier.
    in_use = choices.model_copy(update={"clock": None}) if bpm or send_clock else choices
    if sound is None and (play_as or soundfont):
        sound, settings = True, settings.changed({"sound": True})
    if sound and not (settings.chords_on or play_as):
        settings = settings.changed({"play_as": _own_instrument(preset)})
    if sound is None:
        singer = settings.chords_on and (preset.lower() == "voice" or song)
        settings = settings.changed({"sound": bool(output or (singer and not choices.midi_out))})
    if pedal and not in_use.midi_in:
        raise ChordwireError("--pedal needs the port that the pedal is on: add --midi-in")
    if split and not in_use.midi_in:
        raise ChordwireError("--split needs the port that the keyboard is on: add --midi-in")
    if in_use.chord_channel:
        settings = settings.changed({"chord_preset": chord_preset or "guitar"})
    elif chord_preset:
        raise ChordwireError(
            "--chord-preset needs the channel that it plays on: add --chord-channel"
        )
    _check_tempo(settings, in_use, send_clock)
    _recall(given, in_use)

    from chordwire.live.backend import Backend
    from chordwire.live.run import Console, Plan, run_live
    from chordwire.live.take import takes_folder

    def remember(backend: Backend) -> None:
        if save:
            _tell(f"Saved the devices and ports in {save_config(backend.by_name(choices))}")

    plan = Plan(
        takes=takes.expanduser() if takes else takes_folder(),
        sound_required=bool(sound or output or click or count_in),
        record=record,
        hear_again=record and not response,
        pedals=pedal or (),
        send_clock=send_clock,
        screen=screen and _on_a_terminal(),
        buffer_s=buffer / 1000 if buffer else None,
    )
    run_live(settings, in_use, plan, Console(say, _tell, warn), on_ready=remember)


def _own_instrument(preset: str) -> str:
    """Return the built-in instrument that is most like a preset's. The last can hold a note."""
    from chordwire.notes.instrument import load_instrument

    family = load_instrument(preset).settings.family
    return family if family in PROGRAMS else "electric-piano"


def _check_tempo(settings: Settings, choices: Config, send_clock: bool) -> None:
    if send_clock and not (settings.bpm or settings.chords_on or settings.click):
        raise ChordwireError("--send-clock needs a beat: add --bpm, or a --style to find it")
    if settings.count_in and not (
        settings.bpm or settings.song or choices.clock or choices.uses_jack
    ):
        raise ChordwireError("--count-in needs a tempo: add --bpm or --clock")


def _recall(given: Config, in_use: Config) -> None:
    """Without this, a saved device that is missing would fail the run for no visible reason."""
    saved = [
        f"--{name.replace('_', '-')} {value!r}"
        for name, value in in_use
        if value and getattr(given, name) is None
    ]
    if saved:
        _tell(f"From {config_path()}: {' '.join(saved)}. --input '' and the like undo one.")


def _on_a_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))


def _tell(text: str) -> None:
    """Standard output is kept for the notes and chords."""
    stderr.print(printable(text))
