"""Sound in, notes out: the spectrum, NMF, evidence and note filter, stepped hop by hop."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from chordwire.errors import ChordwireError
from chordwire.evidence.estimator import Estimator
from chordwire.evidence.gating import gate_for
from chordwire.kernel import Floats
from chordwire.music.names import HIGHEST_NOTE, note_name
from chordwire.music.note import NoteEvent
from chordwire.music.pitch import CONCERT_A_HZ, CONCERT_A_PITCH, LOWEST_PITCH
from chordwire.music.rates import HOP_S, HOP_SAMPLES
from chordwire.notes.dropouts import Dropouts
from chordwire.notes.expression import ExpressionFollower
from chordwire.notes.filter import NoteFilter
from chordwire.notes.instrument import Instrument, load_instrument
from chordwire.notes.prior import PitchPrior
from chordwire.notes.tracker import NoteTracker
from chordwire.notes.tuner import Tuner
from chordwire.output.encoder import MidiEncoder
from chordwire.output.events import Event
from chordwire.presets import store
from chordwire.settings import NOTE_SETTINGS, Settings
from chordwire.spectrum.resampler import Resampler

if TYPE_CHECKING:
    from chordwire.sound.echo import EchoCanceller

_EXTRA_PATIENCE_S = {"fast": -0.02, "balanced": 0.0, "careful": 0.025}
# Covers the resampler's delay, which is at most 1 ms, and rounding to samples.
_SLACK_S = 0.002
# A long vowel in the midst of talk must not open the way to notes.
_TALK_HYSTERESIS_LOG_ODDS = 4.0


def _keys(instrument: Instrument, pitch_range: tuple[int, int] | None, *, strict: bool) -> range:
    """A range that was set for another preset is cut to this one's, unless `strict`."""
    own = instrument.settings.low_pitch, instrument.settings.high_pitch
    low, high = pitch_range or own
    empty = max(low, own[0]) > min(high, own[1])
    # The ends of MIDI's range leave that side open.
    if empty or (strict and (0 < low < own[0] or own[1] < high < HIGHEST_NOTE)):
        raise ChordwireError(
            f"the range {low} to {high} {'holds no note of' if empty else 'goes beyond'} "
            f"{instrument.path.stem}, which hears MIDI notes {own[0]} to {own[1]} "
            f"({note_name(own[0])}-{note_name(own[1])})"
        )
    return range(max(low, own[0]) - LOWEST_PITCH, min(high, own[1]) - LOWEST_PITCH + 1)


def _mono(block: Floats) -> Floats:
    if type(block) is np.ndarray and block.ndim == 1 and block.dtype == np.float32:
        return block
    block = np.asarray(block)
    if block.dtype.kind != "f" or block.shape[1:] not in ((), (1,)) or not block.ndim:
        raise ChordwireError(
            f"a block must be one channel of floats, not {block.dtype} of shape {block.shape}"
        )
    with np.errstate(over="ignore"):
        return block.reshape(-1).astype(np.float32)


def _echo_canceller() -> "EchoCanceller":
    from chordwire.sound.echo import EchoCanceller

    return EchoCanceller()


class _Stages:
    """All that depends on the preset, compiled and at rest."""

    def __init__(self, options: Settings, tuner: Tuner, now_s: float, *, new_range: bool) -> None:
        instrument = self.instrument = load_instrument(options.preset)
        settings = self.settings = instrument.settings
        self.window_s = settings.onset_window_ms / 1000
        heard = self.keys = _keys(instrument, options.pitch_range, strict=new_range)
        if not settings.one_note:  # a note outside the range explains its partials inside it
            known = instrument.atom_pitches - LOWEST_PITCH
            heard = range(min(heard.start, int(known.min())), max(heard.stop, int(known.max()) + 1))
        gate = gate_for(heard, settings.narrow_semitones)
        self.estimator = Estimator(
            instrument.atoms, instrument.atom_pitches, instrument.model, gate
        )
        front_end, evidence = self.estimator.front_end, self.estimator.evidence
        model = store.locate("pitch-model", settings.pitch_model, instrument.path.parent)
        self.prior = PitchPrior(model if model != store.locate("pitch-model", "pitch") else "pitch")
        self.filter = NoteFilter(settings, self.prior, self.keys)
        self.filter.step(evidence, front_end.reference_db, now_s)
        self.dropouts = Dropouts()
        self.dropouts.ends_in(np.zeros(HOP_SAMPLES, np.float32))
        front_end.refine(float(CONCERT_A_PITCH))
        self.expression = ExpressionFollower(front_end.analyser.power)
        self.tracker = NoteTracker(
            front_end, evidence, tuner, settings, bend=options.bend, melody=self.filter.melody
        )


