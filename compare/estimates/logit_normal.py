"""The distribution of a rate whose log-odds are normal: `logit_normal(mu, sigma)`."""

from typing import Any

import numpy as np
from scipy import special, stats


class _LogitNormal(stats.rv_continuous):  # type: ignore[misc]
    def _argcheck(self, mu: Any, sigma: Any) -> Any:
        return np.isfinite(mu) & (sigma > 0)

    def _logpdf(self, x: Any, mu: Any, sigma: Any) -> Any:
        with np.errstate(divide="ignore", invalid="ignore"):
            inside = stats.norm.logpdf(special.logit(x), mu, sigma) - np.log(x) - np.log1p(-x)
        return np.where((x > 0) & (x < 1), inside, -np.inf)

    def _pdf(self, x: Any, mu: Any, sigma: Any) -> Any:
        return np.exp(self._logpdf(x, mu, sigma))

    def _cdf(self, x: Any, mu: Any, sigma: Any) -> Any:
        return special.ndtr((special.logit(x) - mu) / sigma)

    def _ppf(self, q: Any, mu: Any, sigma: Any) -> Any:
        return special.expit(mu + sigma * special.ndtri(q))


logit_normal = _LogitNormal(a=0.0, b=1.0, name="logit_normal", shapes="mu, sigma")
