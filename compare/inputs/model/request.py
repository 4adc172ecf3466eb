"""The data and model options, parsed and checked before anything heavy is imported."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from backends.priors import Beta, Priors
from compare.errors import InputError, unknown
from compare.inputs import limits
from compare.inputs.model.fit_coding import FitCoding
from compare.inputs.model.formula.syntax import BarTerm, Response, split_formula, split_terms
from compare.inputs.model.prior_syntax import parse_prior, parse_priors
from compare.inputs.model.simulation_syntax import Simulation, parse_simulation
from compare.inputs.options import check_true_or_false, flag, whole_or_none


class ModelOptions(TypedDict, total=False):
    """The command line's data and model options, as keywords."""

    counts: str | tuple[int, int] | None
    simulate: str | None
    header: int | str | bool | None
    sheet: str | None
    formula: str | None
    outcome: str | None
    success: object
    trials: str | None
    failures: str | None
    weights: str | None
    predictors: str | None
    group: str | None
    group_by_row: bool
    prior: str | None
    slope_prior: str | Sequence[str] | Mapping[str, str] | None
    group_prior: str | None
    correlation_prior: str | None
    priors_like: str | None
    beta_reference: str | None
    standardize: bool
    scale: bool
    collapse: bool


_RESPONSE = ("outcome", "trials", "failures", "weights")
_OF_A_TABLE = ("formula", *_RESPONSE, "success", "predictors", "group", "group_by_row")
_EXCLUSIVE = {
    ("formula", "outcome"): "the outcome",
    ("formula", "predictors"): "the predictors",
    ("formula", "group"): "the groups",
    ("group", "group_by_row"): "the groups",
}


@dataclass(frozen=True, eq=False)
class Request:
    """The data and model that were asked for.

    `predictors` is the formula's fixed part, and `bar_terms` are its group terms. With
    `standardize` the predictors are centred, and with `scale` as well they are scaled.
    `level_orders` pairs a column with the levels that go first. A `header` of 0 is none.
    """

    data: Any
    counts: tuple[int, int] | None
    simulation: Simulation | None
    header: int | None
    sheet: str | None
    formula: str | None
    response: Response
    success: str | None
    predictors: str
    bar_terms: tuple[BarTerm, ...]
    group: str | None
    group_by_row: bool
    priors: Priors
    has_intercept_prior: bool
    priors_like: str | None
    beta_reference: Beta | None
    standardize: bool
    scale: bool
    collapse: bool
    level_orders: tuple[tuple[str, tuple[str, ...]], ...] = ()
    fit_coding: FitCoding = FitCoding()

    def with_fit_coding(self, **changes: Any) -> Request:
        return replace(self, fit_coding=replace(self.fit_coding, **changes))

    @property
    def has_r_columns(self) -> bool:
        """Whether to build the design exactly as R does, since a prior depends on its column."""
        return self.priors_like is not None or self.fit_coding.is_from_r

    @property
    def is_one_rate(self) -> bool:
        if self.simulation:
            return not (self.simulation.predictors or self.simulation.groups)
        return self.predictors == "1" and not (self.bar_terms or self.group or self.group_by_row)


def parse_request(data: Any, options: ModelOptions, seed: int) -> Request:
    given = {name: value for name, value in options.items() if value is not None}
    _check_types(options.keys(), given)
    _check_conflicts(data, given)
    text = {name: str(value) for name, value in given.items()}
    response, right_side = _response(text)
    predictors, bar_terms = split_terms(right_side)
    priors, scale = parse_priors(given)
    beta = (
        "beta:" + text["beta_reference"].removeprefix("beta:") if "beta_reference" in text else ""
    )
    request = Request(
        data=data,
        counts=_counts(given["counts"]) if "counts" in given else None,
        simulation=parse_simulation(text["simulate"], seed) if "simulate" in given else None,
        header=_header(text["header"]) if "header" in given else None,
        sheet=text.get("sheet"),
        formula=text.get("formula"),
        response=response,
        success=text.get("success"),
        predictors=predictors,
        bar_terms=bar_terms,
        group=text.get("group"),
        group_by_row=given.get("group_by_row") is True,
        priors=priors,
        has_intercept_prior="prior" in given,
        priors_like=text.get("priors_like"),
        beta_reference=parse_prior("beta_reference", beta, Beta) if beta else None,
        standardize=given.get("standardize") is not False,
        scale=scale,
        collapse=given.get("collapse") is not False,
    )
    if not request.is_one_rate:
        if priors.intercept.family == "beta":
            raise InputError(
                "a Beta prior is for one rate; with predictors or groups use normal:0,1"
            )
        if request.beta_reference:
            raise InputError("--beta-reference is for one rate; drop it with predictors or groups")
    return request