class Transcriber:
    """Turns a stream of sound into MIDI notes. Use it from one thread at a time.

    `preset` is a factory name or a YAML path. `tuning` is A4 in Hz; None follows the player.
    `sensitivity` runs from 0 to 1. `response` trades delay for accuracy: "fast", "balanced" or
    "careful". `pitch_range` narrows the preset's range, in MIDI numbers. `bend` defaults to on for
    the one-note presets, and for a guitar string that sounds alone. `speech` lets talk start notes.
    `expression` sends a held note's loudness and brightness as controllers.
    The constructor compiles and warms every kernel; without `live`, those
    of the echo canceller wait for the first `playback`.
    """

    def __init__(
        self,
        preset: str | Path = "piano",
        sample_rate: float = 48_000,
        tuning: float | None = None,
        *,
        sensitivity: float = 0.5,
        response: str = "balanced",
        pitch_range: tuple[int, int] | None = None,
        bend: bool | None = None,
        speech: bool = False,
        expression: bool = False,
        live: bool = True,
    ) -> None:
        given = (preset, tuning, sensitivity, response, pitch_range, bend, speech, expression)
        self._options = Settings().changed(dict(zip(NOTE_SETTINGS, given, strict=True)))
        self._encoder = MidiEncoder()
        self._sample_rate = sample_rate
        self._microphone = Resampler(sample_rate)
        self._microphone.silent_twin().process(np.zeros(round(sample_rate * 2 * HOP_S), np.float32))
        self._speaker: Resampler | None = None
        self._echo = _echo_canceller() if live else None
        self._tuner = Tuner()
        self._frames = self._hops = 0
        self._talking = False
        self.first_frame: int | None = None  # of the first sound, from which hops are counted
        self._zero_s = 0.0
        self._stages = _Stages(self._options, self._tuner, 0.0, new_range=True)
        self._configure()

    @property
    def latency(self) -> float:
        """The most seconds after its time that an event is returned."""
        return self._stages.window_s + _SLACK_S

    @property
    def tuning(self) -> float:
        """The present A4, in Hz."""
        return self._options.tuning or CONCERT_A_HZ * self._tuner.ratio

    @property
    def one_note(self) -> bool:
        """Whether the preset hears one note at a time."""
        return self._stages.settings.one_note

    @property
    def talking(self) -> bool:
        """Whether the latest sound was talk and not music. It holds through the pauses."""
        return self._talking

    @property
    def pitch(self) -> float | None:
        """The fractional MIDI pitch of the latest note that still sounds."""
        return self._stages.tracker.pitch

    def process(self, block: Floats, playback: Floats | None = None) -> list[Event]:
        """Take mono sound of any length, and return the events that it decides.

        `playback` is what our own speaker played during `block`; its echo is not transcribed.
        """
        notes = self.step(block, playback)
        return self._encoder.encode(notes) if notes else []

    def flush(self) -> list[Event]:
        """Return the ends of whatever sounds, with the bend centred. The stream may go on."""
        ends = self._encoder.encode(self.release())
        return ends + self._encoder.centre(self._frames / self._sample_rate)

    def step(self, block: Floats, playback: Floats | None = None) -> list[NoteEvent]:
        """`process`, in the engine's own records."""
        block = _mono(block)
        if playback is not None and len(playback := _mono(playback)) != len(block):
            raise ChordwireError(f"playback has {len(playback)} samples, the block {len(block)}")
        if self.first_frame is None:
            silent = self._skip_silence(block)
            block, playback = block[silent:], None if playback is None else playback[silent:]
        played = None if playback is None and not self._speaker else self._played(block, playback)
        heard = self._microphone.process(block)
        self._frames += len(block)
        if not len(heard) and not self._stages.tracker.events:  # as after most small blocks
            return []
        for start in range(0, len(heard), HOP_SAMPLES):
            hop = heard[start : start + HOP_SAMPLES]
            if played is not None:
                self._echo = self._echo or _echo_canceller()
                hop = self._echo.step(hop, played[start : start + HOP_SAMPLES])
            self._step(hop)
        return self._stages.tracker.drain() if self._stages.tracker.events else []

    def release(self) -> list[NoteEvent]:
        """`flush`, in the engine's own records."""
        now_s = self._frames / self._sample_rate
        self._stages.tracker.silence(now_s)
        self._stages.filter.silence(now_s)
        self._stages.expression.silence()
        return self._stages.tracker.drain()

    def update(self, **settings: Any) -> None:
        """Change the constructor's settings, but for the rate, from the next hop on.

        A new preset, range, bend or expression ends every note. If one is refused, none changes.
        """
        options = self._options.changed(settings, among=NOTE_SETTINGS)
        if settings.keys() & {"preset", "pitch_range", "bend", "expression"}:
            now_s, old_range = self._frames / self._sample_rate, self._options.pitch_range
            stages = _Stages(
                options, self._tuner, now_s, new_range=options.pitch_range != old_range
            )
            stages.tracker.take_over(self._stages.tracker, now_s)
            stages.estimator.talk_log_odds[:] = self._stages.estimator.talk_log_odds
            self._stages = stages
        self._options = options
        self._configure()

    def _configure(self) -> None:
        options = self._options
        self._tuner.fix(options.tuning)
        chance = self._stages.settings.talk_probability
        self._talk_log_odds = math.inf if options.speech else math.log(chance / (1 - chance))
        self._stages.filter.configure(options.sensitivity, _EXTRA_PATIENCE_S[options.response])

    def _skip_silence(self, block: Floats) -> int:
        """Return how many zeros lead `block`, and start the hops at the sound after them.

        A doubtful note can go either way as the hops shift. Counting them from the first sound
        gives a recording the same notes in a file, on a DAW track and through a port.
        """
        sounding = np.flatnonzero(block)
        silent = int(sounding[0]) if len(sounding) else len(block)
        self._frames += silent
        if len(sounding):
            self.first_frame = self._frames
            self._zero_s = self._frames / self._sample_rate - self._microphone.delay_s
            self._stages.filter.silence(self._zero_s)  # nothing was sure in the skipped time
        return silent

    def _played(self, block: Floats, playback: Floats | None) -> Floats:
        self._speaker = self._speaker or self._microphone.silent_twin()
        return self._speaker.process(np.zeros_like(block) if playback is None else playback)

    def _estimate(self, hop: Floats) -> None:
        estimator = self._stages.estimator
        self._hops += 1
        estimator.step(hop, self._tuner.ratio)
        least = self._talk_log_odds - _TALK_HYSTERESIS_LOG_ODDS * self._talking
        self._talking = estimator.talk_log_odds.item() > least

    def _step(self, hop: Floats) -> None:
        self._estimate(hop)
        stages, now_s = self._stages, self._zero_s + self._hops * HOP_S
        if stages.settings.bridge_dropouts and stages.dropouts.ends_in(hop):
            stages.filter.bridge(now_s)
        estimator = stages.estimator
        changes = stages.filter.step(
            estimator.evidence, estimator.front_end.reference_db, now_s, self._talking
        )
        events = stages.tracker.events
        earlier = len(events)
        stages.tracker.step(changes, now_s - stages.window_s, now_s)
        if self._options.expression:
            events[earlier:] = stages.expression.step(
                events[earlier:], now_s, self._tuner.semitones
            )
