"""One clock for every source of the beat."""

import math

from chordwire.beat.lead import Lead
from chordwire.beat.pulse import LEAD_S
from chordwire.beat.tap import Taps
from chordwire.beat.tracker import BeatTracker
from chordwire.music.position import BeatPosition

COMMON_TIME = 4
# The feel follows the last ten or so notes between beats.
FEEL_MEMORY = 0.9
# Half the distance between a half and a third of a beat.
FEEL_TOLERANCE_BEATS = 1 / 12
# About four notes in a row on thirds of a beat: one triplet does not make a shuffle.
SWUNG_FEEL = 0.3


class BeatClock:
    """Where we are in the bar, at any time on the input's clock.

    With `bpm`, time 0 is a downbeat. Without it the beat is tracked from the notes given to `hear`,
    until `sync` or `tap` sets it. Call everything from one thread.
    """

    def __init__(self, bpm: float | None = None, beats_per_bar: int | None = None) -> None:
        self._beats_per_bar = beats_per_bar
        self._tracker = BeatTracker(beats_per_bar)
        self._taps, self._lead = Taps(), Lead()
        self._feel = 0.0
        self._anchor: BeatPosition | None = None
        self._anchor_s = 0.0
        if bpm is not None:
            self.sync(0.0, 0.0, bpm, True)

    @property
    def tracking(self) -> bool:
        """Whether the melody sets the beat, and not a given tempo, a host or taps."""
        return self._anchor is None

    @property
    def free_time(self) -> float:
        """The probability that the singer keeps to no beat. A given one is always kept to."""
        return self._tracker.free_time if self.tracking else 0.0

    @property
    def is_steady(self) -> bool:
        """Whether the beat is given, or a pulse that the singer more likely keeps to than not."""
        return not self.tracking or (self._tracker.is_steady and self.free_time < 0.5)

    @property
    def lead_s(self) -> float:
        """How long before their beats the singer's notes start."""
        if self.tracking:
            return LEAD_S * self._tracker.is_steady
        return self._lead.seconds

    def hear(self, onset_s: float, pitch: float, now_s: float | None = None) -> None:
        """Take the start of a melody note, which was reported at `now_s`."""
        if self._anchor is None:
            self._tracker.hear(onset_s, pitch, onset_s if now_s is None else now_s)
            return
        self._lead.hear(self.position(onset_s), pitch)
        place = self.position(onset_s + self.lead_s).beat % 1
        if abs(place - 1 / 2) < FEEL_TOLERANCE_BEATS:
            self._feel = FEEL_MEMORY * self._feel - (1 - FEEL_MEMORY)
        elif abs(place - 2 / 3) < FEEL_TOLERANCE_BEATS * 2 / 3:  # a sixteenth lies just beyond
            self._feel = FEEL_MEMORY * self._feel + (1 - FEEL_MEMORY)
        self._anchor = self._anchor._replace(swung=self._feel > SWUNG_FEEL)

    def release(self, offset_s: float) -> None:
        """Take the end of a melody note."""
        self._tracker.release(offset_s)

    def sync(self, time: float, beat: float, bpm: float, playing: bool) -> None:
        """Say that a host is at `beat` at `time`. A stopped host's position stands still."""
        if math.isfinite(time + beat + bpm) and bpm > 0:
            beats_per_bar = self._beats_per_bar or COMMON_TIME
            swung = self._feel > SWUNG_FEEL
            self._anchor = BeatPosition(beat, beats_per_bar, bpm, 1.0, playing, swung)
            self._anchor_s = time

    def tap(self, time: float) -> None:
        """Take a tap on a beat. The first of a series is a downbeat; the second sets the tempo."""
        if tapped := self._taps.add(time):
            self.sync(time, *tapped, True)

    def update(self, now_s: float, *, bpm: float | None, beats_per_bar: int | None) -> None:
        """Change tempo and metre without a jump in the beat. With no `bpm`, track the melody."""
        present = self.position(now_s)
        if beats_per_bar != self._beats_per_bar:
            self._beats_per_bar = beats_per_bar
            self._tracker = BeatTracker(beats_per_bar)
        if bpm is None:
            self._anchor = None
        else:
            self.sync(now_s, present.beat, bpm, True)

    def position(self, now_s: float) -> BeatPosition:
        """Return the position at `now_s`. A tracked beat jumps when a note changes its reading."""
        if self._anchor is None:
            return self._tracker.position(now_s)
        return self._anchor.after(now_s - self._anchor_s) if self._anchor.playing else self._anchor

    def readings(self, now_s: float) -> list[BeatPosition]:
        """Return `position` and, for a tracked beat, the rival readings of the melody."""
        return self._tracker.readings(now_s) if self._anchor is None else [self.position(now_s)]
