"""Pyro's stochastic variational inference, with a mean-field normal guide.

Pyro has no default optimiser. This uses its clipped Adam, with a learning rate that decays.
"""

from collections.abc import Callable
from typing import Any

import pyro
import torch
from pyro import poutine
from pyro.infer import SVI
from pyro.infer.autoguide import AutoNormal
from pyro.optim import ClippedAdam

from backends.contract import Sampler
from backends.form import named_draws
from backends.model import Model
from backends.pyro.compilation import compile_with_gradient
from backends.pyro.program import program_of
from backends.settings import Settings

_FIRST_LEARNING_RATE, _LAST_LEARNING_RATE = 0.1, 0.001


def compile_loss(program: Callable[[], None], guide: Any) -> Callable[..., Any]:
    """Return the negative ELBO of one reparameterised draw from `guide`, as a loss for `SVI`.

    It is `Trace_ELBO`'s estimator, which cannot be compiled because it reads tensors' values.
    """
    with poutine.trace(param_only=True) as capture:
        guide()  # creates its parameters
    names = list(capture.trace.nodes)
    parameters = [pyro.param(name).unconstrained() for name in names]

    def compute_loss(*_: Any) -> Any:
        # The arguments are `parameters`, the same tensors that the guide reads.
        guide_trace = poutine.trace(guide).get_trace()
        model_trace = poutine.trace(poutine.replay(program, guide_trace)).get_trace()
        return guide_trace.log_prob_sum() - model_trace.log_prob_sum()

    compiled = compile_with_gradient(compute_loss, parameters)
    # SVI updates the parameters that its loss reads through pyro.param.
    return lambda *_: compiled(*(pyro.param(name).unconstrained() for name in names))


def prepare(
    model: Model, settings: Settings, centered: bool = False, iterations: int = 2000
) -> Sampler:
    pyro.clear_param_store()
    program = program_of(model, centered)
    guide = AutoNormal(program)
    loss = compile_loss(program, guide)
    unfitted = [parameter.detach().clone() for parameter in guide.parameters()]

    def run(seed: int, iterations: int) -> dict[str, Any]:
        pyro.set_rng_seed(seed)
        with torch.no_grad():
            for parameter, value in zip(guide.parameters(), unfitted, strict=True):
                parameter.copy_(value)
        decay = (_LAST_LEARNING_RATE / _FIRST_LEARNING_RATE) ** (1 / iterations)
        svi = SVI(program, guide, ClippedAdam({"lr": _FIRST_LEARNING_RATE, "lrd": decay}), loss)
        for _ in range(iterations):
            svi.step()
        with torch.no_grad(), pyro.plate_stack("draws", (settings.chains, settings.draws)):
            sites = {name: values.numpy() for name, values in guide().items()}
        draws = named_draws(sites, model, centered)
        return {**draws, "gradient_evaluations": iterations, "approximate": True}

    run(0, 1)  # torch imports its optimisers' machinery on the first step
    return lambda seed: run(seed, iterations)
