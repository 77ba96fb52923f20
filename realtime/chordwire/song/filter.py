"""A forward filter over the place in a song's melody, with the singer's key and tempo.

A hypothesis names the last written note that was sung. It carries Kalman filters for when that
note was due, for the length of a beat and for the transposition: a switching state-space model as
in Raphael, "Music Plus One and Machine Learning" (2010). Wrong, extra and lost notes, and jumps to
any note, follow Nakamura, Nakamura and Sagayama, "Real-Time Audio-to-Score Alignment of Music
Performances Containing Errors and Arbitrary Repeats and Skips" (2016).
"""

import math
from typing import NamedTuple

import numpy as np

from chordwire.kernel import Doubles, Ints, kernel
from chordwire.music.song import Song

# A hypothesis. Times are in seconds, and the shift from written to sung pitch is in semitones.
WEIGHT, NOTE, DUE, PERIOD, DUE_VAR, COVAR, PERIOD_VAR, SHIFT, SHIFT_VAR = range(9)
# Whether the last note was not a written one; the beat over the long run, and the beats behind it.
ASTRAY, MEAN_PERIOD, MEAN_BEATS = range(9, 12)
_FIELDS = 12
# A written note: its beat, its pitch, the beats to the next, the chance that it is not heard, that
# the singer takes their own time before it, and that they start on it.
START, PITCH, GAP, LOST, FREE, ENTRY = range(6)

BEAM = 512
_LEAST_WEIGHT = 1e-10  # of the best; a jump into another key of a long song starts above this

# Standard deviations. An amateur's note is a third of a semitone off, and their key creeps.
INTONATION = 0.38
_KEY_DRIFT = 0.05  # a note
_WRONG_PITCH, _WRONG_SHARE, _WILD_SHARE = 1.6, 0.08, 0.02
_ONSET_S, _LOOSE_ONSET_S, _LOOSE_SHARE = 0.035, 0.11, 0.15
_TEMPO_DRIFT, _PHASE_DRIFT = 0.022, 0.02  # shares of a beat, over a beat
# Rubato is over within a bar or so, and the tempo goes back to that of the last eight bars.
_RUBATO_BEATS, _MEMORY_BEATS = 4.0, 32.0
_SHORTEST_BEAT_S, _LONGEST_BEAT_S = 0.15, 3.0
# A sheet's tempo is a hint, and without one it may be anything from a hymn's to a reel's.
_TEMPO_SPREAD, _UNKNOWN_TEMPO_SPREAD, USUAL_BPM = 0.25, 0.35, 100.0

# Notes a second that are not written: splits and scoops, and more in an ad lib that has begun.
_EXTRA_RATE, _ASTRAY_RATE = 0.25, 0.8
_LEGATO_S = 0.12
_NEAR_NOTES, _FAR_NOTES = 3, 48  # how many may be passed over at any time, and in time
_DROPPED_LINE = 1e-3
_JUMP, _JUMP_AFTER_PAUSE = 1e-3, 0.02
_PAUSE_S, _NEW_SONG_S = 0.4, 6.0
_NEW_KEY, _NEW_KEY_AFTER_SILENCE = 0.1, 0.6
# The singer may also be singing something else: at first, or as often as they jump. Its notes are
# those of some scale, and the song comes back with this chance at a note.
_OTHER_AT_FIRST, _MOST_OTHER = 0.2, 0.999
_OTHER_PITCH, _USUAL_GAP_S = 1 / 5, 0.4
_BACK, _BACK_AFTER_PAUSE = 0.03, 0.5
# Rehearsal goes back a phrase or two far more often than anywhere else.
_NEAR_BEATS, _NEAR_GAIN = 64.0, 4.0
_FROM_THE_TOP = 0.5
# Another place takes over at these odds, so that two like verses do not flicker.
_MOVING_ODDS = 4.0
_SAME_PLACE_BEATS, _SAME_KEY = 1.5, 0.7


