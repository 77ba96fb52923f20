"""From scores to a pitch model for the live filter, tested on pieces that it has not seen."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from chordwire.errors import ChordwireError
from chordwire.notes.pitch_model import Interpolation, PitchModel
from chordwire_training.corpora.collection import split
from chordwire_training.corpora.scores import Score
from chordwire_training.pitch_model import tables
from chordwire_training.pitch_model.frames import Clock, Frames, frames_of
from chordwire_training.pitch_model.scoring import cross_entropies
from chordwire_training.pitch_model.weights import fit_weights

# The slides' five each know how rarely a pitch sounds, so their product counts that five times.
# The Bernoulli reference takes it out again with a negative weight. Without it the weakest submodel
# has to, and then predicts the opposite of what it counted.
USUAL_SUBMODELS = ("harmony", "duration", "voice", "polyphony", "neighbour", "bernoulli")
# A few weights are settled by this many pieces, and the rest are better counted.
_MOST_HELD_BACK = 40
_HELD_BACK_SHARE = 0.15

Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Trained:
    """A model, with its cross-entropies and its base's on the pieces held back for the test."""

    model: PitchModel
    scores: dict[str, float]
    base_scores: dict[str, float]
    tested_pieces: int

    @property
    def is_worse(self) -> bool:
        """Whether the base predicts those pieces better."""
        return self.scores["cross_entropy"] > self.base_scores.get("cross_entropy", math.inf)


def hold_back(scores: Sequence[Score], seed: int) -> list[list[Score]]:
    """Split pieces into training, validation and test sets."""
    if len(scores) < 3:
        raise ChordwireError(
            f"a pitch model needs three pieces or more (to count, to fit and to test), "
            f"and {len(scores)} could be read"
        )
    held = min(_HELD_BACK_SHARE * len(scores), _MOST_HELD_BACK)
    return split(scores, (len(scores) - 2 * held, held, held), seed)


def train_pitch_model(
    scores: Sequence[Score],
    *,
    base: PitchModel | None = None,
    submodels: Sequence[str] = USUAL_SUBMODELS,
    interpolation: Interpolation = "log-linear",
    clock: Clock = "hop",
    seed: int = 0,
    progress: Progress = lambda stage, done, total: None,
) -> Trained:
    """Count, smooth and interpolate. A `base` fills in what few pieces cannot show."""
    training, validation, test = hold_back(scores, seed)

    def framed(stage: str, pieces: Sequence[Score]) -> Iterator[Frames]:
        for done, piece in enumerate(pieces, 1):
            yield frames_of(piece, clock)
            progress(stage, done, len(pieces))

    counts = tables.count(framed("Counting", training))
    fitting = list(framed("Fitting", validation))
    smoothed = tables.smoothed(counts, tables.count(fitting), base.tables if base else None)
    model = fit_weights(submodels, smoothed, fitting, interpolation)
    return Trained(
        model,
        cross_entropies(model, framed("Testing", test)),
        cross_entropies(base, framed("Testing the base", test)) if base else {},
        len(test),
    )
