"""How warm-up adapts the metric.

It is fitted to both the draws and their gradients, as nutpie does: of all normal densities,
that with the covariance S which solves S cov(gradient) S = cov(draw) has the least Fisher
divergence. Where the posterior is normal the gradient is linear in the draw and their sampling
errors cancel, so a short window is enough in any dimension.

Small groups are far from normal, and their noise still moves and widens with the sds. Over
thousands of groups that would pin the sds down, so warm-up learns this trend too.
"""

from typing import Any, NamedTuple

import numpy as np

from backends.mh.compiled import inlined, use_widest_vectors
from backends.mh.linear import assign
from backends.mh.metric import Metric
from backends.model import Floats

_PRIOR_DRAWS = 5.0  # the old metric counts as this many
_LARGEST_CHANGE = 3.0  # in the old metric's units
_NEGLIGIBLE_TREND = 0.1  # the precision that it would add to an sd's coordinate
_FEWEST_EFFECTS, _MOST_SLOPES = 32, 500_000  # between which a trend is looked for


class Window(NamedTuple):
    """What warm-up records of the points x and their gradients g.

    `shared` is (iteration, [x, g], coordinate). For the effects there are only sums: `own` of x, g,
    x**2 and g**2, and `products`, in each half of the window, of [x + g, x**2 - g**2] times 1 and
    each sd's and correlation's coordinate.
    """

    shared: Floats
    own: Floats
    products: Floats


def empty_window(metric: Metric, p: int, chains: int, length: int) -> Window:
    effects = len(metric.scale)
    shared = len(metric.mean) - effects
    has_trend = effects >= _FEWEST_EFFECTS and (shared - p) * effects <= _MOST_SLOPES
    factors = 1 + shared - p if has_trend else 0
    products = np.zeros((chains, 2, factors, 2, effects))
    return Window(np.empty((chains, length, 2, shared)), np.zeros((chains, 4, effects)), products)


