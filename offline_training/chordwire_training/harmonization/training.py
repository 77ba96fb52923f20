"""Trains a style from a user's songbook, on top of a base style."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from chordwire.chords.style import Style, make_style
from chordwire.chords.weights import Weights
from chordwire.presets import store
from chordwire_training.corpora.collection import split
from chordwire_training.harmonization.counting import Counts, blend, count
from chordwire_training.harmonization.fitting import fit_weights, held_back_nats
from chordwire_training.harmonization.scoring import score_songs
from chordwire_training.harmonization.songs import Song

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


@dataclass(frozen=True)
class Trained:
    """A style, the songbook's `share` of its tables, and scores on `tested_songs` held back."""

    style: Style
    share: float
    tested_songs: int = 0
    scores: dict[str, float] | None = None
    base_scores: dict[str, float] | None = None

    @property
    def is_worse(self) -> bool:
        """Whether the base predicted the held-back songs better."""
        if not (self.scores and self.base_scores):
            return False
        return self.scores["cross_entropy"] > self.base_scores["cross_entropy"]


def blended(own: Counts, base: Counts, share: float) -> Counts:
    """Return counts that owe `share` to `own`, and whose total lies between the two totals."""
    own_beats, base_beats = (max(float(c["tonality"].sum()), 1.0) for c in (own, base))
    beats = share * own_beats + (1 - share) * max(base_beats, own_beats)
    return blend((share * beats / own_beats, own), ((1 - share) * beats / base_beats, base))


def train_style(
    songs: Sequence[Song], base: Style, *, seed: int = 0, progress: Callable[[str], object] = str
) -> Trained:
    """Count `songs` into `base`. `progress` is called with the name of each step as it starts."""
    base_counts, weights = dict(base.model.counts), base.settings.weights

    def style(counts: Counts, weights: Weights) -> Style:
        return make_style(base.settings.model_copy(update={"weights": weights}), counts)

    progress("Counting")
    if len(songs) < len(SHARES):
        return Trained(
            style(blended(count(songs), base_counts, UNTESTED_BLEND), weights), UNTESTED_BLEND
        )
    counted, fitted, tested = split(songs, SHARES, seed)
    counted += fitted[MOST_HELD_BACK_SONGS:] + tested[MOST_HELD_BACK_SONGS:]
    fitted, tested = fitted[:MOST_HELD_BACK_SONGS], tested[:MOST_HELD_BACK_SONGS]
    own, held_back = count(counted), count(fitted)

    progress("Fitting weights")
    share = min(
        BLENDS, key=lambda s: held_back_nats(blended(own, base_counts, s), held_back, weights)
    )
    if len(fitted) >= FEWEST_SONGS_TO_FIT:
        weights = fit_weights(blended(own, base_counts, share), fitted, weights, steps=FIT_STEPS)

    progress("Comparing with the base")
    own = blend((1, own), (1, held_back))
    scores = score_songs(style(blended(own, base_counts, share), weights), tested)
    final = style(blended(blend((1, own), (1, count(tested))), base_counts, share), weights)
    return Trained(final, share, len(tested), scores, score_songs(base, tested))


def save_style(path: Path, style: Style, *, description: str | None = None) -> None:
    """Write `style` whole, so that it depends on no other file."""
    settings = style.settings.model_dump(mode="json", exclude_none=True)
    settings["description"] = description or style.settings.description
    # A sixteenth of a beat is finer than any smoothing, and round numbers compress well.
    tables = {name: np.round(16 * counts) / 16 for name, counts in style.model.counts.items()}
    store.save("style", path, settings, tables)