class Estimate(NamedTuple):
    """The song was at `beat`, the start of `note`, at `due_s`. `shift` lies within an octave."""

    note: int
    beat: float
    due_s: float
    period_s: float
    shift: float
    shift_spread: float
    key_probability: float
    place_probability: float


class _Belief(NamedTuple):
    beam: Doubles  # given that the song is being sung
    other: float  # the probability that it is not
    trusted: Doubles | None  # the leader when it last was, whose key and tempo a jump keeps
    onset_s: float


class PlaceFilter:
    """Follows the notes from `first` to `last` beat, after which they come round again.

    `hear` may be called again and again for a note whose pitch is still settling, until `keep`.
    """

    def __init__(self, song: Song, first: float, last: float, cycle: float) -> None:
        self.notes = _written_notes(song, first, last, cycle)
        self._cycle = cycle
        count = len(self.notes)
        self._slots = np.full(12 * count, -1, np.int32)
        self._pool = np.zeros((min(12 * count, 8 * BEAM + 2 * count) + 1, _FIELDS))
        usual = np.zeros(_FIELDS)
        usual[PERIOD] = 60 / (song.bpm or USUAL_BPM)
        spread = _TEMPO_SPREAD if song.bpm else _UNKNOWN_TEMPO_SPREAD
        usual[PERIOD_VAR] = (spread * usual[PERIOD]) ** 2
        self._opening, self._new_key = usual, _NEW_KEY
        self.restart(0.0, heard=False)
        self.hear(0.0, 60.0, 0.0, 0.0)  # compile now, and not on the singer's first note
        self.drop()

    def restart(self, shift: float, *, heard: bool, period_s: float | None = None) -> None:
        """Forget the place. A key that the singer has `heard` is the likely one."""
        usual = self._opening
        usual[SHIFT], usual[SHIFT_VAR], usual[PERIOD] = shift, 0.2**2, period_s or usual[PERIOD]
        self._kept = self._tried = _Belief(self._pool[:0], _OTHER_AT_FIRST, None, -math.inf)
        self._new_key = _NEW_KEY if heard else 1 - _NEW_KEY

    def hear(self, onset_s: float, pitch: float, spread: float, silence_s: float) -> None:
        """Try a note that came after `silence_s`. `spread` is the doubt about its pitch."""
        beam, other, trusted, last_s = self._kept
        afresh = silence_s > _NEW_SONG_S
        usual, new_key, near = self._opening, self._new_key, -math.inf
        if trusted is not None:
            usual, near = trusted.copy(), self.notes[int(trusted[NOTE]), START]
            usual[PERIOD_VAR] += ((_TEMPO_SPREAD if afresh else 0.05) * usual[PERIOD]) ** 2
            new_key = _NEW_KEY_AFTER_SILENCE if afresh or other > 0.5 else _NEW_KEY
        jump, other_weight = 1.0, other / (1 - other)
        if len(beam):
            leader = beam[beam[:, WEIGHT].argmax()]
            late_s = onset_s - leader[DUE] - self.notes[int(leader[NOTE]), GAP] * leader[PERIOD]
            late_s = max(min(late_s, silence_s), 0.0)
            paused = late_s > _PAUSE_S or silence_s > 4 * _PAUSE_S
            jump = (_JUMP_AFTER_PAUSE if paused else _JUMP) / (1 + late_s) ** 2
            any_time = _USUAL_GAP_S / (_USUAL_GAP_S + onset_s - last_s) ** 2
            back = _BACK_AFTER_PAUSE if silence_s > 2 * _PAUSE_S else _BACK
            jump, other_weight = (
                jump + other_weight * back * any_time,
                other_weight * (1 - back) * any_time + jump,
            )
        heard = (float(onset_s), float(pitch), INTONATION**2 + spread**2, float(silence_s))
        count = _advance(
            beam, self.notes, *heard, usual, jump, new_key, near, self._pool, self._slots
        )
        weights = self._pool[:count, WEIGHT]
        best = np.argpartition(weights, -BEAM)[-BEAM:] if count > BEAM else np.arange(count)
        beam = self._pool[best[weights[best] > _LEAST_WEIGHT * weights.max()]]
        other_weight *= _OTHER_PITCH
        other = min(other_weight / (other_weight + weights.sum()), _MOST_OTHER)
        beam[:, WEIGHT] /= beam[:, WEIGHT].sum()
        if other < 0.5:
            trusted = beam[beam[:, WEIGHT].argmax()]
        self._tried = _Belief(beam, other, trusted, onset_s)

    def keep(self) -> None:
        """Take the note that was last tried as sung."""
        self._kept = self._tried

    def drop(self) -> None:
        """Take it as never sung."""
        self._tried = self._kept

    def estimate(self, now_s: float, beat: float | None, shift: float) -> Estimate | None:
        """Return the likeliest hypothesis, favouring those that agree with `beat` and `shift`.

        Return None if nothing has been sung, or something other than the song.
        """
        beam, other, *_ = self._tried
        if not len(beam) or other >= _MOST_OTHER:
            return None
        weights = beam[:, WEIGHT]
        starts = self.notes[beam[:, NOTE].astype(np.intp), START]
        beats = starts + (now_s - beam[:, DUE]) / beam[:, PERIOD]

        def agreeing(beat: float, shift: float) -> tuple[Doubles, Doubles]:
            in_key = weights * (np.abs((beam[:, SHIFT] - shift + 6) % 12 - 6) < _SAME_KEY)
            apart = np.abs((beats - beat + self._cycle / 2) % self._cycle - self._cycle / 2)
            return in_key, in_key * (apart < _SAME_PLACE_BEATS)

        favoured = (
            weights if beat is None else weights + (_MOVING_ODDS - 1) * agreeing(beat, shift)[1]
        )
        best = int(favoured.argmax())
        if other > 0.5 and favoured[best] == weights[best]:
            return None  # in doubt the band may go on, but not move
        row = beam[best].tolist()
        in_key, in_place = agreeing(beats[best], row[SHIFT])
        return Estimate(
            int(row[NOTE]),
            float(starts[best]),
            row[DUE],
            _period_over(beam[best], self.notes[int(row[NOTE]), GAP]),
            row[SHIFT],
            math.sqrt(row[SHIFT_VAR]),
            float(in_key.sum()) * (1 - other),
            float(in_place.sum()) * (1 - other),
        )


