"""Play a recording to a transcriber as a sound card would, and collect the notes that it sends."""

import bisect
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.signal import resample_poly

from chordwire.kernel import Floats
from chordwire.music.midi import WHEEL_STEPS
from chordwire.music.pitch import BEND_RANGE_SEMITONES
from chordwire.output.events import Event

# A common low-latency setting of an audio interface.
CARD_RATE_HZ = 48_000
CARD_BLOCK_SAMPLES = 128
# Quicker, where only the notes matter and not their delay.
LONG_BLOCK_SAMPLES = CARD_RATE_HZ // 4

_SEMITONES_PER_BEND_STEP = BEND_RANGE_SEMITONES / WHEEL_STEPS
# Odd, so that the median is a bend that was really sent.
_BEND_READINGS = 15


class Listener(Protocol):
    """A transcriber made for `CARD_RATE_HZ`."""

    def process(self, block: Floats, /) -> list[Event]: ...

    def flush(self) -> list[Event]: ...


class HeardNote(NamedTuple):
    """A note as it was sent. Pitches are MIDI numbers."""

    onset_s: float
    offset_s: float
    pitch: float
    velocity: int
    sent_s: float  # the end of the block that returned the note-on
    bent_pitch: float  # what a synth plays: the note plus its median bend
    settled_pitch: float  # what a file holds: the note-off's pitch, rounded


@dataclass(frozen=True)
class Hearing:
    """What a transcriber made of one recording, and its CPU seconds per second of audio."""

    notes: list[HeardNote]
    cpu: float


def hear(
    transcriber: Listener, audio: Floats, rate: int, *, block_samples: int = CARD_BLOCK_SAMPLES
) -> Hearing:
    """Feed `audio` block by block, so that the transcriber cannot look ahead.

    Longer blocks give the same notes sooner, but blur the delays and the bends.
    """
    samples = resample_poly(audio, CARD_RATE_HZ, rate).astype(np.float32)
    started_s = time.process_time()
    sent = list(_stream(transcriber, samples, block_samples))
    cpu_s = time.process_time() - started_s
    return Hearing(_pair_notes(sent), cpu_s * CARD_RATE_HZ / max(len(samples), 1))


def _stream(
    transcriber: Listener, samples: Floats, block_samples: int
) -> Iterator[tuple[float, Event]]:
    for start in range(0, len(samples), block_samples):
        for event in transcriber.process(samples[start : start + block_samples]):
            yield min(start + block_samples, len(samples)) / CARD_RATE_HZ, event
    for event in transcriber.flush():
        yield len(samples) / CARD_RATE_HZ, event


def _pair_notes(sent: list[tuple[float, Event]]) -> list[HeardNote]:
    bend_times_s, bends = [-np.inf], [0.0]
    sounding: dict[int, tuple[float, Event]] = {}
    notes = []
    for now_s, event in sent:
        message = event.message
        if message.type == "pitchwheel":
            bend_times_s.append(now_s)
            bends.append(message.pitch * _SEMITONES_PER_BEND_STEP)
        elif message.type == "note_on" and message.velocity:
            sounding[message.note] = (now_s, event)
        elif message.type in ("note_on", "note_off"):
            sent_s, start = sounding.pop(message.note)
            moments_s = np.linspace(sent_s, now_s, _BEND_READINGS, endpoint=False).tolist()
            readings = sorted(bends[bisect.bisect(bend_times_s, at_s) - 1] for at_s in moments_s)
            notes.append(
                HeardNote(
                    onset_s=start.time,
                    offset_s=event.time,
                    pitch=message.note,
                    velocity=start.message.velocity,
                    sent_s=sent_s,
                    bent_pitch=message.note + readings[_BEND_READINGS // 2],
                    settled_pitch=message.note if event.pitch is None else round(event.pitch),
                )
            )
    return sorted(notes)
