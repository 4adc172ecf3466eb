"""`compare.model`: the model that `run` would hand to a sampler."""

from typing import Any, Unpack

from backends.model import Model
from compare.inputs.model.request import ModelOptions, parse_request
from compare.inputs.options import DEFAULT_SEED, parse_seed


def model(data: Any = None, *, seed: int = DEFAULT_SEED, **options: Unpack[ModelOptions]) -> Model:
    """The model with its data, for a test of your own. The options are those of `run`.

    It has `dimension`, `log_density(x)` and `log_density_and_gradient(x)`, of unconstrained `x`.
    """
    request = parse_request(data, options, parse_seed(seed))

    from compare.inputs.model.problem import load_problem

    return load_problem(request).model
