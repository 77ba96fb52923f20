"""Molecular non-negative orthogonal matching pursuit.

A molecule is one atom held over consecutive frames: a note. Choosing molecules by their smoothed
fit keeps clicks and hammer noise out of the code (Daudet 2006); refitting all chosen atoms after
each choice lets a later, better molecule undo an earlier one (Bruckstein, Elad, Zibulevsky 2007).
"""

import numpy as np

from chordwire.kernel import Flags, Floats, Ints, kernel

# The search for the next molecule scans every frame, so whole takes would cost quadratic time.
_SEGMENT_FRAMES = 1500
# Octaves correlate at up to 0.9, and coordinate descent then needs a few dozen sweeps.
_MOST_SWEEPS = 60
_SETTLED = 2e-4


def code_molecules(
    frames: Floats, atoms: Floats, *, threshold: float, floor: float, smoothing_frames: int
) -> Floats:
    """Return sparse coefficients [frames, atoms] for `frames` [frames, bins] and unit `atoms`.

    A molecule starts where an atom's fit to the residual averages over `threshold` for
    `smoothing_frames`, and grows both ways while the fit stays over `floor`.
    """
    fits = np.ascontiguousarray(frames @ atoms.T, dtype=np.float32)
    gram = np.ascontiguousarray(atoms @ atoms.T, dtype=np.float32)
    coefficients = np.zeros_like(fits)
    for start in range(0, len(frames) if len(atoms) else 0, _SEGMENT_FRAMES):
        segment = slice(start, start + _SEGMENT_FRAMES)
        _pursue(fits[segment], gram, threshold, floor, smoothing_frames, coefficients[segment])
    return coefficients


@kernel
def _pursue(
    fits: Floats, gram: Floats, threshold: float, floor: float, span: int, coefficients: Floats
) -> None:
    """`fits` holds each atom's correlation with the residual, which is never formed itself."""
    frame_count = len(fits)
    chosen = np.zeros(fits.shape, np.bool_)
    best_fits = np.zeros(frame_count, np.float32)
    best_atoms = np.zeros(frame_count, np.int32)
    first, last = 0, frame_count - 1
    while True:
        _rank(fits, chosen, max(first - span + 1, 0), last, span, best_fits, best_atoms)
        window = int(np.argmax(best_fits))
        if best_fits[window] <= threshold:
            return
        atom = best_atoms[window]
        first = -1
        for frame in range(window, min(window + span, frame_count)):
            if not chosen[frame, atom] and (first < 0 or fits[frame, atom] > fits[first, atom]):
                first = frame
        last = first
        while first > 0 and fits[first - 1, atom] > floor:
            first -= 1
        while last < frame_count - 1 and fits[last + 1, atom] > floor:
            last += 1
        for frame in range(first, last + 1):
            chosen[frame, atom] = True
            _refit(fits[frame], gram, chosen[frame], coefficients[frame])


@kernel
def _rank(
    fits: Floats,
    chosen: Flags,
    first: int,
    last: int,
    span: int,
    best_fits: Floats,
    best_atoms: Ints,
) -> None:
    """Find the best unchosen atom for each window of `span` frames from `first` to `last`."""
    for window in range(first, last + 1):
        best_fits[window] = 0.0
        for atom in range(fits.shape[1]):
            total = 0.0
            for frame in range(window, min(window + span, len(fits))):
                if not chosen[frame, atom]:
                    total += fits[frame, atom]
            if total / span > best_fits[window]:
                best_fits[window] = total / span
                best_atoms[window] = atom


@kernel
def _refit(fits: Floats, gram: Floats, chosen: Flags, coefficients: Floats) -> None:
    """Solve one frame's non-negative least squares on its chosen atoms, from the last solution."""
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for atom in range(len(fits)):
            if chosen[atom]:
                step = max(fits[atom], -coefficients[atom])
                coefficients[atom] += step
                for other in range(len(fits)):
                    fits[other] -= step * gram[atom, other]
                largest = max(largest, abs(step))
        if largest < _SETTLED:
            return
