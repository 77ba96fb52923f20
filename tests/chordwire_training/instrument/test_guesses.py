import numpy as np
import pytest

from chordwire_training.instrument.guesses import agreed


def test_a_note_counts_once_and_only_if_most_hearings_find_it():
    hearings = [
        [(1.00, 1.2, 60, 1), (1.25, 1.5, 60, 1), (1.0, 1.1, 72, 1)],
        [(1.01, 1.2, 60, 1), (1.26, 1.6, 60, 0.35), (2.0, 2.3, 55, 0.35)],
        [(1.02, 1.9, 60, 1), (1.25, 1.5, 60, 1), (2.0, 2.3, 55, 0.35)],
    ]
    notes = agreed([np.array(rows) for rows in hearings])
    assert notes == pytest.approx(np.array([(1.01, 1.2, 60, 0), (1.25, 1.5, 60, 0)]))
    assert agreed([np.zeros((0, 4))] * 3).shape == (0, 4)
