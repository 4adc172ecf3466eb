"""Draws from a dict of arrays, and from ArviZ's labelled arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from backends.model import Floats, Integers
from compare.inputs.draws.external import ExternalDraws, Variable, enforce_size, from_columns
from compare.inputs.draws.statistics import is_statistic, looks_like_weights
from compare.inputs.options import FEWEST_DRAWS


def from_arrays(arrays: Mapping[str, Any]) -> ExternalDraws:
    """Each is (chain, draw, ...) or a list of chains; or all are one chain, (draw, ...)."""
    chains = {str(name): _chains(given) for name, given in arrays.items() if _holds_draws(given)}
    is_one_chain = _is_one_chain(chains)
    variables, size = dict[str, Variable](), 0
    for name, given in chains.items():
        if isinstance(given, list):
            rows, lengths = np.concatenate(given), [len(chain) for chain in given]
        elif is_one_chain or given.ndim == 1:
            rows, lengths = given, [len(given)]
        else:
            rows, lengths = given.reshape(-1, *given.shape[2:]), [given.shape[1]] * len(given)
        enforce_size(size := size + rows.size)
        positions = [range(1, length + 1) for length in rows.shape[1:] if length != 1]
        variables |= _elements(name, rows, lengths, positions)
    return ExternalDraws(variables, approximate=bool(arrays.get("approximate", False)))


def _holds_draws(given: Any) -> bool:
    """Settings, names and summaries are often kept beside the draws."""
    is_array = isinstance(given, list | tuple) or getattr(given, "ndim", 0) > 0
    return is_array and not (len(given) and isinstance(given[0], str | bytes))


def _chains(given: Any) -> Any:
    """One array, or a list of them if the chains differ in length."""
    if hasattr(given, "detach"):  # torch
        given = given.detach().cpu()
    is_list = isinstance(given, list | tuple) or getattr(given, "dtype", None) == np.object_
    if is_list and len(given) and np.ndim(given[0]) and len({len(each) for each in given}) > 1:
        return [np.asarray(chain) for chain in given]
    return np.asarray(given)


def _is_one_chain(arrays: dict[str, Any]) -> bool:
    """So it is if a scalar parameter has one axis, and every other array is as long."""
    if any(isinstance(each, list) for each in arrays.values()):
        return False
    shapes = [array.shape for name, array in arrays.items() if not is_statistic(name)]
    has_scalar = any(shape[1:2] in ((), (1,)) for shape in shapes)
    lengths = {shape[0] for shape in shapes}
    return has_scalar and len(lengths) == 1 and min(lengths) >= FEWEST_DRAWS


def _elements(
    name: str, rows: Any, lengths: Sequence[int], labels: Sequence[Sequence[object]]
) -> dict[str, Variable]:
    indices = (",".join(map(str, index)) for index in product(*labels))
    names = [f"{name}[{index}]" for index in indices] if labels else [name]
    matrix = np.asarray(rows, np.float64).reshape(len(rows), len(names))
    return from_columns(names, matrix, lengths).variables


def from_inference_data(tree: Any) -> ExternalDraws:
    """Also a lone Dataset. Elements are named by their coordinates."""
    found = dict(getattr(tree, "posterior", tree).data_vars)
    if hasattr(tree, "sample_stats"):
        statistics = tree.sample_stats.data_vars.items()
        found |= {n: x for n, x in statistics if is_statistic(n) or looks_like_weights(n)}
    enforce_size(sum(array.size for array in found.values()))

    arrays = {}
    for name, array in found.items():
        array = array.unstack()  # arviz.extract stacks the chains
        if "draw" in array.dims:
            array = array if "chain" in array.dims else array.expand_dims("chain")
            arrays[str(name)] = array.transpose("chain", "draw", ...).compute()
    if not arrays:
        return ExternalDraws({})

    lengths = _lengths_before_padding({name: x.to_numpy() for name, x in arrays.items()})
    is_draw = np.arange(next(iter(arrays.values())).shape[1]) < lengths[:, None]
    variables: dict[str, Variable] = {}
    for name, array in arrays.items():
        labels = [array[dimension].to_numpy().tolist() for dimension in array.dims[2:]]
        variables |= _elements(name, array.to_numpy()[is_draw], lengths.tolist(), labels)
    if not is_draw.all():
        variables = {name: replace(each, is_trimmed=True) for name, each in variables.items()}
    return ExternalDraws(variables)


def _lengths_before_padding(arrays: dict[str, Floats]) -> Integers:
    """xarray fills short chains with NaN. A chain that blew up still has its statistics."""
    is_draw: Any = False
    for name, array in arrays.items():
        filled = np.nan_to_num(array) != 0 if is_statistic(name) else ~np.isnan(array)
        is_draw = is_draw | filled.reshape(*array.shape[:2], -1).any(axis=2)
    lengths = np.max(is_draw * np.arange(1, is_draw.shape[1] + 1), axis=1, initial=0)
    longest = is_draw.shape[1]
    return np.asarray(lengths if lengths.max() == longest else np.full_like(lengths, longest))
