"""`chordwire demo`: hear the band with no microphone."""

import itertools
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chordwire.cli import options
from chordwire.cli.console import say, warn
from chordwire.errors import ChordwireError

if TYPE_CHECKING:
    from chordwire.kernel import Floats

_SUFFIXES = (".mid", ".txt", ".wav")
# An audio server that dies leaves PortAudio's stream open for ever.
_PATIENCE_S = 3.0
_POLL_MS = 50


def demo(
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the files go.")
    ] = Path("chordwire-demo"),
    pattern: options.Pattern = None,
    sound: options.Sound = True,
    overwrite: options.Overwrite = False,
) -> None:
    """Back a built-in singer with the band, and leave a MIDI file, a chord chart and a WAV file."""
    from chordwire.offline.demo import MEDLEY, RATE_HZ, perform
    from chordwire.offline.mixdown import write_wav
    from chordwire.voicing.accompanist import Accompanist

    patterns = (Accompanist(pattern=pattern).pattern,) if pattern else MEDLEY
    say(
        "Accompanying a synthesised singer. The first run compiles the engine, which takes a while."
    )
    arrangement, mix = perform(patterns)
    say(f"\n{arrangement.chart}")
    say(f"The band plays {', then '.join(patterns)}.")
    midi, chart, wav = _paths(folder.expanduser(), overwrite)
    arrangement.write(midi, overwrite=overwrite)
    arrangement.write(chart, overwrite=overwrite)
    write_wav(wav, [mix], RATE_HZ, overwrite=overwrite)
    say(f"wrote {midi}, {chart} and {wav}")
    if sound:
        try:
            _play(mix, RATE_HZ)
        except ChordwireError:
            warn(f"No sound output could be opened here: play {wav} to hear it.")
    say("Now run `chordwire live --pattern pop --bpm 100`, and sing.")


def _paths(folder: Path, overwrite: bool) -> list[Path]:
    """Number the files, so that the demo can run again and replace nothing."""
    stems = itertools.chain(["demo"], (f"demo-{number}" for number in itertools.count(2)))
    choices = ([folder / f"{stem}{suffix}" for suffix in _SUFFIXES] for stem in stems)
    return next(paths for paths in choices if overwrite or not any(map(os.path.lexists, paths)))


def _play(mix: "Floats", sample_rate: int) -> None:
    import scipy.signal

    from chordwire.devices.audio import find_audio_device, portaudio

    device, sounddevice = find_audio_device(None, "output"), portaudio()
    at_its_rate = scipy.signal.resample_poly(mix, device.sample_rate, sample_rate)
    frames = at_its_rate if device.channels > 1 else at_its_rate.mean(axis=1)
    say(f"Playing it through {device.name}.")
    try:
        sounddevice.play(frames, device.sample_rate, device=device.number)
        for _ in range(round((len(mix) / sample_rate + _PATIENCE_S) * 1000 / _POLL_MS)):
            if not sounddevice.get_stream().active:
                break
            sounddevice.sleep(_POLL_MS)
    except sounddevice.PortAudioError as error:
        raise ChordwireError(str(error)) from None
    finally:
        sounddevice.stop()
