"""The whole-file pass: the live engine, and a second look at each stretch once it has gone by."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from chordwire.evidence.hindsight import Hindsight
from chordwire.evidence.outputs import (
    AGE,
    DETUNE,
    FIRE,
    HINDSIGHT_LAG_S,
    NEVER,
    ONSET,
    PEDAL,
    SOUNDING,
)
from chordwire.kernel import Floats
from chordwire.music.note import NoteEvent
from chordwire.music.pitch import LOWEST_PITCH
from chordwire.music.rates import HOP_S, HOP_SAMPLES
from chordwire.notes.expression import ExpressionFollower
from chordwire.notes.filter import NoteFilter
from chordwire.notes.onsets import REACH_HOPS, Onset, pick_onsets
from chordwire.notes.tracker import NoteTracker
from chordwire.notes.tuner import Tuner
from chordwire.spectrum.analyser import SPECTRUM_COUNT
from chordwire.spectrum.axis import BIN_COUNT
from chordwire.transcriber import Transcriber

# Each stretch is judged with this much of what follows, and a little of what went before.
_STRETCH_HOPS = 500
_AHEAD_HOPS = 80
_BEFORE_HOPS = 2 * REACH_HOPS
# An onset is handed to the note filter this long after its peak, when its pitch has settled.
_HANDED_HOPS = 2
# The picked onsets are certain and the evidence has no lag, so the note filter only keeps order.
_FILTER_SETTINGS = {
    "onset_window_ms": 70, "patience_ms": 0, "deadline_ms": 0, "latest_ms": 140, "prior_weight": 0,
    "shortest_repeat_ms": 40, "late_start_probability": 0.99, "hold_ms": 30,
}  # fmt: skip
# Of a preset's `end_lag_ms`, this much is the live network's own delay.
_LIVE_LAG_MS = 25
_CERTAIN_LOG_ODDS = 12.0
_OLDEST_S = 0.1  # the most by which it dates a note back
# The belief in talk trails the sound, so each hop is judged by either of these later ones.
_TALK_HOPS = (40, _AHEAD_HOPS)
# The pedal goes down above the first of these log-odds, and comes up below the second.
_PEDAL_LOG_ODDS = (1.0, -0.5)
_SHORTEST_PEDAL_S = 0.2


class _Moment(NamedTuple):
    """What the tracker asks of the front end, kept for one hop."""

    time_s: float
    reference_db: float
    is_cut_off: bool
    tuning_semitones: float
    fine_pitch: float
    talking: bool
    power: Floats | None  # only for expression


class _Replay:
    """Stands in for the front end at a past moment."""

    def __init__(self) -> None:
        self.reference_db, self.is_cut_off, self.fine_pitch = 0.0, False, 0.0

    def refine(self, pitch: float) -> float:
        return self.fine_pitch if abs(self.fine_pitch - pitch) < 0.5 else pitch


class FileTranscriber(Transcriber):
    """A `Transcriber` whose `step` gives better notes, up to `latency` late, in bounded memory.

    It takes the same settings, which cannot be changed later, and `release` ends the stream.
    `pedal` grows by the times at which a piano's sustain pedal went down and came up. A preset with
    no hindsight network gives its live notes at the `careful` response.
    """

    def __init__(self, preset: Any = "piano", sample_rate: float = 48_000, **settings: Any) -> None:
        settings |= {"response": "careful", "live": False}
        super().__init__(preset, sample_rate, **settings)
        self.pedal: list[tuple[float, float]] = []
        # Told each onset's time, key and probability, also those too unlikely to start a note.
        self.on_onset: Callable[[float, int, float], None] | None = None
        self._pressed_s: float | None = None
        stages, kept_hops = self._stages, _BEFORE_HOPS + _STRETCH_HOPS + _AHEAD_HOPS
        keyboard, weights = stages.estimator.keyboard, stages.instrument.model.hindsight
        self._hindsight = Hindsight(keyboard, weights, kept_hops) if weights else None
        self._moments: list[_Moment] = []
        self._judged = 0  # of those moments
        self._evidence, self._replay, self._past_tuner = (
            stages.estimator.evidence.copy(),
            _Replay(),
            Tuner(),
        )
        self._power = np.zeros((SPECTRUM_COUNT, BIN_COUNT), np.float32)
        self._expression = ExpressionFollower(self._power)
        self._past_tuner.fix(self.tuning)
        own = stages.settings.model_copy(update=_FILTER_SETTINGS)
        ends = {
            "end_probability": own.file_end_probability,
            "end_lag_ms": own.end_lag_ms - _LIVE_LAG_MS,
        }
        own = own.model_copy(update=ends)
        self._filter = NoteFilter(own, stages.prior, stages.keys)
        self._filter.configure(self._options.sensitivity)
        self._tracker = NoteTracker(
            self._replay, self._evidence, self._past_tuner, own, bend=self._options.bend
        )

    @property
    def latency(self) -> float:
        """The most seconds after its time that an event is returned."""
        return super().latency + (_STRETCH_HOPS + _AHEAD_HOPS + 10) * HOP_S * bool(self._hindsight)

    def step(self, block: Floats, playback: Floats | None = None) -> list[NoteEvent]:
        """Take mono sound of any length, and return the events that have been decided."""
        live = super().step(block)
        return self._tracker.drain() if self._hindsight else live

    def release(self) -> list[NoteEvent]:
        """Judge what is left, and end every note."""
        if not self._hindsight:
            return super().release()
        end_s = self._frames / self._sample_rate
        if self._moments:
            for _ in range(_AHEAD_HOPS // 4):  # the last note must reach the network's windows
                self._step(np.zeros(HOP_SAMPLES, np.float32))
            self._judge(len(self._moments), end_s)
        self._tracker.silence(end_s)
        self._press_pedal(NEVER, end_s)
        return self._tracker.drain()

    def _step(self, hop: Floats) -> None:
        if not self._hindsight:
            super()._step(hop)
            return
        estimator, tuning_semitones = self._stages.estimator, self._tuner.semitones
        if self._options.tuning is None:  # the live notes steer the tuning
            super()._step(hop)
        else:
            self._estimate(hop)
        self._hindsight.step()
        front_end, key, fine_pitch = (
            estimator.front_end,
            estimator.evidence[:, SOUNDING].argmax(),
            0.0,
        )
        if estimator.evidence[key, SOUNDING] > -1:
            guess = key + LOWEST_PITCH + tuning_semitones + estimator.evidence[key, DETUNE]
            fine_pitch = front_end.refine(float(guess))
        self._moments.append(
            _Moment(
                self._zero_s + self._hops * HOP_S - HINDSIGHT_LAG_S,
                *(front_end.reference_db, front_end.is_cut_off, tuning_semitones, fine_pitch),
                self._talking,
                front_end.analyser.power.copy() if self._options.expression else None,
            )
        )
        if len(self._moments) == self._judged + _STRETCH_HOPS + _AHEAD_HOPS:
            self._judge(len(self._moments) - _AHEAD_HOPS, np.inf)

    def _judge(self, until: int, end_s: float) -> None:
        """Decide the moments before `until`."""
        assert self._hindsight
        moments, settings = self._moments, self._stages.settings
        evidence = self._hindsight.look_back(len(moments))
        odds = settings.file_probability / (1 - settings.file_probability)
        odds *= np.exp(4 * (0.5 - self._options.sensitivity))
        least = odds / (1 + odds)
        onsets = pick_onsets(
            evidence, least / 3 if self.on_onset else least, one_note=self.one_note
        )
        sounding = evidence[:, :, SOUNDING] > 0
        pedal = (evidence[:, :, PEDAL] * sounding).sum(axis=1) / np.maximum(sounding.sum(axis=1), 1)
        evidence[:, :, [ONSET, FIRE]] = NEVER
        for onset in onsets:
            self._hand_over(onset, evidence, range(self._judged, until), least)
        for hop in range(self._judged, until):
            now_s = min(max(moments[hop].time_s, 0.0), end_s)
            self._evidence[:] = evidence[hop]
            later = (moments[min(hop + hops, len(moments) - 1)] for hops in _TALK_HOPS)
            self._relive(moments[hop], now_s, closed=any(each.talking for each in later))
            if settings.family == "piano":
                self._press_pedal(pedal[hop] if sounding[hop].any() else NEVER, now_s)
        self._moments, self._judged = moments[until - _BEFORE_HOPS :], _BEFORE_HOPS

    def _relive(self, moment: _Moment, now_s: float, *, closed: bool) -> None:
        self._replay.reference_db, self._replay.is_cut_off = moment.reference_db, moment.is_cut_off
        self._replay.fine_pitch = moment.fine_pitch
        self._past_tuner.semitones = moment.tuning_semitones
        changes = self._filter.step(self._evidence, moment.reference_db, now_s, closed)
        events, earlier = self._tracker.events, len(self._tracker.events)
        self._tracker.step(changes, max(now_s - _OLDEST_S, 0.0), now_s)
        if moment.power is not None:
            self._power[:] = moment.power
            events[earlier:] = self._expression.step(
                events[earlier:], now_s, moment.tuning_semitones
            )

    def _hand_over(self, onset: Onset, evidence: Floats, due: range, least: float) -> None:
        hop = round(onset.hop) + _HANDED_HOPS
        if hop not in due:
            return
        age_s = (hop - onset.hop) * HOP_S
        if self.on_onset:
            self.on_onset(self._moments[hop].time_s - age_s, onset.key, onset.probability)
        if onset.probability > least:
            age = age_s * 1000 / _FILTER_SETTINGS["onset_window_ms"]
            evidence[hop, onset.key, [ONSET, AGE]] = _CERTAIN_LOG_ODDS, age

    def _press_pedal(self, log_odds: float, now_s: float) -> None:
        if self._pressed_s is None:
            self._pressed_s = now_s if log_odds > _PEDAL_LOG_ODDS[0] else None
        elif log_odds < _PEDAL_LOG_ODDS[1]:
            if now_s > self._pressed_s + _SHORTEST_PEDAL_S:
                self.pedal.append((self._pressed_s, now_s))
            self._pressed_s = None
