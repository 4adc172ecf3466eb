"""A run's draws as netCDF that ArviZ opens.

Written with h5py directly: through xarray, the file would cost more than a small job does.
Both ways go a chain at a time, so that the draws are never copied whole.
"""

from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np

from backends.contract import STATISTICS, Draws
from backends.model import Floats, Model, inv_logit

_WHOLE_NUMBERS = {"diverging": np.int8, "n_steps": np.int64, "rounded": np.int8}
_AXES = ("chain", "draw")


def _labels(model: Model, block: str) -> tuple[str, tuple[str, ...]]:
    """The name of a vector's dimension, and its coordinates."""
    if block == "slopes":
        return "predictor", model.predictor_names
    if block == "group_effects" and not model.is_mixed:
        return "group", model.group_labels
    dimensions = {"group_sd": "sd", "group_cor": "correlation", "group_effects": "effect"}
    return dimensions[block], tuple(model.parameter_names[model.blocks[block]])


def _axis(group: Any, name: str, values: Any) -> None:
    group.create_dataset(name, data=values).make_scale(name)


def _group(file: Any, title: str, shape: tuple[int, ...]) -> Any:
    group = file.create_group(title)
    for name, length in zip(_AXES, shape, strict=False):
        _axis(group, name, np.arange(length, dtype=np.int32))
    return group


def _variable(
    group: Any,
    name: str,
    values: Any,
    axes: tuple[str, ...] = _AXES,
    dtype: Any = np.float64,
    transform: Callable[[Floats], Any] = np.asarray,
) -> None:
    dataset = group.create_dataset(name, values.shape, dtype)
    for index, chain in enumerate(values):
        dataset[index] = np.ascontiguousarray(transform(chain), dtype)
    for dimension, axis in zip(dataset.dims, axes, strict=True):
        dimension.attach_scale(group[axis])


def _write_posterior(group: Any, draws: Draws, model: Model) -> None:
    if draws.names != model.parameter_names:  # draws from elsewhere, which lack some parameters
        for index, name in enumerate(draws.names):
            _variable(group, _variable_name(name), draws.values[..., index])
        return
    for name, block in model.blocks.items():
        if isinstance(block, int):
            _variable(group, name, draws.values[..., block])
        else:
            dimension, labels = _labels(model, name)
            _axis(group, dimension, np.array(labels, h5py.string_dtype()))
            _variable(group, name, draws.values[..., block], (*_AXES, dimension))
    if model.is_one_rate:
        with np.errstate(invalid="ignore"):
            _variable(group, "pi", draws.values[..., 0], transform=inv_logit)


def _variable_name(parameter: str) -> str:
    """A slash would make a subgroup, and the axes' names are taken."""
    return f"{parameter}_" if parameter in (*_AXES, ".") else parameter.replace("/", "_")


def write(stream: IO[bytes], draws: Draws, model: Model) -> None:
    """Chains of unequal length keep their padding of NaN, as ArviZ's do."""
    with h5py.File(stream, "w") as file:
        posterior = _group(file, "posterior", draws.values.shape)
        _write_posterior(posterior, draws, model)
        if draws.approximate:
            posterior.attrs["approximate"] = 1
        if draws.gradient_evaluations is not None:
            posterior.attrs["gradient_evaluations"] = draws.gradient_evaluations
        if draws.warmup is not None and draws.warmup.size:
            warmup = _group(file, "warmup_posterior", draws.warmup.shape)
            _variable(warmup, _variable_name(draws.names[0]), draws.warmup)
        if draws.statistics:
            group = _group(file, "sample_stats", draws.values.shape)
            for name, values in sorted(draws.statistics.items()):
                stored = values > 0 if name == "diverging" else values
                _variable(group, name, stored, dtype=_WHOLE_NUMBERS.get(name, np.float64))
            if "diverging" in group:
                group["diverging"].attrs["dtype"] = "bool"  # xarray's mark for booleans


def read(path: Path, model: Model) -> Draws:
    with path.open("rb") as stream, h5py.File(stream) as file:
        posterior = file["posterior"]
        values = np.empty((len(posterior["chain"]), len(posterior["draw"]), model.dimension))
        for name, block in model.blocks.items():
            dataset = posterior[name]
            for index, chain in enumerate(values):
                chain[:, block] = dataset[index]
        gradients = posterior.attrs.get("gradient_evaluations")
        return Draws(
            model.parameter_names,
            values,
            _variables(file, "sample_stats"),
            approximate="approximate" in posterior.attrs,
            gradient_evaluations=None if gradients is None else float(gradients),
            warmup=next(iter(_variables(file, "warmup_posterior").values()), None),
        )


def _variables(file: Any, title: str) -> dict[str, Floats]:
    """The sampler's own statistics are single precision, as the contract keeps them."""
    group = file.get(title, {})
    types = {n: np.float32 if n in STATISTICS else np.float64 for n in group if n not in _AXES}
    return {name: group[name].astype(dtype)[()] for name, dtype in types.items()}
