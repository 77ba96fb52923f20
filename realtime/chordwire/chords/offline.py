"""Harmonizes a whole take with the model that runs live."""

import math
from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import compress, pairwise
from pathlib import Path

import numpy as np

from chordwire.beat.lead import Lead
from chordwire.beat.offline import track_take
from chordwire.chords.choice import PLAYABLE, Chooser, Taste, risks
from chordwire.chords.filter import Forecast
from chordwire.chords.frames import ON_BEAT_BEATS, SECTION_REST_BARS, Frame, MelodyNote, cut_take
from chordwire.chords.key_filter import KeyFilter
from chordwire.chords.melody import Melody
from chordwire.chords.misfit import Misfit
from chordwire.chords.played.offline import are_all_played, played_spans
from chordwire.chords.repeats import first_hearings
from chordwire.chords.smoothing import reviewed
from chordwire.chords.style import Style, load_style
from chordwire.chords.talk import are_sung
from chordwire.kernel import Floats
from chordwire.music.chords import NO_CHORD, Chord, ChordSpan
from chordwire.music.grid import BeatGrid
from chordwire.music.keys import Key, parse_key
from chordwire.music.note import Kind, NoteEvent

# A given chord outweighs anything that the melody can say, on its own beats and on their repeats.
GIVEN_NATS = 1000.0
# A variation marks down the best answer's roots in this share of the bars, by this much.
VARIED_SHARE = 0.5
VARIED_NATS = 1.5
# A chord that would last less than this beside a given one is left out.
_SLIVER_S = 0.01
MIDDLING = Taste()
_ROOTS = np.array([chord.root for chord in PLAYABLE])
_EXTRA_TONES = np.array([abs(len(chord.intervals) - 3) for chord in PLAYABLE])


def decode(scores: Sequence[Floats] | Floats, change_costs: Sequence[float]) -> list[int]:
    """Return each beat's index in `PLAYABLE`: the best sequence, by Viterbi's algorithm."""
    best = np.zeros(len(PLAYABLE), np.float32)
    trail = []
    for score, cost in zip(scores, change_costs, strict=True):
        leader = int(best.argmax())
        changing = best[leader] - cost
        trail.append((leader, best >= changing))
        best = np.maximum(best, changing) - changing + score
    index, path = int(best.argmax()), []
    for leader, stayed in reversed(trail):
        path.append(index)
        index = index if stayed[index] else leader
    return path[::-1]


def best_chords(
    chooser: Chooser, frames: Sequence[Frame], forecasts: Sequence[Forecast], taste: Taste
) -> list[Chord]:
    """Return the chord of each beat, with no regard for repeats."""
    scores = [chooser.score(forecast, taste) for forecast in forecasts]
    costs = [chooser.change_cost(frame.metre, taste) for frame in frames]
    return [PLAYABLE[index] for index in decode(scores, costs)]


