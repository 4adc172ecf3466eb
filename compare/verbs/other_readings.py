"""When draws disagree, the model may have been described wrongly. Try the usual other readings."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import combinations, islice
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from compare.errors import InputError, listed
from compare.inputs.draws.external import ExternalDraws
from compare.inputs.draws.levels import factors_of
from compare.inputs.draws.literal_levels import list_literal_requests
from compare.inputs.draws.options import LEVEL_ORDERS
from compare.inputs.draws.programs import detect_package
from compare.inputs.draws.reading import Reading, map_draws, read_as
from compare.inputs.model.request import ModelOptions, Request
from compare.judge.chains import equally_weighted
from compare.records.comparison import Verdict
from compare.reference import Reference
from compare.verbs.judging import References, references_for

# A reading must explain the gap, and not merely leave the tests less to go on.
_GAP_LEFT = 0.7
_MOST_REFERENCES = 3
_MOST_BASELINES = 8
_MAX_SUM_CODINGS = 8
_MOST_GRADIENT_CELLS = 20_000_000

# What the reading supposes and how to ask for it; and how to make it.
_Candidate = tuple[str, Callable[[], Reading]]


def find_other_reading(
    external: ExternalDraws,
    asked: Reading,
    verdict: Verdict,
    references: References,
    request_with: Callable[[ModelOptions], Request],
    judge: Callable[[Reading, References], Verdict],
) -> str | None:
    """A clause that names the first reading under which the draws are right, if there is one."""
    candidates = _candidates(external, asked, references.exact, request_with)
    if verdict == "inconclusive":  # of them all, only warm-up can pass for poor mixing
        candidates = islice(candidates, 1)
    gap, shift = _gap(asked, references.exact), cache(partial(_shift, asked))
    known = {asked.problem.model.fingerprint: references}
    for advice, read in candidates:
        try:
            other = read()
        except InputError:  # it does not apply to these draws
            continue
        model, is_nearer = other.problem.model.fingerprint, False
        if model not in known:
            its_shift = _shift(other)
            if len(known) > _MOST_REFERENCES or its_shift >= _GAP_LEFT * shift():
                continue
            known[model] = references_for(other.problem, sum(other.draws.lengths))
            is_nearer = not np.isnan(its_shift + shift())
        if not (is_nearer or _gap(other, known[model].exact) < _GAP_LEFT * gap):
            continue
        its_verdict, is_trusted = judge(other, known[model]), known[model].exact.doubt is None
        if its_verdict == "agrees":
            return f"but they agree if {advice}"
        if (verdict, its_verdict) == ("disagrees", "inconclusive") and is_trusted:
            return f"but they show no fault if {advice}"
    return None


def _candidates(
    external: ExternalDraws,
    asked: Reading,
    reference: Reference,
    request_with: Callable[[ModelOptions], Request],
) -> Iterator[_Candidate]:
    """Warm-up is first. Those that keep the model are next, as they need no new reference."""
    options, model = asked.options, asked.problem.model

    def read(changes: ModelOptions | None = None, **own: Any) -> Reading:
        how = replace(options, **own)
        if changes or how.level_order != options.level_order:
            return read_as(external, request_with(changes or {}), how)
        return map_draws(external, asked.request, how, asked.problem, notes=[])

    warmup = options.warmup + min(asked.draws.lengths) // 2
    yield f"their warm-up was left in: add --warmup {warmup}", partial(read, warmup=warmup)
    if renames := _slopes_by_mean(asked, reference):
        text = ",".join(f"{theirs}={ours}" for theirs, ours in renames.items())
        advice = f"the slopes are in another order: use --rename {shlex.quote(text)}"
        kept = {theirs: ours for theirs, ours in options.rename.items() if ours != "slopes"}
        yield advice, partial(read, rename=kept | renames)
    if asked.match.by_position:
        for order in (order for order in LEVEL_ORDERS if order != options.level_order):
            advice = f"the levels are in another order: use --level-order {order}"
            yield advice, partial(read, level_order=order)
    yield from _list_sum_codings(external, asked)
    yield from _list_literal_readings(external, asked)
    if asked.request.priors_like is None:
        intercept = asked.match.variables.get(model.parameter_names[0], "")
        if package := {"b_Intercept": "brms", "(Intercept)": "rstanarm"}.get(intercept):
            advice = f"the priors are {package}'s defaults: add --priors-like {package}"
            yield advice, partial(read, {"priors_like": package})
    if model.n_predictors:
        for advice, changes, is_standardized in _scalings(asked):
            yield advice, partial(read, changes, standardized_draws=is_standardized)
    if asked.match.by_position.intersection(model.parameter_names[: model.n_coefficients]):
        yield from islice(_baselines(external, asked), _MOST_BASELINES)


def _scalings(asked: Reading) -> Iterator[tuple[str, ModelOptions | None, bool]]:
    """Where the priors apply, and whether the draws were left on that scale."""
    request = asked.request
    scalings: dict[str, tuple[str, ModelOptions]] = {
        "": ("standardized", {"standardize": True, "scale": True}),
        "--no-scale": ("centred", {"standardize": True, "scale": False}),
        "--no-standardize": ("raw", {"standardize": False, "scale": True}),
    }
    given = "--no-standardize" if not request.standardize else "" if request.scale else "--no-scale"
    was_standardized = asked.options.standardized_draws
    for flag in sorted(scalings, key=lambda flag: flag != given):
        predictors, changes = scalings[flag]
        for is_standardized in (False, True) if predictors != "raw" else (False,):
            steps = []
            if flag != given:
                steps += [f"drop {given}"] if given and not request.priors_like else []
                steps += [f"add {flag}"] if flag else []
            if is_standardized != was_standardized:
                steps.append(f"{'add' if is_standardized else 'drop'} --standardized-draws")
            if steps:
                what = "priors and draws are" if is_standardized else "priors are"
                advice = f"the {what} for {predictors} predictors: {' and '.join(steps)}"
                yield advice, None if flag == given else changes, is_standardized


def _list_sum_codings(external: ExternalDraws, asked: Reading) -> Iterator[_Candidate]:
    """With the levels 0 to 3, R's names period1 to period3 fit sum contrasts too."""
    names = [
        name
        for name, levels in factors_of(asked.problem).items()
        if not levels.is_declared and levels.are_dummies_positions(levels.labels[0])
    ]
    subsets = (subset for size in range(len(names), 0, -1) for subset in combinations(names, size))
    for subset in islice(subsets, _MAX_SUM_CODINGS):
        request = asked.request.with_fit_coding(sum_coded_columns=subset)
        terms = " and ".join(f"C({name}, contr.sum)" for name in subset)
        advice = f"the fit has sum contrasts: write {terms}"
        yield advice, partial(read_as, external, request, asked.options)


