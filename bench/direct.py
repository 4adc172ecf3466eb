"""Each library called directly on the natural model, beside its adapter, in one process.

`python -m bench.direct LIBRARY CASE` prints the two best times as JSON.
"""

import importlib
import json
import logging
import multiprocessing
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np

from backends.settings import Settings
from backends.start_method import use_fork_by_default
from tests.trials import model_for

CASES = {"one rate": {}, "regression": {"simulate": "0.4/1000,predictors=4"}}
STAN_RATE = """data { int k; int n; } parameters { real a; }
model { a ~ std_normal(); k ~ binomial_logit(n, a); }"""
STAN_REGRESSION = """data { int N; int P; array[N] int y; matrix[N, P] x; }
parameters { real a; vector[P] b; }
model { a ~ std_normal(); b ~ normal(0, 2.5); y ~ bernoulli_logit_glm(x, a, b); }"""


def stan(model, settings):
    from cmdstanpy import CmdStanModel

    from backends.cmdstan import executable

    y, x = model.successes.astype(int), model.predictors
    if model.is_one_rate:
        source, data = STAN_RATE, {"k": y[0], "n": int(model.trials[0])}
    else:
        source, data = STAN_REGRESSION, {"N": len(y), "P": x.shape[1], "y": y, "x": x}
    program = CmdStanModel(exe_file=executable(source))
    options = {"chains": settings.chains, "parallel_chains": settings.cores, "sig_figs": 17}
    return lambda seed: program.sample(data, seed=seed, show_progress=False, **options).draws()


def pymc_model(model):
    import pymc as pm

    with pm.Model() as graph:
        a = pm.Normal("a")
        if model.is_one_rate:
            pm.Binomial("k", int(model.trials[0]), logit_p=a, observed=int(model.successes[0]))
        else:
            b = pm.Normal("b", 0, 2.5, shape=model.n_predictors)
            pm.Bernoulli("y", logit_p=a + model.predictors @ b, observed=model.successes)
    return graph


def pymc(model, settings):
    import pymc as pm

    graph = pymc_model(model)
    options = {"chains": settings.chains, "cores": settings.cores, "nuts_sampler": "pymc"}
    options |= {"progressbar": False, "compute_convergence_checks": False, "tune": 1000}
    return lambda seed: pm.sample(model=graph, random_seed=seed, **options)


def nutpie(model, settings):
    import nutpie

    compiled = nutpie.compile_pymc_model(pymc_model(model))
    options = {"chains": settings.chains, "cores": settings.cores, "tune": 1000, "draws": 1000}
    return lambda seed: nutpie.sample(
        compiled, seed=seed, progress_bar=False, save_warmup=False, **options
    )


def natural_model(library, dist, model, array):
    y, n, x = array(model.successes), array(model.trials), array(model.predictors)

    def program():
        a = library.sample("a", dist.Normal(0.0, 1.0))
        if model.is_one_rate:
            library.sample("k", dist.Binomial(n[0], logits=a), obs=y[0])
        else:
            b = library.sample("b", dist.Normal(0.0, 2.5).expand([x.shape[1]]).to_event(1))
            library.sample("y", dist.Bernoulli(logits=a + x @ b).to_event(1), obs=y)

    return program


def numpyro(model, settings):
    import jax
    import numpyro

    program = natural_model(numpyro, numpyro.distributions, model, np.asarray)

    @jax.jit  # MCMC.run would otherwise compile again on every call
    def chain(seed):
        kernel = numpyro.infer.NUTS(program)
        mcmc = numpyro.infer.MCMC(kernel, num_warmup=1000, num_samples=1000, progress_bar=False)
        mcmc.run(jax.random.PRNGKey(seed))
        return mcmc.get_samples()

    def sample(seed):
        with ThreadPoolExecutor(settings.cores) as pool:
            seeds = range(10 * seed, 10 * seed + settings.chains)
            return list(pool.map(lambda each: jax.device_get(chain(each)), seeds))

    return sample


def pyro_chain(model, settings, seed):
    import pyro
    import torch

    pyro.set_rng_seed(seed)
    program = natural_model(pyro, pyro.distributions, model, torch.tensor)
    kernel = pyro.infer.NUTS(program)  # jit_compile needs torch.jit.trace, which torch has removed
    pyro.infer.MCMC(kernel, settings.draws, settings.warmup, disable_progbar=True).run()


def pyro(model, settings):
    def sample(seed):
        with ProcessPoolExecutor(settings.cores, multiprocessing.get_context("fork")) as pool:
            seeds = range(10 * seed, 10 * seed + settings.chains)
            for future in [pool.submit(pyro_chain, model, settings, each) for each in seeds]:
                future.result()

    return sample


def main(library, case):
    use_fork_by_default()  # as in a worker; forkserver would slow PyMC
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    model = model_for(**CASES[case])
    settings = Settings(warmup=150, draws=150, cores=2) if library == "pyro" else Settings(cores=2)
    samplers = {"adapter": importlib.import_module(f"backends.{library}").prepare(model, settings)}
    samplers["direct"] = globals()[library](model, settings)
    times, deadline = {name: [] for name in samplers}, time.monotonic() + 8
    while len(times["direct"]) < 2 or (len(times["direct"]) < 15 and time.monotonic() < deadline):
        for name, sample in samplers.items():
            start = time.perf_counter()
            sample(len(times[name]))
            times[name].append(time.perf_counter() - start)
    print(json.dumps({name: min(each) for name, each in times.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