class Review:
    """A melody that has been heard whole, and can be harmonized in many ways at little cost.

    With no `grid`, its beat is tracked. The `fixed` chords are kept, as are any that the
    events play, and the others suit them.
    """

    def __init__(
        self,
        events: Iterable[NoteEvent],
        style: str | Path | Style = "general",
        *,
        grid: BeatGrid | None = None,
        key: str | None = None,
        fixed: Sequence[ChordSpan] = (),
    ) -> None:
        style = style if isinstance(style, Style) else load_style(style)
        given_key = None if key is None else parse_key(key)
        self._chooser, self._fixed = style.chooser, sorted(fixed, key=lambda span: span.start_s)
        self._frames: list[Frame] = []
        events = list(events)
        line = _melody_of(events)
        notes = list(compress(line, are_sung(line)))
        if not line:
            return
        timed = notes or line
        grid = grid or track_take([note.onset for note in timed], [note.pitch for note in timed])
        played = [s._replace(key=given_key or s.key) for s in played_spans(events, grid)]
        self._fixed = _cut_in(self._fixed, played)
        if not notes or are_all_played(played, events):
            return
        heard = KeyFilter().review(notes)
        lead = Lead()
        for note in notes:
            lead.hear(grid.position(note.onset), note.pitch)
        notes = [
            MelodyNote(onset + lead.seconds, offset + lead.seconds, pitch - belief.tuning_semitones)
            for (onset, offset, pitch), belief in zip(notes, heard, strict=True)
        ]
        first = math.floor(grid.beats_at(notes[0].onset) + ON_BEAT_BEATS)
        last = max(first + 1, math.ceil(grid.beats_at(notes[-1].offset) - ON_BEAT_BEATS))
        times_s = self._times_s = grid.seconds_at(np.arange(first, last + 1)).tolist()
        numbers = [round(grid.position(time_s).beat) % grid.beats_per_bar for time_s in times_s]
        middles_s = np.convolve(times_s, (0.5, 0.5), "valid")
        latest = np.searchsorted([note.onset for note in notes[1:]], middles_s)
        beliefs = [heard[index] for index in latest]
        self._frames = [
            frame._replace(intonation=belief.intonation)
            for frame, belief in zip(
                cut_take(notes, times_s, numbers, grid.beats_per_bar), beliefs, strict=True
            )
        ]
        self._given = [self._fixed_at(time_s) for time_s in middles_s.tolist()]
        self._forecasts = reviewed(style.model, self._frames, given_key, beliefs, self._given)
        self._bars = np.cumsum(np.array(numbers[:-1]) == 0)
        self._firsts = first_hearings(
            np.array([forecast.melody for forecast in self._forecasts]),
            np.array(numbers[:-1]),
            float(np.mean([belief.exactness for belief in beliefs])),
        )

    def _fixed_at(self, time_s: float) -> Chord:
        index = bisect(self._fixed, time_s, key=lambda span: span.start_s) - 1
        is_inside = index >= 0 and time_s < self._fixed[index].end_s
        return self._fixed[index].chord if is_inside else NO_CHORD

    def _shared(self, scores: Floats) -> Floats:
        """Give each beat the mean score of all its hearings."""
        sums = np.zeros_like(scores)
        np.add.at(sums, self._firsts, scores)
        sums /= np.maximum(np.bincount(self._firsts, minlength=len(sums)), 1)[:, None]
        return sums[self._firsts]

    def ranked(self, start_s: float, end_s: float, taste: Taste = MIDDLING) -> list[Chord]:
        """Return the best kind of chord on each root for a stretch of time, the likeliest first."""
        if not self._frames:
            return []
        shares = np.diff(np.clip(self._times_s, start_s, end_s))
        score = np.zeros(len(PLAYABLE))
        for beat in np.flatnonzero(shares > _SLIVER_S):
            score += shares[beat] * self._chooser.score(self._forecasts[beat], taste)
        best: dict[int | None, Chord] = {}
        for index in np.argsort(-score, kind="stable") if score.any() else ():
            best.setdefault(PLAYABLE[index].root, PLAYABLE[index])
        return [*best.values()]

    def spans(self, taste: Taste = MIDDLING, variation: int = 0) -> list[ChordSpan]:
        """Return the chords in order, with gaps where the melody rests for long.

        Variation 0 is the best answer. Any other number gives another good one, repeatably.
        """
        if not self._frames:
            return list(self._fixed)
        scores = np.array([self._chooser.score(forecast, taste) for forecast in self._forecasts])
        for score, chord in zip(scores, self._given, strict=True):
            if chord in PLAYABLE:
                score[PLAYABLE.index(chord)] = GIVEN_NATS
        scores = self._shared(scores)
        costs = [self._chooser.change_cost(frame.metre, taste) for frame in self._frames]
        path = np.array(decode(scores, costs))[self._firsts]
        if variation:
            path = self._varied(scores, costs, path, variation)
        spans: list[ChordSpan] = []
        for frame, forecast, index, (start_s, end_s) in zip(
            self._frames, self._forecasts, path, pairwise(self._times_s), strict=True
        ):
            rest_beats = -frame.before.offset if frame.before and not frame.tones else 0
            if rest_beats >= SECTION_REST_BARS * frame.metre.beats_per_bar:
                continue
            if spans and (spans[-1].chord, spans[-1].end_s) == (PLAYABLE[index], start_s):
                spans[-1] = spans[-1]._replace(end_s=end_s)
            else:
                spans.append(ChordSpan(max(start_s, 0.0), end_s, PLAYABLE[index], forecast.key))
        fixed = [s._replace(key=s.key or self._key_at(s.start_s)) for s in self._fixed]
        return _cut_in(fixed, spans)

    def _varied(
        self, scores: Floats, costs: list[float], best: np.ndarray, seed: int
    ) -> np.ndarray:
        """Decode again with the best answer marked down (Batra et al., "Diverse M-best", 2012)."""
        rng = np.random.default_rng(abs(seed))
        draws = rng.random(self._bars[-1] + 1)
        draws[self._bars[0]] = 1
        draws[rng.integers(self._bars[0], len(draws) - 1, endpoint=True)] *= VARIED_SHARE
        is_varied = (draws < VARIED_SHARE)[self._bars]
        is_varied &= [not forecast.closing.any() for forecast in self._forecasts]
        markdown = VARIED_NATS * is_varied[self._firsts, None] * (_ROOTS[best, None] == _ROOTS)
        # What takes a chord's place should be plain, and in the key.
        oddness = np.array([risks(forecast) for forecast in self._forecasts]) + _EXTRA_TONES / 4
        oddness[np.arange(len(best)), best] = 0
        markdown += 2 * VARIED_NATS * oddness
        # A tune that spells out its chords needs more persuading.
        for strength in (1, 2, 4, 8):
            path = np.array(decode(scores - np.float32(strength) * markdown, costs))[self._firsts]
            if (path != best).any():
                break
        return path

    def _key_at(self, time_s: float) -> Key:
        beat = min(max(bisect(self._times_s, time_s) - 1, 0), len(self._frames) - 1)
        return self._forecasts[beat].key