def _written_notes(song: Song, first: float, last: float, cycle: float) -> Doubles:
    starts, lengths, pitches = song.melody[
        (song.melody[:, 0] >= first) & (song.melody[:, 0] < last)
    ].T
    gaps = np.maximum(np.diff(starts, append=starts[0] + cycle), 1e-3)
    gaps_before, rests_before = np.roll(gaps, 1), np.roll(gaps - lengths, 1)
    # A repeated pitch is often heard as one note, and a quick note is slurred over.
    repeated = (pitches == np.roll(pitches, 1)) & (rests_before < 0.25)
    lost = np.where(repeated, 0.25, np.where(gaps < 0.3, 0.15, 0.05))
    opens_phrase = (rests_before >= 0.75) | (gaps_before >= 2)
    bars = np.searchsorted(song.bars, starts + 0.01, "right") - 1
    opens_bar = np.diff(bars, prepend=-1) > 0
    opens_section = opens_bar & np.isin(bars, [section.bar for section in song.sections])
    entries = 1.0 + 5 * opens_bar + 8 * opens_phrase + 20 * opens_section
    entries *= (1 - _FROM_THE_TOP) / entries.sum()
    entries[0] += _FROM_THE_TOP
    free = np.where(rests_before >= 4, 0.3, np.where(opens_phrase, 0.08, 0.02))
    free[0] = 0.3
    return np.column_stack([starts, pitches, gaps, lost, free, entries])


