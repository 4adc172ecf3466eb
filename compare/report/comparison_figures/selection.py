"""Which parameters the figures show. A group appears only where it is the fault."""

import math

from compare.judge.plot_data import Selection
from compare.records.comparison import BackendResult, Case
from compare.report.parameters import (
    at_fault,
    fault_of,
    is_one_rate,
    main_parameters,
    shown_parameters,
    terms,
)

_DENSITIES, _MOST_DENSITIES, _CDFS = 6, 9, 3
_UNMIXED = 1.1  # an R-hat
_NECK = 0.5  # an sd whose 5% quantile is under this share of its mean makes a funnel


def select(case: Case) -> Selection:
    cdfs = ["logodds"] if is_one_rate(case) else shown_parameters(case, _CDFS)
    every = shown_parameters(case, _MOST_DENSITIES + 1)
    return Selection(
        densities=every if len(every) <= _MOST_DENSITIES else shown_parameters(case, _DENSITIES),
        cdfs=[] if case.reference.doubt else cdfs,
        traces={
            label: _traced(result, case)
            for label, result in case.backends.items()
            if result.parameters and not result.approximate
        },
        funnel=_funnel(case),
    )


def _traced(result: BackendResult, case: Case) -> str:
    """The fault if there is one, and otherwise the main parameter that mixes worst."""
    if is_one_rate(case):
        return "pi"
    if (fault := fault_of(result)) and fault.parameter in result.parameters:
        return fault.parameter
    summaries = result.parameters
    if result.verdict != "agrees" and (result.r_hat or math.inf) > _UNMIXED:
        return max(summaries, key=lambda name: summaries[name].r_hat or math.inf)
    names = [name for name in main_parameters(case) if name in summaries]
    return min(names or summaries, key=lambda name: summaries[name].ess_bulk or 0)


def _funnel(case: Case) -> tuple[str, list[str]] | None:
    """The sd at fault or with the narrowest neck, if there is a neck or any sign of one."""
    effects = {
        sd: term.effects[column :: len(term.sds)]
        for term in terms(case)
        for column, sd in enumerate(term.sds)
    }
    if not effects:
        return None
    exact, faults = case.reference.parameters, at_fault(case)
    sd = min(effects, key=lambda name: (name not in faults, exact[name].lower / exact[name].mean))
    diverged = any(result.divergences for result in case.backends.values())
    if sd in faults or diverged or exact[sd].lower < _NECK * exact[sd].mean:
        return sd, effects[sd]
    return None
