"""Saving a live run as it goes, so that a crash or a kill loses only its last moments."""

import contextlib
import itertools
import math
import time
import wave
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np
import platformdirs

from chordwire.disk import written_whole
from chordwire.errors import ChordwireError
from chordwire.files.midi_writer import Tempo
from chordwire.kernel import Floats
from chordwire.live.take_file import TakeFile
from chordwire.live.writer import Writer
from chordwire.music.meter import Meter
from chordwire.music.note import NoteEvent
from chordwire.music.position import BeatPosition
from chordwire.output.events import Event
from chordwire.settings import Settings

# With a slow disk on top, this keeps the loss under 5 s.
SAVE_EVERY_S = 2.0

_SAMPLE_BYTES = 3
_FULL_SCALE = 2**23
# A WAV file's header counts to 4 GB, which is 8 hours at 48 kHz.
_LONGEST_WAV_FRAMES = (2**32 - 1024) // _SAMPLE_BYTES
_LAST_SAVE_WAIT_S = 30.0
# More than the beat moves between two calls of `follow`, or steps back when a clock corrects it.
_NEAR_BEATS = 0.4


def takes_folder() -> Path:
    """Return where takes go by default: beside the player's other music."""
    return platformdirs.user_music_path() / "Chordwire"


class Take:
    """The worker thread hands over events and sound; a writer writes them.

    A disk that fails does not stop the music: `fault` says so, and each save tries again.
    """

    def __init__(self, folder: Path, settings: Settings, sample_rate: int, *, record: bool) -> None:
        self._file = TakeFile(settings)
        self._sample_rate = sample_rate
        self._events: list[NoteEvent | Event] = []
        self._blocks: list[Floats] = []
        self._downbeats: list[Tempo] = []
        self._place_in_bar = math.inf
        self._saved_s = self._now_s = 0.0
        self._writer = Writer(patience_s=_LAST_SAVE_WAIT_S)
        self._closing = contextlib.ExitStack()
        self._wav: wave.Wave_write | None = None
        self.fault = ""
        self.audio_fault = ""
        self.path = _claim_name(folder)
        self.audio_path = self.path.with_suffix(".wav") if record else None

    def add(self, events: Iterable[NoteEvent | Event]) -> None:
        """Take the notes that were sent, and markers."""
        self._events += events

    def follow(self, now_s: float, position: BeatPosition | None, meter: Meter) -> None:
        """Take the beat, a few times a beat. Only one that was given, not guessed, makes bars."""
        if not (position and position.playing and position.confidence == 1):
            self._place_in_bar = math.inf
            return
        place = position.beat % position.beats_per_bar
        if place < min(self._place_in_bar - _NEAR_BEATS, _NEAR_BEATS):
            self._downbeats.append(Tempo(now_s - place * 60 / position.bpm, position.bpm, meter))
        self._place_in_bar = place

    def advance(self, block: Floats, now_s: float) -> None:
        """Take the sound that brought the run to `now_s`."""
        self._now_s = now_s
        if self.audio_path:
            self._blocks.append(block)
        if now_s - self._saved_s >= SAVE_EVERY_S:
            self._save()

    def _save(self) -> None:
        events, downbeats, blocks, now_s = self._events, self._downbeats, self._blocks, self._now_s
        self._events, self._downbeats, self._blocks, self._saved_s = [], [], [], now_s
        self._writer.ask(lambda: self._write_midi(events, downbeats, now_s))
        if blocks and not self.audio_fault:
            self._writer.ask(lambda: self._write_audio(blocks))

    def _write_midi(
        self, events: list[NoteEvent | Event], downbeats: list[Tempo], now_s: float
    ) -> None:
        self._file.add(events)
        for downbeat in downbeats:
            self._file.add_downbeat(downbeat)
        try:
            with written_whole(self.path, overwrite=True) as temporary:
                temporary.write_bytes(self._file.to_bytes(now_s))
            self.fault = ""
        except ChordwireError as error:
            self.fault = f"The take is not being saved: {error}."

    def _write_audio(self, blocks: list[Floats]) -> None:
        # The standard library mends a WAV's header after every write, which libsndfile does not.
        samples = np.nan_to_num(np.concatenate(blocks)) * _FULL_SCALE
        words = np.clip(np.rint(samples), -_FULL_SCALE, _FULL_SCALE - 1).astype("<i4")
        try:
            if self._wav is None:
                assert self.audio_path is not None
                file = self._closing.enter_context(self.audio_path.open("xb", buffering=0))
                self._wav = self._closing.enter_context(wave.Wave_write(file))
                self._wav.setparams((1, _SAMPLE_BYTES, self._sample_rate, 0, "NONE", ""))
            if self._wav.tell() + len(words) > _LONGEST_WAV_FRAMES:
                self.audio_fault = "The recording has stopped: a WAV file holds 4 GB at most."
                return
            self._wav.writeframes(words.view(np.uint8).reshape(-1, 4)[:, :_SAMPLE_BYTES].tobytes())
        except OSError as error:
            self.audio_fault = f"The recording has stopped: {error.strerror}."

    def __enter__(self) -> Self:
        self._writer.__enter__()
        self._save()
        return self

    def __exit__(self, *_: object) -> None:
        self._save()
        self._writer.__exit__()
        with contextlib.suppress(OSError):
            self._closing.close()
            if not self._now_s:  # The audio never started.
                self.path.unlink()


def _claim_name(folder: Path) -> Path:
    """Make an empty file under a name that no other take has, even one of the same second."""
    stem = time.strftime("take-%Y-%m-%d-%H%M%S")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            path = folder / f"{stem}{f'-{number}' if number > 1 else ''}.mid"
            with contextlib.suppress(FileExistsError):
                path.touch(exist_ok=False)
                break
    except OSError as error:
        raise ChordwireError(
            f"cannot save takes in {folder}: {error.strerror}. Choose a folder with --takes"
        ) from None
    return path
