"""The bars that are being played, once or round and round, and what lies ahead in them."""

import bisect
import math
import re

from chordwire.errors import ChordwireError
from chordwire.music.chords import NO_CHORD, Chord
from chordwire.music.song import Song

WHOLE_SONG = "all"
_RANGE = re.compile(r"(\d{1,6})(?: *(?:[-\u2013:,]|\.\.|to) *(\d{1,6}))?")


def loop_bars(song: Song, text: str) -> tuple[int, int]:
    """Read "5-12", a section's name or "all". Return the first bar and the one after, from 0."""
    wanted, count = text.strip().casefold(), len(song.bars)
    if wanted == WHOLE_SONG:
        return 0, count
    if found := _RANGE.fullmatch(wanted):
        first, last = int(found[1]), int(found[2] or found[1])
        if 1 <= first <= last <= count:
            return first - 1, last
    for index, section in enumerate(song.sections):
        if section.name and section.name.casefold() == wanted:
            return section.bar, next((s.bar for s in song.sections[index + 1 :] if s.name), count)
    names = dict.fromkeys(section.name for section in song.sections if section.name)
    raise ChordwireError(
        f"cannot loop {text!r}: give bars within 1-{count}, or {', '.join([*names, WHOLE_SONG])}"
    )


class Passage:
    """Answers by the song's beat. What comes after a loop's end is counted on past it."""

    def __init__(self, song: Song, loop: str | None) -> None:
        self.song = song
        self.loop = None if loop is None else loop_bars(song, loop)
        first, last = self.loop or (0, len(song.bars))
        self.first, self.last = song.bar_lines[first], song.bar_lines[last]
        self._changes = self._chord_changes()
        self._change_beats = [beat for beat, _ in self._changes]
        sections = {song.bar_lines[section.bar]: section.name for section in song.sections}
        opening = [name for beat, name in sections.items() if beat <= self.first]
        self._sections = [
            (self.first, opening[-1] if opening else ""),
            *((beat, name) for beat, name in sections.items() if self.first < beat < self.last),
        ]
        self._section_beats = [beat for beat, _ in self._sections]

    @property
    def cycle(self) -> float:
        """The beats from one time through to the next. A pickup may fit into the last bar."""
        song = self.song
        if self.loop or not len(song.melody) or len(song.bars) < 2:
            return self.last - self.first
        room = song.end - song.melody[-1, :2].sum()
        pickup = song.bar_lines[1] - song.melody[0, 0]
        return song.end - song.bar_lines[1] * bool(song.melody[0, 0] > 0 and 0 < pickup <= room)

    @property
    def has_melody(self) -> bool:
        starts = self.song.melody[:, 0]
        return bool(((starts >= self.first) & (starts < self.last)).any())

    @property
    def has_open_bars(self) -> bool:
        return any(chord is None for _, chord in self._changes)

    @property
    def opening_chord(self) -> Chord:
        return next((chord for _, chord in self._changes if chord and chord.intervals), NO_CHORD)

    def wrapped(self, beat: float) -> float:
        """Bring a beat past a loop's end back into it."""
        if self.loop and beat >= self.last:
            return self.first + (beat - self.first) % (self.last - self.first)
        return beat

    def chord(self, beat: float) -> Chord | None:
        """Return the chord at `beat`, or None where a chart leaves it open."""
        return self._changes[max(bisect.bisect_right(self._change_beats, beat) - 1, 0)][1]

    def chord_start(self, beat: float) -> float:
        return self._change_beats[max(bisect.bisect_right(self._change_beats, beat) - 1, 0)]

    def next_chord(self, beat: float) -> tuple[float, Chord | None]:
        """Return when the chord next changes, and to what."""
        index = bisect.bisect_right(self._change_beats, beat)
        if index < len(self._changes):
            return self._changes[index]
        return (self.last, self._changes[0][1]) if self.loop else (math.inf, None)

    def section(self, beat: float) -> tuple[float, str]:
        """Return when the section at `beat` began, and its name."""
        return self._sections[max(bisect.bisect_right(self._section_beats, beat) - 1, 0)]

    def next_section(self, beat: float) -> tuple[float, str]:
        index = max(bisect.bisect_right(self._section_beats, beat), 1)
        if index < len(self._sections):
            return self._sections[index]
        return (self.last, self._sections[0][1]) if self.loop else (math.inf, "")

    def _chord_changes(self) -> list[tuple[float, Chord | None]]:
        """Under a melody the last chord holds through a gap, and a pickup has none."""
        song, holds = self.song, bool(len(self.song.melody))
        edges = {self.first, *(span.start for span in song.chords)}
        if not holds:
            edges |= {round(span.start + span.length, 6) for span in song.chords}
        changes: list[tuple[float, Chord | None]] = []
        for beat in sorted(edge for edge in edges if self.first <= edge < self.last):
            chord = song.chord_at(beat + 1e-4) or (NO_CHORD if holds else None)
            if not changes or chord != changes[-1][1]:
                changes.append((beat, chord))
        return changes
