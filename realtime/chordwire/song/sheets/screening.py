"""Whether a piece's chord labels belong to its notes."""

from collections.abc import Sequence

import numpy as np

from chordwire.kernel import Doubles
from chordwire.music.key_finding import time_in_spans
from chordwire.music.song import WrittenChord

# A note a whole step above a chord tone, such as the ninth, half belongs to the chord.
_TENSION_FIT = 0.5
# Right labels fit some 80 % of the sounding time and unrelated ones some 40 %.
_LOWEST_FIT = 0.45
# Labels written for a capo or a transposing instrument fit this much better once moved.
_TRANSPOSED_GAIN = 0.25
# Fewer notes than this prove nothing either way.
_FEWEST_NOTES = 24


def misfit(notes: Doubles, chords: Sequence[WrittenChord]) -> str | None:
    """Return why the chords cannot be those of `notes` (start, length, pitch), or None."""
    if len(notes) < _FEWEST_NOTES or not any(span.chord.intervals for span in chords):
        return None
    fits = chord_fits(notes, chords)
    if not fits.any():
        return "its chords and its notes never sound together"
    if up := written_below(notes, chords):
        return f"its chords fit its notes only when moved up {up} semitones"
    if fits[0] < _LOWEST_FIT:
        return f"its chords fit its notes for only {fits[0]:.0%} of the time"
    return None


def written_below(notes: Doubles, chords: Sequence[WrittenChord]) -> int:
    """Return the semitones by which the chords are written too low, as for a capo, or 0."""
    fits = chord_fits(notes, chords)
    moved = len(notes) >= _FEWEST_NOTES and fits.max() - fits[0] > _TRANSPOSED_GAIN
    return int(fits.argmax()) if moved else 0


def chord_fits(notes: Doubles, chords: Sequence[WrittenChord]) -> Doubles:
    """Return the share of the notes' time that the chords fit, moved up by 0 to 11 semitones."""
    spans = [span for span in chords if span.chord.intervals]
    if not spans:
        return np.zeros(12)
    lines = np.array([(span.start, span.start + span.length) for span in spans]).ravel()
    classes = notes[:, 2].astype(int) % 12
    heard = time_in_spans(notes[:, 0], notes[:, 1], classes, 12, np.maximum.accumulate(lines))[::2]
    tones = np.zeros_like(heard)
    for row, span in zip(tones, spans, strict=True):
        row[list(span.chord.pitch_classes)] = 1
    tones = np.maximum(tones, _TENSION_FIT * np.roll(tones, 2, axis=1))
    fitted = np.array([(heard * np.roll(tones, up, axis=1)).sum() for up in range(12)])
    return np.asarray(fitted / (heard.sum() or 1))
