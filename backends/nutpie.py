"""nutpie's NUTS, on the PyMC model compiled with Numba."""

from typing import Any

import nutpie
import pymc as pm

from backends.contract import Sampler
from backends.form import Form
from backends.model import Model
from backends.pymc.program import build, draws_from, form_and_data
from backends.settings import MAX_TREEDEPTH, TARGET_ACCEPT, Settings

_compiled: dict[Form, tuple[pm.Model, Any]] = {}


def prepare(
    model: Model,
    settings: Settings,
    centered: bool = False,
    target_accept: float = TARGET_ACCEPT,
    max_treedepth: int = MAX_TREEDEPTH,
    metric: str = "diagonal",
) -> Sampler:
    if not settings.warmup:
        raise NotImplementedError("nutpie cannot sample without warm-up; raise --warmup")
    form, data = form_and_data(model, centered)
    if form not in _compiled:
        graph = build(form, data)
        _compiled[form] = graph, nutpie.compile_pymc_model(graph)
    graph, compiled = _compiled[form]
    compiled = compiled.with_data(**data)

    def run(seed: int, settings: Settings) -> dict[str, Any]:
        pm.set_data(data, model=graph)  # the starting points come from the graph's own priors
        trace = nutpie.sample(
            compiled,
            seed=seed,
            chains=settings.chains,
            tune=settings.warmup,
            draws=settings.draws,
            cores=settings.cores,
            target_accept=target_accept,
            maxdepth=max_treedepth,
            progress_bar=False,
            save_warmup=True,
            adaptation={"diagonal": "diag", "low-rank": "low_rank"}[metric],
        )
        variables = {each.name: trace.posterior[each.name].values for each in graph.free_RVs}
        statistics, warmup = trace.sample_stats, trace.warmup_sample_stats
        return {
            **draws_from(variables, model, centered),
            "diverging": statistics["diverging"].values,
            "n_steps": statistics["n_steps"].values,
            "acceptance_rate": statistics["mean_tree_accept"].values,
            "gradient_evaluations": sum(s["n_steps"].values.sum() for s in (warmup, statistics)),
        }

    run(0, Settings(chains=1, warmup=10, draws=1))
    return lambda seed: run(seed, settings)
