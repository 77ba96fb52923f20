"""Files of one note each, named by number or note name, as sample libraries have them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from chordwire.music.names import note_name, parse_note
from chordwire.music.pitch import HIGHEST_PITCH, LOWEST_PITCH
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.spectrum.measures import LEVEL_FRAME_S, levels_db
from chordwire_training.instrument.clip import Clip
from chordwire_training.single_note import judge_note

# A piano's lowest strings ring for half a minute. What there is to learn is over much sooner.
_LONGEST_FILE_S = 45.0
_JUDGED_S = 8.0
_KEPT_S = 2.5
_LEAD_IN_S = 0.1
_SHORTEST_S = 0.15
# A note starts at a seventh of its peak, which is clear of the room, and ends 35 dB down.
_START_SHARE = 1 / 7
_END_DB = 35.0
_FADE_SAMPLES = ANALYSIS_RATE_HZ // 20

# Two files could share a mistake; three that are most of a folder share a convention.
_FEWEST_FOR_A_SHIFT = 3
# The ends of a well-tuned piano are stretched by up to 35 cents.
_DETUNED_SEMITONES = 0.35
_ANOTHER_NOTE_SEMITONES = 0.7
# Less than this is lost in the width of a bin.
LEAST_RETUNING_SEMITONES = 0.15

# In "Fs3", s stands for a sharp. "A0v12" is a note and a velocity layer.
_NAME = re.compile(r"(?<![a-z])([a-g])[ _-]?(#|♯|sharp|s|♭|flat|b)?[ _]?(-1|\d)(?!\d)", re.I)
_ACCIDENTALS = {"s": "#", "sharp": "#", "flat": "b"}

_PHRASE_NOTES = 60
_PHRASE_NOTE_S = (0.2, 0.7)
_PHRASE_GAINS_DB = (-26, -14)


class Candidate(NamedTuple):
    """A file that holds one steady pitch, and the MIDI numbers that its name may stand for."""

    take: Clip
    named: list[int]
    heard: float


def named_pitches(stem: str) -> list[int]:
    """Return what a name such as "60", "F#3" or "upright_Eb2_loud" may mean, likeliest first."""
    stem, pitches = unicodedata.normalize("NFC", stem), []
    for letter, accidental, octave in _NAME.findall(stem):
        with suppress(ValueError):
            sign = _ACCIDENTALS.get(accidental.lower(), accidental.lower())
            pitches.append(parse_note(f"{letter}{sign}{octave}"))
    numbers = (int(digits) for digits in re.findall(r"(?<!\d)\d{2,3}(?!\d)", stem))
    return pitches + [number for number in numbers if LOWEST_PITCH <= number <= HIGHEST_PITCH]


def candidate(take: Clip, stem: str) -> Candidate | None:
    """Return `take` as a single note if it is named as one and sounds like one."""
    named = named_pitches(stem)
    if not named or take.duration_s > _LONGEST_FILE_S:
        return None
    sizes = np.abs(take.audio - take.audio.mean())
    onset_s = np.argmax(sizes > _START_SHARE * sizes.max()) / ANALYSIS_RATE_HZ
    sound = take.part(onset_s, onset_s + _JUDGED_S)
    if sound.duration_s < _SHORTEST_S:
        return None
    heard = judge_note(sound.audio, ANALYSIS_RATE_HZ, near=min(named)).pitch
    if heard is None:
        return None
    note = sound.part(0, _KEPT_S).audio.copy()
    note[-_FADE_SAMPLES:] *= np.linspace(1, 0, _FADE_SAMPLES)
    levels = levels_db(note, ANALYSIS_RATE_HZ)
    length_s = (np.flatnonzero(levels > levels.max() - _END_DB)[-1] + 1) * LEVEL_FRAME_S
    before = take.part(onset_s - _LEAD_IN_S, onset_s).audio
    before = np.pad(before, (max(round(_LEAD_IN_S * ANALYSIS_RATE_HZ) - len(before), 0), 0))
    notes = np.array([[_LEAD_IN_S, _LEAD_IN_S + length_s, named[0], 0]])
    return Candidate(Clip(take.name, np.r_[before, note], notes, single=True), named, heard)


def settle(candidates: Sequence[Candidate], folder: str, tell: Callable[[str], None]) -> list[Clip]:
    """Label and tune one folder's notes. One that is not what its name says loses its label."""
    gaps = [min((each.heard - pitch for pitch in each.named), key=abs) for each in candidates]
    # The circular mean, since an instrument 50 cents out is as near one key as the next.
    tuning = float(np.angle(np.exp(2j * np.pi * np.array(gaps)).sum()) / (2 * np.pi))
    shift, sharing = Counter(round(gap - tuning) for gap in gaps).most_common(1)[0]
    if sharing < max(_FEWEST_FOR_A_SHIFT, len(gaps) / 2):
        shift, tuning = 0, 0.0
    if shift:
        tell(f"{folder}: the notes sound {interval(shift)} than named: they are learned as heard")
    if abs(tuning) < LEAST_RETUNING_SEMITONES:
        tuning = 0.0
    else:
        tell(f"{folder}: detuned, {detuning(tuning)}: retuned for learning")
    takes = []
    for take, named, heard in candidates:
        pitch = min((each + shift for each in named), key=lambda each: abs(heard - each))
        error = heard - pitch - tuning
        if abs(error) > _ANOTHER_NOTE_SEMITONES:
            tell(
                f"{take.name}: it sounds as {note_name(round(heard))}, not {note_name(pitch)}: "
                "used without its name"
            )
            takes.append(Clip(take.name, take.audio))
            continue
        if detuned := abs(error) > _DETUNED_SEMITONES:
            tell(f"{take.name}: detuned, {detuning(error)}: retuned for learning")
        take.notes[:, 2] = pitch
        takes.append(take.lowered(tuning + error * detuned))
    return takes


