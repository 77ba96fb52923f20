"""Stretches of lead sheets as the chord network would hear them from an amateur."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from chordwire.chords import network
from chordwire.chords.frames import ON_BEAT_BEATS, BarPlace, Place, place_of
from chordwire.chords.network import Array
from chordwire.chords.singer import Errors, Intonation
from chordwire.chords.states import degree_chord
from chordwire.kernel import Doubles, Floats
from chordwire.music.keys import Key
from chordwire_training.corpora.sheets import LeadSheet
from chordwire_training.harmonization.singers import sing
from chordwire_training.harmonization.songs import UNLABELLED, beats_of, chord_at, key_at

CROP_BEATS = 64
FEWEST_NOTES = 16
# What the singer recipe measures, rounded, so that a new `voice` preset needs no new network.
ERRORS = Errors(
    spread_semitones=0.22,
    slide_semitone_s=0.06,
    stray=0.06,
    onset_spread_s=0.028,
    lost=0.09,
    lost_repeats=0.18,
    extra=0.04,
)
# A singer's spread of pitch and of time, against those.
LOOSENESS = (0.5, 2.2)
ONSET_LOOSENESS = (1.0, 2.0)
# A singer misses a degree in the same way each time, by this share of their spread.
HABIT_SHARE = 0.6
# What the key filter and the clock leave of a singer's tuning and lead.
TUNING_SPREAD_SEMITONES = 0.13
LEAD_SPREAD_S = 0.035
# In those recordings a note's first pitch is near its last, or else a scoop from below or above.
START_SHARES, START_SEMITONES = (0.6, 0.3, 0.1), np.array([0.0, -1.2, 0.9])
START_SPREAD_SEMITONES = 0.25
# The shares of crops that start with a phrase, whose beat is tracked, and that are heard `ahead`.
OPENING_SHARE, TRACKED_SHARE, AHEAD_SHARE = 0.6, 0.5, 0.2
# A tracked beat is right, or out by these beats, with these odds.
SLIPS_BEATS, SLIP_SHARES = (0, 2, 1, 3, 0.5), (0.6, 0.2, 0.06, 0.06, 0.08)
# After this long with no note the band has stopped, so the chords do not matter.
REST_BEATS = 6
_PHRASE_REST_BEATS = 0.9


class Tune(NamedTuple):
    """A sheet in C major or A minor, with a chord and a number in its bar for each beat."""

    melody: Doubles
    chords: NDArray[np.intp]
    numbers: NDArray[np.intp]
    beats_per_bar: int
    bpm: float | None


class Crop(NamedTuple):
    """`beats` and `openings` are as heard in the right scale, and in a wrong one."""

    beats: Array
    openings: Array
    chords: Array


def tune_of(sheet: LeadSheet) -> Tune | None:
    """Return None for a sheet with too few notes."""
    beats = beats_of(sheet)
    if len(sheet.melody) < 2 * FEWEST_NOTES or not beats:
        return None
    starts, numbers = np.array(beats).T
    keys = [key_at(sheet, start) for start in starts]
    scales = [Key((key.tonic + 3 * key.minor) % 12) for key in keys]
    written = [chord_at(sheet, start + 0.4) for start in starts]
    chords = [
        degree_chord(chord, scale) if chord.intervals else UNLABELLED
        for chord, scale in zip(written, scales, strict=True)
    ]
    melody = sheet.melody.copy()
    beat = np.maximum(np.searchsorted(starts, melody[:, 0], "right") - 1, 0)
    melody[:, 0] += beat - starts[beat]
    melody[:, 2] -= np.array([scale.tonic for scale in scales])[beat]
    return Tune(melody, np.array(chords), numbers.astype(np.intp), sheet.beats_per_bar, sheet.bpm)


def _stretch(tune: Tune, rng: Generator) -> tuple[int, Doubles]:
    """Return a first beat, and the melody from there."""
    onsets, lengths, _ = tune.melody.T
    rests = onsets - np.append(-np.inf, (onsets + lengths)[:-1])
    firsts = np.flatnonzero((rests > _PHRASE_REST_BEATS) | (rng.random() > OPENING_SHARE))
    first = rng.choice(firsts[firsts < len(onsets) - FEWEST_NOTES])
    start = max(int(onsets[first]), 0)
    melody = tune.melody[first:] - (start, 0, 0)
    return start, melody[melody[:, 0] < CROP_BEATS]


def _metres(tune: Tune, start: int, beat_s: float, rng: Generator) -> tuple[Floats, float]:
    """Return each beat's place as the clock has it, and the beats by which the clock is off."""
    size, slip, doubt = tune.beats_per_bar, 0.0, np.zeros((CROP_BEATS, 1))
    if rng.random() < TRACKED_SHARE:
        slip = rng.choice(SLIPS_BEATS, p=SLIP_SHARES)
        # A tracker is unsure at first, and more so where it is wrong.
        settling = np.exp(-np.arange(CROP_BEATS)[:, None] / rng.uniform(4, 24))
        doubt = np.maximum(settling, rng.uniform(0, 0.9 if slip else 0.5)) * (rng.random() < 0.7)
    bar = np.array(
        [
            network.describe_metre(BarPlace(((place_of(number, size), 1.0),), size), beat_s)
            for number in range(size)
        ]
    )
    metres = bar[(tune.numbers.take(start + np.arange(CROP_BEATS), mode="clip") + int(slip)) % size]
    places = metres[:, : len(Place)]
    places += doubt * (bar[:, : len(Place)].mean(axis=0) - places)
    return metres, slip % 1


