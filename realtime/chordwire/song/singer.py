"""Where the singer is in a melody, as a pulse that a band can play to."""

import bisect
import math

from chordwire.music.note import Kind, Note, NoteEvent
from chordwire.song.filter import INTONATION, PITCH, START, Estimate, PlaceFilter
from chordwire.song.passage import Passage

# Notes that start this close together are a chord, and one this short is a consonant.
_TOGETHER_S = 0.04
# A voice scoops into its note: the pitch is known this badly at first, and has settled by then.
_FIRST_GUESS_SEMITONES, _SETTLED_S = 0.55, 0.15
# The band comes in, or moves, once it is this sure of the singer's key.
_SURE = 0.75
# The chords move to the next semitone only when the singer is clearly past half way.
_RETUNE_SEMITONES = 0.65
# The pulse makes up a lag within this time, at no more than these shares of its tempo.
_CATCH_UP_S, _SLOWEST, _FASTEST = 0.2, 0.4, 1.8
_LEAP_BEATS = 0.6
# One lost note is no reason to stop. At the second, or two beats after the first, the band waits.
_PATIENCE_S, _PATIENCE_BEATS = 0.3, 2.0


class Singer:
    """Takes notes, and gives the song's `beat`, which is None until the place is known."""

    def __init__(self, passage: Passage) -> None:
        self._passage = passage
        self._filter = PlaceFilter(passage.song, passage.first, passage.last, passage.cycle)
        self._starts: list[float] = self._filter.notes[:, START].tolist()
        self._pitches: list[float] = self._filter.notes[:, PITCH].tolist()
        self.beat: float | None = None
        self.semitones = 0  # from the written key to the singer's
        self.tuning_semitones = 0.0  # how far above that they are
        self.pitch: float | None = None
        self.estimate: Estimate | None = None
        self.waited_s = 0.0  # for a note that is overdue
        self._held: Note | None = None
        self._onset_s = self._offset_s = self._silence_s = -math.inf
        self._settling = self._is_news = False
        self._limit = math.inf
        self._now_s = 0.0
        self.restart(0, heard=False)

    @property
    def sounding(self) -> bool:
        return self._held is not None

    def restart(self, semitones: int, *, heard: bool, period_s: float | None = None) -> None:
        """Wait for the singer to start anywhere, most likely at the top."""
        self._filter.restart(semitones + self.tuning_semitones, heard=heard, period_s=period_s)
        self.semitones, self.beat, self.estimate, self._held = semitones, None, None, None
        self._settling = self._is_news = False

    def lead(self, now_s: float, beat: float, period_s: float) -> None:
        """Play on from `beat` before anything is sung, as in an intro."""
        self.restart(self.semitones, heard=True, period_s=period_s)
        self.estimate = Estimate(-1, beat, now_s, period_s, self.semitones, 0.0, 1.0, 1.0)
        self.beat, self._now_s, self.waited_s = beat, now_s, 0.0
        self._limit = self._patience(beat, -1)

    def hear(self, event: NoteEvent) -> None:
        pitch = event.note.number if event.pitch is None else event.pitch
        if not math.isfinite(event.time_s + pitch):
            return
        if event.kind is Kind.ON:
            if self._held and self.pitch is not None:
                if event.time_s - self._onset_s <= _TOGETHER_S and pitch < self.pitch:
                    return
                self._end(event.time_s)
            self._held, self.pitch = event.note, pitch
            self._onset_s = max(event.time_s, self._onset_s)
            self._silence_s = min(max(self._onset_s - self._offset_s, 0.0), 3600.0)
            self._settling = event.pitch is not None  # a keyboard's note is exact
            self._try(_FIRST_GUESS_SEMITONES * self._settling)
        elif event.note is self._held:
            self.pitch = self.pitch if event.pitch is None else pitch
            if event.kind is Kind.OFF:
                self._end(event.time_s)
            elif self._settling and event.time_s - self._onset_s > _SETTLED_S:
                self._settling = False
                self._try(INTONATION / 2)

    def step(self, now_s: float) -> None:
        """Move `beat` on to `now_s`."""
        passed_s, self._now_s = max(now_s - self._now_s, 0.0), now_s
        if self._is_news:
            self._is_news = False
            self._review(now_s)
        if (estimate := self.estimate) is None:
            return
        due = estimate.beat + (now_s - estimate.due_s) / estimate.period_s
        self.waited_s = max(due - self._limit, 0.0) * estimate.period_s
        due, step = min(due, self._limit), passed_s / estimate.period_s
        lag = math.inf if self.beat is None else due - self.beat - step
        if self._passage.loop and self.beat is not None:
            lag = math.remainder(lag, self._passage.cycle)
        if self.beat is None or abs(lag) > _LEAP_BEATS:
            self.beat = self._passage.wrapped(due)
        elif not self.waited_s:
            pace = min(max(1 + lag * estimate.period_s / _CATCH_UP_S, _SLOWEST), _FASTEST)
            self.beat = self._passage.wrapped(self.beat + step * pace)

    def _end(self, offset_s: float) -> None:
        length_s, self._held = offset_s - self._onset_s, None
        if length_s <= _TOGETHER_S:
            self._filter.drop()
            self._is_news = True
            return
        self._try(_FIRST_GUESS_SEMITONES * max(1 - length_s / _SETTLED_S, 0))
        self._filter.keep()
        self._offset_s = offset_s

    def _try(self, spread: float) -> None:
        assert self.pitch is not None
        self._filter.hear(self._onset_s, self.pitch, spread, self._silence_s)
        self._is_news = True

    def _review(self, now_s: float) -> None:
        shift = self.semitones + self.tuning_semitones
        found = self._filter.estimate(now_s, self.beat, shift)
        if found is None:
            return
        apart = math.remainder(found.shift - self.semitones, 12)
        in_key = abs(apart) < (0.5 if self.estimate is None else _RETUNE_SEMITONES)
        # One note alone may be any note in any key.
        is_sure = found.key_probability > _SURE and found.shift_spread < 0.85 * INTONATION
        if not (is_sure or (in_key and self.estimate)):
            return
        if not in_key:
            self.semitones = (round(found.shift) + 5) % 12 - 5
        self.tuning_semitones = math.remainder(found.shift - self.semitones, 12)
        self.estimate = found
        sung = found.beat + (self._onset_s - found.due_s) / found.period_s
        self._limit = self._patience(sung, found.note)

    def _patience(self, sung: float, note: int) -> float:
        """Return the beat at which the band waits, if the note at `sung` was the last."""
        assert self.estimate
        starts, cycle = self._starts, self._passage.cycle
        turns, within = divmod(sung - starts[0], cycle) if note >= 0 else (0, sung - starts[0])
        index = max(int(turns) * len(starts) + bisect.bisect(starts, starts[0] + within), note + 1)
        # While a voice holds on, repeats of its pitch may have been sung unheard.
        while (
            self._held
            and note < index < len(starts)
            and self._pitches[index] == self._pitches[note]
        ):
            index += 1
        if index >= len(starts) and not self._passage.loop:
            return math.inf
        first, second = (
            starts[n % len(starts)] + cycle * (n // len(starts)) for n in (index, index + 1)
        )
        return min(second + _PATIENCE_S / self.estimate.period_s, first + _PATIENCE_BEATS)
