"""Between a draft and the engine: hearing a take, finding its bars and chords, and arranging it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chordwire.chords.choice import Taste
from chordwire.chords.offline import Review, harmonize_take
from chordwire.chords.style import Style, load_style
from chordwire.files.audio import Recording
from chordwire.files.midi import read_midi
from chordwire.files.midi_writer import Tempo, steady_tempo
from chordwire.music.chords import NO_CHORD, Chord, ChordSpan, parse_harte
from chordwire.music.grid import BeatGrid, steady_grid
from chordwire.music.instruments import ANY_PRESET
from chordwire.music.keys import parse_key
from chordwire.music.meter import Meter
from chordwire.music.names import HIGHEST_NOTE
from chordwire.music.parts import MELODY
from chordwire.offline.arrangement import Arrangement, accompany, melody_events
from chordwire.offline.draft import Bars, Draft, DraftChord, DraftNote
from chordwire.offline.timeline import Timeline, find_timeline, tempo_map
from chordwire.offline.tune import Tune, read_tune
from chordwire.output.settle import PlayedNote
from chordwire.settings import DEFAULT_STYLE, Settings
from chordwire.voicing.band import Band

# A bar line that is put this near a beat means that beat.
_ON_A_BEAT = 0.3

Change = tuple[float, str, str | None]  # its time, the chord in Harte syntax, and the key


class Source(NamedTuple):
    """A take's own files. One that was played live has both."""

    midi: Path | None
    sound: Path | None

    @property
    def path(self) -> Path:
        """The one that names the take, and that its notes first come from."""
        path = self.midi or self.sound
        assert path
        return path


def heard(take: Source, title: str, preset: str | None, progress: Callable[[float], None]) -> Draft:
    """Return the notes, as yet without bars or chords. A `preset` has the sound heard anew."""
    path = take.sound if take.sound and preset else take.path
    tune = read_tune(path, Settings(preset=preset or ANY_PRESET), None, progress)
    notes = [
        DraftNote(note.onset_s, note.offset_s, note.pitch, note.velocity, up)
        for note, up in zip(tune.notes, tune.drift_semitones, strict=True)
    ]
    sound_s = take.sound and Recording(take.sound).duration_s
    return Draft(
        title=title,
        family=tune.family,
        length_s=max(sound_s or 0.0, *(note.offset_s for note in notes)),
        notes=dict(enumerate(notes)),
        settings={"preset": preset} if preset else {},
    )


def with_bars(draft: Draft, take: Source) -> Draft:
    """Return `draft` with its beats found afresh, under its tempo, metre and downbeat."""
    settings = _settings(draft)
    tune = replace(_tune(draft), score=read_midi(take.midi, pedal=False) if take.midi else None)
    timeline = find_timeline(tune, settings.bpm, settings.meter, draft.downbeat_s or 0.0)
    draft = draft.changed(bars=_bars(timeline))
    return draft if draft.downbeat_s is None else with_downbeat(draft, draft.downbeat_s)


def with_downbeat(draft: Draft, time_s: float) -> Draft:
    """Return `draft` with the same pulse, and a bar line at `time_s`."""
    grid, meter, _, origin, _ = timeline_of(draft)
    beat, bar = float(grid.beats_at(time_s)), grid.beats_per_bar
    if abs(beat - round(beat)) < _ON_A_BEAT:
        beat = round(beat)
    first = beat - bar * math.ceil((beat - grid.beats_at(0.0)) / bar)
    count = np.arange(math.ceil(grid.beats_at(draft.length_s) - first) + 2)
    moved = replace(grid, times_s=grid.seconds_at(first + count), places=count % bar)
    downbeat_s = float(grid.seconds_at(beat))
    is_steady = np.allclose(np.diff(moved.times_s), 60 / moved.bpm, rtol=0, atol=1e-6)
    tempos = steady_tempo(moved.bpm, meter, downbeat_s) if is_steady else tempo_map(moved, meter)
    return draft.changed(downbeat_s=downbeat_s, bars=_bars(Timeline(moved, meter, tempos, origin)))


def with_given_chords(draft: Draft, changes: Sequence[Change]) -> Draft:
    """Return `draft` with these as its chosen chords, each from the nearest beat."""
    grid = timeline_of(draft).grid
    beats = grid.beats_at([*(time_s for time_s, *_ in changes), draft.length_s])
    edges_s = grid.seconds_at(np.append(np.rint(beats[:-1]), np.ceil(beats[-1]))).clip(0).tolist()
    chords = [
        DraftChord(start_s, end_s, harte, key, chosen=True)
        for (start_s, end_s), (_, harte, key) in zip(pairwise(edges_s), changes, strict=True)
        if harte != NO_CHORD.harte and start_s < end_s
    ]
    return draft.changed(chords=chords)