@inlined
def add_to_window(window: Window, i: int, point: Floats, gradient: Floats) -> None:
    use_widest_vectors()
    length, _, shared = window.shared.shape
    assign(window.shared[i, 0], point)
    assign(window.shared[i, 1], gradient)
    x, g, sums = point[shared:], gradient[shared:], window.own
    if not len(x):
        return
    for j in range(len(x)):
        sums[0, j] += x[j]
        sums[2, j] += x[j] ** 2
    for j in range(len(x)):
        sums[1, j] += g[j]
        sums[3, j] += g[j] ** 2
    products = window.products[int(i >= length // 2)]
    for s in range(len(products)):
        factor = point[shared - len(products) + s] if s else 1.0
        for j in range(len(x)):
            products[s, 0, j] += factor * (x[j] + g[j])
            products[s, 1, j] += factor * (x[j] ** 2 - g[j] ** 2)


def adapted(metric: Metric, window: Window, sds: slice, points: Floats) -> Metric:
    """From every chain's window. Their `points` are rewritten to stay about where they are."""
    size, p = window.shared.shape[-1], sds.start
    old_factor, old_points = metric.factor.reshape(size, size), points[:, :size].copy()
    centre, root = _normal_fit(window.shared.reshape(-1, 2 * size))
    mean, factor = metric.mean.copy(), root.T @ old_factor
    mean[:size] += centre @ old_factor
    mean[sds] = np.maximum(mean[sds], 0.0)  # see `boundary`
    centre = np.asarray(np.linalg.solve(old_factor.T, mean[:size] - metric.mean[:size]), float)
    points[:, :size] = np.linalg.solve(root, (old_points - centre).T).T
    if not len(metric.scale):
        return metric._replace(mean=mean, factor=factor.ravel())

    # The effects' noise, in the old metric's units, at the window's average sds.
    count = window.shared[..., 0, 0].size
    x, g, x_squared, g_squared = window.own.sum(axis=0) / count
    x_variance = np.abs(x_squared - x**2) + _PRIOR_DRAWS / count
    g_variance = np.abs(g_squared - g**2) + _PRIOR_DRAWS / count
    scale = (x_variance / g_variance) ** 0.25
    shift = x + _bounded(scale**2 * g)
    if not window.products.size:
        points[:, size:] = (points[:, size:] - shift) / scale
        mean[size:] += metric.scale * shift
        return Metric(mean, factor.ravel(), metric.scale * scale, metric.trend)
    average, trend = _trend(window, p)
    trend[:, 1] /= 2.0 * (x_variance + g_variance)
    trend = _bounded(trend)

    # Carry those to the new centre, and compose them with the old metric.
    moved = _times(old_points[:, p:] - average, trend)
    points[:, size:] = (points[:, size:] - shift - moved[:, 0]) / (scale * _ratio(moved[:, 1]))
    old_trend = metric.trend.reshape(trend.shape) if len(metric.trend) else 0.0 * trend
    old_shift, old_stretch = _times(average, old_trend)
    unit = metric.scale * _ratio(old_stretch)
    trend[:, 0] *= unit
    trend += old_trend
    new_shift, new_stretch = _times(centre[p:] - average, trend)
    mean[size:] += old_shift + unit * shift + new_shift
    trend = _times(root[p:, p:].T, trend)
    if np.max(np.sum(trend**2, axis=(1, 2))) < _NEGLIGIBLE_TREND:
        trend = np.empty(0)
    return Metric(mean, factor.ravel(), unit * scale * _ratio(new_stretch), trend.ravel())


def _normal_fit(both: Floats) -> tuple[Floats, Floats]:
    """The mean and a root of the covariance, from rows of [x, g].

    The root is upper triangular, so the sds and correlations depend on no coefficient's coordinate.
    """
    size, means = both.shape[1] // 2, np.ones(len(both)) @ both / len(both)
    both = both - means
    of_x, of_g = _squares(both[:, :size]), _squares(both[:, size:])
    lower = np.linalg.cholesky(of_g)
    values, vectors = np.linalg.eigh(lower.T @ of_x @ lower)
    half = np.linalg.solve(lower.T, vectors * np.maximum(values, 1e-15 * values[-1]) ** 0.25)
    covariance = _positive(half @ half.T)
    root = np.linalg.cholesky(covariance[::-1, ::-1])[::-1, ::-1]
    return means[:size] + _bounded(covariance @ means[size:]), np.asarray(root, np.float64)


def _trend(window: Window, p: int) -> tuple[Floats, Floats]:
    """The average of the sds' and correlations' coordinates, and `products` regressed on them.

    If the noise is Normal(m, exp(s)), then x + g is about m and x**2 - g**2 about 4 s. The slopes
    are shrunk by the share of them that the window's two halves agree on.
    """
    coordinates, slopes = window.shared[:, :, 0, p:], []
    halves = np.split(coordinates, [coordinates.shape[1] // 2], axis=1)
    for half, products in zip(halves, window.products.sum(axis=0), strict=True):
        seen = half.reshape(-1, half.shape[-1])
        average = seen.mean(axis=0)
        centred = products[1:] - average[:, None, None] * products[0]
        slopes.append(_times(np.linalg.inv(_squares(seen - average)), centred))
    trend = (slopes[0] + slopes[1]) / 2
    agreed = np.vecdot(slopes[0], slopes[1]) / (np.vecdot(trend, trend) + 1e-300)
    return coordinates.mean(axis=(0, 1)), trend * np.maximum(agreed, 0.0)[..., None]


def _squares(centred: Floats) -> Floats:
    return _positive(centred.T @ centred, _PRIOR_DRAWS)


def _positive(matrix: Floats, ridge: float = 0.0) -> Floats:
    """Add to its diagonal, in place. A chain still far from the posterior spans many magnitudes."""
    matrix.flat[:: len(matrix) + 1] += ridge + 1e-13 * matrix.trace()
    return matrix


def _bounded(change: Floats) -> Floats:
    """A stuck chain's gradient, or a trend carried far, could ask for a change of any size."""
    return np.minimum(np.maximum(change, -_LARGEST_CHANGE), _LARGEST_CHANGE)


def _ratio(stretch: Floats) -> Floats:
    return np.exp(_bounded(stretch))


def _times(matrix: Any, trend: Floats) -> Floats:
    """The product over the trend's first axis."""
    product: Floats = matrix @ trend.reshape(len(trend), -1)
    return product.reshape(*matrix.shape[:-1], *trend.shape[1:])
