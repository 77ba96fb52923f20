"""Who plays a note. Channels, tracks and the mixer all follow this table."""

from typing import NamedTuple

from chordwire.music.pitch import BEND_RANGE_SEMITONES


class Part(NamedTuple):
    """A part's track name, and how it goes out unless the settings say otherwise."""

    name: str
    channel: int  # counted from 0, as mido does
    mpe_channel: int | None = None  # beside the MPE zone; None for a part that plays in it
    bend_range: int = 0  # semitones; 0 for a part that leaves the wheel alone


MELODY = Part("Notes", 0, bend_range=BEND_RANGE_SEMITONES)
CHORDS = Part("Chords", 1, mpe_channel=14)
BASS = Part("Bass", 2, mpe_channel=15)
DRUMS = Part("Drums", 9, mpe_channel=9)

BAND = (CHORDS, BASS, DRUMS)
PARTS = (MELODY, *BAND)
