"""Trains a style from a user's songbook, on top of a base style."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from chordwire.chords.style import Style, make_style
from chordwire.chords.weights import Weights
from chordwire.kernel import Doubles
from chordwire.presets import store
from chordwire_training.corpora.collection import split
from chordwire_training.harmonization.counting import Counts, blend, count
from chordwire_training.harmonization.fitting import fit_weights, held_back_nats
from chordwire_training.harmonization.scoring import accuracy, follow
from chordwire_training.harmonization.songs import Song
from chordwire_training.verdict import Progress, Score, compare

# For counting, for fitting weights, and for the closing comparison with the base.
SHARES = (0.7, 0.15, 0.15)
# More songs than this make fitting and scoring slower, and hardly surer.
MOST_HELD_BACK_SONGS = 40
# With fewer held-back songs than this, the base's exponents are better than any fitted on them.
FEWEST_SONGS_TO_FIT = 8
# The base's exponents are a close start.
FIT_STEPS = 10
BLENDS = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98)
# For one or two songs, where none can be held back.
UNTESTED_BLEND = 0.1
# Chords this far apart are right or wrong independently.
_PASSAGE_BEATS = 32
# The least changes that a singer would notice: in bits a beat, and in the share of right chords.
_LEAST_BITS, _LEAST_SHARE = 0.02, 0.02


@dataclass(frozen=True)
class Trained:
    """A style and the songs' `share` of it. `scores` are of `as_tested`, which lacks `tested`."""

    style: Style
    share: float
    as_tested: Style
    tested: Sequence[Song] = ()
    scores: list[Score] = field(default_factory=list)


def blended(own: Counts, base: Counts, share: float) -> Counts:
    """Return counts that owe `share` to `own`, and whose total lies between the two totals."""
    own_beats, base_beats = (max(float(c["tonality"].sum()), 1.0) for c in (own, base))
    beats = share * own_beats + (1 - share) * max(base_beats, own_beats)
    return blend((share * beats / own_beats, own), ((1 - share) * beats / base_beats, base))


def train_style(
    songs: Sequence[Song], base: Style, *, seed: int = 0, progress: Progress = lambda *_: None
) -> Trained:
    """Count `songs` into `base`."""
    base_counts, weights = dict(base.model.counts), base.settings.weights

    def style(own: Counts, share: float, weights: Weights) -> Style:
        # The network knows only the factory's songs, so its say shrinks with the base's.
        say = round((1 - share) * weights.network.weight, 3)
        network = weights.network.model_copy(update={"weight": say})
        weights = weights.model_copy(update={"network": network})
        counts = blended(own, base_counts, share)
        return make_style(base.settings.model_copy(update={"weights": weights}), counts)

    progress("Counting", 0, 1)
    if len(songs) < len(SHARES):
        tinted = style(count(songs), UNTESTED_BLEND, weights)
        return Trained(tinted, UNTESTED_BLEND, tinted)
    counted, fitted, tested = split(songs, SHARES, seed)
    counted += fitted[MOST_HELD_BACK_SONGS:] + tested[MOST_HELD_BACK_SONGS:]
    fitted, tested = fitted[:MOST_HELD_BACK_SONGS], tested[:MOST_HELD_BACK_SONGS]
    own, held_back = count(counted), count(fitted)

    progress("Fitting weights", 0, 1)
    share = min(
        BLENDS, key=lambda s: held_back_nats(blended(own, base_counts, s), held_back, weights)
    )
    if len(fitted) >= FEWEST_SONGS_TO_FIT:
        weights = fit_weights(blended(own, base_counts, share), fitted, weights, steps=FIT_STEPS)

    own = blend((1, own), (1, held_back))
    as_tested = style(own, share, weights)
    final = style(blend((1, own), (1, count(tested))), share, weights)
    return Trained(final, share, as_tested, tested, _judge(as_tested, base, tested, progress))


def _judge(new: Style, base: Style, songs: Sequence[Song], progress: Progress) -> list[Score]:
    passages = []
    for done, song in enumerate(songs):
        progress("Comparing with the base", done, len(songs))
        passages.append([_passages(style, song) for style in (new, base)])
    ours, theirs = (np.vstack(each) for each in zip(*passages, strict=True))

    def mean(sums: Doubles) -> Doubles:
        return np.asarray(sums[:, 1] / sums[:, 0])

    bits, roots, triads = ((ours[:, [0, n]], theirs[:, [0, n]]) for n in (1, 2, 3))
    return [
        compare("surprise at your chords", mean, *bits, least=_LEAST_BITS, lower_is_better=True),
        compare("right roots", mean, *roots, least=_LEAST_SHARE),
        compare("right triads", mean, *triads, least=_LEAST_SHARE),
    ]


def _passages(style: Style, song: Song) -> Doubles:
    """Return each passage's beats with a chord, and the sums of their bits, roots and triads."""
    played, bits = follow(style, song)
    rows = []
    for written, chord, beat_bits in zip(song.chords, played, bits, strict=True):
        if written.intervals:
            right = accuracy([written], [chord])
            rows.append((1, beat_bits, right["root"], right["triad"]))
    return np.add.reduceat(np.array(rows), range(0, len(rows), _PASSAGE_BEATS))


def save_style(path: Path, style: Style, *, description: str | None = None) -> None:
    """Write `style` whole, so that it depends on no other file."""
    settings = style.settings.model_dump(mode="json", exclude_none=True)
    settings["description"] = description or style.settings.description
    # A sixteenth of a beat is finer than any smoothing, and round numbers compress well.
    tables = {name: np.round(16 * counts) / 16 for name, counts in style.model.counts.items()}
    store.save("style", path, settings, tables)
