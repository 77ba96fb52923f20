"""Scores chords against the written ones, beat by beat."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import mir_eval
import numpy as np

from chordwire.chords.choice import Taste
from chordwire.chords.counts import chords_given_cue
from chordwire.chords.filter import ChordFilter
from chordwire.chords.frames import Place
from chordwire.chords.offline import best_chords
from chordwire.chords.smoothing import reviewed
from chordwire.chords.states import COUNTED_MODES
from chordwire.chords.style import Style, load_style
from chordwire.chords.submodels import SUBMODELS
from chordwire.kernel import Floats
from chordwire.music.chords import KINDS, NO_CHORD, Chord, plain_kind
from chordwire_training.corpora.sheets import LeadSheet
from chordwire_training.harmonization.songs import Song, songs_of

# Partial credit by the semitones between two roots: chords a fifth or a third apart share tones.
# These are the MIREX key-finding credits for a fifth and for a relative key.
ROOT_CREDIT = {0: 1.0, 5: 0.5, 7: 0.5, 3: 0.3, 4: 0.3, 8: 0.3, 9: 0.3}


@functools.cache
def _agreement(written: Chord, played: Chord) -> tuple[float, float, float]:
    if written.root is None or played.root is None:
        return 0.0, 0.0, 0.0
    names = [written.harte], [played.harte]
    credit = ROOT_CREDIT.get((played.root - written.root) % 12, 0.0)
    return mir_eval.chord.root(*names)[0], credit, mir_eval.chord.thirds(*names)[0]


def accuracy(written: Sequence[Chord], played: Sequence[Chord]) -> dict[str, float]:
    """Return root, weighted root and triad accuracy over the beats that have a written chord."""
    scores = [_agreement(*pair) for pair in zip(written, played, strict=True) if pair[0].intervals]
    means = np.mean(scores or [(0, 0, 0)], axis=0).tolist()
    return dict(zip(("root", "weighted_root", "triad"), means, strict=True))


def follow(style: Style, song: Song) -> tuple[list[Chord], list[float]]:
    """Return the chord that `follow` timing plays on each beat, and the written chord's bits."""
    chord_filter, played, bits = ChordFilter(style.model), [NO_CHORD], []
    for frame, written in zip(song.frames, song.chords, strict=True):
        forecast = chord_filter.forecast(frame, "follow")
        played.append(style.chooser.choose(forecast, frame.metre, played[-1], Taste()))
        odds = style.chooser.odds(forecast)[
            written.root or 0, KINDS.index(plain_kind(written.kind))
        ]
        bits.append(-np.log2(odds) if written.intervals else np.nan)
        chord_filter.advance(frame)
    return played[1:], bits


def score_songs(
    style: Style, songs: Sequence[Song], progress: Callable[[int, int], None] | None = None
) -> dict[str, float]:
    """See `score_style`."""
    written, played, decoded, bits, changes = [], [], [], [], []
    for done, song in enumerate(songs, 1):
        chords, song_bits = follow(style, song)
        written += song.chords
        played += chords
        decoded += best_chords(
            style.chooser, song.frames, reviewed(style.model, song.frames), Taste()
        )
        bits += song_bits
        changes += [a != b for a, b in zip(song.chords, [NO_CHORD, *song.chords], strict=False)]
        if progress:
            progress(done, len(songs))
    return {
        "cross_entropy": float(np.nanmean(bits)),
        "contextual_cross_entropy": float(np.nanmean(np.array(bits)[changes])),
        **accuracy(written, played),
        "whole_take_root": accuracy(written, decoded)["root"],
    }


def score_style(
    style: str | Path,
    sheets: Sequence[LeadSheet],
    *,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, float]:
    """Score a style as it plays live, with the beat given and the key and earlier chords unknown.

    `cross_entropy` is in bits a beat for the written root and kind, and its contextual form counts
    only beats where the written chord changes. `whole_take_root` is for `chordwire harmonize`.
    """
    return score_songs(load_style(style), songs_of(sheets), progress)


def submodel_pictures(style: str | Path) -> dict[str, Floats]:
    """Return log10 tables to plot. A column is a chord: 12 degrees of each of the four families."""
    model = load_style(style).model
    pictures = {
        "tonality (major, minor)": model.tonality[:COUNTED_MODES],
        "bigram into a downbeat, major key": model.bigram[Place.DOWNBEAT, 0],
    }
    for name, submodel in model.weights.submodels.items():
        pitched = SUBMODELS[name].pitched
        counts = model.counts[name].sum(axis=0, keepdims=True) if pitched else model.counts[name]
        odds = chords_given_cue(counts, model.tonality[:COUNTED_MODES], submodel.smoothing)[:, :, 0]
        title = f"{name} by {'scale degree' if pitched else 'context'}, major key"
        pictures[title] = odds.reshape(-1, odds.shape[-1])
    return {title: np.log10(odds) for title, odds in pictures.items()}
