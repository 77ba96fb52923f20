"""Where a take's beats lie, and the tempo map that puts a DAW's bar lines on them."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chordwire.beat.offline import weigh_take
from chordwire.errors import ChordwireError
from chordwire.files.midi import MidiScore
from chordwire.files.midi_writer import Tempo, steady_tempo
from chordwire.music.grid import BeatGrid, steady_grid
from chordwire.music.instruments import FAMILIES
from chordwire.music.meter import Meter
from chordwire.music.midi import DEFAULT_BPM
from chordwire.offline.tempo import FEWEST_NOTES, as_rows, find_tempo
from chordwire.offline.tune import Tune
from chordwire.output.settle import PlayedNote

# Three hours at a fast tempo.
MOST_BEATS = 40_000
# Values of `_fit` for a melody played to a click, and for one entered on the grid.
_PLAYED_IN_FIT = 0.2
_TYPED_IN_FIT = 0.97
_EXACT_DIVISIONS = 0.02
# Tempi within 4 % are the same.
_SAME_OCTAVES = 0.06
# A lead-in shorter than this is not worth a bar of its own.
_SHORTEST_LEAD_IN_S = 0.1
_STEADY_S = 1e-6
# Log-odds of a beat against free time. Tunes in free time reach 10.
_SURE_NATS = 15.0


class Timeline(NamedTuple):
    """The beats of a take, its main metre, its tempo map, and where they came from."""

    grid: BeatGrid
    meter: Meter
    tempos: list[Tempo]
    origin: str
    is_sure: bool = True


def find_timeline(
    tune: Tune, bpm: float | None, meter: Meter | None, downbeat_s: float
) -> Timeline:
    """Use the given tempo; or a MIDI file's own, if its notes keep to it; or else the melody's."""
    onsets_s = [note.onset_s for note in tune.notes]
    end_s = max(note.offset_s for note in tune.notes)
    written = _written(tune.score, meter, end_s) if tune.score else None
    fit = _fit(written.grid, onsets_s) if written else 0.0
    if bpm:
        meter = meter or (written.meter if written else Meter())
        _check_beats(end_s * bpm / 60)
        given = given_timeline(end_s, bpm, meter, downbeat_s)
        is_off = _fit(given.grid, onsets_s) < _least_fit(len(onsets_s))
        if written and fit > _TYPED_IN_FIT and is_off:
            raise ChordwireError(
                f"the notes keep to the file's own {written.grid.bpm:.0f} BPM and not to {bpm:g}: "
                "leave out --bpm, and change the tempo of the result in your DAW"
            )
        return given
    if written and fit > _TYPED_IN_FIT:
        return written
    is_line = FAMILIES[tune.family].one_note
    played = None if is_line else heard_timeline(tune.notes, meter, tune.family)
    heard = played or _melody_timeline(tune.notes, meter)
    if written and fit > _least_fit(len(onsets_s)):
        # A take made with no click has the default tempo, whose triplets fit a steady 80 or 90 BPM.
        was_set = not math.isclose(written.grid.bpm, DEFAULT_BPM)
        octaves = math.log2(heard.grid.bpm / DEFAULT_BPM)
        if was_set or abs(math.remainder(octaves, 1)) < _SAME_OCTAVES:
            return written
    return heard


def given_timeline(
    end_s: float, bpm: float = DEFAULT_BPM, meter: Meter | None = None, downbeat_s: float = 0.0
) -> Timeline:
    """Return one tempo, with a bar line at `downbeat_s`."""
    meter = meter or Meter()
    grid = steady_grid(bpm, meter.beats_per_bar, end_s, downbeat_s, swung=meter.compound)
    return Timeline(grid, meter, steady_tempo(bpm, meter, downbeat_s), "as given")


def heard_timeline(
    notes: Sequence[PlayedNote], meter: Meter | None, family: str
) -> Timeline | None:
    """Return the beats that `notes` suggest, or None if they are too few."""
    if family == "voice" and len(notes) >= FEWEST_NOTES:
        # A singer strays too far from each beat for it to be found but by the long run.
        return _melody_timeline(notes, meter)
    if not (found := find_tempo(as_rows(notes), meter)):
        return None
    grid, meter = found[:2]
    return Timeline(grid, meter, tempo_map(grid, meter), "from the playing", found.is_sure)


def _melody_timeline(notes: Sequence[PlayedNote], meter: Meter | None) -> Timeline:
    onsets_s, pitches = [n.onset_s for n in notes], [n.pitch for n in notes]
    grid, nats = weigh_take(onsets_s, pitches, meter.beats_per_bar if meter else None)
    meter = meter or grid.meter
    return Timeline(grid, meter, tempo_map(grid, meter), "from the melody", nats > _SURE_NATS)


def _fit(grid: BeatGrid, onsets_s: list[float]) -> float:
    """How closely notes keep to halves, thirds or quarters of a beat: 1 if exactly, 0 at random."""
    divisions = np.outer((2, 3, 4), grid.beats_at(onsets_s))
    is_exact = np.abs(np.remainder(divisions + 0.5, 1) - 0.5).min(axis=0) < _EXACT_DIVISIONS
    return float(max(np.cos(2 * np.pi * divisions).mean(axis=1).max(), is_exact.all()))


def _least_fit(notes: int) -> float:
    """Three standard deviations above chance, or what a loose player keeps to a click."""
    return min(max(3 / math.sqrt(2 * notes), _PLAYED_IN_FIT), _TYPED_IN_FIT)


def _check_beats(beats: float) -> None:
    if beats > MOST_BEATS:
        raise ChordwireError(f"the take is over the limit of {MOST_BEATS:,} beats: split it")


def _written(score: MidiScore, meter: Meter | None, end_s: float) -> Timeline:
    """Return a MIDI file's own bars. A new time signature starts one, as after a pickup.

    A `meter` other than the file's main one replaces them all.
    """
    tempo_starts, tempos = np.array([*({0.0: DEFAULT_BPM} | dict(score.tempos)).items()]).T
    tempo_starts_s = np.r_[0, np.cumsum(np.diff(tempo_starts) * 60 / tempos[:-1])]

    def tempo_at(quarters: NDArray[np.float64]) -> NDArray[np.intp]:
        return np.searchsorted(tempo_starts, quarters, "right") - 1

    def seconds(quarters: NDArray[np.float64]) -> NDArray[np.float64]:
        index = tempo_at(quarters)
        since = quarters - tempo_starts[index]
        return np.asarray(tempo_starts_s[index] + since * 60 / tempos[index])

    last = int(np.searchsorted(tempo_starts_s, end_s)) - 1
    end = tempo_starts[last] + (end_s - tempo_starts_s[last]) * tempos[last] / 60
    meters = {0.0: Meter()} | {start: each for start, each in score.meters if start < end}
    lasting: Counter[Meter] = Counter()
    for start, stop in pairwise([*meters, end]):
        lasting[meters[start]] += math.ceil(stop - start)
    main = lasting.most_common(1)[0][0]
    if meter and meter != main:
        meters, main = {0.0: meter}, meter
    sections = list(zip(pairwise([*meters, end]), meters.values(), strict=True))
    beat = main.quarters_per_beat
    _check_beats(end / beat + len(sections))
    starts, places = [], []
    for (start, stop), each in sections:
        count = math.ceil((stop - start) / beat) + 1 if stop == end else (stop - start) / beat
        beats = np.arange(max(round(count), 1))
        bar = max(round(each.beats_per_bar * each.quarters_per_beat / beat), 1)
        starts.append(start + beats * beat)
        places.append(beats % bar % main.beats_per_bar)
    times_s = seconds(np.concatenate(starts))
    grid = BeatGrid(times_s, np.concatenate(places), main.beats_per_bar, main.compound)

    changes = np.union1d(tempo_starts, list(meters))
    signatures = list(meters.values())
    in_force = [signatures[i] for i in np.searchsorted(list(meters), changes, "right") - 1]
    tempo_map = [
        Tempo(float(start_s), float(tempo) / each.quarters_per_beat, each)
        for start_s, tempo, each in zip(
            seconds(changes), tempos[tempo_at(changes)], in_force, strict=True
        )
    ]
    return Timeline(grid, main, tempo_map, "from the file")


def tempo_map(grid: BeatGrid, meter: Meter) -> list[Tempo]:
    """Give each beat its tempo, after a lead-in that keeps the file in step with the recording."""
    times_s = grid.times_s.tolist()
    if (
        np.ptp(np.diff(times_s)) < _STEADY_S
        and (np.diff(grid.downbeats) == grid.beats_per_bar).all()
    ):
        return steady_tempo(grid.bpm, meter, times_s[0])
    bars = [
        (first, stop)
        for first, stop in pairwise([*grid.downbeats.tolist(), None])
        if times_s[first] >= _SHORTEST_LEAD_IN_S
    ]
    if not bars:
        return steady_tempo(grid.bpm, meter, times_s[0])
    lead_in_s = times_s[bars[0][0]]
    tempos = [_lead_in(lead_in_s, grid.bpm, meter)]
    for first, stop in bars:
        bar = meter.of_beats(stop - first) if stop else meter
        for start_s, end_s in pairwise(times_s[first : stop and stop + 1]):
            quarters_bpm = 60 / (end_s - start_s) * meter.quarters_per_beat
            tempos.append(Tempo(start_s, quarters_bpm / bar.quarters_per_beat, bar))
    return tempos


def _lead_in(length_s: float, bpm: float, meter: Meter) -> Tempo:
    """Return whole beats, or whole bars if there is room, that last `length_s` near `bpm`."""
    beats = max(round(length_s * bpm / 60), 1)
    if beats >= 2 * meter.beats_per_bar:
        beats = meter.beats_per_bar * round(beats / meter.beats_per_bar)
    bar = meter if beats % meter.beats_per_bar == 0 else meter.of_beats(beats)
    return Tempo(0.0, 60 * beats / length_s * meter.quarters_per_beat / bar.quarters_per_beat, bar)
