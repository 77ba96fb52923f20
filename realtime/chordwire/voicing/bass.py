"""Bass lines: roots and fifths, a boogie, a walk, and the note that leads to the next chord."""

import random
from collections import deque
from collections.abc import Iterable

from chordwire.music.chords import NO_CHORD, Chord

# From the open E string. Roots stay from G1 to A2, where small speakers can still suggest them.
RANGE = range(28, 53)
ROOTS = range(31, 46)
HOME = 38
# The last few chords spell out the scale, whatever the mode.
SCALE_CHORDS = 8
# A line of roots leaves the root for the next chord this often.
APPROACH_CHANCE = 0.7
# What a walking line pays for each interval, in semitones. It never stands still.
_MOVE_COSTS = {1: 0.2, 2: 0.0, 3: 0.4, 4: 0.5, 5: 0.9, 7: 1.4}
_LEAP_COST = 4.0
_TURN_COST = 0.5
_RETURN_COST = 1.2  # for going back to the last note but one
_UNRESOLVED_COST = 2.0  # for a leap from a passing note
_PASSING_COST = 0.3
_CHROMATIC_COST = 0.6
_STRAY_COST = 0.2  # for each semitone out of reach of the goal
_WHIM = 0.8


class Bassist:
    """Chooses each note from the last two. `chord` is the one that the last note was for."""

    def __init__(self, rng: random.Random) -> None:
        self.chord = NO_CHORD
        self._rng = rng
        self._chords: deque[Chord] = deque(maxlen=SCALE_CHORDS)
        self._last = self._before = self._root = HOME
        self._count = 0  # of notes under this chord

    def note(
        self, role: str, chord: Chord, coming: Chord, notes_left: int, is_strong: bool
    ) -> int | None:
        """Return the note for one of the bass's voices, or None for a pickup that leads nowhere.

        `notes_left` more come before the chord `coming`, which is `NO_CHORD` unless it is near.
        """
        leads = coming != NO_CHORD and not notes_left and bass_of(coming) != bass_of(chord)
        if chord != self.chord:
            self.chord, self._count = chord, 0
            self._chords.appendleft(chord)
            roots = RANGE[:-12] if role == "boogie" else ROOTS  # which climbs an octave
            self._root = _nearest(bass_of(chord), self._last, roots)
            note = _nearest(bass_of(chord), self._last, RANGE) if role == "walk" else self._root
        elif role == "walk":
            note = self._walk(coming, notes_left, is_strong)
        elif leads and not is_strong and (role == "pickup" or self._rng.random() < APPROACH_CHANCE):
            note = self._approach(coming)
        elif role == "pickup":
            return None
        else:
            note = self._figure(role)
        self._before, self._last = self._last, note
        self._count += 1
        return note

    def _figure(self, role: str) -> int:
        root, steps = self._root, self.chord.intervals
        if role == "octave":
            return root + 12 if root + 12 in RANGE else root
        if bass_of(self.chord) != self.chord.root:  # a written bass note is there to be held
            return root
        fifth = next((step for step in (7, 6, 8) if step in steps), 12)
        if role == "boogie":
            sixth = 9 if 4 in steps and fifth == 7 else 11 if 11 in steps else 10
            sixth = fifth if fifth != 7 else sixth
            top = 10 if 10 in steps and sixth == 9 else 12
            line = (0, steps[1], fifth, sixth, top, sixth, fifth, steps[1])
            return root + line[self._count % len(line)]
        if role == "fifth" or (role == "alternate" and self._count % 2):
            return root + fifth - 12 if root + fifth - 12 in ROOTS else root + fifth
        return root

    def _approach(self, coming: Chord) -> int:
        """A step of the scale from the next bass note, or else the chord's nearest tone."""
        goal, scale = _nearest(bass_of(coming), self._last, ROOTS), self._scale(coming)
        steps = [goal + step for step in (-2, -1, 1, 2) if (goal + step) % 12 in scale]
        if steps := [note for note in steps if note != self._last]:
            return min(steps, key=lambda note: abs(note - self._last))
        tones = [n for n in RANGE if n % 12 in self.chord.pitch_classes and n != goal]
        return min(tones, key=lambda note: abs(note - goal))

    def _walk(self, coming: Chord, notes_left: int, is_strong: bool) -> int:
        """Chord tones on strong beats and steps between them, heading for the next bass note."""
        tones, scale = self.chord.pitch_classes, self._scale(coming)
        goal = HOME if coming == NO_CHORD else _nearest(bass_of(coming), self._last, ROOTS)
        reach = 7 if coming == NO_CHORD else 2 + 3 * notes_left

        def cost(note: int) -> float:
            move, is_tone = note - self._last, note % 12 in tones
            total = _MOVE_COSTS.get(abs(move), _LEAP_COST) + _WHIM * self._rng.random()
            total += _TURN_COST * (move * (self._last - self._before) < 0)
            total += _UNRESOLVED_COST * (abs(move) > 2 and self._last % 12 not in tones)
            total += _RETURN_COST * (note == self._before)
            total += 0 if is_tone else _PASSING_COST if note % 12 in scale else _CHROMATIC_COST
            return total + _STRAY_COST * max(abs(note - goal) - reach, 0)

        if coming != NO_CHORD and not notes_left:
            notes = [goal - 1, goal + 1, *(n for n in (goal - 2, goal + 2) if n % 12 in scale)]
        else:
            # A passing note is reached by step, and followed by a chord tone.
            may_pass = not is_strong and self._last % 12 in tones
            steps = [n for n in RANGE if may_pass and abs(n - self._last) <= 2 and n % 12 in scale]
            notes = steps + [n for n in RANGE if n % 12 in tones and abs(n - self._last) <= 12]
        return min((note for note in notes if note != self._last), key=cost)

    def _scale(self, coming: Chord) -> set[int]:
        """The chord's tones, and those of its neighbours that do not contradict them."""
        scale, root = set(self.chord.pitch_classes), self.chord.root or 0
        # The two sizes of a second, a third, a sixth and a seventh, and the fourth's two.
        rivals = {1: 2, 2: 1, 3: 4, 4: 3, 5: 6, 6: 5, 8: 9, 9: 8, 10: 11, 11: 10}
        for chord in (coming, *self._chords):
            for tone in chord.pitch_classes:
                step = (tone - root) % 12
                if step not in rivals or (root + rivals[step]) % 12 not in scale:
                    scale.add(tone)
        return scale


def bass_of(chord: Chord) -> int | None:
    """Return the pitch class of the chord's bass note."""
    return chord.root if chord.bass is None else chord.bass


def _nearest(pitch_class: int | None, near: int, among: Iterable[int]) -> int:
    return min((n for n in among if n % 12 == pitch_class), key=lambda n: abs(n - near))
