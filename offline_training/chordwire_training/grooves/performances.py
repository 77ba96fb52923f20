"""Strokes, read from the Groove MIDI Dataset, GuitarSet and POP909."""

import csv
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chordwire.files.midi import read_midi
from chordwire.song.sheets import midi_parser
from chordwire.song.sheets.midi_keys import MidiNote
from chordwire.voicing.groove import LEGATO_BEATS

# The pads of the Roland TD-11 that the drummers played.
_PADS = {
    "kick": (36,),
    "snare": (38, 40),
    "side-stick": (37,),
    "hat": (42, 22),
    "open-hat": (46, 26),
    "pedal-hat": (44,),
    "ride": (51, 59, 53),
    "crash": (49, 55, 57, 52),
    "high-tom": (48, 50),
    "mid-tom": (45, 47),
    "floor-tom": (43, 58),
}
# Pads and players differ in weight, so velocities are shares of a take's accents on that drum.
_ACCENT_PERCENTILE = 90
_LOUDEST_GHOST = 0.6
# A beater that bounces strikes again within this time.
_BOUNCE_S = 0.1
# Strings or keys that start within this time are one stroke.
_STRUM_S = 0.07
# A stroke that ends this near the next one was not meant to be detached.
_LEGATO_GAP_QUARTERS = 0.15
# GuitarSet has no velocities, but a harder strum takes in more strings.
_STRUM_VELOCITY, _VELOCITY_PER_STRING = 48, 5
_HIGHEST_BASS = 50


class Stroke(NamedTuple):
    quarters: float
    voice: str
    velocity: float
    length_quarters: float = 0.0


class Performance(NamedTuple):
    """One player's strokes from a downbeat on. `label` holds the style and the metre."""

    label: str
    bpm: float
    strokes: list[Stroke]
    strum_s: float = 0.0


def read_drummers(folder: Path) -> Iterator[Performance]:
    """Yield the takes of the Groove MIDI Dataset, labelled like "rock/indie beat 4-4"."""
    voices = {pad: voice for voice, pads in _PADS.items() for pad in pads}
    for row in csv.DictReader((folder / "info.csv").read_text("utf-8").splitlines()):
        ticks, _, messages, _ = midi_parser.parse_midi((folder / row["midi_filename"]).read_bytes())
        hits = [
            Stroke(tick / ticks, voices[message.note], message.velocity)
            for tick, _, message in messages
            if message.type == "note_on" and message.velocity
        ]
        strokes, bounce = [], _BOUNCE_S * float(row["bpm"]) / 60
        for voice in _PADS:
            own = [hit for hit in hits if hit.voice == voice]
            if voice == "kick":
                own[1:] = [b for a, b in pairwise(own) if b.quarters - a.quarters > bounce]
            for stroke in _levelled(own):
                is_ghost = voice == "snare" and stroke.velocity < _LOUDEST_GHOST
                strokes.append(stroke._replace(voice="ghost") if is_ghost else stroke)
        label = f"{row['style']} {row['beat_type']} {row['time_signature']}"
        yield Performance(label, float(row["bpm"]), strokes)


def read_guitarists(folder: Path) -> Iterator[Performance]:
    """Yield GuitarSet's comping, labelled like "guitar BN2"."""
    for path in sorted(folder.glob("*_comp.mid")):
        score = read_midi(path)
        style, bpm = path.stem.split("_")[1].split("-")[0], score.tempos[0][1]
        strums = [notes for notes in _together(score.notes) if len(notes) >= 2]
        strokes = [
            _stroke(notes, "chord", _STRUM_VELOCITY + _VELOCITY_PER_STRING * len(notes))
            for notes in strums
        ]
        gaps_s = [np.ptp([n.onset_s for n in notes]) / (len(notes) - 1) for notes in strums]
        strokes = _joined(_levelled(strokes))
        yield Performance(f"guitar {style}", bpm, strokes, float(np.median(gaps_s or 0)))


def read_pianists(arrangements: Sequence[Path], sheets: Path) -> Iterator[Performance]:
    """Yield POP909's accompaniments, without their melodies, as "blocks", "broken" and "left"."""
    for path in arrangements:
        score, sheet = read_midi(path), read_midi(sheets / path.name)
        sung = {
            (note.pitch, round(note.onset_quarters * 2))
            for note in sheet.notes
            if sheet.track_names[note.track] == "melody"
        }
        piano = min(note.track for note in score.notes)
        changes = np.unique([n.onset_quarters for n in score.notes if n.track != piano])
        places = np.bincount(np.rint(changes * 4).astype(int) % 16, minlength=16)
        if places[0] < len(changes) / 2:  # the file's bar lines are not the music's, or not 4/4
            continue
        notes = [
            note
            for note in score.notes
            if note.track == piano and (note.pitch, round(note.onset_quarters * 2)) not in sung
        ]
        for label, strokes in _hands(notes, changes).items():
            # The files have the keys but not the pedal, under which these players hold each chord.
            held = [stroke._replace(length_quarters=LEGATO_BEATS) for stroke in _levelled(strokes)]
            yield Performance(label, score.tempos[0][1], held)


def _hands(notes: Sequence[MidiNote], changes: NDArray[np.float64]) -> dict[str, list[Stroke]]:
    """Read a pianist three ways: block chords, a broken chord's steps, and the bass note."""
    hands: dict[str, list[Stroke]] = {"blocks": [], "broken": [], "left": []}
    bass, chord = 0, -1
    for group in _together(notes):
        velocity = float(np.mean([note.velocity for note in group]))
        present = int(changes.searchsorted(group[0].onset_quarters + _LEGATO_GAP_QUARTERS))
        if is_new := present != chord:
            bass, chord = _lowest(group), present
        if _lowest(group) == bass <= _HIGHEST_BASS:
            hands["left"].append(_stroke(group, "root", velocity))
        if sum(note.pitch > _HIGHEST_BASS for note in group) >= 2:
            hands["blocks"].append(_stroke(group, "chord", velocity))
        above = _lowest(group) - bass
        voice = "low" if above <= 7 else "middle" if above <= 12 else "high"
        hands["broken"].append(_stroke(group, "chord" if is_new else voice, velocity))
    return hands


def _together(notes: Sequence[MidiNote]) -> list[list[MidiNote]]:
    groups: list[list[MidiNote]] = []
    for note in notes:
        if groups and note.onset_s - groups[-1][0].onset_s < _STRUM_S:
            groups[-1].append(note)
        else:
            groups.append([note])
    return groups


def _lowest(notes: Sequence[MidiNote]) -> int:
    return min(note.pitch for note in notes)


def _stroke(notes: Sequence[MidiNote], voice: str, velocity: float) -> Stroke:
    start, end = np.median([(n.onset_quarters, n.offset_quarters) for n in notes], axis=0)
    return Stroke(start, voice, velocity, end - start)


def _levelled(strokes: Sequence[Stroke]) -> list[Stroke]:
    if not strokes:
        return []
    gain = 1 / np.percentile([stroke.velocity for stroke in strokes], _ACCENT_PERCENTILE)
    return [stroke._replace(velocity=stroke.velocity * gain) for stroke in strokes]


def _joined(strokes: Sequence[Stroke]) -> list[Stroke]:
    """Mark the strokes that last until the next, so that they do so in any other figure too."""
    return [
        stroke._replace(length_quarters=LEGATO_BEATS)
        if after.quarters - stroke.quarters - stroke.length_quarters < _LEGATO_GAP_QUARTERS
        else stroke
        for stroke, after in pairwise(strokes)
    ]
