"""Notes through a user's SoundFont, played by FluidSynth."""

import ctypes
import os
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from chordwire.errors import ChordwireError
from chordwire.extras import install_command
from chordwire.kernel import Floats
from chordwire.music.midi import DRUM_CHANNEL, WHEEL_STEPS
from chordwire.music.note import Note
from chordwire.sound.synth import Synth

# A General MIDI font is then about as loud as the built-in sound.
GAIN = 0.7
HIGHEST_RATE_HZ = 96_000
# Each note has a channel of its own, so that it bends alone and its tail is left as it was.
CHANNELS = 64
BEND_RANGE_SEMITONES = 24
_BANKS, _PROGRAMS, _DRUM_BANK = 128, 128, 128
_LOG_LEVELS = 5


def _fluidsynth() -> Any:
    try:
        import fluidsynth
    except ModuleNotFoundError:
        command = install_command("soundfont")
        raise ChordwireError(f"a SoundFont needs an extra: run `{command}`") from None
    except (ImportError, OSError):
        raise ChordwireError(
            "a SoundFont needs FluidSynth: install libfluidsynth3 with apt, or fluidsynth with "
            "Homebrew or Chocolatey"
        ) from None
    return fluidsynth


def _function(name: str, *types: Any) -> Any:
    """Return one of FluidSynth's functions that pyfluidsynth leaves out."""
    arguments = ((f"argument_{place}", kind, 1) for place, kind in enumerate(types))
    return _fluidsynth().cfunc(name, None, *arguments)


class SoundFont:
    """Plays as `Synth` does. Call it from one thread.

    A program that the font lacks is played by its first sound, and with no kit `drums` plays those.
    """

    def __init__(self, sample_rate: float, path: Path, drums: Synth) -> None:
        if not os.path.isfile(path):
            raise ChordwireError(f"there is no SoundFont at {path}")
        if sample_rate > HIGHEST_RATE_HZ:
            raise ChordwireError(f"a SoundFont plays at up to {HIGHEST_RATE_HZ // 1000} kHz")
        pointer, number = ctypes.c_void_p, ctypes.c_int
        for level in range(_LOG_LEVELS):  # Its warnings would be written over the screen.
            _function("fluid_set_log_function", number, pointer, pointer)(level, None, None)
        buffer = (pointer, number, number)
        self._write = _function("fluid_synth_write_float", pointer, number, *buffer, *buffer)
        # The room is ours, since FluidSynth's never falls quite silent.
        options = {"synth.reverb.active": 0, "synth.chorus.active": 0, "synth.lock-memory": 0}
        self._synth = synth = _fluidsynth().Synth(GAIN, sample_rate, CHANNELS, **options)
        weakref.finalize(self, synth.delete)
        self._font = synth.sfload(str(path))
        places = ((bank, program) for bank in range(_BANKS) for program in range(_PROGRAMS))
        first = next(
            (place for place in places if self._font >= 0 and self._select(0, *place)), None
        )
        has_kit = any(self._select(DRUM_CHANNEL, _DRUM_BANK, kit) for kit in range(_PROGRAMS))
        if first is None and not has_kit:
            raise ChordwireError(f"{path} is not a SoundFont (.sf2 or .sf3), or it is damaged")
        self._first, self._drums = first, None if has_kit else drums
        self._free = [channel for channel in range(CHANNELS) if channel != DRUM_CHANNEL]
        self._channels: dict[Note, int] = {}
        self._bends = [0.0] * CHANNELS
        self._tuning = 0.0
        sensitivity = _function("fluid_synth_pitch_wheel_sens", pointer, number, number)
        for channel in self._free:
            sensitivity(synth.synth, channel, BEND_RANGE_SEMITONES)

    @property
    def sounding(self) -> bool:
        return bool(self._synth.get_active_voice_count())

    def tune(self, semitones: float) -> None:
        self._tuning = semitones
        for channel in self._channels.values():
            self._turn_wheel(channel)

    def start(self, note: Note, program: int, pitch: float) -> None:
        if not (self._free and self._first):
            return
        channel = self._channels[note] = self._free.pop(0)
        if not self._select(channel, 0, program):
            self._select(channel, *self._first)
        self.bend(note, pitch)
        self._synth.noteon(channel, note.number, note.velocity)

    def strike(self, note: Note) -> None:
        if self._drums:
            self._drums.strike(note)
        else:
            self._synth.noteon(DRUM_CHANNEL, note.number, note.velocity)

    def bend(self, note: Note, pitch: float) -> None:
        if (channel := self._channels.get(note)) is not None:
            self._bends[channel] = pitch - note.number
            self._turn_wheel(channel)

    def stop(self, note: Note) -> None:
        channel = self._channels.pop(note, None)
        if channel is not None:
            self._free.append(channel)
        # A font's cymbal may be a loop that only its release ends.
        self._synth.noteoff(DRUM_CHANNEL if channel is None else channel, note.number)

    def render(self, frames: int) -> Floats:
        sound = np.zeros((frames, 2), np.float32)
        address = sound.ctypes.data
        self._write(self._synth.synth, frames, address, 0, 2, address, 1, 2)
        return sound + self._drums.render(frames) if self._drums else sound

    def _select(self, channel: int, bank: int, program: int) -> bool:
        return bool(self._synth.program_select(channel, self._font, bank, program) == 0)

    def _turn_wheel(self, channel: int) -> None:
        semitones = self._bends[channel] + self._tuning
        self._synth.pitch_bend(channel, round(semitones / BEND_RANGE_SEMITONES * WHEEL_STEPS))
