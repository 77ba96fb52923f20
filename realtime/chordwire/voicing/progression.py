"""What a band learns from chords that are played to it: the bar line, and which chord is due."""

import math
from collections import deque
from typing import NamedTuple

from chordwire.music.chords import NO_CHORD, Chord
from chordwire.music.cue import Cue
from chordwire.music.position import BeatPosition

# A played chord is named 20 to 120 ms after it is struck.
NAMING_S = 0.07
# A change is on a beat if it is this near.
ON_BEAT_BEATS = 0.25
# The shares of changes that fall on the bar line, and on the middle of a bar of four.
BAR_LINE_SHARE, HALF_BAR_SHARE = 0.6, 0.15
# Before any change, the odds of each metre against a tracked beat that is wrong.
METRE_ODDS = {4: 0.8, 3: 0.1}
# Further back, a small error in the tempo adds up to too much of a beat.
BAR_LINE_CHANGES = 6
# Chords whose lengths differ by less than this share last as many beats.
SAME_LENGTH = 0.1
# Enough for a verse and a chorus.
REMEMBERED_CHANGES = 64


class _Change(NamedTuple):
    time_s: float
    chord: Chord  # as it was last named, since a first strum may lack a note


class Progression:
    """Remembers when the root changed. `beats_per_bar` is the metre, if one was given."""

    def __init__(self) -> None:
        self.beats_per_bar: int | None = None
        self._changes: deque[_Change] = deque(maxlen=REMEMBERED_CHANGES)
        self._read: BeatPosition | None = None
        self._read_s = 0.0
        self._is_read = False  # since the last change
        self._due: _Change | None = None

    def hear(self, chord: Chord, time_s: float) -> None:
        """Take the chord that is being played, at any time. No chord ends the progression."""
        changes = self._changes
        if chord == NO_CHORD:
            changes.clear()
            self._read = self._due = None
        elif not changes or chord.root != changes[-1].chord.root:
            changes.append(_Change(time_s - NAMING_S, chord))
            self._is_read, self._due = False, self._repeat()
        elif chord != changes[-1].chord:
            changes[-1] = changes[-1]._replace(chord=chord)

    def placed(self, now_s: float, tracked: BeatPosition) -> BeatPosition:
        """Return a tracked beat with the bar line that the changes show, if that is surer.

        Even strums give the tracker a beat but no bar.
        """
        if not (self._changes and tracked.playing):
            return tracked
        if not self._is_read or not self._read:
            read, self._is_read = self._read_bar_line(now_s, tracked), True
        else:
            expected = self._read.after(now_s - self._read_s)
            beat = tracked.beat + round(expected.beat - tracked.beat)
            read = expected._replace(beat=beat, bpm=tracked.bpm, swung=tracked.swung)
            if abs(beat - expected.beat) > ON_BEAT_BEATS:  # the tracker has another reading
                read = self._read_bar_line(now_s, tracked)
        self._read, self._read_s = read, now_s
        return read if read.confidence > tracked.confidence else tracked

    def cued(self, cue: Cue, now_s: float, pulse: BeatPosition) -> Cue:
        """Add the chord that came next last time, from its beat until the player has shown it."""
        if not self._due:
            return cue
        beat_s = 60 / pulse.bpm
        beat = round(pulse.beat + (self._due.time_s - now_s) / beat_s)
        # A guess is not walked to or pushed, so it is only cued once it is all but due.
        is_due = -NAMING_S < (pulse.beat - beat) * beat_s < 3 * NAMING_S
        if is_due and beat % pulse.beats_per_bar == 0:
            return cue._replace(next_chord=self._due.chord, change_beat=beat)
        return cue

    def _repeat(self) -> _Change | None:
        """Return the next change, if the last two have been played before, as far apart."""
        changes = list(self._changes)
        roots = [change.chord.root for change in changes]
        for index in reversed(range(1, len(changes) - 1)):
            before, then, after = changes[index - 1 : index + 2]
            ratio = (changes[-1].time_s - changes[-2].time_s) / max(
                then.time_s - before.time_s, 1e-3
            )
            if roots[index - 1 : index + 1] == roots[-2:] and abs(ratio - 1) < SAME_LENGTH:
                return after._replace(time_s=changes[-1].time_s + after.time_s - then.time_s)
        return None

    def _read_bar_line(self, now_s: float, tracked: BeatPosition) -> BeatPosition:
        """Weigh each metre and bar line against changes that fall anywhere."""
        recent = list(self._changes)[-BAR_LINE_CHANGES:]
        beats = [tracked.after(change.time_s - now_s).beat for change in recent]
        metres = (
            {self.beats_per_bar: sum(METRE_ODDS.values())} if self.beats_per_bar else METRE_ODDS
        )
        odds = {
            (bar, first): prior / bar * math.prod(_odds(beat - first, bar) for beat in beats)
            for bar, prior in metres.items()
            for first in range(bar)
        }
        bar, first = max(odds, key=odds.__getitem__)
        confidence = odds[bar, first] / (1 + sum(odds.values()))
        return tracked._replace(beat=tracked.beat - first, beats_per_bar=bar, confidence=confidence)


def _odds(beat: float, bar: int) -> float:
    """Return how much likelier a change is at `beat` in such bars than it is by chance."""
    chance, away = 2 * ON_BEAT_BEATS / bar, abs(math.remainder(beat, bar))
    if away < ON_BEAT_BEATS:
        return BAR_LINE_SHARE / chance
    if bar == 4 and away > bar / 2 - ON_BEAT_BEATS:
        return HALF_BAR_SHARE / chance
    return (1 - BAR_LINE_SHARE - HALF_BAR_SHARE) / (1 - chance)
