"""Whether a piece's chord labels belong to its notes."""

from collections.abc import Sequence

import numpy as np

from chordwire.kernel import Doubles
from chordwire_training.corpora.keys import time_in_spans
from chordwire_training.corpora.piece import WrittenChord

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
    spans = [span for span in chords if span.chord.intervals]
    if len(notes) < _FEWEST_NOTES or not spans:
        return None
    lines = np.array([(span.start, span.start + span.length) for span in spans]).ravel()
    classes = notes[:, 2].astype(int) % 12
    heard = time_in_spans(notes[:, 0], notes[:, 1], classes, 12, np.maximum.accumulate(lines))[::2]
    if not heard.any():
        return "its chords and its notes never sound together"
    tones = np.zeros_like(heard)
    for row, span in zip(tones, spans, strict=True):
        row[list(span.chord.pitch_classes)] = 1
    tones = np.maximum(tones, _TENSION_FIT * np.roll(tones, 2, axis=1))
    fits = np.array([(heard * np.roll(tones, up, axis=1)).sum() for up in range(12)]) / heard.sum()
    if fits.max() - fits[0] > _TRANSPOSED_GAIN:
        return f"its chords fit its notes only when moved up {fits.argmax()} semitones"
    if fits[0] < _LOWEST_FIT:
        return f"its chords fit its notes for only {fits[0]:.0%} of the time"
    return None
