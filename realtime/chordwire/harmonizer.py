"""Melody events in, accompaniment out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from chordwire.beat.clock import BeatClock
from chordwire.chords.choice import Taste
from chordwire.chords.follower import Follower
from chordwire.chords.played.follower import PlayedChords
from chordwire.chords.style import Style, load_style
from chordwire.errors import ChordwireError
from chordwire.kernel import Floats
from chordwire.music.chords import NO_CHORD, Chord
from chordwire.music.cue import NO_CUE, Cue
from chordwire.music.keys import Key, parse_key
from chordwire.music.note import Kind, NoteEvent
from chordwire.music.position import BeatPosition
from chordwire.music.rates import HOP_S
from chordwire.music.song import Song, SongPlace
from chordwire.output.decoder import MidiDecoder
from chordwire.output.encoder import MidiEncoder
from chordwire.output.events import Event
from chordwire.settings import CHORD_SETTINGS, DEFAULT_STYLE, Settings
from chordwire.song.follower import SongFollower
from chordwire.song.passage import loop_bars
from chordwire.voicing.band import Band


class Harmonizer:
    """Accompanies a melody with chords and a bass line, as it is sung. Call it from one thread.

    With `bpm`, time 0 is a downbeat; without it, the beat is tracked from the melody. With no
    `key`, the key is inferred and free to change. `timing` is "follow" to answer the note on each
    beat, or "ahead" to commit before it. The three dials run from 0 to 1, and `hold` keeps the
    sounding chord for as long as it is set. A `song` is a lead sheet or a chart to follow, and
    `loop` names bars of it to play round and round: "5-12", a section, or "all".
    """

    def __init__(
        self,
        style: str | Path = "general",
        bpm: float | None = None,
        beats_per_bar: int | None = None,
        key: str | None = None,
        timing: str = "follow",
        *,
        pattern: str | None = None,
        richness: float = 0.5,
        brightness: float = 0.5,
        change_rate: float = 0.5,
        hold: bool = False,
        song: str | Path | Song | None = None,
        loop: str | tuple[int, int] | None = None,
    ) -> None:
        self._options = Settings().changed({"style": style})
        self._style = load_style(self._options.style or DEFAULT_STYLE)
        self._decoder, self._encoder = MidiDecoder(), MidiEncoder()
        self._clock = BeatClock()
        self._follower = Follower(self._style, self._clock)
        # A second input comes before chords that the melody's own instrument plays.
        self._played = PlayedChords(only_chords=True), PlayedChords()
        self._band = Band(self._style.settings.all_patterns, lead_s=HOP_S)
        self._song: SongFollower | None = None
        self._hosted = False
        self._sounding = NO_CHORD
        self._name = "N"
        self._ended: list[NoteEvent] = []
        self._now_s = 0.0
        self.update(
            bpm=bpm,
            beats_per_bar=beats_per_bar,
            key=key,
            timing=timing,
            pattern=pattern,
            richness=richness,
            brightness=brightness,
            change_rate=change_rate,
            hold=hold,
            song=song,
            loop=loop,
        )

    @property
    def chord(self) -> str:
        """What sounds now, in Harte syntax: "A:min7", or "N"."""
        return self._name

    @property
    def next_chord(self) -> str:
        """The chord most likely to come next, in Harte syntax."""
        if self._song:
            return self._song.next_chord.harte_in(self._key)
        if playing := self._playing:
            return playing.likely_next().harte_in(self._key)
        return self._follower.likely_next().transposed(self._follower.shift).harte_in(self._key)

    @property
    def key(self) -> str | None:
        """The given or inferred key, such as "F# minor", or None before the first chord."""
        return self._key.name if self._key else None

    @property
    def beat(self) -> BeatPosition:
        """Where the last `process` left off in the bar."""
        return self._song.position if self._song else self._clock.position(self._now_s)

    @property
    def song(self) -> Song | None:
        """The song that is being followed, with any open bars under its melody filled."""
        return self._song.song if self._song else None

    @property
    def place(self) -> SongPlace | None:
        """Where the last `process` left off in the song."""
        return self._song.place if self._song else None

    @property
    def cue(self) -> Cue:
        """What is known of the music ahead."""
        return self._song.cue if self._song else self._cue(self.beat)

    @property
    def tuning_semitones(self) -> float:
        """How far above the chords, which are at A = 440 Hz, the singer is. About half at most."""
        if self._song:
            return self._song.tuning_semitones
        return self._follower.keys.heard_semitones

    @property
    def notice(self) -> str | None:
        """A sentence for the user, while the melody does not fit the given key."""
        return self._follower.notice if self._options.key else None

    @property
    def expected_pitches(self) -> Floats:
        """The probability of the next note's pitch, in tenths of a semitone from C."""
        return self._follower.keys.expected_pitches()

    @property
    def hears_chords(self) -> bool:
        """Whether chords are being played, and not found for a melody."""
        return self._playing is not None

    @property
    def _playing(self) -> PlayedChords | None:
        second, own = self._played
        return second if second.chord != NO_CHORD else own if own.chord != NO_CHORD else None

    @property
    def _key(self) -> Key | None:
        if self._song:
            return self._song.key
        if playing := self._playing:
            return self._follower.filter.key or playing.key
        inferred = self._follower.decision.key
        moved = inferred and inferred.transposed(self._follower.shift)
        return self._follower.filter.key or moved

    def process(self, events: list[Event], now: float) -> list[Event]:
        """Take the melody's events up to `now`, in seconds, and return the accompaniment's."""
        return self._encoder.encode(self.step(self._decoder.decode(list(events)), now))

    def flush(self) -> list[Event]:
        """End every note. Chords start again with the next melody note."""
        return self._encoder.encode(self.release())

    def step(
        self, events: list[NoteEvent], now: float, chords: Sequence[NoteEvent] = ()
    ) -> list[NoteEvent]:
        """`process`, in the engine's own records. `chords` are the notes of a second input."""
        self._now_s = now
        if self._song:
            return self._step_song(self._song, events, now)
        second, own = self._played
        for event in chords:
            second.hear(event, now)
        for event in events:
            own.hear(event, now)
        second.advance(now, accompanying=own.sounding or bool(events))
        own.advance(now)
        if second.sounding or second.chord != NO_CHORD:  # strums give a better beat than a voice
            events = [event for event in events if event.kind is not Kind.ON]
        events = [*events, *chords]
        # Bass and chords cannot lag the drums to wait for a note.
        self._follower.timing = "ahead" if self._band.in_rhythm else self._options.timing
        for event in events:
            self._follower.hear(event, now)
            if event.kind is Kind.ON:
                self._band.hear(event.note.velocity)
        position = self._clock.position(now)
        # The chord is due when the drummer plays the beat, which may be before the tracker has it.
        ahead_s = self._band.ahead_s(now, position) if self._clock.tracking else 0.0
        self._follower.advance(now + ahead_s, position.after(ahead_s) if ahead_s else position)
        played, self._ended = self._ended, []
        chord = self._follower.decision.chord
        chord = chord.transposed(shift) if (shift := self._follower.shift) else chord
        playing = self._playing
        chord = playing.chord if playing else chord
        self._band.progression.hear(chord if playing and not self._options.hold else NO_CHORD, now)
        if chord != self._sounding and not (self._options.hold and self._sounding != NO_CHORD):
            played += self._play(chord)
        given, cue = not self._clock.tracking, self._cue(position)
        return played + self._band.advance(
            now, position, self._follower.waiting and not playing, cue, given
        )

    def release(self) -> list[NoteEvent]:
        """`flush`, in the engine's own records."""
        for source in (self._follower, *self._played):
            source.let_go()
        if self._song:
            self._song.stop(self._now_s)
        played, self._ended = self._ended, []
        return played + self._play(NO_CHORD) + self._band.flush(self._now_s)

    def sync(self, time: float, beat: float, bpm: float, playing: bool) -> None:
        """Say that a host or a MIDI clock is at `beat` at `time`.

        When it stops, the chords stop too. If the singer goes on, they follow the singer's beat.
        """
        self._hosted = True
        if self._song:
            self._song.hosted = True
        if playing:
            self._clock.sync(time, beat, bpm, playing)
        elif not self._clock.tracking:
            self._clock.update(time, bpm=None, beats_per_bar=self._options.beats_per_bar)
            self._follower.let_go()
            if self._song:
                self._song.stop(time)

    def tap(self, time: float) -> None:
        """Take a tap on a beat. The first of a series is a downbeat."""
        self._clock.tap(time)
        self._let_go_of_host()

    def start(self) -> None:
        """Count in and play the song from the top, with its intro."""
        if self._song:
            self._song.start(self._now_s)

    def stop(self) -> None:
        """Stop the song until `start`."""
        if self._song:
            self._song.stop(self._now_s, until_started=True)

    def update(self, **settings: Any) -> None:
        """Change any of the constructor's settings. If one is refused, none changes.

        Giving `bpm`, even as None, takes the beat back from a host or from taps.
        """
        if "beats_per_bar" in settings:
            settings["meter"] = settings.pop("beats_per_bar")
        given_song = settings.get("song")
        if isinstance(given_song, Song):
            settings["song"] = None
        old, new = self._options, self._options.changed(settings, _spelled, CHORD_SETTINGS)
        key = parse_key(new.key) if new.key is not None else None
        style = self._style if new.style == old.style else load_style(new.style or DEFAULT_STYLE)
        pattern = new.pattern or style.settings.pattern
        song = self.song
        if "song" in settings:
            song = _loaded(given_song if isinstance(given_song, Song) else new.song, style, new)
            new = new if "loop" in settings else new.changed({"loop": None})
        if new.loop is not None:
            if song is None:
                raise ChordwireError("a loop is bars of a song: give a song too")
            loop_bars(song, new.loop)
        if style is self._style:
            self._band.pattern = pattern
        else:
            band = Band(style.settings.all_patterns, pattern, HOP_S)
            self._ended += self._play(NO_CHORD) + self._band.flush(self._now_s)
            self._style, self._band = style, band
        meter = song.meter if song else new.meter
        self._band.compound = meter.compound if meter else None
        self._band.progression.beats_per_bar = new.beats_per_bar
        self._options, follower = new, self._follower
        follower.filter.model, follower.chooser = style.model, style.chooser
        follower.filter.key, follower.timing = key, new.timing
        follower.counted_in = new.count_in > 0
        follower.taste = Taste(new.richness, new.brightness, new.change_rate)
        if "bpm" in settings or new.beats_per_bar != old.beats_per_bar:
            keeps_tempo = "bpm" not in settings and not self._clock.tracking
            bpm = self.beat.bpm if keeps_tempo else new.bpm
            self._clock.update(self._now_s, bpm=bpm, beats_per_bar=new.beats_per_bar)
        if "bpm" in settings:
            self._let_go_of_host()
        if "song" in settings and (song or self._song):
            follower.let_go()
            self._band.progression.hear(NO_CHORD, self._now_s)
            self._song = SongFollower(song, self._clock, hosted=self._hosted) if song else None
        if self._song:
            self._song.configure(self._now_s, key, new.count_in, new.loop)

    def _let_go_of_host(self) -> None:
        self._hosted = False
        if self._song:
            self._song.hosted = False

    def _step_song(
        self, song: SongFollower, events: list[NoteEvent], now: float
    ) -> list[NoteEvent]:
        for event in events:
            if event.kind is Kind.ON:
                self._band.hear(event.note.velocity)
        song.step(events, now)
        chord = song.chord
        if song.has_open_bars:  # there the chords are found as if there were no song
            self._follower.filter.key = song.key
            for event in events:
                self._follower.hear(event, now)
            self._follower.advance(now, song.position)
            found = self._follower.decision.chord
            chord = chord or (found if found != NO_CHORD else self._sounding)
        played, self._ended = self._ended, []
        if (
            chord
            and chord != self._sounding
            and not (self._options.hold and self._sounding != NO_CHORD)
        ):
            played += self._play(chord)
        given = not self._clock.tracking
        return played + self._band.advance(now, song.position, False, song.cue, given)

    def _cue(self, position: BeatPosition) -> Cue:
        if self._clock.tracking or not self._options.count_in:
            return NO_CUE
        return Cue(start_beat=self._options.count_in * position.beats_per_bar)

    def _play(self, chord: Chord) -> list[NoteEvent]:
        self._sounding, self._name = chord, chord.harte_in(self._key)
        pitch = (self._song or self._follower.decision).melody_pitch
        return self._band.play(chord, self._now_s, pitch)


def _loaded(song: str | Song | None, style: Style, settings: Settings) -> Song | None:
    if song is None:
        return None
    from chordwire.song.harmonizing import load_song  # the readers are slow to import

    return load_song(song, style, settings)


def _spelled(setting: str) -> str:
    return "beats_per_bar" if setting == "meter" else setting
