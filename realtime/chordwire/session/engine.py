"""The session: it hears, accompanies, and hands both to its sender."""

import math
from collections.abc import Callable
from typing import Any, SupportsFloat

import mido
import numpy as np

from chordwire.errors import ChordwireError
from chordwire.harmonizer import Harmonizer
from chordwire.kernel import Floats
from chordwire.music import midi
from chordwire.music.grid import steady_grid
from chordwire.music.note import Kind, NoteEvent
from chordwire.music.pitch import CONCERT_A_PITCH, hz_to_pitch
from chordwire.music.position import BeatPosition
from chordwire.music.song import Song
from chordwire.output.decoder import MidiDecoder
from chordwire.output.events import Event
from chordwire.session.hops import HopCounter
from chordwire.session.second_input import SecondInput
from chordwire.session.sender import Sender
from chordwire.session.status import HarmonyNames, Status
from chordwire.settings import DEFAULT_STYLE, Settings
from chordwire.song.verse import Verse
from chordwire.sound.click import Click, counting_in
from chordwire.sound.sequencer import Sequencer
from chordwire.transcriber import Transcriber

_TO_MONO = np.full(2, 0.5, np.float32)


class Session:
    """Turns sound into notes and chords. The keywords are the fields of `Settings`.

    The events do not depend on how the sound is cut into blocks. Call everything from one thread.
    `on_notes` is handed the records of whatever is sent.
    """

    def __init__(self, sample_rate: float = 48_000, **settings: Any) -> None:
        song = _take_song(settings)
        self.settings = Settings().changed(settings)
        if not (isinstance(sample_rate, SupportsFloat) and math.isfinite(sample_rate)):
            cure = f": write preset={sample_rate!r}" if isinstance(sample_rate, str) else ""
            raise ChordwireError(
                f"the first argument is the sample rate, not {sample_rate!r}{cure}"
            )
        self.sample_rate = round(sample_rate)
        self._transcriber = Transcriber(sample_rate=self.sample_rate, **self.settings.for_notes)
        # Every stage is built now, used or not, so that switching one on compiles nothing.
        self._harmonizer = Harmonizer(self.settings.style or DEFAULT_STYLE)
        self._harmonizer.update(**self.settings.for_chords | song)
        self._verse = Verse()
        self._names = HarmonyNames(self._harmonizer)
        self.on_notes: Callable[[list[NoteEvent]], object] | None = None
        self._sequencer = Sequencer(self.sample_rate, self.settings)
        self._sender = Sender(
            self.settings, self._sequencer, lambda notes: self.on_notes and self.on_notes(notes)
        )
        self._click = Click(self.sample_rate)
        self._hops = HopCounter(self.sample_rate)
        self._beat_given = self.settings.bpm is not None
        self._beat_s: float | None = None  # when the harmonizer last ran, if it is running
        self._pedal_down = False
        self._keys = MidiDecoder()
        self._second = SecondInput(self.sample_rate, self.settings.chord_preset, 0.0)
        self._second.tune(self.settings.tuning)
        self._chords: list[NoteEvent] = []  # of the second input, waiting for the harmonizer
        self._melody: list[NoteEvent] = []  # waiting for the harmonizer

    @property
    def time(self) -> float:
        """The seconds of sound heard so far."""
        return self._hops.frames / self.sample_rate

    @property
    def latency(self) -> float:
        """The most seconds after its time that an event is returned."""
        return self._transcriber.latency

    @property
    def one_note(self) -> bool:
        """Whether the preset hears one note at a time."""
        return self._transcriber.one_note

    @property
    def pitch(self) -> float | None:
        """The `pitch` of `status()`, which is cheap enough to read every hop."""
        return self._transcriber.pitch

    @property
    def song(self) -> Song | None:
        """The song that is being followed."""
        return self._harmonizer.song

    @property
    def frames_to_hop(self) -> int:
        """How many more frames complete the present hop. Decisions fall only where one ends."""
        return self._hops.frames_to_hop

    def process(
        self, block: Floats, playback: Floats | None = None, chord_block: Floats | None = None
    ) -> list[Event]:
        """Take mono sound of any length, and return the messages to send, in that order.

        `playback` is what we played during `block`, in mono or stereo, and is not transcribed.
        `chord_block` is the same stretch of a second input, on which `chord_preset` plays chords.
        """
        for name, beside in (("playback", playback), ("chord_block", chord_block)):
            if beside is not None and len(beside) != len(block):
                raise ChordwireError(f"{name} has {len(beside)} samples, the block {len(block)}")
        if chord_block is not None and not self.settings.chord_preset:
            raise ChordwireError("a chord_block needs a chord_preset, such as 'guitar'")
        if playback is not None and np.shape(playback)[1:] == (2,):
            playback = np.asarray(playback) @ _TO_MONO
        start = 0
        while start < len(block):
            end = min(len(block), start + self.frames_to_hop)
            own = None if playback is None else playback[start:end]
            notes = self._transcriber.step(block[start:end], own)
            second = None if chord_block is None else chord_block[start:end]
            self._chords += self._second.step(second, own, end - start)
            hop_ended = self._hops.advance(end - start, self._transcriber.first_frame or 0)
            start = end
            if notes:
                self._take_melody(notes)
            if hop_ended:
                self._accompany()
        return self._sender.drain()

    def hear(self, message: mido.Message) -> None:
        """Take a keyboard's melody and its sustain pedal, which holds the chord.

        The message counts as played now. Its notes come out of the next `process`, and with
        `sound` they are heard, since a bare controller has no sound of its own.
        """
        if not isinstance(message, mido.Message):
            raise ChordwireError(f"hear takes one mido.Message, not a {type(message).__name__}")
        if message.is_cc(midi.SUSTAIN_PEDAL):
            # One who plays chords pedals for the sound, and means the next chord all the same.
            self._pedal_down = (
                message.value >= midi.PEDAL_DOWN and not self._harmonizer.hears_chords
            )
            self._harmonizer.update(hold=self.settings.hold or self._pedal_down)
        elif message.is_cc(midi.ALL_NOTES_OFF) or message.is_cc(midi.ALL_SOUND_OFF):
            self._lift_keys()
        elif message.type in ("note_on", "note_off") and message.channel != midi.DRUM_CHANNEL:
            self._take_keys(self._keys.decode([Event(self.time, message.copy(channel=0))]))

    def render(self, frames: int) -> Floats:
        """Return the next `frames` of the built-in sound and the click, in mono."""
        return self.render_stereo(frames) @ _TO_MONO

    def render_stereo(self, frames: int) -> Floats:
        """Return them as [frame, channel] instead. Both count frames on the input's clock."""
        # A caller that has paused takes up again beside the sound just heard.
        self._sequencer.skip_to(self._hops.frames - frames)
        start = self._sequencer.frame
        self._sequencer.tuning_semitones = self._sound_tuning()
        sound = self._sequencer.render(frames)
        counted_to = self._harmonizer.cue.start_beat if self.song else None
        if self.settings.click or self.settings.count_in or counted_to is not None:
            position = self._position(start / self.sample_rate)
            until_beat = math.inf
            if position and not self.settings.click:
                bars = self.settings.count_in if self._beat_given else -math.inf
                until_beat = bars * position.beats_per_bar if counted_to is None else counted_to
            sound += self._click.render(frames, position, until_beat=until_beat)[:, None]
        return sound

    def sync(self, time: float, beat: float, bpm: float, playing: bool) -> None:
        """Say that the host is at `beat` at `time`. `update(bpm=None)` lets go of the host."""
        self._beat_given = True
        self._harmonizer.sync(time, beat, bpm, playing)

    def tap(self) -> None:
        """Take a tap on the beat."""
        self._beat_given = True
        self._harmonizer.tap(self.time)

    def start(self) -> None:
        """Count in and play the song from the top, with its intro."""
        self._harmonizer.start()

    def stop(self) -> None:
        """Stop the song until `start`."""
        self._harmonizer.stop()

    def verse(self) -> Callable[[], Song]:
        """Return a job that makes a song of the verse just sung or played. For any thread."""
        events, settings = self._verse.until(self.time), self.settings
        beat = self._position(self.time)
        grid = None
        if self._beat_given and beat and beat.playing:
            downbeat_s = self.time - beat.beat % beat.beats_per_bar * 60 / beat.bpm
            grid = steady_grid(
                beat.bpm, beat.beats_per_bar, self.time, downbeat_s, swung=beat.swung
            )

        def job() -> Song:
            from chordwire.song.harmonizing import song_from_verse

            return song_from_verse(events, settings, grid)

        return job

    def update(self, **settings: Any) -> None:
        """Change settings from the next hop on. If one is refused, none changes."""
        song = _take_song(settings)
        old, new = self.settings, self.settings.changed(settings)
        notes = _changes(old.for_notes, new.for_notes)
        chords = _changes(old.for_chords, new.for_chords) | song
        if song:
            chords["loop"] = new.loop
        if "bpm" in settings:
            chords["bpm"] = new.bpm
        if "hold" in chords:
            chords["hold"] = new.hold or self._pedal_down
        second = self._second
        if new.chord_preset != old.chord_preset:
            second = SecondInput(self.sample_rate, new.chord_preset, self.time)
        if notes:
            self._transcriber.update(**notes)
        try:
            self._sequencer.configure(new)
            if chords:
                self._harmonizer.update(**chords)
        except ChordwireError:
            self._sequencer.configure(old)
            self._transcriber.update(**{name: old.for_notes[name] for name in notes})
            raise
        self.settings = new
        if second is not self._second or "tuning" in notes:
            second.tune(new.tuning)
        if second is not self._second:
            self._chords += self._second.release()
            self._second = second
        if "bpm" in settings:
            self._beat_given = new.bpm is not None
        self._sender.configure(new, self.time)

    def panic(self) -> list[Event]:
        """Return messages that silence the synth. Playing carries on with the next note."""
        self._lift_keys()
        return self._sender.panic(self.time)

    def flush(self) -> list[Event]:
        """Return the ends of whatever sounds, with the bends centred."""
        self._take_melody(self._transcriber.release())
        self._second.release()
        self._lift_keys()
        self._stop_accompanying()
        return self._sender.silence(self.time)

    def status(self) -> Status:
        """Return the read-outs as they stand."""
        settings, beat = self.settings, self._position(self.time)
        held = settings.hold or self._pedal_down
        status = Status(self.pitch, self._transcriber.tuning, "N", None, None, beat, held)
        return self._names.added_to(status, settings.transpose) if settings.chords_on else status

    def _position(self, time: float) -> BeatPosition | None:
        if self._beat_s is None:
            return None
        position = self._harmonizer.beat
        return position.after(time - self._beat_s) if position.playing else position

    def _take_melody(self, notes: list[NoteEvent]) -> None:
        # Chords and keys are named in a given tuning, as notes are: a C at A = 415 Hz is no B.
        self._melody += (
            note._replace(pitch=note.pitch - note.tuning_semitones)
            if self.settings.tuning and note.pitch is not None
            else note
            for note in notes
        )
        self._sender.send(notes, self.time, audible=bool(self.settings.play_as))

    def _take_keys(self, events: list[NoteEvent]) -> None:
        """Ends go to both hands, since the split may have moved."""
        split = self.settings.split or 0
        self._chords += (e for e in events if e.kind is Kind.OFF or e.note.number < split)
        melody = [e for e in events if e.kind is Kind.OFF or e.note.number >= split]
        self._melody += melody
        self._sender.send(melody, self.time)

    def _lift_keys(self) -> None:
        self._take_keys(self._keys.release(self.time))

    def _accompany(self) -> None:
        """Run the harmonizer for the hop just ended. It also keeps the beat for the click."""
        settings, now = self.settings, self.time
        chords_on = settings.chords_on
        if self._melody or self._chords:
            self._verse.hear(self._melody + self._chords)
        if not (chords_on or settings.click or self._beat_given):
            self._stop_accompanying()
            return
        melody, self._melody = self._melody, []
        chords, self._chords = self._chords, []
        band = self._harmonizer.step(melody, now, chords)
        self._beat_s = now
        waiting = self._beat_given and settings.count_in > 0
        if not chords_on or (waiting and counting_in(self._harmonizer.beat, settings.count_in)):
            self._sender.rest_band(band, now, drums=not chords_on)
        else:
            self._sender.send_band(band, now)

    def _stop_accompanying(self) -> None:
        self._melody.clear()
        self._chords.clear()
        if self._beat_s is not None:
            self._beat_s = None
            self._sender.send(self._harmonizer.release(), self.time)

    def _sound_tuning(self) -> float:
        settings = self.settings
        if settings.tuning or not settings.chords_on:
            return hz_to_pitch(settings.tuning or self._transcriber.tuning) - CONCERT_A_PITCH
        # A singer who names the key takes their pitch from us.
        return 0.0 if settings.key else self._harmonizer.tuning_semitones


def _take_song(settings: dict[str, Any]) -> dict[str, Any]:
    """Return a new song for the harmonizer. `settings` keeps only a path, and drops an old loop."""
    if "song" not in settings:
        return {}
    song = settings["song"]
    settings.setdefault("loop", "all" if isinstance(song, Song) and song.is_loop else None)
    if isinstance(song, Song):
        settings.update(song=None, chords=True)
    return {"song": song}


def _changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in new.items() if value != old[name]}