def interval(semitones: int) -> str:
    """Return words such as "2 semitones lower"."""
    size = {1: "a semitone", 12: "an octave"}.get(abs(semitones), f"{abs(semitones)} semitones")
    return f"{size} {'higher' if semitones > 0 else 'lower'}"


def detuning(semitones: float) -> str:
    """Return words such as "40 cents flat"."""
    return f"{abs(100 * semitones):.0f} cents {'sharp' if semitones > 0 else 'flat'}"


def phrase(rng: Generator, singles: Sequence[Clip], *, one_note: bool) -> Clip:
    """Play single notes at random, as a test: alone, nearly any preset would get them all."""
    audio = np.zeros(round((_PHRASE_NOTES + 2) * _PHRASE_NOTE_S[1] * ANALYSIS_RATE_HZ), np.float32)
    notes, free_s, now_s = [], dict[float, float](), _LEAD_IN_S
    for index in rng.integers(len(singles), size=_PHRASE_NOTES):
        onset_s, offset_s, pitch, _ = singles[index].notes[0]
        length_s = min(rng.uniform(*_PHRASE_NOTE_S), offset_s - onset_s)
        sound = singles[index].part(onset_s, onset_s + length_s).audio.copy()
        sound[-_FADE_SAMPLES:] *= np.linspace(1, 0, len(sound[-_FADE_SAMPLES:]))
        sound *= 10 ** (rng.uniform(*_PHRASE_GAINS_DB) / 20) / np.abs(sound).max()
        now_s = max(now_s, free_s.get(pitch, 0))
        audio[round(now_s * ANALYSIS_RATE_HZ) :][: len(sound)] += sound
        notes.append((now_s, now_s + length_s, pitch, 0))
        free_s[pitch] = now_s + length_s
        now_s += length_s if one_note else rng.choice([0, 0.5, 1]) * length_s
    return Clip("single notes", audio, np.array(notes)).part(0, max(free_s.values()) + 0.5)
