"""Which instrument a part of a MIDI file is for, by its program and by how it is played."""

from collections.abc import Sequence

import numpy as np

from chordwire.files.midi import MidiScore
from chordwire.music.instruments import FAMILIES
from chordwire.output.settle import PlayedNote

# General MIDI's groups of eight programs. The pianos' is where every file starts, and says nothing.
_GROUPS = {3: "guitar", 4: "bass", 5: "solo", 7: "solo", 8: "solo", 9: "solo"}
_OUR_OWN = {family.program: name for name, family in FAMILIES.items() if family.program}
# A line played legato overlaps itself by less than this.
_CHORDAL_NOTES_AT_ONCE = 1.3


def family_of(notes: Sequence[PlayedNote], score: MidiScore) -> str:
    """Return the family of `notes`, a part of `score` in order of onset."""
    first = notes[0].onset_s, notes[0].note
    channel = next(note.channel for note in score.notes if (note.onset_s, note.pitch) == first)
    program = score.programs.get(channel, 0)
    family = _OUR_OWN.get(program) or _GROUPS.get(program // 8, "voice")
    return "piano" if FAMILIES[family].one_note and _is_chordal(notes) else family


def _is_chordal(notes: Sequence[PlayedNote]) -> bool:
    onsets_s, offsets_s = np.array([(note.onset_s, note.offset_s) for note in notes]).T
    reached_s = np.maximum.accumulate(offsets_s)
    rests_s = (onsets_s[1:] - reached_s[:-1]).clip(0).sum()
    sounding_s = reached_s[-1] - onsets_s[0] - rests_s
    return bool((offsets_s - onsets_s).sum() > _CHORDAL_NOTES_AT_ONCE * sounding_s)