@kernel
def _normal(miss: float, variance: float) -> float:
    squared = miss * miss / variance
    return math.exp(-0.5 * squared) / math.sqrt(2 * math.pi * variance) if squared < 40 else 0.0


@kernel
def _within_octave(semitones: float) -> float:
    """A tune is the same in any octave, and the transcriber may be one off."""
    return semitones - 12 * math.floor(semitones / 12 + 0.5)


@kernel
def _sing(row: Doubles, written: float, pitch: float, variance: float) -> None:
    """Weigh `row` by a pitch that was sung for `written`, and update its transposition."""
    miss = _within_octave(pitch - written - row[SHIFT])
    doubt = row[SHIFT_VAR] + _KEY_DRIFT**2
    right = (1 - _WRONG_SHARE - _WILD_SHARE) * _normal(miss, doubt + variance)
    wrong = _WRONG_SHARE * _normal(miss, doubt + _WRONG_PITCH**2) + _WILD_SHARE / 12
    gain = right / (right + wrong) * doubt / (doubt + variance)
    row[WEIGHT] *= right + wrong
    row[SHIFT] = _within_octave(row[SHIFT] + gain * miss)
    row[SHIFT_VAR] = (1 - gain) * doubt


@kernel
def _period_over(row: Doubles, gap: float) -> float:
    """Return the mean length of the next `gap` beats."""
    steadied = gap / (gap + 2 * _RUBATO_BEATS) if row[MEAN_BEATS] > _RUBATO_BEATS else 0.0
    return float(row[PERIOD] + steadied * (row[MEAN_PERIOD] - row[PERIOD]))


@kernel
def _time(row: Doubles, gap: float, onset_s: float, free: float) -> None:
    """Weigh `row` by an onset `gap` beats on, and update its tempo. A pause leaves that alone."""
    period = _period_over(row, gap)
    drift = gap * (_TEMPO_DRIFT * period) ** 2
    due_var = row[DUE_VAR] + gap * (2 * row[COVAR] + gap * (row[PERIOD_VAR] + drift / 3))
    due_var += gap * (_PHASE_DRIFT * period) ** 2
    covar = row[COVAR] + gap * (row[PERIOD_VAR] + drift / 2)
    row[PERIOD_VAR] += drift
    late = onset_s - row[DUE] - gap * period
    tight_var, loose_var = due_var + _ONSET_S**2, 2 * due_var + _LOOSE_ONSET_S**2
    tight = (1 - free) * (1 - _LOOSE_SHARE) * _normal(late, tight_var)
    loose = (1 - free) * _LOOSE_SHARE * _normal(late, loose_var)
    paused = free * (0.7 / (1 + late) ** 2 if late > 0 else 0.3 / max(gap * period, 1.0))
    row[WEIGHT] *= tight + loose + paused
    if paused >= tight + loose:
        row[DUE], row[DUE_VAR], row[COVAR] = onset_s, _LOOSE_ONSET_S**2 / 2, 0.0
        return
    precision = (tight / tight_var + loose / loose_var) / (tight + loose + paused)
    row[DUE] += gap * period + due_var * precision * late
    row[PERIOD] = min(max(period + covar * precision * late, _SHORTEST_BEAT_S), _LONGEST_BEAT_S)
    row[DUE_VAR] = due_var * (1 - due_var * precision)
    row[COVAR] = covar * (1 - due_var * precision)
    row[PERIOD_VAR] -= covar * covar * precision
    row[MEAN_BEATS] = min(row[MEAN_BEATS], _MEMORY_BEATS) + gap
    row[MEAN_PERIOD] += (row[PERIOD] - row[MEAN_PERIOD]) * gap / row[MEAN_BEATS]


@kernel
def _slot(row: Doubles) -> int:
    return 12 * int(row[NOTE]) + int(row[SHIFT] + 12.5) % 12


