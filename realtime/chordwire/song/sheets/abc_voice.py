"""One voice of an ABC tune, growing bar by bar as its tokens arrive."""

from dataclasses import dataclass, field, replace

from chordwire.errors import ChordwireError
from chordwire.music.chords import Chord
from chordwire.music.keys import Key
from chordwire.music.meter import Meter
from chordwire.song.sheets.bars import Bar, WrittenNote
from chordwire.song.sheets.piece import COMMON_TIME, DEFAULT_VELOCITY

# Signs that close a passage. Written between two bar lines, they belong to the bar before.
_CLOSING_MARKS = {"da capo", "dal segno"}
# So many notes in the time of so many. For the others the meter decides.
_TUPLET_TIMES = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}


@dataclass
class Context:
    """The fields in force. `altered` holds the K: line's own accidentals, by letter."""

    meter: Meter | None = None
    unit_quarters: float | None = None
    sharps: int = 0
    altered: dict[str, int] = field(default_factory=dict)
    key: Key | None = None
    tempo: float | None = None
    accidental_reach: str = "pitch"


class Voice:
    """Collects notes, symbols and signs into bars."""

    def __init__(self) -> None:
        self.label = ""
        self.context = Context()
        self.bars: list[Bar] = []
        self._begun = False
        self._bar = Bar()
        self._offset = 0.0
        self._accidentals: dict[str, int] = {}
        self._tied: dict[str, int] = {}
        self._waiting: list[Chord | None] = []
        self._before_bar_line: list[Chord | None] = []
        self._last_note: tuple[Bar, float, float] | None = None  # its bar, offset and length
        self._next_stretch = 1.0
        self._tuplet = (1.0, 0)  # the ratio, and how many more notes take it
        self._ending_room: int | None = None

    def begin(self, header: Context) -> None:
        """Take over the tune's header, once."""
        if not self._begun:
            self._begun, self.context = True, replace(header)

    @property
    def has_waiting_chord(self) -> bool:
        """Whether the next note already has a symbol."""
        return bool(self._waiting)

    def add_chord(self, chord: Chord | None) -> None:
        """Put a symbol over the next note."""
        self._waiting.append(chord)

    def mark(self, marks: set[str]) -> None:
        """Set signposts such as "segno" on the present bar."""
        self._bar.marks |= marks

    def pitch(self, name: str, sign: str, natural: int, in_key: int) -> int:
        """Return what a note sounds, given the accidentals earlier in its bar or tie."""
        letter, reach = name[0].upper(), self.context.accidental_reach
        scope = name if reach == "octave" else letter
        if sign:
            if reach != "not":
                self._accidentals[scope] = in_key - natural
            return in_key
        alter = self._accidentals.get(scope, self.context.altered.get(letter, in_key - natural))
        return self._tied.get(name, natural + alter)

    def sound(self, heads: list[tuple[int, str, bool]], units: float) -> None:
        """Add notes (pitch, name, whether tied) that last `units` together; none make a rest."""
        context, bar = self.context, self._bar
        if context.unit_quarters is None:
            # The standard's default: sixteenths in bars shorter than 3/4, and otherwise eighths.
            context.unit_quarters = 0.25 if (context.meter or COMMON_TIME).quarters < 3 else 0.5
        ratio, left = self._tuplet
        length = units * context.unit_quarters * self._next_stretch * (ratio if left > 0 else 1)
        self._tuplet, self._next_stretch = (ratio, left - 1), 1.0
        self._place_chords()
        if context.tempo:
            bar.tempos.append((self._offset, context.tempo))
            context.tempo = None
        bar.meter, bar.key = context.meter or COMMON_TIME, context.key
        bar.notes += [
            WrittenNote(self._offset, length, pitch, DEFAULT_VELOCITY, 0, tied)
            for pitch, _, tied in heads
        ]
        self._tied = {name: pitch for pitch, name, tied in heads if tied}
        self._last_note = (bar, self._offset, length)
        self._advance(length)

    def rest_for_bars(self, count: int) -> None:
        """Add a rest of whole bars."""
        for number in range(count):
            if number:
                self.bar_line("|")
            self._place_chords()
            self._bar.meter = self.context.meter or COMMON_TIME
            self._last_note = (self._bar, self._offset, self._bar.meter.quarters)
            self._advance(self._bar.meter.quarters)

    def break_rhythm(self, arrows: str) -> None:
        """Dot the last note and shorten the next (">"), or the reverse ("<")."""
        if self._last_note is None:
            return
        bar, offset, length = self._last_note
        share = (1 - 0.5 ** len(arrows)) * (1 if arrows[0] == ">" else -1)
        for index in range(len(bar.notes) - 1, -1, -1):
            if bar.notes[index].offset != offset:
                break
            bar.notes[index] = bar.notes[index]._replace(length=length * (1 + share))
        if bar is self._bar:
            bar.length -= length if bar.length == self._offset else 0
            self._advance(length * share)
        self._next_stretch, self._last_note = 1 - share, (bar, offset, length * (1 + share))

    def open_tuplet(self, token: str) -> None:
        """Start a tuplet such as "(3" or "(3:2:2"."""
        notes, time, count = (int(n) if n else None for n in [*token[1:].split(":"), "", ""][:3])
        assert notes
        compound = self.context.meter and self.context.meter.compound
        if time is None:
            time = _TUPLET_TIMES.get(notes, 3 if compound else 2)
        if not time:
            raise ChordwireError(f"the tuplet {token} takes no time")
        self._tuplet = (time / notes, count or notes)

    def overlay(self) -> None:
        """Go back to the start of the bar, for a second line on the same staff."""
        self._offset = 0.0

    def open_section(self, letter: str) -> None:
        """Start a lettered part."""
        if not self._bar.length:
            self._bar.opens_section, self._bar.letter = True, letter
            self._bar.endings = frozenset()

    def open_ending(self, passes: frozenset[int]) -> None:
        """Start a numbered ending, in mid-bar if need be."""
        self.bar_line("|")
        self._bar.endings = passes
        self._bar.opens_repeat = False
        # A last ending often has no closing bar line; it is then as long as the one before it.
        earlier = self.bars[-1].endings if self.bars else None
        others = (n for n, bar in enumerate(reversed(self.bars)) if bar.endings != earlier)
        self._ending_room = next(others, None) if earlier and 1 not in passes else None

    def bar_line(self, token: str) -> None:
        """End the bar with a line such as "|", "|]" or ":|:"."""
        if self._bar.length:
            self._before_bar_line += self._waiting
            self._waiting = []
            self.bars.append(self._bar)
            if self._ending_room is not None:
                self._ending_room -= 1
            self._bar = Bar(endings=self._bar.endings if self._ending_room != 0 else frozenset())
            self._offset, self._accidentals = 0.0, {}
        elif self.bars:
            self.bars[-1].marks |= self._bar.marks & _CLOSING_MARKS
            self._bar.marks -= _CLOSING_MARKS
        closing, opening = len(token) - len(token.lstrip(":")), token.endswith(":")
        if closing and self.bars:
            self.bars[-1].plays = 2 if "|" not in token else closing + 1
        if token != "|":
            self._bar.endings = frozenset()
            self._bar.opens_repeat |= opening
            self._bar.opens_section |= not closing

    def finish(self) -> bool:
        """Close the last bar, and say whether the voice holds any."""
        self.bar_line("|")
        self._before_bar_line += self._waiting
        self._waiting = []
        self._crowd_last_note()
        if self.bars:
            self.bars[-1].marks |= self._bar.marks
        return bool(self.bars)

    @staticmethod
    def merged(voices: list["Voice"]) -> list[Bar]:
        """Lay voices over each other, bar by bar. The first one's repeat signs count."""
        bars: list[Bar] = []
        for part, voice in enumerate(voices):
            for index, bar in enumerate(voice.bars):
                bar.notes = [note._replace(part=part) for note in bar.notes]
                if index == len(bars):
                    bars.append(bar)
                    continue
                bars[index].length = max(bars[index].length, bar.length)
                bars[index].notes += bar.notes
                bars[index].chords += bar.chords
                bars[index].marks |= bar.marks
                bars[index].letter = bars[index].letter or bar.letter
        return bars

    def _advance(self, length: float) -> None:
        self._offset += length
        self._bar.length = max(self._bar.length, self._offset)

    def _place_chords(self) -> None:
        """Put the waiting symbols here, and any that stood before the bar line if there is room."""
        if self._waiting:
            self._crowd_last_note()
        self._bar.chords += [(self._offset, c) for c in self._before_bar_line + self._waiting]
        self._before_bar_line, self._waiting = [], []

    def _crowd_last_note(self) -> None:
        if self._last_note:
            bar, offset, _ = self._last_note
            bar.chords += [(offset, chord) for chord in self._before_bar_line]
            self._before_bar_line = []
