"""Which parameter is what, and which of them a report shows."""

from compare.records.comparison import BackendResult, Case, Finding
from compare.records.data import TermSummary


def is_one_rate(case: Case) -> bool:
    return "pi" in case.reference.parameters and not (case.data.predictors or case.data.groups)


def terms(case: Case) -> list[TermSummary]:
    """An older folder records none: its one term is a random intercept."""
    data = case.data
    if data.terms or not data.groups:
        return data.terms
    sd, *effects = list(case.reference.parameters)[1 + data.predictors :]
    return [
        TermSummary(
            group=data.group or "group",
            levels=data.groups,
            columns=["intercept"],
            sds=[sd],
            correlations=[],
            effects=effects,
        )
    ]


def sds_and_correlations(case: Case) -> list[str]:
    return [name for term in terms(case) for name in (*term.sds, *term.correlations)]


def coefficients(case: Case) -> list[str]:
    """For one rate, the rate and its log-odds."""
    others = {*sds_and_correlations(case), *(name for term in terms(case) for name in term.effects)}
    return [name for name in case.reference.parameters if name not in others]


def main_parameters(case: Case, most: int | None = None) -> list[str]:
    """In the formula's order. Of the `most`, coefficients may take what the sds leave, or half."""
    first, last = coefficients(case), sds_and_correlations(case)
    if most is None:
        return first + last
    first = first[: max(most - len(last), most // 2)]
    return first + last[: most - len(first)]


def fault_of(result: BackendResult) -> Finding | None:
    """A backend that agrees has a finding too, but only by chance."""
    return result.finding if result.verdict == "disagrees" else None


def at_fault(case: Case) -> list[str]:
    """Each parameter whose own distribution some backend gets wrong."""
    faults = filter(None, map(fault_of, case.backends.values()))
    names = [fault.parameter for fault in faults if not (fault.pooled or fault.partner)]
    return [name for name in dict.fromkeys(names) if name in case.reference.parameters]


def shown_parameters(case: Case, most: int) -> list[str]:
    """All those at fault, and main ones up to the `most`, in the formula's order."""
    if is_one_rate(case):
        return coefficients(case)
    faults = at_fault(case)
    others = [name for name in main_parameters(case, most) if name not in faults]
    shown = faults + others[: max(most - len(faults), 0)]
    return [name for name in dict.fromkeys(main_parameters(case) + faults) if name in shown]


def title_of(name: str, case: Case) -> str:
    """The effects of a lone random intercept go by their bare labels, and 17 would say little."""
    for term in terms(case):
        if term.sds == ["group_sd"] and name in term.effects:
            return f"{term.group} {name}"
    return name
