"""Each parameter's row in the results."""

import math

import numpy as np

from compare.judge.marginal_tests import TESTS_PER_PARAMETER, feature_p_values
from compare.judge.moments import Moments, pool_moments
from compare.judge.pooling import Pooled, estimate_ess_loss
from compare.records.comparison import SampledSummary
from compare.reference import Reference


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def parameter_summaries(pooled: Pooled, reference: Reference) -> dict[str, SampledSummary]:
    runs, is_accurate = pooled.runs, reference.doubt is None
    bulk, tail, r_hat = (
        np.median([getattr(run.diagnostics, name) for run in runs], axis=0)
        for name in ("ess_bulk", "ess_tail", "r_hat")
    )
    ess_loss = estimate_ess_loss(runs)
    p_values = np.minimum(feature_p_values(pooled).min(axis=0) * TESTS_PER_PARAMETER, 1.0)

    def summary(name: str, moments: Moments, i: int) -> SampledSummary:
        exact = reference.marginals[name]
        return SampledSummary(
            mean=float(moments.mean[i]),
            sd=float(moments.sd[i]),
            lower=float(moments.quantiles[0, i]),
            upper=float(moments.quantiles[1, i]),
            mcse=finite(moments.mcse[0, i] * math.sqrt(ess_loss)),
            ess_bulk=finite(bulk[i] / ess_loss),
            ess_tail=finite(tail[i] / ess_loss),
            r_hat=finite(r_hat[i]),
            gap_sds=finite((moments.mean[i] - exact.mean) / exact.sd) if is_accurate else None,
            p_value=finite(p_values[i]) if is_accurate else None,
        )

    summaries = {name: summary(name, pooled.moments, i) for i, name in enumerate(pooled.names)}
    if rates := [run.pi for run in runs if run.pi is not None]:
        return {"pi": summary("pi", pool_moments(rates), 0), **summaries}
    return summaries
