"""A picture of a transcription. This needs matplotlib, from the `train` extra."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from numpy.typing import NDArray

from chordwire.disk import written_whole
from chordwire.music.names import MIDDLE_C, note_name

_BLACK_KEYS = (1, 3, 6, 8, 10)
# A sixteenth note stays a few pixels wide for about five minutes.
_INCHES_PER_S = 0.3
_WIDTH_INCHES = (10, 80)
_INCHES_PER_KEY = 0.13


def draw_piano_roll(
    path: Path,
    notes: NDArray[np.float64],
    *,
    duration_s: float,
    title: str,
    overwrite: bool = False,
) -> None:
    """Draw rows of (onset, offset, note number, velocity), coloured by velocity."""
    onsets, offsets, pitches, velocities = notes.T
    low, high = (int(pitches.min()), int(pitches.max())) if len(notes) else (MIDDLE_C, MIDDLE_C)
    keys = range(low - 2, high + 3)
    width = float(np.clip(duration_s * _INCHES_PER_S, *_WIDTH_INCHES))
    figure = Figure((width, 2 + _INCHES_PER_KEY * len(keys)), layout="constrained")
    axes = figure.add_subplot()
    for key in keys:
        if key % 12 in _BLACK_KEYS:
            axes.axhspan(key - 0.5, key + 0.5, color="0.94", linewidth=0, zorder=0)
    times = np.stack([onsets, onsets, offsets, offsets], axis=1)
    heights = pitches[:, None] + [-0.45, 0.45, 0.45, -0.45]
    bars = PolyCollection(
        list(np.stack([times, heights], axis=2)),
        array=velocities,
        cmap="viridis_r",
        norm=Normalize(1, 127),
        edgecolors="0.2",
        linewidths=0.4,
    )
    axes.add_collection(bars)
    figure.colorbar(bars, label="velocity", pad=0.1 / width, fraction=0.4 / width)
    white = [key for key in keys if key % 12 not in _BLACK_KEYS]
    axes.set_yticks(white, [note_name(key) for key in white], fontsize=8)
    axes.set(xlim=(0, duration_s), ylim=(keys[0] - 0.5, keys[-1] + 0.5), xlabel="seconds")
    axes.set_title(title, loc="left", parse_math=False)
    with written_whole(path, overwrite=overwrite) as temporary, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a title in a script that the font lacks
        figure.savefig(temporary)
