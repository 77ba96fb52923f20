"""Polyphonic scores, with chord labels where the file has them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from chordwire.errors import ChordwireError
from chordwire.kernel import Doubles
from chordwire.music.midi import DEFAULT_BPM
from chordwire.music.song import WrittenChord
from chordwire.song.sheets import parts
from chordwire.song.sheets.midi_tracks import played_chords, strikes
from chordwire.song.sheets.piece import Notes, Piece, without_basses
from chordwire.song.sheets.screening import misfit
from chordwire_training.corpora.collection import Collection, Progress, collect

_LABEL_NAMES = re.compile(r"^chords?$", re.I)
# Nobody plays a whole piece in block chords of one velocity; a track of labels does.
_LABEL_BLOCK_SHARE = 0.9
# Training holds a piece's frames in memory. The longest symphonies take an hour and a half.
MAX_HOURS = 2


@dataclass(frozen=True, eq=False)
class Score:
    """A piece with its repeats played out, timed in quarter notes.

    `notes` has the fields start, length, pitch, velocity and part, an index into `parts`.
    `tempos` has rows of start and quarter notes a minute, the first at time 0.
    """

    title: str
    source: str
    notes: Notes
    parts: tuple[str, ...]
    chords: tuple[WrittenChord, ...]
    tempos: Doubles

    @property
    def end(self) -> float:
        """When the last note stops."""
        return float((self.notes["start"] + self.notes["length"]).max())

    def seconds(self, quarters: Doubles) -> Doubles:
        """Convert times by the tempo map."""
        starts, quarter_s = self.tempos[:, 0], 60 / self.tempos[:, 1]
        starts_s = np.r_[0, np.cumsum(np.diff(starts) * quarter_s[:-1])]
        span = np.searchsorted(starts, quarters, side="right") - 1
        return np.asarray(starts_s[span] + (quarters - starts[span]) * quarter_s[span])

    def timed(self) -> Doubles:
        """Return rows of onset and offset in seconds, pitch and velocity."""
        notes = self.notes
        onsets, offsets = self.seconds(np.array([notes["start"], notes["start"] + notes["length"]]))
        return np.column_stack([onsets, offsets, notes["pitch"], notes["velocity"]])


def read_scores(
    paths: Iterable[str | Path], *, jobs: int | None = None, progress: Progress | None = None
) -> Collection[Score]:
    """Read MusicXML, ABC and MIDI files, and folders of them.

    A MIDI track of chord labels becomes `chords` and is taken out of the notes.
    """
    return collect(paths, _score, jobs=jobs, progress=progress)


def _score(piece: Piece, source: str, warnings: list[str]) -> Score:
    notes, chords = piece.notes, without_basses(piece.chords)
    if not len(notes):
        raise ChordwireError("it holds no pitched notes")
    if (labels := _label_part(piece)) is not None:
        chords = played_chords(parts.notes_of(piece, labels), piece, broken=False)
        notes = notes[notes["part"] != labels]
    if reason := misfit(np.column_stack([notes["start"], notes["length"], notes["pitch"]]), chords):
        warnings.append(f"{reason}, so they are left out")
        chords = ()
    # A score's first mark holds from its start, where a MIDI file starts at the default.
    opening = piece.tempos[0, 1] if len(piece.tempos) and not piece.performed else DEFAULT_BPM
    score = Score(
        title=piece.title,
        source=source,
        notes=notes[np.argsort(notes["start"], kind="stable")],
        parts=piece.parts,
        chords=chords,
        tempos=np.r_[[[0.0, opening]], piece.tempos],
    )
    if score.seconds(np.array(score.end)) > MAX_HOURS * 3600:
        raise ChordwireError(f"it plays for more than {MAX_HOURS} hours: split it into pieces")
    return score


def _label_part(piece: Piece) -> int | None:
    sounding = parts.sounding_parts(piece)
    if not piece.performed or len(sounding) < 2:
        return None
    if by_name := parts.named(piece, sounding, _LABEL_NAMES):
        return by_name[0]
    notes = parts.notes_of(piece, sounding[-1])
    blocks = np.mean([len(strike) > 2 for strike in strikes(notes)])
    return sounding[-1] if blocks >= _LABEL_BLOCK_SHARE and not np.ptp(notes["velocity"]) else None
