"""What the screen remembers between frames: meter ballistics, recent chords and the roll's notes.

Its clock is the engine's, so the same frames always give the same picture.
"""

import math
from collections import deque

from chordwire.live.needle import Needle
from chordwire.live.protocol import Frame, Snapshot, Stroke
from chordwire.music.chords import parse_harte
from chordwire.music.keys import Key, note_with_octave
from chordwire.settings import Settings

FLOOR_DB = -60.0

# A peak programme meter falls by 20 dB in about 1.7 s.
_FALL_DB_PER_S = 12.0
# Converters stop a hair short of full scale.
_CLIPPING_PEAK = 0.99
# Long enough for a player to look up from the instrument.
_ALARM_S = 2.0
_RECENT_CHORDS = 16
# Fills a roll 320 columns wide, even with a fast piano part and its accompaniment.
_ROLL_MEMORY_S = 40.0
_ROLL_MEMORY_NOTES = 2048


class View:
    """The state that the panels draw."""

    def __init__(self) -> None:
        self.snapshot = Snapshot(settings=Settings().model_dump(mode="json"))
        self.key: Key | None = None
        self.level_db = FLOOR_DB
        self.needle = Needle()
        self.recent_chords: deque[str] = deque(maxlen=_RECENT_CHORDS)
        self.sounding: list[Stroke] = []
        self.ended: deque[Stroke] = deque(maxlen=_ROLL_MEMORY_NOTES)
        self.stalled = False
        self._clipped_s = self._dropped_s = -math.inf

    def take(self, frame: Frame) -> None:
        """Move on to `frame`."""
        before, now = self.snapshot, frame.snapshot
        elapsed_s = max(now.time_s - before.time_s, 0.0)
        self.snapshot = now
        self.key = now.key
        peak_db = 20 * math.log10(now.peak) if now.peak > 0 else FLOOR_DB
        self.level_db = min(max(peak_db, self.level_db - _FALL_DB_PER_S * elapsed_s, FLOOR_DB), 0)
        if now.peak >= _CLIPPING_PEAK:
            self._clipped_s = now.time_s
        if now.dropouts > before.dropouts:
            self._dropped_s = now.time_s
        # A change of key spells the same chord anew.
        if before.chord != "N" and parse_harte(before.chord) != parse_harte(now.chord):
            self.recent_chords.append(before.chord)
        self.needle.follow(now)
        self.sounding = [stroke for stroke in frame.strokes if stroke.end_s is None]
        self.ended.extend(stroke for stroke in frame.strokes if stroke.end_s is not None)
        while self.ended and (self.ended[0].end_s or 0) < now.time_s - _ROLL_MEMORY_S:
            self.ended.popleft()

    @property
    def clipping(self) -> bool:
        return self.snapshot.time_s - self._clipped_s < _ALARM_S

    @property
    def dropping_out(self) -> bool:
        return self.snapshot.time_s - self._dropped_s < _ALARM_S

    @property
    def has_song(self) -> bool:
        return bool(self.snapshot.status.get("chart") and self.snapshot.status.get("song"))

    def is_played(self, stroke: Stroke) -> bool:
        """Tell the player's notes from the accompaniment."""
        return stroke.channel not in self.snapshot.accompaniment_channels

    def symbol(self, harte: str) -> str:
        """Return a chord's name on a chart in the present key."""
        return parse_harte(harte).symbol_in(self.key)

    def note_name(self, note: int) -> str:
        """Return a MIDI note's name in the present key; 60 is C4."""
        return note_with_octave(note, self.key)
