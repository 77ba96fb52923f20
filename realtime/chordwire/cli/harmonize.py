"""`chordwire harmonize`: a melody in, an arrangement out."""

import os
from pathlib import Path
from typing import Annotated

import typer

from chordwire.cli import file_options, options
from chordwire.cli.console import printable, progress_bar, say, warn
from chordwire.disk import refuse_existing
from chordwire.errors import ChordwireError
from chordwire.music.instruments import ANY_PRESET
from chordwire.settings import DEFAULT_STYLE


@options.with_band
def harmonize(
    context: typer.Context,
    source: Annotated[
        Path, typer.Argument(metavar="AUDIO_OR_MIDI", help="A recording or a MIDI file of a tune.")
    ],
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .mid file, a .musicxml lead sheet, a .cho or .txt chord chart, or a .wav mix. "
            "May be repeated. By default NAME-chords.mid, beside the input.",
        ),
    ] = None,
    track: Annotated[
        str | None,
        typer.Option(
            "--track", metavar="NAME", help="The melody's MIDI or audio track, by name or number."
        ),
    ] = None,
    channel: file_options.Channel = None,
    preset: file_options.Preset = ANY_PRESET,
    tuning: options.Tuning = None,
    sensitivity: options.Sensitivity = 0.5,
    response: file_options.Response = None,
    pitch_range: options.PitchRange = None,
    style: options.Style = DEFAULT_STYLE,
    song: options.Song = None,
    variation: Annotated[
        int,
        typer.Option(min=0, max=10**6, metavar="N", help="1, 2 and so on give other good chords."),
    ] = 0,
    key: options.Key = None,
    transpose: options.Transpose = 0,
    pattern: options.Pattern = None,
    soundfont: options.SoundFont = None,
    bpm: options.Bpm = None,
    meter: options.Meter = None,
    downbeat: options.Downbeat = None,
    quantize: options.Quantize = None,
    strength: file_options.Strength = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find chords for a whole melody, and write MIDI, a lead sheet, a chord chart or a mix."""
    from chordwire.chords.style import load_style
    from chordwire.music.keys import parse_key
    from chordwire.offline.arrangement import arrange
    from chordwire.offline.mixdown import SYNTH_RATE_HZ, Player
    from chordwire.offline.song_fit import fit_song
    from chordwire.offline.timeline import find_timeline
    from chordwire.offline.tune import LONGEST_TUNE_S, read_tune
    from chordwire.song.sheets.reading import read_song
    from chordwire.voicing.accompanist import Accompanist

    # Every option is checked before the recording is listened to.
    settings = options.settings_from(context.params)
    if downbeat is not None and not (bpm and 0 <= downbeat <= LONGEST_TUNE_S):
        raise ChordwireError("--downbeat needs --bpm, and a time in seconds within the recording")
    quantizing = file_options.quantizing_from(quantize, strength)
    if key is not None:
        parse_key(key)
    loaded = load_style(style or DEFAULT_STYLE)
    Accompanist(loaded.settings.all_patterns, pattern or loaded.settings.pattern)
    given = read_song(song) if song else None
    if soundfont:
        Player([], (), SYNTH_RATE_HZ, settings)
    paths = _checked(source, outputs or [source.parent], overwrite)

    title = printable(source.stem)
    with progress_bar() as bar:
        task = bar.add_task(title, total=1)
        tune = read_tune(
            source,
            settings,
            track,
            lambda share: bar.update(task, completed=share),
            channel=channel,
            as_live=bool(response),
        )
    for notice in tune.recording.notices if tune.recording else ():
        warn(notice)
    fit = fit_song(given, tune, settings, downbeat or 0.0) if given else None
    for warning in (*given.warnings, *fit.warnings) if given and fit else ():
        warn(f"{song}: {warning}")
    timeline = (
        fit.timeline if fit else find_timeline(tune, settings.bpm, settings.meter, downbeat or 0.0)
    )
    arrangement = arrange(
        title, tune, timeline, loaded, settings, quantizing, fit=fit, variation=variation
    )
    if not arrangement.spans:
        raise ChordwireError(f"{source}: its notes are too short to make a melody")
    say(arrangement.chart)
    if arrangement.notice:
        warn(arrangement.notice)
    found = [f"tempo {timeline.origin}" + ", unsure: --bpm replaces it" * (not timeline.is_sure)]
    found += [f"melody from track {tune.track}"] if tune.track else []
    found += [f"heard as {tune.family}"] if tune.recording and preset == ANY_PRESET else []
    say("; ".join(found))
    for path in paths:
        arrangement.write(path, overwrite=overwrite, sound=settings)
        say(f"wrote {path}")


def _checked(source: Path, outputs: list[Path], overwrite: bool) -> list[Path]:
    """Return the files to write, none of which is the input."""
    from chordwire.offline.arrangement import SUFFIXES

    paths: dict[str, Path] = {}
    for path in (output.expanduser() for output in outputs):
        if os.path.isdir(path):
            path /= f"{source.stem}-chords.mid"
        if path.suffix.lower() not in SUFFIXES:
            raise ChordwireError(
                f"cannot write {path}: end its name in .mid, .musicxml, .cho, .txt or .wav"
            )
        if os.path.lexists(path) and source.exists() and path.exists() and path.samefile(source):
            raise ChordwireError(f"{path} is the input: choose another name for the result")
        if not overwrite:
            refuse_existing(path)
        paths.setdefault(os.path.realpath(path), path)
    return list(paths.values())
