"""The drummer's own time, which leans towards a tracked beat and never jumps with it."""

import math

from chordwire.music.position import BeatPosition

# Drums join a beat that has been this sure for this long, and leave after this long in doubt.
SURE_CONFIDENCE, SURE_BEATS = 0.85, 4.0
DOUBTFUL_CONFIDENCE, DOUBTFUL_BEATS = 0.5, 4.0
# Further off than this, the tracker has another reading of the melody, and no drift of this one.
SAME_PLACE_BEATS = 0.2
SAME_TEMPO_RATIO = 0.1
# A gap to the singer is closed over this many beats.
CATCH_UP_BEATS = 4.0
# Listeners notice a change of about 2 % from one beat to the next.
MOST_BEND_PER_BEAT = 0.015
# Moving the bar line costs an odd bar, so the tracker must insist on it for this long.
NEW_BAR_LINE_BEATS = 8.0


class Pulse:
    """A phase-locked loop with a limit on how fast its tempo may change."""

    def __init__(self) -> None:
        self.beats_behind = 0  # the whole beats by which the clock counts higher
        self._own: BeatPosition | None = None
        self._time_s = 0.0
        self._sure_beats = self._doubtful_beats = self._displaced_beats = 0.0

    def step(
        self, now_s: float, position: BeatPosition, *, given: bool, coast: bool = False
    ) -> BeatPosition | None:
        """Return the beat to play to, if there is one. With `coast`, doubt does not end it."""
        elapsed_s, self._time_s = now_s - self._time_s, now_s
        if given:
            self._own, self.beats_behind = None, 0
            return position if position.playing else None
        if self._own is None:
            if position.playing and position.confidence >= SURE_CONFIDENCE:
                self._own = position
                self._sure_beats = self._doubtful_beats = self._displaced_beats = 0.0
            return None
        own, beats = self._own.after(elapsed_s), elapsed_s * self._own.bpm / 60
        is_locked = self._sure_beats >= SURE_BEATS
        if _agrees(own, position, DOUBTFUL_CONFIDENCE if is_locked else SURE_CONFIDENCE):
            self._sure_beats, self._doubtful_beats = self._sure_beats + beats, 0.0
            self._own = self._lean(own, position, beats, is_locked)
        else:
            self._doubtful_beats += 0 if coast else beats
            self._own = own if is_locked and self._doubtful_beats < DOUBTFUL_BEATS else None
        return self._own if is_locked else None

    def _lean(
        self, own: BeatPosition, heard: BeatPosition, beats: float, is_locked: bool
    ) -> BeatPosition:
        behind = round(heard.beat - own.beat)
        wanted_bpm = heard.bpm * (1 + (heard.beat - own.beat - behind) / CATCH_UP_BEATS)
        most = own.bpm * MOST_BEND_PER_BEAT * beats
        own = own._replace(bpm=min(max(wanted_bpm, own.bpm - most), own.bpm + most))
        is_displaced = behind % own.beats_per_bar or heard.beats_per_bar != own.beats_per_bar
        self._displaced_beats = self._displaced_beats + beats if is_displaced else 0.0
        if self._displaced_beats > NEW_BAR_LINE_BEATS or not is_locked:
            own, behind = heard._replace(beat=own.beat + behind, bpm=own.bpm), 0
        self.beats_behind = behind
        return own


def _agrees(own: BeatPosition, heard: BeatPosition, least_confidence: float) -> bool:
    return (
        heard.playing
        and heard.confidence >= least_confidence
        and abs(math.remainder(heard.beat - own.beat, 1)) < SAME_PLACE_BEATS
        and abs(heard.bpm / own.bpm - 1) < SAME_TEMPO_RATIO
    )
