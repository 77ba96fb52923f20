"""Lays a given song over a recorded tune: where its bars lie, and in which key."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from chordwire.kernel import Doubles
from chordwire.music.chart import chart_of
from chordwire.music.chords import ChordSpan
from chordwire.music.grid import BeatGrid
from chordwire.music.song import Song, WrittenChord
from chordwire.offline.timeline import Timeline, find_timeline, tempo_map
from chordwire.offline.tune import Tune
from chordwire.settings import Settings
from chordwire.song.alignment import Beat, aligned_beats
from chordwire.song.sheets.screening import chord_fits, misfit

# A typed chart may open with an intro that the recording lacks.
_MOST_INTRO_BARS = 8
# The share of the melody's time by which another first bar must fit better than the plain one.
_BETTER_FIT = 0.08
# A chart's tempo further off than this counts other beats than those that were found.
_SAME_TEMPO_RATIO = 1.3
_STAMPS_AGREEING = 0.8


class Fit(NamedTuple):
    """The song's chords and sections in the tune's seconds, and doubts to tell the user."""

    timeline: Timeline
    spans: list[ChordSpan]
    sections: list[tuple[float, str]]
    warnings: list[str]


def fit_song(song: Song, tune: Tune, settings: Settings, downbeat_s: float) -> Fit:
    """Go by the song's melody if it has one, and else by a chart's times or by its chords."""
    meter = settings.meter or (song.meter if len(song.melody) else None)
    timeline = find_timeline(tune, settings.bpm, meter, downbeat_s)
    if len(song.melody):
        return _by_melody(song, tune, timeline)
    is_stated = song.bpm is not None or song.beats_per_bar != 4
    if not settings.meter and is_stated and timeline.meter != song.meter:
        timeline = find_timeline(tune, settings.bpm, song.meter, downbeat_s)
    warnings = []
    first = _stamped_bar(song, timeline.grid) if song.stamps else None
    if first is None:
        if song.stamps:
            warnings.append(
                "its times are not this tune's bar lines: give the options that made it, "
                "or for a live take its MIDI file"
            )
        first = _likeliest_bar(song, tune, timeline.grid)
    if song.bpm and not 1 / _SAME_TEMPO_RATIO < song.bpm / timeline.grid.bpm < _SAME_TEMPO_RATIO:
        warnings.append(
            f"it is marked {song.bpm:.0f} BPM, and the tune was taken as {timeline.grid.bpm:.0f}: "
            "add --bpm if its bars are out of place"
        )
    beats = _chart_beats(song, timeline.grid, first)
    spans = _spans(song, beats, tune)
    # A chart that was written with --transpose is in the new key already.
    fits = _fits(spans, tune)
    if fits[-settings.transpose % 12] > fits[0]:
        spans = [moved(span, -settings.transpose) for span in spans]
    return Fit(timeline, spans, _sections(song, beats), warnings + _doubts(spans, tune))


def moved(span: ChordSpan, semitones: int) -> ChordSpan:
    """Return the chord and its key, `semitones` higher."""
    key = span.key and span.key.transposed(semitones)
    return span._replace(chord=span.chord.transposed(semitones), key=key)


def _by_melody(song: Song, tune: Tune, timeline: Timeline) -> Fit:
    beats = aligned_beats(song, [(note.onset_s, note.offset_s, note.pitch) for note in tune.notes])
    if len(beats) < 2:
        return Fit(timeline, [], [], ["its melody was not found in the tune, so it is not used"])
    grid = timeline.grid
    if timeline.origin == "from the melody":
        places = [round(b.beat - song.bar_lines[song.bar_at(b.beat)]) for b in beats]
        times_s, size = np.array([beat.time_s for beat in beats]), song.beats_per_bar
        grid = BeatGrid(times_s, np.array(places) % size, size, song.compound)
        timeline = Timeline(
            grid, song.meter, tempo_map(grid, song.meter), "from the melody, by the song"
        )
    else:
        times_s = grid.seconds_at(np.rint(grid.beats_at([beat.time_s for beat in beats])))
        beats = [b._replace(time_s=s) for b, s in zip(beats, times_s.tolist(), strict=True)]
    spans = _spans(song, beats, tune)
    return Fit(timeline, spans, _sections(song, beats), _doubts(spans, tune))


def _doubts(spans: Sequence[ChordSpan], tune: Tune) -> list[str]:
    reason = misfit(_rows(tune), _written(spans))
    return [reason.replace("its notes", "the tune")] if reason else []


def _bar_lines(grid: BeatGrid, count: int) -> list[int]:
    """Return the grid's downbeats, and as many more as make `count`."""
    lines: list[int] = grid.downbeats.tolist()
    return lines + [lines[-1] + grid.beats_per_bar * n for n in range(1, count - len(lines) + 1)]


