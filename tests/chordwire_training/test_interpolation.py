import numpy as np
import pytest

from chordwire_training.interpolation import fit_linear, fit_log_linear, mix_log_linear

# [case, model, outcome]
MODELS = np.random.default_rng(0).dirichlet(np.ones(4), size=(50, 3))


def test_linear_weights_are_those_that_made_the_data():
    made = np.array([0.6, 0.1, 0.3])
    fitted = fit_linear(MODELS.swapaxes(1, 2).reshape(-1, 3), (made @ MODELS).ravel())
    assert fitted == pytest.approx(made, abs=0.005)


def test_log_linear_weights_are_those_that_made_the_data():
    made = np.array([1.2, -0.5, 0.4])
    products = (MODELS ** made[:, None]).prod(axis=1)
    shares = products / products.sum(axis=1, keepdims=True)
    assert np.exp(mix_log_linear(np.log(MODELS), made)) == pytest.approx(shares)
    assert fit_log_linear(np.log(MODELS), shares) == pytest.approx(made, abs=0.001)


def test_without_data_linear_weights_are_equal():
    assert fit_linear(MODELS[:, :, 0], 0).tolist() == pytest.approx([1 / 3] * 3)
