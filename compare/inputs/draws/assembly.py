"""Matched variables, to Draws of the model's parameters in the data's units."""

from dataclasses import replace

import numpy as np

from backends.contract import ContractError, Draws, logodds_of, require_same_draws, validate_weights
from backends.model import Model
from compare.errors import InputError
from compare.inputs.draws.external import ExternalDraws, Variable, enforce_size
from compare.inputs.draws.matching import Match
from compare.inputs.draws.options import DrawsOptions
from compare.inputs.draws.programs import COVARIANCE
from compare.inputs.draws.statistics import as_log_weights, sampler_statistics
from compare.inputs.options import FEWEST_DRAWS


def assemble(
    external: ExternalDraws, match: Match, model: Model, options: DrawsOptions
) -> tuple[Draws, int]:
    """Also how many values are NaN or infinite, counted before any chain is padded."""
    variables = {ours: external.variables[theirs] for ours, theirs in match.variables.items()}
    if not options.padded:
        _refuse_trimmed(variables, match)
    statistics: dict[str, Variable] = {}
    if model.is_one_rate:
        statistics = _add_logodds(variables)
    else:
        _covariances_to_sds(variables, match, model)
    if options.standardized_draws:
        _to_data_units(variables, match, model)
    names = match.only or tuple(name for name in model.parameter_names if name in variables)
    first = _aligned(names, variables, match)
    statistics |= sampler_statistics(external.variables, first)
    for kind, name in match.weights.items():
        statistics["log_weights"] = as_log_weights(name, kind, external.variables[name], first)

    lengths = np.array(first.lengths) - options.warmup
    _require_enough(first.lengths, options.warmup)
    enforce_size(len(lengths) * int(lengths.max()) * len(names))
    is_draw = np.arange(lengths.max()) < lengths[:, None]
    is_kept = np.concatenate([np.arange(length) >= options.warmup for length in first.lengths])

    values, not_finite = np.full((*is_draw.shape, len(names)), np.nan), 0
    for i, name in enumerate(names):
        values[is_draw, i] = kept = variables[name].values[is_kept]
        not_finite += int(np.sum(~np.isfinite(kept)))
    padded = {name: np.zeros(is_draw.shape) for name in statistics}
    for name, statistic in statistics.items():
        padded[name][is_draw] = statistic.values[is_kept]
    try:
        return validate_weights(Draws(names, values, padded, external.approximate)), not_finite
    except ContractError as error:
        raise InputError(f"{error}; fix the weights, or lower any --warmup") from None


def _refuse_trimmed(variables: dict[str, Variable], match: Match) -> None:
    """A chain that blew up looks just like a short one, and what is left of it may well agree."""
    for name, variable in variables.items():
        if variable.is_trimmed:
            raise InputError(
                f"a chain of {match.variables[name]} is NaN or empty after "
                f"{min(variable.lengths):,} of {max(variable.lengths):,} draws, so it may have "
                "blown up; if it is only shorter than the others, add --padded"
            )


def _aligned(names: tuple[str, ...], variables: dict[str, Variable], match: Match) -> Variable:
    """The first of them. A draw is every parameter's value at one iteration, so none is cut."""
    first = variables[names[0]]
    for name in names:
        if not variables[name].is_aligned_with(first):
            one, other = (
                f"{match.variables[each]} has {_extent(variables[each])}"
                for each in (names[0], name)
            )
            raise InputError(f"{one} and {other}; save them together, or judge each with --only")
    return first


def _extent(variable: Variable) -> str:
    extent = f"{len(variable.lengths)} chain(s) of {max(variable.lengths):,} draws"
    if variable.iterations:
        return f"{extent} from iteration {variable.iterations[0]:,}"
    return extent


def _require_enough(lengths: tuple[int, ...], warmup: int) -> None:
    if min(lengths) - warmup >= FEWEST_DRAWS:
        return
    problem = f"a chain has {min(lengths):,} draws"
    if min(lengths) >= FEWEST_DRAWS:
        raise InputError(f"{problem}, and --warmup leaves under {FEWEST_DRAWS}; lower it")
    if len(lengths) >= FEWEST_DRAWS and len(set(lengths)) == 1:
        shape = (len(lengths), lengths[0])
        raise InputError(f"{problem}, as the shape is {shape}; transpose it to chain by draw")
    raise InputError(f"{problem}; at least {FEWEST_DRAWS} are needed")


def _add_logodds(variables: dict[str, Variable]) -> dict[str, Variable]:
    """Returns the statistic that marks rates which were rounded to 0 or 1."""
    if not (pi := variables.get("pi")):
        return {}
    try:
        if (logodds := variables.get("logodds")) and logodds.is_aligned_with(pi):
            require_same_draws(pi.values, logodds.values)
            return {}
        if logodds:
            raise InputError("pi and logodds differ in shape; give only one")
        values, marks = logodds_of(pi.values)
    except ContractError as error:
        raise InputError(f"{error} (with --rename)") from None
    variables["logodds"] = replace(pi, values=values)
    return {name: replace(pi, values=mark) for name, mark in marks.items()}


def _covariances_to_sds(variables: dict[str, Variable], match: Match, model: Model) -> None:
    """rstanarm's Sigma: sd[i] = sqrt(Sigma[i, i]), and cor[i, j] = Sigma[i, j] / (sd[i] sd[j])."""
    covariances = {ours for ours, theirs in match.variables.items() if COVARIANCE.fullmatch(theirs)}
    for term, blocks in zip(model.terms, model.term_blocks, strict=True):
        sds, correlations = (model.parameter_names[each] for each in blocks[:2])
        with np.errstate(all="ignore"):  # an impossible value becomes NaN, and fails the draws
            for name in covariances.intersection(sds):
                variables[name] = replace(variables[name], values=np.sqrt(variables[name].values))
            for name, (i, j) in zip(correlations, term.pairs, strict=True):
                if name not in covariances:
                    continue
                if not {sds[i], sds[j]} <= variables.keys():
                    raise InputError(f"{match.variables[name]} lacks its variances; save all Sigma")
                scale = variables[sds[i]].values * variables[sds[j]].values
                variables[name] = replace(variables[name], values=variables[name].values / scale)


def _to_data_units(variables: dict[str, Variable], match: Match, model: Model) -> None:
    if model.is_one_rate:
        return
    coefficients = model.parameter_names[: model.n_coefficients]
    if not all(name in variables for name in coefficients):
        raise InputError("--standardized-draws needs the intercept and every slope; add a --rename")
    columns = {name: i for i, name in enumerate(model.parameter_names) if name in variables}
    first = _aligned(tuple(columns), variables, match)
    values = np.zeros((len(first.values), model.dimension))
    for name, i in columns.items():
        values[:, i] = variables[name].values
    model.to_data_units(values)
    variables |= {name: replace(first, values=values[:, i]) for name, i in columns.items()}