def _stamped_bar(song: Song, grid: BeatGrid) -> int | None:
    """Return the bar of the grid at which the chart starts, if its times are the grid's."""
    seconds = grid.seconds_at(_bar_lines(grid, len(grid.downbeats) + len(song.bars))).clip(0)
    bars, stamps = np.array(song.stamps).T
    near = np.flatnonzero(np.abs(seconds[: len(grid.downbeats)] - stamps[0]) < 2) - bars[0]
    shares = {int(n): np.mean(seconds[n + bars].astype(int) == stamps) for n in near[near >= 0]}
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best is not None and shares[best] >= _STAMPS_AGREEING else None


def _likeliest_bar(song: Song, tune: Tune, grid: BeatGrid) -> int:
    """A chart starts with the tune, after its pickup, or before it with an intro or a rest."""
    beat = float(grid.beats_at(tune.notes[0].onset_s)) + 0.25
    first = max(int(grid.downbeats.searchsorted(beat, "right")) - 1, 0)
    is_pickup = beat - grid.downbeats[first] >= grid.beats_per_bar / 2
    plain = first + bool(is_pickup and not chart_of(song).has_pickup)

    def fit(bar: int) -> float:
        found = _fits(_spans(song, _chart_beats(song, grid, bar), tune), tune)
        return float(found[0]) + _BETTER_FIT * (bar == plain)

    intro = next((s.bar for s in song.sections[1:2] if "intro" in song.sections[0].name.lower()), 0)
    silent = next((song.bar_at(span.start) for span in song.chords if span.chord.intervals), 0)
    earlier = {plain - min(bars, _MOST_INTRO_BARS) for bars in (intro, silent)}
    return max({plain, first, first + 1, *earlier}, key=fit)


def _chart_beats(song: Song, grid: BeatGrid, first: int) -> list[Beat]:
    """Return the song's bar lines, with its first bar on the grid's bar `first`."""
    lines = _bar_lines(grid, first + len(song.bar_lines))
    beats = []
    for bar, (start, end) in enumerate(pairwise(song.bar_lines), first):
        if bar >= 0:
            count = lines[bar + 1] - lines[bar]
            times_s = grid.seconds_at(lines[bar] + np.arange(count)).tolist()
            beats += [Beat(s, start + (end - start) * n / count, 0) for n, s in enumerate(times_s)]
    return [
        *beats,
        Beat(float(grid.seconds_at(lines[max(first + len(song.bars), 0)])), song.end, 0),
    ]


def _spans(song: Song, beats: Sequence[Beat], tune: Tune) -> list[ChordSpan]:
    """Return the chords over `beats`, up to the bar in which the tune ends."""
    starts = [span.start for span in song.chords]
    end_s = max(note.offset_s for note in tune.notes)
    spans: list[ChordSpan] = []
    for now, then in pairwise(beats):
        if now.time_s >= end_s and now.beat in song.bar_lines:
            break
        length = then.beat - now.beat if 0 < then.beat - now.beat < 2 else 1.0
        inside = starts[
            bisect_right(starts, now.beat + 0.1) : bisect_right(starts, now.beat + length - 0.1)
        ]
        for low, high in pairwise([now.beat, *inside, now.beat + length]):
            chord = song.chord_at((low + high) / 2)
            start_s, stop_s = (
                max(
                    float(np.interp(b, [now.beat, now.beat + length], [now.time_s, then.time_s])),
                    0.0,
                )
                for b in (low, high)
            )
            if chord is None or stop_s <= start_s:
                continue
            span = moved(ChordSpan(start_s, stop_s, chord, song.key_at(low)), now.semitones)
            if spans and (spans[-1].chord, spans[-1].end_s) == (span.chord, start_s):
                span = spans.pop()._replace(end_s=stop_s)
            spans.append(span)
    return spans


def _sections(song: Song, beats: Sequence[Beat]) -> list[tuple[float, str]]:
    names = {song.bar_lines[section.bar]: section.name for section in song.sections}
    return [(max(beat.time_s, 0.0), names[beat.beat]) for beat in beats if beat.beat in names]


def _rows(tune: Tune) -> Doubles:
    return np.array([(n.onset_s, n.offset_s - n.onset_s, n.note) for n in tune.notes])


def _written(spans: Sequence[ChordSpan]) -> list[WrittenChord]:
    return [WrittenChord(span.start_s, span.end_s - span.start_s, span.chord) for span in spans]


def _fits(spans: Sequence[ChordSpan], tune: Tune) -> Doubles:
    return chord_fits(_rows(tune), _written(spans))