def _cut_in(fixed: Sequence[ChordSpan], spans: Sequence[ChordSpan]) -> list[ChordSpan]:
    """Return `fixed`, with what is left of `spans` between them. Both are in order."""
    ends_s, left = [span.end_s for span in fixed], []
    for span in spans:
        for index in range(bisect(ends_s, span.start_s), len(fixed)):
            if fixed[index].start_s >= span.end_s:
                break
            left.append(span._replace(end_s=fixed[index].start_s))
            span = span._replace(start_s=fixed[index].end_s)
        left.append(span)
    left = [span for span in left if span.end_s - span.start_s > _SLIVER_S]
    return sorted([*fixed, *left], key=lambda span: span.start_s)


def harmonize_take(
    events: Iterable[NoteEvent],
    style: str | Path | Style = "general",
    *,
    grid: BeatGrid | None = None,
    key: str | None = None,
    richness: float = 0.5,
    brightness: float = 0.5,
    change_rate: float = 0.5,
    fixed: Sequence[ChordSpan] = (),
    variation: int = 0,
) -> list[ChordSpan]:
    """Return the chords for a melody's events: see `Review` and its `spans`."""
    review = Review(events, style, grid=grid, key=key, fixed=fixed)
    return review.spans(Taste(richness, brightness, change_rate), variation)


def key_notice(events: Iterable[NoteEvent], key: str) -> str | None:
    """Return a sentence for the user if the melody is not in `key`."""
    notes, misfit = sung_notes(events), Misfit(forgets=False)
    for note, belief in zip(notes, KeyFilter().review(notes), strict=True):
        misfit.hear(note.pitch - belief.tuning_semitones, note.offset - note.onset, belief)
    return misfit.notice(parse_key(key))


def sung_notes(events: Iterable[NoteEvent]) -> list[MelodyNote]:
    """Return the melody's notes, without any talk before, between or after them."""
    notes = _melody_of(events)
    return list(compress(notes, are_sung(notes)))


def _melody_of(events: Iterable[NoteEvent]) -> list[MelodyNote]:
    melody, last_s = Melody(None), 0.0
    for event in sorted(events, key=lambda event: (event.time_s, event.kind is Kind.ON)):
        melody.hear(event)
        last_s = event.time_s
    melody.end(last_s)
    return list(melody.notes)