def _check_types(names: Any, given: Mapping[str, object]) -> None:
    for name in names - ModelOptions.__annotations__.keys():
        known = ["backends"] if name == "backend" else ModelOptions.__annotations__
        raise unknown("option", name, known)
    check_true_or_false(given, "group_by_row", "standardize", "scale", "collapse")
    for name in ("predictors", "group"):
        if isinstance(given.get(name), list | tuple):
            raise InputError(f"{name} is a list; write one formula, as 'y ~ a + b + (1 | g)'")


def _check_conflicts(data: Any, given: Mapping[str, object]) -> None:
    used = [name for name in given if given[name] is not False]
    sources = [] if data is None else ["a data file"]
    sources += [flag(name) for name in ("counts", "simulate") if name in given]
    if len(sources) > 1:
        raise InputError(f"{' and '.join(sources)} each give the data; keep one")
    if data is None and sources and (extra := [name for name in _OF_A_TABLE if name in used]):
        raise InputError(f"{flag(extra[0])} needs a table, and {sources[0]} gives none; drop one")
    is_file = isinstance(data, str | os.PathLike)
    if not is_file and (extra := [name for name in ("header", "sheet") if name in given]):
        raise InputError(f"{flag(extra[0])} is for a data file; give one, or drop it")
    for (first, second), what in _EXCLUSIVE.items():
        if first in used and second in used:
            raise InputError(f"{flag(first)} and {flag(second)} each give {what}; keep one")


def _response(text: Mapping[str, str]) -> tuple[Response, str]:
    """And the right-hand side. The parts that come from options are put in backticks."""
    parts = {name: f"`{text[name]}`" for name in _RESPONSE if name in text}
    right_side = text.get("predictors", "").strip().removeprefix("~")
    if "formula" in text:
        response, right_side = split_formula(text["formula"])
        for name, part in vars(response).items():
            if part and parts.setdefault(name, part) is not part:
                raise InputError(f"--formula and {flag(name)} each give the {name}; keep one")
    elif "~" in right_side:
        raise InputError("--predictors is only the right-hand side; give all of it to --formula")
    if "trials" in parts and "failures" in parts:
        raise InputError("the trials are the successes and the failures together; give only one")
    if "success" in text and parts.keys() & {"trials", "failures"}:
        raise InputError("with trials or failures the outcome is a count; drop --success")
    return Response(**parts), right_side


def _header(text: str) -> int:
    line = {"none": 0, "false": 0, "true": 1}.get(text.lower(), whole_or_none(text) or None)
    if line is None:
        raise InputError(f"--header is {text}; give a line's number, counted from 1, or none")
    return line


def _counts(given: object) -> tuple[int, int]:
    text = "/".join(map(str, given)) if isinstance(given, tuple | list) else str(given)
    successes, trials = (whole_or_none(part) for part in text.partition("/")[::2])
    if successes is None or trials is None:
        raise InputError(f"--counts {text} is not two whole numbers from 0 up; write it as 70/100")
    if successes > trials:
        raise InputError(f"--counts {text} has more successes than trials; write successes/trials")
    limits.enforce(trials, limits.TRIALS, "trials", "use fewer")
    return successes, trials
