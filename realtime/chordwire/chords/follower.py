"""Follows a melody as it is sung, and decides a chord for each beat."""

import math
from typing import NamedTuple

import numpy as np

from chordwire.beat.clock import BeatClock
from chordwire.chords.choice import PLAYABLE, Taste, risks
from chordwire.chords.filter import ChordFilter, Forecast, Timing
from chordwire.chords.frames import (
    ON_BEAT_BEATS,
    RECENT_NOTES,
    BarPlace,
    Frame,
    MelodyNote,
    Place,
    Sections,
    cut_frame,
    place_of,
)
from chordwire.chords.key_filter import KeyBelief
from chordwire.chords.melody import Melody
from chordwire.chords.misfit import Misfit
from chordwire.chords.style import Style
from chordwire.chords.talk import TalkFilter
from chordwire.music.chords import NO_CHORD, Chord
from chordwire.music.keys import Key
from chordwire.music.note import Kind, NoteEvent
from chordwire.music.position import BeatPosition

# How long after a beat its note is waited for, beyond the time that notes take to be reported.
# A voice is looser than a keyboard, so it is given that time again.
WAIT_S = 0.035
# Reports come 30 to 60 ms late from audio and at once from MIDI. The last few notes show which.
LATENESS_MEMORY = 0.7
LONGEST_LATENESS_S = 0.1
# This many notes, or this much singing, are enough to join in. So is a given downbeat.
ENOUGH_NOTES = 3
ENOUGH_S = 0.6
# Under a voice the band also waits until it is sure of hearing a song, and until its chord is
# unlikely to be out of key. The risk that it will take doubles in this many seconds.
SURE_SINGING = 0.95
ENTRY_RISK = 0.08
PATIENCE_S = 8.0
# A singer who is in tune has sung a chord's notes as meant, so its risk counts for only this much.
LEAST_DOUBT = 0.2
# A first note that is held for `ENOUGH_S` tells no more of the key, so the band joins it. For each
# semitone that it lies off concert pitch it is given this much longer, since it may be a slip.
OFF_KEY_WAIT_S = 4.0
# No one note makes the band sure of a song, so for that note this is enough.
SURE_HELD = 0.8
# Notes keep the band playing while they are likelier sung than not, and stop it below this.
SURE_TALK = 0.08
# The singer has stopped after two bars of rest, within these limits. Only a steady pulse tells
# how long a tracked bar is, so without one the shorter limit holds.
LET_GO_S = (3.0, 6.0)
# A tonic that no other note follows for this long may be the end of the song.
CLOSING_S = 2.0
# A melody soon returns to where it has been, so chords are voiced under this many of its notes.
VOICED_UNDER_NOTES = 6
# Beats that pass between two calls are made up for, up to this many.
MOST_MISSED_BEATS = 8
# A beat that no reading of the melody accounts for is any beat of common time.
_ANY_PLACE = [place_of(number, 4) for number in range(4)]

# A beat is in doubt below this confidence, and the singer is in free time above this probability.
SURE_CONFIDENCE = 0.85
FREE_TIME = 0.4
# By this time into a note a scoop is over, and a passing note too.
SETTLED_S = 0.15
# A doubtful beat may jump, and chords that follow each other faster than this sound like a slip.
SHORTEST_CHORD_S = 0.4
# A note in free time lasts about this long, so a clash with it weighs more than one in a beat.
FREE_NOTE_BEATS = 2
# Adding that note to the chord as a seventh is the cheap way out, so the dial is turned down.
FREE_RICHNESS = 0.7
_FREE_METRE = BarPlace(((Place.MIDDLE, 1.0),), 4)


class _Beat(NamedTuple):
    start_s: float
    length_s: float
    metre: BarPlace


class Decision(NamedTuple):
    """A chord and key, in the singer's tuning, and the melody note to voice the chord under."""

    chord: Chord = NO_CHORD
    key: Key | None = None
    melody_pitch: float | None = None


