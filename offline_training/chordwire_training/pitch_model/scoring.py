"""How well a pitch model predicts scores, measured through the live filter itself."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from chordwire.kernel import Floats
from chordwire.music.pitch import PITCH_COUNT
from chordwire.notes.pitch_model import BIGRAM, PitchModel, load_pitch_model
from chordwire.notes.prior import PitchPrior
from chordwire.notes.submodels import HARMONY
from chordwire_training.corpora.scores import Score
from chordwire_training.pitch_model.frames import Frames, frames_of

# Cells by 2 * sounded + sounds.
_SILENCE, _ONSETS, _OFFSETS, _HELD = range(4)
_CONTEXTS = {
    "cross_entropy": [_SILENCE, _ONSETS, _OFFSETS, _HELD],
    "contextual_cross_entropy": [_ONSETS, _OFFSETS],
    "onset_cross_entropy": [_ONSETS],
    "offset_cross_entropy": [_OFFSETS],
    "note_cross_entropy": [_ONSETS, _HELD],
}


def score_pitch_model(model: str | Path, scores: Sequence[Score]) -> dict[str, float]:
    """Return the `cross_entropies` of a stored model, at the engine's hop."""
    return cross_entropies(load_pitch_model(model), (frames_of(s, "hop") for s in scores))


def cross_entropies(model: PitchModel, pieces: Iterable[Frames]) -> dict[str, float]:
    """Return bits for each pitch of each frame, with the chords summed out.

    Silence fills most of those cells, so the contextual figure is over those alone in which a
    note starts or stops. Onsets, offsets and sounding notes are also given apart.
    """
    prior = PitchPrior(model)
    nats, cells = np.zeros((2, 4))
    for frames in pieces:
        prior.reset()
        sounding = np.zeros(PITCH_COUNT, bool)
        certain = np.where(frames.sounding, np.float32(1), np.float32(-1))
        run_nats = np.empty(certain.shape)
        for run, (evidence, length) in enumerate(zip(certain, frames.lengths, strict=True)):
            log_odds = np.empty((length, PITCH_COUNT), np.float32)
            for frame in range(length):
                prior.decide(evidence, 0.0, sounding)
                log_odds[frame] = prior.log_odds
            run_nats[run] = np.log1p(np.exp(-evidence * log_odds)).sum(axis=0)
        kinds = (2 * frames.sounded + frames.sounding).ravel()
        nats += np.bincount(kinds, run_nats.ravel(), 4)
        cells += np.bincount(kinds, np.repeat(frames.lengths, PITCH_COUNT), 4)
    return {
        name: float(nats[kinds].sum() / max(cells[kinds].sum(), 1) / np.log(2))
        for name, kinds in _CONTEXTS.items()
    }


def submodel_pictures(name: str | Path) -> dict[str, Floats]:
    """Return each table of a stored model as a 2-D array of log10 probabilities, by its title."""
    model = load_pitch_model(name)
    pictures = {
        f"{submodel} (weight {weight:.2f})": model.tables[submodel].reshape(
            2 if submodel == HARMONY else 1, -1
        )
        for submodel, weight in model.weights.items()
    }
    pictures["chord bigram"] = model.tables[BIGRAM].reshape(4, 12)
    return {title: np.log10(table) for title, table in pictures.items()}
