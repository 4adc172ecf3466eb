"""Draws from the objects that other libraries return."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from compare.inputs.draws.arrays import from_arrays, from_inference_data
from compare.inputs.draws.cmdstan import from_cmdstanpy
from compare.inputs.draws.external import UNNAMED, ExternalDraws, join_chains
from compare.inputs.draws.table import from_table
from compare.inputs.tables import open_table

APPROXIMATION_DRAWS = 4000


def from_fit(fit: Any, seed: int) -> ExternalDraws:
    """`seed` is for a fitted approximation, which holds no draws until it is asked for some."""
    if isinstance(fit, pd.DataFrame | pd.Series):
        has_row_labels = pd.api.types.is_string_dtype(fit.index)  # as a summary has
        return from_table(open_table(fit.reset_index() if has_row_labels else fit))
    if isinstance(fit, Mapping) and not hasattr(fit, "posterior") and not hasattr(fit, "data_vars"):
        return from_arrays(fit)
    if isinstance(fit, list | tuple) and all(isinstance(x, Mapping | pd.DataFrame) for x in fit):
        return join_chains(from_fit(chain, seed) for chain in fit)
    if hasattr(fit, "column_names") and hasattr(fit, "stan_variables"):
        return from_cmdstanpy(fit)
    if hasattr(fit, "get_samples"):  # Pyro and NumPyro
        return from_arrays({**fit.get_samples(group_by_chain=True), **_divergences(fit)})
    if hasattr(fit, "posterior") or hasattr(fit, "data_vars"):  # ArviZ, and so PyMC and nutpie
        return from_inference_data(fit)
    if hasattr(fit, "to_dataset") and {"chain", "draw"} & {*fit.dims, *fit.coords}:
        return from_inference_data(fit.to_dataset(name=fit.name or UNNAMED))
    if hasattr(fit, "sample_dict_fn"):  # what pymc.fit returns
        draws = fit.sample(APPROXIMATION_DRAWS, random_seed=seed)
        return replace(from_inference_data(draws), approximate=True)
    if hasattr(fit, "prototype_trace"):  # one of Pyro's automatic guides
        return _from_guide(fit, seed)
    return from_arrays({UNNAMED: fit})


def _divergences(mcmc: Any) -> dict[str, Any]:
    if hasattr(mcmc, "get_extra_fields"):  # NumPyro
        fields = mcmc.get_extra_fields(group_by_chain=True)
        return {name: fields[name] for name in ("diverging", "num_steps") if name in fields}
    # Pyro lists the divergent draws of each chain. Its diagnostics() would work out every ESS.
    listed = [set(chain["divergences"]) for chain in mcmc._diagnostics if "divergences" in chain]
    if not listed:
        return {}
    return {"diverging": [[draw in chain for draw in range(mcmc.num_samples)] for chain in listed]}


def _from_guide(guide: Any, seed: int) -> ExternalDraws:
    import pyro
    import torch

    with torch.no_grad(), pyro.poutine.seed(rng_seed=seed):
        draws = [guide() for _ in range(APPROXIMATION_DRAWS)]
    sites = {name: torch.stack([draw[name] for draw in draws])[None] for name in draws[0]}
    return replace(from_arrays(sites), approximate=True)