class Follower:
    """Says which chord should sound. Its attributes may be set at any time, from one thread."""

    def __init__(self, style: Style, clock: BeatClock) -> None:
        self.clock, self.chooser = clock, style.chooser
        self.filter = ChordFilter(style.model)
        self.taste = Taste()
        self.timing: Timing = "follow"
        self.counted_in = False  # then the first chord does not wait for the key
        self.melody = Melody(RECENT_NOTES)
        self.decision = Decision()  # for now
        self.coming = Decision()  # differs from it between committing to a beat and that beat
        self.waiting = False  # for the note of a beat that has begun
        self.notice: str | None = None  # that the melody does not fit the given key
        self._talk, self._misfit = TalkFilter(), Misfit()
        self.keys = self._talk.keys
        self._sections = Sections()
        self._beat: _Beat | None = None  # the last one decided
        self._forecast: Forecast | None = None  # for that beat
        self._next: Chord | None = None  # by that forecast, once it is asked for
        self._note_awaited = False
        self._lateness_s = 0.0
        self._notes_heard = 0
        self._note_checked = False  # against the chord, in free time
        self._changed_s = self._sung_s = -math.inf
        self._waited_s = 0.0  # of singing, with no chord under it

    @property
    def shift(self) -> int:
        """The semitones by which the singer's drift has moved the chords."""
        return 0 if self.filter.key else self.keys.whole_semitones

    def hear(self, event: NoteEvent, now_s: float) -> None:
        """Take a melody event."""
        if self.timing == "ahead" and event.kind is Kind.ON and math.isfinite(event.time_s):
            # A note that comes early must not have a say in the chord of its own beat.
            self._commit(min(event.time_s, now_s), now_s, early=True)
        ended_s = self.melody.notes[-1].offset if self.melody.notes else event.time_s
        is_new = self.melody.hear(event)
        if ended := self.melody.ended:
            self._talk.hear(ended, self.melody.ended_curve)
            if self._talk.singing < SURE_TALK:
                self._sung_s, self._waited_s = -math.inf, 0.0
            elif self._talk.singing > 0.5:
                self._sung_s = ended.offset
                if self.filter.key:
                    self._check_fit(ended, self.filter.key)
        if is_new:
            onset_s, _, pitch = self.melody.notes[-1]
            self._notes_heard += 1
            self._note_checked = False
            lateness_s = min(max(now_s - onset_s, 0), LONGEST_LATENESS_S)
            self._lateness_s += (1 - LATENESS_MEMORY) * (lateness_s - self._lateness_s)
            self.clock.hear(onset_s, pitch, now_s)
            position = self.clock.position(onset_s + self.clock.lead_s)
            rest_bars = (onset_s - ended_s) * position.bpm / 60 / position.beats_per_bar
            self._sections.hear(position.beat / position.beats_per_bar, rest_bars)
        elif ended_s == math.inf and not self.melody.sounding:
            self.clock.release(event.time_s)

    def _check_fit(self, note: MelodyNote, key: Key) -> None:
        heard = self.keys.belief()
        heard = heard._replace(keys=np.roll(heard.keys, self.keys.whole_semitones, axis=1))
        pitch = note.pitch - heard.tuning_semitones + self.keys.whole_semitones
        self._misfit.hear(pitch, note.offset - note.onset, heard)
        self.notice = self._misfit.notice(key)

    def advance(self, now_s: float, position: BeatPosition) -> None:
        """Bring `decision` up to `now_s`, at which the clock is at `position`."""
        self.waiting = False
        if not self._is_singing(now_s, position):
            if self._beat:
                self._stop()
        elif self.timing == "ahead":
            self._commit(now_s, now_s, early=False)
            if self._beat and now_s >= self._beat.start_s:
                self.decision = self.coming
        else:
            self._answer(now_s, position)
            self._answer_free_note(now_s, position)
            self.decision = self.coming

    def let_go(self) -> None:
        """Stop playing until the singer starts again, perhaps with another song."""
        self.melody.clear()
        self._stop()

    def _stop(self) -> None:
        self.decision = self.coming = Decision(key=self.decision.key)
        self._beat = None
        self._notes_heard = 0
        self._changed_s = self._sung_s = -math.inf
        self._sections = Sections()
        while len(self.melody.notes) > self.melody.sounding:
            self.melody.notes.popleft()
        self.filter.pause()

    def _is_singing(self, now_s: float, position: BeatPosition) -> bool:
        if not self.melody.notes:
            return False
        shortest_s, longest_s = LET_GO_S
        if now_s - self._sung_s < shortest_s:
            return True
        two_bars_s = 2 * position.beats_per_bar * 60 / position.bpm * self.clock.is_steady
        if now_s - self._sung_s < min(max(two_bars_s, shortest_s), longest_s):
            return True
        # A note that has only begun may yet turn out to be sung.
        note = self._sounding(now_s)
        return note is not None and (
            self._talk.singing > 0.5 or self._talk.singing_with(note) > 0.5
        )

    def _sounding(self, now_s: float) -> MelodyNote | None:
        """Return the note that is not over, as far as it has been heard."""
        note = self.melody.notes[-1]
        return note._replace(offset=max(now_s, note.onset)) if self.melody.sounding else None

    def _key_belief(self, now_s: float | None = None) -> KeyBelief:
        """Return what the finished notes say of the key or, with `now_s`, the sounding one too."""
        note = None if now_s is None else self._sounding(now_s)
        return self.keys.belief(note and self._talk.sung(note))

    def _new_beat(self, position: BeatPosition, now_s: float, lead_beats: float) -> float | None:
        """Return the start of the beat that has begun, or all but, if it is yet to be decided."""
        length_s = 60 / position.bpm
        start_s = now_s - (position.beat - math.floor(position.beat + lead_beats)) * length_s
        return None if self._beat and start_s - self._beat.start_s < length_s / 2 else start_s

    def _commit(self, time_s: float, now_s: float, *, early: bool) -> None:
        position = self.clock.position(time_s)
        start_s = self._new_beat(position, time_s, ON_BEAT_BEATS * early)
        if start_s is not None and self.melody.notes:
            self._open(start_s, now_s)
            self._decide(time_s)

    def _answer(self, now_s: float, position: BeatPosition) -> None:
        start_s = self._new_beat(position, now_s, ON_BEAT_BEATS)
        if start_s is None and not self._note_awaited:
            return
        lead_s, window_s = self.clock.lead_s, ON_BEAT_BEATS * 60 / position.bpm
        onset_s = self.melody.notes[-1].onset + lead_s
        if start_s is not None:
            is_struck = onset_s > start_s - window_s
            wait_s = max(WAIT_S, self._lateness_s) + self._lateness_s - lead_s
            # A singer who leads must not drag the chords ahead of the beat.
            is_due = now_s >= start_s or not lead_s
            if is_due and (is_struck or now_s >= start_s + wait_s):
                self._open(start_s, now_s)
                # In free time, a beat with no note on it is only the tracker's guess.
                is_real = is_struck or self.clock.free_time < FREE_TIME
                if is_real and not self._is_too_soon(now_s, position):
                    self._decide(now_s)
                # A late note may still change the chord, but a second change would be a flam.
                self._note_awaited = not is_struck and self.coming.chord == self.decision.chord
            else:
                self.waiting = now_s >= start_s
        elif self._beat and abs(onset_s - self._beat.start_s) < window_s:
            if not self._is_too_soon(now_s, position):
                self._decide(now_s)
            self._note_awaited = False

    def _is_too_soon(self, now_s: float, position: BeatPosition) -> bool:
        return position.confidence < SURE_CONFIDENCE and now_s - self._changed_s < SHORTEST_CHORD_S

    def _answer_free_note(self, now_s: float, position: BeatPosition) -> None:
        """In free time, a note that settles outside the chord is answered without a beat."""
        onset_s = self.melody.notes[-1].onset
        if self._note_checked or not self.melody.sounding or now_s < onset_s + SETTLED_S:
            return
        if not self._can_play(now_s, _FREE_METRE) or self._is_too_soon(now_s, position):
            return
        self._note_checked = True
        if self.clock.free_time < FREE_TIME:
            return
        heard = self._key_belief(now_s)
        beat = _Beat(onset_s + self.clock.lead_s, 60 / position.bpm, _FREE_METRE)
        frame = self._frame(beat, heard, now_s)
        forecast = self.filter.forecast(frame, "follow", heard)
        sung = self.filter.model.sung(frame.likelihoods(frame.tones[0]), forecast.keys)
        if sung[list(self.coming.chord.pitch_classes)].sum() <= 0.5:
            taste = self.taste._replace(richness=FREE_RICHNESS * self.taste.richness)
            self._choose(
                now_s, forecast._replace(melody=FREE_NOTE_BEATS * sung), _FREE_METRE, taste
            )

    def _open(self, start_s: float, now_s: float) -> None:
        """Pass the beats before `start_s` to the filter, and begin a new one."""
        length_s = 60 / self.clock.position(start_s).bpm
        if self._beat:
            beats = min(max(round((start_s - self._beat.start_s) / length_s), 1), MOST_MISSED_BEATS)
            each_s, heard = (start_s - self._beat.start_s) / beats, self._key_belief()
            for missed in range(beats):
                from_s = self._beat.start_s + missed * each_s
                metre = self._metre(from_s) if missed else self._beat.metre
                self.filter.advance(self._frame(_Beat(from_s, each_s, metre), heard, now_s), heard)
            self._waited_s += beats * each_s * (self.coming.chord == NO_CHORD) * self._talk.singing
        self._beat = _Beat(start_s, length_s, self._metre(start_s))

    def _frame(self, beat: _Beat, heard: KeyBelief, now_s: float) -> Frame:
        # A given key pins the singer to the nearest semitone.
        notes = self.melody.in_tune(heard.tuning_semitones - self.keys.whole_semitones + self.shift)
        start_s = beat.start_s - self.clock.lead_s
        frame = cut_frame(notes, start_s, start_s + beat.length_s, beat.metre)
        heard_beats = (now_s - start_s) / beat.length_s
        return frame._replace(intonation=heard.intonation, heard_beats=heard_beats)

    def _metre(self, start_s: float) -> BarPlace:
        readings = self.clock.readings(start_s)
        beats_per_bar = readings[0].beats_per_bar
        if not self.clock.tracking:
            beat = round(readings[0].beat)
            place = place_of(beat % beats_per_bar, beats_per_bar)
            return BarPlace(
                ((place, 1.0),), beats_per_bar, self._sections.bars_in(beat / beats_per_bar)
            )
        odds = dict.fromkeys(Place, 0.0)
        for reading in readings:
            beat = round(reading.beat)
            is_on_beat = abs(reading.beat - beat) < ON_BEAT_BEATS
            place = place_of(beat % reading.beats_per_bar, reading.beats_per_bar)
            odds[place if is_on_beat else Place.WEAK] += reading.confidence
        doubt = max(0.0, 1 - sum(odds.values()))
        for place in _ANY_PLACE:
            odds[place] += doubt / len(_ANY_PLACE)
        return BarPlace(tuple((place, p) for place, p in odds.items() if p), beats_per_bar)

    def _decide(self, now_s: float) -> None:
        assert self._beat
        if not self._can_play(now_s, self._beat.metre):
            return
        notes = self.melody.notes
        is_early = notes[-1].onset > self._beat.start_s - ON_BEAT_BEATS * self._beat.length_s
        heard = self._key_belief(None if self.timing == "ahead" and is_early else now_s)
        frame = self._frame(self._beat, heard, now_s)
        # Ahead of the first note there is nothing to go by, not even a key.
        if frame.before or self.timing == "follow":
            forecast = self.filter.forecast(frame, self.timing, heard)
            if not frame.tones and frame.before and now_s > notes[-1].onset + CLOSING_S:
                sung = self.filter.model.sung(frame.likelihoods(frame.before), forecast.keys)
                forecast = forecast._replace(closing=sung * (np.arange(12) == forecast.key.tonic))
            self._choose(now_s, forecast, frame.metre, self.taste)

    def _choose(self, now_s: float, forecast: Forecast, metre: BarPlace, taste: Taste) -> None:
        if self.coming.chord == NO_CHORD and forecast.exactness < 0.5:
            taste = taste._replace(richness=0.0)  # a singer finds their place by a plain triad
        if self.coming.chord == NO_CHORD and self._is_awaited(now_s):
            forecast = forecast._replace(exactness=1.0, looseness=0.0)  # take the notes as sung
        chord = self.chooser.choose(forecast, metre, self.coming.chord, taste)
        if self.coming.chord == NO_CHORD and not self._dares(now_s, forecast, chord):
            return
        if chord != self.coming.chord:
            self._changed_s = now_s
        lowest = min(note.pitch for note in list(self.melody.notes)[-VOICED_UNDER_NOTES:])
        self.coming, self._forecast = Decision(chord, forecast.key, lowest), forecast
        self._next = None

    @property
    def _is_counted_in(self) -> bool:
        return self.counted_in and not self.clock.tracking and self._forecast is None

    def _is_awaited(self, now_s: float) -> bool:
        """Whether the singer has begun with a note that they hold, and so waits for a chord."""
        note = self._sounding(now_s)
        is_opening = self._notes_heard <= ENOUGH_NOTES and self._forecast is None
        if not (note and is_opening):
            return False
        off_key = abs(math.remainder(note.pitch, 1))
        return note.offset - note.onset > ENOUGH_S + OFF_KEY_WAIT_S * off_key

    def _dares(self, now_s: float, forecast: Forecast, chord: Chord) -> bool:
        """Whether to come in with `chord`: this is singing, and the chord is likely in key."""
        singing = self._talk.singing
        if note := self._sounding(now_s):
            singing = max(singing, self._talk.singing_with(note, self.melody.curve(note)))
        is_song = singing > (SURE_HELD if self._is_awaited(now_s) else SURE_SINGING)
        doubt = LEAST_DOUBT + (1 - LEAST_DOUBT) * forecast.looseness
        risk = (1 - forecast.exactness) * doubt * float(risks(forecast)[PLAYABLE.index(chord)])
        patience = math.pow(2, min(self._waited_s / PATIENCE_S, 9))
        return self._is_counted_in or (is_song and risk < ENTRY_RISK * patience)

    def _can_play(self, now_s: float, metre: BarPlace) -> bool:
        """Whether the chords have started, or enough has been heard to join in."""
        if self.coming.chord != NO_CHORD:
            return True
        notes = self.melody.notes
        sung_s = min(now_s, notes[-1].offset) - notes[0].onset
        is_downbeat = not self.clock.tracking and metre.places[0][0] == Place.DOWNBEAT
        return is_downbeat or self._notes_heard >= ENOUGH_NOTES or sung_s >= ENOUGH_S

    def likely_next(self) -> Chord:
        """Return the chord that the present one most likely gives way to."""
        if self.coming.chord != self.decision.chord or not self._beat or not self._forecast:
            return self.coming.chord
        if self.coming.chord == NO_CHORD:
            return NO_CHORD
        # A screen asks many times a beat.
        if self._next is None:
            forecast = self.filter.after(self.coming.chord, self._forecast)
            self._next = self.chooser.choose(forecast, self._beat.metre, NO_CHORD, self.taste)
        return self._next
