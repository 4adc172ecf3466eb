"""Stan through cmdstanpy: NUTS, or its Laplace, Pathfinder and ADVI approximations."""

import csv
import tempfile
from pathlib import Path
from typing import Any

from backends.contract import Sampler
from backends.form import named_draws
from backends.model import Model
from backends.settings import Settings
from backends.stan import methods
from backends.stan.program import compiled_program, sites_of, stan_data

_STATISTICS = {
    "diverging": "divergent__",
    "n_steps": "n_leapfrog__",
    "acceptance_rate": "accept_stat__",
}


def prepare(
    model: Model, settings: Settings, method: str = "nuts", centered: bool = False, **options: Any
) -> Sampler:
    program, data = compiled_program(), stan_data(model, centered)
    fit = methods.METHODS[method]

    def sample(seed: int) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            # The default of 8 significant figures is too few for a billion trials.
            common = {"data": data, "seed": seed, "sig_figs": 17}
            common |= {"output_dir": folder, "save_profile": True}
            table, columns = fit(program, settings, common, **options)
            gradients = _gradient_evaluations(Path(folder))
        output: dict[str, Any] = named_draws(sites_of(table, columns, model), model, centered)
        if method == "nuts":
            output |= {ours: table[..., columns.index(its)] for ours, its in _STATISTICS.items()}
        return output | {"gradient_evaluations": gradients, "approximate": method != "nuts"}

    return sample


def _gradient_evaluations(folder: Path) -> int:
    """Each of CmdStan's processes counts the calls to the program's profile block."""
    profiles = (path.read_text().splitlines() for path in folder.glob("*profile*.csv"))
    return sum(int(row["autodiff_calls"]) for lines in profiles for row in csv.DictReader(lines))
