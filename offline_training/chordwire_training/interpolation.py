"""Weights that combine several models of one outcome, fitted by maximum likelihood.

Log-linear interpolation is Klakow's ("Log-linear interpolation of language models", 1998).
Smoothing is the linear case: a counted table interpolated with simpler ones.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from chordwire.kernel import Doubles

# Keeps weights finite where the data cannot tell two models apart.
_RIDGE = 1e-8
_MOST_ROUNDS = 1000
_SETTLED_NATS = 1e-10


def fit_linear(likelihoods: Doubles, counts: ArrayLike = 1.0) -> Doubles:
    """Return weights that sum to 1, by expectation-maximization.

    `likelihoods[case, model]` is the probability that each model gave to what happened, and
    `counts[case]` is how often it did.
    """
    shares = np.broadcast_to(counts, len(likelihoods)).astype(float)
    likelihoods, shares = likelihoods[shares > 0], shares[shares > 0] / shares.sum()
    weights = np.full(likelihoods.shape[1], 1 / likelihoods.shape[1])
    best = -np.inf
    for _ in range(_MOST_ROUNDS if len(shares) else 0):
        mixed = likelihoods @ weights
        score = shares @ np.log(mixed)
        if score - best < _SETTLED_NATS:
            break
        best, weights = score, weights * ((shares / mixed) @ likelihoods)
    return weights


def mix_log_linear(log_probabilities: Doubles, weights: Doubles) -> Doubles:
    """Return normalised log-probabilities [case, outcome] from [case, model, outcome]."""
    return np.asarray(special.log_softmax(weights @ log_probabilities, axis=-1))


def fit_log_linear(log_probabilities: Doubles, counts: Doubles, *, limit: float = 8.0) -> Doubles:
    """Return each model's exponent, within plus or minus `limit`. The problem is convex.

    `log_probabilities` is [case, model, outcome], and `counts[case, outcome]` is how often each
    outcome followed.
    """
    shares = counts / counts.sum()
    case_shares = shares.sum(axis=1, keepdims=True)

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        mixed = mix_log_linear(log_probabilities, weights)
        slope = np.einsum("cmo,co->m", log_probabilities, case_shares * np.exp(mixed) - shares)
        return _RIDGE * weights @ weights - (shares * mixed).sum(), slope + 2 * _RIDGE * weights

    models = log_probabilities.shape[1]
    found = optimize.minimize(
        loss,
        np.full(models, 1 / models),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-limit, limit)] * models,
        options={"ftol": 1e-13, "gtol": 1e-9},
    )
    return np.asarray(found.x)