def harmonized(draft: Draft) -> Draft:
    """Return `draft` with all its chords found afresh, but for those that were chosen."""
    chosen = [chord for chord in draft.chords or () if chord.chosen]
    starts_s = {chord.start_s for chord in chosen}
    spans = harmonize_take(
        melody_events(_tune(draft).notes),
        _style(draft),
        grid=timeline_of(draft).grid,
        fixed=[*map(_span, chosen)],
        variation=draft.variation,
        **_settings(draft).model_dump(include={"key", "richness", "brightness", "change_rate"}),
    )
    chords = [
        DraftChord(start_s, end_s, chord.harte, key and key.name, start_s in starts_s)
        for start_s, end_s, chord, key in spans
    ]
    return draft.changed(chords=chords)


def review(draft: Draft) -> Review:
    """Return what the harmonizer makes of the notes as they stand."""
    melody, grid = melody_events(_tune(draft).notes), timeline_of(draft).grid
    return Review(melody, _style(draft), grid=grid, key=_settings(draft).key)


def likely_chords(draft: Draft, reviewed: Review, start_s: float, end_s: float) -> list[Chord]:
    """Return the chords that would suit a stretch, as they are shown, with the likeliest first."""
    ranked = reviewed.ranked(start_s, end_s, _taste(draft))
    return [chord.transposed(semitones_up(draft)) for chord in ranked]


def check_playable(draft: Draft) -> None:
    """Raise if the style is missing, or lacks the pattern."""
    style = _style(draft).settings
    Band(style.all_patterns, _settings(draft).pattern or style.pattern)


def arranged(draft: Draft) -> Arrangement:
    """Return `draft` with its band, transposed, and ready to be heard or written."""
    tune, timeline = _tune(draft, semitones_up(draft)), timeline_of(draft)
    spans = [span for span in spans_of(draft) if span.chord.intervals]
    band = accompany(spans, timeline, tune.notes, _style(draft), _settings(draft))
    return Arrangement(draft.title, tune, timeline, spans, melody_events(tune.notes), band)


def semitones_up(draft: Draft) -> int:
    """Return how far above the key that was played it is shown and heard."""
    return int(draft.settings.get("transpose", 0))


def spans_of(draft: Draft) -> list[ChordSpan]:
    """Return the chords as they are shown."""
    return [_span(chord, semitones_up(draft)) for chord in draft.chords or ()]


def timeline_of(draft: Draft) -> Timeline:
    """Return the bars. Until they have been found they are a plain 4/4."""
    if not (bars := draft.bars):
        (tempo,) = steady_tempo(None, None)
        grid = steady_grid(tempo.bpm, tempo.meter.beats_per_bar, draft.length_s)
        return Timeline(grid, tempo.meter, [tempo], "")
    grid = BeatGrid(np.array(bars.times_s), np.array(bars.places), bars.beats_per_bar, bars.swung)
    tempos = [Tempo(start_s, bpm, Meter(*meter)) for start_s, bpm, meter in bars.tempos]
    return Timeline(grid, Meter(*bars.meter), tempos, bars.origin)


def shown_key(note: DraftNote, semitones: int) -> int:
    """Return the MIDI key of `note`, `semitones` up."""
    return min(max(round(note.pitch) + semitones, 0), HIGHEST_NOTE)


def _bars(timeline: Timeline) -> Bars:
    grid = timeline.grid
    return Bars(
        times_s=grid.times_s.tolist(),
        places=grid.places.tolist(),
        beats_per_bar=grid.beats_per_bar,
        swung=grid.swung,
        meter=timeline.meter,
        tempos=[*timeline.tempos],
        origin=timeline.origin,
    )


def _tune(draft: Draft, up: int = 0) -> Tune:
    rows = sorted(draft.notes.values())
    notes = [
        PlayedNote(
            row.onset_s, row.offset_s, shown_key(row, up), row.velocity, MELODY, row.pitch + up
        )
        for row in rows
    ]
    return Tune(notes, [row.drift_semitones for row in rows], family=draft.family)


def _span(chord: DraftChord, up: int = 0) -> ChordSpan:
    key = parse_key(chord.key).transposed(up) if chord.key else None
    return ChordSpan(chord.start_s, chord.end_s, parse_harte(chord.harte).transposed(up), key)


def _settings(draft: Draft) -> Settings:
    return Settings().changed(draft.settings)


def _style(draft: Draft) -> Style:
    return load_style(_settings(draft).style or DEFAULT_STYLE)


def _taste(draft: Draft) -> Taste:
    settings = _settings(draft)
    return Taste(settings.richness, settings.brightness, settings.change_rate)
