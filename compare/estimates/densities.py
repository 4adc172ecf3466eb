"""The densities of the rate that `estimate` draws."""

from dataclasses import dataclass

from backends.priors import Beta, Prior
from compare.judge.curves import Curve, exact_density, plotting_range
from compare.reference import Marginal
from compare.reference.rate import rate_reference

_POINTS = 300
_WIDE = 0.25  # a posterior that spans this much of 0 to 1 needs no close-up


@dataclass(frozen=True, eq=False)
class Densities:
    """Panels by title, each with its curves by label. Only a normal prior has `logit_normal`."""

    conjugate: dict[str, dict[str, Curve]]
    logit_normal: dict[str, dict[str, Curve]]


def densities(successes: int, trials: int, prior: Prior, beta: Beta) -> Densities:
    def before(prior: Prior) -> Marginal:
        return rate_reference(0, 0, prior).marginals["pi"]

    def after(prior: Prior) -> Marginal:
        return rate_reference(successes, trials, prior).marginals["pi"]

    def panel(marginals: dict[str, Marginal], low: float, high: float) -> dict[str, Curve]:
        return {label: exact_density(each, low, high, _POINTS) for label, each in marginals.items()}

    update = {"prior": before(beta), "likelihood": after(Beta(1, 1)), "posterior": after(beta)}
    low, high = plotting_range(update["posterior"])
    conjugate = {"over all rates": panel(update, 0, 1)}
    if high - low < _WIDE:
        conjugate["near the posterior"] = panel(update, low, high)
    if prior.family != "normal":
        return Densities(conjugate, {})

    priors = {f"logit-{prior}": before(prior), "conjugate Beta": before(beta)}
    posteriors = dict(zip(priors, (after(prior), update["posterior"]), strict=True))
    lowest, highest = plotting_range(after(prior))
    logit_normal = {
        "priors": panel(priors, 0, 1),
        "posteriors": panel(posteriors, min(low, lowest), max(high, highest)),
    }
    return Densities(conjugate, logit_normal)
