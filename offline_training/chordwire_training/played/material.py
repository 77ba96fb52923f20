"""Labelled playing: people's comping, solos and piano parts, and every chord from the book."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from chordwire.chords.played.model import QUALITIES, STATES
from chordwire.files.midi import read_midi
from chordwire.kernel import Doubles, Flags
from chordwire.music.chords import Chord, parse_harte
from chordwire.music.note import Note, NoteEvent, in_order
from chordwire.music.parts import MELODY

_ALL = [chord for row in STATES for chord in row]
_BY_TONES = {
    (frozenset(chord.pitch_classes), chord.root if chord.bass is None else chord.bass): chord
    for chord in _ALL
}
# An annotation that fewer of the notes agree with has slipped off the music.
_LEAST_AGREEMENT = 0.72
# Where a transcriber's false notes lie above or below a true one.
_GHOST_SEMITONES = (12, 12, 12, 19, 19, 24, -12, 7, 1, -1)
# A note that ends this near an onset was cut off by it.
_CUT_S = 0.06
# Under D3, a note's partials hide among those of the chord above it.
_HARD_TO_HEAR_BELOW = 50
_OPEN_STRINGS = (40, 45, 50, 55, 59, 64)
_MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)


class Playing(NamedTuple):
    """Notes as rows of onset, offset and pitch; and chords as their starts, and states allowed."""

    notes: Doubles
    starts_s: Doubles
    allowed: Flags  # [chord, root, quality]; none for a single line, all where it is unknown

    @property
    def is_line(self) -> bool:
        return not self.allowed.any()


def _allowed(chord: Chord | None, *, exact: bool) -> Flags:
    """A lead sheet gives the root and the third, and leaves the rest to the player."""
    if chord is None or chord.root is None:
        return np.ones((12, len(QUALITIES)), bool)
    if exact:
        return np.array([[state == chord for state in row] for row in STATES])
    third = {3, 4} & set(chord.intervals)
    return np.array(
        [[s.root == chord.root and third <= set(s.intervals) for s in row] for row in STATES]
    )


def _line(notes: Doubles) -> Playing:
    return Playing(notes, np.zeros(1), np.zeros((1, 12, len(QUALITIES)), bool))


def _read(path: Path) -> tuple[Doubles, Flags]:
    """Return a MIDI file's notes, and which are in its last track, where chords are annotated."""
    rows = np.array([(n.onset_s, n.offset_s, n.pitch, n.track) for n in read_midi(path).notes])
    return rows[:, :3], rows[:, 3] == rows[:, 3].max()


def guitar_take(path: Path) -> Playing:
    """Read a GuitarSet performance, with the sheet that its player was given."""
    notes = _read(path)[0]
    if "solo" in path.stem:
        return _line(notes)
    rows = list(csv.reader(path.with_suffix(".chords.csv").read_text("utf-8").splitlines()))[1:]
    allowed = [_allowed(parse_harte(name), exact=False) for *_, name in rows]
    return Playing(notes, np.array([float(row[0]) for row in rows]), np.array(allowed))


def piano_part(path: Path) -> Playing | None:
    """Read a POP909-CL arrangement, unless its chords do not fit it."""
    rows, is_chord = _read(path)
    notes, blocks = rows[~is_chord], rows[is_chord]
    if not len(notes):
        return None
    starts_s, first = np.unique(blocks[:, 0], return_index=True)
    tones = [block.astype(int) for block in np.split(blocks[:, 2], first[1:])]
    classes = [frozenset((block % 12).tolist()) for block in tones]
    over = np.maximum(np.searchsorted(starts_s, notes[:, 0] + 0.05) - 1, 0)
    fits = [pitch % 12 in classes[at] for pitch, at in zip(notes[:, 2], over, strict=True)]
    if np.mean(fits) < _LEAST_AGREEMENT:
        return None
    chords = [_BY_TONES.get((c, t.min() % 12)) for c, t in zip(classes, tones, strict=True)]
    masks = {chord: _allowed(chord, exact=True) for chord in set(chords)}
    return Playing(notes, starts_s, np.array([masks[chord] for chord in chords]))


def melody(path: Path, rng: Generator) -> Playing:
    """Read a lead sheet's tune, in any octave or in two, with some notes left ringing."""
    rows, is_chord = _read(path)
    notes = rows[~is_chord]
    notes[:, 1] += rng.exponential(rng.choice([0.001, 0.03, 0.15]), len(notes))
    notes[:, 2] += 12 * rng.integers(-2, 1)
    if rng.random() < 0.3:
        notes = np.vstack([notes, notes - (0, 0, 12 * int(rng.integers(1, 3)))])
    return _line(notes)


def left_ringing(solo: Playing, rng: Generator) -> Playing:
    """A microphone hears strings ring on past the ends that a pickup gives them."""
    notes = solo.notes.copy()
    rings = rng.random(len(notes)) < 0.4
    notes[:, 1] += rng.uniform(0, 0.06) + rings * rng.exponential(rng.uniform(0, 0.8), len(notes))
    return solo._replace(notes=notes)


