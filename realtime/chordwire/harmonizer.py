"""Melody events in, accompaniment out."""

from pathlib import Path
from typing import Any

from chordwire.beat.clock import BeatClock
from chordwire.chords.choice import Taste
from chordwire.chords.follower import Follower
from chordwire.chords.style import load_style
from chordwire.music.chords import NO_CHORD, Chord
from chordwire.music.cue import NO_CUE, Cue
from chordwire.music.keys import Key, parse_key
from chordwire.music.note import Kind, NoteEvent
from chordwire.music.position import BeatPosition
from chordwire.music.rates import HOP_S
from chordwire.output.decoder import MidiDecoder
from chordwire.output.encoder import MidiEncoder
from chordwire.output.events import Event
from chordwire.settings import CHORD_SETTINGS, DEFAULT_STYLE, Settings
from chordwire.voicing.band import Band


class Harmonizer:
    """Accompanies a melody with chords and a bass line, as it is sung. Call it from one thread.

    With `bpm`, time 0 is a downbeat; without it, the beat is tracked from the melody. With no
    `key`, the key is inferred and free to change. `timing` is "follow" to answer the note on each
    beat, or "ahead" to commit before it. The three dials run from 0 to 1, and `hold` keeps the
    sounding chord for as long as it is set.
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
    ) -> None:
        self._options = Settings().changed({"style": style})
        self._style = load_style(self._options.style or DEFAULT_STYLE)
        self._decoder, self._encoder = MidiDecoder(), MidiEncoder()
        self._clock = BeatClock()
        self._follower = Follower(self._style, self._clock)
        self._band = Band(self._style.settings.all_patterns, lead_s=HOP_S)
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
        )

    @property
    def chord(self) -> str:
        """What sounds now, in Harte syntax: "A:min7", or "N"."""
        return self._name

    @property
    def next_chord(self) -> str:
        """The chord most likely to come next, in Harte syntax."""
        return self._follower.likely_next().transposed(self._shift).harte_in(self._key)

    @property
    def key(self) -> str | None:
        """The given or inferred key, such as "F# minor", or None before the first chord."""
        return self._key.name if self._key else None

    @property
    def beat(self) -> BeatPosition:
        """Where the last `process` left off in the bar."""
        return self._clock.position(self._now_s)

    @property
    def tuning_semitones(self) -> float:
        """How far above the chords, which are at A = 440 Hz, the singer is. About half at most."""
        tuning = self._follower.melody.tuning
        return tuning.heard_semitones - tuning.whole_semitones

    @property
    def _shift(self) -> int:
        """The semitones by which the singer's drift has moved the chords."""
        return 0 if self._follower.filter.key else self._follower.melody.tuning.whole_semitones

    @property
    def _key(self) -> Key | None:
        inferred = self._follower.decision.key
        moved = inferred and Key((inferred.tonic + self._shift) % 12, inferred.minor)
        return self._follower.filter.key or moved

    def process(self, events: list[Event], now: float) -> list[Event]:
        """Take the melody's events up to `now`, in seconds, and return the accompaniment's."""
        return self._encoder.encode(self.step(self._decoder.decode(list(events)), now))

    def flush(self) -> list[Event]:
        """End every note. Chords start again with the next melody note."""
        return self._encoder.encode(self.release())

    def step(self, events: list[NoteEvent], now: float) -> list[NoteEvent]:
        """`process`, in the engine's own records."""
        self._now_s = now
        # Bass and chords cannot lag the drums to wait for a note.
        self._follower.timing = "ahead" if self._band.in_rhythm else self._options.timing
        for event in events:
            self._follower.hear(event, now)
            if event.kind is Kind.ON:
                self._band.hear(event.note.velocity)
        position = self._clock.position(now)
        self._follower.advance(now, position)
        played, self._ended = self._ended, []
        chord = self._follower.decision.chord.transposed(self._shift)
        if chord != self._sounding and not (self._options.hold and self._sounding != NO_CHORD):
            played += self._play(chord)
        given, cue = not self._clock.tracking, self._cue(position)
        return played + self._band.advance(now, position, self._follower.waiting, cue, given)

    def release(self) -> list[NoteEvent]:
        """`flush`, in the engine's own records."""
        self._follower.let_go()
        played, self._ended = self._ended, []
        return played + self._play(NO_CHORD) + self._band.flush(self._now_s)

    def sync(self, time: float, beat: float, bpm: float, playing: bool) -> None:
        """Say that a host or a MIDI clock is at `beat` at `time`.

        When it stops, the chords stop too. If the singer goes on, they follow the singer's beat.
        """
        if playing:
            self._clock.sync(time, beat, bpm, playing)
        elif not self._clock.tracking:
            self._clock.update(time, bpm=None, beats_per_bar=self._options.beats_per_bar)
            self._follower.let_go()

    def tap(self, time: float) -> None:
        """Take a tap on a beat. The first of a series is a downbeat."""
        self._clock.tap(time)

    def update(self, **settings: Any) -> None:
        """Change any of the constructor's settings. If one is refused, none changes.

        Giving `bpm`, even as None, takes the beat back from a host or from taps.
        """
        if "beats_per_bar" in settings:
            settings["meter"] = settings.pop("beats_per_bar")
        old, new = self._options, self._options.changed(settings, _spelled, CHORD_SETTINGS)
        key = parse_key(new.key) if new.key is not None else None
        style = self._style if new.style == old.style else load_style(new.style or DEFAULT_STYLE)
        pattern = new.pattern or style.settings.pattern
        if style is self._style:
            self._band.pattern = pattern
        else:
            band = Band(style.settings.all_patterns, pattern, HOP_S)
            self._ended += self._play(NO_CHORD) + self._band.flush(self._now_s)
            self._style, self._band = style, band
        self._band.compound = new.meter.compound if new.meter else None
        self._options, follower = new, self._follower
        follower.filter.model, follower.chooser = style.model, style.chooser
        follower.filter.key, follower.timing = key, new.timing
        follower.taste = Taste(new.richness, new.brightness, new.change_rate)
        if "bpm" in settings or new.beats_per_bar != old.beats_per_bar:
            keeps_tempo = "bpm" not in settings and not self._clock.tracking
            bpm = self.beat.bpm if keeps_tempo else new.bpm
            self._clock.update(self._now_s, bpm=bpm, beats_per_bar=new.beats_per_bar)

    def _cue(self, position: BeatPosition) -> Cue:
        if self._clock.tracking or not self._options.count_in:
            return NO_CUE
        return Cue(start_beat=self._options.count_in * position.beats_per_bar)

    def _play(self, chord: Chord) -> list[NoteEvent]:
        self._sounding, self._name = chord, chord.harte_in(self._key)
        return self._band.play(chord, self._now_s, self._follower.decision.melody_pitch)


def _spelled(setting: str) -> str:
    return "beats_per_bar" if setting == "meter" else setting
