"""mh's own density beyond one rate, taken back to the model's unconstrained coordinates."""

import numpy as np

from backends.mh import adaptation, hamiltonian
from backends.mh.whitened import whiten


def evaluate(posterior, metric, point):
    """A chain of no iterations leaves the density, gradient and parameters of its start."""
    room, rng = tuple(np.zeros((4, len(point)))), np.random.default_rng(0)
    trace = hamiltonian.Trace(np.empty((1, len(point))), np.empty(0), np.empty(0))
    windows = adaptation.empty_window(metric, len(posterior.priors), chains=1, length=0)
    window, tuning = adaptation.Window(*(each[0] for each in windows)), hamiltonian.Tuning(1.0, 0.0)
    _, density = hamiltonian._run_chain(posterior, metric, point, room, rng, tuning, trace, window)
    return density, room[0], trace.values[0]


def shaken(metric, p, rng):
    """A metric with every part in use, as warm-up might leave it."""
    effects = len(metric.scale)
    shared = len(metric.mean) - effects
    mixing = np.eye(shared) + np.tril(rng.normal(0, 0.1, (shared, shared)))
    return metric._replace(
        mean=metric.mean + np.append(np.zeros(shared), rng.normal(0, 0.3, effects)),
        factor=(mixing @ metric.factor.reshape(shared, shared)).ravel(),
        scale=rng.uniform(0.5, 2, effects),
        trend=rng.normal(0, 0.1, (shared - p) * 2 * effects),
    )


def check_density(model, rng, with_trend=True):
    """Its gradient is its density's, and its density the model's plus the map's log Jacobian."""
    (posterior,), metric = whiten(model, chains=1)
    if with_trend:
        metric = shaken(metric, model.n_coefficients, rng)

    def at(point):
        density, gradient, parameters = evaluate(posterior, metric, point)
        return np.append(density, model.unconstrain(parameters)), gradient

    constants = []
    for point in rng.uniform(-0.4, 0.4, (2, model.dimension)):
        steps = 1e-5 * np.eye(model.dimension)
        derivatives = np.array([at(point + h)[0] - at(point - h)[0] for h in steps]) / 2e-5
        (density, *x), gradient = at(point)
        np.testing.assert_allclose(gradient, derivatives[:, 0], rtol=1e-5, atol=1e-5)
        constants.append(density - np.linalg.slogdet(derivatives[:, 1:])[1] - model.log_density(x))
    np.testing.assert_allclose(*constants, rtol=0, atol=1e-5)