@kernel
def _merge(pool: Doubles, count: int, slots: Ints) -> int:
    """Take in the row at `count`. Those of one note and key add up, under the likelier's state."""
    slot = _slot(pool[count])
    held = slots[slot]
    if held < 0:
        if count + 1 == len(pool):
            return count
        slots[slot] = count
        return count + 1
    total = pool[held, WEIGHT] + pool[count, WEIGHT]
    if 2 * pool[count, WEIGHT] > total:
        _copy(pool[count], pool[held])
    pool[held, WEIGHT] = total
    return count


@kernel
def _copy(source: Doubles, row: Doubles) -> Doubles:
    for field in range(_FIELDS):
        row[field] = source[field]
    return row


@kernel
def _advance(
    beam: Doubles,
    notes: Doubles,
    onset_s: float,
    pitch: float,
    variance: float,
    silence_s: float,
    usual: Doubles,
    jump: float,
    new_key: float,
    near_beat: float,
    pool: Doubles,
    slots: Ints,
) -> int:
    """Fill `pool` with what each hypothesis may become, and with jumps. Return how many."""
    count = 0
    for old in beam:
        note = int(old[NOTE])
        # An extra note is part of the written one, a scoop to the next, or anything.
        sung = pitch - old[SHIFT]
        close = 0.5 * _normal(_within_octave(sung - notes[note, PITCH]), 2 * variance)
        close += 0.2 * _normal(_within_octave(sung - notes[(note + 1) % len(notes), PITCH]), 1.0)
        is_part = silence_s < _LEGATO_S and onset_s - old[DUE] < notes[note, GAP] * old[PERIOD]
        row = _copy(old, pool[count])
        row[WEIGHT] *= (_ASTRAY_RATE if old[ASTRAY] else _EXTRA_RATE) * 0.3 / 12
        row[ASTRAY] = 1.0
        if is_part:
            row[WEIGHT] += old[WEIGHT] * _EXTRA_RATE * close
        count = _merge(pool, count, slots)

        gap, passed = 0.0, 1.0
        for step in range(_FAR_NOTES):
            gap += notes[note, GAP]
            note = (note + 1) % len(notes)
            early_s = old[DUE] + gap * _period_over(old, gap) - onset_s
            reach_s = 2 * _LOOSE_ONSET_S + 0.1 * gap * old[PERIOD]
            if step >= _NEAR_NOTES and early_s > reach_s:
                break
            chance = old[WEIGHT] * max(passed, _DROPPED_LINE) * (1 - notes[note, LOST])
            if (step < _NEAR_NOTES or early_s > -reach_s) and chance > _LEAST_WEIGHT:
                row = _copy(old, pool[count])
                row[WEIGHT], row[NOTE], row[ASTRAY] = chance, note, 0.0
                _time(row, gap, onset_s, notes[note, FREE] if step < _NEAR_NOTES else 0.0)
                if row[WEIGHT] > _LEAST_WEIGHT:
                    _sing(row, notes[note, PITCH], pitch, variance)
                    count = _merge(pool, count, slots)
            passed *= notes[note, LOST]

    for note in range(len(notes)):
        is_near = note > 0 and abs(near_beat - notes[note, START]) < _NEAR_BEATS
        chance = jump * notes[note, ENTRY] * (_NEAR_GAIN if is_near else 1.0)
        in_key = abs(_within_octave(pitch - notes[note, PITCH] - usual[SHIFT])) < 1.5
        for keeps_key in range(1 + in_key):
            row = _copy(usual, pool[count])
            row[NOTE], row[ASTRAY], row[COVAR] = note, 0.0, 0.0
            row[DUE], row[DUE_VAR] = onset_s, _LOOSE_ONSET_S**2 / 4
            if keeps_key:
                row[WEIGHT] = chance * (1 - new_key)
                _sing(row, notes[note, PITCH], pitch, variance)
            else:
                row[WEIGHT] = chance * new_key / 12
                row[SHIFT], row[SHIFT_VAR] = _within_octave(pitch - notes[note, PITCH]), variance
            count = _merge(pool, count, slots)
    for taken in range(count):
        slots[_slot(pool[taken])] = -1
    return count
