"""Names the chords that a whole take plays, by forward-backward over its strums."""

from collections.abc import Sequence

import numpy as np

from chordwire.chords.played import model
from chordwire.chords.played.follower import FIRST_CHORD_WEIGHT, LET_GO_S, likeliest
from chordwire.chords.played.strums import strums_of
from chordwire.kernel import Doubles, Flags, Floats
from chordwire.music.chords import NO_CHORD, Chord, ChordSpan
from chordwire.music.grid import BeatGrid
from chordwire.music.key_finding import best_path, chord_evidence
from chordwire.music.keys import KEYS
from chordwire.music.note import Kind, NoteEvent, in_order

# A chord that is pushed an eighth ahead of the beat is still written on it.
_PUSH_BEATS = 0.6
# Strums are weighed this many at a time, so that memory stays small.
_BATCH = 1024
# A chord that lasts less than this is a finger on its way.
_SHORTEST_CHORD_S = 0.3
# It takes some six chords that are clearly in another key to change it.
_MODULATION_NATS = 14.0
# Strums that come early, and a run into the first chord, leave a few notes outside any chord.
_PLAYED_SHARE = 0.8


def beliefs_of(events: Sequence[NoteEvent]) -> tuple[Doubles, Floats, Flags]:
    """Return each strum's onset, its belief [root, quality], and whether it is part of chords."""
    weights, strums = model.load_weights(), list(strums_of(in_order(list(events))))
    moves, odds = model.transitions(weights), []
    steps: list[tuple[Floats, Floats]] = []
    for first in range(0, len(strums), _BATCH):
        _, chroma, overall = map(np.array, zip(*strums[first : first + _BATCH], strict=True))
        hidden = model.hidden_units(weights, chroma, overall)
        steps += zip(*model.potentials(weights, hidden, model.WHOLE), strict=True)
        odds += model.texture_odds(weights, hidden).tolist()
    beliefs = np.ones((len(strums), 12, len(model.QUALITIES)), np.float32)
    by_past, by_future = np.full((2, len(strums)), 0.5)
    for index, step in enumerate(steps):
        beliefs[index] = model.forward(beliefs[index - 1], *step, moves)
        by_past[index] = model.forward_texture(by_past[index - 1], odds[index])
    future, later = np.ones(beliefs.shape[1:], np.float32), 0.5
    for index in reversed(range(len(strums))):
        beliefs[index] = model.normalised(beliefs[index] * future)
        future = model.backward(future, *steps[index], moves)
        # The chain of textures is symmetric, so the same step serves backwards.
        by_future[index] = model.forward_texture(later, 1)
        later = model.forward_texture(later, odds[index])
    return np.array([strum.onset_s for strum in strums]), beliefs, by_past > 1 - by_future


def played_spans(events: Sequence[NoteEvent], grid: BeatGrid) -> list[ChordSpan]:
    """Return the chords that were played, from beat to beat. A single line leaves a gap."""
    # In order of time, a note of no length would end before it starts, and so ring for ever.
    starts_s = {e.note: e.time_s for e in events if e.kind is Kind.ON}
    empty = {e.note for e in events if e.kind is Kind.OFF and e.time_s <= starts_s.get(e.note, -1)}
    events = [event for event in events if event.note not in empty]
    changes = [(e.kind is Kind.ON) - (e.kind is Kind.OFF) for e in in_order(list(events))]
    if np.cumsum([0, *changes]).max() < 2:
        return []
    onsets_s, beliefs, chordal = beliefs_of(events)
    ends_s = _ends_s(events, onsets_s)
    runs: list[list[int]] = []
    chord = NO_CHORD
    for index, belief in enumerate(beliefs):
        before, chord = chord, likeliest(belief, chord) if chordal[index] else NO_CHORD
        if index and chord == before and ends_s[index - 1] == onsets_s[index]:
            runs[-1].append(index)
        else:
            runs.append([index])
    spans: list[ChordSpan] = []
    for run in (run for run in runs if chordal[run[0]]):
        chord = likeliest(np.einsum("s,srq->rq", ends_s[run] - onsets_s[run], beliefs[run]))
        _append(spans, chord, onsets_s[run[0]], ends_s[run[-1]], grid)
    if not spans:
        return []
    evidence = np.array([chord_evidence(span.chord) for span in spans])
    evidence[0] *= FIRST_CHORD_WEIGHT
    keys = best_path(evidence, np.full(len(spans), _MODULATION_NATS))
    return [span._replace(key=KEYS[key]) for span, key in zip(spans, keys, strict=True)]


def are_all_played(spans: Sequence[ChordSpan], events: Sequence[NoteEvent]) -> bool:
    """Whether the notes outside `spans` are only a pickup or a run, and no melody."""
    if not spans:
        return False
    onsets_s = [event.time_s for event in events if event.kind is Kind.ON]
    edges_s = [time_s for span in spans for time_s in span[:2]]
    return bool(np.mean(np.searchsorted(edges_s, onsets_s, "right") % 2) > _PLAYED_SHARE)


def _ends_s(events: Sequence[NoteEvent], onsets_s: Doubles) -> Doubles:
    """A strum lasts until the next, unless the player has stopped between them."""
    times_s = np.sort([event.time_s for event in events])
    following_s = np.r_[onsets_s[1:], np.inf]
    last_s = np.maximum(times_s[np.searchsorted(times_s, following_s) - 1], onsets_s + 0.01)
    return np.asarray(np.where(following_s - last_s > LET_GO_S, last_s, following_s))


def _append(
    spans: list[ChordSpan], chord: Chord, start_s: float, end_s: float, grid: BeatGrid
) -> None:
    is_slip = end_s - start_s < _SHORTEST_CHORD_S
    first, last = np.floor(grid.beats_at([start_s, end_s]) + _PUSH_BEATS)
    last = last if spans else max(last, first + 1)
    start_s, end_s = np.maximum(grid.seconds_at([first, last]), 0).tolist()
    start_s = max(start_s, spans[-1].end_s) if spans else start_s
    if spans and spans[-1].end_s == start_s and (is_slip or spans[-1].chord == chord):
        spans[-1] = spans[-1]._replace(end_s=max(end_s, start_s))
    elif end_s > start_s:
        spans.append(ChordSpan(start_s, end_s, chord))
