"""Saving a live run as it goes, so that a crash or a kill loses only its last moments."""

import contextlib
import itertools
import math
import os
import time
import wave
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import mido
import numpy as np
import platformdirs

from chordwire.disk import written_whole
from chordwire.errors import ChordwireError
from chordwire.files.chart import chart_text
from chordwire.files.midi_writer import Tempo
from chordwire.kernel import Floats
from chordwire.live.take_chart import Change, song_played
from chordwire.live.take_file import TakeFile
from chordwire.live.writer import Writer
from chordwire.music.chords import Chord
from chordwire.music.keys import Key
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

    A disk that fails does not stop the music: `fault` says so, and each save tries again. A take
    ends with its chart, beside its MIDI file; one with no notes leaves neither.
    """

    def __init__(self, folder: Path, settings: Settings, sample_rate: int, *, record: bool) -> None:
        self._folder, self._sample_rate, self._records = folder, sample_rate, record
        self._events: list[NoteEvent | Event] = []
        self._blocks: list[Floats] = []
        self._downbeats: list[Tempo] = []
        self._changes: list[Change] = []
        self._place_in_bar = math.inf
        self._unsure_downbeat: Tempo | None = None  # for a take that ends before a bar line
        self._has_downbeats = False
        self._start_s = self._saved_s = self._now_s = 0.0
        self._writer = Writer(patience_s=_LAST_SAVE_WAIT_S)
        self._closing = contextlib.ExitStack()
        self.fault = ""
        self.saved: list[Path] = []  # the files of the takes that have ended
        self.chart = ""  # of the last of them that had chords
        self._open(settings)

    @property
    def has_run(self) -> bool:
        """Whether the audio ever started."""
        return self._start_s + self._now_s > 0

    def add(self, events: Iterable[NoteEvent]) -> None:
        """Take the notes that were sent."""
        start_s = self._start_s
        if start_s:
            events = (event._replace(time_s=max(event.time_s - start_s, 0.0)) for event in events)
        self._events += events

    def chord(self, now_s: float, chord: Chord, key: Key | None) -> None:
        """Take a change of chord."""
        time_s = now_s - self._start_s
        self._changes.append((time_s, chord, key))
        self._events.append(Event(time_s, mido.MetaMessage("marker", text=chord.symbol_in(key))))

    def follow(self, now_s: float, position: BeatPosition | None, meter: Meter | None) -> None:
        """Take the beat as the player is shown it, a few times a beat."""
        if not (position and position.playing):
            self._place_in_bar = math.inf
            return
        size = position.beats_per_bar
        before, place = self._place_in_bar, position.beat % size
        meter = meter if meter and meter.beats_per_bar == size else Meter(size)
        downbeat = Tempo(now_s - self._start_s - place * 60 / position.bpm, position.bpm, meter)
        # A guessed beat leaps when its reading changes, and no bar ends there.
        has_run_out = position.confidence == 1 or size - _NEAR_BEATS < before < math.inf
        if has_run_out and place < min(before - _NEAR_BEATS, _NEAR_BEATS):
            self._downbeats.append(downbeat)
            self._has_downbeats = True
        self._place_in_bar, self._unsure_downbeat = place, downbeat

    def advance(self, block: Floats, now_s: float) -> None:
        """Take the sound that brought the run to `now_s`."""
        self._now_s = now_s - self._start_s
        if self._records:
            self._blocks.append(block)
        if self._now_s - self._saved_s >= SAVE_EVERY_S:
            self._save()

    def renew(self, settings: Settings) -> None:
        """End this take, whose notes must have ended, and start another."""
        self._end()
        self._start_s += self._now_s
        self._saved_s = self._now_s = 0.0
        self._changes, self._has_downbeats, self._unsure_downbeat = [], False, None

        def reopen() -> None:
            try:
                self._open(settings)
            except ChordwireError as error:
                # Each save tries again, under a name that cannot be the last take's.
                self._open(settings, self.path.with_stem(f"{self.path.stem}-next"))
                self.fault = f"The take is not being saved: {error}."

        self._writer.ask(reopen)

    def _open(self, settings: Settings, path: Path | None = None) -> None:
        self.path = path or _claim_name(self._folder)
        self.audio_path = self.path.with_suffix(".wav") if self._records else None
        self.audio_fault = ""
        self._file = TakeFile(settings)
        self._wav: wave.Wave_write | None = None

    def _save(self) -> None:
        events, downbeats, blocks, now_s = self._events, self._downbeats, self._blocks, self._now_s
        self._events, self._downbeats, self._blocks, self._saved_s = [], [], [], now_s
        self._writer.ask(lambda: self._write_midi(events, downbeats, now_s))
        if blocks:
            self._writer.ask(lambda: self._write_audio(blocks))

    def _end(self) -> None:
        if self._unsure_downbeat and not self._has_downbeats:
            self._downbeats.append(self._unsure_downbeat)
        self._save()
        changes, end_s = self._changes, self._now_s
        self._writer.ask(lambda: self._close(changes, end_s))

    def _close(self, changes: list[Change], end_s: float) -> None:
        with contextlib.suppress(OSError):
            self._closing.close()
        if self._file.first_note_s is None:
            with contextlib.suppress(OSError):
                self.path.unlink()
        else:
            song = song_played(self.path.stem, changes, self._file.tempos, end_s)
            if song:
                self._file.set_key(song.key)
                self._write_midi([], [], end_s)
                self.chart = chart_text(song)
            if not self.fault:
                self.saved.append(self.path)
            if song and not self.fault:
                self._write_chart()
        if self.audio_path and self._wav:
            self.saved.append(self.audio_path)

    def _write_chart(self) -> None:
        path = self.path.with_suffix(".txt")
        try:
            with written_whole(path) as temporary:
                temporary.write_text(self.chart, "utf-8")
            self.saved.append(path)
        except ChordwireError as error:
            self.fault = f"The chart was not saved: {error}."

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
        if self.audio_fault:
            return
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
        self._end()
        self._writer.__exit__()


def _claim_name(folder: Path) -> Path:
    """Make an empty file under a name that no other take has, even one of the same second."""
    stem = time.strftime("take-%Y-%m-%d-%H%M%S")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            path = folder / f"{stem}{f'-{number}' if number > 1 else ''}.mid"
            if os.path.lexists(path.with_suffix(".wav")):  # of a take that had no notes
                continue
            with contextlib.suppress(FileExistsError):
                path.touch(exist_ok=False)
                break
    except OSError as error:
        raise ChordwireError(
            f"cannot save takes in {folder}: {error.strerror}. Choose a folder with --takes"
        ) from None
    return path
