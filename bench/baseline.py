"""The script that a user would write instead of `sampler-compare run`.

Four samplers one after another, at their libraries' defaults, on the 12,279 rows; then an ArviZ
summary and a plot. Only the search for CmdStan, with its compile cache, is borrowed. PyMC is told
to fork, since under forkserver its chains would each import it again.
"""

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pymc as pm
import pyro
import torch
import xarray as xr
from cmdstanpy import CmdStanModel

from backends.cmdstan import executable

PROGRAM = """data { int N; array[N] int x; } parameters { real z; }
model { z ~ normal(0, 1); x ~ bernoulli_logit(z); }"""
x = np.repeat([1, 0], [3327, 12279 - 3327])


def metropolis(rng):
    def log_posterior(z):
        return np.sum(x * z - np.logaddexp(0, z)) - z**2 / 2

    z, density, draws = 0.0, log_posterior(0.0), []
    for _ in range(2000):
        proposal = z + 0.05 * rng.normal()
        if np.log(rng.random()) < (new := log_posterior(proposal)) - density:
            z, density = proposal, new
        draws.append(z)
    return draws[1000:]


def pyro_model(observed):
    z = pyro.sample("z", pyro.distributions.Normal(0.0, 1.0))
    with pyro.plate("rows", len(observed)):
        pyro.sample("x", pyro.distributions.Bernoulli(logits=z), obs=observed)


def main():
    draws = {"mh": np.array([metropolis(rng) for rng in np.random.default_rng(1).spawn(4)])}
    fit = CmdStanModel(exe_file=executable(PROGRAM)).sample({"N": len(x), "x": x})
    draws["stan"] = fit.stan_variable("z").reshape(4, -1)
    with pm.Model():
        pm.Bernoulli("x", logit_p=pm.Normal("z"), observed=x)
        draws["pymc"] = pm.sample(chains=4, mp_ctx="fork").posterior["z"].to_numpy()
    mcmc = pyro.infer.MCMC(pyro.infer.NUTS(pyro_model), num_samples=1000, num_chains=4)
    mcmc.run(torch.tensor(x, dtype=torch.float32))
    draws["pyro"] = mcmc.get_samples(group_by_chain=True)["z"].numpy()

    print(az.summary(xr.Dataset({name: (("chain", "draw"), z) for name, z in draws.items()})))
    for name, z in draws.items():
        plt.hist(z.ravel(), bins=40, histtype="step", label=name)
    plt.legend()
    plt.savefig("posteriors.png")


if __name__ == "__main__":
    main()
