"""One bar of a groove: which figures are played, with which ornaments, and where a fill goes."""

import itertools
import math
import random
from collections.abc import Iterator
from typing import NamedTuple

from chordwire.music.parts import BASS, CHORDS, DRUMS, Part
from chordwire.voicing.groove import FILL_BEATS, Cell, Figure, Groove
from chordwire.voicing.patterns import Pattern

PHRASE_BARS = 4
# Every second phrase ends in a fill, and this share of the others.
SMALL_FILL_CHANCE = 0.4
# Hands move no faster than this, and a swung note is no shorter (Friberg and Sundström, 2002).
SHORTEST_STEP_S = 0.095
# How far, in figures, the choice strays from the one that suits the intensity.
FIGURE_SPREAD = 0.7
# At full intensity ornaments are this much likelier.
ORNAMENT_SWING = 0.6
# A drummer goes to the ride above the one, and to the side stick below the other.
RIDE_INTENSITY, SIDE_STICK_INTENSITY = 0.45, -0.55
# Strokes that a pattern spells out stray as little as the tightest that were learned.
_WRITTEN = Cell(1.0, 0.0, 3.0, 0.0, 0.002, 0.0)
_GIVES_WAY = {"hat": "open-hat", "ghost": "snare"}  # to another stroke of the same hand
_CYMBALS = ("hat", "open-hat", "ride")


class Hit(NamedTuple):
    """A stroke on `beat`, to be played `late_s` after it."""

    beat: float
    part: Part
    voice: str
    velocity: float
    length_beats: float = 0.0
    late_s: float = 0.0


class Bar(NamedTuple):
    """`number` counts from the start of the section. `closes` says that it is the last of one."""

    start_beat: float
    beats: int
    beat_s: float
    number: int
    intensity: float
    closes: bool = False


