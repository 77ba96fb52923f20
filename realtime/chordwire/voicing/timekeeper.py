"""The drummer's own time, which leans towards a singer's beat and never jumps with it."""

import math
from typing import NamedTuple

from chordwire.music.position import BeatPosition

# Drums join a beat that is this sure, and stay with it down to the lower figure. The tracker
# is too sure of which eighth is the beat, so the first figure is high.
SURE_CONFIDENCE, DOUBTFUL_CONFIDENCE = 0.92, 0.5


class Trust(NamedTuple):
    """How the drummer takes a beat that moves with the singer."""

    sure_beats: float  # heard before joining
    doubtful_beats: float  # played on through, before leaving
    new_bar_line_beats: float  # for which it must insist on one, since that costs an odd bar
    # Further off than these, it is another reading of the melody, and no drift of this one.
    same_place_beats: float
    same_tempo_ratio: float
    catch_up_beats: float  # in which a gap is closed
    most_bend_per_beat: float  # of the tempo


# Listeners notice a change of about 2 % from one beat to the next.
BY_EAR = Trust(4.0, 4.0, 8.0, 0.2, 0.1, 4.0, 0.015)
# Who knows the song knows where the singer is, so there is no guess to wait out.
BY_SONG = Trust(0.0, 0.5, 0.0, 0.4, 0.3, 2.0, 0.04)


class Timekeeper:
    """A phase-locked loop with a limit on how fast its tempo may change."""

    def __init__(self) -> None:
        self.beats_behind = 0  # the whole beats by which the clock counts higher
        self._own: BeatPosition | None = None
        self._time_s = 0.0
        self._sure_beats = self._doubtful_beats = self._displaced_beats = 0.0

    def step(
        self, now_s: float, position: BeatPosition, trust: Trust | None, *, coast: bool = False
    ) -> BeatPosition | None:
        """Return the beat to play to, if there is one.

        With no `trust` the beat is given, and is taken as it is. With `coast`, no doubt ends it.
        """
        elapsed_s, self._time_s = now_s - self._time_s, now_s
        if trust is None:
            self._own, self.beats_behind = None, 0
            return position if position.playing else None
        if self._own is None:
            if position.playing and position.confidence >= SURE_CONFIDENCE:
                self._own, self.beats_behind = position, 0
                self._sure_beats = self._doubtful_beats = self._displaced_beats = 0.0
            return None if trust.sure_beats else self._own
        own, beats = self._own.after(elapsed_s), elapsed_s * self._own.bpm / 60
        is_locked = self._sure_beats >= trust.sure_beats
        if _agrees(own, position, trust, DOUBTFUL_CONFIDENCE if is_locked else SURE_CONFIDENCE):
            self._sure_beats, self._doubtful_beats = self._sure_beats + beats, 0.0
            self._own = self._lean(own, position, trust, beats, is_locked)
        else:
            self._doubtful_beats += 0 if coast else beats
            self._own = own if is_locked and self._doubtful_beats < trust.doubtful_beats else None
        return self._own if is_locked else None

    def _lean(
        self, own: BeatPosition, heard: BeatPosition, trust: Trust, beats: float, is_locked: bool
    ) -> BeatPosition:
        behind = round(heard.beat - own.beat)
        wanted_bpm = heard.bpm * (1 + (heard.beat - own.beat - behind) / trust.catch_up_beats)
        most = own.bpm * trust.most_bend_per_beat * beats
        own = own._replace(bpm=min(max(wanted_bpm, own.bpm - most), own.bpm + most))
        is_displaced = behind % own.beats_per_bar or heard.beats_per_bar != own.beats_per_bar
        self._displaced_beats = self._displaced_beats + beats if is_displaced else 0.0
        if self._displaced_beats >= trust.new_bar_line_beats or not is_locked:
            own, behind = heard._replace(beat=own.beat + behind, bpm=own.bpm), 0
        self.beats_behind = behind
        return own


def _agrees(own: BeatPosition, heard: BeatPosition, trust: Trust, least_confidence: float) -> bool:
    return (
        heard.playing
        and heard.confidence >= least_confidence
        and abs(math.remainder(heard.beat - own.beat, 1)) < trust.same_place_beats
        and abs(heard.bpm / own.bpm - 1) < trust.same_tempo_ratio
    )
