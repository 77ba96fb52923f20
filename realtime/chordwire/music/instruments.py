"""What a file calls each family of presets, and the General MIDI program that plays it."""

from typing import NamedTuple

from chordwire.music.parts import BASS, CHORDS, MELODY

# In place of a preset's name, for a whole recording: whichever suits it.
ANY_PRESET = "auto"
# A strum's strings follow each other this closely.
STRUM_S = 0.04


class Family(NamedTuple):
    name: str
    program: int  # counted from 0
    one_note: bool = True
    staves: int = 1
    sounds_lower: bool = False  # than written, by an octave
    spread_s: float = STRUM_S  # between the notes of one chord


FAMILIES = {
    "voice": Family("Voice", 53),
    "solo": Family("Solo", 40),  # a violin, which no notation program transposes
    "bass": Family("Bass", 33, sounds_lower=True),
    "guitar": Family("Guitar", 25, one_note=False, sounds_lower=True),
    "piano": Family("Piano", 0, one_note=False, staves=2),
    # Players come in less together than fingers do, and their notes are slow to speak.
    "ensemble": Family("Ensemble", 48, one_note=False, staves=2, spread_s=0.085),
}

# For a pattern that names no sounds: the electric piano that plays it here, and a fingered bass.
BAND_PROGRAMS = {CHORDS: 4, BASS: 33}


def programs_by_channel(family: str) -> dict[int, int]:
    """Return the program of each part's usual channel, with the melody from `family`."""
    programs = {MELODY: FAMILIES[family].program} | BAND_PROGRAMS
    return {part.channel: program for part, program in programs.items()}