def crop_of(tune: Tune, rng: Generator) -> Crop:
    """Sing a stretch of `tune`."""
    start, melody = _stretch(tune, rng)
    beat_s = 60 / (tune.bpm or rng.uniform(70, 140)) * rng.uniform(0.85, 1.15)
    looseness = rng.uniform(*LOOSENESS)
    voice = Intonation(
        looseness * ERRORS.spread_semitones,
        min(looseness / 1.5, 1) * ERRORS.slide_semitone_s,
        looseness * ERRORS.stray,
    )
    own = voice._asdict() | {
        "onset_spread_s": rng.uniform(*ONSET_LOOSENESS) * ERRORS.onset_spread_s
    }
    own["spread_semitones"] *= np.sqrt(1 - HABIT_SHARE**2)
    habits = rng.normal(0, HABIT_SHARE * voice.spread_semitones, 12)
    melody[:, 2] += habits[melody[:, 2].astype(int) % 12] + rng.normal(0, TUNING_SPREAD_SEMITONES)
    sung = np.vstack([sing(melody, 60 / beat_s, ERRORS.model_copy(update=own), rng), (1e3, 1e3, 0)])
    metres, slip = _metres(tune, start, beat_s, rng)
    onsets, offsets = (sung[:, :2].T + rng.normal(0, LEAD_SPREAD_S)) / beat_s + slip
    onsets = np.where(abs(onsets - onsets.round()) < ON_BEAT_BEATS, onsets.round(), onsets)
    pitches, lengths_s = sung[:, 2], sung[:, 1] - sung[:, 0]
    steps = np.diff(pitches, prepend=pitches[0]).round()
    # A scale is most often mistaken for its neighbour.
    tonics = np.array([0, rng.choice((5, 7)) if rng.random() < 0.6 else rng.integers(1, 12)])
    notes = network.describe_notes(voice.each_likelihood(pitches, lengths_s), steps, tonics)

    beats = np.arange(CROP_BEATS)
    latest = np.searchsorted(onsets, beats, "right") - 1
    is_heard = (latest >= 0) & (rng.random() > AHEAD_SHARE)
    are_struck = is_heard & (onsets[latest] == beats)
    are_held = is_heard & (offsets[latest] > beats + ON_BEAT_BEATS)
    scoops = rng.exponential(size=CROP_BEATS) * rng.choice(
        START_SEMITONES, CROP_BEATS, p=START_SHARES
    )
    slides = rng.normal(scoops, START_SPREAD_SEMITONES) * are_struck
    likelihoods = voice.each_likelihood(pitches[latest] + slides, (beats - onsets[latest]) * beat_s)
    opening = network.describe_notes(likelihoods, (steps[latest] + slides).round(), tonics)
    opening *= (are_struck | are_held)[:, None]

    chords = np.append(tune.chords, UNLABELLED).take(start + beats, mode="clip")
    chords[(latest < 0) | (beats > offsets[latest] + REST_BEATS)] = UNLABELLED
    return Crop(
        network.describe_beats(notes, onsets, offsets, metres),
        network.describe_openings(opening, are_struck, metres),
        chords,
    )
