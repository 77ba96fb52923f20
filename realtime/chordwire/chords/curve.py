"""What a sung note's pitch curve says of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chordwire.chords.frames import MelodyNote

# A voice slides into a note, so its pitch owes this much to the second half of its curve.
LATER_SHARE = 0.6
# A voice that stays this near a pitch is holding it.
STEADY_SEMITONES = 0.35
_MOMENTS = np.linspace(0.02, 0.98, 36)
_PAST_SCOOP, _SECOND_HALF = 12, 18


class Curve(NamedTuple):
    """The default is that of a note with no bends."""

    late_semitones: float = 0.0  # to add to the note's settled pitch
    wobble_semitones: float = 0.0  # the spread, once past the scoop
    steady_share: float = 1.0  # of the note's length


FLAT = Curve()


def read_curve(note: MelodyNote, bends: Sequence[tuple[float, float]]) -> Curve:
    """Describe `note` by its `bends`, as times and pitches. The first holds from the onset."""
    if len(bends) < 2:
        return FLAT
    times_s, pitches = np.array(bends).T
    moments_s = note.onset + _MOMENTS * (note.offset - note.onset)
    curve = pitches[np.searchsorted(times_s[1:], moments_s, "right")]
    later = np.sort(curve[_SECOND_HALF:])
    pitch = float(later[len(later) // 2] + later[len(later) // 2 - 1]) / 2
    return Curve(
        LATER_SHARE * (pitch - note.pitch),
        float(curve[_PAST_SCOOP:].std()),
        np.count_nonzero(abs(curve - pitch) < STEADY_SEMITONES) / len(curve),
    )