class Arranger:
    """Draws bars from `rng`, and keeps to the same figures for two phrases, as players do."""

    def __init__(self, pattern: Pattern, groove: Groove, rng: random.Random) -> None:
        self.pattern, self.groove, self._rng = pattern, groove, rng
        self._chosen_for: float | None = None  # the intensity
        self._drums = self._chords = 0

    def hits(self, bar: Bar) -> list[Hit]:
        """Return everything that is played in `bar`."""
        groove, opens = self.groove, bar.number % (2 * PHRASE_BARS) == 0
        has_moved = self._chosen_for is None or abs(bar.intensity - self._chosen_for) > 0.5
        if opens or self._chosen_for is None or (has_moved and bar.number % PHRASE_BARS == 0):
            self._chosen_for = bar.intensity
            self._drums = self._choose(len(groove.drums), bar.intensity)
            self._chords = self._choose(len(groove.chords), bar.intensity)
        if groove.settings.improvised:
            self._drums = self._rng.randrange(len(groove.drums))
            self._chords = self._rng.randrange(len(groove.chords))
        drums = self._play(groove.drums[self._drums], DRUMS, bar)
        drums = [hit._replace(voice=_on_kit(hit.voice, self._chosen_for)) for hit in drums]
        if opens and (bar.number or bar.intensity > 0):
            drums = [h for h in drums if h.beat > bar.start_beat or h.voice not in _CYMBALS]
            drums.append(Hit(bar.start_beat, DRUMS, "crash", self.accent))
        if fill := self.fill(bar, self._fill_beats(bar)):
            drums = [h for h in drums if h.beat < fill[0].beat or h.voice == "pedal-hat"] + fill
        return [
            *drums,
            *self._play(groove.bass[self._drums], BASS, bar),
            *self._play(groove.chords[self._chords], CHORDS, bar),
        ]

    @property
    def accent(self) -> float:
        """The velocity of the groove's hardest stroke."""
        return max(cell.velocity for beat in self.groove.drums[0] for _, _, cell in beat)

    def fill(self, bar: Bar, beats: int) -> list[Hit]:
        """Return a fill for the last `beats` of `bar`. It leaves the downbeat to the groove."""
        beats = min(beats, bar.beats - 1)
        if beats <= 0:
            return []
        figure = self._rng.choice(self.groove.fills)[-beats:]
        return list(self._strike([()] * (bar.beats - beats) + list(figure), DRUMS, bar))

    def _fill_beats(self, bar: Bar) -> int:
        phrases, rest = divmod(bar.number + 1, PHRASE_BARS)
        if bar.closes:
            return FILL_BEATS
        if rest:
            return 0
        if phrases % 2:
            return int(self._rng.random() < SMALL_FILL_CHANCE)
        return FILL_BEATS if bar.intensity > RIDE_INTENSITY else 1

    def _choose(self, count: int, intensity: float) -> int:
        suited = (1 + intensity) / 2 * (count - 1)
        return min(max(round(self._rng.gauss(suited, FIGURE_SPREAD)), 0), count - 1)

    def _play(self, figure: Figure, part: Part, bar: Bar) -> list[Hit]:
        """Play `figure`, unless the pattern has strokes of its own for `part`."""
        strokes = [stroke for stroke in self.pattern.strokes if stroke.part == part]
        if not strokes:
            return list(self._strike([figure[beat] for beat in self._order(bar)], part, bar))
        # A short pattern starts afresh in each bar; a long one runs across bar lines.
        cycle = self.pattern.beats or bar.beats
        before = bar.number % math.ceil(cycle / bar.beats) * bar.beats
        hits = []
        for stroke in (stroke for stroke in strokes if stroke.beat < cycle):
            cell = _WRITTEN._replace(velocity=stroke.velocity, length_beats=stroke.length)
            beat = (stroke.beat - before) % cycle
            while beat < bar.beats:
                hits.append(
                    self._hit(bar.start_beat + beat, part, stroke.play, cell, self._deviation())
                )
                beat += cycle
        return hits

    def _order(self, bar: Bar) -> list[int]:
        """Return the beat of the figure for each beat of `bar`, whatever the two metres."""
        own = self.groove.settings.beats_per_bar
        cycle = own * self.groove.settings.bars
        if own % bar.beats == 0 or bar.beats % own == 0:
            return [(bar.number * bar.beats + beat) % cycle for beat in range(bar.beats)]
        # An odd bar still begins and ends as the groove's does, so the backbeat leads to the one.
        whole, rest = divmod(bar.beats, own)
        if rest == 1:
            return [*range(own)] * (whole - 1) + [*range(own - 1), own - 2, own - 1]
        return [*range(own)] * whole + [0, *range(own - rest + 1, own)]

    def _strike(self, figure: Figure, part: Part, bar: Bar) -> Iterator[Hit]:
        steps = self.groove.settings.steps_per_beat
        is_fast = bar.beat_s / steps < SHORTEST_STEP_S
        eagerness = 1 + ORNAMENT_SWING * bar.intensity
        for beat, cells in enumerate(figure):
            for place, choices in itertools.groupby(cells, lambda choice: choice[0]):
                if is_fast and round(place * steps) % 2:
                    continue
                if is_fast and place > 0.5:
                    place = max(1 - SHORTEST_STEP_S / bar.beat_s, 0.5)
                # The limbs of one player are early or late together.
                slip = self._deviation()
                struck = self._draw({voice: cell for _, voice, cell in choices}, part, eagerness)
                for voice, cell in struck.items():
                    yield self._hit(bar.start_beat + beat + place, part, voice, cell, slip)

    def _draw(self, cells: dict[str, Cell], part: Part, eagerness: float) -> dict[str, Cell]:
        """Return those of one step's `cells` that are played."""
        chances = {v: c.chance * eagerness if c.chance < 1 else 1.0 for v, c in cells.items()}
        if part == DRUMS:
            struck = [voice for voice, chance in chances.items() if self._rng.random() < chance]
            return {voice: cells[voice] for voice in struck if _GIVES_WAY.get(voice) not in struck}
        draw = self._rng.random()  # the others play one thing at a time
        for voice in sorted(chances, key=chances.__getitem__, reverse=True):
            if (draw := draw - chances[voice]) < 0:
                return {voice: cells[voice]}
        return {}

    def _hit(self, beat: float, part: Part, voice: str, cell: Cell, slip: float) -> Hit:
        velocity = cell.velocity + cell.velocity_spread * self._deviation()
        late_s = cell.late_s + cell.late_spread_s * slip
        return Hit(beat, part, voice, velocity, cell.length_beats, late_s)

    def _deviation(self) -> float:
        """A normal deviate without the tails, which would be heard as mistakes."""
        return min(max(self._rng.gauss(), -1.5), 1.5)


def _on_kit(voice: str, intensity: float) -> str:
    if voice == "hat" and intensity > RIDE_INTENSITY:
        return "ride"
    return "side-stick" if voice == "snare" and intensity < SIDE_STICK_INTENSITY else voice
