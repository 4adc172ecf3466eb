"""PyMC: its own NUTS, or its ADVI."""

from typing import Any

from backends.contract import Sampler
from backends.model import Model
from backends.pymc import advi, nuts
from backends.settings import Settings


def prepare(model: Model, settings: Settings, method: str = "nuts", **options: Any) -> Sampler:
    sampler: Sampler = {"nuts": nuts, "advi": advi}[method].prepare(model, settings, **options)
    return sampler
