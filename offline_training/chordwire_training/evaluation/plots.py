"""Pictures of an evaluation: notes against labels, a dictionary, and a model's tables."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chordwire.disk import written_whole
from chordwire.kernel import Floats
from chordwire.music.names import note_name
from chordwire.notes.instrument import Instrument
from chordwire.spectrum.axis import BIN_HZ
from chordwire_training.evaluation.notes import Labels
from chordwire_training.evaluation.presets import Trial

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_FOUND, _MISSED, _RIGHT, _FALSE = "0.82", "#E69F00", "#0072B2", "#D55E00"
# A sixteenth note stays a few pixels wide for about three minutes.
_INCHES_PER_S = 0.45
_WIDTH_INCHES = (10, 80)
_INCHES_PER_KEY = 0.13
_DICTIONARY_RANGE_DB = 50
_TICKS_HZ = (50, 100, 200, 500, 1000, 2000, 5000)


def notes_against_labels(trial: Trial, title: str) -> Figure:
    """Draw labels as wide bars and the notes heard as thin ones, each coloured by its fate."""
    labels, pairs = trial.labels, trial.comparison.pairs
    heard = np.array([note[:3] for note in trial.hearing.notes]).reshape(-1, 3)
    found = np.isin(range(len(labels)), [label for label, _ in pairs])
    right = np.isin(range(len(heard)), [note for _, note in pairs])
    both = np.vstack([labels[:, :3], heard])
    low, high = int(both[:, 2].min()) - 2, int(both[:, 2].max()) + 3
    width = float(np.clip(both[:, 1].max() * _INCHES_PER_S, *_WIDTH_INCHES))
    figure = Figure((width, 2 + _INCHES_PER_KEY * (high - low)), layout="constrained")
    axes = figure.add_subplot()
    _bars(axes, labels[found], _FOUND, 8, "labelled and found")
    _bars(axes, labels[~found], _MISSED, 8, "missed")
    _bars(axes, heard[right], _RIGHT, 2.5, "heard rightly")
    _bars(axes, heard[~right], _FALSE, 2.5, "false")
    axes.plot(heard[:, 0], heard[:, 2], "|", color="black", markersize=7)
    keys = [key for key in range(low, high) if key % 12 in (0, 4, 7)]
    axes.set_yticks(keys, [note_name(key) for key in keys])
    axes.set(xlim=(0, both[:, 1].max()), ylim=(low, high), xlabel="seconds")
    axes.set_title(title, loc="left", parse_math=False)
    figure.legend(loc="outside lower left", ncols=4, frameon=False)
    return figure


def dictionary(instrument: Instrument, title: str) -> Figure:
    """Draw each atom as a column, in decibels below its strongest bin."""
    order = np.argsort(instrument.atom_pitches, kind="stable")
    atoms, pitches = instrument.atoms[order], instrument.atom_pitches[order]
    shares = atoms / np.maximum(atoms.max(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    levels_db = 20 * np.log10(np.maximum(shares, 10 ** (-_DICTIONARY_RANGE_DB / 20)))
    figure = Figure((10, 7), layout="constrained")
    axes = figure.add_subplot()
    image = axes.imshow(levels_db.T, origin="lower", aspect="auto", interpolation="nearest")
    figure.colorbar(image, label="dB")
    named = np.flatnonzero((pitches % 6 == 0) & (np.diff(pitches, prepend=0) > 0))
    axes.set_xticks(named, [note_name(pitch) for pitch in pitches[named]])
    axes.set_yticks(np.searchsorted(BIN_HZ, _TICKS_HZ), map(str, _TICKS_HZ))
    axes.set(xlabel="atom", ylabel="Hz")
    axes.set_title(title, loc="left", parse_math=False)
    return figure


def submodels(pictures: Mapping[str, Floats], title: str) -> Figure:
    """Draw each table of log10 probabilities in a row of its own."""
    figure = Figure((10, 0.6 + 2 * len(pictures)), layout="constrained")
    for row, (name, table) in enumerate(pictures.items(), 1):
        axes = figure.add_subplot(len(pictures), 1, row)
        image = axes.imshow(table, origin="lower", aspect="auto", interpolation="nearest")
        figure.colorbar(image, label="log10 p")
        axes.locator_params("y", integer=True, min_n_ticks=1)
        axes.set_title(name, loc="left", parse_math=False)
    figure.suptitle(title, parse_math=False)
    return figure


def save(figure: Figure, path: Path, *, overwrite: bool) -> None:
    """Write a figure whole or not at all."""
    with written_whole(path, overwrite=overwrite) as temporary, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a title in a script that the font lacks
        figure.savefig(temporary)


def _bars(axes: Axes, notes: Labels, colour: str, points: float, label: str) -> None:
    label = f"{label} ({len(notes)})"
    axes.hlines(notes[:, 2], notes[:, 0], notes[:, 1], colour, linewidth=points, label=label)
