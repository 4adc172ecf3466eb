"""The one model: its data, priors, log density and simulator.

    successes[i] ~ Binomial(trials[i], inv_logit(logodds[i]))
    logodds[i] = offset[i] + x[i] . coefficients + the sum over group terms of z[i] . u[level[i]]
    u[level] ~ Normal(0, diag(sd) R diag(sd)), for each group term

With an intercept alone it is the Bernoulli-logit-normal model of one rate.
"""

from backends.model.likelihood import inv_logit
from backends.model.model import Model
from backends.model.terms import Floats, GroupTerm, Integers, TermBlocks
from backends.model.transforms import cholesky_factor, correlations_of

__all__ = [
    "Floats",
    "GroupTerm",
    "Integers",
    "Model",
    "TermBlocks",
    "cholesky_factor",
    "correlations_of",
    "inv_logit",
]
