"""What a source of chords tells the band about the music ahead."""

import math
from typing import NamedTuple

from chordwire.music.chords import NO_CHORD, Chord


class Cue(NamedTuple):
    """Fill in only what is known, and not what is guessed: the band commits itself to it.

    Beats count as `BeatPosition.beat` does. Sections go by the chart's names, such as "Chorus 2".
    """

    next_chord: Chord = NO_CHORD
    change_beat: float = math.inf  # when `next_chord` comes
    section: str = ""
    section_beat: float | None = None  # when this section began, which phrases are counted from
    next_section: str = ""
    next_section_beat: float = math.inf
    start_beat: float | None = None  # the song's first downbeat, up to which the drummer counts
    end_beat: float = math.inf  # where its last bar ends


NO_CUE = Cue()