def _list_literal_readings(external: ExternalDraws, asked: Reading) -> Iterator[_Candidate]:
    """The names of a term such as I(edu == "hs") do not show whether R kept the blank cells."""
    with_package = asked.request.with_fit_coding(package=detect_package(external.variables))
    for request in list_literal_requests(with_package)[:1]:
        advice = (
            f"R kept each spelling in {listed(request.fit_coding.na_strings)} as a level: in the "
            "data, give blank cells and other letter cases a label of their own"
        )
        yield advice, partial(read_as, external, request, asked.options)


def _baselines(external: ExternalDraws, asked: Reading) -> Iterator[_Candidate]:
    for name, levels in factors_of(asked.problem).items():
        for level in levels.labels[1:]:
            request = replace(asked.request, level_orders=((name, (level, *levels.labels)),))
            advice = f"the baseline of {name} is {level!r}: write relevel({name}, ref={level!r})"
            yield advice, partial(read_as, external, request, asked.options)


@np.errstate(all="ignore")
def _slopes_by_mean(asked: Reading, reference: Reference) -> dict[str, str]:
    """The slopes that positions matched, each paired instead with the nearest posterior mean."""
    model, draws = asked.problem.model, asked.draws
    slopes = model.parameter_names[int(model.has_intercept) : model.n_coefficients]
    slopes = tuple(n for n in slopes if n in asked.match.by_position and n in draws.names)
    if len(slopes) < 2:
        return {}
    means = np.nanmean(draws.values[..., [draws.names.index(name) for name in slopes]], axis=(0, 1))
    marginals = [reference.marginals[name] for name in slopes]
    gaps = [[abs(mean - each.mean) / each.sd for each in marginals] for mean in means]
    if not np.isfinite(gaps).all():
        return {}
    pairs = list(zip(*linear_sum_assignment(gaps), strict=True))
    if all(theirs == ours for theirs, ours in pairs):
        return {}
    return {asked.match.variables[slopes[theirs]]: slopes[ours] for theirs, ours in pairs}


@np.errstate(all="ignore")
def _gap(reading: Reading, reference: Reference) -> float:
    """The worst error in a mean or an sd, in posterior sds. Infinite if the draws overflow."""
    values = equally_weighted(reading.draws).values
    exact = [reference.marginals[name] for name in reading.draws.names]
    means, sds = np.array([(each.mean, each.sd) for each in exact]).T
    errors = np.array([values.mean(axis=(0, 1)) - means, values.std(axis=(0, 1)) - sds])
    return float(np.nan_to_num(np.max(np.abs(errors) / sds), nan=np.inf, posinf=np.inf))


@np.errstate(all="ignore")
def _shift(reading: Reading) -> float:
    """How far the draws lie from the posterior, by a rule that needs no reference.

    The gradient g of the log density has mean zero under the posterior. If that is normal with
    covariance C, draws shifted by d have mean g = -inv(C) d, so g' C g is the square of the shift
    in posterior sds. NaN if the draws lack a parameter.
    """
    model, draws = reading.problem.model, equally_weighted(reading.draws)
    if draws.names != model.parameter_names:
        return np.nan
    values = draws.values.reshape(-1, model.dimension)
    count = max(100, _MOST_GRADIENT_CELLS // (len(model.trials) + model.dimension))
    values = values[:: -(-len(values) // count)].copy()
    model.from_data_units(values)
    # The group effects are left out: they are many, and none of these readings is about them.
    shared = slice(model.term_blocks[0].effects.start if model.terms else None)
    x = model.unconstrain(values)
    gradient = model.log_density_and_gradient(x)[1][:, shared].mean(axis=0)
    return float(np.std(x[:, shared] @ gradient))
