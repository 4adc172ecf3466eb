"""Pyro, on a model compiled by torch: its NUTS, or its stochastic variational inference."""

from typing import Any

import pyro
import torch

from backends.contract import Sampler
from backends.model import Model
from backends.pyro import nuts, svi
from backends.settings import Settings

torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)  # the cores go to the chains
pyro.enable_validation(False)


def prepare(model: Model, settings: Settings, method: str = "nuts", **options: Any) -> Sampler:
    sampler: Sampler = {"nuts": nuts, "svi": svi}[method].prepare(model, settings, **options)
    return sampler