def _voicing(chord: Chord, rng: Generator, *, guitar: bool) -> list[int]:
    tones = chord.pitch_classes
    bass = tones[0] if chord.bass is None else chord.bass
    if guitar:
        lowest = 40 + (bass - 40) % 12
        # Each string takes the first chord tone under the hand that is still missing, or else any.
        fret, notes = int(rng.integers(0, 4)), [lowest]
        for string in (s for s in _OPEN_STRINGS if s + fret > lowest + 1):
            near = [n for n in range(string + fret - 1, string + fret + 5) if n % 12 in tones]
            missing = [n for n in near if n % 12 not in {note % 12 for note in notes}]
            notes += (missing or near)[:1]
    else:
        lowest = int(rng.choice([33, 40, 48, 55]))
        lowest += (bass - lowest) % 12
        # A low bass is the left hand's, and the right hand has the whole chord.
        floor = max(lowest + 1, int(rng.integers(48, 64)) * (lowest < 48))
        notes = [lowest, *(floor + (t - floor) % 12 for t in tones if t != bass or lowest < 48)]
    notes += [60 + tone for tone in tones if tone not in {note % 12 for note in notes}]
    return sorted(set(notes))


def from_the_book(rng: Generator, chords: int = 40) -> Playing:
    """Return chords of every quality, mostly of one key, strummed, struck or broken."""
    tonic, guitar, step_s = rng.integers(12), rng.random() < 0.5, rng.uniform(0.2, 0.9)
    broken, scale = rng.random() < 0.25, {(tonic + step) % 12 for step in _MAJOR_SCALE}
    odds = np.array([0.15 ** len(set(chord.pitch_classes) - scale) for chord in _ALL])
    odds *= [
        (0.2 + 0.8 * (c.bass is None)) * (1 + 3 * (c.kind in ("major", "minor"))) for c in _ALL
    ]
    chosen = [_ALL[index] for index in rng.choice(len(_ALL), chords, p=odds / odds.sum())]
    notes, starts_s, time_s = [], [], 0.0
    for chord in chosen:
        starts_s.append(time_s)
        voicing = _voicing(chord, rng, guitar=guitar)
        if broken:
            end_s = time_s + step_s / 2 * (count := int(rng.choice([4, 6, 8])))
            order = [voicing[0], *np.resize(voicing[1:], count - 1)]
            notes += [(time_s + step_s / 2 * at, end_s, pitch) for at, pitch in enumerate(order)]
            time_s = end_s
            continue
        for stroke in range(rng.choice([1, 1, 2, 4, 6])):
            # An upstroke catches only the top strings.
            struck = voicing[:1:-1] if guitar and stroke % 2 and len(voicing) > 4 else voicing
            gap_s, end_s = rng.uniform(0, 0.018 if guitar else 0.004), time_s + step_s * 0.95
            notes += [(time_s + gap_s * at, end_s, pitch) for at, pitch in enumerate(struck)]
            time_s += step_s
    allowed = np.array([_allowed(chord, exact=True) for chord in chosen])
    return Playing(np.array(notes), np.array(starts_s), allowed)


def misheard(notes: Doubles, rng: Generator, share: float) -> Doubles:
    """Lose, add and shift notes as a transcriber does. `share` of them are lost."""
    ghosts = notes[rng.random(len(notes)) < share / 2]
    ghosts[:, 2] += rng.choice(_GHOST_SEMITONES, len(ghosts))
    ghosts[:, 1] = np.minimum(ghosts[:, 1], ghosts[:, 0] + rng.exponential(0.3, len(ghosts)))
    # A strum that cuts a ringing note off can pass for that note struck again.
    onsets_s = np.sort(notes[:, 0])
    cuts_s = onsets_s[np.minimum(np.searchsorted(onsets_s, notes[:, 1] - _CUT_S), len(notes) - 1)]
    again = (abs(cuts_s - notes[:, 1]) < _CUT_S) & (rng.random(len(notes)) < share)
    restruck = np.column_stack([cuts_s, cuts_s + rng.uniform(0.05, 0.4), notes[:, 2]])[again]
    is_kept = rng.random(len(notes)) >= share * np.where(
        notes[:, 2] < _HARD_TO_HEAR_BELOW, 1.8, 0.9
    )
    heard = np.vstack([notes[is_kept], ghosts, restruck])
    heard[:, 0] += rng.normal(0, 0.04 * share, len(heard))
    if rng.random() < 0.5:  # the pedal is not always heard, or passed on
        heard[:, 1] = np.minimum(heard[:, 1], heard[:, 0] + rng.exponential(1.0, len(heard)))
    heard[:, 1] = np.maximum(heard[:, 1] + rng.uniform(0, 0.05), heard[:, 0] + 0.03)
    return heard


def events_of(notes: Sequence[Sequence[float]]) -> list[NoteEvent]:
    """Return rows of onset, offset and pitch as the engine's records."""
    records = [(Note(MELODY, round(pitch), 80), on_s, off_s) for on_s, off_s, pitch in notes]
    return in_order([e for note, on_s, off_s in records for e in (note.on(on_s), note.off(off_s))])
