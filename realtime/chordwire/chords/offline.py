"""Harmonizes a whole take with the model that runs live, by forward-backward."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from chordwire.beat.offline import track_take
from chordwire.chords.choice import PLAYABLE, Chooser, Taste
from chordwire.chords.counts import normalised
from chordwire.chords.filter import Forecast, allowed_keys
from chordwire.chords.frames import ON_BEAT_BEATS, SECTION_REST_BARS, Frame, MelodyNote, cut_take
from chordwire.chords.melody import Melody
from chordwire.chords.memory import profile
from chordwire.chords.model import ChordModel
from chordwire.chords.states import SHAPE, from_c, likeliest_key
from chordwire.chords.style import Style, load_style
from chordwire.chords.tuning import retuned
from chordwire.kernel import Floats
from chordwire.music.chords import Chord, ChordSpan
from chordwire.music.grid import BeatGrid
from chordwire.music.keys import Key, parse_key
from chordwire.music.note import Kind, NoteEvent


def forward_backward(model: ChordModel, frames: Sequence[Frame], key: Key | None = None) -> Floats:
    """Return the belief for each beat, given the whole melody (the forward-backward algorithm)."""
    beliefs = np.empty((len(frames), *SHAPE), np.float32)
    evidence = [model.evidence(frame, "take") * allowed_keys(key) for frame in frames]
    belief = model.prior
    for index, frame in enumerate(frames):
        belief = model.forward(belief, model.chord_moves(frame.metre)) * evidence[index]
        belief = beliefs[index] = belief / belief.sum()
    future = np.ones(SHAPE, np.float32)
    for index in reversed(range(len(frames))):
        beliefs[index] *= future
        future = model.backward(future * evidence[index], model.chord_moves(frames[index].metre))
    return np.asarray(beliefs / beliefs.sum(axis=(1, 2, 3), keepdims=True))


def reviewed(model: ChordModel, frames: Sequence[Frame], key: Key | None = None) -> list[Forecast]:
    """Return what is known of each beat once the whole take has been heard."""
    forecasts = []
    for frame, belief in zip(frames, forward_backward(model, frames, key), strict=True):
        belief **= model.weights.bigram.take
        chords = normalised(from_c(belief).sum(axis=(0, 1)))
        forecasts.append(Forecast(chords, profile(frame), likeliest_key(belief)))
    return forecasts


def decode(
    chooser: Chooser, frames: Sequence[Frame], forecasts: Sequence[Forecast], taste: Taste
) -> list[Chord]:
    """Return the chord of each beat: the sequence of most score, by the Viterbi algorithm."""
    best = np.zeros(len(PLAYABLE), np.float32)
    trail = []
    for frame, forecast in zip(frames, forecasts, strict=True):
        leader = int(best.argmax())
        changing = best[leader] - chooser.change_cost(frame.metre, taste)
        trail.append((leader, best >= changing))
        best = np.maximum(best, changing) - changing + chooser.score(forecast, taste)
    index, chords = int(best.argmax()), []
    for leader, stayed in reversed(trail):
        chords.append(PLAYABLE[index])
        index = index if stayed[index] else leader
    return chords[::-1]


def harmonize_take(
    events: Iterable[NoteEvent],
    style: str | Path | Style = "general",
    *,
    grid: BeatGrid | None = None,
    key: str | None = None,
    richness: float = 0.5,
    brightness: float = 0.5,
    change_rate: float = 0.5,
) -> list[ChordSpan]:
    """Return the chords for a melody's events. With no `grid`, its beat is tracked.

    The spans are in order, and leave gaps where the melody rests for long.
    """
    style = style if isinstance(style, Style) else load_style(style)
    given_key = None if key is None else parse_key(key)
    notes = _sung_notes(events)
    if not notes:
        return []
    grid = grid or track_take([note.onset for note in notes], [note.pitch for note in notes])
    first = math.floor(grid.beats_at(notes[0].onset) + ON_BEAT_BEATS)
    last = max(first + 1, math.ceil(grid.beats_at(notes[-1].offset) - ON_BEAT_BEATS))
    times_s = grid.seconds_at(np.arange(first, last + 1)).tolist()
    numbers = [round(grid.position(time_s).beat) % grid.beats_per_bar for time_s in times_s]
    frames = cut_take(notes, times_s, numbers, grid.beats_per_bar)
    forecasts = reviewed(style.model, frames, given_key)
    chords = decode(style.chooser, frames, forecasts, Taste(richness, brightness, change_rate))
    spans: list[ChordSpan] = []
    for frame, forecast, chord, (start_s, end_s) in zip(
        frames, forecasts, chords, pairwise(times_s), strict=True
    ):
        rest_beats = -frame.before.offset if frame.before and not frame.tones else 0
        if rest_beats >= SECTION_REST_BARS * grid.beats_per_bar:
            continue
        if spans and (spans[-1].chord, spans[-1].end_s) == (chord, start_s):
            spans[-1] = spans[-1]._replace(end_s=end_s)
        else:
            spans.append(ChordSpan(max(start_s, 0.0), end_s, chord, forecast.key))
    return spans


def _sung_notes(events: Iterable[NoteEvent]) -> list[MelodyNote]:
    """Return the melody, each note against the singer's tuning around it."""
    melody, last_s = Melody(None), 0.0
    for event in sorted(events, key=lambda event: (event.time_s, event.kind is Kind.ON)):
        melody.hear(event)
        last_s = event.time_s
    melody.end(last_s)
    return retuned(list(melody.notes))
