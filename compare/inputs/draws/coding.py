"""Infer from a fit's variable names how its program built the design."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from compare.errors import InputError, listed
from compare.inputs.draws.external import split_element
from compare.inputs.draws.levels import baselines_in_names, factors_of
from compare.inputs.draws.literal_levels import list_literal_requests
from compare.inputs.draws.names import match_names
from compare.inputs.draws.options import DrawsOptions
from compare.inputs.draws.parameters import parameters_of
from compare.inputs.draws.programs import BY_PRODUCTS, detect_package
from compare.inputs.draws.statistics import is_statistic
from compare.inputs.model.problem import Problem, read_problem
from compare.inputs.model.request import Request

_ALIAS_TOLERANCE = 1e-7  # lme4's, on a column's residual relative to its size


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A request, its unscaled model, and the parameters and variables that found no match."""

    request: Request
    problem: Problem
    notes: list[str]
    unmatched_parameters: list[str]
    unmatched_variables: list[str]

    @property
    def mismatch_count(self) -> int:
        return len(self.unmatched_parameters) + len(self.unmatched_variables)


def infer_coding(
    variable_names: Collection[str], request: Request, options: DrawsOptions
) -> tuple[Request, Problem | None, list[str]]:
    """Return `request` coded as in the fit, its unscaled problem if that was read, and notes."""
    if request.is_one_rate or request.simulation:
        return request, None, []
    package = detect_package(variable_names)
    if not (package == "bambi" and request.priors_like):  # a preset's columns are R's
        request = request.with_fit_coding(package=package)
    renamed = options.rename.keys()
    names = [name for name in variable_names if renamed.isdisjoint((name, split_element(name)[0]))]
    candidate = _select_candidate(names, request, options)
    request, notes = candidate.request, list(candidate.notes)
    if literal_columns := request.fit_coding.na_strings:
        notes.append(
            f"As the names in the draws show, R kept each spelling in {listed(literal_columns)} as "
            "a level, where blank cells are otherwise missing and letter cases are merged."
        )
    if dropped := _find_dropped_coefficients(candidate, options):
        request = request.with_fit_coding(dropped_coefficients=dropped)
        notes.append(
            f"The fit dropped {listed(dropped)}, as the other columns determine it, so the model "
            "does too."
        )
    return request, None if dropped else candidate.problem, notes


def _select_candidate(names: list[str], request: Request, options: DrawsOptions) -> _Candidate:
    """Keep the default reading of text columns, unless a literal one matches more names."""
    candidates, default_error = [], None
    try:
        candidates.append(_build_candidate(names, request, options))
    except InputError as error:
        default_error = error
    if default_error or candidates[0].mismatch_count:
        for literal_request in list_literal_requests(request):
            with suppress(InputError):  # this reading does not apply to these names
                candidates.append(_build_candidate(names, literal_request, options))
    if default_error and not candidates:
        raise default_error
    return min(candidates, key=lambda candidate: candidate.mismatch_count)


def _build_candidate(names: list[str], request: Request, options: DrawsOptions) -> _Candidate:
    """Order each factor's levels by `--level-order`, and take its baseline from `names`."""
    problem, orders = read_problem(request), dict(request.level_orders)
    if options.level_order and (factors := factors_of(problem)):
        orders = {name: x.in_order(options.level_order) for name, x in factors.items()} | orders
        problem = read_problem(request := replace(request, level_orders=tuple(orders.items())))
    if baselines := baselines_in_names(names, problem):
        orders |= {name: (level,) for name, level in baselines.items()}
        problem = read_problem(request := replace(request, level_orders=tuple(orders.items())))
    notes = []
    for name, level in baselines.items():
        if (formula_baseline := factors_of(problem)[name].labels[0]) != level:
            raise InputError(
                f"the baseline of {name} is {level!r} in the draws and {formula_baseline!r} in the "
                f"formula; write relevel({name}, ref={level!r})"
            )
        notes.append(f"The baseline of {name} is {level!r}, as the names in the draws show.")

    matches = match_names(names, parameters_of(problem))
    matched_parameters = {*matches, *options.rename.values()}
    unmatched_variables = set(names).difference(matches.values())
    return _Candidate(
        request,
        problem,
        notes,
        [name for name in problem.model.parameter_names if name not in matched_parameters],
        [n for n in unmatched_variables if not (is_statistic(n) or BY_PRODUCTS.fullmatch(n))],
    )


def _find_dropped_coefficients(candidate: _Candidate, options: DrawsOptions) -> tuple[str, ...]:
    """Return the slopes that have no draws, if each is a linear combination of those that do.

    rstanarm drops such columns. Return none where the draws may only be partial or misnamed.
    """
    model = candidate.problem.model
    may_be_partial = options.only or candidate.unmatched_variables
    if may_be_partial and candidate.request.fit_coding.package != "rstanarm":
        return ()
    if any(split_element(target)[0] == "slopes" for target in options.rename.values()):
        return ()
    names = np.array(model.parameter_names[: model.n_coefficients])
    is_absent = np.isin(names, candidate.unmatched_parameters)
    if not is_absent.any() or is_absent.all() or (model.has_intercept and is_absent[0]):
        return ()
    from compare.inputs.model.geometry import conditioned  # SciPy is slow to import

    if not len(columns := conditioned(model, np.ones(len(names), bool))):
        return ()
    absent, present = columns[:, is_absent], columns[:, ~is_absent]
    residuals = absent - present @ np.linalg.lstsq(present, absent)[0]
    is_aliased = np.sqrt(np.mean(residuals**2, axis=0)) < _ALIAS_TOLERANCE
    return tuple(names[is_absent].tolist()) if is_aliased.all() else ()
